import importlib.util
import json
import shutil

import numpy as np
import pytest

import uno_agents
from support.games import FIXTURES
from support.scenes import command, finished
from uno_env import Game, Rules
from uno_env.encoding import CARD_NAMES

pandas = pytest.importorskip("pandas")
RULES = Rules(num_players=3)
STORED = ("casual", "heuristic", "--players", 3, "--history", 4, "--seed", 1)


def test_each_row_is_what_the_game_showed_that_seat(tmp_path, monkeypatch):
    monkeypatch.setattr("uno_agents._apps.dataset.rows._MOVES_AT_ONCE", 200)
    names = ["heuristic", "support.entrants:Remembering", "casual"]
    assert command("dataset", *names, "--players", 3, "--games", 6, "--history", 16, "--out", tmp_path) == 0
    table = pandas.read_parquet(tmp_path)
    assert table.game.unique().tolist() == [*range(6)]
    for number, rows in table.groupby("game"):
        game, made = Game(RULES, int(rows.privileged_seed.iloc[0])), [0, 0, 0]
        for row in [*rows.itertuples(), None]:
            while len(game.legal_moves()) == 1:
                game.play(game.legal_moves()[0])
            if row is not None:
                seen, truth = game.observe(game.seat), game.position()
                assert (row.seat, row.decision, row.agent) == (
                    game.seat,
                    made[game.seat],
                    names[(game.seat - number) % 3],
                )
                assert all(np.array_equal(getattr(row, name), seen[name]) for name in seen)
                assert np.array_equal(row.events.reshape(16, -1), game.events(row.seat, 16))
                hands = [truth["hands"][(row.seat + place * truth["direction"]) % 3] for place in range(3)]
                assert row.privileged_hands.reshape(16, 64)[:3].tolist() == [
                    [*map(hand.count, CARD_NAMES)] for hand in hands
                ]
                assert game.action_of(row.move) == row.action
                made[row.seat] += 1
                game.play(row.move)
        assert game.seat is None and (rows.winner == game.winner).all() and not rows.cut_off.any()
        assert (rows.reward == np.where(rows.seat == game.winner, 1, -0.5)).all()


def test_with_every_variant_rows_have_their_contexts_and_their_teams_rewards(tmp_path):
    rules = Rules.from_file(FIXTURES / "variants.toml")
    uno_agents.dataset(["signaller"], tmp_path, rules, games=1, seed=0)
    table = pandas.read_parquet(tmp_path)
    game = Game(rules, int(table.privileged_seed[0]))
    for row in table.itertuples():
        while len(game.legal_moves()) == 1:
            game.play(game.legal_moves()[0])
        assert np.array_equal(row.context, game.context(row.seat))
        game.play(row.move)
    assert (table.reward == np.where((table.seat - table.winner) % 2, -1, 1)).all()


def test_games_that_are_cut_off_have_no_winner_and_no_reward(tmp_path):
    (tmp_path / "rules.toml").write_text("max_turns = 3")
    assert (
        command(
            "dataset",
            "casual",
            "--rules",
            tmp_path / "rules.toml",
            "--games",
            3,
            "--history",
            0,
            "--out",
            tmp_path / "out",
        )
        == 0
    )
    table = pandas.read_parquet(tmp_path / "out")
    assert table.cut_off.all() and (table.winner == -1).all() and not table.reward.any() and "events" not in table


def test_it_loads_with_hugging_face_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    assert command("dataset", *STORED, "--games", 3, "--out", tmp_path / "out") == 0
    loaded = datasets.load_dataset(str(tmp_path / "out"), split="train", cache_dir=tmp_path / "cache")
    table = pandas.read_parquet(tmp_path / "out")
    assert loaded.column_names == [*table] and len(loaded) == len(table)
    tensors = loaded.with_format("torch") if importlib.util.find_spec("torch") else loaded
    seeds = {int(row["privileged_seed"]) for row in tensors}
    assert seeds == set(map(int, table.privileged_seed)) and max(seeds) > 2**63
    assert loaded[-1]["observation"] == table.observation.iloc[-1].tolist()


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_stored_dataset_is_what_is_written_now_and_can_be_extended(version, tmp_path):
    assert command("dataset", *STORED, "--games", 2, "--out", tmp_path / "new") == 0
    stored = pandas.read_parquet(shutil.copytree(FIXTURES / f"dataset-v{version}", tmp_path / "old"))
    stored = stored.assign(privileged_seed=[*map(str, stored.privileged_seed)])
    pandas.testing.assert_frame_equal(stored, pandas.read_parquet(tmp_path / "new")[stored.columns])
    assert command("dataset", *STORED, "--games", 4, "--out", tmp_path / "old") == 0
    pandas.testing.assert_frame_equal(stored, pandas.read_parquet(tmp_path / "old").query("game < 2")[stored.columns])
    assert "context" in pandas.read_parquet(tmp_path / "old")


