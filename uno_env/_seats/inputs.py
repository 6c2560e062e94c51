"""The arrays that a seat can be given. Spaces, checks, ONNX inputs and dataset columns all come from `FIELDS`."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uno_env._batch.tables import TableBatch
from uno_env._checks import InputError
from uno_env._encoding.context import CONTEXT_SIZE
from uno_env._encoding.events import EVENT_SIZE
from uno_env._encoding.layout import MOST, OBSERVATION_SIZE
from uno_env._encoding.state import hands_of
from uno_env._engine.actions import MAX_PLAYERS, NUM_ACTIONS
from uno_env._engine.cards import NUM_KINDS
from uno_env._game.bounds import context_highest, event_highest, observation_highest
from uno_env._game.game import Game
from uno_env._jit.decorators import Integers

Seen = dict[str, NDArray[Any]]
"""What some seats see: an array for each input, by name, with a row for each seat."""

WIDE_OBSERVATION_SIZE = OBSERVATION_SIZE + CONTEXT_SIZE
"""The size of an observation that has the context appended."""


class Field(NamedTuple):
    """The declaration of one input.

    Attributes:
        shape: Of one seat's array, or with `has_history` of each of its rows.
        highest: Given whether the spaces are the wide ones, the most that each entry can be.
        of_batch: Given a batch, some of its rows, their seats and a history, it returns those seats' arrays. Seats of
            None are the seats asked. The observation and the mask need no reader, as one call gives both.
        of_game: Given a game, a seat and a history, it returns that seat's array.
        how_to_get: What to tell someone who has called an agent without it.
        dtype: The type of its entries.
        has_history: Whether it has a row for each of the last `history` events.
        is_privileged: Whether it shows what the seat does not know.
    """

    shape: tuple[int, ...]
    highest: Callable[[bool], ArrayLike]
    of_batch: Callable[[TableBatch, Integers, Integers | None, int], NDArray[Any]] | None = None
    of_game: Callable[[Game, int, int], NDArray[Any]] | None = None
    how_to_get: str = ""
    dtype: type = np.uint8
    has_history: bool = False
    is_privileged: bool = False


FIELDS = {
    "observation": Field((OBSERVATION_SIZE,), observation_highest),
    "action_mask": Field((NUM_ACTIONS,), lambda wide: 1, dtype=np.int8),
    "events": Field(
        (EVENT_SIZE,),
        event_highest,
        of_batch=lambda batch, rows, seats, history: batch.events(rows, seats, history),
        of_game=lambda game, seat, history: game.events(seat, history),
        how_to_get="Use uno_agents.choose, or give the environment history={history} and pass them to act as events=.",
        has_history=True,
    ),
    "context": Field(
        (CONTEXT_SIZE,),
        context_highest,
        of_batch=lambda batch, rows, seats, history: batch.context(rows, seats),
        of_game=lambda game, seat, history: game.context(seat),
        how_to_get="Pass context= to act and assess. In the AEC and Gymnasium environments, uno_agents.choose does so.",
    ),
    "hands": Field(
        (MAX_PLAYERS, NUM_KINDS),
        lambda wide: MOST,
        of_batch=lambda batch, rows, seats, history: hands_of(batch.tables, rows, seats, batch.device),
        how_to_get="No seat knows the others' hands. To measure it with them, use evaluate with privileged=True.",
        is_privileged=True,
    ),
}
ALWAYS = ("observation", "action_mask")
PUBLIC_EXTRAS = tuple(name for name, field in FIELDS.items() if name not in ALWAYS and not field.is_privileged)


class Inputs(NamedTuple):
    """A choice of inputs, which an agent reads or an environment gives. Make one with `Inputs.of`.

    Attributes:
        extras: The names of those beyond the observation and the mask, in the order of `FIELDS`.
        history: The rows of events.
        appends_context: Whether each observation has the context after its own 500 bytes.
    """

    extras: tuple[str, ...] = ()
    history: int = 0
    appends_context: bool = False

    @classmethod
    def of(cls, names: Iterable[str] = (), history: int = 0, appends_context: bool = False) -> "Inputs":
        """The inputs with these names. Events are among them exactly if there is a history."""
        wanted = set(names)
        extras = []
        for name, field in FIELDS.items():
            is_wanted = history > 0 if field.has_history else name in wanted
            if is_wanted and name not in ALWAYS:
                extras.append(name)
        return cls(tuple(extras), history, appends_context)

    @property
    def names(self) -> tuple[str, ...]:
        return ALWAYS + self.extras

    @property
    def is_privileged(self) -> bool:
        return any(FIELDS[name].is_privileged for name in self.extras)

    def shape(self, name: str) -> tuple[int, ...]:
        """The shape of one seat's array."""
        field = FIELDS[name]
        if name == "observation" and self.appends_context:
            return (WIDE_OBSERVATION_SIZE,)
        return (self.history, *field.shape) if field.has_history else field.shape

    def highest(self, name: str, wide_spaces: bool) -> NDArray[Any]:
        """One seat's array, with each entry the most that it can be."""
        field = FIELDS[name]
        highest = field.highest(wide_spaces)
        if name == "observation" and self.appends_context:
            highest = np.append(highest, [MOST] * CONTEXT_SIZE)  # So that no later option changes this space.
        return np.broadcast_to(highest, self.shape(name)).astype(field.dtype)

    def read(self, batch: TableBatch, rows: Integers, seats: Integers | None = None) -> Seen:
        """What these seats see at these tables of a batch. By default they are the seats asked."""
        observations, masks = batch.observe(rows, seats, self.appends_context)
        return {"observation": observations, "action_mask": masks, **self.read_extras(batch, rows, seats)}

    def read_extras(self, batch: TableBatch, rows: Integers, seats: Integers | None = None) -> Seen:
        """As `read`, for a caller that has the observations and the masks."""
        seen = {}
        for name in self.extras:
            read = FIELDS[name].of_batch
            assert read is not None
            seen[name] = read(batch, rows, seats, self.history)
        return seen

    def read_seat(self, game: Game, seat: int, is_asked: bool) -> Seen:
        """What one seat of a game sees, with no axis for rows."""
        seen = game._observe(seat, is_asked)
        if self.extras or self.appends_context:
            self.complete(seen, game, seat)
        return seen

    def complete(self, seen: Seen, game: Game, seat: int) -> None:
        """Add the rest of these inputs to one seat's observation and mask."""
        if self.appends_context:
            seen["observation"] = np.concatenate([seen["observation"], game.context(seat)])
        for name in self.extras:
            read = FIELDS[name].of_game
            if read is None:
                raise self.missing(name)
            seen[name] = read(game, seat, self.history)

    def read_game(self, game: Game) -> Seen:
        """What the seat asked sees in a game, as a batch of one."""
        return {name: array[None] for name, array in self.read_seat(game, game._asked, True).items()}

    def read_views(self, views: Any) -> Seen:
        """Those of these inputs that some `Views` have, each under its own name."""
        seen = {}
        for name in self.names:
            found = getattr(views, name, None)
            if found is not None:
                seen[name] = found(self.history) if FIELDS[name].has_history else found
        if self.appends_context:
            seen["observation"] = np.concatenate([seen["observation"], views.context], axis=1)
        return seen

    def missing(self, name: str) -> InputError:
        """The error for an agent that reads an input and was not given it."""
        advice = FIELDS[name].how_to_get.format(history=self.history)
        return InputError(f"This agent reads {name}, and was given none. {advice}")


BASIC_INPUTS = Inputs()


def take_rows(seen: Seen, rows: Any) -> Seen:
    return {name: array[rows] for name, array in seen.items()}
