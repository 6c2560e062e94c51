"""Moves as people type them: `r5`, `Red 5`, `+4`, a menu number."""

import re
import unicodedata

from uno_env import InputError
from uno_env._toolkit import CARD_NAMES, COLOR_NAMES, TableView, brief

_FACES = {
    "skip": ("s",),
    "reverse": ("r", "rev"),
    "draw-two": ("+2", "d2", "draw2", "plus2"),
    "point-taken": ("p", "pt", "point"),
    "draw-four": ("+4", "d4", "draw4", "plus4"),
    "pile-up": ("pu", "pile"),
    "drawn-together": ("dt", "together", "link"),
    "triforce": ("+3",),
    "super-absorbency": ("sa", "absorb", "absorbency"),
}
_WORDS = {
    "draw": ("d", "take"),
    "pass": ("p", "keep", "k", "accept", "a", "no", "n"),
    "challenge": ("c",),
    "catch": ("c",),
    "uno": ("u",),
}
_SHORT = {"wild": ("w",), "wild-draw-four": ("w4", "wild4")}


def squeezed(text: str) -> str:
    """Without case, spaces or punctuation."""
    return re.sub(r"[\s_:.,!'\"\ufeff-]", "", unicodedata.normalize("NFKC", text).lower())


def _spellings(move: str) -> set[str]:
    if move in _WORDS:
        return {move, *_WORDS[move]}
    kind, _, named = move.partition(":")
    if kind == "seat":
        return {start + named for start in ("seat", "s", "player")}
    if kind == "color":
        return {named, named[0], f"color{named}", f"colour{named}"}
    color, _, face = move.partition("-")
    if not face:
        return {move, *_SHORT[move]}
    faces = {squeezed(face), *_FACES.get(face, ())}
    whole = {start + end for start in (color, color[0]) for end in faces} | {end + color for end in faces}
    # A lone digit is a menu number, and a lone letter a colour or a word.
    return whole | {end for end in faces if len(end) > 1} | {*_SHORT.get(move, ())}


def menu_of(view: TableView) -> dict[str, str]:
    """The legal moves by the number to type. A seat goes by its own number."""
    if view.legal_moves[0].startswith("seat:"):
        return {
            seat: f"seat:{seat}" for seat in sorted((move.removeprefix("seat:") for move in view.legal_moves), key=int)
        }
    moves = sorted(view.legal_moves, key=lambda move: move == "pass")  # So that a hasty 1 never misses an UNO.
    return {str(number): move for number, move in enumerate(moves, 1)}


def _why_not(line: str, typed: str, view: TableView) -> str:
    cards = [card for card in CARD_NAMES if typed in _spellings(card)]
    held = [card for card in cards if card in view.hand]
    if held:
        return f"You cannot play {held[0]} now."
    if cards:
        return f"You have no {cards[0] if len(cards) == 1 else 'such card'}."
    others = [*_WORDS, *(f"color:{color}" for color in COLOR_NAMES)]
    if re.fullmatch(r"(seat|s|player)?\d+", typed) or any(typed in _spellings(move) for move in others):
        return f"{brief(line.strip())} is not one of your choices now."
    return f"{brief(line.strip())} is not a move. Type a number from the menu, or help."


def move_typed(line: str, view: TableView) -> str:
    """The legal move that a line means. An empty line means the only one. Raises `InputError` with the reason."""
    typed, menu = squeezed(line), menu_of(view)
    if typed in menu:
        return menu[typed]
    meant = [move for move in view.legal_moves if not typed or typed in _spellings(move)]
    if len(meant) == 1:
        return meant[0]
    if not typed:
        raise InputError("Type a move, or its number.")
    raise InputError(f"Which one: {' or '.join(meant)}?" if meant else _why_not(line, typed, view))
