"""The workloads that need torch."""

import contextlib
import functools
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from uno_agents._apps.speed.timing import Work
from uno_agents._benchmark.run.spawning import Spawning
from uno_agents._policies.neural import example
from uno_agents._policies.torch_agent import public_inputs
from uno_agents._training.checkpoint import TrainState
from uno_agents._training.distributed import Processes, stay_on_loopback
from uno_agents._training.settings import QUICK_START, Settings
from uno_agents._training.trainer import Trainer, torch_set_to
from uno_env import Rules
from uno_env.encoding import NUM_ACTIONS, OBSERVATION_SIZE

_WIDTH = 256


class Mlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Linear(OBSERVATION_SIZE, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        )
        self.policy, self.value = nn.Linear(_WIDTH, NUM_ACTIONS), nn.Linear(_WIDTH, 1)

    def forward(self, seen: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        hidden = self.hidden(seen["observation"].float() / 16)
        return self.policy(hidden), self.value(hidden)[:, 0]


def _update(trainer: Trainer) -> int:
    trainer.update()
    return trainer.settings.num_envs * trainer.settings.rollout


def quick_start(rules: Rules, device: str = "cpu", **sizes: Any) -> Work:
    return functools.partial(
        _update, Trainer(TrainState(Settings(seed=0, tables=[rules], **QUICK_START | sizes)), device)
    )


def _self_play(rules: Rules, processes: Processes) -> Trainer:
    settings = Settings.from_data(
        {"network": "<Mlp>", "tables": [rules], "opponents": {"self": 1}, "steps": 10**12, "seed": 0}
    )
    return Trainer(TrainState(settings), "cpu", {("network", "<Mlp>"): Mlp}, processes)


def mlp(rules: Rules) -> Work:
    return functools.partial(_update, _self_play(rules, Processes()))


def mlp_alone(rules: Rules) -> Work:
    """What no trainer can save: for each decision, a pass to act and a pass to learn, and the optimiser's steps."""
    trainer = _self_play(rules, Processes())
    settings, network = trainer.settings, trainer.network
    seen = {name: torch.tensor(array) for name, array in example(public_inputs(network), settings.minibatch).items()}
    gradients = [torch.randn_like(output) / settings.minibatch for output in network(seen)]
    trainer.optimizer.param_groups[0]["lr"] = 0

    def work() -> int:
        with torch_set_to(settings):
            with torch.no_grad():
                network(seen)
            trainer.optimizer.zero_grad()
            torch.autograd.backward(network(seen), gradients)
            trainer.optimizer.step()
        return settings.minibatch

    return work


def _serve(rules: Rules, rank: int, meeting: str, orders: Connection) -> None:
    stay_on_loopback()
    torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=2)
    trainer = _self_play(rules, Processes.launched())
    with contextlib.suppress(EOFError):
        while True:
            orders.send(_update(trainer))
            orders.recv()


def mlp_in_two_processes(rules: Rules) -> Work:
    """The same run, shared as under `torchrun`."""
    context, pipes = Spawning(), []
    with tempfile.TemporaryDirectory() as folder:
        for rank in range(2):
            ours, theirs = context.Pipe()
            context.Process(
                target=_serve, args=(rules, rank, Path(folder, "store").as_uri(), theirs), daemon=True
            ).start()
            pipes.append(ours)
            theirs.close()
        for pipe in pipes:
            pipe.recv()

    def work() -> int:
        for pipe in pipes:
            pipe.send(None)
        return int(max(pipe.recv() for pipe in pipes))

    return work
