"""The scripted players as batched agents."""

from typing import Any

import numpy as np

from uno_agents._policies.baselines import casual, heuristic
from uno_agents._policies.inputs import actions_in, check_context, check_inputs, device_of
from uno_agents._policies.styles import bloc, bluffer, counter, grudge
from uno_agents._policies.variants import sensible, signaller
from uno_env._seats.adapter import Seen
from uno_env._seats.views import Views
from uno_env._checks import check_seed
from uno_env._jit.decorators import ByteRows
from uno_env._jit.decorators import Bytes
from uno_env._jit.decorators import DoubleRows
from uno_env._jit.decorators import Integers
from uno_env._jit.decorators import Masks
from uno_env._jit.intrinsics import count
from uno_env._jit.decorators import entry
from uno_env._jit.decorators import inline
from uno_env._jit.decorators import jit
from uno_env._jit.intrinsics import signed
from uno_env._engine.actions import PASS
from uno_env._engine.actions import Actions
from uno_env._engine.rng import advanced
from uno_env._engine.actions import allows
from uno_env._engine.actions import any_action
from uno_env._engine.rng import below
from uno_env._engine.rng import game_seed
from uno_env._engine.rng import scramble
from uno_env.encoding import NUM_ACTIONS

STYLE_NAMES = ("random", "casual", "heuristic", "counter", "bluffer", "grudge", "bloc", "signaller")
HELD_OUT = ("grudge", "bloc")  # Never trained against, so that they can measure how an agent generalises.
RANDOM, CASUAL, HEURISTIC, COUNTER, BLUFFER, GRUDGE, BLOC, SIGNALLER = range(len(STYLE_NAMES))
# Not a table's number, so that an agent's random numbers are unrelated to a deal with the same seed.
_AGENT_STREAM = -2
DRIVER = "uno_agents._policies.compiled:OpponentsDriver"


@inline
def _liked(style: int, observation: Bytes, context: Bytes, cards: int, others: int, coin: bool) -> Actions:
    if style == RANDOM:
        return cards, others
    if style == SIGNALLER:
        return signaller(observation, context, cards, others)
    cards, others = sensible(observation, context, cards, others)
    if style == HEURISTIC:
        return heuristic(observation, cards, others)
    if style == CASUAL:
        return casual(observation, cards, others)
    if style == COUNTER:
        return counter(observation, cards, others)
    if style == BLUFFER:
        return bluffer(observation, cards, others, coin)
    if style == GRUDGE:
        return grudge(observation, cards, others)
    return bloc(observation, cards, others)


@jit
def decide(style: int, rng: int, observation: Bytes, context: Bytes, cards: int, others: int) -> int:
    coin = style == BLUFFER and below(scramble(rng), 2) == 0
    cards, others = _liked(style, observation, context, cards, others, coin)
    return any_action(rng, cards, others)


@jit
def probability_of(style: int, observation: Bytes, context: Bytes, cards: int, others: int, action: int) -> float:
    sides, total = 2 if style == BLUFFER else 1, 0.0
    for side in range(sides):
        liked_cards, liked_others = _liked(style, observation, context, cards, others, side == 1)
        total += allows(liked_cards, liked_others, action) / (count(liked_cards) + count(liked_others))
    return total / sides


@entry
def _write_probabilities(style: int, observations: ByteRows, contexts: ByteRows, masks: Masks, out: DoubleRows) -> None:
    for row in range(len(out)):
        cards, others = actions_in(masks[row])
        context = contexts[min(row, len(contexts) - 1)]
        for action in range(NUM_ACTIONS):
            if masks[row, action]:
                out[row, action] = probability_of(style, observations[row], context, cards, others, action)


@entry
def _decide_rows(
    start: int,
    stop: int,
    style: int,
    rng: int,
    observations: ByteRows,
    contexts: ByteRows,
    masks: Masks,
    actions: Integers,
) -> None:
    for row in range(start, stop):
        cards, others = actions_in(masks[row])
        own, context = advanced(rng, row + 1), contexts[min(row, len(contexts) - 1)]
        actions[row] = decide(style, own, observations[row], context, cards, others) if cards | others else PASS


def first_rng(seed: int | None) -> int:
    return game_seed(signed(check_seed(seed)), _AGENT_STREAM, 0)


class ScriptedAgent:
    """What `load` returns for the name of a scripted player.

    Args:
        name: The player's name.
        seed: For its random numbers.
    """

    _CONTEXT_OPTIONS = ("teams", "signals", "seven_zero")
    _DRIVER, _sample = DRIVER, True

    def __init__(self, name: str, seed: int | None = 0) -> None:
        self.name, self.style = name, STYLE_NAMES.index(name)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Restart the agent's random numbers.

        Args:
            seed: From 0 to 2**64 - 1, or None for a new one.
        """
        self._rng = first_rng(seed)

    def act(self, observations: Any, action_masks: Any, context: Any = None) -> Integers:
        """Choose an action for each row. Given arrays on a GPU, it runs there and returns a CuPy array.

        Args:
            observations: Whole numbers of shape `(batch, 500)`, as an environment gives them.
            action_masks: Of shape `(batch, 89)`, not 0 for each legal action.
            context: Of shape `(batch, encoding.CONTEXT_SIZE)`. Without it, it knows of no partners, signals or 7-0.

        Returns:
            `int64` of shape `(batch,)`. A row whose mask is empty gets `pass`.

        Raises:
            InputError: If an array has another shape, or values outside the observation space.
        """
        rows, masks = check_inputs(observations, action_masks, device := device_of(observations))
        contexts = check_context(context, len(rows), device)
        actions: Integers = device.arrays.empty(len(rows), np.int64)
        device.run(_decide_rows, len(rows), self.style, self._rng, rows, contexts, masks, actions)
        self._rng = advanced(self._rng, len(rows))
        return actions

    def decide(self, views: Views) -> Integers:
        """As `act`.

        Args:
            views: The decisions.
        """
        return self.act(views.observation, views.action_mask, views.context)

    def probabilities(self, views: Views | Seen) -> DoubleRows:
        """The exact probability that it plays each action, as `float64` of shape `(views, 89)`.

        Args:
            views: The decisions, or anything else with `observation`, `action_mask` and perhaps `context`.
        """
        rows, masks = check_inputs(views.observation, views.action_mask)
        contexts = check_context(getattr(views, "context", None), len(rows))
        _write_probabilities(self.style, rows, contexts, masks, out := np.zeros(masks.shape))
        return out

    def __repr__(self) -> str:
        return f"<{self.name} agent>"
