"""An agent's lift: its win rate times the number of players, alone among copies of one opponent."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np

from uno_agents._arena.play import games_for, play_games, scores_of
from uno_agents._arena.progress import Progress
from uno_agents._arena.recording import Recorder
from uno_agents._arena.scoring import MAX_PLAYOUTS, PLAYOUTS, check_reference
from uno_agents._policies.loading import as_agent
from uno_env import InputError, Rules
from uno_env._toolkit import NOBODY, check_choice, check_integer, check_rules, check_seed

DEFAULT_GAMES, DEFAULT_SCORED, MAX_GAMES = 20_000, 800, 10**9
METHODS = ("wins", "playouts")
GAMES_AT_ONCE, SCORED_AT_ONCE, _MAX_THREADS = 4096, 64, 8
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


def lift_from_scores(total: float, variance: float, units: int, games: int, wins: int, cut_off: int) -> Lift:
    """From the total of the scores times the number of players, and its variance as some independent units show it."""
    from scipy import stats

    lift, margin = total / games, float(stats.t.isf(0.025, units - 1)) * math.sqrt(max(variance, 0)) / games
    return Lift(lift, (lift - margin, lift + margin), games, wins, cut_off)


def check_playouts(method: Any, playouts: Any) -> int:
    """The pairs of playouts for a move, which are none when wins are counted."""
    if check_choice("method", method, METHODS) == "playouts":
        return PLAYOUTS if playouts is None else check_integer("playouts", playouts, 1, MAX_PLAYOUTS)
    if playouts is not None:
        raise InputError("A number of playouts needs the method 'playouts'. Add that, or leave the number out.")
    return 0


def measure_lift(
    agent: Any,
    opponent: Any,
    rules: Rules | None,
    games: int | None,
    seed: int,
    team: int = 1,
    recorder: Recorder | None = None,
    playouts: int = 0,
) -> Lift:
    games = (DEFAULT_SCORED if playouts else DEFAULT_GAMES) if games is None else games
    rules, games, seed = check_rules(rules), check_integer("games", games, 1, MAX_GAMES), check_seed(seed)
    players, team = rules.num_players, check_integer("team", team, 1, rules.num_players - 1)
    if playouts and check_reference(opponent) and team > 1:
        raise InputError("Playout scoring rates one seat. To rate a team, count wins.")
    counts, cut_off, sums, progress = np.zeros(players + 1, np.int64), 0, np.zeros(2), Progress(games, "games")
    with contextlib.nullcontext() if recorder is None else recorder.recording([agent, opponent]):
        for deals in shards(games, players, SCORED_AT_ONCE if playouts else GAMES_AT_ONCE):
            planned = games_for(seed, deals, [0] * team + [1] * (players - team), playouts)
            played = play_games(rules, [agent, opponent], planned)
            if recorder is not None:
                recorder.save(played, planned.lineups, [agent, opponent])
            seats_won = scores_of(played, [], planned).reshape(-1, players).sum(axis=1)
            counts += np.bincount(seats_won.astype(np.int64), minlength=players + 1)
            cut_off += int((played.winners == NOBODY).sum())
            if playouts:
                scores = players * scores_of(played, [agent, opponent], planned, playouts, _threads())
                sums += scores.sum(), scores @ scores
                progress.tell(deals.stop * players)
    lift = lift_from(counts, cut_off, team)
    if not playouts:
        return lift
    variance = (sums[1] - sums[0] ** 2 / lift.games) * lift.games / (lift.games - 1)
    return lift_from_scores(float(sums[0]), variance, lift.games, lift.games, lift.wins, cut_off)


def _threads() -> int:
    return min(os.cpu_count() or 1, _MAX_THREADS)


def evaluate(
    agent: Any,
    against: Any = "heuristic",
    rules: Rules | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    team: int = 1,
    method: str = "wins",
    playouts: int | None = None,
) -> Lift:
    """Measure an agent's lift, alone among copies of one opponent, in every seat equally often.

    Args:
        agent: An agent, or anything that `load` takes.
        against: The opponent, given in the same way.
        rules: A `Rules` object, or None for the defaults.
        games: From 1 to a billion. It is rounded up to a multiple of the number of players. None is 20,000, or
            800 with playouts.
        seed: Names the deals, from 0 to 2**64 - 1. The agents are told nothing of it.
        team: This many copies of the agent sit side by side, and the lift is their joint share of the wins over their
            share of the seats. `wins` counts a win by any of them.
        method: "wins" counts them. "playouts" scores each move, which takes far fewer games but more time for each.
            It needs a scripted player or a model as the opponent.
        playouts: The pairs of playouts for a move, up to 20,000. None is 512.

    Raises:
        InputError: If an argument cannot be used, or an agent gives a bad action.
    """
    return measure_lift(
        as_agent(agent), as_agent(against), rules, games, seed, team, None, check_playouts(method, playouts)
    )