def test_a_run_keeps_whole_parts_mends_damaged_ones_and_refuses_another_dataset(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("uno_agents._apps.dataset.store.GAMES_PER_PART", 2)
    words = ["dataset", "support.entrants:Plain", "--players", 2, "--games", 6, "--out", tmp_path, "--json"]
    assert command(*words) == 0
    report, parts = json.loads(capsys.readouterr().out), sorted(tmp_path.glob("*.parquet"))
    whole, kept = [part.read_bytes() for part in parts], parts[0].stat().st_ino
    parts[1].write_bytes(whole[1][:2000] + bytes(8) + whole[1][2008:])
    parts[2].unlink()
    assert command(*words) == 0 and json.loads(capsys.readouterr().out) == report
    assert command(*words, "--seed", 1) == 2 and "differs in seed" in capsys.readouterr().err
    assert command(*words, "--games", 3) == 2 and "more than 3 games" in capsys.readouterr().err
    assert [part.read_bytes() for part in parts] == whole and parts[0].stat().st_ino == kept
    assert report["rows"] == len(pandas.read_parquet(tmp_path))


def test_any_record_is_read_and_the_metadata_can_rebuild_its_game(tmp_path, capsys):
    from pyarrow import parquet

    games = {"friday.json": finished(RULES, 1), "game.json": finished(Rules("classic", stacking=True), 2**64 - 1)}
    for name, game in games.items():
        game.save(tmp_path / name)
    (tmp_path / "results.json").write_text("{}")
    assert command("dataset", "--records", tmp_path, "--out", tmp_path / "out") == 0
    assert "results.json. It is not a game record" in capsys.readouterr().err
    table = pandas.read_parquet(tmp_path / "out")
    about = json.loads(parquet.read_schema(tmp_path / "out/part-000000.parquet").metadata[b"uno-env"])
    for (_, rows), own, name in zip(table.groupby("game"), about["records"], games, strict=True):
        game = Game(Rules(**own["rules"]), int(rows.privileged_seed.iloc[0]))
        moves = iter(rows.move)
        while game.seat is not None:
            game.play(next(moves) if len(game.legal_moves()) > 1 else game.legal_moves()[0])
        assert own["file"] == name and game.position() == games[name].position()


def test_rows_name_their_record_and_a_damaged_one_stops_no_other(tmp_path):
    for number in (10, 2, 1):
        finished(RULES, number).save(tmp_path / f"game-{number}.json")
    (tmp_path / "game-1.json").write_text((tmp_path / "game-1.json").read_text().replace('"draw"', '"uno"', 1))
    found = uno_agents.dataset(None, tmp_path / "out", records=tmp_path)
    rows = pandas.read_parquet(tmp_path / "out").drop_duplicates("game")
    assert [*found["left_out"]] == [str(tmp_path / "game-1.json")]
    assert [*zip(rows.record, rows.privileged_seed, strict=True)] == [("game-2.json", "2"), ("game-10.json", "10")]


def test_records_name_their_agents_and_a_rerun_follows_the_notes_but_loses_no_game(tmp_path):
    records, out = tmp_path / "records", tmp_path / "out"
    assert command("evaluate", "ppo", "--against", "casual", "--players", 2, "--games", 2, "--records", records) == 0
    assert command("dataset", "--records", records, "--out", out) == 0
    assert set(pandas.read_parquet(out).agent) == {"ppo", "casual"}
    for notes in records.glob("*.notes"):
        notes.write_text(notes.read_text().replace("casual", "Sam"))
    finished(RULES, 1).save(records / "another.json")
    assert command("dataset", "--records", records, "--out", out) == 0
    assert set(pandas.read_parquet(out).agent) == {"ppo", "Sam", ""}
    assert command("dataset", "--records", records / "another.json", "--out", out) == 2
    assert pandas.read_parquet(out).game.nunique() == 3


@pytest.mark.parametrize("name", ["part-000007.parquet", "copy.parquet", "more/part-000000.parquet"])
@pytest.mark.parametrize("size", [100, None])
def test_a_stray_part_is_named_and_a_half_written_one_removed(name, size, tmp_path, capsys):
    words = ["dataset", *STORED, "--games", 2, "--out", tmp_path]
    assert command(*words) == 0
    part, stray = (tmp_path / "part-000000.parquet").read_bytes(), tmp_path / name
    stray.parent.mkdir(exist_ok=True)
    stray.write_bytes(part[:size])
    (tmp_path / ".0123abcd.parquet").write_bytes(part[:100])
    assert command(*words) == 2 and name in capsys.readouterr().err
    stray.unlink()
    assert command(*words) == 0 and [path.name for path in tmp_path.rglob("*.parquet")] == ["part-000000.parquet"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("casual --history 5000", "0 to 1,024"),
        ("casual --games 0", "--games"),
        ("casual casual casual --players 2", "3 agents for 2 seats"),
        ("casul", "Did you mean 'casual'"),
    ],
)
def test_bad_input_writes_nothing(words, message, refusal):
    assert message in refusal(f"dataset {words}")
