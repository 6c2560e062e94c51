"""A recorded game, position by position."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uno_agents._apps.hints import Opinion, opinion_of
from uno_env import Game
from uno_env._game.internals import replayed
from uno_env._render.spectator import Moment, Spectator
from uno_env._seats.policy import Policy


class Decision(NamedTuple):
    number: int
    """The moves before it, which no seat is to be shown."""
    seat: int
    move: str
    opinion: Opinion | None


class Step(NamedTuple):
    number: int | None
    """How many moves came before. A seat is not told, as the count includes questions that are secret."""
    moments: list[Moment]
    """For each viewer: what happened since the step before, and the table then."""
    decision: Decision | None
    """What is done next, if the first viewer may know."""


def positions(record: Game, span: range) -> Iterator[tuple[int, Game, str | None]]:
    """The game after each number of moves in `span`, and its next move. The game is one object, moving on."""
    moving = ((game, game.move_of(action)) for game, action in replayed(record))
    for number, (game, move) in enumerate(itertools.islice(itertools.chain(moving, [(record, None)]), span.stop)):
        if number in span:
            yield number, game, move


def _decision(number: int, game: Game, move: str | None, agent: Policy | None) -> Decision | None:
    if move is None or game.seat is None:
        return None
    return Decision(number, game.seat, move, opinion_of(agent, game) if agent and len(game.legal_moves()) > 1 else None)


def _every_step(record: Game, span: range, spectators: list[Spectator], agent: Policy | None) -> Iterator[Step]:
    """The last position of a round is a step of its own, before the next deal."""
    viewer = spectators[0].words.viewer
    for number, game, move in positions(record, span):
        news = [spectator.news(game) for spectator in spectators]
        seen = [
            one.moments(game, [] if number == span.start > 0 else own)
            for one, own in zip(spectators, news, strict=True)
        ]
        *endings, now = map(list, zip(*seen, strict=True))
        shown = number if viewer is None else None
        yield from (Step(shown, moments, None) for moments in endings)
        yield Step(shown, now, _decision(number, game, move, agent) if viewer in (None, game.seat) else None)


def steps_of(
    record: Game, span: range, viewers: Sequence[int | None], names: Sequence[str] = (), agent: Policy | None = None
) -> Iterator[Step]:
    """Positions that the first viewer cannot tell apart are one step."""
    held: Step | None = None
    for step in _every_step(record, span, [Spectator(record, viewer, names) for viewer in viewers], agent):
        events, scene = step.moments[0]
        if held is not None and not events and held.decision is None and held.moments[0].scene == scene:
            step = step._replace(moments=held.moments)
        elif held is not None:
            yield held
        held = step
    if held is not None:
        yield held
