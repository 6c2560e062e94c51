"""What do k colluding pointers gain? Their lift among `heuristic` players, at a table of eight."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from study import Estimate, Row, lift_of_group, plot_lines, run

import uno_agents
from uno_env import Rules, encoding

POINT = encoding.PHASE_NAMES.index("point")
FIRST_SEAT = encoding.ACTION_NAMES.index("seat:+0")


class Colluder:
    """`heuristic`, except that the whole bloc points at one outsider: the first with the smallest hand.

    The bloc sits side by side and this is its n-th member clockwise. Members share no cards and no signals.
    """

    def __init__(self, member: int, size: int, players: int) -> None:
        self._outsiders, self._players = np.arange(size, players) - member, players
        self._heuristic = uno_agents.load("heuristic")

    def reseed(self, seed: int) -> None:
        self._heuristic.reseed(seed)

    def act(self, observations: Any, action_masks: Any) -> Any:
        actions = self._heuristic.act(observations, action_masks)
        pointing = observations[:, encoding.SECTIONS["question"].start] == POINT
        seen = encoding.split(observations[pointing])
        places = np.where(seen["clockwise"], self._outsiders, -self._outsiders) % self._players
        smallest = np.take_along_axis(seen["hand_size"], places, axis=1).argmin(axis=1)
        actions[pointing] = FIRST_SEAT + places[np.arange(len(places)), smallest]
        return actions


def bloc_lift(size: int, rules: Rules, games: int, seed: int) -> Estimate:
    bloc = [Colluder(member, size, rules.num_players) for member in range(size)]
    return lift_of_group(bloc, "heuristic", rules, games, seed)


def measure(games: int, seed: int) -> list[Row]:
    rules, rows = Rules(), []
    for size in range(1, rules.num_players):
        agreeing = lift_of_group([uno_agents.load("bloc")] * size, "heuristic", rules, games, seed)
        sparing = bloc_lift(size, rules, games, seed)
        for pact, lift in (("agree on a target", agreeing), ("agree, and spare each other", sparing)):
            outsider = (rules.num_players - size * lift.value) / (rules.num_players - size)
            others = Estimate(outsider, lift.margin * size / (rules.num_players - size))
            rows.append({"pact": pact, "members": size} | lift.columns("member") | others.columns("outsider"))
    return rows


def draw(figure: Figure, rows: list[Row]) -> None:
    for axes, column in zip(figure.subplots(1, 2), ("member", "outsider"), strict=True):
        plot_lines(axes, rows, "pact", "members", column)
        axes.legend(frameon=False).set_visible(column == "outsider")
        axes.axhline(1, color="grey", linewidth=0.8)
        axes.set(xlabel="Members of the bloc, of 8 players", ylabel=f"Each {column}'s lift, with 95% interval")


if __name__ == "__main__":
    run("collusion", 48_000, measure, draw)
