"""The compiled calls behind one game. Each works on the only table of its array."""

import numpy as np

from uno_env._encoding.context import write_context
from uno_env._encoding.observation import write_mask, write_observation
from uno_env._encoding.rewards import add_rewards, may_pay
from uno_env._engine import events
from uno_env._engine.actions import NO_ACTION, Actions, allows, only_action
from uno_env._engine.cards import has
from uno_env._engine.dealing import deal_game
from uno_env._engine.events import report_hand, report_value
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.questions import sealed_seats
from uno_env._engine.scoring import forfeit
from uno_env._engine.table import NOBODY, Tables
from uno_env._engine.visibility import may_hide_speed_play
from uno_env._jit.decorators import ByteRows, Bytes, Doubles, Mask, Masks, entry
from uno_env._jit.intrinsics import widen

ILLEGAL = -2
FORCED = 128  # Added to a logged action that was the only legal one.


@entry
def deal(tables: Tables, seed: int) -> None:
    deal_game(tables[0], seed)


@entry
def legal(tables: Tables, seat: int) -> Actions:
    """The answers open to a seat, whether or not the question has reached it yet."""
    table = tables[0]
    return legal_actions(table, seat) if has(table.waiting, seat) else (0, 0)


@entry
def is_legal(tables: Tables, seat: int, action: int) -> bool:
    cards, others = legal(tables, seat)
    return allows(cards, others, action)


@entry
def act(tables: Tables, action: int) -> int:
    """Returns the seat asked next, or ILLEGAL with nothing changed."""
    table = tables[0]
    cards, others = legal_actions(table, table.asked)
    if not allows(cards, others, action):
        return ILLEGAL
    apply_action(table, action)
    return widen(table.asked)


@entry
def report_secrets(tables: Tables, but_for: int) -> None:
    """Log each seat's hand and any sealed answer, as the other seats of a resampled game are told them."""
    table = tables[0]
    report_value(table, events.NEW_MOVE, NOBODY, table.direction == 1)
    for seat in range(table.num_players):
        if seat != but_for:
            report_hand(table, events.HAND, seat, NOBODY)
            if has(sealed_seats(table), seat):
                report_value(table, events.ANSWER, seat, table.answers[seat])


@entry
def give_up(tables: Tables, seat: int) -> None:
    forfeit(tables[0], seat)


@entry
def observe(tables: Tables, seat: int, asked: bool, observation: Bytes, mask: Mask) -> None:
    table = tables[0]
    write_observation(table, seat, observation)
    cards, others = legal_actions(table, seat) if asked else (0, 0)
    write_mask(cards, others, mask)


@entry
def observe_all(tables: Tables, asked: int, observations: ByteRows, masks: Masks) -> None:
    """For every seat. `asked` is a set of them."""
    for seat in range(len(masks)):
        observe(tables, seat, has(asked, seat), observations[seat], masks[seat])


@entry
def question(tables: Tables) -> tuple[int, int, int]:
    """The phase, the set of seats that have yet to answer, and the direction of play."""
    return widen(tables[0].phase), widen(tables[0].waiting), widen(tables[0].direction)


@entry
def secret_turn(tables: Tables) -> tuple[bool, int, int]:
    table = tables[0]
    return may_hide_speed_play(table), widen(table.rounds_won), widen(table.turns)


@entry
def give_context(tables: Tables, seat: int, context: Bytes) -> None:
    write_context(tables[0], seat, context)


@entry
def pay(tables: Tables, scheme: int, rounds_before: int, potential: Doubles, rewards: Doubles) -> int:
    """Add what the last move pays. Returns the next call's `rounds_before`."""
    table = tables[0]
    if may_pay(table, scheme, rounds_before):
        add_rewards(table, scheme, rounds_before, potential, rewards)
    return widen(table.rounds_won)


@entry
def follow(tables: Tables, answers: ByteRows, column: int, first: int, stop: int, actions: Bytes) -> int:
    """Make `len(actions)` moves and write them down. Returns the seat asked then.

    Each is the only legal one, or else the next choice in a column of `answers`, which is a ring. With no answers, the
    moves are those that `actions` has.
    """
    table = tables[0]
    for move in range(len(actions)):
        cards, others = legal_actions(table, table.asked)
        action = only_action(cards, others) if len(answers) else widen(actions[move])
        while first < stop and (action == NO_ACTION or action >= FORCED):
            action, first = widen(answers[first % len(answers), column]), first + 1
        actions[move] = action
        if allows(cards, others, action):
            apply_action(table, action)
    return widen(table.asked)


def act_all(tables: Tables, actions: Bytes) -> None:
    """Make moves that were legal when they were first made."""
    follow(tables, np.empty((0, 0), np.uint8), 0, 0, 0, actions)
