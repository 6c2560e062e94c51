"""What an environment gives a seat, as its arguments `history` and `context` ask, and the spaces of that."""

from collections.abc import Sequence
from typing import Any

import gymnasium
from gymnasium.spaces import Box

from uno_env._checks import check_flag
from uno_env._encoding.layout import byte_space
from uno_env._encoding.state import state_highest
from uno_env._game.bounds import observation_highest
from uno_env._game.history import check_history
from uno_env._game.rules import Rules, needs_context, needs_wide_spaces
from uno_env._seats.inputs import FIELDS, Inputs, Seen


class Spaces:
    """The inputs and the spaces of an environment.

    Args:
        setups: The rules of its tables.
        history: The rows of events.
        context: True gives the context as an array of its own, and False leaves it out. None appends it to the
            observation if any of the rules needs it.
        copies: How many seats' arrays are held at once, to refuse a history that would not fit in memory.
        context_apart: False where there is no room for another array, so that a `context` of True appends it.
    """

    def __init__(
        self, setups: Sequence[Rules], history: Any, context: Any, copies: int = 1, context_apart: bool = True
    ) -> None:
        history = check_history("history", history, copies)
        if context is None:
            self.inputs = Inputs.of(history=history, appends_context=any(needs_context(rules) for rules in setups))
        elif check_flag("context", context) and context_apart:
            self.inputs = Inputs.of(["context"], history)
        else:
            self.inputs = Inputs.of(history=history, appends_context=bool(context))
        self._are_wide = bool(context) or any(needs_wide_spaces(rules) for rules in setups)

    def box(self, name: str) -> Box:
        """The space of one input."""
        highest = self.inputs.highest(name, self._are_wide)
        return Box(0, highest, dtype=FIELDS[name].dtype)

    def boxes(self) -> dict[str, Box]:
        """The space of each input but the mask."""
        return {name: self.box(name) for name in ("observation", *self.inputs.extras)}

    def learner_space(self) -> gymnasium.spaces.Space[Any]:
        """The space of what `for_learner` returns."""
        return gymnasium.spaces.Dict(dict(self.boxes())) if self.inputs.extras else self.box("observation")

    def for_learner(self, seen: Seen) -> Any:
        """A Gymnasium learner's observation: the one array, or with extra inputs a dict. Its mask goes in `info`."""
        if not self.inputs.extras:
            return seen["observation"]
        return {name: array for name, array in seen.items() if name != "action_mask"}

    def state_space(self) -> Box:
        return byte_space(state_highest(observation_highest(self._are_wide)))
