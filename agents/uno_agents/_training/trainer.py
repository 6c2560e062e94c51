"""The learner and its league, one update at a time."""

import contextlib
import copy
import dataclasses
import math
import pkgutil
import time
from collections.abc import Iterator
from typing import Any, TypeGuard

import numpy as np
import torch
from torch import nn

from uno_agents._policies.model_agent import ModelAgent
from uno_agents._policies.network.module import Features
from uno_agents._policies.neural import NAN_CAUSES
from uno_agents._policies.seeding import globals_seeded
from uno_agents._policies.slot_memory import SlotMemory
from uno_agents._policies.torch_agent import TorchAgent, TorchPolicy, history_of, state_size_of
from uno_agents._policies.torch_modules import Tensors, copy_of, device_of
from uno_agents._training.building import build_algorithm, build_network, build_opponents, build_reward
from uno_agents._training.checkpoint import TrainState
from uno_agents._training.components import Components, TrainingLoop
from uno_agents._training.distributed import ONE_PROCESS, Processes
from uno_agents._training.fingerprints import add_opponent_digests, check_unchanged, code_fingerprints, opponent_digests
from uno_agents._training.league import MIXED
from uno_agents._training.learner import (
    Learner,
    initialise_value_bias,
    learning_mode,
    update_running_statistics,
    without_privileged,
)
from uno_agents._training.rehearsal import rehearse, trial_decisions
from uno_agents._training.settings import BFLOAT16, LOOPS, PAST, RESPONSES, Objects, Settings
from uno_agents._training.soap import Soap
from uno_env import InputError
from uno_env._jit.clock import compiling_left_out
from uno_env._seats.adapter import adapt
from uno_env._seats.policy import Policy

NetworkAgent = ModelAgent | TorchAgent
_FROZEN = "<frozen>"


