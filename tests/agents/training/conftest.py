import pytest


@pytest.fixture(autouse=True)
def no_trial_export(monkeypatch, request):
    """A run starts by trying to export its module. That takes seconds, and only one test here is about it."""
    if "announced" not in request.node.name:
        monkeypatch.setattr("uno_agents._training.runs.warn_if_unexportable", lambda agent: None, raising=False)
