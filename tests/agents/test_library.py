"""The public functions: they take objects as well as names, and give what the command gives."""

import json
import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import uno_agents
from support.entrants import Deciding, Faulty, Naming, Remembering
from support.games import moments, views_of
from support.scenes import Assessor, command, finished
from uno_env import Game, InputError, Rules

THREE = Rules(num_players=3)


@pytest.fixture
def printed(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(words):
        capfd.readouterr()
        assert command(*words.split(), "--json") == 0
        return json.loads(capfd.readouterr().out)

    return run


@pytest.mark.parametrize("rotate", [True, False])
def test_play_gives_every_positions_rewards_and_any_game(rotate):
    class Last:
        def act(self, observations, masks):
            return 88 - masks[:, ::-1].argmax(axis=1)

    rules = THREE.replace(max_turns=40)
    results = uno_agents.play(["heuristic", Last(), Deciding()], rules, 700, seed=1, rotate=rotate)
    assert results.rewards.shape == (700, 3) and not results.rewards.sum(axis=1).any()
    assert set(results.winners) >= {-1, 0, 2} and results.lift(0).wins == (results.rewards[:, 0] == 1).sum()
    assert results.lift([0, 2]).lift == pytest.approx((results.lift(0).lift + results.lift(2).lift) / 2)
    for number in range(0, 700, 23):
        game, replayed, shift = results.game(number), Game(rules, results.game(number).seed), number * rotate
        assert results.winners[number] == (-1 if game.cut_off else (game.winner - shift) % 3)
        for move in game.moves:
            assert replayed.seat != (1 + shift) % 3 or move == replayed.legal_moves()[-1]
            replayed.play(move)
        assert replayed.position() == game.position()


def test_evaluate_is_play_and_the_command_is_evaluate(printed):
    lift = uno_agents.evaluate("ppo", ["casual", "bloc"], Rules(num_players=4), 800, seed=3)
    assert lift == uno_agents.play(["ppo", "casual", "bloc", "casual"], games=800, seed=3).lift(0)
    found = printed("evaluate ppo --against casual --against bloc --players 4 --games 800 --seed 3")
    assert (found["lift"], tuple(found["interval"])) == (lift.lift, lift.interval)


def test_a_tournament_takes_objects_and_writes_nothing_unless_asked(printed, tmp_path):
    class Here(Deciding):
        processes = set()  # noqa: RUF012

        def decide(self, views):
            self.processes.add(os.getpid())
            return super().decide(views)

    results = uno_agents.tournament({"mine": Here(), "ppo": "ppo"}, "small", 240, seed=2, workers=2)
    assert Here.processes == {os.getpid()} and not list(tmp_path.iterdir())
    found = printed("tournament support.entrants:Deciding ppo --names mine ppo --suite small --games 240 --seed 2")
    assert found | {"entrants": None} == results | {"entrants": None}
    (fault,) = uno_agents.tournament({"bad": Faulty("raise")}, "small", 240, seed=0)["faults"]
    assert fault["agent"] == "bad" and "boom" in fault["reason"]


def test_a_dataset_takes_objects_and_tells_them_apart(printed):
    pandas = pytest.importorskip("pandas")
    made = uno_agents.dataset([Deciding(), Deciding(), "ppo"], "ours", THREE, 6, seed=4, history=2)
    name = "support.entrants:Deciding"
    assert (
        printed(f"dataset {name} {name} ppo --players 3 --games 6 --seed 4 --history 2 --out theirs")["rows"]
        == made["rows"]
    )
    ours, theirs = map(pandas.read_parquet, ("ours", "theirs"))
    assert set(ours.agent) == {"Deciding", "Deciding-2", "ppo"} and ours.move.equals(theirs.move)


def test_solve_gives_an_agent_and_the_commands_figures(printed, tmp_path):
    solution = uno_agents.solve(rules := Rules.small("party-small"), target=1e-3)
    assert not list(tmp_path.iterdir()) and uno_agents.nash_conv(solution.agent, rules) == pytest.approx(
        solution.nash_conv
    )
    assert printed("solve party-small --target 1e-3")["nash_conv"] == solution.nash_conv < 1e-3
    assert printed("solve party-small --agent ppo,sample=true")["nash_conv"] == uno_agents.nash_conv(
        uno_agents.load("ppo", sample=True), rules
    )


def test_exploit_takes_an_object_and_gives_the_commands_figures(printed):
    pytest.importorskip("torch")
    found = uno_agents.exploit(uno_agents.load("casual"), THREE, 1, games=300, seed=6)
    assert printed("exploit casual --players 3 --steps 1 --games 300 --seed 6")["wins"] == found.lift.wins
    assert uno_agents.evaluate(found.agent, "casual", THREE, 300, 6) == found.lift


def test_train_calls_back_and_returns_a_sampling_agent(printed, tmp_path):
    pytest.importorskip("torch")
    rules, curve = Rules.small("party-small"), {}
    sizes = {"steps": 768, "num_envs": 64, "rollout": 4, "widths": [8, 8, 8], "opponents": {"self": 1}}
    agent = uno_agents.train(
        "features", rules, callback=lambda steps, own: curve.update({steps: uno_agents.nash_conv(own, rules)}), **sizes
    )
    assert [*curve] == [256, 512, 768] and len(set(curve.values())) == 3 and not list(tmp_path.iterdir())
    assert curve[768] == uno_agents.nash_conv(agent, rules) == pytest.approx(0.244, abs=0.02)


def test_a_sampling_model_plays_as_its_probabilities_say_in_python_and_in_compiled_code():
    seen, agent = (
        [game.observe(game.seat) for game in moments(2) if game.seat is not None],
        uno_agents.load("ppo", sample=True),
    )
    views = views_of(**{part: np.stack([one[part] for one in seen]) for part in seen[0]})
    played = np.mean([np.eye(89)[agent.act(views.observation, views.action_mask)] for _ in range(600)], axis=0)
    assert abs(played - agent.probabilities(views)).max() < 0.09 and (played.max(axis=1) < 0.9).any()
    rules = Rules.small("party-small")
    sampling, greedy = (uno_agents.solve(rules, agent=own, against="random").data["lift"] for own in (agent, "ppo"))
    low, high = uno_agents.evaluate(agent, "random", rules, 600_000, 0).interval
    assert low - 0.002 < sampling < high + 0.002 and sampling != greedy


def test_choose_keeps_two_games_apart():
    agent, games = Remembering(), [Game(THREE.replace(max_turns=30), seed) for seed in range(2)]
    while going := [game for game in games if game.seat is not None]:
        for game in going:
            game.play(uno_agents.choose(agent, game))
    assert len(agent.memory) == 6


def test_search_answers_no_views():
    class Asking(Naming):
        def decide(self, views):
            assert len(uno_agents.load("search").decide(views.take([]))) == 0
            return super().decide(views)

    assert uno_agents.choose(Asking(), game := Game(seed=1)) in game.legal_moves()


class MaskEditor(Assessor):
    def assess(self, observations, masks):
        answer, masks[:] = super().assess(observations, masks), 1
        return answer


def test_an_agent_that_edits_its_mask_is_still_measured(printed, monkeypatch):
    monkeypatch.setattr("support.scenes.MaskEditor", MaskEditor, raising=False)
    edited, plain = (printed(f"solve duel-small --agent support.scenes:{name}") for name in ("MaskEditor", "Assessor"))
    assert edited["nash_conv"] == plain["nash_conv"]


@pytest.mark.expensive
def test_exploit_names_an_agent_that_moves_illegally(tmp_path, capsys):
    pytest.importorskip("sb3_contrib")
    assert command("exploit", "support.entrants:Faulty,how=illegal", "--steps", 1, "--out", tmp_path) == 2
    assert "how=illegal gave a bad action" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("note", "status"), [({"seconds": "n/a"}, 2), ({"replies": None}, 0), ({"replies": 5}, 2), ([], 2)]
)
def test_odd_notes_are_read_or_refused(note, status, tmp_path, capsys):
    pytest.importorskip("pyarrow")
    (game := finished(THREE, 0)).save(tmp_path / "game-1.json")
    header = {"format": "uno-env-notes", "version": 1, "seed": str(game.seed), "seats": ["a", "b", "c"]}
    (tmp_path / "game-1.notes").write_text(json.dumps(header | {"moves": dict.fromkeys(range(9), note)}))
    assert command("replay", tmp_path / "game-1.json") == status
    assert command("dataset", "--records", tmp_path, "--out", tmp_path / "out") == status
    assert capsys.readouterr().err.count("game-1.notes") == status