class Trainer:
    """Builds what the settings name, and trains it. It writes nothing: `runs` has the files and decides when to stop.

    Args:
        state: A new run's, or one from a checkpoint. The trainer keeps it up to date, but for the weights and the
            optimiser, which `checkpoint` adds.
        device: Where the network runs.
        objects: What was given in Python in place of a name.
        processes: Those that share the run. Each has a trainer of its own.
        fingerprints: Whether to check the state's fingerprints and add to them, as a run that is saved must.

    Attributes:
        figures: What there is to log of the last update.
    """

    def __init__(
        self,
        state: TrainState,
        device: str = "cpu",
        objects: Objects | None = None,
        processes: Processes = ONE_PROCESS,
        fingerprints: bool = False,
    ) -> None:
        settings = state.settings
        if settings.num_envs < processes.size:
            raise InputError(f"{processes.size} processes need a table each. Raise num_envs.")
        self.state = state
        self.settings = settings
        self.processes = processes
        self.figures: dict[str, float] = {}
        self._device = device
        self._objects = objects or {}
        self._algorithm = build_algorithm(settings, self._objects)
        reward = build_reward(settings, self._objects)
        self._fixed_opponents = build_opponents(settings, self._objects)

        with globals_seeded(self._seed_for("weights")):
            self.network = build_network(state, self._objects).to(processes.device(device))
            self._trial = trial_decisions(self.network, settings)
            rehearse(self.network, self._trial)
            self._initialise_critic()
            self.learner = Learner(self.network, settings.critic_sees_cards, settings.precision == BFLOAT16)
            self.learner.to(device_of(self.network))
        self._averaged = copy_of(self.network) if settings.averaging else None
        self.optimizer = _build_optimizer(self.learner, settings)
        # Recurrent snapshots share these, so a seat keeps its state when a newer one takes its place in mid-game.
        self._snapshot_states = SlotMemory(state_size_of(self.network))
        self._snapshots: dict[str, list[Policy]] = {}
        self._restore()
        if fingerprints:
            self._take_fingerprints()  # Before any opponent has played, which may change it.

        loop_class: type[TrainingLoop] = pkgutil.resolve_name(LOOPS[settings.loop])
        self.league = loop_class.league_class(settings, processes.share(settings.num_envs), history_of(self.network))
        self._seat_opponents()
        components = Components(settings, self.league, self.learner, self.optimizer, self._algorithm, reward, processes)
        deals_seed = self._seed_for("deals")
        with globals_seeded(deals_seed):
            self.loop = loop_class(components, deals_seed)

    def _seed_for(self, use: str) -> int:
        """A seed that depends on the steps so far, so that a resumed run does not deal its first games again."""
        assert self.settings.seed is not None
        numbers = [self.settings.seed, self.state.steps, self.processes.rank, *use.encode()]
        return int(np.random.SeedSequence(numbers).generate_state(1)[0])

    def _initialise_critic(self) -> None:
        """Where a cut-off is a loss, have a new critic expect one.

        From a value of 0, putting off the end looks better than losing, and the policy learns only to draw.
        """
        is_new = self.state.learner is None and not self.settings.start_from
        if is_new and any(self.settings.cut_offs_lost()):
            mean_loss = np.mean([self.settings.losses(rules.num_teams) for rules in self.settings.tables])
            initialise_value_bias(self.network, self._trial, float(mean_loss))

    def _restore(self) -> None:
        """Load whatever weights the state has."""
        state = self.state
        try:
            if state.learner is not None:
                self.learner.load_state_dict(state.learner)
            if self._averaged is not None and state.averaged is not None:
                self._averaged.load_state_dict(state.averaged)
            if state.optimizer is not None:
                self.optimizer.load_state_dict(state.optimizer)
            self._snapshots[PAST] = [self._opponent(weights, PAST) for weights in state.past]
            self._snapshots[RESPONSES] = [self._opponent(weights, RESPONSES) for weights in state.responses]
        except (RuntimeError, ValueError) as error:
            cause = " ".join(str(error).split())[:300].rstrip(".")
            raise InputError(f"The checkpoint does not fit this network: {cause}. Give the one that it had.") from None

    def _take_fingerprints(self) -> None:
        """Note what the network, the loss and the opponents are like, and refuse any that has changed."""
        stored = self.state.fingerprints
        current = code_fingerprints(self.network, self._algorithm, self._trial, self.settings, stored)
        digests = opponent_digests(self._fixed_opponents)
        if stored:
            check_unchanged(stored, current, digests)
        else:
            self.state.fingerprints = current
            add_opponent_digests(current, digests)

    def note_opponents(self) -> None:
        """Add the opponents as they are now to any fingerprints that have been taken."""
        if self.state.fingerprints:
            add_opponent_digests(self.state.fingerprints, opponent_digests(self._fixed_opponents))

    def checkpoint(self) -> TrainState:
        """Return the whole state. It shares its tensors with the trainer, so save it before the next update."""
        return dataclasses.replace(
            self.state,
            learner=self.learner.state_dict(),
            averaged=None if self._averaged is None else self._averaged.state_dict(),
            optimizer=self.optimizer.state_dict(),
        )

    @property
    def is_features(self) -> bool:
        return _is_features(self.network)

    def agent(self, sample: bool | None = None) -> NetworkAgent:
        """Return an agent with a copy of the weights: their moving average if the run keeps one, or else the latest.

        By default it samples as the state says that the run's model does.
        """
        if sample is None:
            sample = not self.is_features if self.state.sample is None else self.state.sample
        network = self.network if self._averaged is None else self._averaged
        notes = {"steps": self.state.steps, "settings": self.settings.data()}
        return _agent_of(copy_of(network), sample, seed=0, notes=notes)

    def update(self) -> dict[str, float]:
        """Play one rollout, learn from it, and keep the league up to date. Returns the figures to log."""
        state = self.state
        started = time.monotonic()
        compile_times: list[float] = []
        with compiling_left_out(compile_times.append):
            figures = self._play_and_learn()

        steps_before = state.steps
        state.steps += self.settings.num_envs * self.settings.rollout
        self._update_average(steps_before)
        if state.steps // self.settings.snapshot_steps > steps_before // self.settings.snapshot_steps:
            self._take_snapshots()
        state.seconds += time.monotonic() - started - sum(compile_times)

        results = self._results_by_opponent()
        state.curve.append({"steps": state.steps, "results": results})
        lifts = {f"lift/among {name}": lift_sum / games for name, (games, lift_sum) in results.items()}
        self.figures = figures | lifts
        return self.figures

    def _play_and_learn(self) -> dict[str, float]:
        settings = self.settings
        share_done = min(self.state.steps / settings.steps, 1)
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - share_done)
        entropy_coef = settings.entropy * (1 - settings.entropy_decay * share_done)
        self.learner.critic_only = self.state.steps < settings.warm_up_steps

        on_gpu = device_of(self.network).type == "cuda"
        with torch_set_to(settings, on_gpu), globals_seeded(self._seed_for("update")):
            self._seat_opponents()
            with learning_mode(self.network):
                update = self.loop.update(entropy_coef)
            if update.minibatch is not None:
                update_running_statistics(self.network, without_privileged(update.minibatch))
                self.processes.share_buffers(self.network)
            if not math.isfinite(sum(weights.detach().sum() for weights in self.learner.parameters())):
                raise InputError(f"The loss or its gradients were not finite, so nothing more is saved. {NAN_CAUSES}")
        return update.figures

    @torch.no_grad()
    def _update_average(self, steps_before: int) -> None:
        """Move the average towards the latest weights, so that it spans the last `averaging` share of the run."""
        if self._averaged is None:
            return
        update_share = 1 - steps_before / self.state.steps
        weight = min(update_share / self.settings.averaging, 1)
        for mean, latest in zip(self._averaged.parameters(), self.network.parameters(), strict=True):
            if latest.requires_grad:
                mean.lerp_(latest, weight)
        for copied, latest_buffer in zip(self._averaged.buffers(), self.network.buffers(), strict=True):
            copied.copy_(latest_buffer)

    def _results_by_opponent(self) -> dict[str, list[float]]:
        """The games that ended in this update, in all processes, and the sum of the learner's lifts in them."""
        results = self.processes.gather(self.league.take_results()).sum(axis=0)
        names = np.array([*self.league.entries, MIXED])
        met = names[results[:, 0] > 0].tolist()
        return {name: results[names == name].sum(axis=0).tolist() for name in met}

    def _opponent(self, weights: Tensors, name: str) -> Policy:
        """An opponent with these weights. A response plays its likeliest move, and the rest sample."""
        network = copy_of(self.network)
        network.load_state_dict(weights)
        agent = _agent_of(network, sample=name != RESPONSES, seed=self._seed_for(name))
        policy = adapt(agent, privileged=True)
        if isinstance(policy, TorchPolicy):
            policy.states = self._snapshot_states
        return policy

    def _seat_opponents(self) -> None:
        """A copy of the learner as it is now stands in for any name that has no agents, as `past` has none at first."""
        opponents = self._snapshots | {name: [policy] for name, policy in self._fixed_opponents.items()}
        for name in self.league.agent_names:
            if not opponents.get(name):
                opponents[name] = [self._opponent(self.network.state_dict(), name)]
        self.league.seat_opponents(opponents)

    def _take_snapshots(self) -> None:
        if PAST in self.league.entries:
            self._add_snapshot(PAST, self.state.past, self.network)
        if RESPONSES in self.league.entries and self.state.steps < self.settings.steps:
            self._add_snapshot(RESPONSES, self.state.responses, self._train_response())

    def _add_snapshot(self, name: str, stored_weights: list[Tensors], network: nn.Module) -> None:
        weights = copy.deepcopy(network.state_dict())
        opponents = self._snapshots[name]
        stored_weights.insert(0, weights)
        opponents.insert(0, self._opponent(weights, name))
        del stored_weights[self.settings.snapshots :]
        del opponents[self.settings.snapshots :]

    def _train_response(self) -> nn.Module:
        """Train a copy of the learner alone among frozen copies, which play their likeliest moves."""
        settings = dataclasses.replace(
            self.settings,
            opponents={_FROZEN: 1},
            mixed=0,
            response_steps=0,
            warm_up_steps=0,
            steps=self.settings.response_steps,
            seed=self._seed_for("response"),
            learning_rate=self.settings.learning_rate / 2,
        )
        objects = self._objects | {
            ("network", settings.network): copy_of(self.network),
            ("opponents", _FROZEN): adapt(self.agent(sample=False), privileged=True),
        }
        state = TrainState(settings, learner=self.learner.state_dict())
        trainer = Trainer(state, self._device, objects, self.processes)
        while trainer.state.steps < settings.steps:
            trainer.update()
        return trainer.network


