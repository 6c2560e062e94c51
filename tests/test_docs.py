"""The Python examples of the README and the manual run, a page's blocks in one namespace; and `help()` is complete."""

import inspect
import re
import sys
import textwrap
import types
from pathlib import Path

import gymnasium
import pytest

import uno_agents
import uno_env

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1``` *$", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text("utf-8")
]


def run_page(page, monkeypatch):
    text, module = page.read_text("utf-8"), types.ModuleType("examples")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # Dataclasses and pickle look a class's module up.
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "A block is not closed."
    for block in blocks:
        lines_before = "\n" * text.count("\n", 0, block.start(2))  # So that a traceback has the page's line numbers.
        exec(compile(lines_before + textwrap.dedent(block[2]), str(page), "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    run_page(page, monkeypatch)


def test_a_broken_example_fails_at_its_line(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("```python\nzero = 0\n```\n\n- A list:\n  ```python\n  1 / zero\n  ```\n")
    with pytest.raises(ZeroDivisionError) as error:
        run_page(page, monkeypatch)
    assert error.traceback[-1].lineno + 1 == 7
    assert PAGES


def public_things():
    """Every public function and class, and the members of the classes that users are handed."""
    modules = [
        uno_env,
        uno_env.encoding,
        uno_agents,
        *map(
            pytest.importorskip,
            ("uno_agents.apps", "uno_env.jax", "uno_env.openspiel", "uno_agents.sb3", "uno_agents.networks"),
        ),
    ]
    things = [getattr(module, name) for module in modules for name in module.__all__]
    handed = [uno_env.env(), uno_env.parallel_env(), gymnasium.make("UnoParty-v0"), gymnasium.make_vec("UnoParty-v0")]
    handed += map(uno_agents.load, ("casual", "ppo"))
    for thing in filter(callable, [*things, *map(type, handed)]):
        yield thing
        for owner in getattr(thing, "__mro__", ()):
            for name, member in vars(owner).items() if owner.__module__.startswith("uno_") else ():
                if not name.startswith("_") and isinstance(member, types.FunctionType | property | classmethod):
                    yield member.fget if isinstance(member, property) else getattr(owner, name)


def test_every_public_name_and_argument_is_documented():
    things = list(public_things())
    for thing in things:
        assert thing.__doc__, thing
        if thing is uno_agents.Agent:
            continue
        function = thing.__init__ if inspect.isclass(thing) else thing
        for name in inspect.signature(function).parameters if hasattr(function, "__code__") else ():
            assert (
                name == "self" or name.startswith("_") or re.search(rf"^ +\**{name}: ", thing.__doc__, re.MULTILINE)
            ), (thing, name)
    assert len(things) > 80
