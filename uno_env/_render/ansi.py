"""A scene as text for a terminal, 80 columns wide. Colours are always written out, and only then tinted."""

import os
import re
import sys
import textwrap
from collections.abc import Iterable

from uno_env._engine.cards import CARD_NAMES
from uno_env._game.view import TEXT_WIDTH
from uno_env._render.scene import Scene
from uno_env._render.words import EDITION_TITLES, card_words

_TINTS = {"red": "91", "yellow": "93", "green": "92", "blue": "94", "Wild": "95"}
_NAMES = sorted({*map(card_words, CARD_NAMES), *_TINTS}, key=len, reverse=True)
_COLORED = re.compile(rf"(?<![\w/.-])(?:{'|'.join(_NAMES)})(?![\w/-])")
UNBREAKABLE = "\N{NO-BREAK SPACE}"
_MOST_MARKS = 20


def wrapped(text: str, first: str = "", rest: str = "    ") -> str:
    """A card's name stays on one line."""
    text = _COLORED.sub(lambda found: found[0].replace(" ", UNBREAKABLE), text)
    lines = textwrap.fill(text, TEXT_WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
    return lines.replace(UNBREAKABLE, " ")


def _cards(cards: Iterable[str | None]) -> str:
    return ", ".join(card_words(str(card)) for card in cards)


def wants_color() -> bool:
    """As at no-color.org and force-color.org."""
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def say(text: str = "", bold: bool = False) -> None:
    """Print text, with its cards in their colours where the terminal wants that."""
    if wants_color():
        text = _COLORED.sub(lambda found: f"\x1b[{_TINTS[found[0].split()[0]]}m{found[0]}\x1b[39m", text)
        text = f"\x1b[1m{text}\x1b[22m" if bold else text
    print(text)


def _heading(scene: Scene) -> list[str]:
    view, top = scene.view, card_words(scene.view.top)
    match = f", to {view.rules.target_score} points" if view.rules.target_score else ""
    if view.rules.rounds:
        match = f", round {view.round} of {view.rules.rounds}"
    way = "clockwise (down this list)" if view.direction == 1 else "anticlockwise (up this list)"
    return [
        f"-- {EDITION_TITLES[view.rules.edition]}{match} ".ljust(TEXT_WIDTH, "-"),
        wrapped(f"Top card: {top}    Colour: {view.color or 'none yet'}    Draw pile: {view.draw_size}"),
        f"Play goes {way}.",
    ]


def _notes(scene: Scene, number: int) -> list[str]:
    view, seat = scene.view, scene.view.seats[number]
    partners = [other for other, row in enumerate(view.seats) if seat.linked and row.linked and other != number]
    verb = "points at" if view.target is None else "picks"
    notes = scene.words.team_notes(view, number)
    if view.rules.target_score or seat.score:
        notes.append(f"score {seat.score}")
    notes += [f"linked to {scene.words.name(other)}" for other in partners]
    notes += [f"{verb} {scene.words.name(arrow.end)}" for arrow in scene.arrows if arrow.start == number]
    if seat.drew_on is not None and scene.viewer not in (None, number):
        notes.append(f"drew on {seat.drew_on}")
    if scene.viewer not in (None, number) and seat.known:
        notes.append(f"holds {_cards(seat.known)}")
    if view.mini_pile and number == view.turn:
        notes.append(f"mini-pile: {_cards(view.mini_pile)}")
    return notes


def _seat_lines(scene: Scene, number: int) -> list[str]:
    size, notes = len(scene.hands[number]), "; ".join(_notes(scene, number))
    marker = ">" if number == scene.view.turn else "?" if number == scene.asked else " "
    names = [scene.words.name(seat, "You") for seat in range(len(scene.hands))]
    start = f"{marker} {names[number].ljust(max(map(len, names)))}{size:4}  "
    if scene.viewer is None:
        cards = _cards(scene.hands[number]) or "-"
        indent = " " * len(start)
        lines = [wrapped(cards, start, indent)]
        if notes:
            lines.append(wrapped(f"({notes})", indent, indent))
        return lines
    width = min(max(map(len, scene.hands)), _MOST_MARKS)
    start += ("#" * size if size <= width else "#" * (width - 1) + "+").ljust(width + 2)
    return [wrapped(notes, start, " " * len(start)) or start.rstrip()]


def hand_text(scene: Scene) -> str:
    return wrapped(_cards(scene.view.hand) or "empty", "Your hand: ", " " * 11)


def table_text(scene: Scene) -> str:
    """The table and the viewer's hand, without the question."""
    lines = _heading(scene)
    for number in range(len(scene.hands)):
        lines += _seat_lines(scene, number)
    if scene.viewer is not None:
        lines.append(hand_text(scene))
    return "\n".join(lines)


def scene_text(scene: Scene) -> str:
    return f"{table_text(scene)}\n{wrapped(scene.status)}"
