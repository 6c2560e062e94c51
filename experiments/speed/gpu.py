"""Check on an NVIDIA GPU that its games are the CPU's, and then time it. Writes gpu.json and gpu.png.

Each result is saved as it comes, and no part is begun after nine minutes. It needs about 6 GB of memory on the host.

pip install -c constraints.txt ".[train,cuda]" && python experiments/speed/gpu.py
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

import uno_agents
from uno_agents.apps import speed
from uno_env import BatchEnv, IllegalMoveError, InputError, Rules

HERE = Path(__file__).parent
VARIANTS = {"teams": 2, "signals": True, "seven_zero": True, "draw_until_playable": True, "stacking": "mixed"}
VARIANTS |= {"blank_rule": {"draw": 3, "who": "chosen", "skip": 1}}
# Every edition, with each option of the batch and each scripted player somewhere.
CASES = [
    ("heuristic", {"edition": "party-2022", "history": 16}),
    ("grudge", {"edition": "party-2025", "num_players": 14, "speed_play": "everyone", "reward": "dense"}),
    ("bluffer", {"edition": "classic", "target_score": 40, "stacking": True, "reward": "points", "skip_forced": True}),
    ("counter", {"edition": "star-wars", "blank_rule": "swap-hands", "reward": "dense", "skip_forced": True}),
    ("casual", {"edition": "zelda", "triforce_escape": True, "history": 200}),
    ("bloc", {"edition": "spongebob", "blank_rule": "shuffle-hands", "max_turns": 12}),
    ("signaller", VARIANTS | {"edition": "classic", "reward": "dense", "history": 16}),
]


@dataclass(frozen=True)
class Settings:
    checked_tables: int = 1000
    checked_games: int = 2000
    tables: tuple[int, ...] = (1024, 4096, 16_384, 65_536, 262_144)
    warm_up_steps: int = 300
    repeats: int = 5
    seconds: float = 0.2
    minutes: float = 9


def compare(what: str, on_cpu, on_gpu) -> None:
    for ours, theirs in zip(on_cpu, on_gpu, strict=True):
        if (ours.shape, ours.dtype, ours.tobytes()) != (theirs.shape, theirs.dtype, theirs.get().tobytes()):
            raise AssertionError(f"The devices differ in {what}.")


def refusal_of(env: BatchEnv, actions) -> str:
    try:
        env.step(actions)
    except IllegalMoveError as error:
        return str(error)
    raise AssertionError("An illegal action was played.")


def check_games(style: str, options: dict, tables: int, games: int) -> int:
    """Play on both devices until so many games have ended, comparing every byte. Returns the decisions."""
    both = [BatchEnv(tables, 1, device=device, **options) for device in ("cpu", "cuda")]
    agents, steps, ended, made = [uno_agents.load(style) for _ in both], [env.reset() for env in both], 0, 0
    illegal = np.append(steps[0].action_mask[:-1].argmax(axis=1), steps[0].action_mask[-1].argmin())
    if len({refusal_of(env, illegal) for env in both}) > 1:
        raise AssertionError("The devices refuse an action differently.")
    while ended < games:
        compare("a step", *steps)
        if made % 3 == 0:
            compare("the state, hands or contexts", *([env.state(), env.hands(), env.context()] for env in both))
        if "history" in options and made % 7 < 5:
            compare("the events", *([env.events()] for env in both))
        actions = [
            agent.act(step.observation, step.action_mask, env.context()) if made % 10 else env.sample_actions()
            for env, agent, step in zip(both, agents, steps, strict=True)
        ]
        compare("the actions", *([chosen] for chosen in actions))
        steps = [env.step(chosen) for env, chosen in zip(both, actions, strict=True)]
        ended, made = ended + (steps[0].terminated | steps[0].truncated).sum(), made + 1
    compare("a step", *steps)
    if len({repr(env.games()[0].history(0)) for env in both}) > 1:
        raise AssertionError("The devices differ in a game's history.")
    compare("a new deal", *(env.reset() for env in both))
    return made * tables


def check_torch(tables: int) -> bool:
    """Arrays pass both ways in place, and in order, though torch is busy on a stream of its own."""
    import torch

    cpu, gpu = (BatchEnv(tables, 1, device=device) for device in ("cpu", "cuda"))
    expected, step = cpu.reset(), gpu.reset()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(50):
            masks = torch.from_dlpack(step.action_mask)
            if masks.data_ptr() != step.action_mask.data.ptr:
                raise AssertionError("torch copied an array.")
            delay = torch.ones(4096, 4096, device="cuda").matrix_power(2)[0, 0].long() - 4096
            step, expected = gpu.step(masks.argmax(1) + delay), cpu.step(expected.action_mask.argmax(axis=1))
            compare("a step with torch's actions", expected, step)
    return True


def rate_at(device: str, tables: int, settings: Settings) -> float:
    from uno_agents._apps.speed.interfaces import batch
    from uno_agents._apps.speed.timing import rate_of

    work = batch(Rules(), tables, device=device)
    for _ in range(settings.warm_up_steps):
        work()
    return statistics.median(rate_of(work, settings.seconds) for _ in range(settings.repeats))


def card() -> str:
    import cupy

    return cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()


def parts(settings: Settings) -> dict[str, Callable[[], object]]:
    """The most needed come first."""
    checks = {
        f"decisions alike in {options['edition']}, with {style}": functools.partial(
            check_games, style, options, settings.checked_tables, settings.checked_games
        )
        for style, options in CASES
    }
    rates = {
        f"{device} {tables}": functools.partial(rate_at, device, tables, settings)
        for device, sizes in (("cuda", settings.tables), ("cpu", settings.tables[:3]))
        for tables in sizes
    }
    timed = functools.partial(speed, Rules(), repeats=settings.repeats, seconds=settings.seconds)
    return checks | {
        "card": card,
        "in step with torch": functools.partial(check_torch, settings.checked_tables),
        **rates,
        "training": functools.partial(timed, ["train", "gpu_train"]),
        "batch": functools.partial(timed, ["batch", "gpu_batch", "gpu_pgx"]),
    }


def plot(found: dict, path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure(figsize=(6, 3.5), dpi=100, layout="constrained")).subplots()
    for device, label in (("cpu", "one CPU core"), ("cuda", found.get("card"))):
        rates = {int(name.split()[1]): rate for name, rate in found.items() if name.startswith(f"{device} ")}
        axes.loglog(list(rates), list(rates.values()), marker="o", label=label)
    axes.set(xlabel="tables (8 players)", ylabel="decisions per second")
    axes.legend()
    figure.savefig(path)


def main(settings: Settings, folder: Path = HERE) -> None:
    deadline, left, found = time.monotonic() + 60 * settings.minutes, parts(settings), {}
    for name in list(left):
        found[name] = left.pop(name)()
        stored = {"settings": asdict(settings), "results": found, "not_run": list(left)}
        (folder / "gpu.json").write_text(json.dumps(stored, indent=1) + "\n")
        print(f"{name}: {found[name]}", flush=True)
        if time.monotonic() > deadline:
            break
    plot(found, folder / "gpu.png")


if __name__ == "__main__":
    try:
        main(Settings())
    except InputError as error:
        sys.exit(str(error))
