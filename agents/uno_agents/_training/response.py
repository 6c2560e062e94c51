"""Training a best response to a table of one frozen agent."""

import dataclasses
import sys
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._arena.lift import measure_lift
from uno_agents._policies.network.agent import agent_of
from uno_agents._training.runs import train
from uno_agents._training.settings import Settings
from uno_agents._training.trainer import Trainer
from uno_env._toolkit import game_seed, signed

BEST_NAME = "best.npz"
_CHECKS = 6
_VALIDATION_STREAM = -8  # So that the model is not picked on the deals that measure it.
_RECIPE: dict[str, Any] = {
    "minutes": 0,
    "critic_sees_cards": True,
    "minibatch": 8192,
    "optimizer": "soap",
    "learning_rate": 0.002,
    "entropy": 0.01,
    "gae_lambda": 0.6,
}
# At a small table a game can last hundreds of decisions. A critic that has not seen this opponent then misleads the
# policy into stalling, so it learns alone at first, counts for less, and every decision has a small cost.
_SMALL_TABLE = 3
_FOR_LONG_GAMES: dict[str, Any] = {
    "num_envs": 256,
    "rollout": 128,
    "learning_rate": 0.001,
    "entropy": 0.0,
    "gae_lambda": 0.9,
    "discount": 0.998,
}


class Response(NamedTuple):
    model: Path
    steps: int
    checks: list[dict[str, Any]]
    """The `steps` and `lift` of each model that was tried on the validation deals."""


def best_response(settings: Settings, frozen: Any, games: int, out: Path | None) -> Response:
    """The best of the models that a run passes through. `settings` gives the table, the budget and the start."""
    settings = dataclasses.replace(settings, **_RECIPE)
    if settings.tables[0].num_players <= _SMALL_TABLE:
        settings = dataclasses.replace(settings, **_FOR_LONG_GAMES, warm_up_steps=settings.steps // 4)
    seed, checks = game_seed(signed(settings.seed), _VALIDATION_STREAM, 0) % 2**64, list[dict[str, Any]]()

    def keep_best(trainer: Trainer, folder: Path) -> None:
        steps, before = trainer.progress.steps, checks[-1]["steps"] if checks else 0
        if steps * _CHECKS // settings.steps > before * _CHECKS // settings.steps:
            model = trainer.network.export({"steps": steps, "settings": settings.data()})
            lift = measure_lift(agent_of(model), frozen, settings.tables[0], games, seed)
            print(f"\nAfter {steps:,} decisions, on validation deals: {lift}", file=sys.stderr)
            if all(lift.lift > earlier["lift"] for earlier in checks):
                model.save(folder / BEST_NAME)
            checks.append({"steps": steps, "lift": lift.lift})

    trained = train(settings, out, name="exploit", watch=keep_best)
    if trained.interrupted:
        raise KeyboardInterrupt
    return Response(trained.model.with_name(BEST_NAME), trained.steps, checks)
