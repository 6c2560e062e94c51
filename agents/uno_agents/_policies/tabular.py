"""A policy for one small game, with a probability for each move of each information state, and its file."""

import hashlib
from typing import Any

import numpy as np

from uno_agents._policies.agents import BuiltInAgent
from uno_agents._policies.archives import read_arrays, write_arrays
from uno_agents._policies.masks import sample_actions
from uno_env import InputError, Rules
from uno_env._checks import check_seed
from uno_env._files import PathLike
from uno_env._game.rules import rules_from
from uno_env._jit.decorators import DoubleRows, Integers
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views

FORMAT = "uno-env-policy"
VERSION = 1
MAX_BYTES = 1_000_000_000


class TabularPolicy(Policy):
    """A table of probabilities.

    Args:
        rules: Those of the one game that it knows.
        keys: The key of each information state, in rising order.
        sizes: The number of legal moves in each.
        probabilities: Of all those moves, one state's after another's.
        seed: For its random numbers.
    """

    reads_views = True
    has_distribution = True

    def __init__(self, rules: Rules, keys: Integers, sizes: Any, probabilities: Any, seed: int | None = 0) -> None:
        self.rules = rules
        self.keys = keys
        self.sizes = sizes
        self.probabilities = probabilities
        self._starts = np.cumsum(sizes, dtype=np.int64) - sizes
        self.reseed(seed)

    def reseed(self, seed: int | None) -> bool:
        self._random = np.random.default_rng(check_seed(seed))
        return True

    def look_up(self, keys: Integers, sizes: Integers) -> tuple[Any, Any]:
        """Return the probabilities of these states' moves, one state's after another's, and which states it knows.

        Each move of a state that it does not know gets 1.
        """
        rows = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        is_known = (self.keys[rows] == keys) & (self.sizes[rows] == sizes)
        starts_in_result = sizes.cumsum() - sizes
        places = (self._starts[rows] - starts_in_result).repeat(sizes) + np.arange(sizes.sum())
        return np.where(is_known.repeat(sizes), self.probabilities.take(places, mode="clip"), 1), is_known

    def distribution_of(self, views: Views) -> DoubleRows:
        sizes = views.action_mask.sum(axis=1, dtype=np.int64)
        found, is_known = self.look_up(views.information_state, sizes)
        setups = {id(rules): rules for rules in views.rules}.values()
        if not (is_known | (sizes == 1)).all() or any(rules != self.rules for rules in setups):
            raise InputError("A solved policy knows only whole games under its own rules. Give those with --rules.")
        probabilities = np.zeros(views.action_mask.shape)
        probabilities[views.action_mask > 0] = found
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def decide(self, views: Views) -> Integers:
        return sample_actions(self.distribution_of(views), self._random)

    def digest(self) -> str:
        return hashlib.sha256(self.probabilities.tobytes()).hexdigest()

    def __repr__(self) -> str:
        return f"<solved policy for {len(self.keys):,} information states>"


class TabularAgent(BuiltInAgent, native=True):
    """What the solver gives, and what `load` returns for its file."""

    _policy: TabularPolicy

    @property
    def rules(self) -> Rules:
        """The rules of the one game that it knows."""
        return self._policy.rules

    def probabilities(self, views: Views) -> DoubleRows:
        """The probability that it plays each action, as `float64` of shape `(views, 89)`.

        Args:
            views: The decisions.
        """
        return self._policy.distribution_of(views)

    def save(self, path: PathLike) -> None:
        """Write a file that `load` reads.

        Args:
            path: The file.
        """
        policy = self._policy
        arrays = {
            "keys": policy.keys,
            "sizes": policy.sizes.astype(np.uint8),
            "odds": policy.probabilities.astype(np.float32),
        }
        write_arrays(path, FORMAT, VERSION, {"rules": policy.rules.options()}, arrays)


def load_tabular(path: PathLike, seed: int) -> TabularAgent:
    def make(about: dict[str, Any], stored: dict[str, Any]) -> TabularAgent:
        keys = stored["keys"]
        sizes = stored["sizes"]
        probabilities = stored["odds"]
        shapes_fit = len(keys) and keys.shape == sizes.shape and probabilities.shape == (sizes.sum(),)
        if not shapes_fit or not (probabilities >= 0).all():
            raise ValueError("its arrays do not fit each other")
        return TabularAgent(TabularPolicy(rules_from(about["rules"]), keys, sizes, probabilities, seed))

    return read_arrays(path, "policy", FORMAT, VERSION, MAX_BYTES, make)
