import json

import numpy as np
import pytest

import uno_agents
from support.entrants import Faulty, Plain
from uno_agents._cli import main
from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.playing import seat_agents
from uno_env import Game, InputError, Rules
from uno_env._game.position import position_of


def test_a_seed_names_its_result():
    assert uno_agents.evaluate("heuristic", "casual", games=20_000, seed=0).wins == 4360


def lineup_of(rules, agents, seed=0):
    return Lineup(rules, *seat_agents(agents), seed)


def test_a_game_does_not_depend_on_its_batch():
    lineup = lineup_of(Rules("classic"), ["ppo", "casual", "casual", "casual"])
    assert np.array_equal(lineup.play(range(160)).winners[121:], lineup.play(range(121, 160)).winners)


def test_an_agent_among_its_own_copies_is_covered_95_times_in_100():
    agent, rules = uno_agents.load("heuristic"), Rules("classic", num_players=4, hand_size=3)
    intervals = [uno_agents.evaluate(agent, agent, rules, 400, seed).interval for seed in range(600)]
    assert 0.925 < np.mean([low <= 1 <= high for low, high in intervals]) < 0.975


def test_no_win_still_has_an_interval_and_cut_off_games_count():
    lift = uno_agents.evaluate("casual", "casual", Rules(max_turns=2), games=100)
    assert (lift.lift, lift.games, lift.cut_off, lift.interval[0]) == (0, 104, 104, 0)
    assert lift.interval[1] > 0.2


@pytest.mark.parametrize("how", ["illegal", "shape"])
def test_a_bad_action_is_refused(how):
    with pytest.raises(InputError, match=r"Faulty.*gave a bad action"):
        uno_agents.evaluate(Faulty(how), games=800)


def test_a_replayed_game_is_the_game_that_was_played():
    agents = [Plain(), uno_agents.load("search", budget=8), uno_agents.load("ppo"), uno_agents.load("casual")]
    played = lineup_of(Rules(num_players=4), agents, 2**64 - 1).play(range(24))
    assert [played.game(row).winner for row in range(24)] == played.winners.tolist()


def test_a_game_longer_than_its_first_log_is_replayed_whole():
    played = lineup_of(Rules(num_players=16), ["random"] * 16).play(range(16))
    row = played.tables["turns"].argmax()
    assert played.game(row).position() == position_of(played.tables[row]) and played.tables["turns"][row] > 1000


def test_the_command_names_the_options_that_it_measured_under(tmp_path, capsys):
    (tmp_path / "pairs.toml").write_text('edition = "classic"\nteams = 2\nsignals = true')
    assert main(["evaluate", "casual", "--rules", str(tmp_path / "pairs.toml"), "--games", "8"]) == 0
    assert "4 players, classic, teams=2, signals=True: " in capsys.readouterr().out


def test_the_command_saves_records_without_changing_its_figures(tmp_path, capsys):
    command = ["evaluate", "support.entrants:Plain", "--against", "casual", "--players", "3", "--games", "30", "--json"]
    command += ["--seed", "0"]
    assert main(command) == 0
    plain = json.loads(capsys.readouterr().out)
    saving = [*command, "--records", str(tmp_path), "--record-games", "50"]
    assert main(saving) == 0
    found = json.loads(capsys.readouterr().out)
    paths = found.pop("records")
    assert found == plain
    assert paths[4].endswith("game-0004-seat-1.json")
    assert len(paths) == len(list(tmp_path.glob("*.notes"))) == 30
    assert sum(Game.load(path).winner == index % 3 for index, path in enumerate(paths)) == plain["wins"] > 0
    assert main(saving) == 2
    assert "already has records" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("heurstic", "Did you mean 'heuristic'"),
        ("casual --games 0", "games must be"),
        ("casual --record-games 3", "Add --records"),
        ("casual --records new --record-games 0", "number of records"),
        ("search,budget=0", "budget must be"),
        ("casual,budget=1", "takes no settings"),
    ],
)
def test_bad_input_is_named(words, message, refusal):
    assert message in refusal(f"evaluate {words}")