def test_a_game_can_be_replayed_from_python(tmp_path):
    from uno_agents import apps

    (game := uno_agents.play(["ppo"] * 3, games=1, seed=0).game(0)).save(tmp_path / "game.json")
    apps.replay(game, tmp_path / "ours.txt", seat=1)
    assert command("replay", tmp_path / "game.json", "--seat", 1, "--out", tmp_path / "theirs.txt") == 0
    assert (tmp_path / "ours.txt").read_text() == (tmp_path / "theirs.txt").read_text() != ""


@pytest.mark.parametrize(
    "call",
    [
        lambda agent: uno_agents.play([agent, "casual"]),
        lambda agent: uno_agents.evaluate("casual", ["ppo", agent]),
        lambda agent: uno_agents.tournament({"mine": agent}),
        lambda agent: uno_agents.dataset([agent], "out"),
        lambda agent: uno_agents.nash_conv(agent, "duel-small"),
        lambda agent: uno_agents.best_response(agent, "duel-small"),
        lambda agent: uno_agents.exploit(agent),
        lambda agent: uno_agents.choose(agent, Game()),
    ],
)
@pytest.mark.parametrize(
    ("agent", "words"), [(42, "42 is not an agent"), (Deciding, "call the class"), ("casul", "casul")]
)
def test_a_bad_agent_is_named(call, agent, words, printed, tmp_path):
    with pytest.raises(InputError, match=words):
        call(agent)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: uno_agents.play("ppo"), "agents must be a list"),
        (lambda: uno_agents.play(["ppo"]), "num_players"),
        (lambda: uno_agents.play(["ppo"] * 2, THREE), "2 agents for 3 seats"),
        (lambda: uno_agents.play(["ppo"] * 2, "classic"), "rules must be"),
        (lambda: uno_agents.play(["ppo"] * 2, games=0), "games must be"),
        (lambda: uno_agents.play(["ppo"] * 2, rotate=1), "rotate must be"),
        (lambda: uno_agents.play(["casual"] * 2, games=2).lift(2), "position"),
        (lambda: uno_agents.play(["casual"] * 2, games=2).game(2), "number must be"),
        (lambda: uno_agents.evaluate("ppo", ["casual"] * 3, THREE), "against has 3"),
        (lambda: uno_agents.tournament("ppo"), "agents must be a list"),
        (lambda: uno_agents.tournament([Deciding()]), "name"),
        (lambda: uno_agents.dataset("ppo", "out"), "agents must be a list"),
        (lambda: uno_agents.dataset(["ppo"], None), "path"),
        (lambda: uno_agents.nash_conv(Deciding(), "duel-small"), "Deciding.*no probabilities"),
        (lambda: uno_agents.nash_conv(types.SimpleNamespace(act=min, probabilities=str), "duel-small"), "be numbers"),
        (lambda: uno_agents.tournament([Path("missing.npz")]), "Cannot read the model"),
        (lambda: uno_agents.nash_conv("ppo", None), "rules"),
        (lambda: uno_agents.solve("duel-small", target="low"), "target must be"),
        (lambda: uno_agents.solve("duel-small", against="ppo"), "needs an agent"),
        (lambda: uno_agents.exploit("ppo", steps=0), "steps must be"),
        (lambda: uno_agents.train(step=5), "Did you mean 'steps'"),
        (lambda: uno_agents.load("ppo", sample="yes"), "sample must be"),
    ],
)
def test_a_bad_argument_is_named(call, words, printed, tmp_path):
    with pytest.raises(InputError, match=words):
        call()
    assert not list(tmp_path.iterdir())


def test_a_script_with_no_main_guard_can_use_workers_and_isolation(tmp_path):
    (tmp_path / "mine.py").write_text("import uno_agents\nagent = uno_agents.load('casual')")
    (tmp_path / "script.py").write_text(
        "import uno_agents\nprint('once')\n"
        "print(uno_agents.tournament(['mine:agent'], 'small', 240, workers=2)['leaderboard'][0]['games'])"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert done.stdout.split() == ["once", "480"] and "once" not in done.stderr


def test_importing_it_loads_nothing_heavy():
    script = (
        "import sys, uno_agents.apps; print(*{'torch', 'ray', 'pyarrow', 'matplotlib', 'inspect_ai'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
