"""Calls to a model through Inspect. A reply is kept, and a failed call is not.

Inspect's own cache would keep a failure that comes back as a reply, and it cannot tell that weights have changed.
"""

import hashlib
import ipaddress
import json
import os
import socket
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Model,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.solver import TaskState
from inspect_ai.util import LimitExceededError

from uno_agents._evaluation.digests import files_named
from uno_agents._policies.text import CutOff
from uno_env._files import write_text
from uno_env._game.parsing import MAX_REPLY
from uno_env._render.prompt import Messages

_VERSION = 2
_ROLES: dict[str, Any] = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}
_FAILURES = {"model_length": "The model's context is too short", "content_filter": "A content filter stopped the reply"}
_CHANGE_NO_REPLY = {"api_key", "max_connections", "max_retries", "timeout", "attempt_timeout", "stream_idle_timeout"}
_MOST_FAILURES_IN_A_ROW = 10
Call = dict[str, Any]


class FailedCallError(RuntimeError):
    """The provider gave no reply of the model's."""


def chat_of(messages: Messages) -> list[Any]:
    """Convert our messages to Inspect's."""
    return [_ROLES[message["role"]](content=message["content"]) for message in messages]


def _address_of(model: Model) -> str:
    """Return the address that a model's calls go to, or "" if nothing says.

    A provider's client has the address even if it came from the environment. Some providers have no client, and vLLM's
    knows no address until its first call, so the rest are the places where those will look.
    """
    client = getattr(model.api, "client", None)
    provider = str(model).partition("/")[0].removesuffix("-completions")
    places = (
        getattr(client, "base_url", None),
        getattr(model.api, "endpoint_url", None),
        model.api.base_url,
        model.explicit_base_url,
        os.environ.get(f"{provider.upper()}_BASE_URL"),
    )
    return next((str(address) for address in places if address), "")


def _is_on_this_machine(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host in ("localhost", socket.gethostname().lower())
    return number.is_loopback or number.is_unspecified


def _identity(model: Model) -> str:
    """Return a hash of all that decides a model's replies, with the contents of any file or folder that it names."""
    settings = model.model_args | model.config.model_dump(mode="json", exclude_none=True)
    settings = {name: value for name, value in settings.items() if name not in _CHANGE_NO_REPLY}
    named = json.dumps([_VERSION, str(model), _address_of(model), settings], sort_keys=True, default=repr)
    files = files_named([model.name, *settings.values()])
    return hashlib.sha256(b"".join([named.encode(), *files])).hexdigest()


def _call_of(output: ModelOutput, model: Model) -> Call:
    """Return what is kept of a call. Raises `FailedCallError` if it gave no reply of the model's."""
    if output.empty or output.error or output.stop_reason in _FAILURES:
        cause = "The provider gave no reply" if output.empty else _FAILURES.get(output.stop_reason, "The call failed")
        raise FailedCallError(f"{cause}: {output.error or output.completion or 'it says no more'}")
    usage = output.usage or ModelUsage()
    stop_reason = output.stop_reason
    limit = model.config.max_tokens or model.api.max_tokens_for_config(model.config) or model.api.max_tokens()
    if stop_reason == "unknown" and limit and usage.output_tokens >= limit:  # Local models give no reason.
        stop_reason = "max_tokens"
    read = usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    tokens = {"input": read, "output": usage.output_tokens, "reasoning": usage.reasoning_tokens or 0}
    is_local = _is_on_this_machine(_address_of(model))
    return {"text": output.completion[-MAX_REPLY:], "stop_reason": stop_reason, "tokens": tokens, "is_local": is_local}


def _read_cached(path: Path | None) -> Call | None:
    """Return the call that is kept at this path, or None if none can be read."""
    if path is None:
        return None
    try:
        call: Call = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return call


class Caller:
    """Makes a task's calls, and lists them in each sample's metadata. With no `cache` it keeps nothing."""

    def __init__(self, cache: str | None) -> None:
        self._cache = cache
        self._identities: dict[Model, str] = {}
        self._failures = 0  # In a row.

    async def reply(self, state: TaskState, messages: Messages) -> str:
        """Return the model's reply, from the cache if it is there, and record the call in the sample's state."""
        model = get_model()
        calls = state.metadata.setdefault("calls", [])
        path = self._cache_path(model, [state.sample_id, state.epoch, len(calls), messages])
        call = _read_cached(path)
        is_cached = call is not None
        if call is None:
            call = await self._call(model, messages)
            if path:
                write_text(path, json.dumps(call), private=True)
        text = call.pop("text")
        calls.append(call | {"cached": is_cached, "path": str(path) if path else None})
        state.output = ModelOutput.from_content(str(model), text, call["stop_reason"])
        state.messages = [*chat_of(messages), state.output.message]
        return CutOff(text) if call["stop_reason"] == "max_tokens" else str(text)

    def _cache_path(self, model: Model, asked: Any) -> Path | None:
        if self._cache is None:
            return None
        if model not in self._identities:
            self._identities[model] = _identity(model)
        name = hashlib.sha256(json.dumps(asked).encode()).hexdigest()
        return Path(self._cache, self._identities[model][:16], f"{name[:32]}.json")

    async def _call(self, model: Model, messages: Messages) -> Call:
        if self._failures >= _MOST_FAILURES_IN_A_ROW:
            raise FailedCallError(f"No call was made, as {_MOST_FAILURES_IN_A_ROW} in a row had failed")
        try:
            call = _call_of(await _generate(model, messages), model)
        except LimitExceededError:
            raise
        except Exception:
            self._failures += 1
            raise
        self._failures = 0
        return call


async def _generate(model: Model, messages: Messages) -> ModelOutput:
    """Call the model.

    A reply that goes over one of Inspect's limits has been paid for, so it is used. The next call is refused.
    """
    before = len(transcript().events)
    try:
        return await model.generate(chat_of(messages), cache=False)
    except LimitExceededError:
        for event in transcript().events[before:]:
            if isinstance(event, ModelEvent) and event.error is None and not event.pending:
                return event.output
        raise


def forget(calls: Iterable[Call], has_score: bool) -> None:
    """At the end of a run, drop the replies that the next must not reuse.

    A server on this machine may be given other weights unseen, or a higher limit on tokens.
    """
    for call in calls:
        if call["is_local"] or (call["stop_reason"] == "max_tokens" and not has_score):
            Path(call["path"]).unlink(missing_ok=True)
