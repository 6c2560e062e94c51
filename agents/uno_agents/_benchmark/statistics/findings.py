"""The figures of results.json, from a tournament's tallies."""

import itertools
from collections.abc import Sequence
from typing import Any

from uno_agents._benchmark.statistics.comparing import Tallies, difference, find_cycles, mean_lift, more_games
from uno_agents._benchmark.statistics.rating import fit_ratings
from uno_agents._benchmark.suites import ANCHOR, Matchup, Suite, alone

Data = dict[str, Any]
ALL_SETUPS = "all tables"


def _figure(value: float, interval: tuple[float, float], digits: int = 4) -> Data:
    return {"value": round(value, digits) + 0.0, "interval": [round(end, digits) + 0.0 for end in interval]}


class Findings:
    def __init__(self, suite: Suite, tallies: Tallies, entrants: Sequence[str], seed: int) -> None:
        """`entrants` are those that played every game. The tallies' other matchups are ignored."""
        self._suite, self._tallies, self._matchups = suite, tallies, suite.matchups(entrants)
        self._seed = seed
        self._ranked = sorted(entrants, key=lambda name: -round(difference(tallies, self._scored(name)).value, 9))

    def data(self) -> Data:
        fitted = fit_ratings(self._tallies, self._matchups, ANCHOR) if self._ranked else {}
        ratings = {name: _figure(rating.value, rating.interval, 1) for name, rating in fitted.items()}
        rivals = [] if self._suite.alone_only else self._ranked
        return {
            "leaderboard": [self._standing(name) | {"rating": ratings[name]} for name in self._ranked],
            "reference_ratings": {name: rating for name, rating in ratings.items() if name not in self._ranked},
            "differences": [self._compared(*pair) for pair in itertools.combinations(self._ranked, 2)],
            "head_to_head": self._head_to_head(),
            "cycles": self._cycles(rivals) if len(rivals) > 2 else [],
            "matchups": [self._played(matchup) for matchup in self._matchups],
        }

    def _scored(self, agent: str) -> list[Matchup]:
        return self._suite.columns(agent)["score"]

    def _mean(self, matchups: Sequence[Matchup]) -> Data | None:
        return _figure(*mean_lift(self._tallies, matchups)) if matchups else None

    def _games(self, matchups: Sequence[Matchup]) -> int:
        return sum(self._tallies[matchup].games for matchup in matchups)

    def _standing(self, agent: str) -> Data:
        suite, played = self._suite, self._suite.among(agent, self._suite.references)
        figures = {name: self._mean(matchups) for name, matchups in suite.columns(agent).items()}
        return {
            "agent": agent,
            "score": figures.pop("score"),
            "games": self._games(self._scored(agent)),
            **figures,
            "tables": {setup: self._mean([own for own in played if own.setup == setup]) for setup in suite.setups},
        }

    def _compared(self, first: str, second: str) -> Data:
        gap = difference(self._tallies, self._scored(first), self._scored(second))
        ahead = gap.value > gap.margin()
        more = None if ahead else more_games(gap, self._games(self._scored(first)))
        verdict = (
            "cannot tell; their scores are equal"
            if more is None
            else f"cannot tell; about {more:,} more games would settle it"
        )
        words = {"ahead": ahead, "more_games": more, "verdict": f"{first} is ahead" if ahead else verdict}
        return {"first": first, "second": second, **_figure(gap.value, gap.interval), **words}

    def _head_to_head(self) -> list[Data]:
        played, suite = set(self._matchups), self._suite
        everyone = dict.fromkeys([*self._ranked, *suite.references, *suite.held_out])
        return [
            {"agent": agent, "among": among, **_figure(*mean_lift(self._tallies, suite.among(agent, [among])))}
            for agent, among in itertools.product(everyone, repeat=2)
            if alone(suite.setups[0], agent, among) in played
        ]

    def _cycles(self, agents: Sequence[str]) -> list[Data]:
        scopes = {ALL_SETUPS: self._suite.setups} | {setup: (setup,) for setup in self._suite.setups}
        return [
            {"table": scope, "agents": cycle}
            for scope, setups in scopes.items()
            for cycle in find_cycles(self._tallies, setups, agents)
        ]

    def _played(self, matchup: Matchup) -> Data:
        lift = self._tallies[matchup].lift(matchup.teams, matchup.seed(self._seed), self._suite.playouts > 0)
        among = matchup.others if len(set(matchup.others)) > 1 else matchup.others[:1]
        setting = {"table": matchup.setup, "agent": matchup.agent, "among": list(among)}
        setting |= {"partner": matchup.partner} if matchup.partner else {}
        counts = {"games": lift.games, "wins": lift.wins, "cut_off": lift.cut_off, "seed": lift.seed}
        return setting | _figure(lift.lift, lift.interval) | counts
