"""Moves as text, such as "red-5" and "seat:3", and the action numbers that they stand for."""

from typing import Any

import numpy as np

from uno_env._checks import IllegalMoveError, InputError, brief, check_choice, is_integer, plain_name, unknown
from uno_env._engine.actions import ACTION_NAMES, FIRST_SEAT, FIRST_WORD, NUM_ACTIONS, PHASE_NAMES
from uno_env._engine.cards import CARD_NAMES, NUM_KINDS
from uno_env._engine.table import Table, place_of, seat_after

_ACTIONS = {name: action for action, name in enumerate(ACTION_NAMES) if not name.startswith("seat:")}


def check_card(value: Any) -> int:
    return _ACTIONS[
        value if isinstance(value, str) and value in CARD_NAMES else check_choice("card", value, CARD_NAMES)
    ]


def plain_move(move: Any) -> str:
    if not isinstance(move, str):
        raise IllegalMoveError(f"A move is a string such as 'red-5' or 'draw', not {brief(move)}.")
    return move if move in _ACTIONS else ":".join(map(plain_name, move.split(":")))


def action_of(table: Table, seat: int, move: Any) -> int:
    name = plain_move(move)
    if name in _ACTIONS:
        return _ACTIONS[name]
    seats = [f"seat:{other}" for other in range(table.num_players)]
    if name in seats:
        return FIRST_SEAT + place_of(table, seat, seats.index(name))
    if name.startswith("seat:"):
        raise IllegalMoveError(f"There is no {brief(move)}: the seats are 0 to {table.num_players - 1}.")
    raise IllegalMoveError(str(unknown("move", move, _ACTIONS)))


def move_of(table: Table, seat: int, action: int) -> str:
    if not FIRST_SEAT <= action < FIRST_WORD:
        return ACTION_NAMES[action]
    if action - FIRST_SEAT >= table.num_players:
        raise IllegalMoveError(f"Action {action} names no seat at a table of {table.num_players}.")
    return f"seat:{seat_after(table, seat, action - FIRST_SEAT)}"


def _no_action(value: Any) -> IllegalMoveError:
    return IllegalMoveError(f"An action is a whole number from 0 to {NUM_ACTIONS - 1}, not {brief(value)}.")


def check_action(action: Any) -> int:
    """An action of the action space, legal or not."""
    if isinstance(action, np.ndarray) and action.shape == ():
        action = action[()]
    if not is_integer(action) or not 0 <= action < NUM_ACTIONS:
        raise _no_action(action)
    return int(action)


def listed(cards: int, others: int) -> list[int]:
    """A set of actions in rising order."""
    members, actions = (int(cards) % 2**NUM_KINDS) | int(others) << NUM_KINDS, []
    while members:
        actions.append((members & -members).bit_length() - 1)
        members &= members - 1
    return actions


def refusal(table: Table, seat: int, cause: InputError | int, legal: list[int]) -> IllegalMoveError:
    """The error for an action that is not legal, or for something that was not an action at all."""
    if not isinstance(cause, InputError) and not 0 <= cause < NUM_ACTIONS:
        cause = _no_action(cause)
    if not isinstance(cause, InputError):
        has_name = not FIRST_SEAT + table.num_players <= cause < FIRST_WORD
        name = move_of(table, seat, cause) if has_name else ACTION_NAMES[cause]
        cause = InputError(f"{name} (action {cause}) is not legal.")
    moves = ", ".join(f"{move_of(table, seat, action)} ({action})" for action in legal)
    return IllegalMoveError(f"{cause} Seat {seat} is asked '{PHASE_NAMES[table.phase]}'; its legal moves are: {moves}.")
