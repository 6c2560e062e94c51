"""The GPU back end, as far as it can be tested with no GPU. experiments/speed/gpu.py checks it on one."""

import json
import os
import re
import runpy
import subprocess
import sys
import types
from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest

from support.entries import entries
from support.games import ROOT
from uno_env import BatchEnv, InputError
from uno_env._jit.devices import is_on_gpu

needs_extra = pytest.mark.skipif(not find_spec("numba_cuda") and "CI" not in os.environ, reason="needs the cuda extra")


def kernels():
    """Every function that takes `start` and `stop` first, and that Python calls."""
    for function in entries():
        if function.py_func.__code__.co_varnames[:2] == ("start", "stop"):
            yield function


@pytest.fixture
def mock_card(monkeypatch):
    card = mock.Mock(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: card)
    monkeypatch.setattr("numba.cuda.cudadrv.devices.get_context", lambda: mock.Mock(device=card))
    monkeypatch.setattr("numba.cuda.cudadrv.devices._runtime", mock.MagicMock())
    monkeypatch.setattr("numba.cuda.api.current_context", mock.Mock())
    monkeypatch.setattr("numba.cuda.codegen.CUDACodeLibrary.get_cufunc", mock.Mock())


def test_asking_for_a_missing_gpu_gives_one_line_and_nothing_else_imports_it():
    program = """
import sys, uno_agents, uno_env
uno_agents.load("casual").act(*uno_env.BatchEnv(2).reset()[:2])
assert not {"cupy", "numba.cuda", "uno_env._jit.cuda"} & set(sys.modules)
for _ in range(2):
    try: uno_env.BatchEnv(2, device="CUDA")
    except uno_env.InputError as error: print(error)
    sys.modules["uno_env._jit.cuda"] = None; vars(uno_env._jit).pop("cuda", None)
"""
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.run([sys.executable, "-c", program], env=hidden, capture_output=True, text=True, check=True)
    as_installed, without_extra = printed.stdout.splitlines()
    assert ("NVIDIA GPU" if find_spec("numba_cuda") else "cuda extra") in as_installed
    assert "needs the cuda extra" in without_extra
    with pytest.raises(InputError, match="cuda"):
        BatchEnv(2, device="gpu")


@needs_extra
@pytest.mark.expensive
def test_every_kernel_compiles_to_ptx_and_on_to_machine_code(mock_card):
    """The build that a launch makes, with its link-time optimisation."""
    from uno_env._jit import cuda as back_end

    built = {}
    for kernel in kernels():
        (overload,) = back_end._compiled.__wrapped__(kernel).overloads.values()
        built[kernel.__name__] = library = overload.library
        assert library._lto and bytes(library.get_cubin((9, 0)).code).startswith(b"\x7fELF")
    assert {"step_tables", "_write_all_latest", "decide_rows"} <= built.keys()
    assert bytes(built["_write_all_latest"].get_cubin(back_end.OLDEST_CARD).code).startswith(b"\x7fELF")
    # A fused product and sum would round a reward differently from the CPU.
    ptx = built["step_tables"].get_asm_str((9, 0))
    assert "mul.rn.f64" in ptx and not re.search(r"fma\.\w+\.f64", ptx)


@needs_extra
@pytest.mark.expensive
def test_a_card_that_cuda_cannot_compile_for_is_refused(monkeypatch):
    from numba.cuda.cudadrv import nvrtc

    from uno_env._jit import cuda as back_end

    assert nvrtc.get_lowest_supported_cc() == back_end.OLDEST_CARD
    monkeypatch.setattr(back_end, "compute_capability", lambda: (7, 0))
    with pytest.raises(InputError, match=r"7\.5 or more, and this GPU has 7\.0"):
        BatchEnv(2, device="cuda")


def test_a_card_by_number_is_refused_and_managed_arrays_are_on_the_gpu():
    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"):
        BatchEnv(2, device="cuda:1")
    given = [types.SimpleNamespace(__dlpack_device__=lambda kind=kind: (kind, 0)) for kind in (1, 2, 3, 13)]
    assert [*map(is_on_gpu, given)] == [False, True, False, True]


def test_the_gpus_script_keeps_each_result_and_stops_in_time(tmp_path):
    script = runpy.run_path(str(ROOT / "experiments" / "speed" / "gpu.py"))
    main, settings = script["main"], script["Settings"]
    main.__globals__["parts"] = lambda _: {"cpu 4": lambda: 5.0, "cuda 4": lambda: 1 / 0}
    with pytest.raises(ZeroDivisionError):
        main(settings(), tmp_path)
    stored = json.loads((tmp_path / "gpu.json").read_text())
    assert (stored["results"], stored["not_run"]) == ({"cpu 4": 5.0}, ["cuda 4"])
    main(settings(minutes=0), tmp_path)
    assert (tmp_path / "gpu.png").exists()
    assert script["parts"](settings(tables=(8,), warm_up_steps=1, seconds=0))["cpu 8"]() > 0


@needs_extra
@pytest.mark.expensive
@pytest.mark.parametrize("name", ["games", "a_planted_difference", "arrays"])
def test_the_simulator_agrees_with_the_cpu(name):
    simulating = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    subprocess.run(
        [sys.executable, "-m", "support.simulated_runs", name], env=simulating, cwd=ROOT / "tests", check=True
    )


@needs_extra
@pytest.mark.expensive
def test_a_launch_gives_the_driver_what_the_kernel_declares(mock_card, monkeypatch):
    """Numba's real launcher, down to the call that needs a driver."""
    from uno_env._batch.kernels import find_refused
    from uno_env._jit import cuda as back_end

    launch = mock.Mock()
    monkeypatch.setattr("numba.cuda.dispatcher.launch", launch)
    monkeypatch.setattr(back_end, "_compiled", back_end._compiled.__wrapped__)
    monkeypatch.setattr(back_end.cuda, "managed_array", np.zeros)
    monkeypatch.setattr(back_end.cuda, "synchronize", mock.Mock())
    gpu = back_end.Cuda()
    pending, actions, found = map(gpu.shared, (np.ones((300, 10), int), np.ones(300, int), np.ones(1, bool)))
    gpu.run(find_refused, 300, pending, actions, True, found)
    _, sizes, _, *given = launch.call_args.args
    assert sizes.grid[0] * sizes.block[0] >= 300
    assert [int(getattr(value, "value", value)) for value in given] == [
        300,
        *(0, 0, 3000, 8, pending.ctypes.data, 300, 10, 80, 8),
        *(0, 0, 300, 8, actions.ctypes.data, 300, 8),
        1,
        *(0, 0, 1, 1, found.ctypes.data, 1, 1),
    ]
    with pytest.raises(TypeError, match="host's own memory"):
        gpu.run(find_refused, 300, pending.copy(), actions, True, found)
