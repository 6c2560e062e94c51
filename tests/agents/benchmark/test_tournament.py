import csv
import dataclasses
import html.parser
import json
import sys
import tomllib
import tracemalloc

import pytest

import uno_agents
from support.games import FIXTURES, ROOT
from uno_agents._benchmark.report.page import report_of
from uno_agents._benchmark.suites import SETUPS, SUITES, Suite
from uno_agents._cli import main
from uno_env import Game, Rules

TINY = Suite("tiny", 1, 60, 60, None, ("classic-4",), "heuristic", learned=(), scripted=("casual",), held_out=("bloc",))
FAULTS = {
    "raise": "raised ValueError: <b>boom",
    "illegal": "gave a bad action",
    "shape": "must have shape",
    "hang": "no answer in time",
    "crash": "exit code 7",
}


@pytest.fixture
def play(tmp_path, capfd, monkeypatch):
    monkeypatch.setitem(SUITES, "tiny", TINY)

    def play(*words, status=0):
        assert (
            main(["tournament", "--suite", "tiny", "--out", str(tmp_path), "--json", "--seed", "0", *words]) == status
        )
        results = json.loads(capfd.readouterr().out)
        assert results == json.loads((tmp_path / "results.json").read_text())
        return results

    return play


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), set(), set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses |= {value for name, value in attributes if name in ("src", "href")}

    def handle_data(self, data):
        self.texts.add(data)


def test_the_quick_suite_gives_the_stored_results(play):
    stored = json.loads((FIXTURES / "tournament-v2.json").read_text())
    results = play("heuristic", "--suite", "quick", "--games", "480")
    for table in stored["tables"].values():
        table["rules"] = Rules(**table["rules"]).options()
    assert results["descriptions"].keys() == stored["descriptions"].keys()
    assert results == stored | {key: results[key] for key in ("package_version", "descriptions")}
    in_size = {"name": "quick", "scored_games_per_team": 480, "games_per_team": 60}
    assert dataclasses.replace(SUITES["standard"], **in_size) == SUITES["quick"]


def test_results_keep_every_entry_of_the_first_format(play):
    older = json.loads((FIXTURES / "tournament-v1.json").read_text())
    results = play("heuristic")
    assert older.keys() <= results.keys() and older["suite"].keys() <= results["suite"].keys()
    for rows in ("leaderboard", "matchups", "head_to_head"):
        assert older[rows][0].keys() <= results[rows][0].keys()


def test_the_score_is_the_lift_among_the_champion_with_more_games_at_larger_tables(play):
    results = play("counter", "--suite", "small")
    (standing,) = results["leaderboard"]
    scored = among_champion(results)
    scripted = [row for row in results["matchups"] if row["among"] == ["heuristic"]]
    assert [row["games"] for row in scored] == [8 * 480, 2 * 480]
    assert [row["games"] for row in scripted] == [8 * 120, 2 * 120]
    assert (standing["score"]["value"], standing["scripted"]["value"]) == (mean_of(scored), mean_of(scripted))
    assert standing["worst"] == standing["score"] | {"among": "ppo-3"}
    assert results["descriptions"].keys() == {"counter", "heuristic", "ppo-3"}
    assert set(results["descriptions"].values()) <= Page(report_of(results)).texts


def test_a_matchup_is_what_evaluate_gives_for_its_seed(play):
    results = play("ppo", "search,budget=4,prior=heuristic")
    table = results["tables"]["classic-4"]
    for agent, among in (("ppo", "bloc"), ("casual", "ppo")):
        (row,) = (row for row in results["matchups"] if (row["agent"], row["among"]) == (agent, [among]))
        lift = uno_agents.evaluate(agent, among, Rules(**table["rules"]), 240, row["seed"])
        assert (row["wins"], row["interval"]) == (lift.wins, pytest.approx(lift.interval, abs=1e-4))


def mean_of(rows):
    return pytest.approx(sum(row["value"] for row in rows) / len(rows), abs=1e-3)


