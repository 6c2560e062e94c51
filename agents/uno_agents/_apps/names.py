"""What the players are called when people are among them."""

import unicodedata
from collections.abc import Collection, Sequence

MAX_NAME = 24
_BOTS = "Ant Bear Crow Deer Elk Fox Goat Hare Ibis Jay Koala Lynx Mole Newt Owl Puma".split()  # noqa: SIM905
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def is_harmless(letter: str) -> bool:
    """Whether a character neither controls a terminal, nor ends the line, nor reorders the text around it."""
    return (
        unicodedata.category(letter) not in ("Cc", "Cs", "Zl", "Zp")
        and unicodedata.bidirectional(letter) not in _REORDERING
    )


def _unique(name: str, taken: Collection[str]) -> str:
    """Return the name, with a number after it if it is taken. The names in `taken` are casefolded."""
    candidate = name
    number = 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name} {number}"
    return candidate


def face_of(seat: int, name: str) -> str:
    """Return the face for a seat: its animal, unless it goes by a person's name."""
    animal = _BOTS[seat - 1]
    return animal.lower() if name.partition(" ")[0] == animal or name == f"Seat {seat}" else "person"


def names_of(seats: Sequence[str], people: Collection[int]) -> list[str]:
    """Return a different name for each seat. People keep theirs, and each agent is named after an animal."""
    names = {}
    taken = {"you"}
    people_first = sorted(range(len(seats)), key=lambda seat: seat not in people)
    for seat in people_first:
        name = "".join(filter(is_harmless, seats[seat]))[:MAX_NAME] if seat in people else _BOTS[seat - 1]
        names[seat] = _unique(name, taken)
        taken.add(names[seat].casefold())
    return [names[seat] for seat in range(len(seats))]
