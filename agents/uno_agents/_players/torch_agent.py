"""A torch module as an agent. Only its use imports torch."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from uno_agents._players.onnx_files import write_onnx
from uno_agents._players.policy import MAX_EVENTS, Arrays, PolicyAgent, check_outputs, example, not_finite
from uno_env import InputError
from uno_env._toolkit.checks import brief, check_integer
from uno_env._toolkit.engine import MAX_PLAYERS, NUM_KINDS
from uno_env._toolkit.files import PathLike


def history_of(module: Any) -> int:
    return check_integer("A network's history", getattr(module, "history", 0), 0, MAX_EVENTS)


def sees_hands(module: Any) -> bool:
    return bool(getattr(module, "sees_hands", False))


@contextlib.contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """With no dropout and no gradients."""
    import torch

    modes = {part: part.training for part in module.modules()}
    try:
        with torch.no_grad():
            yield module.eval()
    finally:
        for part, mode in modes.items():
            part.training = mode


def called(module: Any, seen: dict[str, Any]) -> Any:
    """Outside training, nobody is shown the hands."""
    if sees_hands(module):
        seen = seen | {"hands": seen["observation"].new_zeros(seen["observation"].shape[0], MAX_PLAYERS, NUM_KINDS)}
    return module(seen)


class TorchAgent(PolicyAgent):
    """An agent that plays by a torch module. docs/training.md has the module's form.

    Args:
        module: It takes a dict of tensors, and returns logits of shape `(n, 89)` and values of shape `(n,)`.
        sample: Whether the agent draws from its policy. Otherwise it plays the likeliest move.
        seed: For those draws.

    Attributes:
        module: That module itself, so the agent changes as the module is trained.

    Raises:
        InputError: If the module gives other shapes, or NaN.
    """

    def __init__(self, module: Any, sample: bool = True, seed: int | None = 0) -> None:
        import torch

        if not isinstance(module, torch.nn.Module):
            raise InputError(f"A network must be a torch.nn.Module, not {brief(module)}. Call a class to make one.")
        super().__init__(history_of(module), sample, seed)
        self.module = module
        policy, values = self._assessed(example(self.history))
        if not torch.tensor(values).isfinite().all():
            raise not_finite(len(policy))

    def _outputs(self, seen: Arrays) -> Sequence[NDArray[Any]]:
        import torch

        device = next(self.module.parameters(), torch.empty(0)).device
        with evaluating(self.module):
            outputs = called(self.module, {name: torch.tensor(array, device=device) for name, array in seen.items()})
        check_outputs(outputs, len(seen["observation"]))
        return [part.detach().float().cpu().numpy() for part in outputs]

    def save(self, path: PathLike) -> None:
        """Write an ONNX file, which `load` plays without torch or the module's class.

        Args:
            path: Its name must end in `.onnx`.

        Raises:
            InputError: If torch cannot export the module. A file that was there is kept.
        """
        trials = [example(self.history, rows) for rows in (5, 2)]
        write_onnx(path, self.module, called, trials, self.history, self._sample)

    def __repr__(self) -> str:
        return f"<agent of a {type(self.module).__name__}>"
