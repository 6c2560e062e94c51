"""`TextEnv`, with scripted replies."""

import copy

import pytest

import uno_agents
from support.games import VARIED_RULES, position
from support.talkers import first_move
from uno_agents import TextAgent, TextEnv
from uno_agents._apps.llm.positions import positions
from uno_env import Game, InputError, Rules
from uno_env._render.prompt import prompt_of

DUEL = Rules("classic", num_players=2)


def played(env, seed=None, start=None, reply=first_move):
    """Every step of a game."""
    messages, steps = start or env.reset(seed=seed)[0], []
    while not steps or not any(steps[-1][2:4]):
        steps.append(env.step(reply(messages)))
        messages = steps[-1][0]
    return steps


@pytest.mark.parametrize("opponents", ["casual", None])
@pytest.mark.parametrize("rules", VARIED_RULES)
def test_a_text_agent_is_sent_the_same_messages_and_makes_the_same_moves(rules, opponents):
    def reply(messages):
        """By the prompt, it takes one try, two, or more than it has."""
        return first_move(messages) if len(messages) > 2 + len(messages[1]["content"]) % 3 * 3 - 1 else "Hmm."

    sent = []
    agent = TextAgent(lambda messages: sent.append(messages) or reply(messages), tries=3)
    env = TextEnv(opponents, "moves", playouts=1, rules=rules, max_turns=15)
    messages, info = env.reset(seed=0)
    while env.game.seat is not None:
        assert (info["seat"], info["legal_moves"]) == (env.game.seat, env.game.legal_moves())
        move, number = uno_agents.choose(agent, env.game), len(env.game.moves)
        assert sent
        while sent:
            assert messages == sent.pop(0)
            messages, *_, info = env.step(text := reply(messages))
            assert info["usable"] == (text != "Hmm.")
        assert env.game.moves[number] == move


def test_a_win_is_paid_at_the_end_and_a_cut_off_is_not():
    env, outcomes = TextEnv("casual", rules=DUEL, uno_call=False), set()
    for seed in range(8):
        *early, (messages, reward, terminated, truncated, info) = played(env, seed)
        assert not any(step[1] for step in early) and (terminated, truncated) == (True, False)
        assert reward == (1 if env.game.winner == info["seat"] else -1) and info["legal_moves"] == []
        assert "The game is over" in messages[1]["content"] and "Move:" not in messages[1]["content"]
        outcomes.add(reward)
    assert outcomes == {1, -1}
    assert played(TextEnv(rules=DUEL, max_turns=4), 0)[-1][1:4] == (0, False, True)


def test_in_self_play_every_seat_is_asked_and_paid():
    steps = played(env := TextEnv(None, edition="classic", num_players=4, teams=2), 0)
    assert {step[4]["seat"] for step in steps} == {0, 1, 2, 3} and not any(any(one[4]["rewards"]) for one in steps[:-1])
    _, reward, _, _, info = steps[-1]
    assert info["rewards"] == [1 if seat % 2 == env.game.winner % 2 else -1 for seat in range(4)]
    assert reward == info["rewards"][info["seat"]]


@pytest.mark.parametrize("opponents", ["casual", ["ppo", "random"], None])
def test_copies_with_one_seed_play_the_same_game(opponents):
    one, other = (TextEnv(opponents, num_players=4, max_turns=30) for _ in range(2))
    played(other, 5)
    assert played(one, 1) == played(other, 1) and one.reset() == other.reset() != one.reset(seed=1)
    messages = one.step(first_move(one.reset(seed=2)[0]))[0]
    assert played(copy.deepcopy(one), start=messages) == played(one, start=messages)


def paid(game, reply, playouts=512):
    env = TextEnv(None, "moves", rules=game.rules, playouts=playouts)
    env.reset(options={"game": game})
    _, reward, _, _, info = env.step(reply)
    assert info["rewards"] == [reward * (seat == game.seat) for seat in range(game.rules.num_players)]
    return reward


def test_moves_are_paid_as_the_positions_score_them_and_hidden_cards_play_no_part():
    for one in positions()[1:9:3]:
        for move in one.values:
            assert paid(one.game, move, 2048) == pytest.approx(-one.loss(move), abs=0.04)
        worst, other_world = max(one.values, key=one.loss), one.game.resample(one.game.seat, 1)
        assert other_world.position()["hands"] != one.game.position()["hands"]
        assert paid(one.game, worst) == paid(other_world, worst) < 0


