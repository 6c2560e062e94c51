"""Text agents and the positions, with scripted replies."""

import json
import re
import threading

import pytest

import uno_agents
from support import talkers
from support.games import FIXTURES, PHASES, position
from support.scenes import command
from uno_agents import TextAgent
from uno_agents._apps.llm.positions import PATH, positions
from uno_agents._evaluation.costs import wins_by_move
from uno_env import InputError, Rules

RULES = Rules(num_players=3, hand_size=4)


def test_it_says_why_asks_again_and_then_falls_back():
    game, sent = position(["red-1 red-2 blue-9", "green-1"]), []
    replies = iter(["Move: red-1\nMove: red-2", "red 2", "", "blue-9", "hmm"])
    agent = TextAgent(lambda messages: sent.append(messages) or next(replies))
    assert [uno_agents.choose(agent, game), uno_agents.choose(agent, game)] == ["red-2", "draw"]
    assert [message["role"] for message in sent[1]] == ["system", "user", "assistant", "user"]
    assert (
        game.rules.describe() in sent[0][0]["content"] and "more than one move (red-1, red-2)" in sent[1][-1]["content"]
    )
    assert agent.usage == {"choices": 2, "calls": 5, "unusable": 4, "fallbacks": 1}


def test_forced_moves_cost_no_call_and_each_event_is_told_once():
    import gymnasium

    told = []
    agent = TextAgent(lambda messages: told.append(messages[1]["content"]) or talkers.first_move(messages))
    env = gymnasium.make("UnoParty-v0", opponents=agent, seat=0, skip_forced=False, edition="classic", num_players=2)
    env.reset(seed=1)
    while env.game.seat is not None:
        env.step(uno_agents.load("casual").act(env.game.observe(0)["observation"][None], env.action_masks()[None])[0])
    choices = sum(past.seat == 1 and len(past.legal_moves()) > 1 for past, _ in env.game._replay())
    plays = [str(event) for event in env.game.history(1) if (event.kind, event.seat) == ("play", 0)]
    said = re.findall(r"Seat 0 plays \S+", " ".join(told))
    assert len(told) == choices and said == plays[: len(said)] and len(said) > 3


def test_calls_for_different_games_run_at_once_and_change_nothing():
    together, running = threading.Event(), []

    def reply(messages):
        running.append(1)
        together.set() if len(running) > 1 else together.wait(0.02)
        running.pop()
        return talkers.first_move(messages)

    found = [
        uno_agents.evaluate(TextAgent(model, threads=threads), "casual", RULES, 24, 0)
        for model, threads in ((reply, 8), (talkers.first_move, 1))
    ]
    assert together.is_set() and found[0] == found[1]


@pytest.mark.expensive
def test_faulty_replies_put_an_entrant_out_and_the_others_calls_are_reported(tmp_path, capfd, scripted_suites):
    causes = {
        "raise": "raised ConnectionError",
        "hang": "no answer in time",
        "nothing": "replied with None",
        "megabyte": "1,000,000 characters",
    }
    agents = [f"support.talkers:agent,how={how}" for how in (*causes, "shy")]
    words = [
        "--suite",
        "small",
        "--method",
        "playouts",
        "--playouts",
        1,
        "--timeout",
        3,
        "--seed",
        0,
        "--json",
        "--out",
        tmp_path,
    ]
    assert command("tournament", *agents, *words) == 1
    results = json.loads(capfd.readouterr().out)
    assert all(cause in fault["reason"] for cause, fault in zip(causes.values(), results["faults"], strict=True))
    usage = results["usage"][agents[-1]]
    assert usage["calls"] == 2 * usage["choices"] == 2 * usage["unusable"] > 1000 and not usage["fallbacks"]
    assert f"took {usage['calls']:,} calls" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(InputError, match="replied with None"):
        uno_agents.evaluate(talkers.agent("nothing"), games=8)


def test_replies_are_kept_beside_records_and_replayed_as_text(tmp_path, capsys):
    assert (
        command(
            "evaluate",
            "support.talkers:agent,how=shy",
            "--games",
            2,
            "--players",
            2,
            "--against",
            "casual",
            "--records",
            tmp_path,
        )
        == 0
    )
    assert "replies were unusable" in capsys.readouterr().out
    assert command("replay", tmp_path / "game-0000-seat-0.json") == 0
    printed = capsys.readouterr().out
    assert "[Seat 0 replied: <img src=x" in printed and "\x1b" not in printed
    assert (
        command("replay", tmp_path / "game-0000-seat-0.json", "--seat", 1) == 0
        and "replied" not in capsys.readouterr().out
    )


def test_the_stored_notes_still_open(capsys):
    assert command("replay", FIXTURES / "notes-v1.json") == 0 and "replied: Move: " in capsys.readouterr().out


def test_the_positions_cover_every_phase_and_their_values_fit_the_seats_view():
    stored = json.loads(PATH.read_text())["positions"]
    assert {one.game.phase for one in positions()[:11]} == PHASES - {"over", "signal"} and len(stored) == 220
    assert min(one["lead"] for one in stored) >= 3 and all(
        [*one.values] == one.game.legal_moves() for one in positions()
    )
    for game, values in positions()[:3]:
        again = wins_by_move(game.resample(game.seat, 1), [*values], 8192, 8192).mean(axis=0)
        assert again.tolist() == pytest.approx([*values.values()], abs=0.02)
