"""The scripted players, as policies and as agents."""

from typing import Any

import numpy as np

from uno_agents._policies.agents import ArrayAgent
from uno_agents._policies.compiled import OpponentsDriver
from uno_agents._policies.scripted_moves import STYLE_NAMES, decide_rows, write_probabilities
from uno_agents._policies.seeding import first_rng
from uno_env._encoding.context import CONTEXT_SIZE
from uno_env._engine.rng import advanced
from uno_env._jit.decorators import ByteRows, DoubleRows, Integers
from uno_env._jit.devices import CPU, Device
from uno_env._seats.checking import device_holding
from uno_env._seats.inputs import BASIC_INPUTS, Inputs, Seen
from uno_env._seats.policy import CompiledForm, Policy

_WITH_CONTEXT = Inputs.of(["context"])


def _contexts_in(seen: Seen, device: Device) -> ByteRows:
    """The contexts, or if there are none one row of zeros that stands for all."""
    contexts: ByteRows = seen["context"] if "context" in seen else device.arrays.zeros((1, CONTEXT_SIZE), np.uint8)
    return contexts


class ScriptedPolicy(Policy):
    has_distribution = True

    def __init__(self, name: str, seed: int | None = 0) -> None:
        self.built_in_name = name
        self._style = STYLE_NAMES.index(name)
        self.compiled = CompiledForm(OpponentsDriver, self._style, np.zeros(0, np.float32), is_random=True)
        self.reseed(seed)

    @property
    def inputs(self) -> Inputs:
        return _WITH_CONTEXT

    def inputs_for(self, needs_context: bool) -> Inputs:
        return _WITH_CONTEXT if needs_context else BASIC_INPUTS

    def reseed(self, seed: int | None) -> bool:
        self._rng = first_rng(seed)
        return True

    def act(self, seen: Seen) -> Integers:
        observations = seen["observation"]
        rows = len(observations)
        device = device_holding(observations)
        contexts = _contexts_in(seen, device)
        actions: Integers = device.arrays.empty(rows, np.int64)
        device.run(decide_rows, rows, self._style, self._rng, observations, contexts, seen["action_mask"], actions)
        self._rng = advanced(self._rng, rows)
        return actions

    def distribution(self, seen: Seen) -> DoubleRows:
        masks = seen["action_mask"]
        probabilities = np.zeros(masks.shape)
        write_probabilities(self._style, seen["observation"], _contexts_in(seen, CPU), masks, probabilities)
        return probabilities

    def digest(self) -> str:
        """Empty, since a scripted player never changes."""
        return ""

    def __repr__(self) -> str:
        return f"<{self.built_in_name} agent>"


class ScriptedAgent(ArrayAgent, native=True):
    """What `load` returns for the name of a scripted player.

    Given arrays on a GPU, its `act` runs there and returns a CuPy array. A row whose mask is empty gets `pass`.

    Args:
        name: The player's name.
        seed: For its random numbers.
    """

    def __init__(self, name: str, seed: int | None = 0) -> None:
        super().__init__(ScriptedPolicy(name, seed))
        self.name = name

    def _device_for(self, observations: Any) -> Device:
        return device_holding(observations)
