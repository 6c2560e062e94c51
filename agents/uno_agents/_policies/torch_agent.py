"""A torch module as an agent. Only its use imports torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.onnx_files import ExportError, write_onnx
from uno_agents._policies.neural import MAX_EVENTS, Arrays, PolicyAgent, check_outputs, example, not_finite
from uno_env import InputError
from uno_env._checks import brief
from uno_env._checks import check_integer
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import NUM_KINDS
from uno_env._files import PathLike
from uno_env._files import check_path


def history_of(module: Any) -> int:
    return check_integer("A network's history", getattr(module, "history", 0), 0, MAX_EVENTS)


def sees_hands(module: Any) -> bool:
    return bool(getattr(module, "sees_hands", False))


def weights_file(model: Path) -> Path:
    """Where a module's weights go if it cannot be saved as this ONNX file."""
    return model.with_suffix(".weights.pt")


def called(module: Any, seen: dict[str, Any]) -> Any:
    """Outside training, nobody is shown the hands."""
    from uno_agents._policies.torch_modules import call_on_copies

    if sees_hands(module):
        seen = seen | {"hands": seen["observation"].new_zeros(seen["observation"].shape[0], MAX_PLAYERS, NUM_KINDS)}
    return call_on_copies(module, seen)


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
        for rows in (5, 1):
            _, values = self._assessed(example(self.history, rows))
            if not np.isfinite(values).all():
                raise not_finite(rows)

    def _outputs(self, seen: Arrays) -> Sequence[NDArray[Any]]:
        import torch

        from uno_agents._policies.torch_modules import device_of, evaluation_mode

        device = device_of(self.module)
        with evaluation_mode(self.module), torch.no_grad():
            outputs = called(self.module, {name: torch.tensor(array, device=device) for name, array in seen.items()})
        check_outputs(outputs, len(seen["observation"]))
        return [part.detach().float().cpu().numpy() for part in outputs]

    def save(self, path: PathLike) -> None:
        """Write an ONNX file, which `load` plays without torch or the module's class.

        Args:
            path: Its name must end in `.onnx`.

        Raises:
            InputError: If torch cannot export the module. A file that was there is kept, and the module's `state_dict`
                is written beside it, under a name that ends in `.weights.pt`.
        """
        from uno_agents._policies.torch_modules import save_tensors

        try:
            self._export(path)
        except ExportError as error:
            weights = weights_file(check_path(path))
            save_tensors(self.module.state_dict(), weights)
            raise ExportError(f"{error} Its weights are in {weights}, for load_state_dict.") from error

    def _export(self, path: PathLike) -> None:
        trials = [example(self.history, rows) for rows in (5, 2, 1)]
        write_onnx(path, self.module, called, trials, self.history, self._sample)

    def __repr__(self) -> str:
        return f"<agent of a {type(self.module).__name__}>"
