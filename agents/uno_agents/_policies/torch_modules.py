"""Calling, copying and saving a user's torch module without disturbing it. Importing this module imports torch."""

import contextlib
import copy
import io
import types
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from uno_env import InputError
from uno_env._files import PathLike, replacing

Tensors = dict[str, Tensor]


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters(), torch.empty(0)).device


def tensors_of(arrays: Mapping[str, NDArray[Any]], device: torch.device) -> Tensors:
    """The arrays as tensors on that device. On the CPU they share their memory."""
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


def save_tensors(data: Any, path: PathLike) -> None:
    """Write what `torch.save` would, whole or not at all."""
    buffer = io.BytesIO()  # torch itself raises no OSError for a full disk.
    torch.save(data, buffer)
    with replacing(path) as partial:
        partial.write_bytes(buffer.getbuffer())


def call_on_copies(module: nn.Module, seen: Tensors) -> Any:
    """Return the module's outputs. It gets its own copy of each input, which its `forward` may edit in place."""
    return module({name: tensor.clone() for name, tensor in seen.items()})


@contextlib.contextmanager
def modes_restored(module: nn.Module) -> Iterator[dict[nn.Module, bool]]:
    """Yield whether each submodule is in training mode, and put them all back in those modes afterwards."""
    modes = {part: part.training for part in module.modules()}
    try:
        yield modes
    finally:
        for part, training in modes.items():
            part.training = training


@contextlib.contextmanager
def evaluation_mode(module: nn.Module) -> Iterator[None]:
    """Switch off dropout, and have batch normalisation use its running statistics."""
    with modes_restored(module):
        module.eval()
        yield


class _DetachingCopies(TorchFunctionMode):
    """Lets `deepcopy` copy a tensor that has a gradient function, as one that `forward` or `weight_norm` stored has."""

    def __torch_function__(self, function: Any, classes: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **(kwargs or {}))


def copy_of(module: nn.Module) -> nn.Module:
    """Return a module that has the same weights, and that does not change when this one is trained.

    `deepcopy` shares functions. So one that a module keeps as an attribute, such as a compiled `forward` or a lambda
    that uses `self`, would go on calling the original. Those are bound to the copy.
    """
    copies: dict[int, Any] = {}
    try:
        with _DetachingCopies():
            copied = copy.deepcopy(module, copies)
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot copy {type(module).__name__}, as training and saving must: {str(error).rstrip('.')}. "
            "Keep files, locks and loggers outside the module."
        ) from error
    for part in copied.modules():
        for name, value in vars(part).items():
            if isinstance(value, types.FunctionType):
                vars(part)[name] = _function_for_copy(value, copies)
    return copied


def _function_for_copy(function: Any, copies: dict[int, Any]) -> Any:
    """The function, uncompiled, using the copy of each object that it is bound to or closes over."""
    function = getattr(function, "_torchdynamo_orig_callable", function)
    if not isinstance(function, types.FunctionType) or function.__closure__ is None:
        return _counterpart(function, copies)
    closure = tuple(types.CellType(_counterpart(cell.cell_contents, copies)) for cell in function.__closure__)
    rebuilt = types.FunctionType(function.__code__, function.__globals__, None, function.__defaults__, closure)
    rebuilt.__kwdefaults__ = function.__kwdefaults__
    return rebuilt


def _counterpart(value: Any, copies: dict[int, Any]) -> Any:
    """The copy of an object or of a bound method, or the value itself if it was not copied."""
    if isinstance(value, types.MethodType):
        return types.MethodType(value.__func__, _counterpart(value.__self__, copies))
    return copies.get(id(value), value)
