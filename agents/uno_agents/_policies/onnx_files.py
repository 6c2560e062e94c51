"""Our ONNX files: their marks and checksum, and opening one. docs/networks.md has the inputs and outputs."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from typing import Any

from uno_env import InputError
from uno_env._checks import needs_extra

FORMAT = "uno-env-network"
VERSION = 2
METADATA_KEY = "uno-env"
CHECKSUM_KEY = "uno-env-sha256"
PRODUCER = "uno-env"
NEXT_STATE = "next_state"  # An output cannot have the name of an input.
OUTPUT_NAMES = ("logits", "values", NEXT_STATE)
_CHECKSUM_LENGTH = 64
BLANK_CHECKSUM = "0" * _CHECKSUM_LENGTH
# As protobuf writes them: a field's tag, its length, and its text.
_PRODUCER_FIELD = bytes([0x12, len(PRODUCER)]) + PRODUCER.encode()
_BEFORE_CHECKSUM = CHECKSUM_KEY.encode() + bytes([0x12, _CHECKSUM_LENGTH])
_PRODUCER_OFFSET = 2  # Only the version of ONNX comes before it.


def _around_checksum(data: bytes) -> tuple[memoryview, memoryview, memoryview]:
    """Return the bytes before a file's checksum, the checksum, and those after it."""
    start = data.rfind(_BEFORE_CHECKSUM) + len(_BEFORE_CHECKSUM)
    stop = start + _CHECKSUM_LENGTH
    view = memoryview(data)
    return view[:start], view[start:stop], view[stop:]


def _checksum(before: memoryview, after: memoryview) -> bytes:
    digest = hashlib.sha256(before)
    digest.update(after)
    return digest.hexdigest().encode()


def with_checksum(data: bytes) -> bytes:
    """Return a file with its checksum in place of BLANK_CHECKSUM."""
    before, _, after = _around_checksum(data)
    return b"".join([before, _checksum(before, after), after])


def check_intact(data: bytes) -> None:
    """Refuse a file of ours that has changed. It is marked at both ends, so damage to one mark does not hide it."""
    is_ours = data.startswith(_PRODUCER_FIELD, _PRODUCER_OFFSET) or _BEFORE_CHECKSUM in data
    if not is_ours:
        return
    before, stored, after = _around_checksum(data)
    if stored != _checksum(before, after):
        raise InputError(
            "it is damaged, for it does not match its checksum. Save or copy it again. If you changed it on purpose, "
            f"clear its producer_name and remove its metadata entry {CHECKSUM_KEY}."
        )


def session_of(data: bytes, external: Mapping[str, bytes] | None = None) -> Any:
    """Return a session on one thread, so that its results do not depend on the cores. It sends no telemetry.

    It can read no file. `external` has the contents of those in which the model keeps its weights, by name.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError(f"An ONNX file {needs_extra('onnx')} ({error})") from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Only fatal errors.
    for name, contents in (external or {}).items():
        options.add_external_initializers_from_files_in_memory([name], [contents], [len(contents)])
    with tempfile.TemporaryDirectory(prefix="external-data-") as empty:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", empty)
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
