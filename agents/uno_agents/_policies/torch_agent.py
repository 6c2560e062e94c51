"""A torch module as a policy and as an agent. Only their use imports torch."""

import copy
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._policies.agents import ValueAgent
from uno_agents._policies.neural import (
    MAX_EVENTS,
    MAX_STATE_SIZE,
    STATE,
    NeuralPolicy,
    Outputs,
    example,
    named_outputs,
    not_finite,
    with_first_state,
)
from uno_agents._policies.onnx_export import ExportError, write_onnx
from uno_agents._policies.slot_memory import SlotMemory
from uno_env._checks import InputError, brief, check_integer
from uno_env._files import PathLike, check_path
from uno_env._game.rules import Rules
from uno_env._jit.decorators import Integers
from uno_env._seats.inputs import FIELDS, PUBLIC_EXTRAS, Inputs, Seen
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views

_PLAYED_OUTPUTS = ("logits", "values", STATE)
_PROBE_ROWS = 256
# A policy may use the hands only under some rules, such as its partner's where it has one.
_PROBE_RULES = (
    Rules(),
    Rules(num_players=16, hand_size=2, teams=2),
    Rules(num_players=6, hand_size=3, teams=3, signals=True, speed_play="everyone"),
    Rules("classic", num_players=2, hand_size=2),
    Rules("classic", num_players=4, teams=2, signals=True),
    Rules("classic", num_players=3, seven_zero=True, draw_until_playable=True, stacking="mixed", target_score=100),
    Rules("star-wars", num_players=5, blank_rule="swap-hands", must_play=True),
)


def history_of(module: Any) -> int:
    return check_integer("A network's history", getattr(module, "history", 0), 0, MAX_EVENTS)


def state_size_of(module: Any) -> int:
    return check_integer("A network's state_size", getattr(module, "state_size", 0), 0, MAX_STATE_SIZE)


def public_inputs(module: Any) -> Inputs:
    """All that a seat knows, which a module is always given."""
    return Inputs.of(PUBLIC_EXTRAS, history_of(module))


def training_inputs(module: Any) -> Inputs:
    """What a module is given in training, which has the hands too if it asks for them."""
    if not getattr(module, "sees_hands", False):
        return public_inputs(module)
    return Inputs.of([*PUBLIC_EXTRAS, "hands"], history_of(module))


def weights_file(model: Path) -> Path:
    """Where a module's weights go if it cannot be saved as this ONNX file."""
    return model.with_suffix(".weights.pt")


def _call(module: Any, seen: dict[str, Any]) -> tuple[Any, ...]:
    """Return the module's logits, values and any state. If it asks for the hands and there are none, it gets zeros."""
    from uno_agents._policies.torch_modules import call_on_copies

    observations = seen["observation"]
    if getattr(module, "sees_hands", False) and "hands" not in seen:
        seen = seen | {"hands": observations.new_zeros(observations.shape[0], *FIELDS["hands"].shape)}
    outputs = named_outputs(call_on_copies(module, seen), observations.shape[0], state_size_of(module))
    return tuple(outputs[name] for name in _PLAYED_OUTPUTS if name in outputs)


def _run(module: Any, seen: Seen) -> Outputs:
    """Return those outputs as arrays, from evaluation mode."""
    import torch

    from uno_agents._policies.torch_modules import device_of, evaluation_mode

    device = device_of(module)
    tensors = {name: torch.tensor(array, device=device) for name, array in seen.items()}
    with evaluation_mode(module), torch.no_grad():
        outputs = _call(module, tensors)
    arrays = [output.detach().float().cpu().numpy().copy() for output in outputs]
    return dict(zip(_PLAYED_OUTPUTS, arrays, strict=False))


def policy_reads_hands(module: Any) -> bool:
    """Whether the hands change the module's logits, or a state that could carry them to later ones.

    If they do not, it uses them only as labels or for its critic.
    """
    if not training_inputs(module).is_privileged:
        return False

    def outputs_given(inputs: Inputs) -> Outputs:
        return _run(module, with_first_state(example(inputs, _PROBE_ROWS, _PROBE_RULES), state_size_of(module)))

    with_hands = outputs_given(training_inputs(module))
    without_hands = outputs_given(public_inputs(module))
    compared = with_hands.keys() - {"values"}
    return not all(np.array_equal(with_hands[name], without_hands[name], equal_nan=True) for name in compared)


