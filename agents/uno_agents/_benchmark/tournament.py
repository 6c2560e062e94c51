"""A tournament from its entrants to its results."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from uno_agents._benchmark.report.wording import shown
from uno_agents._benchmark.report.writing import FILE_NAMES, write_results
from uno_agents._benchmark.run.entrants import MAX_ENTRANTS, entrant_of, name_entrants
from uno_agents._benchmark.run.isolation import stop_hosts
from uno_agents._benchmark.run.job import MatchupsJob
from uno_agents._benchmark.run.pools import MAX_WORKERS, local_pool, ray_pool
from uno_agents._benchmark.run.shards import Fault
from uno_agents._benchmark.statistics.comparing import mean_lift
from uno_agents._benchmark.statistics.findings import Findings
from uno_agents._benchmark.suites import SETUPS, Matchup, derived_seed, suite_named
from uno_agents._evaluation.digests import identity
from uno_agents._evaluation.progress import Interrupted
from uno_agents._evaluation.runner import run_shards
from uno_agents._evaluation.scoring import check_playouts
from uno_agents._evaluation.store import resumable
from uno_agents._loading.agents import BUILT_IN
from uno_agents._loading.names import split_settings
from uno_agents._policies.text import Usage
from uno_env import InputError
from uno_env._checks import check_integer, check_list, check_number, check_seed
from uno_env._files import PathLike, check_destination, set_aside
from uno_env._game.headers import header_of, package_version
from uno_env._seats.adapter import AgentLike

FORMAT = "uno-env-tournament"
VERSION = 2
Data = dict[str, Any]


def _record_name(place: int) -> str:
    """Return the name of the record of a fault by the entrant in this place, counting from 0."""
    return f"fault-{place + 1}.json"


class _Tournament(MatchupsJob):
    """Reports on the matchups played: in short after Ctrl-C, and in full at the end."""

    def interrupted(self) -> Interrupted:
        lines = [f"Stopped. The scores so far, from seed {self.seed}:"]
        scores = {}
        for name in self.finishers():
            scored = self.suite.columns(name)["score"]
            begun = [matchup for matchup in scored if matchup in self.tallies and self.tallies[matchup].blocks > 1]
            if not begun:
                continue
            value, interval = mean_lift(self.tallies, begun)
            scores[name] = {"value": value, "interval": interval}
            games = sum(self.tallies[matchup].games for matchup in begun)
            lines.append(
                f"{name}: {shown(scores[name])}, in {games:,} games so far, from {len(begun)} of the "
                f"{len(scored)} matchups that its score comes from"
            )
        return Interrupted("\n".join(lines), {"seed": self.seed, "scores": scores})

    def results(self) -> Data:
        """Return what `results.json` holds."""
        results = header_of(FORMAT, VERSION)
        results["package_version"] = package_version()
        results["suite"] = self.suite.data()
        results["seed"] = self.seed
        results["tables"] = {
            setup: {"seed": derived_seed(self.seed, setup), "rules": SETUPS[setup].options()}
            for setup in self.suite.setups
        }
        results["entrants"] = {
            name: {"source": entrant.source, "digest": entrant.digest} for name, entrant in self.entrants.items()
        }
        results["descriptions"] = self._descriptions()
        results["unpaired"] = self.unpaired
        results |= Findings(self.suite, self.tallies, self.finishers(), self.seeds).data()
        results["faults"] = [self._fault_data(matchup, fault) for matchup, fault in self.faults]
        usage = self._usage()
        if usage:
            results["usage"] = usage
        as_in_the_file: Data = json.loads(json.dumps(results))  # With lists in place of tuples.
        return as_in_the_file

    def write(self, results: Data, out: Path) -> None:
        """Write the results and the record of each fault, setting aside the files of any earlier tournament."""
        record_names = [_record_name(place) for place in range(MAX_ENTRANTS)]
        set_aside(out, [*record_names, *FILE_NAMES])
        for _, fault in self.faults:
            fault.game.save(out / self._record_of(fault))
        write_results(results, out)

    def _descriptions(self) -> dict[str, str]:
        """Return a line on each entrant and opponent that is a built-in agent, with whatever settings."""
        sources = {name: split_settings(entrant.source)[0] for name, entrant in self.entrants.items()}
        sources |= {name: name for name in self.suite.opponents}
        return {name: BUILT_IN[source] for name, source in sources.items() if source in BUILT_IN}

    def _record_of(self, fault: Fault) -> str:
        return _record_name(list(self.entrants).index(fault.agent))

    def _fault_data(self, matchup: Matchup, fault: Fault) -> Data:
        return {
            "agent": fault.agent,
            "reason": fault.reason,
            "table": matchup.setup,
            "seat": fault.game.seat,
            "phase": fault.game.phase,
            "record": self._record_of(fault),
        }

    def _usage(self) -> dict[str, Usage]:
        """Return what the calls to a language model came to, for each finisher that made any."""
        totals = {name: Usage() for name in self.finishers()}
        for matchup, tally in self.tallies.items():
            for name, usage in zip(matchup.roles, tally.usage, strict=True):
                if name in totals:
                    totals[name].update(usage)
        return {name: total for name, total in totals.items() if total}


def _names_and_agents(agents: Mapping[str, AgentLike] | Sequence[PathLike]) -> list[tuple[Any, AgentLike]]:
    """Pair each agent with its name. In a list, an agent is named by its own text."""
    if isinstance(agents, Mapping):
        return list(agents.items())
    listed = check_list("agents", agents, 10**6)
    return [(os.fspath(agent) if isinstance(agent, os.PathLike) else agent, agent) for agent in listed]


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
        suite: "standard", "quick", "small", "teams", "variants" or "adaptation".
        games: Of each matchup, in place of the suite's own numbers.
        seed: Decides the deals, from 0 to 2**64 - 1. None draws one.
        out: A folder for the results and the report. The same call resumes a run that was killed there.
        workers: Processes on this machine. The results do not depend on it.
        ray: The address of a Ray cluster to play on instead: "auto", "HOST:PORT" or "ray://HOST:PORT".
        timeout: The seconds that one call of an isolated agent may take.
        method: "wins", or in the small suite "playouts", as for `evaluate`.
        playouts: The pairs of rollouts for a move.

    Returns:
        What `results.json` holds. An agent that fails is left out, and is listed under `faults`.

    Raises:
        InputError: If an argument cannot be used, or an agent cannot be loaded.
    """
    chosen_suite = suite_named(suite, games, check_playouts(method, playouts))
    timeout = check_number("timeout", timeout, 0.1, 86_400)
    workers = check_integer("workers", workers, 1, MAX_WORKERS)
    if seed is not None:
        seed = check_seed(seed)
    if out is not None:
        out = check_destination(out, is_folder=True)
    if ray is not None and workers > 1:
        raise InputError("Ray uses all of the cluster's CPUs. Leave out --workers, or --ray.")
    named = name_entrants(_names_and_agents(agents), chosen_suite.opponents)
    try:
        entrants = {name: entrant_of(name, agent, timeout) for name, agent in named.items()}
        if workers > 1 or ray is not None:
            stop_hosts()  # Each worker starts its own.
        identities = [(name, identity(entrant.source, entrant.digest)) for name, entrant in entrants.items()]
        setting = [chosen_suite.data(), identities]
        open_pool = local_pool(workers) if ray is None else ray_pool(ray)
        with open_pool as pool, resumable(out, setting, seed) as store:
            job = _Tournament(chosen_suite, entrants, store.seed)
            all_games = sum(chosen_suite.games_of(matchup) for matchup in job.matchups)
            run_shards(job, all_games, store, pool)
            results = job.results()
            if store.folder is not None:
                job.write(results, store.folder)
            return results
    finally:
        stop_hosts()
