"""The learner and its league, one update at a time."""

import contextlib
import copy
import dataclasses
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from uno_agents._arena.luck import globals_seeded
from uno_agents._loading.agents import MODEL_NAME, ONNX_NAME
from uno_agents._players.network.agent import ModelAgent
from uno_agents._players.network.module import Features
from uno_agents._players.torch_agent import TorchAgent, history_of
from uno_agents._training.building import frozen, loss_in, network_of, opponents_in
from uno_agents._training.checkpoint import Progress, Weights
from uno_agents._training.group import ALONE, Group
from uno_agents._training.league import MIXED, League
from uno_agents._training.learner import Learner, expect
from uno_agents._training.loop import Loop, Parts
from uno_agents._training.settings import PAST, RESPONSES, SELF, Objects, Settings
from uno_agents._training.soap import Soap
from uno_env import InputError
from uno_env._toolkit.batches import Player
from uno_env._toolkit.compiler import compiling_left_out
from uno_env._toolkit.engine import loss_of


@contextlib.contextmanager
def torch_set_to(settings: Settings, on_gpu: bool = False) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_num_threads(settings.threads)
        torch.set_float32_matmul_precision(settings.precision)
        if on_gpu and not torch.are_deterministic_algorithms_enabled():  # Or gradients are summed in any order there.
            stack.callback(torch.use_deterministic_algorithms, False)
            torch.use_deterministic_algorithms(True, warn_only=True)
        yield


def _follow(averaged: torch.nn.Module, network: torch.nn.Module, share: float) -> None:
    for mean, latest in zip(averaged.state_dict().values(), network.state_dict().values(), strict=True):
        mean.copy_(mean.lerp(latest, share) if mean.is_floating_point() else latest)


