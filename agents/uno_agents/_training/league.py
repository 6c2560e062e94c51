"""The learner's tables: who sits at them, and what they pay.

The training loop steps `League.env`, a `BatchEnv`, which hands each step to the league. As a subclass of `Learners`, it
plays the learner's actions, has its driver play the opponents, and deals again where a game ends. It changes two parts
of that: `_draw_lineups` says who plays a new game, and `_settle` adds the run's costs to the win reward.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from uno_agents._policies.compiled import CompiledDriver
from uno_agents._training.privileged_features import PRIVILEGED_INPUTS, write_privileged
from uno_agents._training.settings import PAST, RESPONSES, SELF, Settings
from uno_env import BatchEnv
from uno_env._batch.kernels import NO_AGENT
from uno_env._encoding.rewards import loss_of
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._envs.batch import seat_at, tables_in
from uno_env._jit.decorators import ByteRows, Doubles, IntegerRows, Integers
from uno_env._seats.learners import Outcome
from uno_env._seats.policy import Policy
from uno_env._seats.weighted import WeightedOpponents

MIXED = "mixed"


class League(WeightedOpponents):
    """Draws the opponents of each training game, and turns the game's rewards into the run's objective.

    Each game draws one entry. Among `self` the learner plays every seat. Among `responses` it plays all but one team,
    and among any other entry it plays one team. Without teams, each seat is a team. A mixed table has a separate draw
    for each seat, partners' too.

    Attributes:
        env: The batch that the training loop steps. It asks only the learner's seats.
        entries: The name of each entry: `self`, then each opponent, with `past` and `responses` once per snapshot.
        loss_rewards: What a loser is paid at each table.
    """

    def __init__(self, settings: Settings, share: range, history: int) -> None:
        """`share` has the numbers of this process's tables, out of `num_envs`. They take the setups in turn."""
        setups = settings.tables
        rules = [setups[number % len(setups)] for number in share[: len(setups)]]
        self.env = BatchEnv(len(share), rules=rules, reward="win", history=history, context=False, skip_forced=True)
        self._settings = settings
        self._cut_off_is_loss = np.resize(settings.cut_offs_lost(), share.stop)[share]

        self.entries, weights = _entries_and_weights(settings)
        agent_numbers = [NO_AGENT, *range(len(self.entries) - 1)]
        self._compiled_driver = CompiledDriver(tables_in(self.env), [])
        super().__init__(self._compiled_driver, agent_numbers, weights)
        seat_at(self.env, self)

        self._teams = self.batch.num_teams(self.batch.rows)
        self.loss_rewards: Doubles = loss_of(self._teams)
        self._turns_paid_for = np.zeros(len(share), np.int64)
        # For each entry and then mixed tables: the games that have ended, and the sum of the learner's lifts in them.
        self._results = np.zeros((len(self.entries) + 1, 2))

    @property
    def agent_names(self) -> list[str]:
        """The name of each agent that the driver plays, by its number. The learner plays `self` itself."""
        return self.entries[1:]

    def seat_opponents(self, opponents: Mapping[str, Sequence[Policy]]) -> None:
        """Seat these from now on. Where a name has fewer agents than entries, they are repeated."""
        names = self.agent_names
        seated = []
        for number, name in enumerate(names):
            snapshot = number - names.index(name)
            seated.append(opponents[name][snapshot % len(opponents[name])])
        self.driver.seat(seated)

    def take_results(self) -> Doubles:
        """Return the games and the summed lifts since the last call, with a row for each entry and one for `mixed`."""
        results = self._results.copy()
        self._results[:] = 0
        return results

    def privileged_inputs(self, observations: ByteRows) -> ByteRows:
        """What the critic is told of the hidden cards at each table."""
        rows = np.zeros((self.batch.size, PRIVILEGED_INPUTS), np.uint8)
        write_privileged(self.batch.tables, self.batch.pending, observations, rows)
        return rows

    def _draw_lineups(self, rows: Integers, random: np.random.Generator) -> IntegerRows:
        """By table and seat, the number of an agent, or NO_AGENT where the learner plays."""
        lineups = super()._draw_lineups(rows, random)
        learner_seats = self.seats[rows]
        if RESPONSES in self.entries:
            has_response = np.array(self.entries)[self.drawn[rows], None] == RESPONSES
            is_next_team = (np.arange(MAX_PLAYERS) - learner_seats[:, None]) % self._teams[rows, None] == 1
            lineups[has_response & ~is_next_team] = NO_AGENT
        if self._settings.mixed:
            is_mixed = random.random(len(rows)) < self._settings.mixed
            lineups[is_mixed] = random.choice(self._agent_numbers, (is_mixed.sum(), MAX_PLAYERS), p=self._chances)
            self.drawn[rows[is_mixed]] = len(self.entries)
        lineups[np.arange(len(rows)), learner_seats] = NO_AGENT
        self._compiled_driver.rng[rows] = random.integers(2**63, size=len(rows))
        self._turns_paid_for[rows] = 0
        return lineups

    def _settle(self, outcome: Outcome) -> None:
        """Count the games that have ended, and charge every seat for turns and cut-offs."""
        self._count_results(outcome)
        outcome.paid[:] += (self._costs(outcome) * self.loss_rewards)[:, None]

    def _count_results(self, outcome: Outcome) -> None:
        ended = outcome.ended
        seats = np.arange(outcome.paid.shape[1])
        is_seat = seats < self.batch.num_players[ended, None]
        is_learner = is_seat & (self.driver.lineups[ended, : len(seats)] == NO_AGENT)
        has_won = outcome.paid[ended] > 0
        lifts = (is_learner & has_won).sum(axis=1) / is_learner.sum(axis=1) * self._teams[ended]
        np.add.at(self._results[:, 0], self.drawn[ended], 1)
        np.add.at(self._results[:, 1], self.drawn[ended], lifts)

    def _costs(self, outcome: Outcome) -> Doubles:
        """What this step costs every seat of each table, as a fraction of the penalty for losing."""
        settings = self._settings
        costs: Doubles = outcome.truncated * (self._cut_off_is_loss + settings.cut_off_cost)
        if settings.turn_cost:
            turns = self.batch.tables["turns"].astype(np.int64)
            new_turns = np.maximum(turns - self._turns_paid_for, 0)  # A match counts each round's turns from 0.
            self._turns_paid_for = turns
            costs += settings.turn_cost * new_turns / self.batch.num_players
        return costs


def _entries_and_weights(settings: Settings) -> tuple[list[str], list[float]]:
    """What a game may draw. `self` comes first even if it has no weight, and snapshots share their name's weight."""
    opponents = {SELF: 0.0} | {name: weight for name, weight in settings.opponents.items() if weight}
    entries = []
    weights = []
    for name, weight in opponents.items():
        copies = settings.snapshots if name in (PAST, RESPONSES) else 1
        entries += [name] * copies
        weights += [weight / copies] * copies
    return entries, weights
