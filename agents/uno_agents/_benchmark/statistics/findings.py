"""The figures of results.json, from a tournament's tallies."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from uno_agents._benchmark.bounds import bounds_with
from uno_agents._benchmark.statistics.comparing import Tallies, difference, find_cycles, mean_lift, more_games
from uno_agents._benchmark.statistics.rating import fit_ratings
from uno_agents._benchmark.suites import ANCHOR, Matchup, Suite

Data = dict[str, Any]
ALL_SETUPS = "all tables"


def _figure(value: float, interval: tuple[float, float], digits: int = 4) -> Data:
    """Return a value and its interval, rounded. Adding 0.0 turns -0.0 into 0.0."""
    return {"value": round(value, digits) + 0.0, "interval": [round(end, digits) + 0.0 for end in interval]}


class Findings:
    """Works out the figures for `entrants`, which played every game. The tallies' other matchups are ignored."""

    def __init__(self, suite: Suite, tallies: Tallies, entrants: Sequence[str], seeds: Mapping[Matchup, int]) -> None:
        self._suite = suite
        self._tallies = tallies
        self._matchups = suite.matchups(entrants)
        self._seeds = seeds
        scores = {name: round(difference(tallies, self._scored(name)).value, 9) for name in entrants}
        self._ranked = sorted(entrants, key=lambda name: -scores[name])

    def data(self) -> Data:
        is_rated = self._ranked and ANCHOR in self._suite.references
        fitted = fit_ratings(self._tallies, self._matchups, ANCHOR) if is_rated else {}
        ratings = {name: _figure(rating.value, rating.interval, 1) for name, rating in fitted.items()}
        rivals = [] if self._suite.alone_only else self._ranked
        return {
            "leaderboard": [self._standing(name) | {"rating": ratings.get(name)} for name in self._ranked],
            "reference_ratings": {name: rating for name, rating in ratings.items() if name not in self._ranked},
            "differences": [self._compared(first, second) for first, second in itertools.combinations(self._ranked, 2)],
            "head_to_head": self._head_to_head(),
            "cycles": self._cycles(rivals) if len(rivals) > 2 else [],
            "matchups": [self._played(matchup) for matchup in self._matchups],
        }

    def _scored(self, agent: str) -> list[Matchup]:
        return self._suite.scored(agent)

    def _mean(self, matchups: Sequence[Matchup]) -> Data | None:
        """Return the mean lift of some matchups as a figure, or None if there are none."""
        if not matchups:
            return None
        value, interval = mean_lift(self._tallies, matchups)
        return _figure(value, interval)

    def _games(self, matchups: Sequence[Matchup]) -> int:
        return sum(self._tallies[matchup].games for matchup in matchups)

    def _worst(self, agent: str) -> Data | None:
        """Return the agent's lowest mean lift among any one reference, and that reference's name."""
        figures = []
        for reference in self._suite.references:
            value, interval = mean_lift(self._tallies, self._suite.among(agent, [reference]))
            figures.append(_figure(value, interval) | {"among": reference})
        return min(figures, key=lambda figure: figure["value"], default=None)

    def _standing(self, agent: str) -> Data:
        """Return an agent's row of the leaderboard, without its rating."""
        suite = self._suite
        figures = {name: self._mean(matchups) for name, matchups in suite.columns(agent).items()}
        score = figures.pop("score")
        by_setup = {setup: self._mean([suite.scored_in(setup, agent)]) for setup in suite.setups}
        return {
            "agent": agent,
            "score": score,
            "games": self._games(self._scored(agent)),
            "worst": self._worst(agent),
            **figures,
            "tables": by_setup,
        }

    def _compared(self, first: str, second: str) -> Data:
        """Return the difference between two agents' scores, of which the first is no lower, and the verdict on it."""
        gap = difference(self._tallies, self._scored(first), self._scored(second))
        is_ahead = gap.value > gap.margin()
        games_needed = None if is_ahead else more_games(gap, self._games(self._scored(first)))
        if is_ahead:
            verdict = f"{first} is ahead"
        elif games_needed is None:
            verdict = "cannot tell; their scores are equal"
        else:
            verdict = f"cannot tell; about {games_needed:,} more games would settle it"
        return {
            "first": first,
            "second": second,
            **_figure(gap.value, gap.interval),
            "ahead": is_ahead,
            "more_games": games_needed,
            "verdict": verdict,
        }

    def _head_to_head(self) -> list[Data]:
        """Return each agent's mean lift alone among each other that it met."""
        suite = self._suite
        played = set(self._matchups)
        everyone = dict.fromkeys([*self._ranked, *suite.opponents])
        cells = []
        for agent, among in itertools.product(everyone, repeat=2):
            matchups = suite.among(agent, [among])
            if played.issuperset(matchups):
                value, interval = mean_lift(self._tallies, matchups)
                cells.append({"agent": agent, "among": among, **_figure(value, interval)})
        return cells

    def _cycles(self, agents: Sequence[str]) -> list[Data]:
        scopes = {ALL_SETUPS: self._suite.setups} | {setup: (setup,) for setup in self._suite.setups}
        return [
            {"table": scope, "agents": cycle}
            for scope, setups in scopes.items()
            for cycle in find_cycles(self._tallies, setups, agents)
        ]

    def _played(self, matchup: Matchup) -> Data:
        """Return one matchup's row: who played, and the agent's lift."""
        lift = self._tallies[matchup].lift(matchup.teams, self._seeds[matchup], self._suite.playouts > 0)
        among = matchup.others if len(set(matchup.others)) > 1 else matchup.others[:1]
        setting = {"table": matchup.setup, "agent": matchup.agent, "among": list(among)}
        if matchup.partner:
            setting["partner"] = matchup.partner
        counts = {"games": lift.games, "wins": lift.wins, "cut_off": lift.cut_off, "seed": lift.seed}
        row = setting | _figure(lift.lift, lift.interval) | counts
        if lift.by_round:
            row["by_round"] = [_figure(in_round.lift, in_round.interval) for in_round in lift.by_round]
            row |= bounds_with(matchup.partner or matchup.others[0])
        return row
