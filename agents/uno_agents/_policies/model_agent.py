"""A trained `features` model, as a policy and as an agent."""

import dataclasses
import hashlib

import numpy as np
from numpy.typing import NDArray

from uno_agents._policies.agents import ValueAgent
from uno_agents._policies.belief.network import shipped_belief
from uno_agents._policies.compiled import OpponentsDriver
from uno_agents._policies.compiled_play import NETWORK
from uno_agents._policies.masks import masked_softmax, one_hot
from uno_agents._policies.network.batch_inputs import LEAST_ROWS_PER_THREAD, parts_of_rows
from uno_agents._policies.network.kernels import act_rows, assess_rows, new_scratch
from uno_agents._policies.network.model import Model
from uno_agents._policies.network.table_inputs import ALL_INPUTS
from uno_agents._policies.seeding import first_rng
from uno_env._checks import InputError, brief, check_flag, needs_extra
from uno_env._engine.rng import advanced
from uno_env._files import PathLike, check_path
from uno_env._jit.cores import map_parts
from uno_env._jit.decorators import ByteRows, Bytes, DoubleRows, FloatRows, Floats, IntegerRows, Integers, Masks
from uno_env._seats.adapter import adapt
from uno_env._seats.inputs import Inputs, Seen, take_rows
from uno_env._seats.policy import CompiledForm, Policy
from uno_env._seats.views import Views


class ModelPolicy(Policy):
    has_distribution = True
    has_value = True

    def __init__(self, model: Model, seed: int | None) -> None:
        self.model = model
        self.weights = model.flat(temperature=float(model.sample))
        self.compiled = CompiledForm(OpponentsDriver, NETWORK, self.weights, is_random=model.sample)
        self._input_set = model.inputs
        self._inputs = Inputs.of(["context"] if model.inputs == ALL_INPUTS else [], model.history)
        self.reseed(seed)

    @property
    def inputs(self) -> Inputs:
        return self._inputs

    def reseed(self, seed: int | None) -> bool:
        self._rng = first_rng(seed)
        return True

    def act(self, seen: Seen) -> Integers:
        actions = np.empty(len(seen["action_mask"]), np.int64)

        def act_for(part: slice) -> None:
            act_rows(*self._kernel_arguments(seen, part), advanced(self._rng, part.start), actions[part])

        map_parts(act_for, len(actions), LEAST_ROWS_PER_THREAD)
        self._rng = advanced(self._rng, len(actions))
        return actions

    def distribution(self, seen: Seen) -> DoubleRows:
        if not self.model.sample:
            return one_hot(self.act(seen))
        logits, _ = self._outputs(seen)
        return np.asarray(masked_softmax(logits.astype(np.float64), seen["action_mask"]))

    def assess(self, seen: Seen) -> tuple[FloatRows, Floats]:
        logits, values = self._outputs(seen)
        return masked_softmax(logits, seen["action_mask"]), values

    def _outputs(self, seen: Seen) -> tuple[FloatRows, Floats]:
        masks = seen["action_mask"]
        logits = np.empty(masks.shape, np.float32)
        values = np.empty(len(masks), np.float32)

        def assess_for(part: slice) -> None:
            assess_rows(*self._kernel_arguments(seen, part), logits[part], values[part])

        map_parts(assess_for, len(masks), LEAST_ROWS_PER_THREAD)
        return logits, values

    def _kernel_arguments(
        self, seen: Seen, part: slice
    ) -> tuple[ByteRows, ByteRows, IntegerRows, Masks, Floats, Bytes, FloatRows]:
        """The arguments that both kernels start with, for some of the rows."""
        if self.model.needs_events and "events" not in seen:
            raise self._inputs.missing("events")
        seen = take_rows(seen, part)
        return *parts_of_rows(seen, self._input_set), seen["action_mask"], self.weights, *new_scratch()

    def digest(self) -> str:
        return hashlib.sha256(self.weights.tobytes()).hexdigest()

    def __repr__(self) -> str:
        return "<trained agent>"


class ModelAgent(ValueAgent, native=True):
    """What `load` returns for a model. In `act`, a row whose mask is empty gets `pass`.

    Args:
        model: The weights.
        sample: Whether it draws from its policy. Otherwise it plays the most likely action. None is as it was saved.
        seed: For those draws.
    """

    _policy: ModelPolicy

    def __init__(self, model: Model, sample: bool | None = None, seed: int | None = 0) -> None:
        if sample is not None:
            model = dataclasses.replace(model, sample=check_flag("sample", sample))
        super().__init__(ModelPolicy(model, seed))

    @property
    def weights(self) -> Floats:
        """All of its weights, as one array."""
        return self._policy.weights

    def belief(self, views: Views) -> NDArray[np.float32]:
        """The log odds of each card in each other hand, beyond counting cards, for `views.resample`.

        Every model has the same belief, which was fitted mostly to the play of `ppo`.

        Args:
            views: The decisions.

        Returns:
            `float32` of shape `(views, 16, 64)`, by relative seat as in `hands`. Only the other hands are not 0.
        """
        return shipped_belief().belief(views)

    def with_experts(self, duels: "ModelAgent | None" = None, teams: "ModelAgent | None" = None) -> "ModelAgent":
        """Return an agent that plays as this one does, except in the games that it is given an expert for.

        All must have the same widths and history. The result is one model, which saves as one file.

        Args:
            duels: It plays the games of two players.
            teams: It plays the games with teams.
        """
        model = self._policy.model
        experts = dict(model.experts)
        for name, agent in (("duels", duels), ("teams", teams)):
            if agent is None:
                continue
            policy = adapt(agent)
            if not isinstance(policy, ModelPolicy):
                raise InputError(f"{name} must be a `features` agent, from train or load, not {brief(agent)}.")
            experts[name] = policy.model
        return ModelAgent(model.with_experts(experts))

    def save(self, path: PathLike) -> None:
        """Write a file that `load` reads, and that plays as this agent does.

        Args:
            path: A name that ends in `.onnx` gets an ONNX file, which needs the `train` extra. Any other gets a model
                file, which plays in compiled code.
        """
        model = self._policy.model
        if check_path(path).suffix.lower() != ".onnx":
            model.save(path)
            return
        try:
            from uno_agents._policies.network.module import write_model_as_onnx
        except ImportError as error:
            raise InputError(f"Saving as ONNX {needs_extra('train')} ({error})") from None
        write_model_as_onnx(model, path, model.sample)
