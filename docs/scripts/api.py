"""Write docs/api.md from the docstrings of the public names.

python docs/scripts/api.py
"""

from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "api.md"
MODULES = (
    "uno_env",
    "uno_env.encoding",
    "uno_env.jax",
    "uno_env.openspiel",
    "uno_agents",
    "uno_agents.networks",
    "uno_agents.sb3",
    "uno_agents.apps",
)
# Users get objects of these classes from public functions, and never name the classes themselves.
RETURNED_CLASSES = (
    "uno_env._envs.aec.UnoAECEnv",
    "uno_env._envs.parallel.UnoParallelEnv",
    "uno_env._envs.single_agent.UnoPartyEnv",
    "uno_env._envs.vector.UnoPartyVectorEnv",
    "uno_agents._policies.scripted.ScriptedAgent",
    "uno_agents._policies.model_agent.ModelAgent",
)
INTRODUCTION = """\
# API

This page lists every public name, with the same text that `help()` shows. Public names keep working in later releases.
Any name that starts with an underscore is private, and may change. [The glossary](glossary.md) explains our few terms.

`make pages` writes this page from the docstrings."""
Thing = griffe.Object | griffe.Alias


def one_line(text: str) -> str:
    return " ".join(text.split())


def with_default(parameter: griffe.Parameter, function: Thing) -> str:
    """Return a parameter's name and any default. A default that is a named constant is given by its value."""
    default = parameter.default
    if isinstance(default, griffe.ExprName):
        default = function.modules_collection[default.canonical_path].value or default
    return parameter.name if default is None else f"{parameter.name}={default}"


def signature(name: str, function: Thing) -> str:
    """Return a call of the function as code, with its defaults and without its private parameters."""
    words = []
    keywords_have_begun = False
    for parameter in function.parameters:
        if parameter.name in ("self", "cls") or parameter.name.startswith("_"):
            continue
        if parameter.kind is griffe.ParameterKind.var_keyword:
            words.append(f"**{parameter.name}")
        elif parameter.kind is griffe.ParameterKind.var_positional:
            words.append(f"*{parameter.name}")
        else:
            if parameter.kind is griffe.ParameterKind.keyword_only and not keywords_have_begun:
                words.append("*")
                keywords_have_begun = True
            words.append(with_default(parameter, function))
    return f"`{name}({', '.join(words)})`"


def description(thing: Thing) -> Iterator[str]:
    """Yield the paragraphs of a docstring, as Markdown."""
    if thing.docstring is None:
        return
    for section in thing.docstring.parse("google", warnings=False, returns_multiple_items=False):
        kind = section.kind.value
        if kind == "text":
            yield section.value
        elif kind in ("parameters", "attributes"):
            yield f"{kind.capitalize()}:"
            yield "\n".join(f"- `{entry.name}`: {one_line(entry.description)}" for entry in section.value)
        elif kind == "returns":
            yield f"Returns: {one_line(section.value[0].description)}"
        elif kind == "raises":
            for entry in section.value:
                yield f"Raises `{entry.annotation}`: {one_line(entry.description)}"
        else:
            raise ValueError(f"{thing.path} has a section of a kind that this page cannot show: {kind}.")


def entry(thing: Thing) -> Iterator[str]:
    """Yield the paragraphs for one function or class, and for the members of a class."""
    yield f"### {thing.name}"
    if thing.is_function or any(not parameter.name.startswith(("_", "self")) for parameter in thing.parameters):
        yield signature(thing.name, thing)
    yield from description(thing)
    members = thing.all_members.values() if thing.is_class else ()
    for member in members:
        if not member.name.startswith("_") and member.docstring is not None:
            name = f"{thing.name}.{member.name}"
            yield f"**{signature(name, member)}**" if member.is_function else f"**`{name}`**"
            yield from description(member)


def page() -> str:
    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "agents"])
    loader.load("uno_env")
    loader.load("uno_agents")
    everything = loader.modules_collection

    paragraphs = [INTRODUCTION]
    for path in MODULES:
        module = everything[path]
        paragraphs += [f"## {path}", *description(module)]
        things = [module[name] for name in module.exports]
        for thing in things:
            if thing.is_attribute and thing.name not in module.docstring.value:
                paragraphs.append(f"`{thing.name}` is `{thing.value}`.")
        for thing in things:
            if thing.is_function or thing.is_class:
                paragraphs += entry(thing)
    paragraphs.append("## Classes that functions return")
    for path in RETURNED_CLASSES:
        paragraphs += entry(everything[path])
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
