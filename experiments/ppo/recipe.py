"""Train the shipped `ppo` from `ppo-1`, into runs/ppo/tuning. The same command finishes a run that was stopped."""

import tomllib
from pathlib import Path

import uno_agents

STAGES = ("league", "memory", "tuning")

if __name__ == "__main__":
    for stage in STAGES:
        settings, out = tomllib.loads(Path(__file__).with_name(f"{stage}.toml").read_text()), Path("runs", "ppo", stage)
        uno_agents.train(out=out, resume=(out / "checkpoint.pt").exists(), **settings)
