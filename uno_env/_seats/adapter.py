"""What users' agents look like, and how one becomes a `Policy`. Only this module looks for an agent's methods."""

import abc
import contextlib
import copy
import inspect
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from uno_env._batch.tables import as_actions
from uno_env._checks import InputError, brief
from uno_env._encoding.layout import OBSERVATION_SIZE
from uno_env._game.history import check_history
from uno_env._jit.decorators import DoubleRows, Integers
from uno_env._seats.inputs import FIELDS, PUBLIC_EXTRAS, Inputs, Seen
from uno_env._seats.policy import Policy
from uno_env._seats.views import NoAnswerError, Views, actions_from


class _Acting(Protocol):
    def act(self, observations: Any, action_masks: Any, /, *arguments: Any, **keywords: Any) -> Any: ...


class _Deciding(Protocol):
    def decide(self, views: Views, /) -> Any: ...


if TYPE_CHECKING:  # A protocol cannot ask for either of two methods.
    Agent = _Acting | _Deciding
else:

    class Agent(abc.ABC):  # noqa: B024
        """A player of any seat: anything with a method `act(observations, action_masks)` or `decide(views)`.

        It is for annotations and `isinstance`, and an agent need not inherit from it. One with both methods is asked
        through `act`. docs/agents.md has those methods, and the optional `reseed`, `probabilities` and `assess`.
        """

        @classmethod
        def __subclasshook__(cls, other: type) -> Any:
            return True if cls is Agent and _has_a_way_to_play(other) else NotImplemented


AgentLike = Agent | Policy | str | os.PathLike[str]


def _method(agent: Any, name: str) -> Callable[..., Any] | None:
    found = getattr(agent, name, None)
    return found if callable(found) else None


def _has_a_way_to_play(agent: Any) -> bool:
    return bool(_method(agent, "act") or _method(agent, "decide"))


def is_agent(candidate: Any) -> bool:
    return not isinstance(candidate, type) and _has_a_way_to_play(candidate)


class NativeAgent:
    """The base of our own agents, each of which is the public face of a `Policy`.

    A class says `native=True` to have that policy asked directly. A user's subclass may override any method, so it is
    adapted as any other agent is.
    """

    _is_native: ClassVar[bool] = False

    def __init_subclass__(cls, native: bool = False) -> None:
        cls._is_native = native

    def __init__(self, _policy: Policy) -> None:
        self._policy = _policy
        _policy.agent_class = type(self)


def _is_native(agent: Any) -> bool:
    return isinstance(agent, NativeAgent) and agent._is_native


def adapt(agent: Any, name: str | None = None, privileged: bool = False) -> Policy:
    """Return an agent's policy.

    Args:
        agent: An agent, or a policy already.
        name: The text that it was loaded from, if any.
        privileged: Whether it may read what its seat does not know.
    """
    if isinstance(agent, Policy):
        return agent
    if not _is_native(agent):
        return AgentAdapter(agent, name)
    policy: Policy = agent._policy
    if name is not None:
        policy = copy.copy(policy)
        policy.name = name
    if policy.inputs.is_privileged and not privileged:
        raise InputError(
            f"The policy of {policy} reads the other players' hands, which no seat knows. To measure it with them, as "
            "a ceiling, use evaluate with privileged=True."
        )
    return policy


class _ArrayMethod(NamedTuple):
    """What an agent's `act` or `assess` takes.

    Attributes:
        keywords: The extra inputs to pass by name.
        history: The rows of events, if those are among them.
        keeps_context_apart: Whether its observations must have 500 bytes even where the rules need the context.
    """

    keywords: frozenset[str] = frozenset()
    history: int = 0
    keeps_context_apart: bool = False


def _inspect(agent: Any, method_name: str, wrappers: tuple[int, ...] = ()) -> _ArrayMethod | None:
    """Find what one of an agent's methods takes, from its parameters. Returns None if it has no such method.

    A method with `**kwargs` may pass them on. So it also gets what all the agents in its attributes take.
    """
    method = _method(agent, method_name)
    if method is None:
        return None
    try:
        parameters = inspect.signature(method).parameters
    except (TypeError, ValueError):  # One that is not written in Python may have no signature.
        return _ArrayMethod()
    keywords = frozenset(parameters).intersection(PUBLIC_EXTRAS)
    history = getattr(agent, "history", 0) if "events" in keywords else 0
    keeps_context_apart = "context" in keywords and not _is_native(agent)  # Our own agents take either form.

    wrapped = []
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        wrappers += (id(agent),)
        found = [_inspect(inner, method_name, wrappers) for inner in _agents_in(agent) if id(inner) not in wrappers]
        wrapped = [inner for inner in found if inner is not None]
    if wrapped:
        keywords |= frozenset.intersection(*(inner.keywords for inner in wrapped))
        keeps_context_apart |= "context" in keywords and any(inner.keeps_context_apart for inner in wrapped)
        if "events" in keywords and not history:
            history = max(inner.history for inner in wrapped)

    if not history and "events" in parameters and parameters["events"].default is inspect.Parameter.empty:
        raise InputError(
            f"{brief(agent)} takes events in {method_name}, and does not say how many. Give it an attribute such as "
            "history = 32."
        )
    return _ArrayMethod(keywords, check_history("An agent's history", history), keeps_context_apart)


