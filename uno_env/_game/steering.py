"""Moves whose chance events are steered, for solvers. Forced moves are part of the move before them."""

from uno_env._encoding.events import NO_WRAP, add_entries
from uno_env._engine.actions import NO_ACTION, only_action
from uno_env._engine.dealing import deal_game
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.table import LOG_SIZE, MAX_STEERED, Table, Tables
from uno_env._jit.decorators import Integers, entry, jit

DEAL = -2  # In place of an action.
TOO_LONG = -1
MAX_ENTRIES = 1024
_STEERING = ("steered", "picks", "options", "chances_met", "chances_weighed", "outcome", "likelihood")


@entry
def steer(tables: Tables, row: int, action: int, weighed: int, entries: Integers, size: int) -> int:
    """Play on to the next choice as `picks` says, and add to the game's `size` entries. Returns their new number."""
    table = tables[row]
    table.steered = table.logging = True
    table.chances_met, table.chances_weighed, table.likelihood = 0, weighed, 1.0
    while action != NO_ACTION:
        table.log_next = 0
        if action == DEAL:
            deal_game(table, 0)
        else:
            apply_action(table, action)
        if table.log_next > LOG_SIZE or size + table.log_next > MAX_ENTRIES or table.chances_met > MAX_STEERED:
            return TOO_LONG
        size = add_entries(table.log[: table.log_next], table.num_players, entries, NO_WRAP, size)
        cards, others = legal_actions(table, table.asked)
        action = only_action(cards, others)
    return size


@jit
def pick_next_outcome(before: Table, after: Table) -> bool:
    """Count on, as an odometer does, from the picks that led to `after`. After the last they are all zero again."""
    for event in range(after.chances_met - 1, -1, -1):
        before.picks[event] += 1
        if before.picks[event] < after.options[event]:
            return True
        before.picks[event] = 0
    return False


def stop_steering(tables: Tables) -> None:
    for name in (*_STEERING, "logging", "log_next", "log"):
        tables[name] = 0
