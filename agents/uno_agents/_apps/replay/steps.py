"""A recorded game, position by position."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uno_agents._apps.authors import author_of
from uno_agents._apps.hints import Hint, hint_from
from uno_agents._evaluation.notes import Notes
from uno_env import Game
from uno_env._game.internals import replayed
from uno_env._render.spectator import Moment, Spectator
from uno_env._seats.policy import Policy


class Decision(NamedTuple):
    number: int
    """How many moves came before it, which no seat is to be shown."""
    seat: int
    move: str
    hint: Hint | None


class Step(NamedTuple):
    number: int | None
    """How many moves came before. A seat is not told, as the count includes questions that are secret."""
    moments: list[Moment]
    """For each viewer: what happened since the step before, and the table then."""
    decision: Decision | None
    """What is done next, if the first viewer may know."""


def positions(record: Game, span: range) -> Iterator[tuple[int, Game, str | None]]:
    """Yield each number in `span`, the game after that many moves, and its next move or None.

    The game is one object, which moves on between yields.
    """
    moving = ((game, game.move_of(action)) for game, action in replayed(record))
    with_the_end = itertools.chain(moving, [(record, None)])
    for number, (game, move) in enumerate(itertools.islice(with_the_end, span.stop)):
        if number in span:
            yield number, game, move


def _decision(number: int, game: Game, move: str | None, agent: Policy | None) -> Decision | None:
    if move is None or game.seat is None:
        return None
    hint = None
    if agent is not None and len(game.legal_moves()) > 1:
        hint = hint_from(agent, game)
    return Decision(number, game.seat, move, hint)


def _every_step(
    record: Game, span: range, spectators: list[Spectator], agent: Policy | None, notes: Notes
) -> Iterator[Step]:
    """Yield a step for each position. The last position of a round is a step of its own, before the next deal."""
    viewer = spectators[0].words.viewer
    for number, game, move in positions(record, span):
        moments_by_viewer = []
        for spectator in spectators:
            news = spectator.news(game)
            if number == span.start and number > 0:
                news = []  # What came before the span is not told.
            moments_by_viewer.append(spectator.moments(game, news))
        *round_endings, now = zip(*moments_by_viewer, strict=True)
        shown_number = number if viewer is None else None
        for moments in round_endings:
            yield Step(shown_number, list(moments), None)
        decision = _decision(number, game, move, agent) if viewer in (None, game.seat) else None
        yield Step(shown_number, list(now), decision)
        if game.seat is not None:
            for spectator in spectators:
                spectator.credit(game.seat, author_of(notes, number, game.seat))


def steps_of(
    record: Game,
    span: range,
    viewers: Sequence[int | None],
    names: Sequence[str] = (),
    agent: Policy | None = None,
    notes: Notes | None = None,
) -> Iterator[Step]:
    """Yield the steps of a replay. Positions that the first viewer cannot tell apart are one step."""
    held: Step | None = None
    spectators = [Spectator(record, viewer, names) for viewer in viewers]
    for step in _every_step(record, span, spectators, agent, notes or Notes.unknown(record)):
        events, scene = step.moments[0]
        if held is not None and not events and held.decision is None and held.moments[0].scene == scene:
            step = step._replace(moments=held.moments)
        elif held is not None:
            yield held
        held = step
    if held is not None:
        yield held
