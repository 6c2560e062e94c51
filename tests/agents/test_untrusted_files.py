"""Opening a file runs no code. The only code that these files hold makes a folder beside them."""

import base64
import io
import json
import os
import pickle
import shutil
import sys
import zipfile

import numpy as np
import pytest

import uno_agents
from support.games import FIXTURES
from support.scenes import command
from uno_env import InputError, Rules

torch, MaskablePPO = pytest.importorskip("torch"), pytest.importorskip("sb3_contrib").MaskablePPO
RULES = Rules(num_players=3, hand_size=3, max_turns=20)
PLANTED = "import os, uno_agents\nos.makedirs('ran', exist_ok=True)\nagent = uno_agents.load('casual')\n"


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "planted.py").write_text(PLANTED)
    yield
    sys.modules.pop("planted", None)


def trained(history=0, context=False, normalised=False, **policy):
    from stable_baselines3.common.vec_env import VecNormalize

    from uno_agents.sb3 import make_vec_env

    env = make_vec_env(8, rules=RULES, history=history, context=context)
    kind, env = "MultiInputPolicy" if history or context else "MlpPolicy", VecNormalize(env) if normalised else env
    model = MaskablePPO(kind, env, n_steps=16, n_epochs=1, seed=0, policy_kwargs=policy).learn(128)
    model.save("model.zip")
    return model


def rewritten(name, change):
    with zipfile.ZipFile("model.zip") as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile("model.zip", "w") as archive:
        for member, data in (members | {name: change(members[name])}).items():
            archive.writestr(member, data)


def test_no_pickle_in_a_model_or_its_statistics_is_run(tmp_path):
    trained()
    trap = {":type:": "<class 'function'>", ":serialized:": base64.b64encode(pickle.dumps(Trap())).decode()}
    rewritten("data", lambda data: json.dumps(json.loads(data) | {"extra": trap}))
    assert uno_agents.evaluate("model.zip", "casual", RULES, 30).games == 30
    (tmp_path / "stats.pkl").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(InputError, match="not this model's statistics"):
        uno_agents.load("model.zip", statistics="stats.pkl")
    torch.save(Trap(), weights := io.BytesIO())
    rewritten("policy.pth", lambda data: weights.getvalue())
    with pytest.raises(InputError, match="If you trust the file"):
        uno_agents.load("model.zip")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"net_arch": {"pi": [32, 16, 8], "vf": [4]}, "activation_fn": torch.nn.ReLU},
        {"net_arch": []},
        {"history": 4},
        {"context": True},
        {"history": 4, "context": True, "normalised": True},
    ],
)
def test_a_model_read_without_pickle_makes_the_moves_that_sb3_does(options):
    model, checked = trained(**options), []
    env, settings = model.get_vec_normalize_env(), {}
    if env is not None:
        env.save(settings.setdefault("statistics", "stats.pkl"))
    agents = uno_agents.load("model.zip", **settings), uno_agents.load(model)

    class Comparing:
        def decide(self, views):
            extras = {"events": views.events(4)} if "history" in options else {}
            extras |= {"context": views.context} if "context" in options else {}
            seen = {"observation": views.observation} | extras if extras else views.observation
            theirs = model.predict(
                env.normalize_obs(seen) if env else seen, action_masks=views.action_mask, deterministic=True
            )[0]
            checked.extend(np.equal([agent.decide(views) for agent in agents], theirs).ravel())
            return theirs

    uno_agents.evaluate(Comparing(), "casual", RULES, 60, seed=0)
    assert len(checked) > 300 and all(checked)


class Odd(torch.nn.Tanh):
    pass


def test_a_model_with_code_of_its_own_is_refused_with_the_way_out():
    model = trained(activation_fn=Odd)
    with pytest.raises(InputError, match=r"activation.*MaskablePPO\.load"):
        uno_agents.load("model.zip")
    assert uno_agents.evaluate(model, "casual", RULES, 30).games == 30


@pytest.mark.parametrize("name", ["planted:agent", "search,budget=1,opponents=planted:agent"])
def test_a_checkpoint_imports_nothing_until_the_user_names_it(name, tmp_path, capsys):
    (tmp_path / "mine.toml").write_text(f'steps = 8\nnum_envs = 2\nrollout = 4\nopponents = {{ "{name}" = 1 }}')
    words = ["train", "--games", 0, "--out", "run"]
    assert command(*words, "--settings", "mine.toml") == 0
    del sys.modules["planted"]
    (tmp_path / "ran").rmdir()
    assert command(*words, "--resume", "--steps", 16) == 2 and "add --settings" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()
    assert command(*words, "--resume", "--steps", 16, "--settings", "mine.toml") == 0 and (tmp_path / "ran").exists()


def test_nor_does_a_saved_game(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert command("play", "--against", "casual", "--seed", 1, "--save", "g.json") == 0
    (tmp_path / "g.notes").write_text((tmp_path / "g.notes").read_text().replace("casual", "planted:agent"))
    assert command("play", "--resume", "g.json") == 2 and "Name it with --against" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()


def test_nor_does_a_table_in_the_browser(tmp_path):
    from uno_agents._apps.web.table import Table

    path = shutil.copytree(FIXTURES / "table-v1", tmp_path / "web") / "game-1.table"
    path.write_text(path.read_text().replace("casual", "planted:agent"))
    with pytest.raises(InputError, match="name it with --against"):
        Table.load(path.with_suffix(".json"))
    assert not (tmp_path / "ran").exists()
    assert Table.load(path.with_suffix(".json"), ["planted:agent"]).against == "planted:agent"
