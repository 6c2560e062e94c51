"""Reading Stable-Baselines3's files without running the code that they can hold.

A model's zip has JSON with pickles inside it, and weights. Only the plain JSON and the weights are read.
"""

import base64
import io
import json
import os
import pickle
import pickletools
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch

from uno_agents._loading.tensors import tensors_in
from uno_agents._policies.archives import unzipped
from uno_agents._policies.sb3_agent import Layers, LiveModel, Sb3Agent, Sb3Policy, Scaling
from uno_env import InputError
from uno_env._checks import brief
from uno_env._files import read_bytes
from uno_env._jit.decorators import Doubles
from uno_env._seats.inputs import PUBLIC_EXTRAS, WIDE_OBSERVATION_SIZE, Inputs

MAX_BYTES = 1_000_000_000
_ACTIVATIONS = "Tanh ReLU ReLU6 LeakyReLU ELU SELU CELU GELU SiLU Mish Sigmoid Softplus Hardtanh Identity".split()  # noqa: SIM905
_USUAL_EXTRACTORS = re.compile(r"<class 'stable_baselines3\.common\.torch_layers\.(Flatten|Combined)Extractor'>")
_FLOAT_TYPES = ("f4", "f8")  # As a pickle names NumPy's.
_WAY_OUT = (
    "If you trust the file, open it yourself: uno_agents.load(MaskablePPO.load(path)), or module:function for that."
)


class _Inert(dict[Any, Any]):
    """Stands for every class and function that a pickle names. It keeps what it is given, and does nothing."""

    state: Any = ()

    def __init__(self, *arguments: Any) -> None:
        self.state = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert


def _fields(given: Any) -> Any:
    return given.state if isinstance(given, _Inert) else vars(given)


def _doubles(given: Any) -> Doubles:
    if not isinstance(given, _Inert):
        return np.array(given)
    return np.frombuffer(next(part for part in given.state if isinstance(part, bytes | bytearray)), "<f8")


def _scaling(statistics: Any, inputs: Inputs) -> Scaling:
    scaling = {}
    data = read_bytes(statistics, "statistics", MAX_BYTES) if isinstance(statistics, str | os.PathLike) else None
    try:
        fields = _fields(statistics if data is None else _Reader(io.BytesIO(data)).load())
        found = fields["obs_rms"] if fields["norm_obs"] else {}
        by_name = {"observation": found} if fields["norm_obs"] and not inputs.extras else found
        for name, running in by_name.items():
            mean, variance = (_doubles(_fields(running)[own]).reshape(inputs.shape(name)) for own in ("mean", "var"))
            scaling[name] = mean, np.sqrt(variance + float(fields["epsilon"])), float(fields["clip_obs"])
    except Exception:  # A pickle can fail in any way.
        raise InputError(
            f"{brief(statistics)} is not this model's statistics. Give its VecNormalize, or the file that this saved."
        ) from None
    return scaling


def _layers(data: dict[str, Any], weights: dict[str, Any]) -> torch.nn.Sequential:
    options = data["policy_kwargs"]
    activation = re.fullmatch(
        r"<class 'torch\.nn\.modules\.\w+\.(\w+)'>", options.get("activation_fn", repr(torch.nn.Tanh))
    )
    if data["policy_class"]["__module__"] != "sb3_contrib.common.maskable.policies":
        raise InputError("its policy is not one of MaskablePPO's own")
    if "features_extractor_class" in options and not _USUAL_EXTRACTORS.fullmatch(options["features_extractor_class"]):
        raise InputError("it has a features extractor of its own")
    if activation is None or activation[1] not in _ACTIVATIONS:
        raise InputError(f"its activation is not one of {', '.join(_ACTIVATIONS)}")
    names = [
        name.removesuffix(".weight")
        for name in weights
        if re.fullmatch(r"mlp_extractor\.policy_net\.\d+\.weight", name)
    ]
    layers: list[torch.nn.Module] = []
    for name in (*names, "action_net"):
        outputs, inputs = weights[f"{name}.weight"].shape
        layers += [linear := torch.nn.Linear(inputs, outputs, device="meta"), getattr(torch.nn, activation[1])()]
        linear.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")}, assign=True)
    return torch.nn.Sequential(*layers[:-1])


