"""Two processes under `torchrun` play their own games, and learn as one."""

import os
import subprocess
import sys

import pytest
import torch

from support.games import ROOT

pytestmark = pytest.mark.expensive
PROGRAM = """
import os, psutil, torch, uno_agents, uno_env
from support.networks import Normalising, Recalling, Spying

rules = uno_env.Rules(num_players=3, hand_size=2)
sizes = dict(num_envs=33, rollout=8, minibatch=128)
league = dict(
    opponents=dict(self=1, casual=1, past=1, responses=1), snapshots=2, snapshot_steps=512, response_steps=256,
    mixed=0.2, critic_sees_cards=True, warm_up_steps=100,
)
calls = []
for resume, steps in ((False, 1024), (True, 1536)):
    spying = Spying()
    uno_agents.train(
        spying, rules, out="run", resume=resume, steps=steps, callback=lambda steps, _: calls.append(steps),
        **sizes, **league,
    )

recalling = Recalling()
uno_agents.train(recalling, rules.replace(signals=True), steps=1024, opponents=dict(self=1), **sizes)

normalising = Normalising()
unmoved = []
normalising.policy.weight.register_post_accumulate_grad_hook(lambda weights: unmoved.append(weights.detach().clone()))
uno_agents.train(
    normalising, rules, steps=61 * 264, warm_up_steps=60 * 264, optimizer="soap", learning_rate=0.01,
    **sizes | dict(minibatch=1000),
)
first_step = (normalising.policy.weight - unmoved[-1]).abs().max().item() / (0.01 / 61)

sockets = [found for process in (psutil.Process(), psutil.Process().parent()) for found in process.net_connections()]
torch.save(
    dict(
        weights=spying.state_dict(), calls=calls, first_step=first_step,
        normalising=normalising.state_dict(), recalling=recalling.state_dict(),
        addresses=[found.laddr.ip for found in sockets if found.status == "LISTEN"],
        last_played=[seen["observation"] for seen in spying.shown if len(seen["observation"]) in (16, 17)][-1],
    ),
    os.environ["RANK"] + ".pt",
)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torchrun")
    (folder / "program.py").write_text(PROGRAM)
    words = "--nproc-per-node 2 --local-addr 127.0.0.1 --rdzv-backend c10d --rdzv-conf store_type=file"
    words += " --rdzv-endpoint meeting program.py"
    paths = os.pathsep.join([str(ROOT / "tests"), os.environ.get("PYTHONPATH", "")])
    variables = os.environ | {"PYTHONPATH": paths, "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
    command = [sys.executable, "-m", "torch.distributed.run", *words.split()]
    subprocess.run(command, cwd=folder, env=variables, check=True, timeout=400)
    return folder


@pytest.fixture(scope="module")
def ranks(folder):
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]


def test_they_play_their_own_games_and_learn_the_same_weights(ranks):
    first, second = ranks
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    assert not torch.equal(first["last_played"][:10], second["last_played"][:10])


def test_a_recurrent_network_is_trained_through_time_in_both(ranks):
    first, second = (rank["recalling"] for rank in ranks)
    assert first["write.weight"].any()
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_only_the_first_calls_back_and_writes(ranks, folder):
    first, second = ranks
    assert (first["calls"], second["calls"]) == ([264 * update for update in range(1, 7)], [])
    saved = torch.load(folder / "run/checkpoint.pt")["learner"]
    assert torch.equal(saved["network.value.weight"], first["weights"]["value.weight"])


def test_they_listen_only_on_the_loopback_address(ranks):
    assert {address for rank in ranks for address in rank["addresses"]} == {"127.0.0.1"}


def test_batch_norm_has_the_same_statistics_in_both(ranks):
    first, second = (rank["normalising"] for rank in ranks)
    assert first["hidden.1.running_mean"].any()
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_the_critics_warm_up_does_not_use_up_the_optimisers(ranks):
    assert 0 < ranks[0]["first_step"] < 0.2  # In learning rates.
