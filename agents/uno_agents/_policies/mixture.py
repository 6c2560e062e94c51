"""One agent that is made of several, and draws one of them for each seat of each game."""

import hashlib
from collections.abc import Sequence

import numpy as np

from uno_agents._policies.agents import BuiltInAgent
from uno_agents._policies.slot_memory import SlotMemory
from uno_env._checks import check_seed
from uno_env._jit.decorators import Integers
from uno_env._seats.inputs import Inputs
from uno_env._seats.policy import Policy
from uno_env._seats.views import NoAnswerError, Views, lend_part

_UNDRAWN = 0  # A slot's memory is the number of its member, plus one.


class MixturePolicy(Policy):
    """It has no `distribution`, since what it does next depends on a draw that no view shows.

    Attributes:
        chances: Of drawing each of the `members`.
    """

    reads_views = True

    def __init__(self, members: Sequence[Policy], weights: Sequence[float], seed: int | None) -> None:
        self.members = tuple(members)
        self.chances = np.divide(weights, sum(weights))
        self.has_memory = any(member.has_memory for member in members)
        self._drawn = SlotMemory(1, np.int64)
        self.reseed_draws(seed)

    @property
    def inputs(self) -> Inputs:
        return Inputs.of(history=max(member.inputs.history for member in self.members))

    def reseed_draws(self, seed: int | None) -> None:
        """Restart only the random numbers that choose the members, so that none of them is told this seed."""
        self._random = np.random.default_rng(check_seed(seed))

    def reseed(self, seed: int | None) -> bool:
        self.reseed_draws(seed)
        member_seeds = self._random.integers(2**63, size=len(self.members)).tolist()
        reseeded = [member.reseed(own_seed) for member, own_seed in zip(self.members, member_seeds, strict=True)]
        return all(reseeded)

    def _members_of(self, views: Views) -> Integers:
        """Return the number of each view's member, and draw one for a seat that has none yet."""
        drawn = self._drawn.read(views)
        is_new = drawn == _UNDRAWN
        drawn[is_new] = 1 + self._random.choice(len(self.members), is_new.sum(), p=self.chances)
        self._drawn.write(views.slot, drawn)
        return np.asarray(drawn[:, 0] - 1)

    def decide(self, views: Views) -> Integers:
        numbers = self._members_of(views)
        actions = np.empty(len(views), np.int64)
        for number in np.unique(numbers):
            indices = np.flatnonzero(numbers == number)
            try:
                actions[indices] = lend_part(views, indices, self.members[number].decide)
            except NoAnswerError as error:
                raise NoAnswerError(str(error), int(indices[error.index])) from None
        return actions

    def copy(self) -> Policy:
        copied = MixturePolicy([member.copy() for member in self.members], self.chances.tolist(), seed=0)
        copied.name = self.name
        return copied

    def digest(self) -> str | None:
        members = [(member.built_in_name, member.digest()) for member in self.members]
        if any(digest is None for _, digest in members):
            return None
        return hashlib.sha256(repr((members, self.chances.tolist())).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<mixture of {len(self.members)} agents>"


class MixtureAgent(BuiltInAgent, native=True):
    """What `mixture` returns."""
