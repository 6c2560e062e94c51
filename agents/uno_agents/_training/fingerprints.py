"""Telling whether a run is being resumed with the network, the loss and the opponents that it had.

Settings hold only names, and a name may come to stand for other code or weights. So a checkpoint also holds how the
network and the loss respond to a few fixed decisions, and a digest of each opponent.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from uno_agents._evaluation.digests import digest_of, source_of
from uno_agents._policies.seeding import globals_seeded
from uno_agents._policies.torch_modules import Tensors, call_on_copies
from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.learner import learning_mode
from uno_agents._training.losses import Algorithm, Minibatch
from uno_agents._training.rehearsal import legal_outputs
from uno_agents._training.settings import Settings
from uno_env import InputError
from uno_env._seats.policy import Policy

NETWORK = "the network"
_LOSS = "the loss"
# As shares of the largest entry. The network's allows for another device's rounding of 16-bit weights.
_TOLERANCES = {NETWORK: 0.03, _LOSS: 0.0001}

Fingerprints = dict[str, Any]
"""By what it is of, in words: a tensor, or the digests that an opponent has had."""


def network_fingerprint(network: nn.Module, seen: Tensors) -> Tensor:
    """The outputs for these decisions, which change with every update."""
    with learning_mode(network), torch.no_grad():
        return legal_outputs(network, seen).cpu()


def loss_fingerprint(algorithm: Algorithm, network: nn.Module, seen: Tensors, settings: Settings) -> Fingerprints:
    """The loss's gradient for made-up logits and values, which does not depend on how far the network has come."""
    mask = seen["action_mask"]
    rows, actions = mask.shape
    numbers = torch.arange(rows * (2 * actions + 3), device=mask.device).sin().view(rows, -1)
    logits, old_logits, columns = numbers.split([actions, actions, 3], dim=1)
    value, advantage, returns = columns.unbind(1)
    logits = logits.clone().requires_grad_()
    value = value.clone().requires_grad_()

    old_policy = MaskedCategorical(old_logits, mask)
    action = old_policy.logprobs.argmax(1)
    batch = Minibatch(
        policy=MaskedCategorical(logits, mask),
        value=value,
        seen={name: tensor.clone() for name, tensor in seen.items()},
        action=action,
        old_logprob=old_policy.logprob(action),
        old_logprobs=old_policy.logprobs,
        advantage=advantage,
        returns=returns,
        entropy_coef=settings.entropy,
        settings=settings,
    )
    with globals_seeded(0), learning_mode(network):
        call_on_copies(network, seen)  # A loss may read what forward has stored.
        loss = algorithm.checked_loss(batch)
    gradients = torch.autograd.grad(loss, [logits, value], materialize_grads=True)
    return {_LOSS: torch.column_stack(gradients).nan_to_num().cpu()}


def opponent_fingerprints(opponents: Mapping[str, Policy]) -> Fingerprints:
    return {f"the opponent {name}": [f"{source_of(agent)} {digest_of(agent)}"] for name, agent in opponents.items()}


def merged(stored: Fingerprints, current: Fingerprints) -> Fingerprints:
    """The current fingerprints in place of the stored ones, except that an opponent keeps every digest it has had.

    One with a memory changes as it plays. A run may be resumed with it as it was made, or as the run left it.
    """
    fingerprints = stored | current
    for what, digests in current.items():
        if isinstance(digests, list):
            fingerprints[what] = sorted({*stored.get(what, ()), *digests})
    return fingerprints


def _match(what: str, stored: Any, current: Any) -> bool:
    if isinstance(stored, Tensor):
        return bool((stored - current).abs().max() <= _TOLERANCES[what] * stored.abs().max())
    return set(current) <= set(stored)


def check_unchanged(stored: Fingerprints, current: Fingerprints) -> None:
    changed = [what for what in current if what in stored and not _match(what, stored[what], current[what])]
    if changed:
        raise InputError(
            f"Since this run was saved, {' and '.join(changed)} has changed, though not its name. Give the one that "
            "the run had, or start a new run from its weights."
        )
