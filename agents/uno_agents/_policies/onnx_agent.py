"""An ONNX file as an agent. It needs neither torch nor the code that made the file."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._policies.agents import ArrayAgent, ValueAgent
from uno_agents._policies.network.batch_inputs import FEATURE_NAMES, features_of
from uno_agents._policies.network.table_inputs import TABLE_INPUTS
from uno_agents._policies.neural import (
    MAX_EVENTS,
    MAX_STATE_SIZE,
    STATE,
    NeuralPolicy,
    Outputs,
    example,
    named_outputs,
    with_first_state,
)
from uno_agents._policies.onnx_files import FORMAT, METADATA_KEY, NEXT_STATE, VERSION, check_intact, session_of
from uno_env import InputError
from uno_env._checks import check_integer
from uno_env._files import read_bytes
from uno_env._game.headers import check_header, header_of
from uno_env._seats.inputs import FIELDS, WIDE_OBSERVATION_SIZE, Inputs, Seen

MAX_BYTES = 2_000_000_000
_TYPES = {"float": "float32", "double": "float64"}  # The rest have NumPy's names.


def _numpy_type(onnx_type: str) -> np.dtype[Any]:
    """The type for a name such as "tensor(float)"."""
    name = onnx_type.removeprefix("tensor(").removesuffix(")")
    return np.dtype(_TYPES.get(name, name))


def _weights_beside(path: Path, data: bytes) -> dict[str, bytes]:
    """The file of weights that `torch.onnx.export` writes beside a model, by name, if the model names it.

    No other is ever read. Nor is a link, which could lead anywhere.
    """
    beside = path.with_name(f"{path.name}.data")
    if os.fsencode(beside.name) not in data or not beside.is_file() or beside.is_symlink():
        return {}
    return {beside.name: read_bytes(beside, "weights", MAX_BYTES)}


class OnnxPolicy(NeuralPolicy):
    def __init__(self, data: bytes, external: dict[str, bytes], sample: bool | None, seed: int | None) -> None:
        """`external` has, by name, any file in which the model keeps its weights."""
        self._data = data
        self._external = external
        self._session = session_of(data, external)
        metadata = self._session.get_modelmeta().custom_metadata_map
        about = json.loads(metadata[METADATA_KEY]) if METADATA_KEY in metadata else header_of(FORMAT, VERSION)
        check_header(about, FORMAT, VERSION)

        shapes = {value.name: value.shape for value in self._session.get_inputs()}
        outputs = [value.name for value in self._session.get_outputs()]
        if shapes.keys() - {*FIELDS, STATE, *FEATURE_NAMES} or "logits" not in outputs:
            raise InputError(
                f"its inputs must be among {', '.join(FIELDS)} and state, and its outputs logits and optionally "
                f"values and {NEXT_STATE}. It has {', '.join([*shapes, *outputs])}: rename them."
            )
        # By our name for each output that is read, its name in the file.
        self._output_names = {name: name for name in ("logits", "values") if name in outputs}
        state_size = 0
        if STATE in shapes:
            if NEXT_STATE not in outputs:
                raise InputError(f"it has the input state, so it needs an output called {NEXT_STATE}.")
            state_size = check_integer("the width of its state", shapes[STATE][-1], 1, MAX_STATE_SIZE)
            self._output_names[STATE] = NEXT_STATE
        self.has_value = "values" in outputs and not state_size
        self._types = {value.name: _numpy_type(value.type) for value in self._session.get_inputs()}

        names = set(shapes)
        self._feature_set = None
        if FEATURE_NAMES[0] in shapes:  # A `features` model, whose inputs we work out.
            self._feature_set = TABLE_INPUTS.index(shapes[FEATURE_NAMES[0]][1])
            names.add("context")
        self._appends_context = shapes.get("observation", [])[1:] == [WIDE_OBSERVATION_SIZE]
        if self._appends_context:
            names.add("context")
        history = shapes["events"][1] if "events" in shapes else about.get("history", 0)
        inputs = Inputs.of(names, check_integer("the number of rows of events", history, 0, MAX_EVENTS))
        super().__init__(inputs, about.get("sample", True) if sample is None else sample, seed, state_size)
        for rows in (5, 2):
            self._run(with_first_state(example(inputs, rows), state_size))

    def _outputs(self, seen: Seen) -> Outputs:
        rows = len(seen["action_mask"])
        if self._inputs.history and "events" not in seen:
            raise self._inputs.missing("events")
        if self._feature_set is not None:
            seen = features_of(seen, self._feature_set)
        if self._appends_context:
            seen = seen | {"observation": np.concatenate([seen["observation"], seen["context"]], axis=1)}
        inputs = {name: seen[name].astype(kind, copy=False) for name, kind in self._types.items()}
        arrays = self._session.run(list(self._output_names.values()), inputs)
        outputs = dict(zip(self._output_names, arrays, strict=True))
        return named_outputs(outputs, rows, self.state_size, has_value="values" in outputs)

    def digest(self) -> str:
        digest = hashlib.sha256(bytes([self.samples]))
        for contents in (self._data, *self._external.values()):
            digest.update(contents)
        return digest.hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._session = session_of(self._data, self._external)

    def __repr__(self) -> str:
        return "<ONNX agent>"


class OnnxAgent(ValueAgent, native=True):
    """What `load` returns for an ONNX file."""


class OnnxAgentWithoutValues(ArrayAgent, native=True):
    """What `load` returns for an ONNX file that has only logits, or that is recurrent."""


def load_onnx(path: Path, seed: int | None, sample: bool | None = None) -> ArrayAgent:
    data = read_bytes(path, "model", MAX_BYTES)
    try:
        check_intact(data)
        policy = OnnxPolicy(data, _weights_beside(path, data), sample, seed)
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
    return OnnxAgent(policy) if policy.has_value else OnnxAgentWithoutValues(policy)
