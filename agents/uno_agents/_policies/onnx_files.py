"""Opening an ONNX file, and writing a torch module as one. docs/networks.md has the inputs and outputs."""

import contextlib
import hashlib
import io
import json
import logging
import os
import re
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from uno_env import InputError
from uno_env._checks import needs_extra
from uno_env._files import PathLike, check_destination, replacing
from uno_env._game.headers import header_of
from uno_env._seats.inputs import Seen

FORMAT, VERSION = "uno-env-network", 2
METADATA_KEY = "uno-env"
CHECKSUM_KEY = "uno-env-sha256"
PRODUCER = "uno-env"
OUTPUT_NAMES = ("logits", "values")
_OTHER_OUTPUTS = "the file would not give the module's own outputs"
_CHECKSUM_LENGTH = 64
_MASKED_LOGIT = 1e4  # An output of this size only rules an action out.
# As protobuf writes them: a field's tag, its length, and its text.
_PRODUCER_FIELD = bytes([0x12, len(PRODUCER)]) + PRODUCER.encode()
_BEFORE_CHECKSUM = CHECKSUM_KEY.encode() + bytes([0x12, _CHECKSUM_LENGTH])
_PRODUCER_OFFSET = 2  # Only the version of ONNX comes before it.


class ExportError(InputError):
    """A module cannot be saved as ONNX."""


def _around_checksum(data: bytes) -> tuple[memoryview, memoryview, memoryview]:
    """The bytes before a file's checksum, the checksum, and those after it."""
    start = data.rfind(_BEFORE_CHECKSUM) + len(_BEFORE_CHECKSUM)
    stop = start + _CHECKSUM_LENGTH
    view = memoryview(data)
    return view[:start], view[start:stop], view[stop:]


def _checksum(before: memoryview, after: memoryview) -> bytes:
    digest = hashlib.sha256(before)
    digest.update(after)
    return digest.hexdigest().encode()


def check_intact(data: bytes) -> None:
    """Refuse a file of ours that has changed. It is marked at both ends, so damage to one mark does not hide it."""
    if not data.startswith(_PRODUCER_FIELD, _PRODUCER_OFFSET) and _BEFORE_CHECKSUM not in data:
        return
    before, stored, after = _around_checksum(data)
    if stored != _checksum(before, after):
        raise InputError(
            "it is damaged, for it does not match its checksum. Save or copy it again. If you changed it on purpose, "
            f"clear its producer_name and remove its metadata entry {CHECKSUM_KEY}."
        )


def session_of(data: bytes, external: Mapping[str, bytes] | None = None) -> Any:
    """A session on one thread, so that its results do not depend on the cores. It reports to nobody.

    It can read no file. `external` has the contents of those in which the model keeps its weights, by name.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError(f"An ONNX file {needs_extra('onnx')} ({error})") from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads, options.log_severity_level = 1, 1, 4
    for name, contents in (external or {}).items():
        options.add_external_initializers_from_files_in_memory([name], [contents], [len(contents)])
    with tempfile.TemporaryDirectory(prefix="external-data-") as empty:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", empty)
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter reports much that is not about the module."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)


def _exported(module: Any, call: Callable[..., Any], trials: Sequence[Seen], about: dict[str, Any]) -> bytes:
    import torch

    from uno_agents._policies.precision import AsFloat32, FloatTypes
    from uno_agents._policies.torch_modules import copy_of

    names = list(trials[0])
    types = FloatTypes(module)

    class Positional(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = copy_of(module).cpu()

        def forward(self, tensors: Sequence[torch.Tensor]) -> Any:
            with contextlib.nullcontext() if types.found == {torch.float32} else AsFloat32():
                outputs = call(self.network, dict(zip(names, tensors, strict=True)))
            return tuple(output.float() for output in outputs)

    def tensors_of(trial: Seen) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(trial[name]) for name in names}

    flat = Positional().eval()
    with torch.no_grad(), types:
        expected = [[part.float().numpy().copy() for part in call(flat.network, tensors_of(trial))] for trial in trials]
    arguments = ([*tensors_of(trials[0]).values()],)
    rows = [[{0: torch.export.Dim.DYNAMIC}] * len(names)]
    program: Any = torch.onnx.export(
        flat.float(), arguments, input_names=names, output_names=OUTPUT_NAMES, dynamic_shapes=rows, verbose=False
    )
    data = _serialized(program, about)
    _check_outputs(data, trials, expected, max(torch.finfo(kind).eps for kind in types.found))
    return data


def _serialized(program: Any, about: dict[str, Any]) -> bytes:
    """The file of an exported program, with our metadata and its checksum."""
    model = program.model
    for unread in [value for value in model.graph.inputs if not value.uses()]:
        model.graph.inputs.remove(unread)
    for node in model.graph.all_nodes():
        node.metadata_props.clear()  # They hold the paths and lines of the user's source.
    model.producer_name = PRODUCER
    model.producer_version = None
    model.metadata_props[METADATA_KEY] = json.dumps(header_of(FORMAT, VERSION) | about)
    model.metadata_props[CHECKSUM_KEY] = "0" * _CHECKSUM_LENGTH
    before, _, after = _around_checksum(program.model_proto.SerializeToString())
    return b"".join([before, _checksum(before, after), after])


def _check_outputs(data: bytes, trials: Sequence[Seen], expected: Sequence[Any], epsilon: float) -> None:
    """The file must give the expected outputs, to within the rounding of a module with that machine epsilon."""
    session = session_of(data)
    for trial, outputs in zip(trials, expected, strict=True):
        inputs = {value.name: trial[value.name] for value in session.get_inputs()}
        for found, wanted in zip(session.run(OUTPUT_NAMES, inputs), outputs, strict=True):
            scale = np.abs(wanted).max(initial=0, where=np.abs(wanted) < _MASKED_LOGIT)
            if not np.allclose(found, wanted, rtol=0.01, atol=0.01 + 8 * epsilon * scale):
                raise ValueError(_OTHER_OUTPUTS)


def _advice(error: Exception) -> str:
    """What to change in a module whose export raised this error."""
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
    """`call(module, tensors)` gives the outputs. The file must give the same on each of the `trials`."""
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
