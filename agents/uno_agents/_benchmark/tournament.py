"""A tournament from its entrants to its files."""

import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from uno_agents._arena.lift import shards
from uno_agents._benchmark.report.writing import write_results
from uno_agents._benchmark.run.players import MAX_ENTRANTS, Player
from uno_agents._benchmark.run.pools import Pool
from uno_agents._benchmark.run.schedule import Schedule
from uno_agents._benchmark.run.shards import Fault, Shard, Winners, package_version
from uno_agents._benchmark.run.store import Store
from uno_agents._benchmark.statistics.findings import Data, Findings
from uno_agents._benchmark.statistics.tally import new_tallies
from uno_agents._benchmark.suites import SETUPS, Suite, setup_seed
from uno_agents._policies.loading import load
from uno_env.encoding import ENV_VERSION

FORMAT = "uno-env-tournament"
VERSION = 1
_PROGRESS_SECONDS = 10


def _record_name(place: int) -> str:
    return f"fault-{place + 1}.json"


class Tournament:
    def __init__(self, suite: Suite, entrants: Mapping[str, Player], seed: int, out: Path) -> None:
        self._suite, self._entrants, self._seed, self._out = suite, entrants, seed, out
        opponents = {name: Player(name, "", load(name)) for name in suite.references + suite.held_out}
        self._players, self._matchups = opponents | dict(entrants), suite.matchups(list(entrants))

    def plan(self) -> Iterator[Shard]:
        for setup in self._suite.setups:
            seed, own = setup_seed(self._seed, setup), [one for one in self._matchups if one.setup == setup]
            for deals in shards(self._suite.games, SETUPS[setup].num_players, self._suite.games_at_once):
                for matchup in own:
                    players = tuple(self._players[name] for name in matchup.roles)
                    yield Shard(matchup, players, seed, deals, package_version())

    def play(self, pool: Pool) -> Data:
        store, tallies = Store(self._out / "shards"), new_tallies(self._matchups)
        faults: list[Data] = []
        for shard, outcome in self._with_progress(Schedule(self.plan(), pool, store)):
            if isinstance(outcome, Fault):
                faults.append(self._record(shard, outcome))
            else:
                tallies[shard.matchup.setup].add(shard.matchup, shard.deals, outcome)
        finishers = [name for name in self._entrants if all(fault["agent"] != name for fault in faults)]
        results = self._setting() | Findings(self._suite, tallies, finishers).data() | {"faults": faults}
        write_results(results, self._out)
        store.remove(self.plan())
        for earlier in {_record_name(place) for place in range(MAX_ENTRANTS)} - {fault["record"] for fault in faults}:
            (self._out / earlier).unlink(missing_ok=True)
        return results

    def _with_progress(self, schedule: Schedule) -> Iterator[tuple[Shard, Winners | Fault]]:
        total, played, told = self._suite.games * len(self._matchups), 0, time.monotonic()
        for shard, outcome in schedule:
            played += shard.games
            if time.monotonic() - told > _PROGRESS_SECONDS:
                print(f"Played {played:,} of about {total:,} games.", file=sys.stderr)
                told = time.monotonic()
            yield shard, outcome
        if schedule.resumed:
            print(f"Resumed: {schedule.resumed:,} shards came from an earlier run.", file=sys.stderr)

    def _record(self, shard: Shard, fault: Fault) -> Data:
        name = _record_name(list(self._entrants).index(fault.agent))
        fault.game.save(self._out / name)
        where = {"table": shard.matchup.setup, "seat": fault.game.seat, "phase": fault.game.phase}
        return {"agent": fault.agent, "reason": fault.reason, **where, "record": name}

    def _setting(self) -> Data:
        suite = self._suite
        return {
            "format": FORMAT,
            "version": VERSION,
            "package_version": package_version(),
            "env_version": ENV_VERSION,
            "suite": suite.data(),
            "seed": self._seed,
            "tables": {
                setup: {"seed": setup_seed(self._seed, setup), "rules": SETUPS[setup].options()}
                for setup in suite.setups
            },
            "entrants": {name: {"source": own.source, "digest": own.digest} for name, own in self._entrants.items()},
        }
