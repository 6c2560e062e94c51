"""What the agents that wrap someone's network share: its inputs, the checks on its outputs, and choosing a move."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.inputs import check_context, check_events, check_inputs, sampled, softmax
from uno_env import BatchEnv, InputError
from uno_env._seats.adapter import Seen
from uno_env._seats.views import Views
from uno_env._checks import brief
from uno_env._checks import check_flag
from uno_env._checks import check_seed
from uno_env._jit.decorators import DoubleRows
from uno_env._jit.decorators import Integers
from uno_env.encoding import NUM_ACTIONS

Arrays = dict[str, NDArray[Any]]
MAX_EVENTS = 10_000
NAN_CAUSES = (
    "Look for attention whose keys are all masked, as when a row has no events, and for a logarithm, a root or a "
    "division of 0."
)
_HOW_TO_GET = {
    "context": "Pass context= to act and assess.",
    "events": "Give the module an attribute such as history = 32.",
}


@functools.cache
def example(history: int, rows: int = 5) -> Arrays:
    """Real decisions, to try a network on. Do not change them."""
    env = BatchEnv(rows, 0, history=history)
    step = env.reset()
    for _ in range(10):
        step = env.step(env.sample_actions())
    seen = {"observation": step.observation, "action_mask": step.action_mask, "context": env.context()}
    return seen | ({"events": env.events()} if history else {})


def check_outputs(outputs: Any, rows: int, has_values: bool = True) -> None:
    """They may be arrays or tensors."""
    wanted = [(rows, NUM_ACTIONS), (rows,)][: 1 + has_values]
    parts = outputs if isinstance(outputs, Sequence) else [outputs]
    if (shapes := [tuple(part.shape) if hasattr(part, "shape") else brief(part) for part in parts]) != wanted:
        advice = "Change what it returns."
        if rows == 1:
            advice = "A bare squeeze() drops the axis of a single row, so write squeeze(-1)."
        raise InputError(f"{expectation(rows)}, not {' and '.join(map(str, shapes))}. {advice}")


def expectation(rows: int) -> str:
    shapes = f"logits of shape ({rows}, {NUM_ACTIONS}) and values of shape ({rows},)"
    return f"For a batch of {rows} a network must return {shapes}"


def not_finite(rows: int) -> InputError:
    return InputError(f"{expectation(rows)}, all finite, and this one gave NaN or infinity. {NAN_CAUSES}")


class PolicyAgent:
    """It has `assess` only if it gives values."""

    _has_values = True

    def __init__(self, history: int, sample: bool, seed: int | None) -> None:
        self.history, self._sample = history, check_flag("sample", sample)
        self.reseed(seed)

    def _outputs(self, seen: Arrays) -> Sequence[NDArray[Any]]:
        """The logits, and any values."""
        raise NotImplementedError

    def reseed(self, seed: int | None) -> None:
        """Restart the agent's random numbers.

        Args:
            seed: From 0 to 2**64 - 1, or None for a new one.
        """
        self._random = np.random.default_rng(check_seed(seed))

    def decide(self, views: Views | Seen) -> Integers:
        """Choose an action for each view, as `int64` of shape `(views,)`.

        Args:
            views: The decisions.
        """
        return sampled(self.probabilities(views), self._random)

    def probabilities(self, views: Views | Seen) -> DoubleRows:
        """The probability that it plays each action, as `float64` of shape `(views, 89)`.

        Args:
            views: The decisions.
        """
        policy = self._assessed(self._inputs(views))[0]
        return np.asarray(policy if self._sample else np.eye(NUM_ACTIONS)[policy.argmax(axis=1)])

    def _inputs(self, views: Any) -> Arrays:
        observations, masks = check_inputs(views.observation, views.action_mask)
        seen = {"observation": observations, "action_mask": masks}
        seen |= {} if views.context is None else {"context": check_context(views.context, len(masks))}
        return seen | (
            {"events": check_events(views.events(self.history), len(masks), self.history)} if self.history else {}
        )

    def _assessed(self, seen: Arrays) -> tuple[Any, ...]:
        if not len(masks := seen["action_mask"]):
            return 0.0 * masks, np.zeros(0)
        try:
            outputs = self._outputs(seen)
        except KeyError as error:
            if error.args and error.args[0] in _HOW_TO_GET.keys() - seen.keys():
                raise InputError(
                    f"This network reads {error}, and was given none. {_HOW_TO_GET[error.args[0]]}"
                ) from None
            raise
        check_outputs(outputs, len(masks), self._has_values)
        with np.errstate(invalid="ignore"):
            policy = softmax(outputs[0].astype(np.float64), masks)
        if np.isnan(policy).any():
            raise not_finite(len(masks))
        return policy, *outputs[1:]

    def act(self, observations: Any, action_masks: Any, context: Any = None, events: Any = None) -> Integers:
        """Choose an action for each row, as `int64` of shape `(batch,)`.

        Args:
            observations: Whole numbers of shape `(batch, 500)`, as an environment gives them.
            action_masks: Of shape `(batch, 89)`, not 0 for each legal action.
            context: Of shape `(batch, encoding.CONTEXT_SIZE)`, if the network reads it.
            events: Of shape `(batch, history, encoding.EVENT_SIZE)`, if the network has a history.
        """
        return self.decide(Seen(observations, action_masks, context, events))

    @property
    def assess(self) -> Callable[..., tuple[Any, ...]]:
        """With the arguments of `act`, it gives each row's policy and value."""
        if not self._has_values:
            raise AttributeError("This agent gives no values, so it has no assess.")
        return lambda observations, action_masks, context=None, events=None: self._assessed(
            self._inputs(Seen(observations, action_masks, context, events))
        )
