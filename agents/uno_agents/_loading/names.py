"""Agents as text names them: a built-in name, a path or `module:object`, then settings, as in `search,budget=64`."""

import importlib
import json
import os
import re
import sys
from typing import Any

from uno_env import InputError

AGENT_HELP = "a built-in name, a model's path, or module:object; settings follow commas, as in search,budget=64"
_SETTINGS = re.compile(r"(?:,\s*[A-Za-z_]\w*\s*=[^,=]+)+$")


def _setting_value(text: str) -> Any:
    """Return a setting's text as JSON reads it, or as a string if it is not JSON."""
    is_python_flag = text.strip() in ("True", "False")
    try:
        return json.loads(text.lower() if is_python_flag else text)
    except (ValueError, RecursionError):
        return text.strip()


def split_settings(text: str) -> tuple[str, dict[str, Any]]:
    """Return the part of a name before its settings, and the settings. The path of a file has none."""
    found = _SETTINGS.search(text)
    if found is None or os.path.exists(text):  # noqa: PTH110
        return text.strip(), {}
    settings = {}
    for setting in found[0].removeprefix(",").split(","):
        name, value = setting.split("=")
        settings[name.strip()] = _setting_value(value)
    source = text[: found.start()].strip()
    return source, settings


def names_an_object(text: str) -> bool:
    """Whether the text has the form `module:object`, and is not the path of a file."""
    return bool(re.fullmatch(r"\w[\w.]*:[\w.]+", text)) and not os.path.exists(text)  # noqa: PTH110


def runs_code(text: str) -> bool:
    """Whether loading it imports a module. Such a name must come from the user, and never from a file."""
    source, settings = split_settings(text)
    if names_an_object(source):
        return True
    return any(isinstance(value, str) and runs_code(value) for value in settings.values())


def object_named(name: str, what: str = "agent") -> Any:
    """Import and return the object that `module:object` names. `what` is for the error message."""
    module, _, attribute = name.partition(":")
    if "" not in sys.path:
        sys.path.append("")  # As under `python -c`, which an installed command is not.
    try:
        found: Any = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except (ImportError, AttributeError) as error:
        raise InputError(f"Cannot find the {what} {name}: {error}. Run from the folder that has its module.") from None
    return found
