"""A network as it is trained: with the same outputs when it learns as when it played, and perhaps a critic's aid."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from uno_agents._policies.network.module import Features
from uno_agents._policies.neural import STATE, named_outputs, not_finite
from uno_agents._policies.torch_agent import state_size_of
from uno_agents._policies.torch_modules import Tensors, call_on_copies, evaluation_mode, modes_restored
from uno_agents._training.distribution import MaskedCategorical
from uno_agents._training.privileged_features import PRIVILEGED_INPUTS
from uno_agents._training.sequences import Sequences
from uno_env.encoding import OBSERVATION_SIZE

PRIVILEGED = "privileged"
"""The name of the input with which `critic_sees_cards` tells the critic of the hidden cards, in three games of four.

It goes only to the trainer's own weights. The input `hands`, which a network may ask for itself, is another thing.
"""
_PRIVILEGED_SCALE = 0.5
_CORRECTION_WIDTH = 128
_LARGEST_INPUT = 8
_NEWTON_STEPS = 4


def without_privileged(inputs: Tensors) -> Tensors:
    """The inputs that the network itself is given."""
    return {name: tensor for name, tensor in inputs.items() if name != PRIVILEGED}


class Learner(nn.Module):
    """The network, with the weights that only training has.

    With `critic_sees_cards`, the hidden cards reach the first layer of the critic of `Features`. Any other network's
    values get a correction from a small network beside it. Either way they reach no policy, and no saved agent.

    Attributes:
        critic_only: Whether the logits are cut off from the gradients, as they are while the critic warms up. Any
            layers that the policy shares with the critic still learn.
    """

    def __init__(self, network: nn.Module, critic_sees_cards: bool, autocast: bool = False) -> None:
        super().__init__()
        self.network = network
        self.critic_only = False
        self._autocast = autocast
        self.privileged_weights: nn.Parameter | None = None
        self.correction: nn.Module | None = None
        if critic_sees_cards and type(network) is Features:
            self.privileged_weights = nn.Parameter(torch.zeros(network.widths[2], PRIVILEGED_INPUTS))
        elif critic_sees_cards:
            first = nn.Linear(OBSERVATION_SIZE + PRIVILEGED_INPUTS, _CORRECTION_WIDTH)
            last = nn.Linear(_CORRECTION_WIDTH, 1)
            nn.init.zeros_(last.weight)
            self.correction = nn.Sequential(first, nn.ReLU(), last)

    def forward(self, inputs: Tensors, sequences: Sequences | None = None) -> Tensors:
        """Return the network's outputs by name. A recurrent one is unrolled along any `sequences`."""
        device = inputs["action_mask"].device
        with torch.autocast(device.type, torch.bfloat16) if self._autocast else contextlib.nullcontext():
            outputs = self._outputs(inputs) if sequences is None else sequences.unroll(self._outputs, inputs)
        if self.critic_only:
            outputs["logits"] = outputs["logits"].detach()
        return outputs

    def _outputs(self, inputs: Tensors) -> Tensors:
        seen = without_privileged(inputs)
        if self.privileged_weights is None:
            outputs = outputs_of(self.network, seen)
        else:
            critic_hint = inputs[PRIVILEGED].float() @ self.privileged_weights.T * _PRIVILEGED_SCALE
            logits, values = self.network(seen, critic_hint)
            outputs = {"logits": logits, "values": values}
        if self.correction is not None:
            everything = torch.cat([inputs["observation"], inputs[PRIVILEGED]], 1)
            correction = self.correction(everything.clamp(max=_LARGEST_INPUT).float() / 2)[:, 0]
            is_told = inputs[PRIVILEGED][:, -1]
            outputs["values"] = outputs["values"] + correction * is_told
        return {name: tensor.float() if tensor.is_floating_point() else tensor for name, tensor in outputs.items()}


def outputs_of(network: nn.Module, seen: Tensors) -> Tensors:
    """Call a network, and return its checked outputs by name."""
    return named_outputs(call_on_copies(network, seen), len(seen["action_mask"]), state_size_of(network))


def policy_and_value(outputs: Tensors, inputs: Tensors) -> tuple[MaskedCategorical, Tensor]:
    policy = MaskedCategorical(outputs["logits"], inputs["action_mask"])
    value = outputs["values"]
    if not (policy.entropy + value).isfinite().all():
        raise not_finite(len(value))
    return policy, value


@contextlib.contextmanager
def learning_mode(network: nn.Module) -> Iterator[None]:
    """The mode for both playing and learning, in which a decision always gets the same outputs.

    PPO compares an action's probability now with its probability when it was played. Dropout, or the statistics of a
    minibatch, would move that ratio from 1 before any weight had changed. So this is evaluation mode, except that
    recurrent layers stay in training mode, with no dropout, because cuDNN gives their gradients in no other.
    """
    with evaluation_mode(network), contextlib.ExitStack() as stack:
        for part in network.modules():
            if isinstance(part, nn.RNNBase):
                stack.callback(setattr, part, "dropout", part.dropout)
                part.dropout = 0.0
                part.train()
        yield


def update_running_statistics(network: nn.Module, seen: Tensors) -> None:
    """Let batch normalisation and its like see some decisions, in the layers that the user has not frozen."""
    has_buffers = any(True for _ in network.buffers())
    if not has_buffers or len(seen["action_mask"]) < 2:
        return
    with modes_restored(network) as was_training, torch.no_grad():
        network.train()  # A class may override this, to keep some layers frozen.
        for part, training in was_training.items():
            part.training = part.training and training
        call_on_copies(network, seen)


def initialise_value_bias(network: nn.Module, seen: Tensors, target: float) -> None:
    """Bring the mean value of these decisions to the target, through the biases that the logits do not depend on."""
    biases = [weights for weights in network.parameters() if weights.ndim <= 1 and weights.requires_grad]
    if not biases:
        return

    def gradients(output: Tensor) -> tuple[Tensor, ...]:
        reaching_every_bias = output + 0 * sum(bias.sum() for bias in biases)
        return torch.autograd.grad(reaching_every_bias, biases, retain_graph=True)

    for _ in range(_NEWTON_STEPS):
        with learning_mode(network):
            outputs = outputs_of(network, seen)
        logits = outputs["logits"]
        values = outputs["values"]
        if STATE in outputs:  # It leads to later logits.
            logits = torch.cat([logits, outputs[STATE]], 1)
        of_logits = gradients((logits * torch.rand_like(logits)).sum())
        of_value = gradients(values.mean())
        slopes = [slope * (logit_slope == 0) for slope, logit_slope in zip(of_value, of_logits, strict=True)]
        squared_norm = sum(slope.square().sum().item() for slope in slopes)
        step = (target - values.mean().item()) / max(squared_norm, 1)
        for bias, slope in zip(biases, slopes, strict=True):
            bias.data += step * slope
