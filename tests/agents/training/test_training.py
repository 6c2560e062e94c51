import dataclasses
import errno
import json
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from support.games import FIXTURES, ROOT
from uno_agents._benchmark.suites import SETUPS, SUITES
from uno_agents._cli import main
from uno_agents._loading.agents import load_model
from uno_agents._policies.scripted_moves import HELD_OUT
from uno_agents._training import trainer as training
from uno_agents._training.checkpoint import TrainState
from uno_agents._training.loop import Loop
from uno_agents._training.settings import Settings
from uno_env import InputError, Rules

TINY = Settings(
    seed=0,
    steps=4096,
    num_envs=64,
    rollout=16,
    minibatch=512,
    widths=(8, 8, 8),
    tables=[{"num_players": 3, "hand_size": 2}, {"edition": "zelda", "hand_size": 2, "deck": {"wild": 9}}],
    opponents={"casual": 2, "self": 1, "past": 1},
    mixed=0.3,
    snapshots=2,
    snapshot_steps=1024,
)


@pytest.fixture
def train(tmp_path, capsys):
    (tmp_path / "tiny.toml").write_text(TINY.toml())

    def run(*flags, out="run"):
        settings = [] if "--resume" in flags else ["--settings", str(tmp_path / "tiny.toml")]
        status = main(["train", "--out", str(tmp_path / out), "--games", "30", "--json", *settings, *flags])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if printed.out else printed.err

    return run


def test_a_run_writes_its_files_and_is_reproducible(train, tmp_path):
    status, report = train()
    assert (status, report["steps"], report["finished"], report["lifts"]["casual"]["games"]) == (0, 4096, True, 30)
    assert list(report["lifts"]) == ["ppo-3", "heuristic", "casual"]
    run = tmp_path / "run"
    assert {path.name for path in run.iterdir()} == {
        "model.npz",
        "checkpoint.pt",
        "settings.toml",
        "curve.png",
        "tensorboard",
    }
    assert Settings.from_file(run / "settings.toml") == TINY
    assert b"lift/among casual" in next((run / "tensorboard").iterdir()).read_bytes()
    weights = [load_model(train("--seed", seed, out=f"seed-{seed}")[1]["model"]).flat() for seed in "01"]
    assert np.array_equal(load_model(report["model"]).flat(), weights[0]) and not np.array_equal(*weights)
    assert "already holds a run" in train()[1]


def test_ctrl_c_finishes_the_update_and_the_run_resumes_with_its_league(train, tmp_path, monkeypatch):
    update = training.Trainer.update

    def interrupted(trainer):
        if trainer.state.steps == 1024:
            signal.raise_signal(signal.SIGINT)
        return update(trainer)

    monkeypatch.setattr(training.Trainer, "update", interrupted)
    status, report = train()
    assert (status, report["steps"], report["finished"]) == (130, 2048, False)
    saved = TrainState.load(tmp_path / "run" / "checkpoint.pt")
    trainer = training.Trainer(saved)
    assert np.array_equal(trainer.network.export().flat(), load_model(tmp_path / "run").flat())
    assert len(saved.past) == 2 and int(next(iter(trainer.optimizer.state.values()))["step"]) == 4
    assert "only --steps and --minutes, not seed" in train("--resume", "--seed", "5")[1]
    assert train("--resume", "--steps", "3072")[1]["steps"] == 3072
    resumed = TrainState.load(tmp_path / "run" / "checkpoint.pt")
    assert [update["steps"] for update in resumed.curve] == [1024, 2048, 3072]
    torch.testing.assert_close(resumed.past[1], saved.past[0])


def test_a_save_that_fails_leaves_the_last_checkpoint_whole(train, tmp_path, monkeypatch):
    train()
    before = (tmp_path / "run" / "checkpoint.pt").read_bytes()

    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    assert "No space left" in train("--resume", "--steps", "5000")[1]
    assert (tmp_path / "run" / "checkpoint.pt").read_bytes() == before


