"""Which events get a sentence, and those sentences for language models: seats by number, and cards as moves."""

import itertools
from collections.abc import Iterable, Iterator

from uno_env._game.history import Event
from uno_env._game.sentences import SENTENCES, card_ids, for_viewer


def seat_named(move: str) -> int | None:
    """The seat in a move such as "seat:3", or None for any other move."""
    return int(move.removeprefix("seat:")) if move.startswith("seat:") else None


def reworded(event: Event) -> Event:
    """The event as it is told to a player: a sealed answer or a signal of "pass" becomes what it does."""
    if event.kind == "signal" and event.value == "pass":
        return Event("no-signal", event.seat)
    if event.kind != "answer":
        return event
    move = str(event.value)
    target = seat_named(move)
    if target is not None:
        return Event("sealed-point", event.seat, target)
    if move == "pass":
        return Event("sealed-pass", event.seat)
    if move == "catch":
        return Event("sealed-catch", event.seat)
    return Event("sealed-claim", event.seat, cards=(move,))


def by_sentence(events: Iterable[Event]) -> Iterator[list[Event]]:
    """The events of each sentence: one event, or all the fingers at one seat. Hands dealt face down are left out."""
    for kind, run in itertools.groupby(events, lambda event: event.kind):
        if kind == "point":
            fingers_at: dict[int | None, list[Event]] = {}
            for event in run:
                fingers_at.setdefault(event.other, []).append(event)
            yield from fingers_at.values()
        else:
            for event in run:
                if kind != "hand" or None not in event.cards:
                    yield [event]


def sentence_of(event: Event, viewer: int | None) -> str:
    """One event, with the viewer as "you"."""
    kind, seat, other, cards, value = reworded(event)
    return for_viewer(SENTENCES[kind].text, seat, other, viewer, cards=card_ids(cards), value=value)


def _fingers(fingers: list[Event], viewer: int | None) -> str:
    *others, last = ("you" if finger.seat == viewer else str(finger.seat) for finger in fingers)
    pointers = f"{', '.join(others)} and {last}"
    template = "{number} fingers at {seat}: from {pointers}."
    return for_viewer(template, fingers[0].other, None, viewer, number=len(fingers), pointers=pointers)


def tell(events: Iterable[Event], viewer: int | None) -> list[str]:
    """The sentences for some events, with the viewer as "you"."""
    return [
        sentence_of(group[0], viewer) if len(group) == 1 else _fingers(group, viewer) for group in by_sentence(events)
    ]
