"""The losses of PPO and of magnetic mirror descent, and what any loss is given."""

import dataclasses
import functools
import numbers
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.settings import Settings
from uno_env import InputError
from uno_env._checks import brief


@dataclasses.dataclass
class Minibatch:
    """What a loss function is given. Each tensor has a row for each decision.

    Attributes:
        policy: The policy now, with gradients.
        value: The critic's estimate now, with gradients.
        outputs: All that the network returns now, by name, with gradients.
        seen: What the network was given. Any `state` is the one that it had when it played.
        action: The action that was played.
        old_logprob: Its log-probability when it was played.
        old_logprobs: Of shape `(n, 89)`: the whole policy then. It is None under "ppo", which does not read it.
        advantage: The generalised advantage estimate, normalised if the settings say so.
        returns: The critic's target.
        opponent: The index in `settings.opponents` of the entry that the game drew, or -1 with mixed opponents. It is a
            label, which the network is not given.
        partner: The same for `settings.partners`, or -1 where none was drawn.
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
    outputs: dict[str, Tensor] = dataclasses.field(default_factory=dict)
    opponent: Tensor | None = None
    partner: Tensor | None = None
    _hands: Tensor | None = None

    @functools.cached_property
    def hands(self) -> Tensor:
        """`float32` of shape `(n, 16, 64)`: the copies of each card in every hand, by relative seat, as labels."""
        assert self._hands is not None
        return self._hands.float()

    @functools.cached_property
    def logratio(self) -> Tensor:
        """The log of the action's probability now, over its probability when it was played."""
        return self.policy.logprob(self.action) - self.old_logprob

    @functools.cached_property
    def value_loss(self) -> Tensor:
        """The critic's mean squared error."""
        return (self.value - self.returns).square().mean()


Loss = Callable[[Minibatch], Tensor | Mapping[str, Any]]
"""It returns the number to minimise, or a dict with that as "loss" beside any other figures to log."""


def ppo_loss(batch: Minibatch) -> Tensor:
    """The clipped objective of proximal policy optimisation, with the critic's loss and an entropy bonus.

    Args:
        batch: The decisions.
    """
    ratio = batch.logratio.exp()
    clipped_ratio = ratio.clamp(1 - batch.settings.clip, 1 + batch.settings.clip)
    policy_loss = -torch.min(ratio * batch.advantage, clipped_ratio * batch.advantage).mean()
    return policy_loss + batch.settings.value_coef * batch.value_loss - batch.entropy_coef * batch.policy.entropy.mean()


def mmd_loss(batch: Minibatch) -> Tensor:
    """Magnetic mirror descent (Sokota and others, 2023): PPO's loss, plus the reverse KL divergence to the last policy.

    The magnet is the uniform policy, so its pull is the entropy bonus.

    Args:
        batch: The decisions.
    """
    assert batch.old_logprobs is not None
    return ppo_loss(batch) + batch.settings.kl_coef * batch.policy.kl(batch.old_logprobs).mean()


class Algorithm(NamedTuple):
    """A loss, and what rollouts must store for it. A user's may read anything.

    Attributes:
        stores_policy: Whether it may read `Minibatch.old_logprobs`.
        stores_labels: Whether it may read the hands, the opponent and the partner.
    """

    loss: Loss
    stores_policy: bool = True
    stores_labels: bool = True

    def checked_loss(self, batch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the number to minimise, and the figures that the loss wants logged."""
        returned = self.loss(batch)
        figures = returned if isinstance(returned, Mapping) else {}
        loss = figures.get("loss") if isinstance(returned, Mapping) else returned
        if not isinstance(loss, Tensor) or loss.ndim or not loss.requires_grad:
            raise InputError(
                "A loss must return one number, as a tensor with gradients, or a dict that has one as 'loss', not "
                f"{brief(returned)}."
            )
        return loss, {str(name): _checked_figure(name, figure) for name, figure in figures.items()}


def _checked_figure(name: Any, figure: Any) -> Tensor:
    is_number = figure.numel() == 1 if isinstance(figure, Tensor) else isinstance(figure, numbers.Real)
    if not is_number:
        raise InputError(f"The loss's figure {name} must be one number, not {brief(figure)}. Take its mean.")
    return torch.as_tensor(figure).detach().float().reshape(())


ALGORITHMS = {
    "ppo": Algorithm(ppo_loss, stores_policy=False, stores_labels=False),
    "mmd": Algorithm(mmd_loss, stores_labels=False),
}
