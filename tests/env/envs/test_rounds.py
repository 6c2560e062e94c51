"""The rule `rounds`: several rounds in one game, each of which pays."""

import numpy as np
import pytest

import uno_agents
import uno_env
from uno_env import BatchEnv, Collector, Game, InputError, Rules, encoding

RULES = Rules("classic", num_players=3, hand_size=2, rounds=4)
PLAYED = encoding.CONTEXT_SECTIONS["rounds_played"].start


def finished(rules=RULES, seed=0):
    return uno_agents.play(["casual"] * rules.num_players, rules, 1, seed).game(0)


def expected_rewards(game):
    wins = np.bincount(game.round_winners, minlength=3)
    return (wins - (len(game.round_winners) - wins) / 2) / game.rules.rounds


def test_its_rounds_are_those_of_a_match_from_the_same_seed():
    game = finished()
    match = Game(RULES.replace(rounds=None, target_score=10_000), game.seed)
    for move in game.moves:
        match.play(move)
    history = game.history(0)
    assert match.history(0)[: len(history)] == history
    assert game.round_winners == [event.seat for event in history if event.kind == "out"]
    assert (len(game.round_winners), game.winner, game.cut_off) == (4, game.round_winners[-1], False)
    assert match.round_winners == []


def test_a_seat_is_told_the_round_and_a_record_keeps_the_rule(tmp_path):
    played = finished()
    game = Game(RULES, played.seed)
    for move in played.moves:
        assert game.context(1)[PLAYED] == len(game.round_winners)
        assert f"round {len(game.round_winners) + 1} of 4" in game.text(1)
        game.play(move)
    game.save(tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json").round_winners == played.round_winners


@pytest.mark.parametrize("reward", ["win", "dense"])
@pytest.mark.parametrize("max_turns", [2000, 8])
def test_each_round_pays_as_it_ends(reward, max_turns):
    rules = RULES.replace(max_turns=max_turns)
    for seed in range(5):
        env = uno_env.env(rules=rules, reward=reward)
        env.reset(seed=seed)
        casual = uno_agents.load("casual")
        totals = np.zeros(3)
        while env.unwrapped.game.seat is not None:
            env.step(uno_agents.choose(casual, env))
            totals += list(env.rewards.values())
            if reward == "win":
                assert totals == pytest.approx(expected_rewards(env.unwrapped.game))
        assert totals == pytest.approx(expected_rewards(env.unwrapped.game))


def test_an_offender_loses_the_rounds_that_were_left():
    batch = BatchEnv(1, 0, rules=RULES, illegal_action="lose")
    step = batch.reset()
    casual = uno_agents.load("casual")
    while step.observation[0, encoding.OBSERVATION_SIZE + PLAYED] < 1:
        step = batch.step(casual.act(step.observation, step.action_mask))
    offender = step.seat[0]
    step = batch.step(step.action_mask.argmin(axis=1))
    assert step.terminated[0]
    assert step.rewards[0, offender] == -0.75


def test_a_lift_counts_rounds_and_its_interval_counts_games():
    rules = RULES.replace(max_turns=14)
    results = uno_agents.play(["heuristic", "casual", "casual"], rules, 600, seed=0)
    lift = uno_agents.evaluate("heuristic", "casual", rules, 600, seed=0)
    won = results.winners == 0
    assert won.shape == (600, 4)
    assert (lift.games, lift.wins) == (600, won.sum())
    assert 0 < lift.cut_off == (results.winners[:, -1] == -1).sum()
    assert lift.lift == pytest.approx(3 * won.mean()) == results.lift(0).lift
    assert lift.interval[1] - lift.lift == pytest.approx(1.964 * 3 * won.mean(axis=1).std(ddof=1) / 600**0.5, rel=1e-3)
    assert [in_round.lift for in_round in lift.by_round] == pytest.approx(3 * won.mean(axis=0))
    seats = np.arange(3)
    assert results.rewards[7] == pytest.approx(expected_rewards(results.game(7))[(seats + 7) % 3])
    assert uno_agents.evaluate("heuristic", "casual", rules.replace(rounds=None), 30, seed=0).by_round == []


def test_an_agent_that_never_wins_still_has_an_interval():
    lift = uno_agents.evaluate(
        "random", "heuristic", Rules("classic", num_players=2, rounds=2, max_turns=6), 20, seed=0
    )
    assert lift.lift == 0 < lift.interval[1]


def test_the_champion_plays_a_later_round_as_it_would_a_first():
    ppo = uno_agents.load("ppo-3")
    batch = BatchEnv(32, 0, rules=Rules("classic", num_players=2, hand_size=3, rounds=50), history=96)
    step = batch.reset()
    for _ in range(60):
        step = batch.step(ppo.act(step.observation, step.action_mask, events=batch.events()))
    events = batch.events()
    is_start = events[:, :, 0] == 1 + encoding.EVENT_NAMES.index("round")
    is_earlier = is_start[:, ::-1].cumsum(axis=1)[:, ::-1] > is_start
    assert is_earlier.any()
    _, values = ppo.assess(step.observation, step.action_mask, events=events)
    _, without_earlier = ppo.assess(step.observation, step.action_mask, events=events * ~is_earlier[:, :, None])
    assert np.array_equal(values, without_earlier)


def test_what_cannot_have_rounds_says_so():
    with pytest.raises(InputError, match="Leave out one"):
        RULES.replace(target_score=100)
    with pytest.raises(InputError, match="Count wins"):
        uno_agents.evaluate("casual", "heuristic", RULES, method="playouts")
    with pytest.raises(InputError, match="single round"):
        uno_agents.solve(Rules.small("party-small").replace(rounds=2))


@pytest.mark.parametrize("opponents", [None, {"self": 1, "casual": 1e-12}])
@pytest.mark.parametrize("rules", [RULES.replace(max_turns=9), RULES.replace(rounds=None, max_turns=9)])
def test_a_transition_that_ends_a_game_has_its_seats_last_observation(rules, opponents):
    batch = BatchEnv(6, 0, rules=rules, opponents=opponents)
    collector = Collector(batch)
    step = collector.reset()
    casual = uno_agents.load("casual")
    expected = {}
    for number in range(80):
        games = batch.games()
        actions = casual.act(step.observation, step.action_mask)
        seeds = batch.seeds
        games.step(actions)
        step = collector.step(actions, seed=seeds)
        for table in np.flatnonzero(step.terminated | step.truncated):
            for seat in range(3):
                parts = [games.observe(seat)[0][table], games.context(seat)[table]]
                expected[seeds[table], seat] = np.concatenate(parts)[: step.observation.shape[1]]
        if number % 20 == 19:
            taken = collector.take()
            ended = taken.terminated | taken.truncated
            assert ended.any()
            assert not taken.last_observation[~ended].any()
            for row in np.flatnonzero(ended):
                key = taken.decision["seed"][row], taken.decision["seat"][row]
                assert np.array_equal(taken.last_observation[row], expected[key])
