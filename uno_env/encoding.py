"""The names and sizes of observations, contexts, actions and events. docs/observations.md has the tables.

Attributes:
    ACTION_NAMES: The name of each action number. `seat:+N` is the seat N seats on in the direction of play.
    CARD_NAMES: The name of each of the 64 kinds of card. A card's number is also the action that plays it.
    CONTEXT_SECTIONS: The slice of a context for each named section.
    CONTEXT_SIZE: The number of `uint8` values in a context, 128.
    ENV_VERSION: Changes only when the rules, the actions or the observation do.
    EVENT_COLUMNS: The columns of a row of events. In the first four, 0 is none and a value is otherwise one more:
        `kind` is an index of `EVENT_NAMES`; `seat` and `other` are counted clockwise from the observer; `action` is
        the action that names its card, colour, signal or simultaneous move. `points_hundreds` and `points_units` are a
        round's score. `continues` is 1 on each further card of one event. `unseen` is the number of cards that the
        observer did not see, which share one row.
    EVENT_NAMES: The kinds of event.
    EVENT_SIZE: The number of `uint8` values in a row of events, 8.
    NUM_ACTIONS: The size of the action space and of a mask, 89.
    OBSERVATION_SIZE: The number of `uint8` values in an observation, 500.
    PHASE_NAMES: The name of each phase number, as in the sections `question` and `phase`.
    SECTIONS: The slice of the observation for each named section.
"""

from typing import Any

from numpy.typing import NDArray

from uno_env._encoding.context import CONTEXT_SIZE
from uno_env._encoding.events import EVENT_COLUMNS, EVENT_SIZE
from uno_env._encoding.layout import ENV_VERSION, OBSERVATION_SIZE, SECTIONS, observation_space
from uno_env._engine.actions import ACTION_NAMES, NUM_ACTIONS, PHASE_NAMES
from uno_env._engine.cards import CARD_NAMES
from uno_env._engine.events import EVENT_NAMES
from uno_env._game.bounds import CONTEXT_SECTIONS
from uno_env._game.history import decode_events

__all__ = [
    "ACTION_NAMES",
    "CARD_NAMES",
    "CONTEXT_SECTIONS",
    "CONTEXT_SIZE",
    "ENV_VERSION",
    "EVENT_COLUMNS",
    "EVENT_NAMES",
    "EVENT_SIZE",
    "NUM_ACTIONS",
    "OBSERVATION_SIZE",
    "PHASE_NAMES",
    "SECTIONS",
    "decode_events",
    "observation_space",
    "split",
]


def split(observations: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Cut observations into their named sections.

    Args:
        observations: An array of shape `(..., OBSERVATION_SIZE)`: one observation, or a batch of them. Any
            context that is appended is left out.

    Returns:
        For each name in `SECTIONS`, a view of shape `(..., size of the section)`.
    """
    return {name: observations[..., section] for name, section in SECTIONS.items()}