def _agents_in(wrapper: Any) -> list[Any]:
    """The agents that are among an object's attributes, or in a list or a dict that is."""
    candidates: list[Any] = []
    for value in getattr(wrapper, "__dict__", {}).values():
        if isinstance(value, dict):
            candidates += value.values()
        elif isinstance(value, list | tuple):
            candidates += value
        else:
            candidates.append(value)
    return [candidate for candidate in candidates if is_agent(candidate)]


class AgentAdapter(Policy):
    """The policy of an agent that is not one of ours.

    Its `act` and `assess` get the extra inputs that they name as parameters, and events only if it has a `history`.
    One that does not name `context` gets the observation that an environment gives, which has the context
    appended under rules that need it.
    """

    has_memory = True

    def __init__(self, agent: Any, name: str | None = None) -> None:
        self._agent = agent
        self.name = name
        self.agent_class = type(agent)
        if isinstance(agent, type):
            raise InputError(f"{self} is not an agent: call the class to make one.")
        if not is_agent(agent):
            raise InputError(
                f"{self} is not an agent: it needs a method act(observations, action_masks) or decide(views)."
            )
        inspected = {method_name: _inspect(agent, method_name) for method_name in ("act", "assess")}
        self._methods = {method_name: method for method_name, method in inspected.items() if method is not None}
        self.reads_views = "act" not in self._methods
        self.has_value = "assess" in self._methods
        self.has_distribution = self.has_value or _method(agent, "probabilities") is not None

    @property
    def agent(self) -> Any:
        return self._agent

    @property
    def inputs(self) -> Inputs:
        return self.inputs_for(needs_context=False)

    def inputs_for(self, needs_context: bool) -> Inputs:
        methods = self._methods.values()
        keywords = [keyword for method in methods for keyword in method.keywords]
        history = max((method.history for method in methods), default=0)
        appends_context = needs_context and not all(method.keeps_context_apart for method in methods)
        return Inputs.of(keywords, history, appends_context)

    def _call(self, method_name: str, seen: Seen) -> Any:
        method = self._methods[method_name]
        observations = seen["observation"]
        if method.keeps_context_apart:  # Only its other method may want that appended.
            observations = np.ascontiguousarray(observations[:, :OBSERVATION_SIZE])
        extras = {}
        for name in method.keywords:
            if not FIELDS[name].has_history:
                extras[name] = seen[name]
            elif method.history:
                extras[name] = seen[name][:, -method.history :]
        return getattr(self._agent, method_name)(observations, seen["action_mask"], **extras)

    def reseed(self, seed: int | None) -> bool:
        reseed = _method(self._agent, "reseed")
        if reseed is not None:
            reseed(seed)
        return reseed is not None

    def act(self, seen: Seen) -> Integers:
        answer = self._call("act", seen)
        try:
            return as_actions(answer, len(seen["observation"]))
        except InputError as error:
            raise NoAnswerError(f"gave a bad action. {error}") from None

    def decide(self, views: Views) -> Integers:
        if not self.reads_views:
            return super().decide(views)
        answer = self._agent.decide(views)
        try:
            return actions_from(answer, views)
        except InputError as error:
            raise NoAnswerError(f"gave a bad action. {error}", getattr(error, "index", 0)) from None

    def distribution(self, seen: Seen) -> DoubleRows:
        probabilities: DoubleRows = self.assess(seen)[0]
        return probabilities

    def distribution_of(self, views: Views) -> DoubleRows:
        if _method(self._agent, "probabilities") is None:
            return super().distribution_of(views)
        probabilities: DoubleRows = self._agent.probabilities(views)
        return probabilities

    def assess(self, seen: Seen) -> tuple[Any, Any]:
        assessment: tuple[Any, Any] = self._call("assess", seen)
        return assessment

    def copy(self) -> Policy:
        return AgentAdapter(_separate_copy(self._agent), self.name)

    def __repr__(self) -> str:
        return brief(self._agent)


def _separate_copy(agent: Any) -> Any:
    """A deep copy, except that it shares any attribute that cannot be copied, such as a lock, a file or a client."""
    with contextlib.suppress(Exception):  # An object can refuse in any way.
        copied = copy.deepcopy(agent)
        if type(copied) is type(agent):  # A wrapper's `__getattr__` may have passed the request to the agent inside.
            return copied
    try:
        copied = object.__new__(type(agent))
        attributes = vars(copied)
    except TypeError as error:
        raise InputError(
            f"{brief(agent)} has several seats of a team, and cannot be copied for them ({error}). Give each of "
            "those seats an object of its own."
        ) from None
    for name, value in vars(agent).items():
        attributes[name] = value
        with contextlib.suppress(Exception):
            attributes[name] = _separate_copy(value) if is_agent(value) else copy.deepcopy(value)
    return copied
