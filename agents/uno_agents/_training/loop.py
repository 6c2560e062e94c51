"""Our own training loop: play a rollout, estimate the advantages, and take gradient steps on them."""

import collections
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from uno_agents._policies.neural import STATE
from uno_agents._policies.torch_agent import state_size_of
from uno_agents._policies.torch_modules import Tensors, copy_of, device_of, tensors_of
from uno_agents._training.components import Components, Update
from uno_agents._training.league import League
from uno_agents._training.learner import policy_and_value, without_privileged
from uno_agents._training.losses import Minibatch
from uno_agents._training.sequences import Sequences, first_rows
from uno_env import Collector, InputError, Transitions
from uno_env._checks import brief
from uno_env._jit.cores import map_on_cores

# By its name in a `Minibatch`, what is stored of each decision besides the network's inputs.
_STORED = {
    "action": "action",
    "old_logprob": "old_logprob",
    "old_logprobs": "old_logprobs",
    "opponent": "opponent",
    "partner": "partner",
    "_hands": "hands",
}


class Rollout(NamedTuple):
    """Some of the learner's decisions, with a row for each.

    Attributes:
        inputs: What the learner was given.
        targets: What it did and what came of that, under the names that `Minibatch` has for them.
    """

    inputs: Tensors
    targets: Tensors

    def take(self, rows: Tensor) -> "Rollout":
        inputs = {name: tensor.index_select(0, rows) for name, tensor in self.inputs.items()}
        targets = {name: tensor.index_select(0, rows) for name, tensor in self.targets.items()}
        return Rollout(inputs, targets)


