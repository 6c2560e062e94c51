"""The table as one seat sees it, with absolute seat numbers and cards by name, and the same in plain text."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uno_env._encoding import layout as at
from uno_env._engine.actions import PHASE_NAMES
from uno_env._engine.cards import CARD_NAMES, COLOR_NAMES, NUM_FACES, NUM_KINDS, WILD
from uno_env._engine.knowledge import copies_known, known_elsewhere
from uno_env._engine.questions import is_cut_off
from uno_env._engine.table import Table
from uno_env._game.describing import seats_named, team_of
from uno_env._game.position import card_names, seat_or_none
from uno_env._game.rules import Rules
from uno_env._game.sentences import counted
from uno_env._jit.decorators import ByteRows, entry
from uno_env._jit.intrinsics import bit

TEXT_WIDTH = 80
_QUESTIONS = {
    "speed": "Speed Play: lay the top card's twin, or pass.",
    "turn": "Your turn: play a card or draw.",
    "drawn": "You drew {drawn}: play it if it fits, or pass to keep it.",
    "uno": "You are down to one card: call UNO, or pass to stay silent.",
    "catch": "Seat {turn} did not call UNO: catch them, or pass.",
    "target": "Pick a seat for {top}.",
    "guess": "Guess a colour that seat {target} holds.",
    "color": "Name the colour.",
    "penalty": "You are to draw {penalty}: pass to accept.",
    "pile": "The mini-pile is yours: add a card, or else draw to take it.",
    "point": "Point Taken: point at another seat.",
    "signal": "Before your turn: signal a colour to everyone, or pass.",
}


class SeatView(NamedTuple):
    hand_size: int
    score: int
    known: list[str]
    drew_on: str | None
    pointed_at: int | None
    linked: bool
    signal: str | None


class TableView(NamedTuple):
    rules: Rules
    seat: int
    phase: str
    question: str | None
    turn: int
    direction: int
    top: str
    color: str | None
    drawn: str | None
    penalty: int
    bluff_color: str | None
    target: int | None
    draw_size: int
    discard_size: int
    mini_pile: list[str]
    hand: list[str]
    seats: list[SeatView]
    rounds_won: int
    winner: int | None
    cut_off: bool
    offender: int | None
    legal_moves: list[str]

    @property
    def winners(self) -> Sequence[int]:
        """The seat that went out, and its partners."""
        return () if self.winner is None else team_of(self.winner, self.rules)

    @property
    def round(self) -> int:
        """The number of the round on the table, from 1."""
        return self.rounds_won + (self.winner is None)


def _color(value: int) -> str | None:
    return COLOR_NAMES[value - 1] if value else None


def _mini_pile(observation: NDArray[np.uint8]) -> list[str]:
    copies = np.zeros(NUM_KINDS, np.uint8)
    first = max(int(observation[at.COLOR]) - 1, 0) * NUM_FACES
    copies[first : first + NUM_FACES] = observation[at.MINI_FACES : at.MINI_WILDS]
    copies[WILD:] = observation[at.MINI_WILDS : at.SEATS]
    return card_names(copies)


@entry
def _write_known(table: Table, seat: int, copies: ByteRows) -> None:
    """Compiled, as a replay asks this of every seat at every move."""
    for card in range(NUM_KINDS):
        if known_elsewhere(table, seat, card):
            for holder in range(len(copies)):
                if table.hands[holder, card]:
                    copies[holder, card] = copies_known(table, bit(seat), holder, card)


def _known(table: Table, seat: int, players: int) -> list[list[str]]:
    """For each hand, the cards that a seat knows to be in it."""
    copies = np.zeros((players, NUM_KINDS), np.uint8)
    _write_known(table, seat, copies)
    counts = copies.sum(axis=1).tolist()
    return [card_names(copies[holder]) if counts[holder] else [] for holder in range(players)]


def view_of(rules: Rules, table: Table, seat: int, observation: NDArray[np.uint8], moves: list[str]) -> TableView:
    """From the observation, but for scores, signals, the seat's own notes and the ending, which it only summarises."""
    values: list[int] = observation.tolist()
    direction = 1 if values[at.CLOCKWISE] else -1
    # Indexed as the observation's optional seats are: 0 is none, and 1 the observer.
    order: list[Any] = [None, *((seat + direction * place) % rules.num_players for place in range(rules.num_players))]
    known = _known(table, seat, rules.num_players)
    scores: list[int] = table.scores.tolist()
    signals: list[int] = table.last_signals.tolist()

    def seat_view(other: int) -> SeatView:
        row = values[at.SEATS + (order.index(other) - 1) * at.SEAT_WIDTH :]
        return SeatView(
            hand_size=row[at.HAND_SIZE],
            score=scores[other],
            known=known[other],
            drew_on=_color(row[at.DREW_ON]),
            pointed_at=order[row[at.POINTED_AT]],
            linked=bool(row[at.LINKED]),
            signal=_color(signals[other]),
        )

    return TableView(
        rules=rules,
        seat=seat,
        phase=PHASE_NAMES[values[at.PHASE]],
        question=PHASE_NAMES[values[at.QUESTION]] if values[at.QUESTION] else None,
        turn=order[1 + values[at.TURN]],
        direction=direction,
        top=CARD_NAMES[values[at.TOP]],
        color=_color(values[at.COLOR]),
        drawn=CARD_NAMES[values[at.DRAWN] - 1] if values[at.DRAWN] else None,
        penalty=int(table.penalty),
        bluff_color=_color(values[at.BLUFF_COLOR]),
        target=order[values[at.TARGET]],
        draw_size=values[at.DRAW_SIZE],
        discard_size=values[at.DISCARD_SIZE],
        mini_pile=_mini_pile(observation),
        hand=card_names(observation[at.HAND : at.DISCARDS]),
        seats=[seat_view(other) for other in range(rules.num_players)],
        rounds_won=int(table.rounds_won),
        winner=order[values[at.WINNER]],
        cut_off=is_cut_off(table),
        offender=seat_or_none(table.offender),
        legal_moves=moves,
    )


