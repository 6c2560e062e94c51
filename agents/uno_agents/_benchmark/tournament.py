"""A tournament from its entrants to its files."""

import collections
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from uno_agents._arena.lift import shards
from uno_agents._arena.play import Outcomes
from uno_agents._arena.progress import Progress
from uno_agents._benchmark.report.writing import FILE_NAMES, write_results
from uno_agents._benchmark.run.players import MAX_ENTRANTS, Player
from uno_agents._benchmark.run.pools import Pool
from uno_agents._benchmark.run.schedule import Schedule
from uno_agents._benchmark.run.shards import Fault, Shard, package_version
from uno_agents._benchmark.run.store import Store
from uno_agents._benchmark.statistics.findings import Data, Findings
from uno_agents._benchmark.statistics.tally import new_tallies
from uno_agents._benchmark.suites import SETUPS, Suite, setup_seed
from uno_agents._policies.loading import load
from uno_env import Game
from uno_env._toolkit import claimed, first_free
from uno_env.encoding import ENV_VERSION

FORMAT = "uno-env-tournament"
VERSION = 1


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
                    yield Shard(matchup, players, seed, deals, package_version(), self._suite.playouts)

    def play(self, pool: Pool) -> Data:
        with claimed(self._out):
            return self._play(pool)

    def _play(self, pool: Pool) -> Data:
        store, tallies = Store(self._out / "shards"), new_tallies(self._matchups, self._suite.playouts > 0)
        faults: list[Data] = []
        usage: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
        records: dict[str, Game] = {}
        for shard, outcome in self._with_progress(Schedule(self.plan(), pool, store)):
            if isinstance(outcome, Fault):
                faults.append(self._described(shard, outcome))
                records[faults[-1]["record"]] = outcome.game
            else:
                tallies[shard.matchup.setup].add(shard.matchup, shard.deals, outcome)
                for name, own in zip(shard.matchup.roles, outcome.usage, strict=True):
                    usage[name].update(own)
        finishers = [name for name in self._entrants if all(fault["agent"] != name for fault in faults)]
        results = self._setting() | Findings(self._suite, tallies, finishers).data() | {"faults": faults}
        if used := {name: dict(usage[name]) for name in finishers if usage[name]}:
            results["usage"] = used
        self._set_earlier_results_aside()
        for name, game in records.items():
            game.save(self._out / name)
        write_results(results, self._out)
        store.remove(self.plan())
        return results

    def _set_earlier_results_aside(self) -> None:
        names = [*map(_record_name, range(MAX_ENTRANTS)), *FILE_NAMES]
        if found := [name for name in names if (self._out / name).is_file()]:
            folder = first_free(self._out / "earlier-{}", is_folder=True)
            for name in found:
                (self._out / name).rename(folder / name)
            print(f"The results that were in {self._out} are now in {folder}.", file=sys.stderr)

    def _with_progress(self, schedule: Schedule) -> Iterator[tuple[Shard, Outcomes | Fault]]:
        progress, played = Progress(self._suite.games * len(self._matchups), "games"), 0
        for shard, outcome in schedule:
            played += shard.games
            progress.tell(played)
            yield shard, outcome
        if schedule.resumed:
            print(f"Resumed: {schedule.resumed:,} shards came from an earlier run.", file=sys.stderr)

    def _described(self, shard: Shard, fault: Fault) -> Data:
        name = _record_name(list(self._entrants).index(fault.agent))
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
