"""Between agents and policies on a tree."""

import numpy as np

from uno_agents._evaluation.progress import progress_bar
from uno_agents._policies.tabular import TabularAgent, TabularPolicy
from uno_agents._solver.values import normalised
from uno_env import InputError, Rules
from uno_env._jit.decorators import Doubles
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views
from uno_env._tree import FIRST, KEY, Tree, tree_of

_TOLERANCE = 1e-3
_MOST_KEPT, _LARGE = 16, 1_000_000  # Trees, and the histories of one that is kept only until another is walked.
_TREES: dict[Rules, Tree] = {}


def tree_for(rules: Rules, with_views: bool) -> Tree:
    if rules not in _TREES or (with_views and not _TREES[rules].packed_views):
        for old in [own for own in _TREES if _TREES[own].histories > _LARGE] + [*_TREES][:-_MOST_KEPT]:
            _TREES.pop(old, None)
        with progress_bar(100, "per cent of the tree") as bar:
            _TREES[rules] = tree_of(rules, with_views, lambda done, deals: bar.update(100 * done // deals - bar.n))
    return _TREES[rules]


def _legal_odds(player: Policy, views: Views) -> Doubles:
    legal = views.action_mask > 0  # Before the agent has the chance to edit the mask.
    odds = np.asarray(player.distribution_of(views))
    if odds.shape != legal.shape or odds.dtype.kind not in "biuf":
        raise InputError(f"The probabilities of {player} must be numbers of shape {legal.shape}, not {odds.shape}.")
    if not ((odds >= 0).all() and (abs((odds * legal).sum(axis=1) - 1) < _TOLERANCE).all()):
        raise InputError(f"The probabilities of {player} must be at least 0, and sum to 1 over the legal actions.")
    return odds[legal].astype(np.float64)


def policy_on_tree(player: Policy, rules: Rules) -> tuple[Tree, Doubles]:
    if not player.has_distribution:
        raise InputError(f"{player} gives no probabilities. Add a method probabilities(views): see docs/solving.md.")
    tree, parts = tree_for(rules, with_views=True), [np.ones(rules.num_players)]
    with progress_bar(len(tree.states), "information states") as bar:
        for views in tree.views():
            parts.append(_legal_odds(player, views))
            bar.update(len(views))
    return tree, normalised(tree, np.concatenate(parts))


def tabular_agent(tree: Tree, policy: Doubles) -> TabularAgent:
    order = tree.states[:, KEY].argsort()
    sizes = tree.sizes()[order]
    places = (tree.states[order, FIRST] - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(sizes.sum())
    return TabularAgent(TabularPolicy(tree.rules, tree.states[order, KEY], sizes, policy[places]))