class TorchPolicy(NeuralPolicy):
    has_memory = True  # Nothing stops a module from keeping something between calls.

    def __init__(self, module: Any, sample: bool, seed: int | None) -> None:
        super().__init__(public_inputs(module), sample, seed, state_size_of(module))
        self.has_value = not self.is_recurrent
        self.module = module
        self._weights_when_probed: float | None = None
        for rows in (5, 1):
            _, outputs = self._run(with_first_state(example(training_inputs(module), rows), self.state_size))
            if not all(np.isfinite(outputs[name]).all() for name in outputs.keys() - {"logits"}):
                raise not_finite(rows)
        self._probe()

    @property
    def inputs(self) -> Inputs:
        self._probe()
        return self._inputs

    def _probe(self) -> None:
        """Find out whether the policy reads the hands. The module may be training, so ask again if it has changed."""
        if getattr(self.module, "sees_hands", False) and not self._inputs.is_privileged:
            weights = sum(float(parameter.detach().double().sum()) for parameter in self.module.parameters())
            if weights != self._weights_when_probed and policy_reads_hands(self.module):
                self._inputs = training_inputs(self.module)
            self._weights_when_probed = weights

    def _outputs(self, seen: Seen) -> Outputs:
        if self._inputs.is_privileged and "hands" not in seen:
            raise self._inputs.missing("hands")
        return _run(self.module, seen)

    def decide(self, views: Views) -> Integers:
        if self.is_recurrent and self.inputs.is_privileged:
            raise InputError(
                f"{self} is recurrent, so it is asked through views, and those never show the other hands. Keep the "
                "hands out of its logits and its state. A loss has them as batch.hands."
            )
        return super().decide(views)

    def copy(self) -> Policy:
        from uno_agents._policies.torch_modules import copy_of

        copied = copy.copy(self)
        copied.module = copy_of(self.module)
        copied.states = SlotMemory(self.state_size)
        return copied

    def export_trials(self) -> list[Seen]:
        """Inputs to export the module with. A recurrent one gets states that it has made itself."""
        trials = [with_first_state(example(self.inputs, rows), self.state_size) for rows in (5, 2, 1)]
        if self.is_recurrent:
            return [trial | {STATE: self._outputs(trial)[STATE]} for trial in trials]
        return trials

    def __repr__(self) -> str:
        return f"<agent of a {type(self.module).__name__}>"


class TorchAgent(ValueAgent, native=True):
    """An agent that plays by a torch module. docs/networks.md has the module's form.

    Args:
        module: It takes a dict of tensors, and returns logits of shape `(n, 89)` and values of shape `(n,)`, as a
            pair or by name. One with a `state_size` is recurrent, and is asked through `decide`.
        sample: Whether the agent draws from its policy. Otherwise it plays the likeliest move.
        seed: For those draws.

    Raises:
        InputError: If the module gives other shapes, or NaN.
    """

    _policy: TorchPolicy

    def __init__(self, module: Any, sample: bool = True, seed: int | None = 0) -> None:
        import torch

        if not isinstance(module, torch.nn.Module):
            raise InputError(f"A network must be a torch.nn.Module, not {brief(module)}. Call a class to make one.")
        super().__init__(TorchPolicy(module, sample, seed))

    @property
    def module(self) -> Any:
        """That module itself, so the agent changes as the module is trained."""
        return self._policy.module

    @module.setter
    def module(self, module: Any) -> None:
        self._policy.module = module

    def save(self, path: PathLike) -> None:
        """Write an ONNX file, which `load` plays without torch or the module's class.

        Args:
            path: Its name must end in `.onnx`.

        Raises:
            InputError: If torch cannot export the module. A file that was there is kept, and the module's `state_dict`
                is written beside it, under a name that ends in `.weights.pt`.
        """
        from uno_agents._policies.torch_modules import save_tensors

        trials = self._policy.export_trials()
        try:
            write_onnx(path, self.module, _call, trials, self.history, self._policy.samples)
        except ExportError as error:
            weights = weights_file(check_path(path))
            save_tensors(self.module.state_dict(), weights)
            raise ExportError(f"{error} Its weights are in {weights}, for load_state_dict.") from error
