"""The sections of a context, and the most that each entry of a seat's arrays can be.

Libraries refuse a saved model whose space has other bounds. So an environment's spaces leave out the last phase and the
last kinds of event, unless it needs the `wide` ones.
"""

import types
from collections.abc import Mapping

import numpy as np

from uno_env._encoding import context as at
from uno_env._encoding import layout
from uno_env._encoding.events import EVENT_COLUMNS, events_space
from uno_env._encoding.layout import MOST
from uno_env._engine import events
from uno_env._engine.actions import MAX_PLAYERS, SIGNAL
from uno_env._engine.cards import NUM_COLORS
from uno_env._game.rules import SHOWN_OPTIONS
from uno_env._jit.decorators import Bytes

CONTEXT_SECTIONS: Mapping[str, slice] = types.MappingProxyType(
    {
        "deck": slice(at.DECK, at.TEAM),
        "team": slice(at.TEAM, at.SIGNAL),
        "signal": slice(at.SIGNAL, at.OPTIONS),
        **{name: slice(index, index + 1) for index, name in enumerate(SHOWN_OPTIONS, at.OPTIONS)},
        "spare": slice(at.OPTIONS + len(SHOWN_OPTIONS), at.ROUNDS_PLAYED),
        "rounds_played": slice(at.ROUNDS_PLAYED, at.CONTEXT_SIZE),
    }
)


def observation_highest(wide: bool) -> Bytes:
    highest = layout.HIGHEST.copy()
    if not wide:
        highest[[layout.QUESTION, layout.PHASE]] = SIGNAL - 1
    return highest


def event_highest(wide: bool) -> Bytes:
    highest: Bytes = events_space(1).high[0].astype(np.uint8)
    if not wide:
        highest[EVENT_COLUMNS.index("kind")] = events.SIGNAL
    return highest


def context_highest(wide: bool) -> Bytes:
    highest = np.full(at.CONTEXT_SIZE, MOST, np.uint8)
    for name, most in ({"team": MAX_PLAYERS, "signal": NUM_COLORS} | SHOWN_OPTIONS).items():
        highest[CONTEXT_SECTIONS[name]] = most
    highest[CONTEXT_SECTIONS["rounds"]] = MOST  # A new option keeps the bound that its byte had as a spare one.
    return highest
