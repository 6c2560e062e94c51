"""Making a dataset, from agents or from records."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from uno_agents._apps.dataset.records import Records
from uno_agents._evaluation.digests import files_named, fingerprint_of, identity
from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.notes import Notes
from uno_agents._evaluation.playing import seat_agents
from uno_agents._evaluation.recording import labels_of
from uno_env import InputError, Rules
from uno_env._checks import check_integer, check_list, check_seed, needs_extra
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.rng import game_seed
from uno_env._files import PathLike, check_destination, claimed
from uno_env._game.rules import check_rules, rules_from
from uno_env._jit.intrinsics import signed
from uno_env._seats.adapter import AgentLike

MAX_GAMES = 100_000_000
MAX_STORED_EVENTS = 1024
_DATASET_STREAM = -7  # So that no dataset has the deals on which an agent is measured.
Data = dict[str, Any]


class _Agents:
    def __init__(self, agents: Sequence[AgentLike], rules: Rules, games: int, seed: int | None) -> None:
        if len(check_list("agents", agents, MAX_PLAYERS)) > rules.num_players:
            raise InputError(
                f"There are {len(agents)} agents for {rules.num_players} seats. Name fewer, or raise --players."
            )
        self.games = check_integer("--games", games, 1, MAX_GAMES)
        self._seed = seed if seed is None else check_seed(seed)
        players, self._order = seat_agents(agents)
        self._lineup = Lineup(rules, players, np.resize(self._order, rules.num_players).tolist(), 0)
        self._labels = labels_of(players)
        self._files_read: dict[str, list[bytes]] = {}

    def setting(self, kept: Sequence[Data]) -> Data:
        seed = check_seed(int(kept[0]["seed"]) if self._seed is None and kept and "seed" in kept[0] else self._seed)
        self._lineup = lineup = self._lineup._replace(seed=game_seed(signed(seed), _DATASET_STREAM, 0))
        fingerprints = [fingerprint_of(player) for player in lineup.players]
        self._files_read = {path: [*files_named([path])] for _, paths in fingerprints for path in paths}
        digests = [identity("", fingerprint.digest)[1] for fingerprint in fingerprints]
        agents = {
            "agents": [self._labels[number] for number in self._order],
            "digests": [digests[number] for number in self._order],
        }
        return {"rules": lineup.rules.options(), "seed": str(seed), **agents}

    def about(self, numbers: range) -> Data:
        return {}

    def play(self, numbers: range) -> list[tuple[Any, ...]]:
        played, seated = self._lineup.play(numbers), self._lineup.seated(numbers)
        for path, contents in self._files_read.items():
            if [*files_named([path])] != contents:
                raise InputError(
                    f"An agent reads {path}, which has changed. The dataset keeps its first {numbers.start:,} games. "
                    "Put the file back and run this again, or give another --out."
                )
        return [
            (number, played.game(row), Notes([self._labels[own] for own in seated[row]], {}))
            for row, number in enumerate(numbers)
        ]


def _differences(part: Data, setting: Data) -> list[str]:
    """Rules are compared as rules, since a later release may have more options."""
    part = part | {"rules": rules_from(part["rules"]).options()} if "rules" in part else part
    return [name for name in setting if part.get(name) != setting[name]]


def dataset(
    agents: Sequence[AgentLike] | None,
    out: PathLike,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int | None = None,
    history: int = 64,
    *,
    records: Sequence[PathLike] | PathLike | None = None,
) -> dict[str, Any]:
    """Write games as Parquet files, with a row for each choice. See docs/datasets.md. This needs the `dataset` extra.

    Args:
        agents: They fill the seats in turn. Each is an agent, or anything that `load` takes.
        out: A folder. The same call completes a dataset that is there, and more games extend it.
        rules: A `Rules` object, or None for the defaults.
        games: Up to 100 million. None is 1,000.
        seed: Names the deals, from 0 to 2**64 - 1. None keeps that of the dataset in `out`, or else draws one.
        history: The rows of events for each choice, up to 1,024.
        records: In place of agents: saved games, or folders of them.

    Returns:
        The folder as `out`, its `games` and `rows`, and the setting that made them, with the `seed`. For records,
        `left_out` has the reason for each file that was not used.

    Raises:
        InputError: If an argument cannot be used, or the folder holds another dataset.
    """
    history, out = check_integer("--history", history, 0, MAX_STORED_EVENTS), check_destination(out, is_folder=True)
    if bool(agents) == bool(records):
        raise InputError("Name the agents that are to play, or give --records, but not both.")
    if records and (rules, games, seed) != (None, None, None):
        raise InputError(
            "Records have their own rules and deals. Leave out --rules, --edition, --players, --games and --seed."
        )
    try:
        from uno_agents._apps.dataset import rows, store
    except ImportError as error:
        raise InputError(f"Writing a dataset {needs_extra('dataset')} ({error})") from None
    source: _Agents | Records
    if records:
        source = Records([records] if isinstance(records, str | os.PathLike) else records)
    else:
        source = _Agents(agents or (), check_rules(rules), 1000 if games is None else games, seed)
    left_out = {"left_out": source.left_out} if isinstance(source, Records) else {}

    def play(numbers: range) -> list[rows.Played]:
        return [rows.Played(*fields) for fields in source.play(numbers)]

    with claimed(out):
        kept = store.parts_in(out, source.games)
        setting = source.setting([*kept.values()]) | {"history": history}
        for path, part in kept.items():
            if others := _differences(part, setting):
                raise InputError(
                    f"{path} is of another dataset, which differs in {', '.join(others)}. Give another --out."
                )
        total = store.write_parts(out, kept, source.games, lambda numbers: setting | source.about(numbers), play)
    return {"out": str(out), "games": source.games, "rows": total} | setting | left_out
