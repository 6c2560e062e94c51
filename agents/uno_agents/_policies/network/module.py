"""The network in torch, for training. `forward.py` plays it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from uno_agents._policies.network.action_inputs import ACTION_INPUTS
from uno_agents._policies.network.batch_inputs import features_of
from uno_agents._policies.network.forward import EXPERTS, layer_shapes
from uno_agents._policies.network.memory import MAX_TALLIED_EVENTS
from uno_agents._policies.network.model import Model, check_widths
from uno_agents._policies.network.table_inputs import ALL_INPUTS, PLAIN_INPUTS, TABLE_INPUTS
from uno_agents._policies.neural import example
from uno_agents._policies.onnx_export import write_onnx
from uno_env._checks import check_flag, check_integer
from uno_env._files import PathLike
from uno_env._seats.inputs import Inputs
from uno_env.encoding import NUM_ACTIONS

_INITIAL_GAINS = {"logit": 0.01, "value": 0.1}  # Of the orthogonal weights. Other layers have 1.


def _first_layers(layers: nn.ModuleDict, tables: Tensor) -> tuple[Tensor, Tensor]:
    """Return the first layers of the summary and the critic. They are one product, which reads the inputs once."""
    weights = (layers.get_parameter("summary_1.weight"), layers.get_parameter("critic_1.weight"))
    biases = (layers.get_parameter("summary_1.bias"), layers.get_parameter("critic_1.bias"))
    both = nn.functional.linear(tables, torch.cat(weights), torch.cat(biases))
    summary, critic = both.split([len(bias) for bias in biases], 1)
    return summary, critic


def _scored(layers: nn.ModuleDict, features: dict[str, Tensor], hint: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Return logits and values from the arrays of `features_of`. A `hint` is added to the critic's first layer."""
    tables, actions, rows, cells = features.values()
    summary, critic = _first_layers(layers, tables)

    summary = layers["summary_2"](summary.relu()).relu_()
    # Autocast does not reach an operation in place, so these are given the type that it has chosen.
    head_weight = layers.get_parameter("head_1.weight").to(summary)
    head_bias = layers.get_parameter("head_1.bias").to(summary)
    context = layers["context"](summary) + head_bias
    head = context.index_select(0, rows)
    head = head.addmm_(actions.to(summary), head_weight.T).relu_()
    head = layers["head_2"](head).relu_()
    scores = layers["logit"](head)[:, 0]
    # Cell 0 takes the scores of the padding, and is dropped.
    all_cells = scores.new_zeros(tables.shape[0] * NUM_ACTIONS + 1)
    logits = all_cells.scatter_(0, cells, scores)[1:]

    if hint is not None:
        critic = critic + hint
    critic = layers["critic_2"](critic.relu()).relu_()
    return logits.view(-1, NUM_ACTIONS), layers["value"](critic)[:, 0]


class Features(nn.Module):
    """The network of the shipped agent. It scores each legal action from hand-made features, which the CPU works out.

    Args:
        widths: Of the game summary, the action head and the critic: multiples of 8, up to 1,024.
        history: The rows of events that it tallies, up to 254.
        context: Whether it reads the context and the score of a match. With a history it always does.
    """

    def __init__(
        self, widths: Sequence[int] = (64, 64, 128), history: int = 0, context: bool = False, _inputs: int | None = None
    ) -> None:
        super().__init__()
        self.widths = check_widths(widths)
        self.history = check_integer("history", history, 0, MAX_TALLIED_EVENTS)
        context = check_flag("context", context)
        if _inputs is None:
            _inputs = ALL_INPUTS if context or history else PLAIN_INPUTS
        self._inputs = _inputs
        self.reads_context = self._inputs == ALL_INPUTS
        self.needs_events = self.history > 0
        shapes = layer_shapes(*self.widths, self._inputs)
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})
        self._initialise_weights()

    def _initialise_weights(self) -> None:
        for name, layer in self.layers.items():
            nn.init.orthogonal_(layer.get_parameter("weight"), _INITIAL_GAINS.get(name, 1))
            nn.init.zeros_(layer.get_parameter("bias"))
        # The variants' inputs start with no weight, so an option that training never meets has no effect on its play.
        for name, sizes in (("summary_1", TABLE_INPUTS), ("critic_1", TABLE_INPUTS), ("head_1", ACTION_INPUTS)):
            first_variant_input = sizes[ALL_INPUTS - 1]
            self.layers[name].get_parameter("weight").data[:, first_variant_input:] = 0

    def forward(self, seen: dict[str, Tensor], _hint: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Returns the logits and the values.

        Args:
            seen: As docs/networks.md describes it.
        """
        arrays = {name: tensor.cpu().numpy() for name, tensor in seen.items()}
        features = features_of(arrays, self._inputs)
        device = seen["observation"].device
        tensors = {name: torch.from_numpy(array).to(device) for name, array in features.items()}
        return _scored(self.layers, tensors, _hint)

    @classmethod
    def of(cls, model: Model) -> "Features":
        """Return a network with these weights.

        Args:
            model: From `export`.
        """
        with torch.random.fork_rng([]):
            network = cls(model.widths, model.history, _inputs=model.inputs).adopt(model)
        network.needs_events = model.needs_events
        return network

    def adopt(self, model: Model) -> "Features":
        """Take these weights. Inputs that they lack start with no weight.

        Args:
            model: From `export`, with the same widths.
        """
        for name, parameter in self.layers.state_dict().items():
            given = torch.tensor(model.arrays[name])
            missing_inputs = parameter.shape[-1] - given.shape[-1]
            parameter.copy_(nn.functional.pad(given, (0, missing_inputs)))
        return self

    def export(self, notes: dict[str, Any] | None = None) -> Model:
        """Return a copy of the weights, whose `save(path)` writes a model file.

        Args:
            notes: Plain data to keep in that file.
        """
        arrays = {name: values.cpu().numpy().copy() for name, values in self.layers.state_dict().items()}
        return Model(self.widths, arrays, notes or {}, self.history, self.needs_events)

    def write_onnx(self, path: PathLike, sample: bool) -> None:
        """Save it as ONNX. The features are worked out in compiled code, so they are the file's inputs.

        Args:
            path: The file.
            sample: Whether its agent draws from the policy.
        """
        write_model_as_onnx(self.export(), path, sample)


class _WithExperts(nn.Module):
    """A model's networks together, for ONNX. Each scores every row, and the one whose table it is gives the outputs."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.general = Features.of(model).layers
        self.experts = nn.ModuleList(Features.of(expert).layers for expert in model.experts.values())
        self._marks = [EXPERTS[name] for name in model.experts]

    def forward(self, features: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        logits, values = _scored(self.general, features)
        for expert, mark in zip(self.experts, self._marks, strict=True):
            assert isinstance(expert, nn.ModuleDict)
            expert_logits, expert_values = _scored(expert, features)
            is_its_table = features["table_features"][:, mark] > 0
            logits = torch.where(is_its_table[:, None], expert_logits, logits)
            values = torch.where(is_its_table, expert_values, values)
        return logits, values


def write_model_as_onnx(model: Model, path: PathLike, sample: bool) -> None:
    inputs = Inputs.of(["context"], model.history)
    trials = [features_of(example(inputs, rows), model.inputs) for rows in (5, 2)]
    write_onnx(path, _WithExperts(model), _WithExperts.forward, trials, model.history, sample)
