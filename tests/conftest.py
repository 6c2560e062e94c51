import pytest

from uno_agents._cli import main


@pytest.fixture
def refusal(capsys, tmp_path, monkeypatch):
    """Runs a command line that must be refused with nothing written, and returns its message."""

    def run(words):
        monkeypatch.chdir(tmp_path)
        assert main(words.split()) == 2
        assert not list(tmp_path.iterdir())
        return capsys.readouterr().err

    return run
