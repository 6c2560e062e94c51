import pickle

import numpy as np
import pytest

import uno_env
from uno_env import Game, IllegalMoveError, InputError, Rules
from uno_env.encoding import ACTION_NAMES, CARD_NAMES, OBSERVATION_SIZE, PHASE_NAMES

RULES = Rules(num_players=3)
action = ACTION_NAMES.index


def start(hands, top="red-skip", **options):
    env = uno_env.parallel_env(rules=RULES, **options)
    return env, *env.reset(options={"game": Game.from_position(RULES, hands, top)})


def asked(observations):
    return [agent for agent, seen in observations.items() if seen["action_mask"].any()]


def pointing(**options):
    hands = [["red-point-taken", "blue-1", "blue-2"], ["green-1", "green-2"], ["yellow-1", "yellow-2"]]
    env, *_ = start(hands, **options)
    return env, env.step({"player_0": action("red-point-taken")})


POINTS = {"player_0": action("seat:+1"), "player_1": action("seat:+1"), "player_2": action("seat:+2")}


def test_a_sealed_question_is_one_step():
    env, (observations, *_) = pointing()
    assert asked(observations) == env.possible_agents
    env.step(POINTS)
    assert env.game.phase != "point"
    assert [len(hand) for hand in env.game.position()["hands"]] == [2, 4, 3]


def test_only_holders_are_asked_for_a_speed_play_and_other_actions_are_ignored():
    env, observations, _ = start([["blue-1", "blue-2"], ["green-1", "green-2"], ["red-3", "yellow-2"]], "red-3")
    assert asked(observations) == ["player_2"]
    observations, *_ = env.step({"player_0": None, "player_1": 10**9, "player_2": action("pass")})
    assert asked(observations) == ["player_0"]


@pytest.mark.parametrize(
    ("actions", "error", "message"),
    [
        (POINTS | {"player_2": action("draw")}, IllegalMoveError, "Seat 2 is asked 'point'"),
        (POINTS | {"player_2": 1.5}, IllegalMoveError, "whole number"),
        ({"player_0": action("seat:+1")}, InputError, "No action for player_1, player_2"),
        (POINTS | {"player_3": 0}, InputError, "Unknown agent"),
        (list(POINTS.values()), InputError, "must be a dict"),
    ],
)
def test_a_refused_step_changes_nothing(actions, error, message):
    env, _ = pointing()
    before = env.game.position()
    with pytest.raises(error, match=message):
        env.step(actions)
    assert env.game.position() == before


def test_the_lenient_mode_ends_the_game_against_the_first_offender():
    env, _ = pointing(illegal_action="lose")
    _, rewards, terminations, truncations, _ = env.step(POINTS | {"player_1": 0, "player_2": 0})
    assert rewards == {"player_0": 0.5, "player_1": -1, "player_2": 0.5}
    assert all(terminations.values()) and not any(truncations.values())
    assert env.agents == []


def test_steps_before_and_after_a_game_are_refused():
    with pytest.raises(RuntimeError, match="reset"):
        uno_env.parallel_env().step({})
    env, *_ = start([["red-1"], ["green-1"], ["yellow-1"]])
    assert env.step({"player_0": action("red-1")})[1] == {"player_0": 1, "player_1": -0.5, "player_2": -0.5}
    with pytest.raises(RuntimeError, match="over"):
        env.step({})


def test_masks_are_repeated_in_info_on_request():
    assert pointing()[1][4] == {agent: {} for agent in POINTS}
    _, (observations, *_, infos) = pointing(mask_in_info=True)
    for agent, seen in observations.items():
        assert np.array_equal(infos[agent]["action_mask"], seen["action_mask"])
        assert not np.shares_memory(infos[agent]["action_mask"], seen["action_mask"])


def test_a_pickled_env_goes_on_alike():
    env, _ = pointing()
    twin = pickle.loads(pickle.dumps(env))
    for each in (env, twin):
        each.step(POINTS)
    assert np.array_equal(env.state(), twin.state())


