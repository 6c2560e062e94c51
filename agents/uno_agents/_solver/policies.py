"""Between agents and policies on a tree."""

import numpy as np

from uno_agents._evaluation.progress import progress_bar
from uno_agents._policies.mixture import MixturePolicy
from uno_agents._policies.tabular import TabularAgent, TabularPolicy
from uno_agents._solver.values import normalised, reach_of
from uno_env import InputError, Rules
from uno_env._jit.decorators import DoubleRows, Doubles
from uno_env._seats.policy import Policy
from uno_env._seats.views import Views
from uno_env._tree import FIRST, KEY, Tree, tree_of

_TOLERANCE = 1e-3
_MOST_TREES_KEPT = 16
_LARGE_TREE = 1_000_000  # In histories. A larger tree is kept only until another is walked.
_TREES: dict[Rules, Tree] = {}


def _evict_trees() -> None:
    """Make room in the cache: drop the large trees, and all but the newest."""
    large = [rules for rules, tree in _TREES.items() if tree.histories > _LARGE_TREE]
    oldest = list(_TREES)[:-_MOST_TREES_KEPT]
    for rules in large + oldest:
        _TREES.pop(rules, None)


def tree_for(rules: Rules, with_views: bool) -> Tree:
    """Return the game's tree from the cache, or walk it."""
    cached = _TREES.get(rules)
    if cached is not None and (cached.packed_views or not with_views):
        return cached
    _evict_trees()
    with progress_bar(100, "per cent of the tree") as bar:

        def show_progress(done: int, deals: int) -> None:
            bar.update(100 * done // deals - bar.n)

        _TREES[rules] = tree_of(rules, with_views, show_progress)
    return _TREES[rules]


def _legal_probabilities(agent: Policy, views: Views) -> Doubles:
    """Return the agent's checked probabilities of the legal actions, one view's after another's."""
    legal = views.action_mask > 0  # Before the agent has the chance to edit the mask.
    probabilities = np.asarray(agent.distribution_of(views))
    if probabilities.shape != legal.shape or probabilities.dtype.kind not in "biuf":
        raise InputError(
            f"The probabilities of {agent} must be numbers of shape {legal.shape}, not {probabilities.shape}."
        )
    if not (probabilities >= 0).all() or not _sums_to_one(probabilities * legal):
        raise InputError(f"The probabilities of {agent} must be at least 0, and sum to 1 over the legal actions.")
    return probabilities[legal].astype(np.float64)


def _sums_to_one(rows: DoubleRows) -> bool:
    return bool((abs(rows.sum(axis=1) - 1) < _TOLERANCE).all())


def policy_on_tree(agent: Policy, rules: Rules) -> tuple[Tree, Doubles]:
    """Return the game's tree, and the agent's probability of every move in it."""
    if isinstance(agent, MixturePolicy):
        return _mixture_on_tree(agent, rules)
    if agent.is_recurrent:
        raise InputError(
            f"{agent} is recurrent, and the solver asks about each information state alone, without the decisions "
            "that led to it. Measure it with evaluate or exploit, or give it a history in place of its state."
        )
    if not agent.has_distribution:
        raise InputError(f"{agent} gives no probabilities. Add a method probabilities(views): see docs/solving.md.")
    tree = tree_for(rules, with_views=True)
    parts = [np.ones(rules.num_players)]  # The seats' empty sequences come first.
    with progress_bar(len(tree.states), "information states") as bar:
        for views in tree.views():
            parts.append(_legal_probabilities(agent, views))
            bar.update(len(views))
    return tree, normalised(tree, np.concatenate(parts))


def _mixture_on_tree(mixture: MixturePolicy, rules: Rules) -> tuple[Tree, Doubles]:
    """Return the one policy that plays as a mixture does, by Kuhn's theorem.

    At each information state, a member counts by its own chance and by how likely its earlier moves were to lead there.
    """
    tree = tree_for(rules, with_views=True)
    reach = np.zeros(tree.sequences)
    for member, chance in zip(mixture.members, mixture.chances, strict=True):
        _, policy = policy_on_tree(member, rules)
        reach += chance * reach_of(tree, policy)
    return tree, normalised(tree, reach)


def tabular_agent(tree: Tree, policy: Doubles) -> TabularAgent:
    """Return an agent that plays a policy on a tree. Its table has the information states in order of their keys."""
    order = tree.states[:, KEY].argsort()
    keys = tree.states[order, KEY]
    sizes = tree.sizes()[order]
    starts_in_tree = tree.states[order, FIRST]
    starts_in_table = sizes.cumsum() - sizes
    sequences = (starts_in_tree - starts_in_table).repeat(sizes) + np.arange(sizes.sum())
    return TabularAgent(TabularPolicy(tree.rules, keys, sizes, policy[sequences]))
