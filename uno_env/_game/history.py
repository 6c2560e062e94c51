"""A seat's record of events: the public ones, and its own private ones.

Games keep only their moves. The events are found when someone asks, by playing the moves again with the
engine's log switched on, so they cost nothing until then.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from uno_env._engine import events
from uno_env._engine.cards import CARD_NAMES, COLOR_NAMES
from uno_env._engine.table import LOG_SIZE, NOBODY, Table, Tables, bytes_of, tables_from
from uno_env._game.notation import move_of
from uno_env._game.position import card_names, sealed_answers, seat_or_none

_SENTENCES = {
    "round": "{seat} deals.",
    "hand": "{seat} now holds {cards}.",
    "turn-up": "Turned up: {cards}.",
    "return": "Shuffled back into the draw pile: {cards}.",
    "reshuffle": "The discards are shuffled into a new draw pile.",
    "play": "{seat} plays {cards}.",
    "speed-play": "{seat} jumps in with {cards}.",
    "wrong-claim": "{seat} wrongly claims a Speed Play with {cards}, and takes it back.",
    "draw": "{seat} draws {cards}.",
    "forced-draw": "{seat} has to draw {cards}.",
    "no-card": "There is no card left to draw.",
    "keep": "{seat} keeps the card.",
    "skip": "{seat} loses the turn.",
    "uno": "{seat} calls UNO.",
    "silence": "{seat} is down to one card and says nothing.",
    "catch": "{seat} catches {other}.",
    "color": "{seat} names {value}.",
    "accept": "{seat} accepts the penalty.",
    "challenge": "{seat} challenges {other}.",
    "show": "{seat} shows {other} a hand of {cards}.",
    "guilty": "{seat} was bluffing.",
    "innocent": "{seat} was not bluffing.",
    "answer": "{seat} answers under seal: {value}.",
    "point": "{seat} points at {other}.",
    "target": "{seat} picks {other}.",
    "link": "{seat} and {other} are linked.",
    "unlink": "The link ends.",
    "guess": "{seat} guesses that {other} holds {value}.",
    "give": "{seat} gives {other} {cards}.",
    "pile-start": "The mini-pile starts with {cards}.",
    "pile-add": "{seat} adds {cards} to the mini-pile.",
    "pile-take": "{seat} takes the mini-pile: {cards}.",
    "out": "{seat} goes out and scores {value}.",
    "cut-off": "The game is cut off at the turn limit.",
    "forfeit": "{seat} makes an illegal move and loses.",
}
_FACE_DOWN = {events.HAND, events.DRAW, events.FORCED_DRAW, events.SHOW, events.GIVE}
_FACE_UP = {events.TURN_UP, events.RETURN, events.PLAY, events.SPEED_PLAY, events.WRONG_CLAIM}
_FACE_UP |= {events.PILE_START, events.PILE_ADD, events.PILE_TAKE}


class Event(NamedTuple):
    """Something that happened, as one seat saw it. `str(event)` tells it in words.

    Attributes:
        kind: Such as "play" or "draw". docs/game.md lists them.
        seat: The absolute seat that it happened to, if any.
        other: A second seat, if any.
        cards: One entry per card: its name, or None if this seat did not see it.
        value: A colour, a sealed move, or points.
    """

    kind: str
    seat: int | None = None
    other: int | None = None
    cards: tuple[str | None, ...] = ()
    value: str | int | None = None

    def __str__(self) -> str:
        hidden = f"{len(self.cards)} card{'s' * (len(self.cards) != 1)}"
        cards = hidden if None in self.cards else ", ".join(map(str, self.cards))
        names = {"seat": f"Seat {self.seat}", "other": f"seat {self.other}"}
        return _SENTENCES[self.kind].format(cards=cards, value=self.value, **names)


class Entry(NamedTuple):
    """An event as its witnesses saw it, and as all other seats did: in part, or not at all."""

    witnesses: tuple[int, ...]
    private: Event | None
    public: Event | None


def _secret(event: Event) -> Entry:
    assert event.seat is not None
    return Entry((event.seat,), event, None)


def _entry(before: Table, code: int, seat: int, other: int, values: list[int]) -> Entry:
    event = Event(events.EVENT_NAMES[code], seat_or_none(seat), seat_or_none(other))
    if code in _FACE_UP or code in _FACE_DOWN:
        event = event._replace(cards=tuple(CARD_NAMES[card] for card in values))
    elif code in (events.COLOR, events.GUESS):
        event = event._replace(value=COLOR_NAMES[values[0]])
    elif code == events.OUT:
        event = event._replace(value=values[0])
    elif code == events.ANSWER:
        return _secret(event._replace(value=move_of(before, seat, values[0])))
    if code in _FACE_DOWN:
        witnesses = (seat,) if other == NOBODY else (seat, other)
        return Entry(witnesses, event, event._replace(cards=(None,) * len(values)))
    return Entry((), None, event)


def run_logged(before: bytes, change: Callable[[Tables], object]) -> tuple[bytes, list[Entry]]:
    """Make a change to a table, and return the new table with the events on the way.

    The engine's log is small, to keep tables small. A change with more events than fit is simply run again
    for each further page of them.
    """
    rows: list[list[int]] = []
    while True:
        tables = tables_from(before)
        table: Table = tables[0]
        table.logging, table.log_next = True, -len(rows)
        change(tables)
        rows += table.log[: table.log_next].tolist()
        if table.log_next <= LOG_SIZE:
            break
    start = tables_from(before)[0]
    runs = itertools.groupby(rows, key=lambda row: row[:3])
    return bytes_of(tables), [
        _entry(start, code, seat, other, [row[3] for row in run]) for (code, seat, other), run in runs
    ]


def seen_by(seat: int, entries: Iterable[Entry]) -> list[Event]:
    seen = (entry.private if seat in entry.witnesses else entry.public for entry in entries)
    return [event for event in seen if event is not None]


def resampled_entries(seat: int, entries: Iterable[Entry], world: Table) -> tuple[Entry, ...]:
    """The past of a game resampled for a seat. The others keep the public events, and learn their new secrets."""
    kept = [
        Entry((seat,), entry.private, entry.public) if seat in entry.witnesses else Entry((), None, entry.public)
        for entry in entries
        if seat in entry.witnesses or entry.public is not None
    ]
    answers = sealed_answers(world)
    for other in range(world.num_players):
        if other != seat:
            kept.append(_secret(Event("hand", other, cards=tuple(card_names(world.hands[other])))))
            if other in answers:
                kept.append(_secret(Event("answer", other, value=move_of(world, other, answers[other]))))
    return tuple(kept)
