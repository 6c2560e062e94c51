"""The belief's network in torch, for training."""

import torch
from torch import Tensor, nn

from uno_agents._policies.belief.inputs import BeliefInputs, inputs_of, other_hands
from uno_agents._policies.belief.network import LAYERS, BeliefModel, log_odds_of
from uno_agents._policies.torch_modules import device_of
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_KINDS
from uno_env._files import PathLike
from uno_env._seats.views import Views


class Belief(nn.Module):
    """The network of the shipped belief. experiments/ppo/belief.py trains it."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.ParameterDict()
        for name, (inputs, outputs) in LAYERS.items():
            self.weights[f"{name}_weight"] = torch.randn(inputs, outputs) / inputs**0.5
            self.weights[f"{name}_bias"] = torch.zeros(outputs)
        nn.init.zeros_(self.weights["log_odds_weight"])  # So it starts as card counting.

    def forward(self, views: Views) -> Tensor:
        """Returns the log odds, of shape `(views, 16, 64)`.

        Args:
            views: The decisions.
        """
        device = device_of(self)
        inputs = BeliefInputs._make(torch.as_tensor(array, device=device) for array in inputs_of(views))
        by_hand = log_odds_of(dict(self.weights), inputs, torch)
        log_odds: Tensor = by_hand.new_zeros(len(views), MAX_PLAYERS, NUM_KINDS)
        log_odds[other_hands(views)] = by_hand
        return log_odds

    def save(self, path: PathLike) -> None:
        """Write a file that `search` takes as its `belief`, and that runs without torch.

        Args:
            path: The file.
        """
        BeliefModel({name: weights.detach().cpu().numpy() for name, weights in self.weights.items()}).save(path)