def among_champion(results):
    return [row for row in results["matchups"] if row["among"] == ["ppo-3"]]


def test_the_teams_suite_rates_an_agent_beside_itself_and_strangers_with_and_without_signals(play, tmp_path):
    results = play("bluffer", "--suite", "teams", "--games", "240")
    (standing,), own = results["leaderboard"], among_champion(results)
    for column, is_copy, signals in [
        ("own_copy", True, False),
        ("own_copy_signals", True, True),
        ("held_out", False, False),
        ("held_out_signals", False, True),
    ]:
        rows = [row for row in own if (row["partner"] == "bluffer", "signals" in row["table"]) == (is_copy, signals)]
        assert standing[column]["value"] == mean_of(rows)
    assert standing["score"]["value"] == mean_of([standing["own_copy"], standing["own_copy_signals"]])
    assert {row["partner"] for row in own} == {"bluffer", "grudge", "bloc", "signaller"}
    for row in own[::7]:
        rules = Rules(**results["tables"][row["table"]]["rules"])
        lift = uno_agents.evaluate("bluffer", row["among"], rules, 240, row["seed"], partner=row["partner"])
        assert (row["wins"], row["value"]) == (lift.wins, pytest.approx(lift.lift, abs=1e-4))
    assert "Held out, signals" in Page((tmp_path / "report.html").read_text(encoding="utf-8")).texts
    assert "held_out_signals" in (tmp_path / "leaderboard.csv").read_text(encoding="utf-8")


def test_an_isolated_entrant_is_given_contexts(play, monkeypatch):
    monkeypatch.setitem(SUITES, "tiny", dataclasses.replace(TINY, setups=("classic-4-pairs",), alone_only=True))
    assert play("support.entrants:Partner")["leaderboard"][0]["games"] == 120


def test_the_variants_suite_scores_only_rules_that_were_not_published_to_train_on(play):
    published = tomllib.loads((ROOT / "experiments" / "variants.toml").read_text())["tables"]
    training = [Rules(**options) for options in published]
    assert training == [SETUPS[name] for name in SUITES["variants"].training]
    results = play("heuristic", "--suite", "variants", "--games", "240")
    rules = {name: Rules(**table["rules"]) for name, table in results["tables"].items()}
    for column, is_trained in (("score", False), ("training", True)):
        rows = [row for row in among_champion(results) if (rules[row["table"]] in training) == is_trained]
        assert results["leaderboard"][0][column]["value"] == mean_of(rows)
    unseen = [own for own in rules.values() if own not in training]
    assert any(own.deck for own in unseen) and any(own.target_score for own in unseen)


def test_verdicts(play):
    results = play("heuristic", "heuristic", "random", "--names", "heuristic", "twin", "random")
    twins, *others = (gap["verdict"] for gap in results["differences"])
    assert twins.startswith("cannot tell") and sorted(others) == ["heuristic is ahead", "twin is ahead"]


def test_the_report_leads_with_who_is_best_and_explains_its_columns(play):
    for agents, words in (
        (["heuristic", "random"], "heuristic is the best"),
        (["heuristic", "bloc"], "No agent is clearly"),
    ):
        page = report_of(play(*agents))
        assert (
            page.index(words)
            < page.index("Leaderboard")
            < page.index("<dt>Reverse</dt>")
            < page.index("<dt>Rating</dt>")
        )


def test_the_lead_says_so_when_the_head_to_head_disagrees_with_the_score(play):
    results = play("heuristic", "random")
    assert "disagrees" not in report_of(results)
    swapped = [cell | {"agent": cell["among"], "among": cell["agent"]} for cell in results["head_to_head"]]
    page = report_of(results | {"head_to_head": swapped})
    assert "heuristic has the best score" in page and "disagrees: random beats heuristic" in page


