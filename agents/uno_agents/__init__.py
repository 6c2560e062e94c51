"""Agents for uno_env, and the means to measure them. The manual is in docs/."""

import os
from typing import Any

from uno_agents._arena.lift import Lift, measure_lift
from uno_agents._policies.loading import check_agent, load
from uno_env import Game, InputError, Rules
from uno_env._batch.tables import as_actions
from uno_env._checks import brief

__all__ = ["Lift", "choose", "evaluate", "load"]


def choose(agent: Any, game: Game) -> str:
    """A move for `game.seat`, from what that seat knows and no more."""
    if not isinstance(game, Game) or game.seat is None:
        raise InputError(f"choose needs a Game that is not over, not {brief(game)}.")
    if hasattr(check_agent(agent), "_search_game"):
        return game.move_of(agent._search_game(game))
    seen = game.observe(game.seat)
    return game.move_of(as_actions(agent.act(seen["observation"][None], seen["action_mask"][None]), 1)[0])


def evaluate(
    agent: Any, against: Any = "heuristic", rules: Rules | None = None, games: int = 20_000, seed: int = 0
) -> Lift:
    """The agent's lift among copies of `against`. Each is an agent, or anything that `load` takes.

    Every deal is played from every seat, so `games` is rounded up to a multiple of the number of players.
    """
    one, other = (
        load(given, seed) if isinstance(given, str | os.PathLike) else check_agent(given) for given in (agent, against)
    )
    return measure_lift(one, other, rules, games, seed)
