"""The one loop in which agents answer their seats' questions. Environments, measurements and training all use it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._seats.adapter import Player, Seen, Slots
from uno_env._batch.kernels import NO_AGENT, find_movers
from uno_env._batch.tables import TableBatch
from uno_env._seats.views import NoAnswerError
from uno_env._checks import InputError
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._jit.decorators import IntegerRows, Integers


class AgentFaultError(InputError):
    """Which agent stopped which game, and how."""

    def __init__(self, player: Player, number: int, batch: TableBatch, row: int, reason: str) -> None:
        super().__init__(f"The agent {player} {reason}")
        self.player, self.number, self.batch, self.row, self.reason = player, number, batch, row, reason

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


class Driver:
    """Plays a batch's tables. `lineups[row, seat]` is the number of the agent in a seat, or NO_AGENT."""

    def __init__(self, batch: TableBatch, players: Sequence[Player], skip_forced: bool = True) -> None:
        self.batch, self.skip_forced = batch, skip_forced
        self.lineups = np.full((batch.size, MAX_PLAYERS), NO_AGENT, np.int64)
        self.rewards = batch.no_rewards()
        """What the moves have paid each seat, until the caller clears it."""
        self.slots: Slots | None = None
        self.seat(players)

    def seat(self, players: Sequence[Player]) -> None:
        self.players, self.in_python = players, dict(enumerate(players))
        self._with_context = [player for player in players if player.needs_context_at(self.batch)]
        if history := max((player.history for player in players), default=0):
            self.batch.keep_events().make_room(history)
        if self.slots is None and any(player.reads_views for player in players):
            self.slots = Slots(players, *self.rewards.shape)

    def new_games(self, rows: Integers, lineups: IntegerRows) -> None:
        """Seat agents at tables whose games are starting."""
        self.lineups[rows, : lineups.shape[-1]], self.rewards[rows] = lineups, 0
        if self.slots is not None:
            self.slots.has_decided[rows] = False

    def reseed(self, random: np.random.Generator) -> None:
        """Make the agents' random numbers follow an environment's seed."""
        for number in range(len(self.players)):
            self._reseed(number, random.bit_generator.random_raw() >> 1)

    def _reseed(self, number: int, seed: int) -> None:
        self.players[number].reseed(seed)

    def run(self, rows: Integers) -> None:
        """Play these tables until each is over, or asks a seat that has no agent."""
        rows, found = rows.copy(), np.empty_like(rows)
        self._open(rows)
        while True:
            self._advance(rows)
            size = find_movers(self.batch.pending, self.lineups, rows, found)
            if not size:
                return
            rows, movers = rows[:size], found[:size]
            for number, player in self.in_python.items():
                if len(own := rows if len(self.players) == 1 else rows[movers == number]):
                    try:
                        actions = self._ask(player, own)
                    except NoAnswerError as error:
                        raise AgentFaultError(player, number, self.batch, own[error.index], str(error)) from None
                    self.batch.play(own, actions, self.skip_forced, self.rewards)

    def _open(self, rows: Integers) -> None:
        if self.skip_forced:
            self.batch.skip_forced(rows, self.rewards)

    def _advance(self, rows: Integers) -> None:
        """Move the agents that need no call to Python. Here there are none."""

    def _ask(self, player: Player, rows: Integers) -> Integers:
        batch = self.batch
        if self.slots is not None and player.reads_views:
            actions = self.slots.ask(player, batch, rows)
        else:
            actions = player.answer(Seen.of(batch, rows, None, player.history, player in self._with_context))
        if (index := batch.first_refused(rows, actions)) >= 0:
            raise NoAnswerError(f"gave a bad action. {batch.refusal(rows[index], int(actions[index]))}", index)
        return actions