class Trainer:
    """It writes nothing."""

    def __init__(
        self, progress: Progress, device: str = "cpu", objects: Objects | None = None, group: Group = ALONE
    ) -> None:
        self.progress, self.group, self._device, self._objects = progress, group, device, objects or {}
        settings = progress.settings
        if settings.num_envs < group.size or (group.size > 1 and settings.loop == "sb3"):
            raise InputError(
                f"{group.size} processes need a table each and our own loop. Raise num_envs, or leave out loop."
            )
        loss, self._players = loss_in(settings, self._objects), opponents_in(settings, self._objects)
        with globals_seeded(self._seed("weights")):
            self.network = network_of(progress, self._objects).to(group.device(device))
            TorchAgent(self.network)  # It checks the outputs.
            if progress.learner is None and not settings.start_from and any(settings.cut_offs_lost()):
                # From a value of 0, putting off the end looks better than losing, and the policy learns only to draw.
                expect(self.network, float(np.mean([loss_of(rules.num_teams) for rules in settings.tables])))
            self.learner = Learner(self.network, settings.critic_sees_cards).to(group.device(device))
        self.model_name = MODEL_NAME if type(self.network) is Features else ONNX_NAME
        self._averaged = copy.deepcopy(self.network) if settings.averaging else None
        self.optimizer = self._new_optimizer()
        self._restore()
        self.league = League(settings, group.share(settings.num_envs), history_of(self.network))
        self._enlist()
        parts = Parts(settings, self.league, self.learner, self.optimizer)
        with globals_seeded(seed := self._seed("deals")):
            if settings.loop == "sb3":
                from uno_agents._training.sb3_loop import Sb3Loop  # Stable-Baselines3 takes seconds to import.
            self.loop = Sb3Loop(parts, seed) if settings.loop == "sb3" else Loop(parts, loss, group, seed)

    def _seed(self, use: str) -> int:
        """A resumed run deals new games, rather than the first ones again."""
        numbers = [self.progress.settings.seed, self.progress.steps, self.group.rank, *use.encode()]
        return int(np.random.SeedSequence(numbers).generate_state(1)[0])

    def _new_optimizer(self) -> torch.optim.Optimizer:
        if self.progress.settings.optimizer == "soap":
            return Soap(self.learner.parameters(), self.progress.settings.learning_rate)
        return torch.optim.Adam(self.learner.parameters(), eps=1e-6, fused=True)

    def _restore(self) -> None:
        progress = self.progress
        try:
            if progress.learner is not None:
                self.learner.load_state_dict(progress.learner)
            if self._averaged is not None and progress.averaged is not None:
                self._averaged.load_state_dict(progress.averaged)
            if progress.optimizer is not None:
                self.optimizer.load_state_dict(progress.optimizer)
            self._players[PAST] = [self._player(weights, PAST) for weights in progress.past]
            self._players[RESPONSES] = [self._player(weights, RESPONSES) for weights in progress.responses]
        except (RuntimeError, ValueError) as error:
            cause = " ".join(str(error).split())[:300].rstrip(".")
            raise InputError(f"The checkpoint does not fit this network: {cause}. Give the one that it had.") from None

    def agent(self, sample: bool = True) -> ModelAgent | TorchAgent:
        notes = {"steps": self.progress.steps, "settings": self.progress.settings.data()}
        return frozen(self.network if self._averaged is None else self._averaged, sample, 0, notes)

    def _player(self, weights: Weights, name: str) -> Player:
        """Past selves sample, as the learner does, which keeps their play varied. Responses play their best."""
        network = copy.deepcopy(self.network)
        network.load_state_dict(weights)
        return Player(frozen(network, name != RESPONSES, self._seed(name)))

    def _enlist(self) -> None:
        """Until there are past selves or responses, the current self stands in for them."""
        wanted = {*self.league.names[1:], *[SELF] * (self.progress.settings.loop == "sb3")}
        missing = [name for name in wanted if not self._players.get(name)]
        self.league.enlist(self._players | {name: [self._player(self.network.state_dict(), name)] for name in missing})

    def update(self) -> dict[str, float]:
        """Returns the figures to log."""
        progress, settings, started = self.progress, self.progress.settings, time.monotonic()
        done, compiling = min(progress.steps / settings.steps, 1), list[float]()
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - done)
        self.learner.critic_only = progress.steps < settings.warm_up_steps
        torch_set = torch_set_to(settings, self.learner.device.type == "cuda")
        with torch_set, globals_seeded(self._seed("update")), compiling_left_out(compiling.append):
            self._enlist()
            figures = self.loop.update(settings.entropy * (1 - settings.entropy_decay * done))
            if not math.isfinite(sum(weights.detach().sum() for weights in self.learner.parameters())):
                raise InputError("Training diverged, so nothing more is saved. Lower learning_rate, or check the loss.")
        before, progress.steps = progress.steps, progress.steps + settings.num_envs * settings.rollout
        if self._averaged is not None:
            _follow(self._averaged, self.network, min((1 - before / progress.steps) / settings.averaging, 1))
        if progress.steps // settings.snapshot_steps > before // settings.snapshot_steps:
            self._add(PAST, progress.past, self.network)
            if settings.response_steps and progress.steps < settings.steps:
                self._add(RESPONSES, progress.responses, self._new_response())
        progress.seconds += time.monotonic() - started - sum(compiling)
        progress.curve.append({"steps": progress.steps, "results": (results := self._take_results())})
        lifts = {f"lift/among {name}": total / games for name, (games, total) in results.items()}
        return lifts | {f"train/{name}": value for name, value in figures.items()}

    def _take_results(self) -> dict[str, list[float]]:
        results, names = self.group.gathered(self.league.results).sum(axis=0), np.array([*self.league.names, MIXED])
        self.league.results[:] = 0
        return {name: results[names == name].sum(axis=0).tolist() for name in names[results[:, 0] > 0].tolist()}

    def _add(self, name: str, kept: list[Weights], network: torch.nn.Module) -> None:
        if name in self.league.names:
            most, weights = self.progress.settings.snapshots, copy.deepcopy(network.state_dict())
            kept[:] = [weights, *kept][:most]
            self._players[name] = [self._player(weights, name), *self._players[name]][:most]

    def _new_response(self) -> torch.nn.Module:
        """A copy of the learner goes on alone among frozen copies, which play their likeliest moves."""
        ours = self.progress.settings
        alone: dict[str, Any] = {"opponents": {"<frozen>": 1}, "mixed": 0, "response_steps": 0, "warm_up_steps": 0}
        settings = dataclasses.replace(
            ours, **alone, steps=ours.response_steps, seed=self.progress.steps, learning_rate=ours.learning_rate / 2
        )
        objects = {**self._objects, ("network", ours.network): copy.deepcopy(self.network)}
        objects["opponents", "<frozen>"] = self.agent(sample=False)
        trainer = Trainer(Progress(settings, learner=self.learner.state_dict()), self._device, objects, self.group)
        while trainer.progress.steps < settings.steps:
            trainer.update()
        return trainer.network

    def checkpoint(self) -> Progress:
        averaged = None if self._averaged is None else self._averaged.state_dict()
        learner, optimizer = self.learner.state_dict(), self.optimizer.state_dict()
        return dataclasses.replace(self.progress, learner=learner, averaged=averaged, optimizer=optimizer)
