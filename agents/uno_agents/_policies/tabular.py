"""A policy for one small game, with a probability for each move of each information state, and its file."""

from typing import Any

import numpy as np

from uno_agents._policies.archives import read_arrays, write_arrays
from uno_agents._policies.inputs import sampled
from uno_env import InputError, Rules
from uno_env._seats.views import Views
from uno_env._checks import check_seed
from uno_env._jit.decorators import DoubleRows
from uno_env._jit.decorators import Integers
from uno_env._files import PathLike
from uno_env._game.rules import rules_from

FORMAT = "uno-env-policy"
VERSION = 1
MAX_BYTES = 1_000_000_000


class TabularAgent:
    """`keys` rise, and the state with each has `sizes` moves, whose `odds` follow those of the state before."""

    def __init__(self, rules: Rules, keys: Integers, sizes: Any, odds: Any, seed: int | None = 0) -> None:
        self.rules, self._keys, self._sizes, self.weights = rules, keys, sizes, odds
        self._firsts = np.cumsum(sizes, dtype=np.int64) - sizes
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(check_seed(seed))

    def odds_of(self, keys: Integers, sizes: Integers) -> tuple[Any, Any]:
        """The probabilities of these states' moves, one state's after another's, and which states it knows."""
        rows = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        known = (self._keys[rows] == keys) & (self._sizes[rows] == sizes)
        places = (self._firsts[rows] - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(sizes.sum())
        return np.where(known.repeat(sizes), self.weights.take(places, mode="clip"), 1), known

    def probabilities(self, views: Views) -> DoubleRows:
        sizes, out = views.action_mask.sum(axis=1, dtype=np.int64), np.zeros(views.action_mask.shape)
        out[views.action_mask > 0], known = self.odds_of(views.information_state, sizes)
        setups = {id(rules): rules for rules in views.rules}.values()
        if not (known | (sizes == 1)).all() or any(rules != self.rules for rules in setups):
            raise InputError("A solved policy knows only whole games under its own rules. Give those with --rules.")
        return np.asarray(out / out.sum(axis=1, keepdims=True))

    def decide(self, views: Views) -> Integers:
        return sampled(self.probabilities(views), self._random)

    def save(self, path: PathLike) -> None:
        arrays = {"keys": self._keys, "sizes": self._sizes.astype(np.uint8), "odds": self.weights.astype(np.float32)}
        write_arrays(path, FORMAT, VERSION, {"rules": self.rules.options()}, arrays)

    @classmethod
    def load(cls, path: PathLike, seed: int) -> "TabularAgent":
        def made(about: dict[str, Any], stored: dict[str, Any]) -> TabularAgent:
            keys, sizes, odds = stored["keys"], stored["sizes"], stored["odds"]
            if not len(keys) or keys.shape != sizes.shape or odds.shape != (sizes.sum(),) or not (odds >= 0).all():
                raise ValueError("its arrays do not fit each other")
            return cls(rules_from(about["rules"]), keys, sizes, odds, seed)

        return read_arrays(path, "policy", FORMAT, VERSION, MAX_BYTES, made)

    def __repr__(self) -> str:
        return f"<solved policy for {len(self._keys):,} information states>"
