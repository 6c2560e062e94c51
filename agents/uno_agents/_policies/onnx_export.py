"""Writing a torch module as an ONNX file, and checking that the file gives the module's outputs."""

import contextlib
import io
import json
import logging
import re
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from uno_agents._policies.onnx_files import (
    BLANK_CHECKSUM,
    CHECKSUM_KEY,
    FORMAT,
    METADATA_KEY,
    OUTPUT_NAMES,
    PRODUCER,
    VERSION,
    session_of,
    with_checksum,
)
from uno_env import InputError
from uno_env._checks import needs_extra
from uno_env._files import PathLike, check_destination, replacing
from uno_env._game.headers import header_of
from uno_env._seats.inputs import Seen

_OTHER_OUTPUTS = "the file would not give the module's own outputs"
_MASKED_LOGIT = 1e4  # An output of this size only rules an action out.


class ExportError(InputError):
    """A module cannot be saved as ONNX."""


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Silence the exporter, which reports much that is not about the module."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)


def _exported(module: Any, call: Callable[..., Any], trials: Sequence[Seen], about: dict[str, Any]) -> bytes:
    """Return the bytes of the module's ONNX file, traced on the first trial and checked on all of them."""
    import torch

    from uno_agents._policies.precision import AsFloat32, FloatTypes
    from uno_agents._policies.torch_modules import copy_of

    names = list(trials[0])
    float_types = FloatTypes(module)

    class Positional(torch.nn.Module):
        """A copy of the module that takes a list of tensors, and works in float32."""

        def __init__(self) -> None:
            super().__init__()
            self.network = copy_of(module).cpu()

        def forward(self, tensors: Sequence[torch.Tensor]) -> Any:
            by_name = dict(zip(names, tensors, strict=True))
            is_float32 = float_types.found == {torch.float32}
            with contextlib.nullcontext() if is_float32 else AsFloat32():
                outputs = call(self.network, by_name)
            return tuple(output.float() for output in outputs)

    def tensors_of(trial: Seen) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(trial[name]) for name in names}

    positional = Positional().eval()
    expected = []
    with torch.no_grad(), float_types:
        for trial in trials:
            outputs = call(positional.network, tensors_of(trial))
            expected.append([output.float().numpy().copy() for output in outputs])

    example = list(tensors_of(trials[0]).values())
    any_number_of_rows = [{0: torch.export.Dim.DYNAMIC}] * len(names)
    program: Any = torch.onnx.export(
        positional.float(),
        (example,),
        input_names=names,
        output_names=OUTPUT_NAMES[: len(expected[0])],
        dynamic_shapes=[any_number_of_rows],
        verbose=False,
    )
    data = _serialized(program, about)
    epsilon = max(torch.finfo(dtype).eps for dtype in float_types.found)
    _check_outputs(data, trials, expected, epsilon)
    return data


def _serialized(program: Any, about: dict[str, Any]) -> bytes:
    """Return the file of an exported program, with our metadata and its checksum."""
    model = program.model
    unused_inputs = [value for value in model.graph.inputs if not value.uses()]
    for value in unused_inputs:
        model.graph.inputs.remove(value)
    for node in model.graph.all_nodes():
        node.metadata_props.clear()  # They hold the paths and lines of the user's source.
    model.producer_name = PRODUCER
    model.producer_version = None
    model.metadata_props[METADATA_KEY] = json.dumps(header_of(FORMAT, VERSION) | about)
    model.metadata_props[CHECKSUM_KEY] = BLANK_CHECKSUM
    return with_checksum(program.model_proto.SerializeToString())


def _check_outputs(data: bytes, trials: Sequence[Seen], expected: Sequence[Any], epsilon: float) -> None:
    """Check that the file gives the expected outputs, to within the rounding of a type with that machine epsilon."""
    session = session_of(data)
    for trial, outputs in zip(trials, expected, strict=True):
        inputs = {value.name: trial[value.name] for value in session.get_inputs()}
        for found, wanted in zip(session.run(OUTPUT_NAMES[: len(outputs)], inputs), outputs, strict=True):
            scale = np.abs(wanted).max(initial=0, where=np.abs(wanted) < _MASKED_LOGIT)
            if not np.allclose(found, wanted, rtol=0.01, atol=0.01 + 8 * epsilon * scale):
                raise ValueError(_OTHER_OUTPUTS)


def _advice(error: Exception) -> str:
    """Return what to change in a module whose export raised this error."""
    report = "".join(traceback.format_exception_only(error.__cause__ or error))
    if "data-dependent" in report:
        return "In forward, use torch.where in place of a branch on a tensor's values, and make no number of a tensor."
    if _OTHER_OUTPUTS in report:
        return "A row's outputs must depend on that row alone: not on chance, earlier calls or the number of rows."
    if "Could not find an implementation" in report:
        return "ONNX Runtime lacks that operation for its type. Use float32 there, outside any torch.autocast."
    if re.search("Constraints violated|specialized|Got invalid dimensions", report):
        return "forward must take any number of rows, so write x.shape[0] for len(x)."
    return "In forward, use only what torch.onnx.export and ONNX Runtime support."


def write_onnx(
    path: PathLike, module: Any, call: Callable[..., Any], trials: Sequence[Seen], history: int, sample: bool
) -> None:
    """Save a module as ONNX, or raise an `ExportError` that says what to change.

    `call(module, tensors)` gives the outputs. The file must give the same on each of the `trials`.
    """
    if check_destination(path).suffix.lower() != ".onnx":
        raise InputError(f"A network is saved as ONNX, so the name {path} must end in .onnx.")
    try:
        with _quietly():
            data = _exported(module, call, trials, {"history": history, "sample": sample})
    except ImportError as error:
        raise ExportError(f"Saving as ONNX {needs_extra('train')} ({error})") from None
    except Exception as error:  # torch has no one error for a module that it cannot trace.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise ExportError(f"Cannot save {type(module).__name__} as ONNX: {cause}. {_advice(error)}") from error
    with replacing(path) as partial:
        partial.write_bytes(data)
