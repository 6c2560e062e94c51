import dataclasses
import gc

import pytest

from uno_agents._benchmark import suites
from uno_agents._cli import main


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries that the tests import hold millions of objects, which the garbage collector need never visit."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # It also collects young objects less often than the default, every 700.
        gc.enable()


def pytest_collection_modifyitems(items):
    """The tests of installs mostly wait for a package index. They go first, while other workers can use the cores."""
    items.sort(key=lambda item: item.path.name != "test_installs.py")


@pytest.fixture
def refusal(capsys, tmp_path, monkeypatch):
    """Runs a command line that must be refused with nothing written, and returns its message."""

    def run(words):
        monkeypatch.chdir(tmp_path)
        assert main(words.split()) == 2
        assert not list(tmp_path.iterdir())
        return capsys.readouterr().err

    return run


@pytest.fixture
def scripted_suites(monkeypatch):
    """Makes the small and teams suites quick, for tests of how a tournament is run. They then have no networks."""

    def scripted(suite):
        return dataclasses.replace(suite, champion="bluffer", learned=())

    two_pairs = dataclasses.replace(suites.SUITES["teams"], setups=("classic-4-pairs", "classic-4-pairs-signals"))
    monkeypatch.setitem(suites.SUITES, "teams", scripted(two_pairs))
    monkeypatch.setitem(suites.SUITES, "small", scripted(suites.SUITES["small"]))
    monkeypatch.setattr(suites, "SCORED_SMALL", scripted(suites.SCORED_SMALL))
