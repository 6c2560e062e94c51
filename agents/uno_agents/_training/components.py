"""What the trainer hands to a training loop, and what it asks of one."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

import torch

from uno_agents._policies.torch_agent import training_inputs
from uno_agents._policies.torch_modules import Tensors
from uno_agents._training.distributed import Processes
from uno_agents._training.league import League
from uno_agents._training.learner import PRIVILEGED, Learner
from uno_agents._training.losses import Algorithm
from uno_agents._training.settings import Settings
from uno_env import Transitions
from uno_env._jit.decorators import Doubles
from uno_env._seats.inputs import Inputs, Seen

RewardFunction = Callable[[Transitions], Any]


class Components(NamedTuple):
    settings: Settings
    league: League
    learner: Learner
    optimizer: torch.optim.Optimizer
    algorithm: Algorithm
    reward: RewardFunction | None
    processes: Processes

    def hide_events(self, seen: Seen) -> None:
        """Blank the events in the share of games that `hide_history` asks for. A game's seed decides, so it lasts."""
        if self.settings.hide_history:
            is_hidden = self.league.batch.seeds < self.settings.hide_history * 2.0**64
            seen["events"][is_hidden] = 0

    def further_inputs(self, seen: Seen) -> Seen:
        """The learner's inputs at each table, beyond those that the environment has given in `seen`."""
        batch = self.league.batch
        names = training_inputs(self.learner.network).extras
        inputs = Inputs.of(names).read_extras(batch, batch.rows)
        if self.settings.critic_sees_cards:
            inputs[PRIVILEGED] = self.league.privileged_inputs(seen["observation"])
        return inputs

    def discounted_away(self) -> Doubles:
        """The reward to add at each table for a decision after which the game goes on.

        What a discount takes from the future counts as a loss. So it hurries a winner, and gives a loser no reason to
        put off the end.
        """
        return (1 - self.settings.discount) * self.league.loss_rewards


class Update(NamedTuple):
    """The figures to log from one update, and the inputs of one of its minibatches if it had any."""

    figures: dict[str, float]
    minibatch: Tensors | None


class TrainingLoop(Protocol):
    """Plays the league's tables and steps the optimiser. Making one refuses any settings that it cannot follow."""

    league_class: ClassVar[type[League]]

    def __init__(self, components: Components, seed: int) -> None: ...

    def update(self, entropy_coef: float) -> Update:
        """Play one rollout, and learn from it."""
