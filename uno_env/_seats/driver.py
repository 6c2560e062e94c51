"""The one loop in which agents answer their seats' questions. Environments, measurements and training all use it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_env._batch.kernels import NO_AGENT, find_movers
from uno_env._batch.tables import TableBatch
from uno_env._checks import InputError
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._jit.decorators import IntegerRows, Integers
from uno_env._seats.partners import Partners
from uno_env._seats.policy import Policy
from uno_env._seats.slots import Slots
from uno_env._seats.views import NoAnswerError


class AgentFaultError(InputError):
    """An agent gave no usable action. The attributes say which agent, at which row of which batch, and why."""

    def __init__(self, policy: Policy, number: int, batch: TableBatch, row: int, reason: str) -> None:
        super().__init__(f"The agent {policy} {reason}")
        self.policy = policy
        self.number = number
        self.batch = batch
        self.row = row
        self.reason = reason

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets only the message, and not the batch with all its hidden cards."""
        return InputError, self.args


class Driver:
    """Plays the tables of a batch, asking each policy once for all the tables that wait for it.

    Args:
        batch: The tables. The caller deals them.
        policies: The agents. An agent's number is its place in this list.
        skip_forced: Whether a question with one legal answer is answered without asking anyone.
        partners: Keeps an agent's seats in one team apart. By default it copies only agents that were loaded by name.

    Attributes:
        lineups: By table and seat, the number of the agent there, or NO_AGENT for a seat that the caller plays.
        rewards: By table and seat, what the moves have paid since the caller last cleared it.
        in_python: By number, the policies that `run` calls. A subclass may play the rest in compiled code.
        slots: The seats' numbers for policies that read views, if there are any.
    """

    def __init__(
        self, batch: TableBatch, policies: Sequence[Policy], skip_forced: bool = True, partners: Partners | None = None
    ) -> None:
        self.batch = batch
        self.skip_forced = skip_forced
        self.lineups = np.full((batch.size, MAX_PLAYERS), NO_AGENT, np.int64)
        self.rewards = batch.no_rewards()
        self.slots: Slots | None = None
        self._partners = partners or Partners()
        self.seat(policies)

    def seat(self, policies: Sequence[Policy]) -> None:
        """Play with these policies from now on, in the games that are going on too."""
        self.policies = policies
        self.in_python = {number: policy for number, policy in enumerate(policies) if not self._plays_compiled(policy)}
        self._inputs = {
            number: policy.inputs_for(self.batch.needs_context) for number, policy in self.in_python.items()
        }
        self._partners.seat(self.batch, policies, self.lineups)
        self._history = max((policy.inputs.history for policy in policies), default=0)
        if self._history:
            self.batch.keep_events().make_room(self._history)
        if self.slots is None and any(policy.reads_views for policy in policies):
            self.slots = Slots(policies, *self.rewards.shape)

    def new_games(self, rows: Integers, lineups: IntegerRows) -> None:
        """Seat agents, by number, at tables whose games are starting."""
        self.lineups[rows, : lineups.shape[-1]] = lineups
        self.rewards[rows] = 0
        self._partners.new_games(self.batch, rows, self.lineups)
        if self.slots is not None:
            self.slots.new_games(rows)

    def reseed(self, random: np.random.Generator) -> None:
        """Make the agents' random numbers follow an environment's seed."""
        for number in range(len(self.policies)):
            self._reseed(number, random.bit_generator.random_raw() >> 1)
        self._partners.reseed(random)

    def run(self, rows: Integers) -> None:
        """Play these tables until each is over, or asks a seat that has no agent."""
        rows = rows.copy()
        movers = np.empty_like(rows)
        self._answer_forced_questions(rows)
        while True:
            self._play_compiled(rows)
            # This moves the tables that wait for an agent to the front of `rows`, and puts its number in `movers`.
            waiting = find_movers(self.batch.pending, self.lineups, rows, movers)
            if waiting == 0:
                return
            rows = rows[:waiting]
            for number in self.in_python:
                its_rows = rows if len(self.policies) == 1 else rows[movers[:waiting] == number]
                if len(its_rows):
                    self._move(number, its_rows)

    def _move(self, number: int, rows: Integers) -> None:
        """Ask one agent about the tables that wait for it, and play its answers and any forced moves after them."""
        for policy, its_rows in self._partners.share_out(number, self.policies[number], self.batch, rows):
            try:
                actions = self._ask(number, policy, its_rows)
            except NoAnswerError as error:
                raise AgentFaultError(policy, number, self.batch, its_rows[error.index], str(error)) from None
            self.batch.play(its_rows, actions, self.skip_forced, self.rewards)

    def _ask(self, number: int, policy: Policy, rows: Integers) -> Integers:
        """Return a legal action for each of these tables, or raise `NoAnswerError`."""
        batch = self.batch
        if self.slots is not None and policy.reads_views:
            actions = self.slots.ask(policy, batch, rows)
        else:
            actions = policy.act(self._inputs[number].read(batch, rows))
        refused = batch.first_refused(rows, actions)
        if refused >= 0:
            raise NoAnswerError(f"gave a bad action. {batch.refusal(rows[refused], int(actions[refused]))}", refused)
        return actions

    # A driver that plays some policies in compiled code overrides the methods below.

    def _plays_compiled(self, policy: Policy) -> bool:
        return False

    def _play_compiled(self, rows: Integers) -> None:
        """Make the moves of those policies at these tables."""

    def _answer_forced_questions(self, rows: Integers) -> None:
        """Answer the forced questions that these tables are waiting at."""
        if self.skip_forced:
            self.batch.skip_forced(rows, self.rewards)

    def _reseed(self, number: int, seed: int) -> None:
        self.policies[number].reseed(seed)
