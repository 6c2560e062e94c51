"""What the players are called when people are among them."""

import itertools
import unicodedata
from collections.abc import Collection, Sequence

MAX_NAME = 24
_BOTS = "Ant Bear Crow Deer Elk Fox Goat Hare Ibis Jay Koala Lynx Mole Newt Owl Puma".split()  # noqa: SIM905
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def is_harmless(letter: str) -> bool:
    """Whether it neither controls a terminal, nor ends the line, nor reorders the text around it."""
    return (
        unicodedata.category(letter) not in ("Cc", "Cs", "Zl", "Zp")
        and unicodedata.bidirectional(letter) not in _REORDERING
    )


def names_of(seats: Sequence[str], people: Collection[int]) -> list[str]:
    """By seat, and all different. People keep their own, and each agent is an animal."""
    names, taken = {}, {"you"}
    for seat in sorted(range(len(seats)), key=lambda seat: seat not in people):
        name = "".join(filter(is_harmless, seats[seat]))[:MAX_NAME] if seat in people else _BOTS[seat - 1]
        numbered = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
        names[seat] = next(own for own in numbered if own.casefold() not in taken)
        taken.add(names[seat].casefold())
    return [names[seat] for seat in range(len(seats))]
