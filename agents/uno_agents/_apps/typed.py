"""Moves as people type them: `r5`, `Red 5`, `+4`, a menu's number or its words."""

import re

from uno_env import InputError
from uno_env._checks import brief
from uno_env._engine.actions import WORD_NAMES
from uno_env._engine.cards import COLOR_NAMES
from uno_env._game.parsing import spellings, squeezed
from uno_env._game.view import TableView
from uno_env._render.words import Words, card_words
from uno_env.encoding import CARD_NAMES


def menu_of(view: TableView) -> dict[str, str]:
    """Return the legal moves by the number to type. A seat goes by its own number."""
    if view.legal_moves[0].startswith("seat:"):
        seats = [move.removeprefix("seat:") for move in view.legal_moves]
        return {seat: f"seat:{seat}" for seat in sorted(seats, key=int)}
    moves = sorted(view.legal_moves, key=lambda move: move == "pass")  # So that a hasty 1 never misses an UNO.
    return {str(number): move for number, move in enumerate(moves, 1)}


def _why_not(line: str, typed: str, view: TableView) -> str:
    """Explain why a line names no legal move. `typed` is the line after `squeezed`."""
    cards = [card for card in CARD_NAMES if typed in spellings(card)]
    held = [card for card in cards if card in view.hand]
    if held:
        return f"You cannot play {card_words(held[0])} now."
    if cards:
        return f"You have no {card_words(cards[0]) if len(cards) == 1 else 'such card'}."
    others = [*WORD_NAMES, *(f"color:{color}" for color in COLOR_NAMES)]
    if re.fullmatch(r"(seat|s|player)?\d+", typed) or any(typed in spellings(move) for move in others):
        return f"{brief(line.strip())} is not one of your choices now."
    return f"{brief(line.strip())} is not a move. Type a number from the menu, or help."


def move_typed(line: str, view: TableView, words: Words) -> str:
    """Return the legal move that a line means, or raise `InputError`. An empty line means the only legal move."""
    typed = squeezed(line)
    menu = menu_of(view)
    if typed in menu:
        return menu[typed]
    labels = {move: words.label(move, view) for move in view.legal_moves}
    meant = [move for move, label in labels.items() if typed in ("", squeezed(label))]
    if not meant:
        meant = [move for move in labels if typed in spellings(move)]
    if len(meant) == 1:
        return meant[0]
    if not typed:
        raise InputError("Type a move, or its number.")
    if meant:
        raise InputError(f"Which one: {' or '.join(labels[move] for move in meant)}?")
    raise InputError(_why_not(line, typed, view))
