"""A tournament from its entrants to its results."""

import itertools
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from uno_agents._benchmark.report.wording import shown
from uno_agents._benchmark.report.writing import FILE_NAMES, write_results
from uno_agents._benchmark.run.isolation import host
from uno_agents._benchmark.run.players import MAX_ENTRANTS, Entrant, entrant_of, name_entrants
from uno_agents._benchmark.run.pools import MAX_WORKERS, Pool, local_pool, ray_pool
from uno_agents._benchmark.run.schedule import Schedule
from uno_agents._benchmark.run.shards import Fault, Shard
from uno_agents._benchmark.statistics.comparing import mean_lift
from uno_agents._benchmark.statistics.findings import Findings
from uno_agents._benchmark.suites import SETUPS, Matchup, Suite, derived_seed, suite_named
from uno_agents._evaluation.digests import identity
from uno_agents._evaluation.lineup import shards, whole_laps
from uno_agents._evaluation.progress import Interrupted, progress_bar
from uno_agents._evaluation.scoring import check_playouts
from uno_agents._evaluation.statistics import Tally
from uno_agents._evaluation.store import Store, resumable
from uno_agents._policies.text import Usage
from uno_env import InputError
from uno_env._checks import check_integer, check_list, check_number, check_seed
from uno_env._files import PathLike, check_destination, set_aside
from uno_env._game.headers import header_of, package_version
from uno_env._seats.adapter import AgentLike

FORMAT, VERSION = "uno-env-tournament", 1
Data = dict[str, Any]


def _record_name(place: int) -> str:
    return f"fault-{place + 1}.json"


class _Tournament:
    def __init__(self, suite: Suite, entrants: Mapping[str, Entrant], store: Store) -> None:
        self._suite, self._entrants, self._store = suite, entrants, store
        self._matchups = suite.matchups(list(entrants))
        self._tallies: dict[Matchup, Tally] = {}
        self._faults: list[tuple[Matchup, Fault]] = []

    def _plan(self) -> Iterator[Shard]:
        """Every matchup's first shard comes before any second one, so that an early stop has a figure for all."""
        suite = self._suite
        everyone = {name: entrant_of(name, name) for name in suite.references + suite.held_out} | dict(self._entrants)
        sizes = [len(matchup.lineup) for matchup in self._matchups]
        runs = (shards(whole_laps(suite.games, players), players, suite.games_at_once) for players in sizes)
        for lap in itertools.zip_longest(*runs):
            for matchup, numbers in zip(self._matchups, lap, strict=True):
                if numbers is not None:
                    entrants, seed = tuple(everyone[name] for name in matchup.roles), matchup.seed(self._store.seed)
                    yield Shard(matchup, entrants, seed, numbers, package_version(), suite.playouts)

    def play(self, pool: Pool) -> Data:
        with progress_bar(self._suite.games * len(self._matchups), "games") as bar:
            try:
                for shard, outcome in Schedule(self._plan(), pool, self._store):
                    if isinstance(outcome, Fault):
                        self._faults.append((shard.matchup, outcome))
                    else:
                        before = self._tallies.get(shard.matchup)
                        self._tallies[shard.matchup] = outcome if before is None else before + outcome
                    bar.update(len(shard.numbers))
            except KeyboardInterrupt:
                raise self._interrupted() from None
        results = self._results()
        if (out := self._store.folder) is not None:
            set_aside(out, [*map(_record_name, range(MAX_ENTRANTS)), *FILE_NAMES])
            for described, (_, fault) in zip(results["faults"], self._faults, strict=True):
                fault.game.save(out / described["record"])
            write_results(results, out)
        return results

    def _finishers(self) -> list[str]:
        return [name for name in self._entrants if all(fault.agent != name for _, fault in self._faults)]

    def _interrupted(self) -> Interrupted:
        lines, scores = [f"Stopped. The scores so far, from seed {self._store.seed}:"], {}
        for name in self._finishers():
            scored = self._suite.columns(name)["score"]
            if begun := [matchup for matchup in scored if matchup in self._tallies]:
                scores[name] = dict(zip(("value", "interval"), mean_lift(self._tallies, begun), strict=True))
                games = sum(self._tallies[matchup].games for matchup in begun)
                lines.append(
                    f"{name}: {shown(scores[name])}, in {games:,} games of {len(begun)} of its {len(scored)} matchups"
                )
        return Interrupted("\n".join(lines), {"seed": self._store.seed, "scores": scores})

    def _results(self) -> Data:
        suite, seed, finishers = self._suite, self._store.seed, self._finishers()
        results = header_of(FORMAT, VERSION) | {
            "package_version": package_version(),
            "suite": suite.data(),
            "seed": seed,
        }
        results["tables"] = {
            setup: {"seed": derived_seed(seed, setup), "rules": SETUPS[setup].options()} for setup in suite.setups
        }
        results["entrants"] = {
            name: {"source": own.source, "digest": own.digest} for name, own in self._entrants.items()
        }
        results |= Findings(suite, self._tallies, finishers, seed).data()
        results["faults"] = [
            {"agent": fault.agent, "reason": fault.reason, "table": matchup.setup, "seat": fault.game.seat}
            | {"phase": fault.game.phase, "record": _record_name([*self._entrants].index(fault.agent))}
            for matchup, fault in self._faults
        ]
        usage = {name: Usage() for name in finishers}
        for matchup, tally in self._tallies.items():
            for name, own in zip(matchup.roles, tally.usage, strict=True):
                usage.get(name, Usage()).update(own)
        if used := {name: own for name, own in usage.items() if own}:
            results["usage"] = used
        return json.loads(json.dumps(results))  # type: ignore[no-any-return]


