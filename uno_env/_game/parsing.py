"""The spellings of moves, and reading a language model's reply. It reads one form of answer, and never guesses."""

import contextlib
import functools
import json
import re
import unicodedata
from collections.abc import Sequence

from uno_env._checks import IllegalMoveError, brief
from uno_env._engine.cards import COLOR_NAMES

MAX_REPLY = 200_000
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
    """Without case, spaces or punctuation. Two numbers never become one, and a number never loses its sign."""
    plain = re.sub(r"(?<=\d)[\W_]+(?=\d)|(?<![a-z])-(?=\d)", "?", unicodedata.normalize("NFKC", text).lower())
    return re.sub(r"[\s_:.,!'\"\ufeff-]", "", plain)


def _faces(face: str) -> set[str]:
    return {squeezed(face), *_FACES.get(face, ())} - {""}


@functools.cache
def _names(move: str) -> set[str]:
    """The spellings that can mean nothing else, as "skip" and "draw 2" can."""
    kind, _, named = move.partition(":")
    if kind == "seat":
        return {start + named for start in ("seat", "s", "player")}
    if kind == "color":
        return {named, f"color{named}", f"colour{named}"}
    color, _, face = move.partition("-")
    whole = {name for end in _faces(face) for name in (color + end, color[0] + end, end + color)}
    return whole or {move}


@functools.cache
def spellings(move: str) -> set[str]:
    """All that a person may type. A lone digit is a menu number, and a lone letter a colour or a word."""
    faces = {face for face in _faces(move.partition("-")[2]) if len(face) > 1}
    initial = [move.removeprefix("color:")[0]] if move.startswith("color:") else []
    return {*_names(move), *faces, *initial, *_WORDS.get(move, ()), *_SHORT.get(move, ())}


_THOUGHT = "think|thinking|thought|reasoning"
_REASONING = re.compile(rf"[<\[]({_THOUGHT})[>\]].*?(?:[<\[]/\1[>\]]|\Z)", re.DOTALL)
_END_OF_REASONING = re.compile(rf"[<\[]/(?:{_THOUGHT})[>\]]")  # A chat template may have opened the block.
# Whatever its tag is called, a block that starts the reply and is never closed holds only drafts.
_OPEN_BLOCK = re.compile(r"\s*<(?!answer>|move>)([\w:-]+)>(?!.*</\1>)", re.DOTALL | re.IGNORECASE)
_FENCE = re.compile(r"```\w*$", re.MULTILINE)
_OBJECT = re.compile(r"^[ \t]*(?=\{\s*\")", re.MULTILINE)
# Striking out is no decoration. Nor is the quote that ends a key in broken JSON, which may belong to any object.
_DECORATION = re.compile(
    r"</?(?:answer|move)>|\\(?:boxed|text\w*|math\w+|[^a-z])|[\"'](?!:)|[][{}<>*_`#$\u2018\u2019\u201c\u201d\ufeff]"
)
_MOVE_LINE = re.compile(r"move ?:(.*)")
_NUMBER_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_AS_DIGIT = re.compile(rf"\b((?:{'|'.join(COLOR_NAMES)}|seat|player)\W{{1,3}})({'|'.join(_NUMBER_WORDS)})\b")


def _without_json(text: str) -> str:
    """Each object that starts a line becomes a line for each of its own keys."""
    parts, done = [], 0
    with contextlib.suppress(ValueError, RecursionError):
        while opening := _OBJECT.search(text, done):
            pairs, end = json.JSONDecoder(object_pairs_hook=list).raw_decode(text, opening.end())
            parts += [text[done : opening.end()], *(" ".join(f"{key}: {value}".split()) for key, value in pairs)]
            done = end
    return "\n".join([*parts, text[done:]])


def _plain_lines(reply: str) -> list[str]:
    """Those that are not empty, without reasoning or decoration."""
    text = re.sub("[\u2010-\u2013]", "-", unicodedata.normalize("NFKC", reply).lower())
    text = _END_OF_REASONING.split(_REASONING.sub("\n", text))[-1]
    text = _without_json(_FENCE.sub("", "\n".join(text.splitlines())))
    lines = [" ".join(_DECORATION.sub(" ", line).split()).removeprefix("- ") for line in text.splitlines()]
    return [line for line in lines if line]


def _without_heading(lines: list[str]) -> list[str]:
    """The lines, with a heading "Move" joined to the last line if it stands over it."""
    if len(lines) > 1 and squeezed(lines[-2]) == "move":
        return [*lines[:-2], f"move: {lines[-1]}"]
    return lines


def _answers_in(lines: list[str]) -> list[str]:
    """What follows "Move:" at the start of each line that has it."""
    return [found[1].strip() for found in map(_MOVE_LINE.fullmatch, lines) if found]


def _named(answer: str, legal: Sequence[str]) -> str | None:
    name = squeezed(_AS_DIGIT.sub(lambda found: f"{found[1]}{_NUMBER_WORDS.index(found[2])}", answer))
    meant = [move for move in legal if (f"seat{name}" if name.isdigit() else name) in _names(move)]
    return meant[0] if len(meant) == 1 else None


def parse_move(text: str, legal: Sequence[str]) -> str:
    if not isinstance(text, str) or len(text) > MAX_REPLY:
        raise IllegalMoveError(f"A reply must be a string of at most {MAX_REPLY:,} characters, not {brief(text)}.")
    lines = _plain_lines(text)
    if len(lines) == 1:
        move = _named(re.sub(r"^answer ?:", "", lines[0]), legal)
        if move:
            return move
    lines = _without_heading(lines)
    moves = {_named(answer, legal): answer for answer in _answers_in(lines)}
    if not moves:
        problem = 'The reply has no line that starts with "Move:".'
    elif None in moves:
        problem = f'"Move:" must be followed by one legal move and nothing else, not {brief(moves[None])}.'
    elif len(moves) > 1:
        problem = f"The reply names more than one move ({', '.join(map(str, moves))})."
    elif not _MOVE_LINE.fullmatch(lines[-1]):
        problem = 'The line that starts with "Move:" must be the last line of the reply.'
    elif _OPEN_BLOCK.match(text):
        problem = "The reply starts with a tag that it never closes."
    else:
        return str(*moves)
    raise IllegalMoveError(f"{problem} The legal moves are: {', '.join(legal)}.")
