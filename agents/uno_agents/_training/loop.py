"""Our own loop: play a rollout, estimate the advantages, and take gradient steps on them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from uno_agents._players.torch_agent import sees_hands
from uno_agents._training.group import Group
from uno_agents._training.league import League
from uno_agents._training.learner import PRIVILEGED, Learner, assess
from uno_agents._training.losses import Loss, Minibatch, ppo_loss
from uno_agents._training.settings import Settings
from uno_env import Collector, InputError
from uno_env._toolkit.checks import brief

Tensors = dict[str, Tensor]
_MAX_GRAD_NORM = 0.5
_FIGURES = ("value_loss", "entropy", "approx_kl")


class Parts(NamedTuple):
    """What either loop works with."""

    settings: Settings
    league: League
    learner: Learner
    optimizer: torch.optim.Optimizer

    def extras(self, seen: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """The learner's inputs beyond the observation, the mask and the events. It blanks those that are hidden."""
        env, network, observations = self.league.env, self.learner.network, seen["observation"]
        if self.settings.hide_history:
            seen["events"][self.league.batch.seeds < self.settings.hide_history * 2.0**64] = 0
        arrays = {"context": env.context()} | ({"hands": env.hands()} if sees_hands(network) else {})
        return arrays | ({PRIVILEGED: self.league.privileged(observations)} if self.settings.critic_sees_cards else {})


class Loop:
    def __init__(self, parts: Parts, loss: Loss, group: Group, seed: int) -> None:
        self._parts, self._loss, self._group = parts, loss, group
        self._averaged, self._collector = group.averaging(parts.learner), Collector(parts.league.env)
        self._collector.reset(seed)
        # Once glibc has freed so large a block, it keeps smaller ones. Otherwise each step gets its memory anew.
        np.empty(30_000_000, np.uint8)

    def update(self, entropy_coef: float) -> dict[str, float]:
        """Returns the figures to log."""
        return self._learn(*self.rollout(), entropy_coef)

    def _tensors(self, arrays: Mapping[str, NDArray[Any]]) -> Tensors:
        device = self._parts.learner.device
        return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}

    @torch.no_grad()
    def rollout(self) -> tuple[Tensors, Tensors]:
        """The learner's inputs, and what came of them. A transition runs to its seat's next choice."""
        (settings, league, learner, _), collector = self._parts, self._collector
        learner.eval()
        for _ in range(settings.rollout):
            seen = collector.seen
            extras = self._parts.extras(seen)
            policy, value = assess(learner, self._tensors(seen | extras))
            action = policy.sample()
            kept = {"value": value, "old_logprob": policy.logprob(action)}
            if self._loss is not ppo_loss:
                kept["old_logprobs"] = policy.logprobs
            collector.step(action.cpu().numpy(), **extras, **{name: own.cpu().numpy() for name, own in kept.items()})

        transitions = collector.take(["value"])
        decision, goes_on = transitions.decision, ~(transitions.terminated | transitions.truncated)
        # What is discounted away counts as a loss, so a discount hurries a winner and does not slow a loser.
        transitions.reward[:] += (1 - settings.discount) * league.losses[decision["table"]] * goes_on
        advantage = transitions.advantages(settings.discount, settings.gae_lambda).astype(np.float32)
        outcomes = {name: decision[name] for name in ("action", *kept) if name != "value"}
        outcomes |= {"advantage": advantage, "returns": advantage + decision["value"]}
        return self._tensors({name: decision[name] for name in seen | extras}), self._tensors(outcomes)

    def _learn(self, inputs: Tensors, outcomes: Tensors, entropy_coef: float) -> dict[str, float]:
        settings, _, learner, _ = self._parts
        sizes = self._group.gathered(size := len(outcomes["action"]))  # Every process must take as many steps.
        if not (minibatches := int(min(max(round(sizes.sum() / settings.minibatch), 1), sizes.min()))):
            return {}
        learner.train()
        figures = [
            self._step(_rows_of(inputs, rows), _rows_of(outcomes, rows), entropy_coef)
            for _ in range(settings.epochs)
            for rows in torch.randperm(size, device=learner.device).tensor_split(minibatches)
        ]
        return dict(zip(_FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))

    def _step(self, inputs: Tensors, outcomes: Tensors, entropy_coef: float) -> Tensor:
        """One step of the optimiser. Returns its figures."""
        settings, _, learner, optimizer = self._parts
        if settings.normalize_advantages:
            deviation, mean = torch.std_mean(outcomes["advantage"], correction=0)
            outcomes["advantage"] = (outcomes["advantage"] - mean) / (deviation + 1e-8)
        policy, value = assess(self._averaged, inputs)
        seen = {name: tensor for name, tensor in inputs.items() if name != PRIVILEGED}
        batch = Minibatch(policy, value, seen, **outcomes, entropy_coef=entropy_coef, settings=settings)
        loss = self._loss(batch)
        if not isinstance(loss, Tensor) or loss.ndim or not loss.requires_grad:
            raise InputError(f"A loss must return one number, as a tensor with gradients, not {brief(loss)}.")
        optimizer.zero_grad()
        self._group.backward(loss, learner)
        torch.nn.utils.clip_grad_norm_(learner.parameters(), _MAX_GRAD_NORM, foreach=True)
        optimizer.step()
        with torch.no_grad():
            approx_kl = (batch.logratio.expm1() - batch.logratio).mean()
            return torch.stack([batch.value_loss, policy.entropy.mean(), approx_kl])


def _rows_of(tensors: Tensors, rows: Tensor) -> Tensors:
    return {name: tensor.index_select(0, rows) for name, tensor in tensors.items()}