def _is_features(network: nn.Module) -> TypeGuard[Features]:
    """Only `Features` itself has a compiled form, since a subclass may have another `forward`."""
    return type(network) is Features


def _agent_of(network: nn.Module, sample: bool, seed: int, notes: dict[str, Any] | None = None) -> NetworkAgent:
    if _is_features(network):
        return ModelAgent(network.export(notes), sample, seed)
    return TorchAgent(network, sample, seed)


def _build_optimizer(learner: Learner, settings: Settings) -> torch.optim.Optimizer:
    optimizer: torch.optim.Optimizer
    if settings.optimizer == "soap":
        optimizer = Soap(learner.parameters(), settings.learning_rate)
    else:
        optimizer = torch.optim.Adam(learner.parameters(), eps=1e-6, fused=True)
    optimizer.register_step_pre_hook(_drop_zero_gradients)
    return optimizer


def _drop_zero_gradients(optimizer: torch.optim.Optimizer, *_: Any) -> None:
    """Have the optimiser skip the weights that the loss did not reach, as it does those with no gradient at all.

    They get zeros under `torchrun`, or where they share a product with other weights. Counting those as steps would use
    up the optimiser's warm-up and bias correction, and make its first real step many times too long.
    """
    for weights in optimizer.param_groups[0]["params"]:
        if weights.grad is not None and torch.linalg.vector_norm(weights.grad) == 0:
            weights.grad = None


@contextlib.contextmanager
def torch_set_to(settings: Settings, on_gpu: bool = False) -> Iterator[None]:
    """Apply the run's threads and precision to torch, and restore the caller's afterwards."""
    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_num_threads(settings.threads)
        torch.set_float32_matmul_precision("medium" if settings.precision == BFLOAT16 else settings.precision)
        if on_gpu and not torch.are_deterministic_algorithms_enabled():  # Or gradients are summed in any order there.
            stack.callback(torch.use_deterministic_algorithms, False)
            torch.use_deterministic_algorithms(True, warn_only=True)
        yield
