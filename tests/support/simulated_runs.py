"""What test_cuda.py runs in the simulator, each in a process of its own."""

import pickle
import runpy
import sys

import numpy as np
import pytest

from support import simulated_gpu
from support.games import ROOT
from uno_env import BatchEnv, IllegalMoveError, InputError

CHECKS = runpy.run_path(str(ROOT / "experiments" / "speed" / "gpu.py"))


def games():
    for style, options in CHECKS["CASES"]:
        assert CHECKS["check_games"](style, options | {"hand_size": 2}, 3, 4) > 20
    assert CHECKS["check_games"]("heuristic", {"history": 8}, 3, 1) > 100


def a_planted_difference():
    from uno_env._jit import cuda_compilation, intrinsics

    cuda_compilation._BODIES[intrinsics.add_bytes] = lambda target, start, first, second, size: None
    with pytest.raises(AssertionError, match="differ in a step"):
        CHECKS["check_games"]("casual", {}, 3, 1)


def arrays():
    options = {"num_players": 16, "hand_size": 10, "deck": {"red-1": 30}}  # This deal outgrows the engine's log.
    options |= {"history": 200, "illegal_action": "lose"}
    cpu, gpu = (BatchEnv(3, 0, device=device, **options) for device in ("cpu", "cuda"))
    cpu.reset()
    out = gpu.reset()
    gpu = pickle.loads(pickle.dumps(gpu))
    CHECKS["compare"]("events", [cpu.events()], [gpu.events()])
    with pytest.raises(IllegalMoveError, match="At table 2"):
        gpu.step(simulated_gpu.cupy.asarray([88, 88, 89]))
    with pytest.raises(InputError, match="out must be"):
        gpu.step([88] * 3, out=BatchEnv(3, **options).reset())
    assert gpu.step(simulated_gpu.cupy.asarray([88] * 3, np.int32), out=out) is out
    CHECKS["compare"]("forfeits", cpu.step([88] * 3), out)
    assert out.terminated.get().all() and gpu.position(1) == cpu.position(1)
    for call in (gpu.reset, gpu.events, gpu.context, gpu.hands, gpu.state, lambda: gpu.step([88] * 3)):
        simulated_gpu.other_streams.append("reading")
        call()


globals()[sys.argv[1]]()