class Loop:
    """Learns from every seat that the learner plays. A transition runs from a seat's decision to its own next one."""

    league_class = League

    def __init__(self, components: Components, seed: int) -> None:
        self._components = components
        self._settings = components.settings
        self._device = device_of(components.learner)
        self._parallel_learner = components.processes.data_parallel(components.learner)
        # The weights that play. With `play_ahead` they are a copy, which plays while the learner's own are changing.
        self._actor = copy_of(components.learner).eval() if self._settings.play_ahead else components.learner
        self._played_ahead: tuple[Rollout, Tensor] | None = None
        self._collector = Collector(components.league.env, _keeps_endings=components.reward is not None)
        self._collector.reset(seed)
        state_size = state_size_of(components.learner.network)
        self._is_recurrent = state_size > 0
        # By table and seat, the state that a recurrent network will have at that seat's next decision.
        seats = components.league.batch.num_players.max()
        self._states = np.zeros((components.league.env.num_envs, seats, state_size), np.float32)
        # Once glibc has freed so large a block, it keeps smaller ones. Otherwise each step gets its memory anew.
        np.empty(30_000_000, np.uint8)

    def update(self, entropy_coef: float) -> Update:
        rollout, next_row = self._played_ahead or self.collect()
        minibatches = self._draw_minibatches(next_row)

        def learn() -> Update:
            return self._learn(rollout, next_row, minibatches, entropy_coef)

        if not self._settings.play_ahead:
            return learn()
        # Only playing draws on torch's random numbers from here on, so it does not matter which is done first.
        self._actor.load_state_dict(self._components.learner.state_dict())
        jobs: list[Callable[[], Any]] = [learn, self.collect]
        results: list[Any] = map_on_cores(operator.call, jobs)
        update: Update = results[0]
        self._played_ahead = results[1]
        return update

    @torch.no_grad()
    def collect(self) -> tuple[Rollout, Tensor]:
        """Play `rollout` decisions at every table. Return the transitions that have finished, and their `next_row`.

        A seat's last decision has no successor yet, so it waits for the next call. It is then learned from one update
        late, with the value and the probability that the earlier weights gave it, and PPO's ratio corrects for that.
        """
        for _ in range(self._settings.rollout):
            input_names = self._play_one_decision()

        transitions = self._collector.take(next_names=["value"] if self._components.reward is None else None)
        self._pay(transitions)
        advantage = transitions.advantages(self._settings.discount, self._settings.gae_lambda).astype(np.float32)

        decisions = transitions.decision
        inputs = {name: decisions[name] for name in input_names}
        targets = {target: decisions[name] for target, name in _STORED.items() if name in decisions}
        targets["advantage"] = advantage
        targets["returns"] = advantage + decisions["value"]
        rollout = Rollout(tensors_of(inputs, self._device), tensors_of(targets, self._device))
        return rollout, torch.as_tensor(transitions.next_row, device=self._device)

    def _pay(self, transitions: Transitions) -> None:
        """Turn the rewards that the league has paid into those that the run learns from."""
        if self._components.reward is not None:
            transitions.reward[:] = _checked_rewards(self._components.reward(transitions), len(transitions.reward))
        goes_on = ~(transitions.terminated | transitions.truncated)
        transitions.reward[:] += self._components.discounted_away()[transitions.decision["table"]] * goes_on

    def _play_one_decision(self) -> list[str]:
        """Sample an action at every table, and have the collector store it. Returns the names of the inputs."""
        components = self._components
        batch = components.league.batch
        asked = (batch.rows, batch.asked.copy())
        seen = self._collector.seen  # These are the arrays that the collector stores.
        components.hide_events(seen)
        further_inputs = components.further_inputs(seen)
        if self._is_recurrent:
            further_inputs[STATE] = self._states[asked]
        inputs = tensors_of(seen | further_inputs, self._device)

        outputs = self._actor(inputs)
        policy, value = policy_and_value(outputs, inputs)
        action = policy.sample()
        played = {"value": value, "old_logprob": policy.logprob(action)}
        if components.algorithm.stores_policy:
            played["old_logprobs"] = policy.logprobs

        stored = further_inputs | {name: tensor.cpu().numpy() for name, tensor in played.items()}
        if components.algorithm.stores_labels:
            stored |= components.league.labels()
        step = self._collector.step(action.cpu().numpy(), **stored)
        if self._is_recurrent:
            self._states[asked] = outputs[STATE].cpu().numpy()
            self._states[step.terminated | step.truncated] = 0
        return list(inputs)

    def _draw_minibatches(self, next_row: Tensor) -> list[Tensor]:
        """Return the rows of each minibatch of all epochs. A recurrent network's are where its sequences start."""
        size = len(next_row)
        starts = first_rows(next_row) if self._is_recurrent else torch.arange(size, device=self._device)
        num_minibatches = self._count_minibatches(size, len(starts))
        minibatches: list[Tensor] = []
        for _ in range(self._settings.epochs if num_minibatches else 0):
            minibatches += starts[torch.randperm(len(starts), device=self._device)].tensor_split(num_minibatches)
        return minibatches

    def _learn(self, rollout: Rollout, next_row: Tensor, minibatches: list[Tensor], entropy_coef: float) -> Update:
        if not minibatches:
            return Update({}, None)
        figures = collections.defaultdict(list)
        for rows in minibatches:
            sequences = Sequences.starting_at(rows, next_row) if self._is_recurrent else None
            minibatch = rollout.take(rows if sequences is None else sequences.rows)
            for name, figure in self._gradient_step(minibatch, sequences, entropy_coef).items():
                figures[name].append(figure)
        means = {name: torch.stack(values).mean().item() for name, values in figures.items()}
        means["train/explained_variance"] = _explained_variance(rollout.targets)
        return Update(means, minibatch.inputs)

    def _count_minibatches(self, size: int, most: int) -> int:
        """The gradient steps in an epoch. Every process must take the same number, and can take at most `most`."""
        sizes, limits = self._components.processes.gather([size, most]).T
        wanted = max(round(sizes.sum() / self._settings.minibatch), 1)
        return int(min(wanted, limits.min()))

    def _gradient_step(self, minibatch: Rollout, sequences: Sequences | None, entropy_coef: float) -> Tensors:
        """Step the optimiser once. Returns the figures to log."""
        components = self._components
        settings = self._settings
        inputs, targets = minibatch
        if settings.normalize_advantages:
            deviation, mean = torch.std_mean(targets["advantage"], correction=0)
            targets["advantage"] = (targets["advantage"] - mean) / (deviation + 1e-8)

        outputs = self._parallel_learner(inputs, sequences)
        policy, value = policy_and_value(outputs, inputs)
        seen = without_privileged(inputs)
        batch = Minibatch(policy, value, seen, **targets, outputs=outputs, entropy_coef=entropy_coef, settings=settings)
        loss, own_figures = components.algorithm.checked_loss(batch)

        components.optimizer.zero_grad()
        components.processes.backward(loss, components.learner)
        torch.nn.utils.clip_grad_norm_(components.learner.parameters(), settings.max_grad_norm, foreach=True)
        components.optimizer.step()

        with torch.no_grad():
            ratio_less_one = batch.logratio.expm1()
            return own_figures | {
                "train/value_loss": batch.value_loss.detach(),
                "train/entropy": policy.entropy.mean(),
                "train/approx_kl": (ratio_less_one - batch.logratio).mean(),
                "train/clip_fraction": (ratio_less_one.abs() > settings.clip).float().mean(),
            }


def _explained_variance(targets: Tensors) -> float:
    """The share of the returns' variance that the critic foresaw when it played. An advantage is its error."""
    variance = targets["returns"].var(correction=0).item()
    return 1 - targets["advantage"].var(correction=0).item() / variance if variance else 0.0


def _checked_rewards(returned: object, size: int) -> np.ndarray:
    rewards = np.asarray(returned)
    if rewards.shape != (size,) or rewards.dtype.kind not in "biuf" or not np.isfinite(rewards).all():
        raise InputError(
            f"A reward function must return a finite number for each of the {size:,} transitions, not "
            f"{brief(returned)}."
        )
    return rewards
