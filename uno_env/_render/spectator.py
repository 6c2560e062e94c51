"""Following a game as it goes on, as one viewer sees it."""

import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

from uno_env._engine.cards import CARD_NAMES
from uno_env._game.game import Game
from uno_env._game.history import Event
from uno_env._render.scene import Scene, scene_of, seen_in
from uno_env._render.words import Delegated, Words

_DRAWS = ("draw", "forced-draw", "linked-draw")
_RACE_ENDINGS = ("speed-play", "play", "draw")  # The seat of such an event was the fastest.
# The events that tell of their seat's last move. Any other only happens to its seat.
_CHOICES = {
    *("play", "draw", "keep", "accept", "challenge", "uno", "silence", "signal", "pile-add", "pile-take"),
    *("color", "target", "guess", "swap", "rotate"),
    *("answer", "speed-play", "wrong-claim", "lost-race", "catch", "point"),
}
Author = Literal["player", "bot", "clock"]
"""Who makes a move: the seat's own player, a bot in a person's seat, or the clock when a Speed Play runs out."""


class Moment(NamedTuple):
    events: list[Event]
    scene: Scene
    """The table after them."""


def _round_end(game: Game) -> Game:
    """A round's last move also deals the next. This is the same game, had that move ended the match."""
    ended = game._start()
    for action in game._actions[:-1]:
        ended._act(action)
    ended._table.target_score = ended._table.rounds = 0
    ended._act(game._actions[-1])
    ended._table.target_score = game._table.target_score
    ended._table.rounds = game._table.rounds
    return ended


def _with_givers(events: list[Event]) -> list[Event]:
    """Each hand that comes from another seat becomes a "passed-hand", with its giver as `other`.

    The engine reports such hands round the circle in which they move, so each came from the seat of the one before.
    """
    told = list(events)
    for place, event in enumerate(events):
        if event.kind in ("swap", "rotate"):
            hands = list(itertools.takewhile(lambda later: later.kind == "hand", events[place + 1 :]))
            for number, hand in enumerate(hands):
                told[place + 1 + number] = hand._replace(kind="passed-hand", other=hands[number - 1].seat)
    return told


class Spectator:
    """Tells one viewer what is new in a game, each time that it is asked."""

    def __init__(self, game: Game, viewer: int | None, names: Sequence[str] = ()) -> None:
        self.words = Words.of(game.rules, viewer, names)
        self._entries_told = 0
        position = game._position or {}
        self._linked = set(position.get("link") or ())
        self._just_drew: int | None = None
        self._claimants: list[int | None] = []
        self._authors: dict[int | None, Author] = {}

    def credit(self, seat: int, author: Author) -> None:
        """Say who made a seat's move, before asking for the news of it."""
        self._authors[seat] = author

    def news(self, game: Game) -> list[Event]:
        """What has happened since the last call, or since the deal, with what the engine leaves unsaid."""
        entries = game._entries()
        events = []
        self._just_drew = None
        for event in seen_in(entries[self._entries_told :], game.rules.num_players, self.words.viewer):
            events += self._follow_race(event)
            events.append(self._follow_link(event))
        self._entries_told = len(entries)
        return [self._credited(event) for event in _with_givers(events)]

    def news_at_rest(self, game: Game) -> list[Event]:
        """Any race that has been lost to a turn player who has yet to move.

        Ask only while the table waits for a person. Between two moves, it would show whether others are still asked.
        """
        if not self._claimants or game.phase == "speed":
            return []
        return [self._credited(event) for event in self._end_race(int(game._table.turn))]

    def _follow_link(self, event: Event) -> Event:
        """A draw that a link causes becomes a "linked-draw", with the seat that drew first as `other`."""
        if event.kind == "link":
            self._linked = {event.seat, event.other}
        elif event.kind in ("unlink", "round"):
            self._linked = set()
        elif event.kind == "forced-draw" and {event.seat, self._just_drew} == self._linked:
            event = event._replace(kind="linked-draw", other=self._just_drew)
        if event.kind not in ("reshuffle", "no-card"):
            self._just_drew = event.seat if event.kind in _DRAWS else None
        return event

    def _follow_race(self, event: Event) -> list[Event]:
        """Keep track of the Speed Play claims that the viewer knows of. Returns the losses that an event shows."""
        if event.kind == "answer" and event.value in CARD_NAMES:
            self._claimants.append(event.seat)
        elif event.kind == "wrong-claim" and event.seat in self._claimants:
            self._claimants.remove(event.seat)
        elif event.kind in _RACE_ENDINGS:
            return self._end_race(event.seat)
        return []

    def _end_race(self, winner: int | None) -> list[Event]:
        losses = [Event("lost-race", seat, winner) for seat in self._claimants if seat != winner]
        self._claimants = []
        return losses

    def _credited(self, event: Event) -> Event:
        author = self._authors.get(event.seat)
        if author == "bot" and event.kind in _CHOICES:
            return Delegated(*event)
        if author == "clock" and event.kind == "answer":
            return Event("timed-out", event.seat)
        return event

    def scene(self, game: Game) -> Scene:
        return scene_of(game, self.words.viewer, self.words.names)

    def moments(self, game: Game, events: list[Event]) -> list[Moment]:
        """For the news of the last move: the last position of any round that it ended, and the table now."""
        kinds = [event.kind for event in events]
        cut = kinds.index("out") + 1 if "out" in kinds else len(kinds)
        if "round" not in kinds[cut:]:
            return [Moment(events, self.scene(game))]
        last = self.scene(_round_end(game))._replace(recent=events[:cut], arrows=[])
        return [Moment(events[:cut], last), Moment(events[cut:], self.scene(game))]
