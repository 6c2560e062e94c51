"""Agents with `decide`: what they are given, what they are not, and everywhere that they go."""

import gc
import json
import pickle
import types

import gymnasium
import numpy as np
import pytest

import uno_agents
from support.entrants import Naming, Remembering
from support.games import moments
from support.scenes import command
from uno_env import Game, GameBatch, InputError, Rules
from uno_env._batch import tables as tables_module
from uno_env._engine.table import taken

SMALL = Rules(num_players=3, hand_size=3, max_turns=100)


def views_at(game):
    kept = []
    uno_agents.choose(types.SimpleNamespace(decide=lambda views: kept.append(views) or Naming().decide(views)), game)
    return kept[0]


def choices():
    return [game for game in moments(2) if len(game.legal_moves()) > 1]


def test_a_view_tells_what_the_game_tells_that_seat():
    for game in choices():
        views, seat = views_at(game), game.seat
        view = views[0]
        assert (view.seat, view.rules, view.legal_moves()) == (seat, game.rules, game.legal_moves())
        assert (view.text(), view.history()) == (game.text(seat), game.history(seat))
        assert np.array_equal(views.observation[0], game.observe(seat)["observation"])
        assert np.array_equal(views.action_mask[0], game.observe(seat)["action_mask"])
        assert np.array_equal(views.events(50)[0], game.events(seat, 50))
        assert view.resample(4).position() == game.resample(seat, 4).position()
        worlds = views.resample(3, seed=1)
        assert len(worlds) == 3 and all(world.history(seat) == game.history(seat) for world in worlds)


def test_a_reopened_question_is_asked_again_and_comes_back_to_the_same_decision():
    went_back = set()
    for game in choices():
        views, seat = views_at(game), game.seat
        sealed, worlds = views.resample(1, 1)[0], views.resample(1, 1, reopen=True)
        world = worlds[0]
        assert world.position()["hands"] == sealed.position()["hands"] and not any(world.position()["answers"])
        assert world.seat == worlds.seat[0] and world.history(seat) == game.history(seat)
        if any(sealed.position()["answers"]):
            went_back.add(game.phase)
            assert [one.history(world.seat)[-1].kind for one in (sealed, world)] == ["answer", "hand"]
        else:
            assert world.position() == sealed.position()
        uno_agents.play_out(worlds, Naming(), until=seat)
        assert worlds[0].seat == seat and worlds[0].history(seat) == game.history(seat)
        assert np.array_equal(worlds.observe()[0], views.observation)
        assert np.array_equal(worlds.observe()[1], views.action_mask)
    assert went_back == {"speed", "catch", "point"}
    with pytest.raises(InputError, match="reopen"):
        views.resample(1, reopen="yes")


def reachable(root):
    """All the data that can be reached from an object, public or not."""
    found, seen, unread = [], set(), [root]
    while unread:
        item = unread.pop()
        if id(item) in seen or isinstance(item, type | types.ModuleType | types.FunctionType):
            continue
        seen.add(id(item))
        assert not isinstance(item, Game) or item.seed is None
        if isinstance(item, np.ndarray):
            whole = item.base if isinstance(item.base, np.ndarray) and item.dtype.names is None else item
            found.append(b"" if item.dtype == object else whole.view(np.uint8).tobytes())
        unread += gc.get_referents(item)
    return sorted(found)


def check_views_hold_no_secret():
    for game in choices():
        assert reachable(views_at(game)) == reachable(views_at(game.resample(game.seat, 9)))


def test_views_hold_the_same_bytes_whatever_is_hidden():
    check_views_hold_no_secret()


def test_during_the_call_views_lead_to_no_true_game_and_read_the_same_as_afterwards():
    def decide(views):
        found.append([reachable(views), views.events(30).tolist(), views.context.tolist(), views.rules])
        return views.action_mask.argmax(axis=1)

    for game in choices():
        found, kept = [], views_at(game)
        for own in (game, game.resample(game.seat, 9)):
            uno_agents.choose(types.SimpleNamespace(decide=decide), own)
        assert found[0] == found[1] and found[0][1:] == [kept.events(30).tolist(), kept.context.tolist(), kept.rules]


def test_views_cost_no_resampling_unless_they_are_kept_and_those_kept_do_not_move_on(monkeypatch):
    kept, calls, resampled = [], [], tables_module.resampled
    monkeypatch.setattr(tables_module, "resampled", lambda *given: calls.append(1) or resampled(*given))
    uno_agents.evaluate(types.SimpleNamespace(decide=lambda views: views.action_mask.argmax(1)), "casual", SMALL, 12, 0)
    assert not calls
    keeping = types.SimpleNamespace(decide=lambda views: kept.append(views) or views.action_mask.argmax(1))
    uno_agents.evaluate(keeping, "casual", SMALL, 12, 0)
    assert len(calls) == len(kept) > 3
    assert all(np.array_equal(views.resample(1).observe()[0], views.observation) for views in kept)


def test_a_true_table_planted_in_the_views_is_caught(monkeypatch):
    monkeypatch.setattr(tables_module, "resampled", lambda tables, rows, *_: taken(tables, rows))
    with pytest.raises(AssertionError):
        check_views_hold_no_secret()


