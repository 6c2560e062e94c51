"""Reading a file costs what it holds, and replacing one outlasts its readers."""

import errno
import tracemalloc
from pathlib import Path

import pytest

from uno_env import InputError
from uno_env._files import read_bytes, set_aside, write_text


def test_reading_reserves_what_the_file_holds_and_not_the_limit(tmp_path):
    contents = bytes(range(256)) * 1000
    (tmp_path / "model").write_bytes(contents)
    tracemalloc.start()
    try:
        assert read_bytes(tmp_path / "model", "model", 2_000_000_000) == contents
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(contents)
    assert read_bytes(tmp_path / "model", "model", len(contents)) == contents
    with pytest.raises(InputError, match="too large"):
        read_bytes(tmp_path / "model", "model", len(contents) - 1)


@pytest.fixture
def hold_open(monkeypatch):
    """Refuses so many renames, as Windows does while another process has the file open."""

    def hold_open(refusals):
        left = iter(range(refusals))
        replace = Path.replace

        def refusing(source, target):
            if next(left, None) is not None:
                raise PermissionError(errno.EACCES, "Access is denied")
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", refusing)
        monkeypatch.setattr(Path, "rename", refusing)
        monkeypatch.setattr("time.sleep", lambda seconds: None)

    return hold_open


def test_a_file_is_replaced_or_set_aside_once_its_reader_lets_go(hold_open, tmp_path):
    write_text(tmp_path / "result", "old")
    hold_open(20)
    write_text(tmp_path / "result", "new")
    hold_open(20)
    set_aside(tmp_path, ["result"])
    assert (tmp_path / "earlier-1/result").read_text() == "new"


def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(hold_open, tmp_path):
    path = tmp_path / "result"
    write_text(path, "old")
    hold_open(10**6)
    with pytest.raises(OSError, match=r"Cannot write .*result.*another program has it open\. Close it"):
        write_text(path, "new")
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == "old"
