"""An ONNX file as an agent. It needs neither torch nor the code that made the file."""

import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._policies.network.batch_inputs import FEATURE_NAMES, features_of
from uno_agents._policies.network.table_inputs import TABLE_INPUTS
from uno_agents._policies.onnx_files import FORMAT, METADATA_KEY, OUTPUT_NAMES, VERSION, check_intact, session_of
from uno_agents._policies.neural import MAX_EVENTS, Arrays, PolicyAgent, example
from uno_env import InputError
from uno_env._checks import check_integer
from uno_env._game.headers import check_header
from uno_env._game.headers import header_of
from uno_env._files import read_bytes

MAX_BYTES = 2_000_000_000
_TYPES = {"float": "float32", "double": "float64"}  # The rest have NumPy's names.


def _weights_beside(path: Path, data: bytes) -> dict[str, bytes]:
    """The file of weights that `torch.onnx.export` writes beside a model, by name, if the model names it.

    No other is ever read. Nor is a link, which could lead anywhere.
    """
    beside = path.with_name(f"{path.name}.data")
    if os.fsencode(beside.name) not in data or not beside.is_file() or beside.is_symlink():
        return {}
    return {beside.name: read_bytes(beside, "weights", MAX_BYTES)}


class OnnxAgent(PolicyAgent):
    def __init__(self, data: bytes, sample: bool | None, seed: int | None, *external: tuple[str, bytes]) -> None:
        """`external` has the name and the contents of any file in which the model keeps its weights."""
        self._data = data
        self._external = external
        self._session = session_of(data, dict(external))
        notes = self._session.get_modelmeta().custom_metadata_map
        about = json.loads(notes[METADATA_KEY]) if METADATA_KEY in notes else header_of(FORMAT, VERSION)
        check_header(about, FORMAT, VERSION)
        shapes = {own.name: own.shape for own in self._session.get_inputs()}
        history = shapes["events"][1] if "events" in shapes else about.get("history", 0)
        history = check_integer("the number of rows of events", history, 0, MAX_EVENTS)
        super().__init__(history, about.get("sample", True) if sample is None else sample, seed)
        outputs = [own.name for own in self._session.get_outputs()]
        if shapes.keys() - {*example(1), *FEATURE_NAMES} or OUTPUT_NAMES[0] not in outputs:
            raise InputError(
                f"its inputs must be among {', '.join(example(1))}, and its outputs logits and optionally values. "
                f"It has {', '.join([*shapes, *outputs])}: rename them."
            )
        kinds = {own.name: own.type.removeprefix("tensor(")[:-1] for own in self._session.get_inputs()}
        self._types = {name: np.dtype(_TYPES.get(kind, kind)) for name, kind in kinds.items()}
        self._features = TABLE_INPUTS.index(shapes[FEATURE_NAMES[0]][1]) if FEATURE_NAMES[0] in shapes else None
        self._has_values = OUTPUT_NAMES[1] in outputs
        for rows in (5, 2):
            self._assessed(example(history, rows))

    @classmethod
    def load(cls, path: Path, seed: int | None, sample: bool | None = None) -> "OnnxAgent":
        data = read_bytes(path, "model", MAX_BYTES)
        try:
            check_intact(data)
            return cls(data, sample, seed, *_weights_beside(path, data).items())
        except InputError as error:
            raise InputError(f"Cannot load the model {path}: {error}") from None
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            if re.search("external[ -](data|initializer|file)", str(error), re.IGNORECASE):
                raise InputError(
                    f"Cannot load the model {path}: it keeps its weights in another file. That is read only if it is "
                    f"whole, is no link, and was exported as {path.name}.data in the same folder. Put it there, or "
                    "export the model as one file: in torch.onnx.export, pass external_data=False."
                ) from None
            raise InputError(
                f"Cannot run the model {path}: {' '.join(str(error).split())[:300].rstrip('.')}. Export it again, as "
                "one file that takes any number of rows."
            ) from None

    def _outputs(self, seen: Arrays) -> Any:
        seen = seen if self._features is None else features_of(seen, self._features)
        inputs = {name: seen[name].astype(kind, copy=False) for name, kind in self._types.items()}
        return self._session.run(OUTPUT_NAMES[: 1 + self._has_values], inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxAgent, (self._data, self._sample, 0, *self._external), {"_random": self._random}

    def __repr__(self) -> str:
        return "<ONNX agent>"
