"""`GameBatch`, the privileged arrays of a `BatchEnv`, and `skip_forced`."""

import pickle

import numpy as np
import pytest

import uno_agents
import uno_env
from support.games import VARIED_RULES, moments
from uno_env import BatchEnv, Game, GameBatch, IllegalMoveError, InputError, Rules, encoding
from uno_env._batch.games import resampling_of
from uno_env._game.position import position_of


def same_game(first, second):
    seats = range(min(first.rules.num_players, 3))
    return first.position() == second.position() and all(first.history(seat) == second.history(seat) for seat in seats)


def test_it_steps_any_mix_of_games_as_each_would_alone():
    singles = [game.copy() for game in moments(1)]
    games = GameBatch(singles)
    for _ in range(12):
        observations, masks = games.observe()
        assert games.seat.tolist() == [-1 if game.seat is None else game.seat for game in singles]
        assert games.winner.tolist() == [-1 if game.winner is None else game.winner for game in singles]
        for game, observation, mask in zip(singles, observations, masks, strict=True):
            if game.seat is None:
                assert not observation.any() and not mask.any()
            else:
                assert np.array_equal(observation, game.observe(game.seat)["observation"])
                game.play(game.move_of(mask.argmax()))
        games.step(np.where(games.seat < 0, 1000, masks.argmax(axis=1)))
    assert all(map(same_game, games, singles))
    assert all(map(same_game, pickle.loads(pickle.dumps(games)), singles))


def test_copies_are_independent_of_their_source_and_keep_its_past(tmp_path):
    source = Game(seed=3)
    games = GameBatch([source, Game(seed=4)])
    games.step(games.observe()[1].argmax(axis=1))
    copies, before = games.take([0, 0, 1]), games[0]
    for _ in range(200):
        copies.step(copies.observe()[1].argmax(axis=1))
    assert same_game(source, Game(seed=3)) and same_game(games[0], before)
    assert same_game(copies[0], copies[1]) and not same_game(copies[0], copies[-1])
    copies[0].save(tmp_path / "game.json")
    assert same_game(Game.load(tmp_path / "game.json"), copies[0])
    assert len(games.take([])) == 0


