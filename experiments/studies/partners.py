"""What are a partner and a signal worth? The lift of a pair, among pairs that do without."""

from typing import Any

from matplotlib.figure import Figure
from study import Estimate, Row, plot_intervals, run

import uno_agents
from uno_env import Rules, encoding

TABLES = (("classic", 4), ("party-2022", 6), ("party-2022", 8))


class Stranger:
    """`heuristic`, given no context, so that it does not know who its partner is."""

    def __init__(self) -> None:
        self._heuristic = uno_agents.load("heuristic")

    def reseed(self, seed: int) -> None:
        self._heuristic.reseed(seed)

    def act(self, observations: Any, action_masks: Any) -> Any:
        return self._heuristic.act(observations[:, : encoding.OBSERVATION_SIZE], action_masks)


def lift_of_pair(agent: Any, against: Any, rules: Rules, games: int, seed: int) -> Estimate:
    lift = uno_agents.evaluate(agent, against, rules, games, seed, partner="self")
    return Estimate(lift.lift, (lift.interval[1] - lift.interval[0]) / 2)


def measure(games: int, seed: int) -> list[Row]:
    """Each pair differs from the other pairs in one thing, without which its lift would be 1."""
    rows = []
    for edition, players in TABLES:
        rules = Rules(edition, num_players=players, teams=players // 2)
        sparing = lift_of_pair("heuristic", Stranger(), rules, games, seed)
        signalling = lift_of_pair("signaller", "heuristic", rules.replace(signals=True), games, seed)
        rows.append({"table": f"{edition}, {players}"} | sparing.columns("partner") | signalling.columns("signal"))
    return rows


def draw(figure: Figure, rows: list[Row]) -> None:
    titles = {"partner": "A pair that spares each other", "signal": "A pair that also signals"}
    for axes, (column, title) in zip(figure.subplots(1, 2, sharex=True), titles.items(), strict=True):
        plot_intervals(axes, rows, "table", column, 1)
        axes.set(title=title, xlabel="Lift among pairs that do not, with 95% interval")


if __name__ == "__main__":
    run("partners", 240_000, measure, draw)
