"""Agents that play new games, as the source of a dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_agents._apps.dataset.played import Played
from uno_agents._evaluation.digests import files_named, fingerprint_of, identity
from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.notes import Notes
from uno_agents._evaluation.playing import seat_agents
from uno_agents._evaluation.recording import labels_of
from uno_env import InputError, Rules
from uno_env._checks import check_integer, check_list, check_seed
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seed
from uno_env._jit.intrinsics import signed
from uno_env._seats.adapter import AgentLike

MAX_GAMES = 100_000_000
_DATASET_STREAM = -7  # So that no dataset has the deals on which an agent is measured.
Data = dict[str, Any]


class Agents:
    """Numbered games between agents that fill the seats in turn. Call `setting` before `play`."""

    def __init__(self, agents: Sequence[AgentLike], rules: Rules, games: int, seed: int | None) -> None:
        if len(check_list("agents", agents, MAX_PLAYERS)) > rules.num_players:
            raise InputError(
                f"There are {len(agents)} agents for {rules.num_players} seats. Name fewer, or raise --players."
            )
        self.games = check_integer("--games", games, 1, MAX_GAMES)
        self._given_seed = None if seed is None else check_seed(seed)
        policies, self._order = seat_agents(agents)
        order_in_all_seats = np.resize(self._order, rules.num_players).tolist()
        self._lineup = Lineup(rules, policies, order_in_all_seats, seed=0)
        self._labels = labels_of(policies)
        self._file_digests: dict[str, list[bytes]] = {}  # By each path that an agent reads while it plays.

    def setting(self, kept: Sequence[Data]) -> Data:
        """Settle the seed, given the parts that an earlier run left, and return all that the games depend on."""
        if self._given_seed is None and kept and "seed" in kept[0]:
            seed = check_seed(int(kept[0]["seed"]))
        else:
            seed = check_seed(self._given_seed)
        self._lineup = self._lineup._replace(seed=game_seed(signed(seed), _DATASET_STREAM, 0))

        fingerprints = [fingerprint_of(policy) for policy in self._lineup.policies]
        digests = []
        for fingerprint in fingerprints:
            _, digest = identity("", fingerprint.digest)
            digests.append(digest)
            for path in fingerprint.files:
                self._file_digests[path] = list(files_named([path]))
        return {
            "rules": self._lineup.rules.options(),
            "seed": str(seed),
            "agents": [self._labels[number] for number in self._order],
            "digests": [digests[number] for number in self._order],
        }

    def about(self, numbers: range) -> Data:
        """Return what a part with these games says of itself beyond the setting, which is nothing."""
        return {}

    def play(self, numbers: range) -> list[Played]:
        """Play these games, and refuse them if a file that an agent reads has changed since `setting`."""
        batch = self._lineup.play(numbers)
        for path, digests in self._file_digests.items():
            if list(files_named([path])) != digests:
                raise InputError(
                    f"An agent reads {path}, which has changed. The dataset keeps its first {numbers.start:,} games. "
                    "Put the file back and run this again, or give another --out."
                )
        played = []
        for row, seating in enumerate(self._lineup.seated(numbers)):
            notes = Notes([self._labels[number] for number in seating], {})
            played.append(Played(numbers[row], batch.game(row), notes))
        return played
