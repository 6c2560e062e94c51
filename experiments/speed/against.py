"""Time this checkout beside another, in turns, and print the ratios.

python experiments/speed/against.py OTHER_CHECKOUT [WORKLOAD ...]

A workload is a call to a function of this checkout's `_apps/speed/interfaces.py`, such as "batch(Rules(), 8192)".
"""

import contextlib
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROOT, REPEATS, SECONDS = Path(__file__).parents[2], 21, 0.1
USUAL = [f"{name}(Rules())" for name in ("batch", "batch_with_events", "one_seat", "parallel", "vector", "evaluation")]
WORKER = """
import runpy, sys
folder, call = sys.argv[1:]
work, rate_of = eval(call, runpy.run_path(f"{folder}/interfaces.py")), runpy.run_path(f"{folder}/timing.py")["rate_of"]
for line in sys.stdin:
    print(rate_of(work, float(line)), flush=True)
"""


def worker(root: Path, call: str) -> subprocess.Popen:
    paths = os.environ | {"PYTHONPATH": f"{root}{os.pathsep}{root / 'agents'}"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    words = [sys.executable, "-P", "-c", WORKER, ROOT / "agents" / "uno_agents" / "_apps" / "speed", call]
    return subprocess.Popen(words, env=paths, **pipes)


def rate(process: subprocess.Popen, seconds: float) -> float:
    print(seconds, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(other: str, *names: str) -> None:
    for name in names or USUAL:
        with contextlib.ExitStack() as stack:
            both = [stack.enter_context(worker(root, name)) for root in (ROOT, Path(other))]
            for process in both * 2:  # To compile, and then until the games are of all ages.
                rate(process, 1.5)
            pairs = [[rate(process, SECONDS) for process in both] for _ in range(REPEATS)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(one / two for one, two in pairs)
        print(f"{name}: {ours:,.0f} per second here, {theirs:,.0f} there; ratio {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
