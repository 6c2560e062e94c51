"""Listing the outcomes of a move's chance events, for solvers. Forced moves are part of the move before them.

The caller writes an outcome for each chance event in `table.picks`, and the engine follows them: see chance.py.
"""

from uno_env._encoding.events import NO_WRAP, add_entries
from uno_env._engine.actions import NO_ACTION, only_action
from uno_env._engine.dealing import deal_game
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.table import LOG_SIZE, MAX_STEERED, Table, Tables
from uno_env._jit.decorators import Integers, entry, jit

DEAL = -2  # In place of an action.
TOO_LONG = -1
MAX_ENTRIES = 1024
_ENUMERATION_FIELDS = ("steered", "picks", "options", "chances_met", "chances_weighed", "outcome", "likelihood")


@entry
def play_with_picks(tables: Tables, row: int, action: int, weighed: int, entries: Integers, size: int) -> int:
    """Play on to the next choice as `picks` says, and add to the game's `size` entries. Returns their new number."""
    table = tables[row]
    table.steered = table.logging = True
    table.chances_met = 0
    table.chances_weighed = weighed
    table.likelihood = 1.0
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


def stop_enumerating(tables: Tables) -> None:
    """Clear what `play_with_picks` left, so that the tables are ordinary games again."""
    for name in (*_ENUMERATION_FIELDS, "logging", "log_next", "log"):
        tables[name] = 0
