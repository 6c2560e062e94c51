"""Events as a language model is told them: seats by number, and cards by the names of their moves."""

import itertools
import re
from collections.abc import Iterable

from uno_env._game.history import Event

_IRREGULAR = {"has": "have", "is": "are", "was": "were", "goes": "go", "catches": "catch", "guesses": "guess"}
_VERB_AFTER_YOU = re.compile(r"\b([Yy]ou (?:now |wrongly )?)([a-z]+s)\b")
_VERB_AFTER_AND = re.compile(r"( and )([a-z]+s)\b")


def _third_person(event: Event) -> str:
    if event.kind == "target" and event.other == event.seat:
        return f"Seat {event.seat} picks themself."
    if event.kind == "signal" and event.value == "pass":
        return f"Seat {event.seat} gives no signal."
    if event.kind != "answer":
        return str(event)
    move = str(event.value)
    if move.startswith("seat:"):
        return f"Seat {event.seat} will point at {move.replace(':', ' ')}."
    deed = {"pass": "lets the chance go", "catch": "spots the missed UNO"}.get(move, f"races to lay {move}")
    return f"Seat {event.seat} {deed}."


def _plain_verb(found: re.Match[str]) -> str:
    return found[1] + _IRREGULAR.get(found[2], found[2].removesuffix("s"))


def sentence_of(event: Event, viewer: int | None) -> str:
    """The viewer's own seat is "you"."""
    sentence = _third_person(event)
    if viewer is None:
        return sentence
    sentence = re.sub(rf"\bseat {viewer}\b", "you", re.sub(rf"^Seat {viewer}\b", "You", sentence))
    sentence = _VERB_AFTER_YOU.sub(_plain_verb, sentence)
    if event.seat != viewer:
        return sentence
    return _VERB_AFTER_AND.sub(_plain_verb, sentence).replace("themself", "yourself")


def _fingers(events: list[Event], viewer: int | None) -> list[str]:
    def name(seat: int | None) -> str:
        return "you" if seat == viewer else f"seat {seat}"

    sentences = []
    for target in dict.fromkeys(event.other for event in events):
        first, *others = pointers = [event for event in events if event.other == target]
        if others:
            *names, last = ("you" if event.seat == viewer else str(event.seat) for event in pointers)
            sentences.append(f"{len(pointers)} fingers at {name(target)}: from {', '.join(names)} and {last}.")
        else:
            sentences.append(sentence_of(first, viewer))
    return sentences


def tell(events: Iterable[Event], viewer: int | None) -> list[str]:
    """One sentence per event, but one for all the fingers at a seat, and none for hands that are dealt face down."""
    sentences = []
    for (kind, face_down), run in itertools.groupby(events, lambda event: (event.kind, None in event.cards)):
        if kind == "point":
            sentences += _fingers(list(run), viewer)
        elif not (kind == "hand" and face_down):
            sentences += [sentence_of(event, viewer) for event in run]
    return sentences
