"""Random play under random rules, checking the engine's invariants after every move.

python -m uno_env._testing.soak --decisions 1000000000
"""

import argparse
import contextlib
import random
import time
from collections.abc import Iterator

import numpy as np

from uno_env._checks import InputError
from uno_env._engine.actions import DRAW, OVER, PASS, any_action, only
from uno_env._engine.cards import CARD_NAMES, WILD_NAMES
from uno_env._engine.dealing import deal_game
from uno_env._engine.flow import apply_action, legal_actions
from uno_env._engine.rng import advance, any_of, below
from uno_env._engine.table import Table, Tables, tables_from
from uno_env._game.rules import OPTIONS, Rules, empty_table
from uno_env._jit.decorators import ByteRows, entry, jit
from uno_env._testing.invariants import FAULT_NAMES, NO_FAULT, SCRATCH_SHAPE, find_fault

# How the players choose: among all moves, a card whenever they can, or a draw or pass whenever they can.
HABIT_NAMES = ("random", "eager", "drawing", "mixed")
RANDOM, EAGER, DRAWING, MIXED = range(len(HABIT_NAMES))
_DECISIONS_PER_TRIAL = 20_000
EXTREMES = (
    (Rules(num_players=16), DRAWING),  # The piles run out, and stay empty until the turn limit.
    (Rules(num_players=16, speed_play="everyone", link_mirrors="all", uno_penalty=255), MIXED),
    (
        Rules(
            num_players=4,
            hand_size=3,
            blank_rule="swap-hands",
            stacking=True,
            deck=dict.fromkeys(CARD_NAMES, 0) | dict.fromkeys(WILD_NAMES, 30) | {"red-3": 13},
        ),
        EAGER,
    ),
)


@jit
def _choose(table: Table, rng: int, habit: int) -> int:
    cards, others = legal_actions(table, table.asked)
    habit = below(advance(~rng), MIXED) if habit == MIXED else habit
    if habit == EAGER and cards:
        return any_of(rng, cards)
    if habit == DRAWING and others & (only(DRAW) | only(PASS)):
        return DRAW if others & only(DRAW) else PASS
    return any_action(rng, cards, others)


@entry
def _play(tables: Tables, rng: int, habit: int, decisions: int, scratch: ByteRows) -> tuple[int, int]:
    """Returns the first fault, and the number of decisions made before it."""
    table = tables[0]
    for decision in range(decisions):
        rng = advance(rng)
        fault = NO_FAULT
        if table.phase == OVER:
            deal_game(table, rng)
            fault = find_fault(table, scratch)
        if fault == NO_FAULT:
            apply_action(table, _choose(table, rng, habit))
            fault = find_fault(table, scratch)
        if fault != NO_FAULT:
            return fault, decision
    return NO_FAULT, decisions


def random_rules(generator: random.Random) -> Rules:
    """Any rules that `Rules` accepts, with small decks and short limits well represented."""
    while True:
        options = {name: option.sample(generator) for name, option in OPTIONS.items()}
        with contextlib.suppress(InputError):
            return Rules(**options)


def _trials(generator: random.Random) -> Iterator[tuple[Rules, int]]:
    while True:
        yield from EXTREMES
        for _ in range(47):
            yield random_rules(generator), generator.choice([RANDOM, EAGER, EAGER, DRAWING, MIXED])


def soak(decisions: int, seed: int, decisions_per_trial: int = _DECISIONS_PER_TRIAL) -> int:
    """Returns the number of decisions made, or raises at the first fault."""
    generator = random.Random(seed)
    scratch = np.zeros(SCRATCH_SHAPE, np.uint8)
    made = 0
    trials = _trials(generator)
    while made < decisions:
        rules, habit = next(trials)
        rng = generator.getrandbits(63)
        fault, done = _play(tables_from(empty_table(rules)), rng, habit, decisions_per_trial, scratch)
        if fault != NO_FAULT:
            raise AssertionError(f"{FAULT_NAMES[fault]}: decision {done}, {HABIT_NAMES[habit]}, rng {rng}, {rules}")
        made += done
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    started = time.monotonic()
    made = soak(arguments.decisions, arguments.seed)
    print(f"No fault in {made:,} decisions, in {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
