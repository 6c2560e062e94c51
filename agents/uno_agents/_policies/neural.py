"""What the policies that wrap someone's network share: checking its outputs, and choosing a move from them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uno_agents._policies.masks import masked_softmax, one_hot, sample_actions
from uno_agents._policies.slot_memory import SlotMemory
from uno_env._checks import InputError, brief, check_flag, check_seed
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._envs.batch import BatchEnv, tables_in
from uno_env._game.rules import Rules
from uno_env._jit.decorators import DoubleRows, Integers
from uno_env._seats.inputs import FIELDS, Inputs, Seen
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views

Outputs = dict[str, Any]
"""A network's arrays or tensors by name: `logits`, `values`, any `state`, and any that only a loss reads."""
STATE = "state"
MAX_STATE_SIZE = 65_536
MAX_EVENTS = 10_000
NAN_CAUSES = (
    "Look for attention whose keys are all masked, as when a row has no events, and for a logarithm, a root or a "
    "division of 0."
)


@functools.cache
def example(inputs: Inputs, rows: int = 5, setups: tuple[Rules, ...] = (Rules(),)) -> Seen:
    """Real decisions to try a network on. They are shared, so do not change them."""
    env = BatchEnv(rows, seed=0, rules=setups, history=inputs.history)
    env.reset()
    for _ in range(10):
        env.step(env.sample_actions())
    batch = tables_in(env)
    return inputs.read(batch, batch.rows)


def _expectation(rows: int) -> str:
    shapes = f"logits of shape ({rows}, {NUM_ACTIONS}) and values of shape ({rows},)"
    return f"For a batch of {rows} a network must return {shapes}"


def _shape_of(output: Any) -> Any:
    return tuple(output.shape) if hasattr(output, "shape") else brief(output)


def named_outputs(returned: Any, rows: int, state_size: int = 0, has_value: bool = True) -> Outputs:
    """Return what a network returned, by name. It may be a dict, or a pair of the logits and the values.

    It is refused unless it has those, and any state, in their shapes, and a row for each decision in all the rest.
    """
    wanted = {"logits": (rows, NUM_ACTIONS), "values": (rows,)} if has_value else {"logits": (rows, NUM_ACTIONS)}
    if isinstance(returned, Mapping):
        outputs = dict(returned)
        shapes = [_shape_of(outputs[name]) if name in outputs else f"no {name}" for name in wanted]
    else:
        parts = returned if isinstance(returned, Sequence) else [returned]
        outputs = dict(zip(wanted, parts, strict=False))
        shapes = [_shape_of(part) for part in parts]
    if shapes != list(wanted.values()):
        advice = "Change what it returns."
        if rows == 1:
            advice = "A bare squeeze() drops the axis of a single row, so write squeeze(-1)."
        raise InputError(f"{_expectation(rows)}, not {' and '.join(map(str, shapes))}. {advice}")
    _check_state(outputs, rows, state_size)
    for name, output in outputs.items():
        if not hasattr(output, "shape") or tuple(output.shape[:1]) != (rows,):
            raise InputError(
                f"The output {name} must be a tensor with a row for each decision, not {_shape_of(output)}."
            )
    return outputs


def _check_state(outputs: Outputs, rows: int, state_size: int) -> None:
    if not state_size and STATE in outputs:
        raise InputError("This network returns a state, and does not say its size. Give it an attribute state_size.")
    if state_size and _shape_of(outputs.get(STATE)) != (rows, state_size):
        raise InputError(
            f"With a state_size of {state_size}, a network must return a dict whose 'state' has the shape "
            f"({rows}, {state_size}), not {_shape_of(outputs.get(STATE))}."
        )


def not_finite(rows: int) -> InputError:
    return InputError(f"{_expectation(rows)}, all finite, and this one gave NaN or infinity. {NAN_CAUSES}")


class NeuralPolicy(Policy):
    """A subclass gives the network's outputs.

    A recurrent network is asked through `decide`, since only views say which seat of which game a decision belongs to.

    Attributes:
        samples: Whether it draws from the network's probabilities. Otherwise it plays the likeliest move.
        state_size: The width of a recurrent network's state, or 0.
        states: The state of each seat that it plays.
    """

    def __init__(self, inputs: Inputs, sample: bool, seed: int | None, state_size: int = 0) -> None:
        self._inputs = inputs
        self.samples = check_flag("sample", sample)
        self.state_size = state_size
        self.states = SlotMemory(state_size)
        self.is_recurrent = self.reads_views = state_size > 0
        self.has_distribution = not self.is_recurrent
        self.reseed(seed)

    def _outputs(self, seen: Seen) -> Outputs:
        """Return the network's checked outputs, as arrays."""
        raise NotImplementedError

    @property
    def inputs(self) -> Inputs:
        return self._inputs

    def reseed(self, seed: int | None) -> bool:
        self._random = np.random.default_rng(check_seed(seed))
        return True

    def act(self, seen: Seen) -> Integers:
        return sample_actions(self.distribution(seen), self._random)

    def decide(self, views: Views) -> Integers:
        if not self.is_recurrent or len(views) == 0:
            return super().decide(views)
        probabilities, outputs = self._run(self.observe_views(views) | {STATE: self.states.read(views)})
        has_choice = views.action_mask.sum(axis=1) > 1  # Training never shows a network a forced move.
        self.states.write(views.slot[has_choice], outputs[STATE][has_choice])
        return sample_actions(self._as_played(probabilities), self._random)

    def distribution(self, seen: Seen) -> DoubleRows:
        probabilities, _ = self.assess(seen)
        return self._as_played(probabilities)

    def _as_played(self, probabilities: DoubleRows) -> DoubleRows:
        return np.asarray(probabilities) if self.samples else one_hot(probabilities.argmax(axis=1))

    def assess(self, seen: Seen) -> tuple[Any, Any]:
        """The values are None if the network has none."""
        masks = seen["action_mask"]
        if len(masks) == 0:
            return np.zeros(masks.shape), np.zeros(0)
        if self.is_recurrent:
            raise InputError(
                "A recurrent network keeps a state for each seat, and arrays do not say whose they are. Ask it with "
                "uno_agents.choose, or with decide(views)."
            )
        probabilities, outputs = self._run(seen)
        return probabilities, outputs.get("values")

    def _run(self, seen: Seen) -> tuple[DoubleRows, Outputs]:
        """Return the network's probabilities, and all of its outputs."""
        masks = seen["action_mask"]
        try:
            outputs = self._outputs(seen)
        except KeyError as error:  # Only running a network shows which inputs it cannot do without.
            name = error.args[0] if error.args else None
            if name == STATE and not self.is_recurrent:
                raise InputError("This network reads state. Give it an attribute such as state_size = 64.") from None
            if name in seen or name not in FIELDS:
                raise
            if FIELDS[name].has_history and not self._inputs.history:
                raise InputError(f"This network reads {name}. Give it an attribute such as history = 32.") from None
            raise self._inputs.missing(name) from None
        with np.errstate(invalid="ignore"):
            probabilities = masked_softmax(outputs["logits"].astype(np.float64), masks)
        if np.isnan(probabilities).any():
            raise not_finite(len(masks))
        return probabilities, outputs


def with_first_state(seen: Seen, state_size: int) -> Seen:
    """Add the state that a recurrent network has at a seat's first decision."""
    if not state_size:
        return seen
    return seen | {STATE: np.zeros((len(seen["action_mask"]), state_size), np.float32)}
