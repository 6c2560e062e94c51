"""The network in torch, for training. `forward.py` plays it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from uno_agents._policies.network.action_inputs import ACTION_INPUTS
from uno_agents._policies.network.batch_inputs import features_of
from uno_agents._policies.network.forward import layer_shapes
from uno_agents._policies.network.memory import MAX_TALLIED_EVENTS
from uno_agents._policies.network.model import Model, check_widths
from uno_agents._policies.network.table_inputs import ALL_INPUTS, PLAIN_INPUTS, TABLE_INPUTS
from uno_agents._policies.neural import example
from uno_agents._policies.onnx_files import write_onnx
from uno_env._checks import check_flag, check_integer
from uno_env._files import PathLike
from uno_env._seats.inputs import Inputs
from uno_env.encoding import NUM_ACTIONS

_TOWERS = ("summary", "critic")


class Features(nn.Module):
    """The network of the shipped agent. It scores each legal action from hand-made features, which the CPU works out.

    Args:
        widths: Of the table summary, the action head and the critic: multiples of 8, up to 1,024.
        history: The rows of events that it tallies, up to 254.
        context: Whether it reads the context and the score of a match. With a history it always does.
    """

    def __init__(
        self, widths: Sequence[int] = (64, 64, 128), history: int = 0, context: bool = False, _inputs: int | None = None
    ) -> None:
        super().__init__()
        self.widths, self.history = check_widths(widths), check_integer("history", history, 0, MAX_TALLIED_EVENTS)
        usual = ALL_INPUTS if check_flag("context", context) or history else PLAIN_INPUTS
        self._inputs = usual if _inputs is None else _inputs
        self.reads_context = self._inputs == ALL_INPUTS
        self.needs_events = self.history > 0
        shapes = layer_shapes(*self.widths, self._inputs)
        self.layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})
        for name, layer in self.layers.items():
            nn.init.orthogonal_(layer.get_parameter("weight"), {"logit": 0.01, "value": 0.1}.get(name, 1))
            nn.init.zeros_(layer.get_parameter("bias"))
        # An option that training never meets then has no effect on its play.
        for name, sizes in (("summary_1", TABLE_INPUTS), ("critic_1", TABLE_INPUTS), ("head_1", ACTION_INPUTS)):
            self.layers[name].get_parameter("weight").data[:, sizes[ALL_INPUTS - 1] :] = 0

    def forward(self, seen: dict[str, Tensor], _hint: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Returns the logits and the values.

        Args:
            seen: As docs/networks.md describes it.
        """
        arrays = features_of({name: tensor.cpu().numpy() for name, tensor in seen.items()}, self._inputs)
        device = seen["observation"].device
        return self._scored({name: torch.from_numpy(array).to(device) for name, array in arrays.items()}, _hint)

    def _scored(self, features: dict[str, Tensor], hint: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """A `hint` is added to the critic's first layer."""
        layers, (tables, actions, rows, cells) = self.layers, features.values()
        # The two first layers are one product, which reads the inputs once.
        both = (
            torch.cat([layers.get_parameter(f"{name}_1.{part}") for name in _TOWERS]) for part in ("weight", "bias")
        )
        summary, critic = nn.functional.linear(tables, *both).split([self.widths[0], self.widths[2]], 1)
        summary = layers["summary_2"](summary.relu()).relu_()
        context = layers["context"](summary) + layers.get_parameter("head_1.bias")
        head = context.index_select(0, rows).addmm_(actions, layers.get_parameter("head_1.weight").T)
        scores = layers["logit"](layers["head_2"](head.relu_()).relu_())[:, 0]
        logits = scores.new_zeros(tables.shape[0] * NUM_ACTIONS + 1).scatter_(0, cells, scores)[1:]
        critic = layers["critic_2"]((critic if hint is None else critic + hint).relu()).relu_()
        return logits.view(-1, NUM_ACTIONS), layers["value"](critic)[:, 0]

    @classmethod
    def of(cls, model: Model) -> "Features":
        """A network with these weights.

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
        for name, own in self.layers.state_dict().items():
            given = torch.tensor(model.arrays[name])
            own.copy_(nn.functional.pad(given, (0, own.shape[-1] - given.shape[-1])))
        return self

    def export(self, notes: dict[str, Any] | None = None) -> Model:
        """A copy of the weights, whose `save(path)` writes a model file.

        Args:
            notes: Plain data to keep in that file.
        """
        arrays = {name: values.cpu().numpy().copy() for name, values in self.layers.state_dict().items()}
        return Model(self.widths, arrays, notes or {}, self.history, self.needs_events)

    def write_onnx(self, path: PathLike, sample: bool) -> None:
        """The features are worked out in compiled code, so they are the file's inputs.

        Args:
            path: The file.
            sample: Whether its agent draws from the policy.
        """
        trials = [features_of(example(Inputs.of(["context"], self.history), rows), self._inputs) for rows in (5, 2)]
        write_onnx(path, self, Features._scored, trials, self.history, sample)
