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
_ACTIVATION_CLASS = re.compile(r"<class 'torch\.nn\.modules\.\w+\.(\w+)'>")
_HIDDEN_WEIGHT = re.compile(r"mlp_extractor\.policy_net\.\d+\.weight")
# In the repr of a space: a Box's key, if it is in a Dict, then its shape and its dtype.
_BOX = re.compile(r"(?:'(\w+)'[:,] )?Box\(.*?, \(([\d, ]+)\), (\w+)\)", re.DOTALL)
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


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert


def _attributes(given: Any) -> Any:
    """Return the attributes of an object, or of the `_Inert` that stands for it."""
    return given.state if isinstance(given, _Inert) else vars(given)


def _float64_array(given: Any) -> Doubles:
    """Return a copy of an array, or the flat contents of the `_Inert` that stands for one."""
    if not isinstance(given, _Inert):
        return np.array(given)
    contents = next(part for part in given.state if isinstance(part, bytes | bytearray))
    return np.frombuffer(contents, "<f8")


def _scaling_in(normalizer: dict[str, Any], inputs: Inputs) -> Scaling:
    """Return each input's mean, standard deviation and clipping bound, from the attributes of a `VecNormalize`."""
    if not normalizer["norm_obs"]:
        return {}
    by_input = normalizer["obs_rms"] if inputs.extras else {"observation": normalizer["obs_rms"]}
    scaling = {}
    for name, running_statistics in by_input.items():
        moments = _attributes(running_statistics)
        mean = _float64_array(moments["mean"]).reshape(inputs.shape(name))
        variance = _float64_array(moments["var"]).reshape(inputs.shape(name))
        deviation = np.sqrt(variance + float(normalizer["epsilon"]))
        scaling[name] = (mean, deviation, float(normalizer["clip_obs"]))
    return scaling


def _load_scaling(statistics: Any, inputs: Inputs) -> Scaling:
    """Return the scaling of a `VecNormalize`, or of the file that one saved."""
    pickled = None
    if isinstance(statistics, str | os.PathLike):
        pickled = read_bytes(statistics, "statistics", MAX_BYTES)
    try:
        normalizer = statistics if pickled is None else _InertUnpickler(io.BytesIO(pickled)).load()
        return _scaling_in(_attributes(normalizer), inputs)
    except Exception:  # A pickle can fail in any way.
        raise InputError(
            f"{brief(statistics)} is not this model's statistics. Give its VecNormalize, or the file that this saved."
        ) from None


def _linear_layer(name: str, weights: dict[str, Any]) -> torch.nn.Linear:
    weight = weights[f"{name}.weight"]
    outputs, inputs = weight.shape
    layer = torch.nn.Linear(inputs, outputs, device="meta")
    layer.load_state_dict({"weight": weight, "bias": weights[f"{name}.bias"]}, assign=True)
    return layer


def _policy_layers(data: dict[str, Any], weights: dict[str, Any]) -> torch.nn.Sequential:
    """Rebuild the layers from the observation to the logits. Refuse a policy that needs code of its own."""
    options = data["policy_kwargs"]
    activation = _ACTIVATION_CLASS.fullmatch(options.get("activation_fn", repr(torch.nn.Tanh)))
    if data["policy_class"]["__module__"] != "sb3_contrib.common.maskable.policies":
        raise InputError("its policy is not one of MaskablePPO's own")
    if "features_extractor_class" in options and not _USUAL_EXTRACTORS.fullmatch(options["features_extractor_class"]):
        raise InputError("it has a features extractor of its own")
    if activation is None or activation[1] not in _ACTIVATIONS:
        raise InputError(f"its activation is not one of {', '.join(_ACTIVATIONS)}")

    activation_class = getattr(torch.nn, activation[1])
    layers: list[torch.nn.Module] = []
    for name in weights:
        if _HIDDEN_WEIGHT.fullmatch(name):
            layers.append(_linear_layer(name.removesuffix(".weight"), weights))
            layers.append(activation_class())
    layers.append(_linear_layer("action_net", weights))
    return torch.nn.Sequential(*layers)


def _inputs_in(space: str) -> Inputs | None:
    """Return the inputs of the environment whose observation space has this repr, or None if it is not one of ours."""
    boxes = _BOX.findall(space)
    is_dict = len(boxes) > 1
    shapes = {}
    for name, shape, dtype in boxes:
        if dtype != "uint8" or bool(name) != is_dict:
            return None
        shapes[name or "observation"] = tuple(int(size) for size in re.findall(r"\d+", shape))

    history = shapes["events"][0] if shapes.get("events") else 0
    appends_context = shapes.get("observation") == (WIDE_OBSERVATION_SIZE,)
    inputs = Inputs.of(shapes.keys() & set(PUBLIC_EXTRAS), history, appends_context)
    if appends_context and not _has_our_bounds(space, inputs):
        return None
    expected_shapes = {name: inputs.shape(name) for name in ("observation", *inputs.extras)}
    return inputs if shapes == expected_shapes else None


def _has_our_bounds(space: str, inputs: Inputs) -> bool:
    """Whether a space's repr has the bounds of our observation. A dict that was flattened can have its width too."""
    numbers = " ".join(re.findall(r"\d+", space))
    for wide_spaces in (False, True):
        highest = inputs.highest("observation", wide_spaces)
        if " ".join(str(number) for number in highest) in numbers:
            return True
    return False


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
    last_observation = vars(model)["_last_obs"]
    if last_observation is None:
        return vars(model)["_last_original_obs"] is not None
    parts = last_observation.values() if isinstance(last_observation, dict) else [last_observation]
    return any(part.dtype != np.uint8 for part in parts)


def _read_model(path: Path) -> tuple[Layers, str, bool]:
    """Return a saved model's policy, the repr of its observation space, and whether observations were normalised."""
    stored = read_bytes(path, "model", MAX_BYTES)
    try:
        members = unzipped(stored, MAX_BYTES)
        data = json.loads(members["data"])
        layers = _policy_layers(data, tensors_in(members["policy.pth"]))
        space = data["observation_space"]
        space_repr = space.get("spaces") or f"Box(0, {space['high']}, {tuple(space['_shape'])}, {space['dtype']})"
        return Layers(layers), space_repr, _was_normalised(data)
    except InputError as error:
        cause = str(error).rstrip(".")
    except Exception as error:  # torch has no one error for a damaged file.
        cause = f"it is damaged, or not a model ({type(error).__name__})"
    raise InputError(f"Cannot read {path} safely: {cause}. {_WAY_OUT}")


def load_sb3(model: Any, seed: int, statistics: Any = None, sample: bool = False) -> Sb3Agent:
    """Return the agent of a `MaskablePPO` model, or of the path of a saved one."""
    if isinstance(model, Path):
        layers, space, normalised = _read_model(model)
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
    network = layers if isinstance(model, Path) else LiveModel(model.policy)
    scaling = {} if statistics is None else _load_scaling(statistics, inputs)
    return Sb3Agent(Sb3Policy(network, inputs, scaling, sample, seed))
