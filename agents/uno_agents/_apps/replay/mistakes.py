"""The costliest moves of a game, in words."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from uno_agents._apps.replay.steps import positions
from uno_agents._evaluation.costs import Cost, costliest
from uno_env import Game
from uno_env._game.internals import view_of
from uno_env._game.rules import has_later_rounds
from uno_env._game.sentences import counted
from uno_env._render.words import Words, card_words

_SENTENCE = (
    "{when}, holding {cards} with {top} on top: {seat} chose to {move}. "
    "It was better to {better}, which wins {cost:.1f} more games in 100, give or take {margin:.1f}."
)


class Mistake(NamedTuple):
    number: int
    """How many moves came before it."""
    text: str
    move: str
    better: str


def _describe(cost: Cost, record: Game, words: Words) -> Mistake:
    _, game, _ = next(positions(record, range(cost.number, cost.number + 1)))
    view = view_of(game, cost.seat)
    position = game.position()
    turn = f"turn {max(position['turns'], 1)}"
    text = words.say(
        _SENTENCE,
        cost.seat,
        when=f"Round {position['rounds_won'] + 1}, {turn}" if has_later_rounds(game.rules) else turn.capitalize(),
        cards=counted(len(view.hand), "card"),
        top=card_words(view.top),
        move=words.deed(cost.move, view),
        better=words.deed(cost.better, view),
        cost=100 * cost.cost,
        margin=100 * cost.margin,
    )
    return Mistake(cost.number, text, cost.move, cost.better)


def mistakes_in(
    record: Game, span: range, viewer: int | None, names: Sequence[str], most: int, but_for: Collection[int] = ()
) -> list[Mistake]:
    """Return the viewer's costliest moves, or for None everyone's, with the worst first.

    The moves whose numbers are in `but_for` are left out.
    """

    def moves_to_score() -> Iterator[tuple[int, Game, str]]:
        for number, game, move in positions(record, span[:-1]):
            if move is not None and viewer in (None, game.seat) and number not in but_for:
                yield number, game, move

    words = Words.of(record.rules, viewer, names)
    return [_describe(cost, record, words) for cost in costliest(moves_to_score(), most)]
