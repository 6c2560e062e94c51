"""The drivers that play the policies with a compiled form inside one compiled call, and ask the rest in Python."""

from collections.abc import Sequence

import numpy as np

from uno_agents._policies.compiled_play import (
    CHOICES_PER_CALL,
    IN_PYTHON,
    ROSTER_COLUMNS,
    STREAM,
    STYLE,
    WEIGHTS_START,
    WEIGHTS_STOP,
    play_tables,
    workspace,
)
from uno_agents._policies.network.forward import HEADER, joined
from uno_agents._policies.seeding import first_rng_unchecked
from uno_env._batch.tables import TableBatch
from uno_env._jit.cores import map_parts
from uno_env._jit.decorators import Floats, IntegerRows, Integers
from uno_env._seats.driver import Driver
from uno_env._seats.partners import Partners
from uno_env._seats.policy import Policy

_NO_EVENTS = np.zeros((0, 0), np.int64)
# The tables that are worth waking another thread for.
_LEAST_WITH_A_NETWORK = 24
_LEAST_SCRIPTED = 256


def _roster_of(policies: Sequence[Policy]) -> tuple[IntegerRows, Floats]:
    """Return a row for each policy, and all their weights in one array."""
    roster = np.zeros((len(policies), ROSTER_COLUMNS), np.int64)
    roster[:, STYLE] = IN_PYTHON
    parts = [np.zeros(0, np.float32)]
    for row, policy in zip(roster, policies, strict=True):
        if policy.compiled is not None:
            weights = policy.compiled.weights
            row[STYLE] = policy.compiled.style
            row[WEIGHTS_START] = sum(len(part) for part in parts)
            row[WEIGHTS_STOP] = row[WEIGHTS_START] + len(weights)
            padding = np.zeros(-len(weights) % HEADER, np.float32)  # So that the next start on a cache line too.
            parts += [weights, padding]
    return roster, joined(parts)


class CompiledDriver(Driver):
    """For measurements and training. It always answers forced questions itself, and uses every core.

    Attributes:
        rng: For each table, the random state that the compiled policies there share. The caller sets it for each game,
            so that no game depends on another.
    """

    def __init__(self, batch: TableBatch, policies: Sequence[Policy], partners: Partners | None = None) -> None:
        super().__init__(batch, policies, skip_forced=True, partners=partners)
        self.rng = np.zeros(batch.size, np.int64)

    def seat(self, policies: Sequence[Policy]) -> None:
        super().seat(policies)
        self._roster, self._weights = _roster_of(policies)
        self._least_per_thread = _LEAST_WITH_A_NETWORK if len(self._weights) else _LEAST_SCRIPTED

    def _plays_compiled(self, policy: Policy) -> bool:
        return policy.compiled is not None

    def _answer_forced_questions(self, rows: Integers) -> None:
        """Do nothing, since `_play_compiled` makes the forced moves too."""

    def _play_compiled(self, rows: Integers) -> None:
        batch = self.batch
        rings = marks = _NO_EVENTS
        if batch.histories is not None:
            rings = batch.histories.rings
            marks = batch.histories.marks
        for_play = batch.for_play(CHOICES_PER_CALL)
        stalled = np.empty_like(rows)

        def play(part: slice) -> Integers:
            """Play some of the tables, and return those that have stalled."""
            num_stalled = play_tables(
                *for_play,
                self.rewards,
                rows[part],
                batch.needs_context,
                self.lineups,
                self.rng,
                self._roster,
                self._weights,
                rings,
                marks,
                stalled[part],
                *workspace(),
            )
            return stalled[part][:num_stalled]

        for its_stalled in map_parts(play, len(rows), self._least_per_thread):
            if len(its_stalled):  # Reading their events refills their rings, and `run` then calls this again.
                batch.events(its_stalled, None, self._history)


class OpponentsDriver(CompiledDriver):
    """For an environment. At its first table, each agent has the random numbers that it would have in Python.

    Its tables share those numbers, so it plays them on one thread.
    """

    def __init__(self, batch: TableBatch, policies: Sequence[Policy]) -> None:
        super().__init__(batch, policies)
        self.rng = np.zeros(batch.size + len(policies), np.int64)

    def seat(self, policies: Sequence[Policy]) -> None:
        super().seat(policies)
        agents = [id(policy.agent) for policy in policies]
        self._streams = [agents.index(agent) for agent in agents]  # An agent with several numbers has one stream.
        self._roster[:, STREAM] = self._streams
        self._least_per_thread = self.batch.size

    def _reseed(self, number: int, seed: int) -> None:
        self.rng[self._streams[number]] = first_rng_unchecked(seed)
