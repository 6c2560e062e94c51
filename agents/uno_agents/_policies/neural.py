"""What the policies that wrap someone's network share: checking its outputs, and choosing a move from them."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.masks import masked_softmax, one_hot, sample_actions
from uno_env._checks import InputError, brief, check_flag, check_seed
from uno_env._engine.actions import NUM_ACTIONS
from uno_env._envs.batch import BatchEnv, tables_in
from uno_env._game.rules import Rules
from uno_env._jit.decorators import DoubleRows, Integers
from uno_env._seats.inputs import FIELDS, Inputs, Seen
from uno_env._seats.policy import Policy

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


def check_outputs(outputs: Any, rows: int, has_value: bool = True) -> None:
    """Refuse arrays or tensors that are not the logits, and any values, for so many rows."""
    wanted = [(rows, NUM_ACTIONS), (rows,)] if has_value else [(rows, NUM_ACTIONS)]
    parts = outputs if isinstance(outputs, Sequence) else [outputs]
    shapes = [tuple(part.shape) if hasattr(part, "shape") else brief(part) for part in parts]
    if shapes != wanted:
        advice = "Change what it returns."
        if rows == 1:
            advice = "A bare squeeze() drops the axis of a single row, so write squeeze(-1)."
        raise InputError(f"{_expectation(rows)}, not {' and '.join(map(str, shapes))}. {advice}")


def not_finite(rows: int) -> InputError:
    return InputError(f"{_expectation(rows)}, all finite, and this one gave NaN or infinity. {NAN_CAUSES}")


class NeuralPolicy(Policy):
    """A subclass gives the network's outputs.

    Attributes:
        samples: Whether it draws from the network's probabilities. Otherwise it plays the likeliest move.
    """

    has_distribution = True

    def __init__(self, inputs: Inputs, sample: bool, seed: int | None) -> None:
        self._inputs = inputs
        self.samples = check_flag("sample", sample)
        self.reseed(seed)

    def _outputs(self, seen: Seen) -> Sequence[NDArray[Any]]:
        """Return the logits, and if it `has_value` the values."""
        raise NotImplementedError

    @property
    def inputs(self) -> Inputs:
        return self._inputs

    def reseed(self, seed: int | None) -> bool:
        self._random = np.random.default_rng(check_seed(seed))
        return True

    def act(self, seen: Seen) -> Integers:
        return sample_actions(self.distribution(seen), self._random)

    def distribution(self, seen: Seen) -> DoubleRows:
        probabilities, _ = self.assess(seen)
        return np.asarray(probabilities) if self.samples else one_hot(probabilities.argmax(axis=1))

    def assess(self, seen: Seen) -> tuple[Any, Any]:
        """The values are None if the network has none."""
        masks = seen["action_mask"]
        if len(masks) == 0:
            return np.zeros(masks.shape), np.zeros(0)
        outputs = self._checked_outputs(seen)
        with np.errstate(invalid="ignore"):
            probabilities = masked_softmax(outputs[0].astype(np.float64), masks)
        if np.isnan(probabilities).any():
            raise not_finite(len(masks))
        return probabilities, outputs[1] if self.has_value else None

    def _checked_outputs(self, seen: Seen) -> Sequence[NDArray[Any]]:
        try:
            outputs = self._outputs(seen)
        except KeyError as error:  # Only running a network shows which inputs it cannot do without.
            name = error.args[0] if error.args else None
            if name in seen or name not in FIELDS:
                raise
            if FIELDS[name].has_history and not self._inputs.history:
                raise InputError(f"This network reads {name}. Give it an attribute such as history = 32.") from None
            raise self._inputs.missing(name) from None
        check_outputs(outputs, len(seen["action_mask"]), self.has_value)
        return outputs
