"""The SOAP optimiser (Vyas and others, 2024): Adam, run in the eigenbases of each weight matrix's gradients.

The network's inputs are strongly correlated, which slows plain Adam, and its matrices are small enough for the
change of basis to cost little.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_BETA_1 = 0.9
_BETA_2 = 0.99
_EPSILON = 1e-7
_WARM_UP_STEPS = 50
_STEPS_PER_BASIS = 20
_LARGEST_SIDE = 1024  # A larger matrix gets plain Adam, as do other shapes.

State = dict[str, Any]


def _state_type(weights: Tensor) -> torch.dtype:
    """The type of the optimiser's averages. Those of 16-bit weights would lose their small updates."""
    return torch.promote_types(weights.dtype, torch.float32)


def _eigenbasis(covariance: Tensor) -> Tensor:
    """The eigenvectors, found in doubles because units that never fire make the covariance singular."""
    basis: Tensor = torch.linalg.eigh(covariance.double().cpu())[1]
    return basis.to(covariance)


def _new_state(gradient: Tensor, rotates: bool) -> State:
    state: State = {"steps": 0, "mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
    if rotates:
        for side, size in zip(("left", "right"), gradient.shape, strict=True):
            state[f"{side}_covariance"] = gradient.new_zeros(size, size)
            state[side] = torch.eye(size).to(gradient)
    return state


def _update_bases(state: State, gradient: Tensor) -> None:
    """Follow the gradient's covariances, and now and then move to their eigenbases."""
    state["left_covariance"].addmm_(gradient, gradient.T, beta=_BETA_2, alpha=1 - _BETA_2)
    state["right_covariance"].addmm_(gradient.T, gradient, beta=_BETA_2, alpha=1 - _BETA_2)
    if state["steps"] <= 3 or state["steps"] % _STEPS_PER_BASIS == 0:
        left = _eigenbasis(state["left_covariance"])
        right = _eigenbasis(state["right_covariance"])
        left_overlap = (left.T @ state["left"]).square()
        right_overlap = (state["right"].T @ right).square()
        state["square"] = left_overlap @ state["square"] @ right_overlap
        state["left"] = left
        state["right"] = right


def _direction(state: State, gradient: Tensor, rotates: bool) -> Tensor:
    """Update the state, and return the step that a learning rate of 1 would take."""
    state["steps"] += 1
    steps = state["steps"]
    mean: Tensor = state["mean"].lerp_(gradient, 1 - _BETA_1)
    if rotates:
        _update_bases(state, gradient)
        gradient = state["left"].T @ gradient @ state["right"]
        mean = state["left"].T @ mean @ state["right"]
    square = state["square"].lerp_(gradient.square(), 1 - _BETA_2)
    spread = (square / (1 - _BETA_2**steps)).sqrt_()
    warm_up = min(steps / _WARM_UP_STEPS, 1)
    direction: Tensor = mean / (spread + _EPSILON) * (warm_up / (1 - _BETA_1**steps))
    if rotates:
        direction = state["left"] @ direction @ state["right"].T
    return direction


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._step_one(parameter, parameter.grad, group["lr"])

    def _step_one(self, parameter: Tensor, gradient: Tensor, learning_rate: float) -> None:
        rotates = parameter.ndim == 2 and max(parameter.shape) <= _LARGEST_SIDE
        gradient = torch.atleast_2d(gradient).to(_state_type(parameter))
        if not self.state[parameter]:
            self.state[parameter] = _new_state(gradient, rotates)
        direction = _direction(self.state[parameter], gradient, rotates)
        torch.atleast_2d(parameter).sub_(direction, alpha=learning_rate)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)  # It casts the state to the type of the weights.
        for parameter, state in self.state.items():
            for name in state.keys() - {"steps"}:
                state[name] = state[name].to(_state_type(parameter))