def team_and_signal(view: TableView, number: int, viewer: int | None) -> list[str]:
    """A seat's team and last signal in words, where it has them."""
    rules = view.rules
    facts = []
    if rules.teams:
        is_partner = viewer is not None and viewer != number and number in team_of(viewer, rules)
        facts.append("your partner" if is_partner else f"team {number % rules.num_teams}")
    signal = view.seats[number].signal
    if signal is not None:
        facts.append(f"signals {signal}")
    return facts


def _seat_line(view: TableView, number: int) -> str:
    seat = view.seats[number]
    facts = [counted(seat.hand_size, "card"), *team_and_signal(view, number, view.seat)]
    if view.rules.target_score or seat.score:
        facts.append(f"score {seat.score}")
    if seat.linked:
        facts.append("linked")
    if seat.drew_on is not None:
        facts.append(f"last drew on {seat.drew_on}")
    if seat.pointed_at is not None:
        facts.append(f"last pointed at seat {seat.pointed_at}")
    if seat.known:
        facts.append(f"known to hold {', '.join(seat.known)}")
    marker = ">" if number == view.turn else " "
    you = " (you)" if number == view.seat else ""
    return f"{marker} Seat {number}{you}: {'; '.join(facts)}"


def status_of(view: TableView) -> str:
    if view.winner is not None:
        verb = "win" if view.rules.teams else "wins"
        prize = " the last round" if view.rules.rounds else ""
        return f"The game is over: {seats_named(view.winners)} {verb}{prize}."
    if view.offender is not None:
        return f"The game is over: seat {view.offender} made an illegal move."
    if view.cut_off:
        return "The game was cut off at the turn limit."
    if view.question is not None:
        is_swap = view.question == "target" and view.top.endswith("-7")
        return "Pick a seat to swap hands with." if is_swap else _QUESTIONS[view.question].format(**view._asdict())
    return f"Waiting: the question is '{view.phase}'."


def text_of(view: TableView) -> str:
    rules = view.rules
    match = f", playing to {rules.target_score}" if rules.target_score else ""
    if rules.rounds:
        match = f", in round {view.round} of {rules.rounds}"
    lines = [
        f"You are seat {view.seat} of {rules.num_players} in {rules.edition}{match}.",
        f"Top card: {view.top}. Colour in force: {view.color or 'none yet'}.",
        f"Play goes {'clockwise (seat numbers up)' if view.direction == 1 else 'anticlockwise (seat numbers down)'}.",
        f"Draw pile: {view.draw_size}. Discards under the top card: {view.discard_size}.",
    ]
    if view.mini_pile:
        lines.append(f"Mini-pile: {', '.join(view.mini_pile)}.")
    if view.penalty:
        played_on = f", played on {view.bluff_color}" if view.bluff_color else ""
        lines.append(f"Pending penalty: {view.penalty} cards{played_on}.")
    lines += [_seat_line(view, number) for number in range(rules.num_players)]
    lines += [f"Your hand: {', '.join(view.hand) or 'empty'}.", status_of(view)]
    if view.legal_moves:
        lines.append(f"Legal moves: {', '.join(view.legal_moves)}")
    wrapper = textwrap.TextWrapper(TEXT_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))
