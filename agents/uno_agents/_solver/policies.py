"""Between agents and policies on a tree."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from uno_agents._policies.tabular import TabularAgent
from uno_agents._solver.values import normalised
from uno_env import InputError, Rules
from uno_env._toolkit import FIRST, KEY, Doubles, Tree, Views, brief, tree_of

_TOLERANCE = 1e-3


def _asking(agent: Any) -> Callable[[Views], Any]:
    if callable(getattr(agent, "probabilities", None)):
        return agent.probabilities  # type: ignore[no-any-return]
    if callable(getattr(agent, "assess", None)):
        return lambda views: agent.assess(views.observation, views.action_mask)[0]
    raise InputError(
        f"{brief(agent)} gives no probabilities. Give it a method probabilities(views): see docs/solving.md."
    )


def _legal_odds(given: Any, views: Views) -> Doubles:
    odds, legal = np.asarray(given, np.float64), views.action_mask > 0
    if odds.shape != legal.shape:
        raise InputError(f"An agent's probabilities must have shape {legal.shape}, one row per view, not {odds.shape}.")
    if not ((odds >= 0).all() and (abs((odds * legal).sum(axis=1) - 1) < _TOLERANCE).all()):
        raise InputError("An agent's probabilities must be at least 0, and sum to 1 over each view's legal actions.")
    return odds[legal]


def tree_with(
    rules: Rules, agents: Sequence[Any], tell: Callable[[int, int], None] = lambda *_: None
) -> tuple[Tree, list[Doubles]]:
    """The tree of a game, and each agent's policy on it."""
    askers, parts = [_asking(agent) for agent in agents], [[np.ones(rules.num_players)] for _ in agents]

    def ask(views: Views) -> None:
        for asker, own in zip(askers, parts, strict=True):
            own.append(_legal_odds(asker(views), views))

    tree = tree_of(rules, ask if agents else None, tell)
    return tree, [normalised(tree, np.concatenate(own)) for own in parts]


def agent_of(tree: Tree, policy: Doubles) -> TabularAgent:
    order = tree.states[:, KEY].argsort()
    sizes = tree.sizes()[order]
    places = (tree.states[order, FIRST] - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(sizes.sum())
    return TabularAgent(tree.rules, tree.states[order, KEY], sizes, policy[places])