def test_the_list_of_matchups_has_the_seed_that_repeats_each(play, tmp_path):
    play("casual")
    rows = csv.DictReader((tmp_path / "matchups.csv").read_text(encoding="utf-8").splitlines())
    (row,) = (row for row in rows if (row["agent"], row["among"]) == ("casual", "bloc"))
    again = uno_agents.evaluate("casual", "bloc", SETUPS[row["table"]], int(row["games"]), int(row["matchup_seed"]))
    assert again.wins == int(row["wins"])


def test_names_stay_text(play, tmp_path):
    names = ["<b>x", "=1+1", '@a,"b"', "</style><script>"]
    play("casual", "heuristic", "counter", "bloc", "--names", *names)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert set(names) <= page.texts
    assert not page.tags & {"b", "script"}
    assert page.addresses == {"data:,"}
    for name in ("leaderboard.csv", "matchups.csv"):
        rows = list(csv.DictReader((tmp_path / name).read_text(encoding="utf-8").splitlines()))
        assert {"<b>x", "'=1+1", '\'@a,"b"'} <= {row["agent"] for row in rows}
        assert not any(row.get("among", "").startswith(("=", "@")) for row in rows)


def test_misbehaving_entrants_are_named_and_the_rest_is_kept(play, tmp_path):
    faulty = [f"support.entrants:Faulty,how={how}" for how in (*FAULTS, "batch")]
    names = ["counter", *FAULTS, "batch", "plain"]
    results = play("counter", *faulty, "support.entrants:Plain", "--names", *names, "--timeout", "1", status=1)
    faults = {fault["agent"]: fault for fault in results["faults"]}
    assert "none of them fails alone" in faults.pop("batch")["reason"]
    assert faults.keys() == FAULTS.keys()
    for name, fault in faults.items():
        assert FAULTS[name] in fault["reason"]
        game = Game.load(tmp_path / fault["record"])
        assert game.seat == fault["seat"]
        assert "wild-draw-four" in game.legal_moves()
        assert len(game.position()["hands"][game.seat]) == 3
    assert "b" not in Page((tmp_path / "report.html").read_text(encoding="utf-8")).tags
    without = play("counter", "support.entrants:Plain", "--names", "counter", "plain")
    assert results | {"faults": [], "entrants": without["entrants"]} == without
    assert not list(tmp_path.glob("fault-*"))


def test_a_tournament_in_which_nobody_finishes_still_reports(tmp_path, capsys):
    assert main(["tournament", "support.entrants:Faulty,how=raise", "--suite", "small", "--out", str(tmp_path)]) == 1
    assert "support.entrants:Faulty,how=raise is out" in capsys.readouterr().out
    assert "fault-1.json" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_memory_does_not_grow_with_the_games(play, monkeypatch):
    monkeypatch.setattr("uno_env._batch.tables._SPARE_ANSWERS", 2048)  # Or the log grows with the longest game so far.
    peaks = []
    monkeypatch.setitem(SUITES, "small", dataclasses.replace(SUITES["small"], champion="counter"))
    for games in ("2400", "2400", "24000"):
        tracemalloc.start()
        play("casual", "--suite", "small", "--games", games)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 200_000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("heurstic", "Did you mean 'heuristic'"),
        ("casual CASUAL", "entered twice"),
        ("casual --names heuristic", "name of a built-in player"),
        ("ppo-1 --names ppo-3", "name of a built-in player"),
        ("casual --names a b", "one for each"),
        ("casual --names \x1b[2J", "printable"),
        ("casual " * 33, "1 to 32 agents"),
        ("casual --suite quik", "Did you mean 'quick'"),
        ("casual --games 100", "from 480"),
        ("casual --workers 0", "workers must be"),
        ("casual --timeout nan", "timeout must be"),
        ("casual --seed -1", "seed must be"),
        ("casual --workers 2 --ray auto", "Leave out --workers"),
        ("casual --ray auto", "needs the ray extra"),
        ("missing.npz", "Cannot read the model"),
        ("support.entrants:broken", "RuntimeError: no weights"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(words, message, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert message in refusal(f"tournament {words}")
