"""The losses of PPO and of magnetic mirror descent, and what any loss is given."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.settings import Settings
from uno_env import InputError
from uno_env._checks import brief

_VALUE_COEF = 0.5


@dataclasses.dataclass
class Minibatch:
    """What a loss function is given. Each tensor has a row for each decision.

    Attributes:
        policy: The policy now, with gradients.
        value: The critic's estimate now, with gradients.
        seen: What the network was given.
        action: The action that was played.
        old_logprob: Its log-probability when it was played.
        old_logprobs: Of shape `(n, 89)`: the whole policy then. It is None under "ppo", which does not read it.
        advantage: The generalised advantage estimate, normalised if the settings say so.
        returns: The critic's target.
        entropy_coef: The weight of the entropy bonus at this point in the run.
        settings: The run's settings, as attributes.
    """

    policy: MaskedCategorical
    value: Tensor
    seen: dict[str, Tensor]
    action: Tensor
    old_logprob: Tensor
    advantage: Tensor
    returns: Tensor
    entropy_coef: float
    settings: Settings
    old_logprobs: Tensor | None = None

    @functools.cached_property
    def logratio(self) -> Tensor:
        """The log of the action's probability now, over its probability when it was played."""
        return self.policy.logprob(self.action) - self.old_logprob

    @functools.cached_property
    def value_loss(self) -> Tensor:
        """The critic's mean squared error."""
        return (self.value - self.returns).square().mean()


Loss = Callable[[Minibatch], Tensor]


def ppo_loss(batch: Minibatch) -> Tensor:
    """The clipped objective of proximal policy optimisation, with the critic's loss and an entropy bonus.

    Args:
        batch: The decisions.
    """
    ratio = batch.logratio.exp()
    clipped_ratio = ratio.clamp(1 - batch.settings.clip, 1 + batch.settings.clip)
    policy_loss = -torch.min(ratio * batch.advantage, clipped_ratio * batch.advantage).mean()
    return policy_loss + _VALUE_COEF * batch.value_loss - batch.entropy_coef * batch.policy.entropy.mean()


def mmd_loss(batch: Minibatch) -> Tensor:
    """Magnetic mirror descent (Sokota and others, 2023): PPO's loss, plus the reverse KL divergence to the last policy.

    The magnet is the uniform policy, so its pull is the entropy bonus.

    Args:
        batch: The decisions.
    """
    assert batch.old_logprobs is not None
    return ppo_loss(batch) + batch.settings.kl_coef * batch.policy.kl(batch.old_logprobs).mean()


class Algorithm(NamedTuple):
    """A loss, and whether rollouts must store the whole policy for it, as `Minibatch.old_logprobs`."""

    loss: Loss
    stores_policy: bool = True

    def checked_loss(self, batch: Minibatch) -> Tensor:
        loss = self.loss(batch)
        if not isinstance(loss, Tensor) or loss.ndim or not loss.requires_grad:
            raise InputError(f"A loss must return one number, as a tensor with gradients, not {brief(loss)}.")
        return loss


ALGORITHMS = {"ppo": Algorithm(ppo_loss, stores_policy=False), "mmd": Algorithm(mmd_loss)}