def test_state_is_laid_out_as_the_manual_says():
    hands = [["green-1", "green-1"], ["red-point-taken", "blue-1", "blue-2"], ["yellow-1"]]
    game = Game.from_position(RULES, hands, "red-3", draw_pile=["wild", "red-9"], turn=1, direction=-1)
    for move in ("red-point-taken", "seat:2"):
        game.play(move)
    env = uno_env.env(rules=RULES)
    env.reset(options={"game": game})
    sizes = np.cumsum([OBSERVATION_SIZE, 3, 16, 16, 16 * 64])
    observation, facts, waiting, answers, held, pile = np.split(env.state(), sizes)
    assert np.array_equal(observation, game.observe(1)["observation"])
    assert facts.tolist() == [1, PHASE_NAMES.index("point"), 0]
    assert waiting.tolist() == [0, 1, 1] + [0] * 13
    assert answers.tolist() == [action("seat:+2") + 1] + [0] * 15
    cards = [np.repeat(CARD_NAMES, row).tolist() for row in held.reshape(16, 64)]
    assert cards == [["blue-1", "blue-2"], hands[0], hands[2]] + [[]] * 13
    assert pile.tolist() == [action("wild") + 1, action("red-9") + 1] + [0] * 254


@pytest.mark.parametrize(("kept", "bluff"), [("red-1", 1), ("blue-1", 0)])
def test_state_tells_a_bluff(kept, bluff):
    env, *_ = start([["wild-draw-four", kept, "blue-2"], ["green-1"], ["yellow-1"]])
    for move in ("wild-draw-four", "color:blue"):
        env.step({"player_0": action(move)})
    assert env.state()[OBSERVATION_SIZE + 2] == bluff


@pytest.mark.parametrize("options", [{"num_players": 16, "stacking": True}, {"edition": "star-wars"}])
def test_state_stays_in_its_space_through_a_game(options):
    env, random = uno_env.parallel_env(must_play=True, **options), np.random.default_rng(0)
    observations, _ = env.reset(seed=3)
    while env.agents:
        masks = {agent: observations[agent]["action_mask"] for agent in asked(observations)}
        observations, *_ = env.step({agent: random.choice(np.flatnonzero(mask)) for agent, mask in masks.items()})
        assert env.state() in env.state_space


@pytest.mark.parametrize("history", [0, 3])
def test_flat_observations_and_masks_that_are_never_empty_play_the_same_game(history):
    usual, ours = (
        uno_env.parallel_env(rules=RULES, history=history, must_play=True, **options)
        for options in ({}, {"flat": True, "waiting_pass": True})
    )
    (seen, _), (flat, infos) = usual.reset(seed=0), ours.reset(seed=0)
    while usual.agents:
        for agent, parts in seen.items():
            assert flat[agent] in ours.observation_space(agent)
            assert flat[agent].tobytes() == parts["observation"].tobytes() + bytes(parts.get("events", b""))
            assert infos[agent]["action_mask"].nonzero()[0].tolist() == (
                parts["action_mask"].nonzero()[0].tolist() or [action("pass")]
            )
        actions = {agent: info["action_mask"].argmax() for agent, info in infos.items()}
        (seen, *_), (flat, *_, infos) = usual.step(actions), ours.step(actions)
    assert not ours.agents


def test_the_aec_environment_is_flat_too():
    env = uno_env.env(flat=True, waiting_pass=True)
    env.reset(seed=0)
    for agent in env.agent_iter(30):
        seen, *_, info = env.last()
        assert np.array_equal(seen, env.game.observe(env.game.seat)["observation"]) and seen in env.observation_space(
            agent
        )
        assert all(info["action_mask"].any() for info in env.infos.values())
        env.step(info["action_mask"].argmax())


@pytest.mark.parametrize("history", [0, 8])
def test_a_seat_is_sent_the_same_steps_whether_or_not_another_holds_the_twin(history):
    def sent_to_seat_0(card):
        hands = [["red-5", "blue-2", "blue-3"], ["red-7", "green-1", "green-2"], [card, "blue-9"]]
        (env, seen, _), sent = start(hands, "red-3", history=history), []
        for _ in range(5):
            sent.append([part.tolist() for part in seen["player_0"].values()])
            masks = {agent: parts["action_mask"] for agent, parts in seen.items()}
            seen, *_ = env.step(
                {agent: action("pass") if mask[action("pass")] else mask.argmax() for agent, mask in masks.items()}
            )
        return sent

    assert sent_to_seat_0("red-5") == sent_to_seat_0("yellow-1") == sent_to_seat_0("red-3")
