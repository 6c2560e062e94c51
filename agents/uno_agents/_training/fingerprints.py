"""Telling whether a run is being resumed with the network, the loss and the opponents that it had.

Settings hold only names, and a name may come to stand for other code or weights. So a checkpoint also holds a digest of
each opponent, and how the network and the loss respond to a few fixed decisions. For those the network is given made-up
weights, so that they are the same however far it has been trained.
"""

import contextlib
import copy
import math
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from uno_agents._evaluation.digests import digest_of, source_of
from uno_agents._policies.seeding import globals_seeded
from uno_agents._policies.torch_modules import Tensors
from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.learner import learning_mode, outputs_of
from uno_agents._training.losses import Algorithm, Minibatch
from uno_agents._training.rehearsal import legal_outputs
from uno_agents._training.settings import Settings
from uno_env import InputError
from uno_env._seats.inputs import FIELDS
from uno_env._seats.policy import Policy

Fingerprints = dict[str, Any]
"""Plain data and tensors, under these keys:

- `buffers`: the network's at the start of the run, which go with the made-up weights;
- `outputs`: the network's logits, values and any state;
- `loss_by_outputs`: the loss's gradient for made-up logits and values;
- `loss_by_weights`: a summary of its gradient for the weights, which any further term of a user's loss has;
- `opponents`: by name, every digest that each has had.
"""

# For each tensor: what it is a fingerprint of, and its tolerance as a share of its largest entry. Those that pass
# through the network allow for another device's rounding of 16-bit weights.
_TENSORS = {
    "outputs": ("the network", 0.03),
    "loss_by_outputs": ("the loss", 0.0001),
    "loss_by_weights": ("the loss", 0.03),
}


def _made_up(*shape: int) -> Tensor:
    """Numbers from -1 to 1 that look random, and are the same on any machine and in any release of torch."""
    places = torch.arange(math.prod(shape))
    return (places * places % 10_007 + places).double().sin().float().view(shape)


def _made_up_weights(like: Tensor) -> Tensor:
    inputs_per_unit = like[0].numel() if like.ndim > 1 else 1
    return (_made_up(*like.shape) / math.sqrt(inputs_per_unit)).to(like)


@contextlib.contextmanager
def _with_made_up_weights(network: nn.Module, buffers: Tensors) -> Iterator[None]:
    true_state = copy.deepcopy(network.state_dict())
    try:
        with torch.no_grad():
            for weights in network.parameters():
                weights.copy_(_made_up_weights(weights))
        network.load_state_dict(buffers, strict=False)
        yield
    finally:
        network.load_state_dict(true_state)


def _made_up_minibatch(seen: Tensors, outputs: Tensors, settings: Settings) -> Minibatch:
    logits = outputs["logits"]
    value = outputs["values"]
    mask = seen["action_mask"]
    old_policy = MaskedCategorical(logits.detach().flip(0), mask)
    action = old_policy.logprobs.argmax(1)
    return Minibatch(
        policy=MaskedCategorical(logits, mask),
        value=value,
        seen={name: tensor.clone() for name, tensor in seen.items()},
        action=action,
        old_logprob=old_policy.logprob(action),
        old_logprobs=old_policy.logprobs,
        advantage=value.detach().roll(1),
        returns=value.detach().roll(2),
        entropy_coef=settings.entropy,
        settings=settings,
        outputs=outputs,
        opponent=torch.zeros_like(action),
        partner=torch.zeros_like(action),
        _hands=(_made_up(len(mask), *FIELDS["hands"].shape) > 0.9).to(mask.device),
    )


def code_fingerprints(
    network: nn.Module, algorithm: Algorithm, seen: Tensors, settings: Settings, stored: Fingerprints
) -> Fingerprints:
    """The fingerprints of the network and the loss, with the same buffers as any that are `stored`."""
    buffers = stored.get("buffers")
    if buffers is None:
        state = network.state_dict()
        buffers = {name: buffer.cpu().clone() for name, buffer in network.named_buffers() if name in state}
    mask = seen["action_mask"]
    logits = _made_up(*mask.shape).to(mask.device).requires_grad_()
    value = _made_up(len(mask)).to(mask.device).requires_grad_()
    weights = [parameter for parameter in network.parameters() if parameter.requires_grad]

    with _with_made_up_weights(network, buffers), learning_mode(network), globals_seeded(0):
        outputs = legal_outputs(network, seen)
        named = outputs_of(network, seen) | {"logits": logits, "values": value}
        loss, _ = algorithm.checked_loss(_made_up_minibatch(seen, named, settings))
        by_logits, by_value, *by_weights = torch.autograd.grad(loss, [logits, value, *weights], materialize_grads=True)

    tensors = {
        "outputs": outputs,
        "loss_by_outputs": torch.column_stack([by_logits, by_value]),
        "loss_by_weights": torch.stack([(slope * _made_up_weights(slope)).float().sum() for slope in by_weights]),
    }
    return {"buffers": buffers} | {name: tensor.detach().nan_to_num(0, 0, 0).cpu() for name, tensor in tensors.items()}


def opponent_digests(opponents: Mapping[str, Policy]) -> dict[str, str]:
    return {name: f"{source_of(opponent)} {digest_of(opponent)}" for name, opponent in opponents.items()}


def add_opponent_digests(fingerprints: Fingerprints, digests: Mapping[str, str]) -> None:
    """An opponent with a memory changes as it plays. A run may be resumed with it as it was made, or as it was left."""
    known = fingerprints.setdefault("opponents", {})
    for name, digest in digests.items():
        known[name] = sorted({*known.get(name, ()), digest})


def check_unchanged(stored: Fingerprints, current: Fingerprints, digests: Mapping[str, str]) -> None:
    """Refuse a network, a loss or an opponent that does not match its stored fingerprint."""
    changed = []
    for name, (what, tolerance) in _TENSORS.items():
        largest = stored[name].abs().max()
        if (
            stored[name].shape != current[name].shape
            or (stored[name] - current[name]).abs().max() > tolerance * largest
        ):
            changed.append(what)
    for name, digest in digests.items():
        if digest not in stored["opponents"][name]:
            changed.append(f"the opponent {name}")
    if changed:
        raise InputError(
            f"Since this run was saved, {changed[0]} has changed, though not its name. Give the one that the run had, "
            "or start a new run from its weights."
        )
