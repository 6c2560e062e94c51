"""What an agent is, and the one adapter through which the rest of the code asks it."""

import inspect
import os
import threading
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from uno_env._batch.tables import TableBatch, as_actions
from uno_env._seats.views import NoAnswerError, Views, lend_views
from uno_env._checks import InputError, brief
from uno_env._game.game import Game
from uno_env._game.history import check_history
from uno_env._jit.decorators import ByteRows, Integers, Masks


@runtime_checkable
class Agent(Protocol):
    """A player of any seat. docs/agents.md has the optional methods: `reseed`, `probabilities` and `assess`.

    An agent that needs only arrays may have `act(observations, action_masks)` instead, which is quicker. A parameter
    `context` is given the contexts, and one called `events` as many rows of events as the agent's attribute `history`
    says. An agent with both methods is asked through `act`.
    """

    def decide(self, views: Views) -> Any:
        """Return one legal move for each view, by name or as an action number.

        Args:
            views: The decisions, which come from different games.
        """


class Actor(Protocol):
    def act(self, observations: Any, action_masks: Any) -> Any: ...


class Seen(NamedTuple):
    """The part of `Views` that `act` is given."""

    observation: ByteRows
    action_mask: Masks
    context: ByteRows | None = None
    recent: ByteRows | None = None
    """The last rows of events."""

    @classmethod
    def at(cls, game: Game, history: int) -> "Seen":
        seen, recent = game.observe(seat := game._asked), game.events(seat, history)[None] if history else None
        return cls(seen["observation"][None], seen["action_mask"][None], game.context(seat)[None], recent)

    @classmethod
    def of(cls, batch: TableBatch, rows: Integers, seats: Integers | None, history: int, context: bool) -> "Seen":
        """For these seats, or else the seats asked."""
        recent = batch.events(rows, seats, history) if history else None
        return cls(*batch.observe(rows, seats), batch.context(rows, seats) if context else None, recent)

    def events(self, length: int) -> ByteRows | None:
        """What a user has passed may have any shape, which its reader checks."""
        return np.asarray(self.recent)[:, -length:] if np.ndim(self.recent) == 3 else self.recent  # type: ignore[arg-type]

    def take(self, rows: Any) -> "Seen":
        return Seen._make(None if array is None else array[rows] for array in self)


def _parameters(method: Callable[..., Any] | None) -> Collection[str]:
    try:
        return () if method is None else inspect.signature(method).parameters.keys() & {"context", "events"}
    except (TypeError, ValueError):  # One that is not written in Python may have no signature.
        return ()


class Player:
    """An agent of either form. Only this class looks for an agent's methods."""

    def __init__(self, agent: Any, name: str | None = None) -> None:
        """`name` is the text that the agent was loaded from. A player with one is ours to copy or load again."""
        self.agent, self.name = agent, name
        self.reads_views = self._method("act") is None
        self._parameters = {name: _parameters(self._method(name)) for name in ("act", "assess")}
        reads_events = any("events" in names for names in self._parameters.values())
        self.history = check_history("An agent's history", getattr(agent, "history", 0)) if reads_events else 0
        if not self.can_adapt(agent):
            needs = "it needs a method act(observations, action_masks) or decide(views)"
            raise InputError(
                f"{self} is not an agent: {'call the class to make one' if isinstance(agent, type) else needs}."
            )

    @staticmethod
    def can_adapt(agent: Any) -> bool:
        return not isinstance(agent, type) and any(callable(getattr(agent, name, None)) for name in ("act", "decide"))

    def _method(self, name: str) -> Callable[..., Any] | None:
        return method if callable(method := getattr(self.agent, name, None)) else None

    def _called(self, name: str, seen: Seen | Views) -> Any:
        extras = {"context": seen.context} if "context" in self._parameters[name] else {}
        extras |= {"events": seen.events(self.history)} if self.history and "events" in self._parameters[name] else {}
        return getattr(self.agent, name)(seen.observation, seen.action_mask, **extras)

    @property
    def assess(self) -> Callable[[ByteRows, Masks], Any] | None:
        return self._method("assess")

    def assessed(self, seen: Seen | Views) -> Any:
        """The policy and the values, from an agent that has `assess`."""
        return self._called("assess", seen)

    def needs_context_at(self, batch: TableBatch) -> bool:
        """One of our classes may name the options that it reads there. With those off, it is spared the cost."""
        options = vars(type(self.agent)).get("_CONTEXT_OPTIONS")
        is_needed = options is None or any(batch.tables[name].any() for name in options)
        return is_needed and "context" in self._parameters["act"]

    def reseed(self, seed: int) -> bool:
        """Returns whether the agent can be."""
        if method := self._method("reseed"):
            method(seed)
        return method is not None

    def answer(self, seen: Seen | Views) -> Integers:
        """Action numbers, legal or not."""
        rows = len(seen.observation)
        given = self.agent.decide(seen) if self.reads_views else self._called("act", seen)
        try:
            return seen._actions(given) if self.reads_views and isinstance(seen, Views) else as_actions(given, rows)
        except InputError as error:
            raise NoAnswerError(f"gave a bad action. {error}", getattr(error, "index", 0)) from None

    def check_probabilities(self) -> None:
        if not (self._method("probabilities") or self.assess):
            raise InputError(f"{self} gives no probabilities. Add a method probabilities(views): see docs/solving.md.")

    def probabilities(self, seen: Seen | Views) -> Any:
        method = self._method("probabilities")
        return method(seen) if method else self.assessed(seen)[0]

    def choose(self, game: Game) -> str:
        """The game keeps the slots that it has with this agent for as long as it lives."""
        if self.reads_views and len(moves := game.legal_moves()) == 1:
            return moves[0]
        try:
            if not self.reads_views:
                return game.move_of(self.answer(Seen.at(game, self.history))[0])
            if id(self.agent) not in game._met:
                game._met = game._met | {id(self.agent): Slots([self], 1, game.rules.num_players)}
            slots, batch = game._met[id(self.agent)], TableBatch.of_games([game])
            return game.move_of(slots.ask(self, batch, batch.rows)[0])
        except NoAnswerError as error:
            raise InputError(f"The agent {self} {error}") from None

    def __str__(self) -> str:
        return self.name or brief(self.agent)


AgentLike = Agent | Actor | Player | str | os.PathLike[str]


class Slots:
    """A number for each seat of some tables. Games can share an agent, so it has the lowest that no other gives it."""

    _alive: ClassVar["weakref.WeakSet[Slots]"] = weakref.WeakSet()
    _lock = threading.Lock()

    def __init__(self, players: Sequence[Player], tables: int, seats: int) -> None:
        self._agents = {id(player.agent): player.agent for player in players}
        self.has_decided, self.start, self._size = np.zeros((tables, seats), np.bool_), 0, tables * seats
        with self._lock:
            sharing = (other for other in self._alive if not self._agents.keys().isdisjoint(other._agents))
            for start, size in sorted((other.start, other._size) for other in sharing):
                self.start = max(self.start, start + size) if start < self.start + self._size else self.start
            self._alive.add(self)

    def ask(self, player: Player, batch: TableBatch, rows: Integers) -> Integers:
        seats = batch.asked[rows]
        first, self.has_decided[rows, seats] = ~self.has_decided[rows, seats], True
        return lend_views(batch, rows, self.start + rows * self.has_decided.shape[1] + seats, first, player.answer)