def _inputs_in(space: str) -> Inputs | None:
    """The inputs of the environment whose observation space has this repr, or None if it is not one of ours."""
    boxes = re.findall(r"(?:'(\w+)'[:,] )?Box\(.*?, \(([\d, ]+)\), (\w+)\)", space, re.DOTALL)
    is_dict = len(boxes) > 1
    if not all(kind == "uint8" and bool(name) == is_dict for name, _, kind in boxes):
        return None
    shapes = {name or "observation": tuple(map(int, re.findall(r"\d+", shape))) for name, shape, _ in boxes}
    history = shapes["events"][0] if shapes.get("events") else 0
    appends_context = shapes.get("observation") == (WIDE_OBSERVATION_SIZE,)
    inputs = Inputs.of(shapes.keys() & set(PUBLIC_EXTRAS), history, appends_context)
    ours = {name: inputs.shape(name) for name in ("observation", *inputs.extras)}
    return inputs if shapes == ours else None


def _was_normalised(data: dict[str, Any]) -> bool:
    """Whether a saved model may have been fed normalised observations.

    It keeps the last ones that it was fed, where normalising any part has turned bytes into floats. If it has dropped
    them, all that is known is whether it had a `VecNormalize`.
    """
    if data.get("_last_obs") is None:
        return data.get("_last_original_obs") is not None
    pickled = base64.b64decode(data["_last_obs"][":serialized:"])
    words = {argument for _, argument, _ in pickletools.genops(pickled) if isinstance(argument, str)}
    return not words.isdisjoint(_FLOAT_TYPES)


def _is_normalised(model: Any) -> bool:
    """As `_was_normalised`, for a model in memory."""
    fed = vars(model)["_last_obs"]
    if fed is None:
        return vars(model)["_last_original_obs"] is not None
    parts = fed.values() if isinstance(fed, dict) else [fed]
    return any(part.dtype != np.uint8 for part in parts)


def _read(path: Path) -> tuple[Layers, str, bool]:
    """Its policy, the repr of its observations' space, and whether they were normalised."""
    stored = read_bytes(path, "model", MAX_BYTES)
    try:
        members = unzipped(stored, MAX_BYTES)
        data = json.loads(members["data"])
        layers, space = _layers(data, tensors_in(members["policy.pth"])), data["observation_space"]
        shown = space.get("spaces") or f"Box(0, 255, {tuple(space['_shape'])}, {space['dtype']})"
        return Layers(layers), shown, _was_normalised(data)
    except Exception as error:  # torch has no one error for a damaged file.
        cause = error if isinstance(error, InputError) else f"it is damaged, or not a model ({type(error).__name__})"
        raise InputError(f"Cannot read {path} safely: {str(cause).rstrip('.')}. {_WAY_OUT}") from None


def load_sb3(model: Any, seed: int, statistics: Any = None, sample: bool = False) -> Sb3Agent:
    """From a path or a model."""
    if isinstance(model, Path):
        logits, space, normalised = _read(model)
    else:
        statistics = statistics or model.get_vec_normalize_env()
        space = repr(model.observation_space)
        normalised = _is_normalised(model)
    inputs = _inputs_in(space)
    if inputs is None:
        raise InputError(f"{model} was trained on other observations. Train it on uno_env:UnoParty-v0.")
    if normalised and statistics is None:
        raise InputError(
            f"{model} was trained under VecNormalize, and needs its statistics. Save them with env.save('stats.pkl'), "
            "and add ,statistics=stats.pkl to the agent's name, or in Python pass statistics= to load."
        )
    policy = logits if isinstance(model, Path) else LiveModel(model.policy)
    scaling = {} if statistics is None else _scaling(statistics, inputs)
    return Sb3Agent(Sb3Policy(policy, inputs, scaling, sample, seed))