def test_the_stored_checkpoint_resumes_and_a_damaged_one_is_refused(train, tmp_path):
    (tmp_path / "run").mkdir()
    assert "no checkpoint" in train("--resume")[1]
    checkpoint = Path(shutil.copy(FIXTURES / "checkpoint-v1.pt", tmp_path / "run" / "checkpoint.pt"))
    assert train("--resume", "--steps", "5120")[1]["steps"] == 5120
    checkpoint.write_bytes(checkpoint.read_bytes()[:-500])
    assert "damaged" in train("--resume")[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--device", "abacus"], "--device cpu"),
        (["--steps", "0"], "steps"),
        (["--players", "17"], "2 to 16"),
        (["--games", "-1"], "games"),
    ],
)
def test_bad_flags_write_nothing(train, tmp_path, flags, message):
    status, error = train(*flags)
    assert status == 2 and message in error and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step = 5", "Did you mean 'steps'"),
        ("widths = [8, 8]", "three numbers"),
        ("widths = [8, 8, 12]", "multiple of 8"),
        ("tables = []", "list of rules"),
        ("tables = [{ players = 4 }]", "num_players"),
        ("opponents = { casual = 0 }", "weight is 0"),
        ("num_envs = 100000", "at most"),
        ('optimizer = "sgd"', "adam"),
        ("critic_sees_cards = 2", "critic_sees_cards"),
        ("version = 2", "Upgrade"),
        ('network = "plane"', "Did you mean 'plain'"),
        ('algorithm = "cfr"', "module:name"),
    ],
)
def test_bad_settings_are_refused(tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        Settings.from_file(tmp_path / "settings.toml")


def test_only_the_default_limit_is_a_loss_and_stored_runs_keep_their_objective():
    settings = Settings(tables=[Rules(), Rules.small("duel-small")])
    assert settings.cut_offs_lost() == [True, False] and "pays 0, but counts as lost" in settings.objective()
    stored = settings.data()
    assert Settings.from_data(stored) == settings
    del stored["cut_off"]
    assert Settings.from_data(stored).objective().endswith("the turn limit counts as lost.")


@pytest.mark.parametrize("loop", ["auto", pytest.param("sb3", marks=pytest.mark.expensive)])
def test_training_learns_to_win_rather_than_to_stall(loop):
    rules = Rules("classic", num_players=2, hand_size=3)
    settings = Settings(
        seed=0, steps=120_000, tables=[rules], opponents={"casual": 1}, num_envs=256, minibatch=512, learning_rate=0.005
    )
    trainer = training.Trainer(TrainState(dataclasses.replace(settings, widths=(16, 16, 32), loop=loop)))
    while trainer.state.steps < settings.steps:
        trainer.update()
    (games, total), (last_games, last_total) = (trainer.state.curve[at]["results"]["casual"] for at in (0, -1))
    assert total / games < 0.7 and last_total / last_games > 0.95


def test_the_shipped_recipe_is_the_one_stored_and_leaves_the_held_out_styles_out():
    stages = [Settings.from_file(ROOT / f"experiments/ppo/{name}.toml") for name in ("general", "duels", "teams")]
    champion = load_model("ppo-3")
    for stage, network in zip(stages, (champion, champion.experts["duels"], champion.experts["teams"]), strict=True):
        assert Settings.from_stored(network.notes["settings"]) == stage
        assert network.notes["steps"] >= stage.steps
    assert not {*HELD_OUT, "signaller"} & {name for stage in (*stages, Settings()) for name in stage.opponents}
    variants = SUITES["variants"]
    for name in variants.setups:
        assert any(SETUPS[name] in stage.tables for stage in stages) == (name in variants.training), name


def test_the_stored_settings_file_still_opens():
    assert Settings.from_file(FIXTURES / "settings-v1.toml") == TINY


def test_paths_and_names_in_a_settings_file_are_kept_letter_for_letter(tmp_path):
    name = "Runs/Ada\u2019s \ufb01nal e\u0301 \u00b2\u00a0.npz"
    (tmp_path / "settings.toml").write_text(f'" Start-From " = "{name}"\nOPPONENTS = {{ "{name}" = 1 }}', "utf-8-sig")
    settings = Settings.from_file(tmp_path / "settings.toml")
    assert (settings.start_from, settings.opponents) == (name, {name: 1})


def test_a_checkpoint_with_any_bit_changed_is_refused_or_loads_the_same(tmp_path):
    def contents(path):
        progress = TrainState.load(path)
        moments = [value.numpy().tobytes() for own in progress.optimizer["state"].values() for value in own.values()]
        return (
            progress.steps,
            progress.curve,
            moments,
            [own.numpy().tobytes() for one in (progress.learner, *progress.past) for own in one.values()],
        )

    good, chance, refused = (FIXTURES / "checkpoint-v1.pt").read_bytes(), random.Random(0), 0
    expected, directory = contents(FIXTURES / "checkpoint-v1.pt"), good.index(b"PK\x01\x02")
    for place in [*chance.sample(range(len(good)), 60), *chance.sample(range(directory, len(good)), 60)]:
        damaged = bytearray(good)
        damaged[place] ^= 1 << chance.randrange(8)
        (tmp_path / "checkpoint.pt").write_bytes(damaged)
        try:
            assert contents(tmp_path / "checkpoint.pt") == expected
        except InputError:
            refused += 1
    assert refused > 60


def test_an_old_torch_is_not_trusted_with_a_checkpoint(monkeypatch):
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1"))
    with pytest.raises(InputError, match="Upgrade torch"):
        TrainState.load(FIXTURES / "checkpoint-v1.pt")


def test_compiling_does_not_count_against_the_time_limit(train, monkeypatch):
    from numba.core.compiler_lock import global_compiler_lock

    hours, clock, step = [], time.monotonic, Loop.collect

    def compiling_for_an_hour(*arguments):
        with global_compiler_lock:
            hours.append(3600)
        return step(*arguments)

    monkeypatch.setattr(Loop, "collect", compiling_for_an_hour)
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(hours))
    report = train("--minutes", "30")[1]
    assert report["finished"] and report["seconds"] < 1800


def test_a_run_that_stops_far_short_says_so(tmp_path, capsys):
    flags = ["--settings", str(FIXTURES / "settings-v1.toml"), "--minutes", "1e-9", "--games", "0"]
    assert main(["train", *flags, "--out", str(tmp_path)]) == 0
    assert "stopped this run at 25% of its steps" in capsys.readouterr().err


def test_a_stored_run_keeps_its_objective_under_its_users_own_settings_file(train, tmp_path):
    (own := tmp_path / "own.toml").write_text("steps = 64\nnum_envs = 8\nrollout = 8\ntables = [{ max_turns = 30 }]\n")
    (tmp_path / "tiny.toml").write_text(own.read_text() + 'cut_off = "loss"')
    train("--games", "0")
    assert train("--resume", "--settings", str(own), "--steps", "128", "--games", "0")[1]["steps"] == 128
    assert TrainState.load(tmp_path / "run" / "checkpoint.pt").settings.cut_off == "loss"
