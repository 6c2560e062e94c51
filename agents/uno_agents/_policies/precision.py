"""Running a torch module in float32, the one type for which every ONNX runtime has every operation."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_CASTS = (torch.Tensor.bfloat16, torch.Tensor.half, torch.Tensor.double)


class FloatTypes(TorchFunctionMode):
    """Finds the floating-point types of a module's weights, and any 16-bit ones that the code inside it makes."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        weights = [*module.parameters(), *module.buffers()]
        self.found = {torch.float32} | {tensor.dtype for tensor in weights if tensor.is_floating_point()}

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and result.dtype in (torch.bfloat16, torch.float16):
            self.found.add(result.dtype)
        return result


def _as_float32(argument: Any) -> Any:
    """Return an argument with every floating-point dtype or tensor in it turned into float32."""
    if isinstance(argument, torch.dtype) and argument.is_floating_point:
        return torch.float32
    if isinstance(argument, torch.Tensor) and argument.is_floating_point() and argument.dtype != torch.float32:
        return argument.float()
    if type(argument) in (list, tuple):
        return type(argument)(_as_float32(item) for item in argument)
    return argument


class AsFloat32(TorchFunctionMode):
    """Inside it, code that asks for any floating-point type, or brings a tensor of one, gets float32."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        function = torch.Tensor.float if func in _CASTS else func
        keywords = {name: _as_float32(argument) for name, argument in (kwargs or {}).items()}
        return function(*_as_float32(args), **keywords)
