"""An agent's lift: its win rate times the number of players, alone among copies of one opponent."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np

from uno_agents._arena.play import play_games, rotations
from uno_agents._arena.recording import Recorder
from uno_agents._policies.loading import as_agent
from uno_env import Rules
from uno_env._toolkit import NOBODY, check_integer, check_rules, check_seed

MAX_GAMES = 10**9
GAMES_AT_ONCE = 4096
Z_95 = NormalDist().inv_cdf(0.975)


@dataclasses.dataclass(frozen=True)
class Lift:
    """An agent's strength among copies of one opponent.

    Attributes:
        lift: Its win rate times the number of players. 1 is an equal share.
        interval: The 95% interval, with deals as the independent unit.
        games: The games played.
        wins: The games that it won.
        cut_off: Games with no winner. They count as games that it did not win.
    """

    lift: float
    interval: tuple[float, float]
    games: int
    wins: int
    cut_off: int

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.lift:.3f} (95% interval {low:.3f} to {high:.3f}; {self.games:,} games, {self.cut_off:,} cut off)"


def lift_from(deals_by_wins: Any, cut_off: int, team: int = 1) -> Lift:
    """From how many deals the agent, or a team of its copies, won from 0, 1, ... all of the seats.

    The games of one deal are not independent, so the interval is Wilson's for the number of independent games
    that would have the variance seen between deals.
    """
    counts = np.asarray(deals_by_wins)
    players, deals, seats_won = len(counts) - 1, int(counts.sum()), np.arange(len(counts))
    wins, games = int(counts @ seats_won), deals * players
    rate = wins / games
    variance = float(counts @ (seats_won / players - rate) ** 2) / max(deals - 1, 1) / deals
    size = rate * (1 - rate) / variance if variance > 0 and deals >= 30 else games
    centre = (rate + Z_95**2 / (2 * size)) / (1 + Z_95**2 / size)
    margin = Z_95 * math.sqrt(rate * (1 - rate) / size + Z_95**2 / (4 * size**2)) / (1 + Z_95**2 / size)
    scale = players / team
    interval = scale * max(min(centre - margin, rate), 0.0), scale * min(max(centre + margin, rate), 1.0)
    return Lift(scale * rate, interval, games, wins, cut_off)


def shards(games: int, players: int, games_at_once: int = GAMES_AT_ONCE) -> Iterator[range]:
    """The deals that make up at least this many games, in runs small enough to play at once."""
    deals, at_once = -(-games // players), games_at_once // players
    return (range(first, min(first + at_once, deals)) for first in range(0, deals, at_once))


def measure_lift(
    agent: Any,
    opponent: Any,
    rules: Rules | None,
    games: int,
    seed: int,
    team: int = 1,
    recorder: Recorder | None = None,
) -> Lift:
    rules, games, seed = check_rules(rules), check_integer("games", games, 1, MAX_GAMES), check_seed(seed)
    players, team = rules.num_players, check_integer("team", team, 1, rules.num_players - 1)
    counts, cut_off = np.zeros(players + 1, np.int64), 0
    with contextlib.nullcontext() if recorder is None else recorder.recording():
        for deals in shards(games, players):
            played = play_games(rules, [agent, opponent], rotations(seed, deals, [0] * team + [1] * (players - team)))
            if recorder is not None:
                recorder.save(played)
            winners = played.winners.reshape(-1, players)
            seats_won = ((winners != NOBODY) & ((winners - np.arange(players)) % players < team)).sum(axis=1)
            counts += np.bincount(seats_won, minlength=players + 1)
            cut_off += int((winners == NOBODY).sum())
    return lift_from(counts, cut_off, team)


def evaluate(
    agent: Any,
    against: Any = "heuristic",
    rules: Rules | None = None,
    games: int = 20_000,
    seed: int = 0,
    *,
    team: int = 1,
) -> Lift:
    """Measure an agent's lift, alone among copies of one opponent, with every deal played from every seat.

    Args:
        agent: An agent, or anything that `load` takes.
        against: The opponent, given in the same way.
        rules: A `Rules` object, or None for the defaults.
        games: From 1 to a billion. It is rounded up to a multiple of the number of players.
        seed: Names the deals, from 0 to 2**64 - 1. The agents are told nothing of it.
        team: This many copies of the agent sit side by side, and the lift is their joint share of the wins over their
            share of the seats. `wins` counts a win by any of them.

    Raises:
        InputError: If an argument cannot be used, or an agent gives a bad action.
    """
    return measure_lift(as_agent(agent), as_agent(against), rules, games, seed, team)
