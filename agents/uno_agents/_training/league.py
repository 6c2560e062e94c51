"""The learner's tables: who sits at them, and what they pay.

The training loop steps `League.env`, a `BatchEnv`, which hands each step to the league. As a subclass of `Learners`, it
plays the learner's actions, has its driver play the opponents, and deals again where a game ends. It changes two parts
of that: `_draw_lineups` says who plays a new game, and `_settle` adds the run's costs to the reward.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from uno_agents._policies.compiled import CompiledDriver
from uno_agents._training.privileged_features import PRIVILEGED_INPUTS, write_privileged
from uno_agents._training.settings import PAST, POINTS, RESPONSES, SELF, Settings
from uno_env import BatchEnv
from uno_env._batch.kernels import NO_AGENT
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._envs.batch import seat_at, tables_in
from uno_env._jit.decorators import ByteRows, Doubles, IntegerRows, Integers
from uno_env._seats.inputs import Seen
from uno_env._seats.learners import Outcome
from uno_env._seats.policy import Policy
from uno_env._seats.weighted import WeightedOpponents

MIXED = "mixed"
_NO_PLACE = -1
_POINTS_PER_UNIT = 100  # So that a critic's targets are about as large as under the other rewards.


class League(WeightedOpponents):
    """Draws the opponents of each training game, and turns the game's rewards into the run's objective.

    Each game draws one entry. Among `self` the learner plays every seat. Among `responses` it plays all but one team,
    and among any other entry it plays one team. Without teams, each seat is a team. With `partners`, it plays one seat
    of that team, and a second draw has the rest. A mixed table has a separate draw for each seat, partners' too.

    Attributes:
        env: The batch that the training loop steps. It asks only the learner's seats.
        entries: The name of each entry: `self`, then each opponent, with `past` and `responses` once per snapshot.
        loss_rewards: What a loser is paid at each table.
    """

    def __init__(self, settings: Settings, share: range, history: int) -> None:
        """`share` has the numbers of this process's tables, out of `num_envs`. They take the setups in turn."""
        setups = settings.tables
        rules = [setups[number % len(setups)] for number in share[: len(setups)]]
        self.env = BatchEnv(
            len(share), rules=rules, reward=settings.scheme, history=history, context=False, skip_forced=True
        )
        self._settings = settings
        self._cut_off_is_loss = np.resize(settings.cut_offs_lost(), share.stop)[share]

        self.entries, weights = _entries_and_weights(settings)
        agent_numbers = [NO_AGENT, *range(len(self.entries) - 1)]
        self._partner_names = [name for name in settings.partners if name != SELF]
        numbered = {name: number for number, name in enumerate(self._partner_names, len(self.entries) - 1)}
        self._partner_numbers = np.array([numbered.get(name, NO_AGENT) for name in settings.partners])
        self._partners_drawn = np.full(len(share), _NO_PLACE)
        places = {name: place for place, name in enumerate(settings.opponents)}
        self._places_in_settings = np.array([places.get(name, _NO_PLACE) for name in self.entries] + [_NO_PLACE])
        self._compiled_driver = CompiledDriver(tables_in(self.env), [])
        super().__init__(self._compiled_driver, agent_numbers, weights)
        seat_at(self.env, self)

        self._teams = self.batch.num_teams(self.batch.rows)
        self.loss_rewards: Doubles = settings.losses(self._teams)
        self._rounds = np.maximum(self.batch.tables["rounds"], 1)
        self._turns_paid_for = np.zeros(len(share), np.int64)
        # For each entry and then mixed tables: the games that have ended, and the sum of the learner's lifts in them.
        self._results = np.zeros((len(self.entries) + 1, 2))

    @property
    def agent_names(self) -> list[str]:
        """The name of each agent that the driver plays, by its number. The learner plays `self` itself."""
        return self.entries[1:] + self._partner_names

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

    def labels(self) -> Seen:
        """What a loss may be told of the decision at each table, and the network may not. See `Minibatch`."""
        opponents = self._places_in_settings[self.drawn]
        return {"hands": self.env.hands(), "opponent": opponents, "partner": self._partners_drawn.copy()}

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
        if self._settings.partners:
            self._draw_partners(rows, lineups, random)
        if self._settings.mixed:
            is_mixed = random.random(len(rows)) < self._settings.mixed
            lineups[is_mixed] = random.choice(self._agent_numbers, (is_mixed.sum(), MAX_PLAYERS), p=self._chances)
            self.drawn[rows[is_mixed]] = len(self.entries)
            self._partners_drawn[rows[is_mixed]] = _NO_PLACE
        lineups[np.arange(len(rows)), learner_seats] = NO_AGENT
        self._compiled_driver.rng[rows] = random.integers(2**63, size=len(rows))
        self._turns_paid_for[rows] = 0
        return lineups

    def _draw_partners(self, rows: Integers, lineups: IntegerRows, random: np.random.Generator) -> None:
        """Seat one of `partners` throughout the learner's team, at the tables that have teams and are not self-play."""
        weights = np.array(list(self._settings.partners.values()))
        places = random.choice(len(weights), len(rows), p=weights / weights.sum())
        has_partner = (self.drawn[rows] != self.entries.index(SELF)) & (self.batch.tables["teams"][rows] > 0)
        is_partner = self._learners_team(rows) & has_partner[:, None]
        lineups[:] = np.where(is_partner, self._partner_numbers[places, None], lineups)
        self._partners_drawn[rows] = np.where(has_partner, places, _NO_PLACE)

    def _settle(self, outcome: Outcome) -> None:
        """Count the games that have ended, and charge every seat for turns and cut-offs."""
        self._count_results(outcome)
        if self._settings.reward == POINTS:
            outcome.paid[:] /= _POINTS_PER_UNIT
        outcome.paid[:] += (self._costs(outcome) * self.loss_rewards)[:, None]

    def _count_results(self, outcome: Outcome) -> None:
        """A game's lift is the mean over the learner's seats."""
        ended = outcome.ended
        is_seat = np.arange(MAX_PLAYERS) < self.batch.num_players[ended, None]
        games, seats = np.nonzero(is_seat & (self.driver.lineups[ended] == NO_AGENT))
        shares_won = np.bincount(games, self.batch.won(ended[games], seats)) / np.bincount(games)
        lifts = shares_won * self._teams[ended]
        np.add.at(self._results[:, 0], self.drawn[ended], 1)
        np.add.at(self._results[:, 1], self.drawn[ended], lifts)

    def _costs(self, outcome: Outcome) -> Doubles:
        """What this step costs every seat of each table, as a fraction of the penalty for losing.

        With `rounds`, a turn costs its share of one round, and a cut-off loses all the rounds that are left.
        """
        settings = self._settings
        costs: Doubles = outcome.truncated * (self._cut_off_is_loss + settings.cut_off_cost)
        cut_off = np.flatnonzero(outcome.truncated & (self._rounds > 1))
        costs[cut_off] *= 1 - self.batch.tables["rounds_won"][cut_off] / self._rounds[cut_off]
        if settings.turn_cost:
            turns = self.batch.tables["turns"].astype(np.int64)
            new_turns = np.maximum(turns - self._turns_paid_for, 0)  # A match counts each round's turns from 0.
            self._turns_paid_for = turns
            costs += settings.turn_cost * new_turns / (self.batch.num_players * self._rounds)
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