def test_a_resampled_row_is_one_that_its_seat_cannot_tell_from_the_game():
    games = GameBatch(moments(2))
    seats = np.arange(len(games)) % [game.rules.num_players for game in moments(2)]
    worlds = games.resample(seats, seed=7)
    assert all(map(np.array_equal, worlds.observe(seats), games.observe(seats)))
    for world, game, seat in zip(worlds, moments(2), seats, strict=True):
        assert world.history(seat) == game.history(seat) and world.seed is None
    assert all(map(same_game, worlds, games.resample(seats, 8).resample(seats, 7)))
    assert same_game(worlds[0], moments(2)[0].resample(seats[0], int(resampling_of(seats, 7)[1][0]) % 2**64))
    hands = {str(world.position()["hands"]) for world in GameBatch([Game(seed=0)] * 20).resample(0)}
    assert len(hands) == 20


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda games: games.resample([0, 3]), r"seats\[1\] must be a whole number from 0 to 2, not 3"),
        (lambda games: games.resample([0]), "list of 2 whole numbers"),
        (lambda games: games.observe(-1), r"seats\[0\]"),
        (lambda games: games.take([2]), r"indices\[0\]"),
        (lambda games: games.take([0.5]), "whole numbers"),
        (lambda games: games[0:1], "use take"),
        (lambda games: games.step([84]), r"shape \(2,\)"),
        (lambda games: GameBatch(games[0]), "list of Game objects"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(InputError, match=words):
        call(GameBatch([Game(seed=0), Game(Rules(num_players=3), 0)]))


def test_an_illegal_action_moves_no_game():
    games = GameBatch([Game(seed=0), Game(seed=1)])
    masks = games.observe()[1]
    with pytest.raises(IllegalMoveError, match="At table 1"):
        games.step([masks[0].argmax(), masks[1].argmin()])
    assert same_game(games[0], Game(seed=0))


@pytest.mark.parametrize("rules", VARIED_RULES[:4])
def test_the_state_hands_and_games_of_a_batch_are_those_of_its_tables(rules):
    batch, env = BatchEnv(6, 1, rules=rules), uno_env.env(rules=rules)
    step = batch.reset()
    for _ in range(8):
        for _ in range(37):
            step = batch.step(step.action_mask.argmax(axis=1))
        for row, (game, state, hands) in enumerate(zip(batch.games(), batch.state(), batch.hands(), strict=True)):
            truth = batch.position(row)
            assert game.position() == truth and game.seed == batch.seeds[row]
            env.reset(options={"game": game})
            assert np.array_equal(state, env.state())
            seats = (game.seat + truth["direction"] * np.arange(rules.num_players)) % rules.num_players
            expected = [[truth["hands"][seat].count(card) for card in encoding.CARD_NAMES] for seat in seats]
            assert hands.shape == (16, 64) and not hands[rules.num_players :].any()
            assert hands[: rules.num_players].tolist() == expected


def finished_games(rules, reward, skip_forced, wanted=6):
    """For each table's first games: the seed, the choices made, and the rewards summed over the game's steps."""
    batch = BatchEnv(4, 0, rules=rules, reward=reward, skip_forced=skip_forced)
    step, forced = batch.reset(), 0
    games = [[[seed, [], 0]] for seed in batch.seeds]
    while min(map(len, games)) <= wanted:
        before, step = step, batch.step(step.action_mask.argmax(axis=1))
        for row, played in enumerate(games):
            played[-1][2] = played[-1][2] + step.rewards[row]
            if before.action_mask[row].sum() > 1:
                played[-1][1].append(before.observation[row].tobytes())
            else:
                forced += 1
            if step.terminated[row] or step.truncated[row]:
                played.append([batch.seeds[row], [], 0])
    return [game for played in games for game in played[:wanted]], forced


ALL_FORCED = Rules("classic", num_players=2, hand_size=1, must_play=True, uno_call=False, target_score=40)


@pytest.mark.parametrize("reward", ["win", "points", "dense"])
@pytest.mark.parametrize("rules", [VARIED_RULES[0], VARIED_RULES[4], ALL_FORCED])
def test_skipping_forced_questions_changes_no_game_and_loses_no_reward(rules, reward):
    (plain, forced), (skipping, still_forced) = (finished_games(rules, reward, skip) for skip in (False, True))
    assert still_forced < forced / 2 if rules is ALL_FORCED else still_forced == 0 < forced
    for one, other in zip(plain, skipping, strict=True):
        assert one[:2] == other[:2]
        assert one[2] == pytest.approx(other[2], abs=1e-9)


def test_resampling_from_the_batchs_own_seed_does_not_find_the_true_hands():
    def shared_cards(seed):
        env = BatchEnv(400, seed=0, num_players=2)
        env.reset()
        hands = [encoding.split(games.observe(1)[0])["hand"] for games in (env.games(), env.games().resample(0, seed))]
        return np.minimum(*hands).sum(axis=1).mean()

    assert shared_cards(0) == pytest.approx(shared_cards(12_345), abs=0.15)


@pytest.mark.parametrize("rules", [Rules(num_players=4, must_play=True), Rules("star-wars", target_score=100)])
def test_a_batch_that_left_deductions_out_resamples_as_its_games_do(rules):
    def check(games):
        worlds, found = games.resample(0, seed=1), 0
        for game, world, expected in zip(
            games, worlds._batch.tables, GameBatch(list(games)).resample(0, seed=1), strict=True
        ):
            assert position_of(world) == expected.position()
            found += bool(game._table.lacking or game._table.num_holdings)
        assert found > 3

    batch, unwatched = (BatchEnv(48, 0, rules=rules) for _ in range(2))
    for env in (batch, unwatched):
        env.reset()
        for _ in range(150):
            env.step(env.sample_actions())
    assert not batch._batch.tables["lacking"].any()
    games = batch.games()
    check(games)
    assert [view.resample(2).position() for view in unwatched.views()] == [
        game.resample(game.seat, 2).position() for game in games
    ]
    uno_agents.play_out(games, "random", until=0)
    check(games.take(range(48)))