def test_an_unusable_reply_is_paid_less_than_any_move_even_if_the_fallback_is_best():
    env = TextEnv("heuristic", "moves", tries=2, rules=DUEL)
    _, info = env.reset(seed=0)
    moves = env.game.moves
    messages, reward, _, _, again = env.step("Save the wild.")
    assert (reward, again, env.game.moves) == (-1, info | {"usable": False}, moves) and len(messages) == 4
    assert env.step("Hmm.")[1] == -1 and env.game.moves[len(moves)] in ("pass", "draw")


@pytest.mark.parametrize("opponents", ["heuristic", None])
@pytest.mark.parametrize("teams", [{"num_players": 2}, {"num_players": 3}, {"num_players": 4, "teams": 2}])
def test_a_seat_that_never_names_a_move_is_paid_least_for_each_reply_and_forfeits(teams, opponents):
    env = TextEnv(opponents, edition="classic", max_turns=30, **teams)
    steps = played(env, 0, reply=lambda messages: "no idea")
    assert [step[1:4] for step in steps] == [(-1, False, False), (-1, False, False), (-1, True, False)]
    messages, *_, info = steps[-1]
    assert messages[1]["content"].startswith("Since your last choice: You make an illegal move and lose.\n")
    if opponents is None:
        assert sum(info["rewards"]) == pytest.approx(0)


def test_an_unusable_reply_is_never_paid_more_than_a_legal_one_even_if_that_loses_at_once():
    game = position(["red-1 red-2 blue-7", "red-5"], "red-3", rules={"edition": "classic", "uno_call": False})
    env = TextEnv("heuristic", seat=0, rules=game.rules)
    env.reset(seed=0, options={"game": game})
    assert copy.deepcopy(env).step("Move: red-1")[1:3] == (-1, True)
    assert env.step("no idea")[1:3] == (-1, False)


@pytest.mark.parametrize("opponents", ["casual", None])
@pytest.mark.parametrize("rules", VARIED_RULES)
def test_each_prompt_has_the_events_since_the_seats_last_choice(rules, opponents):
    env = TextEnv(opponents, tries=1, rules=rules, max_turns=15)
    messages, info = env.reset(seed=0)
    told = [0] * rules.num_players
    for number in range(25):
        told[info["seat"]] = len(env.game.history(info["seat"]))
        messages, *_, info = env.step(first_move(messages) if number < 24 else "no idea")
        assert messages == prompt_of(env.game, told[info["seat"]], info["seat"])
        if env.game.seat is None:
            break


def test_the_events_decoded_for_a_prompt_do_not_grow_over_a_match(monkeypatch):
    sizes = []
    history = Game.history

    def counted(game, seat):
        events = history(game, seat)
        sizes.append(len(events))
        return events

    monkeypatch.setattr(Game, "history", counted)
    rules = DUEL.replace(target_score=300)
    played(env := TextEnv("casual", rules=rules), 0)
    uno_agents.evaluate(TextAgent(first_move), "casual", rules, games=2, seed=0)
    assert max(sizes) < 60 and len(history(env.game, 0)) > 600


def test_bad_input_changes_nothing():
    env = TextEnv(rules=DUEL)
    with pytest.raises(RuntimeError, match="reset"):
        env.step("Move: draw")
    messages, _ = env.reset(seed=0)
    for reply in (None, 3, ["Move: draw"], "x" * 200_001):
        with pytest.raises(InputError, match="string of at most 200,000 characters"):
            env.step(reply)
    with pytest.raises(InputError, match="seed"):
        env.reset(seed=-1)
    assert played(env, start=messages) == played(TextEnv(rules=DUEL), 0)
    with pytest.raises(RuntimeError, match="reset"):
        env.step("Move: draw")


def test_a_game_with_no_choice_in_it_is_refused():
    game = position(["blue-1", "blue-2"], rules={"max_turns": 1})
    with pytest.raises(InputError, match="Nobody had a choice"):
        TextEnv(None, rules=game.rules).reset(options={"game": game})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reward": "move"}, "Did you mean 'moves'"),
        ({"opponents": None, "seat": 0}, "every seat"),
        ({"tries": 0}, "1 to 100"),
        ({"playouts": 10**6}, "1 to 20,000"),
        ({"players": 2}, "num_players"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        TextEnv(**arguments)
