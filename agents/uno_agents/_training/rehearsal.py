"""Trying a network and a loss on a few decisions before any training, so that their faults cost no work."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from uno_agents._policies.neural import NAN_CAUSES, STATE, not_finite, with_first_state
from uno_agents._policies.onnx_export import ExportError
from uno_agents._policies.seeding import globals_seeded
from uno_agents._policies.torch_agent import TorchAgent, policy_reads_hands, state_size_of, training_inputs
from uno_agents._policies.torch_modules import Tensors, copy_of, device_of, tensors_of
from uno_agents._training.learner import learning_mode, outputs_of
from uno_agents._training.settings import Settings
from uno_env import BatchEnv, InputError
from uno_env._envs.batch import tables_in

_TABLES = 16
_LATER_STEPS = 10


def trial_decisions(network: nn.Module, settings: Settings) -> Tensors:
    """The network's inputs at some fixed decisions of the run's own games: first ones, and then as many later ones."""
    inputs = training_inputs(network)
    env = BatchEnv(_TABLES, seed=0, rules=settings.tables[:_TABLES], history=inputs.history)
    tables = tables_in(env)
    env.reset()
    first = inputs.read(tables, tables.rows)
    for _ in range(_LATER_STEPS):
        env.step(env.sample_actions())
    later = inputs.read(tables, tables.rows)
    arrays = {name: np.concatenate([first[name], later[name]]) for name in first}
    if settings.hide_history:
        arrays["events"][0] = 0
    return tensors_of(with_first_state(arrays, state_size_of(network)), device_of(network))


def legal_outputs(network: nn.Module, seen: Tensors) -> Tensor:
    """A row for each decision: the logits, with 0 for the illegal actions, and then the value and any state."""
    outputs = outputs_of(network, seen)
    columns = [outputs["logits"].float().masked_fill(seen["action_mask"] == 0, 0), outputs["values"].float()]
    if STATE in outputs:
        columns.append(outputs[STATE].float())
    return torch.column_stack(columns)


def rehearse(network: nn.Module, seen: Tensors) -> None:
    """Refuse a network that would fail later in the run, or that would quietly learn the wrong thing."""
    TorchAgent(network)  # It checks the shapes of the outputs, for several decisions and for one.
    with learning_mode(network):
        _check_finite(network, seen)
        _check_repeatable(network, seen)
        _check_copies_are_independent(network, seen)


def _weights_to_train(network: nn.Module) -> list[nn.Parameter]:
    return [weights for weights in network.parameters() if weights.requires_grad]


def _gradients(outputs: Tensor, network: nn.Module) -> list[Tensor]:
    """The gradients of the outputs' sum, for those of the network's weights that it depends on."""
    if not outputs.requires_grad:
        return []
    gradients = torch.autograd.grad(outputs.sum(), _weights_to_train(network), allow_unused=True)
    return [gradient for gradient in gradients if gradient is not None]


def _check_finite(network: nn.Module, seen: Tensors) -> None:
    with torch.no_grad():  # Torch's attention takes another path without gradients.
        when_playing = legal_outputs(network, seen)
    when_learning = legal_outputs(network, seen)
    if not when_playing.isfinite().all() or not when_learning.isfinite().all():
        raise not_finite(len(when_playing))
    if not all(gradient.isfinite().all() for gradient in _gradients(when_learning, network)):
        raise InputError(f"The gradients of {type(network).__name__} are NaN or infinite. {NAN_CAUSES}")


@torch.no_grad()
def _check_repeatable(network: nn.Module, seen: Tensors) -> None:
    """Ask about the first half of the decisions twice, the second time beside other rows."""
    half = len(seen["action_mask"]) // 2
    first_half_twice = {name: torch.cat([tensor[:half], tensor[:half]]) for name, tensor in seen.items()}
    outputs = legal_outputs(network, seen)[:half]
    again = legal_outputs(network, first_half_twice)[:half]
    if not torch.allclose(outputs, again, rtol=0.01, atol=0.001):
        raise InputError(
            f"{type(network).__name__} gave other outputs for the same decision, even in evaluation mode, so it would "
            "learn about a policy that never played. Look in forward for random numbers, for F.dropout without "
            "training=self.training, for statistics taken over the batch, and for a state kept between calls, "
            "which belongs in seen['state']."
        )


def _check_copies_are_independent(network: nn.Module, seen: Tensors) -> None:
    """Snapshots, averaged weights and the agent that is returned are all copies."""
    if _gradients(legal_outputs(copy_of(network), seen), network):
        raise InputError(
            f"A copy of {type(network).__name__} still uses the original's weights, so its snapshots would change as "
            "it trains. Have forward and any hooks reach the layers through self, not through another variable."
        )


def could_read_hands(network: nn.Module) -> bool:
    """Whether the hands reach the network's logits, even through weights that are still zero."""
    if not training_inputs(network).is_privileged:
        return False
    disturbed = copy_of(network)
    with globals_seeded(0), torch.no_grad():
        for weights in disturbed.parameters():
            weights.add_(torch.randn_like(weights), alpha=0.01)
    return policy_reads_hands(disturbed)


def warn_if_unexportable(agent: TorchAgent) -> None:
    """Say now, and not only at the end, that the network cannot be saved as ONNX."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            agent.save(Path(folder, "trial.onnx"))
        except ExportError as error:
            print(f"{error.__cause__} It will still train and play, and saving it keeps its weights.", file=sys.stderr)
