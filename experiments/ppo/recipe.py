"""Train the champion from `ppo-2`, and save it as runs/ppo/champion.npz. The same command finishes a stopped run.

python experiments/ppo/recipe.py
"""

import multiprocessing
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import uno_agents

NETWORKS = ("general", "duels", "teams")
FOLDER = Path("runs", "ppo")


def settings_of(network: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{network}.toml").read_text())


def train(out: Path, settings: dict[str, Any]) -> Path:
    uno_agents.train(out=out, resume=(out / "checkpoint.pt").exists(), sample=False, **settings)
    return out


def train_champion(folder: Path, **changes: Any) -> Path:
    """Train the three networks side by side, with any changes to their settings, and return the file that has all."""
    with ProcessPoolExecutor(len(NETWORKS), multiprocessing.get_context("spawn")) as pool:
        runs = [pool.submit(train, folder / name, settings_of(name) | changes) for name in NETWORKS]
        general, duels, teams = (uno_agents.load(run.result()) for run in runs)
    general.with_experts(duels=duels, teams=teams).save(folder / "champion.npz")
    return folder / "champion.npz"


if __name__ == "__main__":
    print(f"The champion is in {train_champion(FOLDER)}.")