def test_worlds_come_view_by_view_and_views_survive_a_pickle():
    class Checking(Naming):
        def decide(self, views):
            for own in (views, pickle.loads(pickle.dumps(views))):
                assert np.array_equal(own.resample(2).observe()[0], views.observation.repeat(2, axis=0))
                assert own.take([len(views) - 1])[0].history() == views[-1].history()
            return super().decide(views)

    assert uno_agents.evaluate(Checking(), "casual", SMALL, 12, 0).wins > 0


def test_an_agent_plays_the_same_games_through_decide_as_through_act():
    ppo = uno_agents.load("ppo")
    deciding = types.SimpleNamespace(decide=lambda views: ppo.act(views.observation, views.action_mask))
    acting = types.SimpleNamespace(act=ppo.act)
    assert uno_agents.evaluate(deciding, games=160, seed=0) == uno_agents.evaluate(acting, games=160, seed=0)


SEEDS_GIVEN = []


class Nosy(Naming):
    def __init__(self, seed):
        super().__init__()
        self.reseed(seed)

    def reseed(self, seed):
        SEEDS_GIVEN.append((seed, np.random.get_state()[1][:2].tolist()))


def test_an_entrants_seeds_do_not_depend_on_the_deals(monkeypatch):
    monkeypatch.setattr("support.entrants.Nosy", Nosy, raising=False)
    given = []
    for seed in (1, 2):
        assert command("evaluate", "support.entrants:Nosy", "--games", 4, "--players", 2, "--seed", seed) == 0
        given.append(SEEDS_GIVEN[:])
        SEEDS_GIVEN.clear()
    assert given[0] == given[1] and len(given[0]) == 2


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("short", r"one move for each of the \d+ views"),
        ("column", r"not shape \(\d+, 1\)"),
        ("none", "not None"),
        ("name", "red-55"),
        ("seat", "seat:40"),
    ],
)
def test_a_wrong_answer_names_its_cause(how, words):
    with pytest.raises(InputError, match=words):
        uno_agents.evaluate(Naming(how), Naming(how), SMALL, 12, 0)


def test_a_team_is_rated_by_its_joint_wins():
    rules, agents = Rules(num_players=6), [uno_agents.load(name) for name in ("heuristic", "casual")]
    wins = np.isin(uno_agents.play([agents[0]] * 2 + [agents[1]] * 4, rules, 600, 3).winners, [0, 1]).sum()
    lift = uno_agents.evaluate(*agents, rules, 600, 3, team=2)
    assert (lift.wins, lift.lift) == (wins, pytest.approx(wins / 600 * 6 / 2)) and lift.interval[0] > 1
    low, high = uno_agents.evaluate("casual", "casual", rules, 3000, 0, team=5).interval
    assert low < 1 < high
    with pytest.raises(InputError, match="team must be a whole number from 1 to 5"):
        uno_agents.evaluate("casual", rules=rules, team=6)


@pytest.mark.parametrize("agent", ["heuristic", "ppo", Remembering()])
def test_play_out_ends_every_game_with_moves_that_can_be_replayed(agent):
    starts = [game for game in moments(1) if game.rules.max_turns < 200][::3]
    games, again = GameBatch(starts), GameBatch(starts)
    winners = uno_agents.play_out(games, agent, seed=1)
    assert (games.seat == -1).all() and (winners >= 0).any()
    assert [-1 if game.winner is None else game.winner for game in games] == winners.tolist()
    uno_agents.play_out(again, agent, seed=1)
    assert [game.position() for game in again] == [game.position() for game in games]


def test_play_out_can_stop_at_a_seats_choice_and_share_luck():
    games = GameBatch([Game(seed=0)] * 3)
    uno_agents.play_out(games, "casual", until=5)
    assert (games.seat == 5).all() and (games.observe()[1].sum(axis=1) > 1).all()
    games = GameBatch([Game(seed=0)] * 3)
    uno_agents.play_out(games, "casual", seed=[4, 4, 5])
    assert games[0].position() == games[1].position() != games[2].position()


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_it_is_an_opponent_in_the_gymnasium_environments(mode):
    opponent = Remembering()
    envs = gymnasium.make_vec("uno_env:UnoParty-v0", 3, mode, opponents=opponent, rules=SMALL)
    info, endings = envs.reset(seed=0)[1], 0
    for _ in range(250):
        *_, terminated, _, info = envs.step(info["action_mask"].argmax(axis=1))
        endings += terminated.sum()
    assert endings > 6


def test_it_plays_at_the_terminal_and_comments_on_a_replay(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda prompt: "1")
    name, record = "support.entrants:Remembering", tmp_path / "game.json"
    assert command("play", "--edition", "classic", "--against", name, "--seed", 1, "--save", record) == 0
    assert Game.load(record).winner is not None
    capsys.readouterr()
    assert command("replay", record, "--agent", name) == 0
    assert capsys.readouterr().out.count(name) > 5


@pytest.mark.expensive
def test_it_can_be_trained_against(tmp_path, capsys):
    pytest.importorskip("sb3_contrib")
    agent = "support.entrants:Deciding"
    words = ["--players", 3, "--steps", 1, "--games", 30, "--out", tmp_path, "--json"]
    assert command("exploit", agent, *words) == 0
    assert json.loads(capsys.readouterr().out)["steps"] > 0
