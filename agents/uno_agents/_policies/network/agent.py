"""A trained model as a batched agent."""

import dataclasses
from typing import Any

import numpy as np

from uno_agents._policies.inputs import actions_in, check_events, check_inputs, softmax
from uno_agents._policies.network.batch_inputs import parts_of_rows
from uno_agents._policies.network.forward import LOGITS, SCRATCH_SHAPE, network_action, value_of, write_logits
from uno_agents._policies.network.memory import ROW_SIZE, write_row
from uno_agents._policies.network.model import Model
from uno_agents._policies.scripted import DRIVER, first_rng
from uno_env import InputError
from uno_env._seats.adapter import Seen
from uno_env._seats.views import Views
from uno_env._checks import check_flag
from uno_env._checks import needs_extra
from uno_env._jit.decorators import ByteRows
from uno_env._jit.decorators import Bytes
from uno_env._jit.decorators import DoubleRows
from uno_env._jit.decorators import FloatRows
from uno_env._jit.decorators import Floats
from uno_env._jit.decorators import IntegerRows
from uno_env._jit.decorators import Integers
from uno_env._jit.decorators import Masks
from uno_env._jit.decorators import entry
from uno_env._engine.actions import PASS
from uno_env._engine.rng import advanced
from uno_env._files import PathLike
from uno_env._files import check_path
from uno_env.encoding import NUM_ACTIONS


@entry
def _act(
    observations: ByteRows,
    contexts: ByteRows,
    histories: IntegerRows,
    masks: Masks,
    weights: Floats,
    whole: Bytes,
    scratch: FloatRows,
    rng: int,
    actions: Integers,
) -> None:
    for row in range(len(actions)):
        write_row(observations, contexts, histories, row, whole)
        cards, others = actions_in(masks[row])
        own = advanced(rng, row + 1)
        actions[row] = network_action(weights, own, whole, cards, others, scratch) if cards | others else PASS


@entry
def _assess(
    observations: ByteRows,
    contexts: ByteRows,
    histories: IntegerRows,
    masks: Masks,
    weights: Floats,
    whole: Bytes,
    scratch: FloatRows,
    logits: FloatRows,
    values: Floats,
) -> None:
    for row in range(len(values)):
        write_row(observations, contexts, histories, row, whole)
        cards, others = actions_in(masks[row])
        write_logits(weights, whole, cards, others, scratch)
        for action in range(NUM_ACTIONS):
            logits[row, action] = scratch[LOGITS, action]
        values[row] = value_of(weights, whole, scratch)


def new_room() -> tuple[Bytes, FloatRows]:
    """For a row, and for the forward pass."""
    return np.zeros(ROW_SIZE, np.uint8), np.zeros(SCRATCH_SHAPE, np.float32)


class ModelAgent:
    """What `load` returns for a model.

    Args:
        model: The weights.
        sample: Whether it draws from its policy. Otherwise it plays the most likely action. None is as it was saved.
        seed: For those draws.

    Attributes:
        history: The rows of events that it remembers.
    """

    _DRIVER = DRIVER

    def __init__(self, model: Model, sample: bool | None = None, seed: int | None = 0) -> None:
        self._sample = model.sample if sample is None else check_flag("sample", sample)
        self._model = dataclasses.replace(model, sample=self._sample)
        self.weights = model.flat(float(self._sample))
        self.history = model.history
        self._inputs = model.inputs
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Restart the agent's random numbers.

        Args:
            seed: From 0 to 2**64 - 1, or None for a new one.
        """
        self._rng = first_rng(seed)

    def act(self, observations: Any, action_masks: Any, context: Any = None, events: Any = None) -> Integers:
        """Choose an action for each row.

        Args:
            observations: Whole numbers of shape `(batch, 500)`, as an environment gives them.
            action_masks: Of shape `(batch, 89)`, not 0 for each legal action.
            context: Of shape `(batch, encoding.CONTEXT_SIZE)`. Without it, it knows of no variant and no custom deck.
            events: Of shape `(batch, history, encoding.EVENT_SIZE)`, or with more rows. Without them it has no memory.

        Returns:
            `int64` of shape `(batch,)`. A row whose mask is empty gets `pass`.

        Raises:
            InputError: If an array has another shape, or values outside the observation space, or if there are no
                events and the model was never trained without them.
        """
        return self.decide(Seen(observations, action_masks, context, events))

    def assess(
        self, observations: Any, action_masks: Any, context: Any = None, events: Any = None
    ) -> tuple[FloatRows, Floats]:
        """What the model makes of each row.

        Args:
            observations: As for `act`.
            action_masks: As for `act`.
            context: As for `act`.
            events: As for `act`.

        Returns:
            Each action's probability, `float32` of shape `(batch, 89)`, and the reward that the critic expects, of
            shape `(batch,)`.
        """
        return self._assessed(Seen(observations, action_masks, context, events), np.float32)

    def decide(self, views: Views | Seen) -> Integers:
        """Choose an action for each view, as `int64` of shape `(views,)`.

        Args:
            views: The decisions.
        """
        arguments = self._arguments(views)
        _act(*arguments, self._rng, actions := np.empty(len(arguments[0]), np.int64))
        self._rng = advanced(self._rng, len(actions))
        return actions

    def probabilities(self, views: Views | Seen) -> DoubleRows:
        """The probability that it plays each action, as `float64` of shape `(views, 89)`.

        Args:
            views: The decisions.
        """
        if not self._sample:
            return np.eye(NUM_ACTIONS)[self.decide(views)]
        return np.asarray(self._assessed(views, np.float64)[0])

    def save(self, path: PathLike) -> None:
        """Write a file that `load` reads, and that plays as this agent does.

        Args:
            path: A name that ends in `.onnx` gets an ONNX file, which needs the `train` extra. Any other gets a model
                file, which plays in compiled code.
        """
        if check_path(path).suffix.lower() != ".onnx":
            return self._model.save(path)
        try:
            from uno_agents._policies.network.module import Features
        except ImportError as error:
            raise InputError(f"Saving as ONNX {needs_extra('train')} ({error})") from None
        return Features.of(self._model).write_onnx(path, self._sample)

    def _arguments(
        self, views: Views | Seen
    ) -> tuple[ByteRows, ByteRows, IntegerRows, Masks, Floats, Bytes, FloatRows]:
        """The first of either kernel's."""
        observations, masks = check_inputs(views.observation, views.action_mask)
        seen = {"observation": observations, "context": views.context}
        if self.history and ((events := views.events(self.history)) is not None or self._model.needs_events):
            seen["events"] = check_events(events, len(masks), self.history)
        return *parts_of_rows(seen, self._inputs), masks, self.weights, *new_room()

    def _assessed(self, views: Views | Seen, dtype: type) -> tuple[Any, Floats]:
        masks = (arguments := self._arguments(views))[3]
        _assess(*arguments, logits := np.empty(masks.shape, np.float32), values := np.empty(len(masks), np.float32))
        return softmax(logits.astype(dtype), masks), values

    def __repr__(self) -> str:
        return "<trained agent>"
