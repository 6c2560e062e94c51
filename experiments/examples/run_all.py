"""Run the examples, and check that each ends clearly better than its untrained self.

An illegal action raises an error in every environment that they use, so it fails the example too.
"""

import argparse
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLONE = HERE.parents[1]
TORCH = "torch==2.13.0"
# These run where the `all` extra is installed.
LIGHT = (
    "own_agent",
    "recurrent_belief",
    "dqn",
    "clone_and_tune",
    "belief_model",
    "determinised_search",
    "with_jax",
    "with_sb3",
    "with_openspiel",
)
HEAVY = {"with_rllib": "ray[rllib]==2.61.0", "with_torchrl": "torchrl==0.15.0", "with_tianshou": "tianshou==2.1.0"}
HEAVY |= {"with_trl": "trl==1.20.0"}
RESULT = re.compile(r"^(untrained|trained): \S+ \(95% interval (\S+) to ([^;]+);.*$", re.MULTILINE)


def python_for(name: str, venvs: Path) -> Path:
    """A heavy stack gets a virtual environment of its own, because its pins may conflict with any other's."""
    if name in LIGHT:
        return Path(sys.executable)
    python = venvs / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (venvs / name / "pyvenv.cfg").exists():
        venv.create(venvs / name, with_pip=True)
    packages = [TORCH, HEAVY[name], "--editable", CLONE]
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *packages], check=True)
    return python


def improved(output: str) -> bool:
    """Whether the trained agent's interval lies wholly above the untrained one's, or for a loss wholly below."""
    intervals = {stage: (float(low), float(high)) for stage, low, high in RESULT.findall(output)}
    higher, lower = ("untrained", "trained") if "log loss" in output else ("trained", "untrained")
    return len(intervals) == 2 and intervals[higher][0] > intervals[lower][1]


def passes(name: str, venvs: Path, *arguments: str) -> bool:
    print(f"{name} ...", flush=True)
    try:
        command = [python_for(name, venvs), HERE / f"{name}.py", *arguments]
        one_thread = {"OMP_NUM_THREADS": "1"} | dict(os.environ)  # More only slow such small networks down.
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=one_thread, check=True).stdout
    except subprocess.CalledProcessError as error:
        print(f"  {error}", flush=True)
        return False
    for result in RESULT.finditer(output):
        print(f"  {result[0]}", flush=True)
    return improved(output)


def main() -> None:
    everything = [*LIGHT, *HEAVY]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(everything)} (default: all)")
    parser.add_argument("--light", action="store_true", help="only those that need no environment of their own")
    parser.add_argument("--venvs", type=Path, default=CLONE / ".venv-stacks", help="where those environments go")
    arguments = parser.parse_args()
    choices = LIGHT if arguments.light else everything
    if unknown := [name for name in arguments.names if name not in choices]:
        parser.error(f"Cannot run {', '.join(unknown)}. Choose from: {', '.join(choices)}.")
    if failed := [name for name in arguments.names or choices if not passes(name, arguments.venvs.resolve())]:
        sys.exit(f"Failed, or did not clearly improve: {', '.join(failed)}")
    print("Each ended clearly better than its untrained self.")


if __name__ == "__main__":
    main()
