"""The boxes: each one's deck, player limit and default options."""

from typing import Any, NamedTuple

from uno_env._engine.cards import COLOR_NAMES


class Edition(NamedTuple):
    deck: dict[str, int]
    max_players: int
    is_party: bool

    @property
    def defaults(self) -> dict[str, Any]:
        if self.is_party:
            return {"num_players": 8, "speed_play": "holders", "uno_penalty": 2}
        return {"num_players": 4, "speed_play": "off", "uno_penalty": 4}


def _colored(zero: int, numbers: int, skip: int, reverse: int, draw_two: int, point_taken: int) -> dict[str, int]:
    faces = {"0": zero} | dict.fromkeys("123456789", numbers)
    faces |= {"skip": skip, "reverse": reverse, "draw-two": draw_two, "point-taken": point_taken}
    return {f"{color}-{face}": copies for color in COLOR_NAMES for face, copies in faces.items()}


def _wilds(wild: int, draw_four: int, pile_up: int, drawn_together: int) -> dict[str, int]:
    return {"wild": wild, "wild-draw-four": draw_four, "wild-pile-up": pile_up, "wild-drawn-together": drawn_together}


_CLASSIC = _colored(1, 2, 2, 2, 2, 0) | _wilds(4, 4, 0, 0)

# An observation holds the edition's place in this table, so new ones go at the end.
EDITIONS = {
    "party-2022": Edition(_colored(0, 4, 4, 4, 3, 2) | _wilds(4, 6, 7, 8), 16, is_party=True),
    "party-2025": Edition(_colored(0, 3, 3, 3, 3, 1) | _wilds(2, 4, 5, 6), 14, is_party=True),
    "classic": Edition(_CLASSIC, 10, is_party=False),
    "star-wars": Edition(_CLASSIC | {"wild-force": 4}, 10, is_party=False),
    "zelda": Edition(_CLASSIC | {"wild-triforce": 4}, 10, is_party=False),
    "spongebob": Edition(_CLASSIC | {"wild-super-absorbency": 4}, 10, is_party=False),
}
