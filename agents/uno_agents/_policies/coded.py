"""An agent whose team has a code of its own for the colours that it signals."""

import hashlib
from typing import Any

import numpy as np

from uno_agents._policies.agents import ArrayAgent
from uno_env._checks import InputError, brief
from uno_env._encoding import layout as at
from uno_env._engine.actions import FIRST_COLOR, NUM_ACTIONS, SIGNAL
from uno_env._engine.cards import COLOR_NAMES, NUM_COLORS
from uno_env._jit.decorators import DoubleRows, Flags, Integers
from uno_env._seats.inputs import Inputs, Seen
from uno_env._seats.policy import Policy
from uno_env.encoding import CONTEXT_SECTIONS

_INITIALS = "".join(name[0] for name in COLOR_NAMES)
_OWN_TEAM = 1


def _check_code(code: Any) -> Integers:
    """Return the colour that is signalled in place of each colour."""
    letters = code.strip().lower() if isinstance(code, str) else ""
    if sorted(letters) != sorted(_INITIALS):
        raise InputError(
            f"code must be the letters {_INITIALS} in any order, not {brief(code)}. They are what the agent signals "
            f"for {', '.join(COLOR_NAMES)}."
        )
    return np.array([_INITIALS.index(letter) for letter in letters])


class CodedPolicy(Policy):
    """Plays as another policy does, but gives its signals in a code, and reads its team's in the same code."""

    has_distribution = True

    def __init__(self, plain: Policy, code: Any) -> None:
        self._plain = plain
        colors = _check_code(code)
        self._coded_action = np.arange(NUM_ACTIONS)
        self._coded_action[FIRST_COLOR : FIRST_COLOR + NUM_COLORS] = FIRST_COLOR + colors
        self._plain_signal = np.append(0, 1 + colors.argsort()).astype(np.uint8)  # A context has a colour plus one.

    @property
    def inputs(self) -> Inputs:
        return Inputs.of([*self._plain.inputs.extras, "context"], self._plain.inputs.history)

    def reseed(self, seed: int | None) -> bool:
        return self._plain.reseed(seed)

    def _decoded(self, seen: Seen) -> Seen:
        if "context" not in seen:
            raise self.inputs.missing("context")
        context = seen["context"].copy()
        signals = context[:, CONTEXT_SECTIONS["signal"]]
        is_own_team = context[:, CONTEXT_SECTIONS["team"]] == _OWN_TEAM
        signals[is_own_team] = self._plain_signal[signals[is_own_team]]
        return seen | {"context": context}

    def act(self, seen: Seen) -> Integers:
        actions = self._plain.act(self._decoded(seen))
        return np.where(_is_signalling(seen), self._coded_action[actions], actions)

    def distribution(self, seen: Seen) -> DoubleRows:
        plain = self._plain.distribution(self._decoded(seen))
        return np.where(_is_signalling(seen)[:, None], plain[:, self._coded_action.argsort()], plain)

    def digest(self) -> str:
        return hashlib.sha256(f"{self._plain.digest()} {self._plain_signal}".encode()).hexdigest()

    def __repr__(self) -> str:
        return "<agent with a code for its signals>"


def _is_signalling(seen: Seen) -> Flags:
    return np.asarray(seen["observation"][:, at.QUESTION] == SIGNAL)


class CodedAgent(ArrayAgent, native=True):
    """What `load` returns for a model with a `code`."""
