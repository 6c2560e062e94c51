"""Leaving the compiler's time out of time limits, while other threads compile."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numba.core.compiler_lock import global_compiler_lock

from uno_env._jit.clock import compiling_left_out


@pytest.fixture
def pass_seconds(monkeypatch):
    """Stops the clock, and gives a function that moves it on."""
    passed = []
    monkeypatch.setattr(time, "monotonic", lambda: sum(passed))
    return passed.append


@contextlib.contextmanager
def another_thread_compiling():
    started = threading.Event()
    finish = threading.Event()

    def hold_the_lock():
        with global_compiler_lock:
            started.set()
            finish.wait()

    with ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(hold_the_lock)
        started.wait()
        try:
            yield
        finally:
            finish.set()
        compiling.result()


def test_a_compile_that_began_before_the_count_does_not_disturb_it(pass_seconds):
    postponed = []
    with contextlib.ExitStack() as counting:
        with another_thread_compiling():
            counting.enter_context(compiling_left_out(postponed.append))
        with global_compiler_lock, global_compiler_lock:
            pass_seconds(3)
        pass_seconds(50)
    assert sum(postponed) == 3


def test_a_compile_that_outlasts_the_count_is_counted_up_to_its_end(pass_seconds):
    postponed = []
    with contextlib.ExitStack() as compiling:
        with compiling_left_out(postponed.append):
            compiling.enter_context(another_thread_compiling())
            pass_seconds(3)
        pass_seconds(50)
    assert sum(postponed) == 3
