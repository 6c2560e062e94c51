"""Our own training loop: play a rollout, estimate the advantages, and take gradient steps on them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from uno_agents._policies.torch_modules import Tensors, device_of, tensors_of
from uno_agents._training.components import Components, Update
from uno_agents._training.league import League
from uno_agents._training.learner import policy_and_value, without_privileged
from uno_agents._training.losses import Minibatch
from uno_env import Collector

_MAX_GRADIENT_NORM = 0.5
_PLAYED: tuple[str, ...] = ("action", "old_logprob", "old_logprobs")
_FIGURES = ("value_loss", "entropy", "approx_kl")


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
        self._collector = Collector(components.league.env)
        self._collector.reset(seed)
        # Once glibc has freed so large a block, it keeps smaller ones. Otherwise each step gets its memory anew.
        np.empty(30_000_000, np.uint8)

    def update(self, entropy_coef: float) -> Update:
        return self._learn(self.collect(), entropy_coef)

    @torch.no_grad()
    def collect(self) -> Rollout:
        """Play `rollout` decisions at every table, and return the transitions that have finished.

        A seat's last decision has no successor yet, so it waits for the next call. It is then learned from one update
        late, with the value and the probability that the earlier weights gave it, and PPO's ratio corrects for that.
        """
        for _ in range(self._settings.rollout):
            input_names = self._play_one_decision()

        transitions = self._collector.take(next_names=["value"])
        decisions = transitions.decision
        goes_on = ~(transitions.terminated | transitions.truncated)
        transitions.reward[:] += self._components.discounted_away()[decisions["table"]] * goes_on
        advantage = transitions.advantages(self._settings.discount, self._settings.gae_lambda).astype(np.float32)

        inputs = {name: decisions[name] for name in input_names}
        targets = {name: decisions[name] for name in _PLAYED if name in decisions}
        targets["advantage"] = advantage
        targets["returns"] = advantage + decisions["value"]
        return Rollout(tensors_of(inputs, self._device), tensors_of(targets, self._device))

    def _play_one_decision(self) -> list[str]:
        """Sample an action at every table, and have the collector store it. Returns the names of the inputs."""
        components = self._components
        seen = self._collector.seen  # These are the arrays that the collector stores.
        components.hide_events(seen)
        further_inputs = components.further_inputs(seen)
        inputs = seen | further_inputs

        policy, value = policy_and_value(components.learner, tensors_of(inputs, self._device))
        action = policy.sample()
        outputs = {"value": value, "old_logprob": policy.logprob(action)}
        if components.algorithm.stores_policy:
            outputs["old_logprobs"] = policy.logprobs

        stored_outputs = {name: tensor.cpu().numpy() for name, tensor in outputs.items()}
        self._collector.step(action.cpu().numpy(), **further_inputs, **stored_outputs)
        return list(inputs)

    def _learn(self, rollout: Rollout, entropy_coef: float) -> Update:
        size = len(rollout.targets["action"])
        num_minibatches = self._count_minibatches(size)
        if num_minibatches == 0:
            return Update({}, None)
        figures = []
        for _ in range(self._settings.epochs):
            for rows in torch.randperm(size, device=self._device).tensor_split(num_minibatches):
                minibatch = rollout.take(rows)
                figures.append(self._gradient_step(minibatch, entropy_coef))
        means = torch.stack(figures).mean(0).tolist()
        return Update(dict(zip(_FIGURES, means, strict=True)), minibatch.inputs)

    def _count_minibatches(self, size: int) -> int:
        """The gradient steps in an epoch. Every process must take the same number, with a row or more in each."""
        sizes = self._components.processes.gather(size)
        wanted = max(round(sizes.sum() / self._settings.minibatch), 1)
        return int(min(wanted, sizes.min()))

    def _gradient_step(self, minibatch: Rollout, entropy_coef: float) -> Tensor:
        """Step the optimiser once. Returns the figures that `_FIGURES` names."""
        components = self._components
        inputs, targets = minibatch
        if self._settings.normalize_advantages:
            deviation, mean = torch.std_mean(targets["advantage"], correction=0)
            targets["advantage"] = (targets["advantage"] - mean) / (deviation + 1e-8)

        policy, value = policy_and_value(self._parallel_learner, inputs)
        seen = without_privileged(inputs)
        batch = Minibatch(policy, value, seen, **targets, entropy_coef=entropy_coef, settings=self._settings)
        loss = components.algorithm.checked_loss(batch)

        components.optimizer.zero_grad()
        components.processes.backward(loss, components.learner)
        torch.nn.utils.clip_grad_norm_(components.learner.parameters(), _MAX_GRADIENT_NORM, foreach=True)
        components.optimizer.step()

        with torch.no_grad():
            approx_kl = (batch.logratio.expm1() - batch.logratio).mean()
            return torch.stack([batch.value_loss, policy.entropy.mean(), approx_kl])
