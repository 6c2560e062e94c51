"""The manual is true: its examples run, its commands parse, its generated parts are fresh, and `help()` is complete."""

import inspect
import re
import runpy
import shlex
import sys
import textwrap
import types
from pathlib import Path

import gymnasium
import nbclient
import nbformat
import pytest

import uno_agents
import uno_env
from support.servers import serving_openenv
from uno_agents._cli import _parser

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1``` *$", re.DOTALL | re.MULTILINE)
OUTPUT = re.compile(r"^```output\n(.*?)^```$", re.DOTALL | re.MULTILINE)
MANUAL = [ROOT / "README.md", ROOT / "experiments" / "leaderboard.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if "```python" in page.read_text("utf-8")]


def run_page(page, monkeypatch):
    """Run a page's blocks of Python in one module, and return it."""
    text, module = page.read_text("utf-8"), types.ModuleType("examples")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # Dataclasses and pickle look a class's module up.
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "A block is not closed."
    for block in blocks:
        lines_before = "\n" * text.count("\n", 0, block.start(2))  # So that a traceback has the page's line numbers.
        exec(compile(lines_before + textwrap.dedent(block[2]), str(page), "exec"), vars(module))
    return module


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    run_page(page, monkeypatch)
    printed = capsys.readouterr().out
    for shown in OUTPUT.findall(page.read_text("utf-8")):
        assert shown in printed


def test_a_broken_example_fails_at_its_line(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("```python\nzero = 0\n```\n\n- A list:\n  ```python\n  1 / zero\n  ```\n")
    with pytest.raises(ZeroDivisionError) as error:
        run_page(page, monkeypatch)
    assert error.traceback[-1].lineno + 1 == 7
    assert PAGES


def test_only_the_excerpts_of_the_engine_are_not_run():
    assert [page.name for page in MANUAL if "```py\n" in page.read_text("utf-8")] == ["adding-a-card.md"]


@pytest.mark.expensive
def test_the_openenv_client_plays_a_game(monkeypatch):
    examples = run_page(ROOT / "docs" / "language-models.md", monkeypatch)
    with serving_openenv("--edition classic --players 2") as address:
        assert examples.play_one_game(address) in (-1, 1)


def test_the_example_of_tools_pays_for_a_whole_game(monkeypatch):
    tools = run_page(ROOT / "docs" / "language-models.md", monkeypatch).UnoTools()
    rewards = set()
    for seed in range(12):
        tools.reset(seed=seed, prompt=[])
        assert tools.get_reward() == -1
        while not tools.is_over:
            tools.play(uno_agents.choose("heuristic", tools.env.game))
        assert tools.play("draw") == "The game is over."
        rewards.add(tools.get_reward())
    assert rewards == {-1, 1}


def test_every_command_in_the_manual_has_flags_that_exist():
    text = "\n".join(page.read_text("utf-8") for page in MANUAL)
    commands = re.findall(r"^uno-party (.+)$", text, re.MULTILINE)
    assert len(commands) > 30
    for command in commands:
        _parser().parse_args(shlex.split(command, comments=True))


def test_the_api_page_says_what_the_docstrings_say():
    script = runpy.run_path(str(ROOT / "docs" / "scripts" / "api.py"))
    assert script["page"]() == script["PAGE"].read_text("utf-8"), "Run make pages."


def test_the_results_in_the_manual_are_those_in_the_result_files():
    script = runpy.run_path(str(ROOT / "docs" / "scripts" / "results.py"))
    assert {page for page in MANUAL if "<!-- begin " in page.read_text("utf-8")} == set(script["PAGES"])
    for page in script["PAGES"]:
        assert script["filled"](page) == page.read_text("utf-8"), "Run make pages."


@pytest.mark.expensive
def test_the_tutorial_trains_an_agent_that_beats_casual(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "tutorial.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("assert before.interval[1] < 1 < after.interval[0]"))
    nbclient.execute(notebook, cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = {kind for output in outputs for kind in output.get("data", {})}
    assert {"image/png", "image/gif", "text/html"} <= shown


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
