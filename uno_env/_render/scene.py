"""What there is to show of a game: one seat's view, or the whole truth. Pictures and text are made from this alone."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uno_env._encoding.events import FACE_DOWN
from uno_env._engine.events import EVENT_NAMES
from uno_env._game.game import Game
from uno_env._game.history import Event, seen_by
from uno_env._game.view import TableView
from uno_env._jit.decorators import Integers
from uno_env._render.narration import seat_named
from uno_env._render.words import ONLOOKER, SEALED, Words

RECENT_EVENTS = 48  # Enough to reach back past 16 fingers and the draws that they bring.
_FACE_DOWN = {name for kind, name in enumerate(EVENT_NAMES) if FACE_DOWN >> kind & 1} | {"linked-draw", "passed-hand"}
_SECRET = ("answer", "timed-out", "lost-race")
_CARD_QUESTIONS = ("speed", "turn", "drawn", "penalty", "pile")


class Arrow(NamedTuple):
    start: int
    end: int
    sealed: bool = False


class Scene(NamedTuple):
    words: Words
    view: TableView
    """The viewer's, or in the whole truth that of the seat asked."""
    hands: list[list[str | None]]
    """None is a card that the viewer cannot see."""
    asked: int | None
    """Who is to answer, as far as the viewer knows."""
    playable: frozenset[str] | None
    """The cards of `view.hand` that answer its question. None if it has no question that a card can answer."""
    arrows: list[Arrow]
    recent: list[Event]
    status: str

    @property
    def viewer(self) -> int | None:
        """A seat, `ONLOOKER`, or None for the whole truth."""
        return self.words.viewer


def in_public(events: Iterable[Event]) -> list[Event]:
    """What every seat saw of some events."""
    return [
        event._replace(cards=(None,) * len(event.cards)) if event.kind in _FACE_DOWN else event
        for event in events
        if event.kind not in _SECRET
    ]


def seen_in(entries: Integers, players: int, viewer: int | None, last: int | None = None) -> list[Event]:
    """The events that a viewer saw, or the `last` of them."""
    if viewer != ONLOOKER:
        return seen_by(entries, players, viewer, last)
    public = in_public(seen_by(entries, players, None))
    return public[-last:] if last else public  # Cut only now, or the number of secret answers would show.


def answered(scene: Scene, answer: Event) -> Scene:
    """A seat's scene once it has given a sealed answer, which the game may not have taken yet."""
    view = scene.view._replace(question=None, legal_moves=[])
    return _seat_scene(scene.words, view, [*scene.recent, answer])


def scene_of(game: Game, viewer: int | None, names: Sequence[str] = ()) -> Scene:
    words = Words.of(game.rules, viewer, names)
    recent = seen_in(game._entries(), game.rules.num_players, viewer, RECENT_EVENTS)
    if viewer is not None:
        return _seat_scene(words, _public_view(game) if viewer == ONLOOKER else game._view(viewer), recent)
    view = game._view(game._counting_from())
    status = words.ending(view) if game.seat is None else words.waiting(view, game.phase, game.seat)
    return Scene(
        words, view, game.position()["hands"], game.seat, _playable(view), _arrows(view, recent), recent, status
    )


def _public_view(game: Game) -> TableView:
    """From that of the turn player, who is never the one asked for a secret Speed Play."""
    view = game._view(int(game._table.turn))
    seats = [seat._replace(known=[]) for seat in view.seats]
    return view._replace(question=None, drawn=None, hand=[], seats=seats, legal_moves=[])


def _seat_scene(words: Words, view: TableView, recent: list[Event]) -> Scene:
    """It is given no game, so it cannot show more than the seat knows."""
    hands: list[list[str | None]] = [[*seat.known, *[None] * (seat.hand_size - len(seat.known))] for seat in view.seats]
    if view.seat == words.viewer:
        hands[view.seat] = [*view.hand]
    asked = _seen_to_be_asked(view)
    if view.phase == "over":
        status = words.ending(view)
    else:
        status = words.question(view) if view.question else words.waiting(view, view.phase, asked)
    return Scene(words, view, hands, asked, _playable(view), _arrows(view, recent), recent, status)


def _seen_to_be_asked(view: TableView) -> int | None:
    if view.question is not None:
        return view.seat
    if view.phase == "over" or view.phase in SEALED:
        return None
    return (view.turn + view.direction) % len(view.seats) if view.phase == "penalty" else view.turn


def _playable(view: TableView) -> frozenset[str] | None:
    if view.question in _CARD_QUESTIONS and view.legal_moves:
        return frozenset(view.hand).intersection(view.legal_moves)
    return None


def _arrows(view: TableView, recent: list[Event]) -> list[Arrow]:
    """Who points at whom. Fingers stay up until the next card is played."""
    if view.target is not None and view.target != view.turn and view.phase != "over":
        return [Arrow(view.turn, view.target)]
    fingers: dict[int, Arrow] = {}
    for event in recent:
        if event.kind in ("play", "speed-play", "round"):
            fingers.clear()
        elif event.seat is None:
            continue
        elif event.kind == "point" and event.other is not None:
            fingers[event.seat] = Arrow(event.seat, event.other)
        elif event.kind == "answer":
            target = seat_named(str(event.value))
            if target is not None:
                fingers[event.seat] = Arrow(event.seat, target, sealed=True)
    return sorted(fingers.values())