def tournament(
    agents: Mapping[str, AgentLike] | Sequence[PathLike],
    suite: str = "standard",
    games: int | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    workers: int = 1,
    *,
    ray: str | None = None,
    timeout: float = 60,
    method: str = "wins",
    playouts: int | None = None,
) -> dict[str, Any]:
    """Rate agents on a fixed, versioned suite. See docs/benchmark.md. Ctrl-C gives the scores so far.

    Args:
        agents: Up to 32 by name, each an agent or anything that `load` takes; or a list of texts that `load` takes. An
            object plays in this process. Any other can use workers, and users' code among them is isolated.
        suite: "standard", "quick", "small", "teams" or "variants".
        games: Of each matchup, in place of the suite's own number.
        seed: Names the deals, from 0 to 2**64 - 1. None draws one.
        out: A folder for the results and the report. The same call resumes a run that was killed there.
        workers: Processes on this machine. The results do not depend on it.
        ray: The address of a Ray cluster to play on instead: "auto", "HOST:PORT" or "ray://HOST:PORT".
        timeout: The seconds that one call of an isolated agent may take.
        method: "wins", or in the small suite "playouts", as for `evaluate`.
        playouts: The pairs of playouts for a move.

    Returns:
        What `results.json` holds. An entrant that misbehaves is left out, and is listed under `faults`.

    Raises:
        InputError: If an argument cannot be used, or an agent cannot be loaded.
    """
    chosen = suite_named(suite, games, check_playouts(method, playouts))
    timeout, workers = check_number("timeout", timeout, 0.1, 86_400), check_integer("workers", workers, 1, MAX_WORKERS)
    seed = seed if seed is None else check_seed(seed)
    out = out if out is None else check_destination(out, is_folder=True)
    if ray is not None and workers > 1:
        raise InputError("Ray uses all of the cluster's CPUs. Leave out --workers, or --ray.")
    pairs = (
        agents.items()
        if isinstance(agents, Mapping)
        else [
            (os.fspath(own) if isinstance(own, os.PathLike) else own, own)
            for own in check_list("agents", agents, 10**6)
        ]
    )
    try:
        entrants = {name: entrant_of(name, agent, timeout) for name, agent in name_entrants([*pairs]).items()}
        if workers > 1 or ray is not None:
            host().stop()  # Each worker starts its own.
        setting = chosen.data(), [(name, identity(own.source, own.digest)) for name, own in entrants.items()]
        with local_pool(workers) if ray is None else ray_pool(ray) as pool, resumable(out, setting, seed) as store:
            return _Tournament(chosen, entrants, store).play(pool)
    finally:
        host().stop()
