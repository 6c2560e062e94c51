"""Rating a language model: running the Inspect tasks, and summing up their scores."""

import collections
import contextlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._apps.llm import positions as fixed
from uno_agents._apps.llm.positions import VERSION
from uno_agents._apps.llm.report import SCORE_FIELDS, Data, has_score
from uno_agents._evaluation.evaluate import evaluate
from uno_agents._evaluation.statistics import Tally, mean_of
from uno_agents._evaluation.store import resumable
from uno_agents._loading.agents import policy_of
from uno_agents._loading.names import split_settings
from uno_agents._policies.text import MAX_TRIES
from uno_env import InputError, Rules
from uno_env._checks import brief, check_choice, check_integer, check_known, needs_extra
from uno_env._engine.table import NOBODY
from uno_env._files import PathLike, check_destination, first_free, write_text
from uno_env._game.rules import check_rules

_FOR_SCALE = ("random", "heuristic", "ppo")
_RETRIES = 6  # Of one call, which is a few minutes. Inspect would try for ever.


def _eval_arguments(model: str, flags: Data) -> Data:
    """Return the arguments of Inspect's `eval` for a model's name and settings.

    A setting is one of Inspect's options for generating, or `base_url`, or else the provider's.
    """
    from inspect_ai.model import GenerateConfig
    from pydantic import ValidationError

    name, settings = split_settings(model)
    config = {key: settings.pop(key) for key in GenerateConfig.model_fields if key in settings}
    config = {"max_retries": _RETRIES, "attempt_timeout": config.get("timeout")} | config
    config |= {key: value for key, value in flags.items() if value is not None}
    try:
        GenerateConfig(**config)
    except ValidationError as error:
        first_error = error.errors()[0]
        key = str(first_error["loc"][0])
        raise InputError(f"The setting {key} cannot be {brief(config[key])}. {first_error['msg']}.") from None
    base_url = settings.pop("base_url", None)
    # Not memoized, or a second run in this process would have the weights that the first one loaded.
    return {"model": name, "model_base_url": base_url, "model_args": settings | {"memoize": False}, **config}


def _run_task(task: Any, out: Path, arguments: Data) -> Any:
    """Run a task, and return Inspect's log. Raises `InputError` unless every sample has a score."""
    import inspect_ai
    from inspect_ai.model import Model, get_model

    used: set[Model] = set()

    async def note_model(state: Any) -> None:
        used.add(get_model())

    task = inspect_ai.task_with(task, cleanup=note_model)
    (out / "logs").mkdir(0o700, exist_ok=True)  # They have the seed of games in progress.
    try:
        logs = inspect_ai.eval(task, log_dir=str(out / "logs"), display="plain", **arguments)
    except Exception as error:  # Each provider has errors of its own.
        raise InputError(f"Inspect cannot use the model {arguments['model']}: {error}") from None
    finally:
        # Left open, vLLM's provider would send the next run to this run's server, whatever its address.
        for model in used:
            with contextlib.suppress(RuntimeError):  # Others can be closed only in the event loop, which has ended.
                model.api.close()
    if not logs or logs[0].status == "cancelled":
        raise KeyboardInterrupt
    log = logs[0]
    samples = log.samples or []
    errors = [sample.error.message for sample in samples if sample.error is not None]
    if log.error is not None:
        errors.append(log.error.message)
    if errors:
        raise InputError(
            f"The run is not complete, so it has no score. The first of {len(errors):,} errors: {errors[0][-500:]}\n"
            "Every reply so far is kept, and the same command goes on from them."
        )
    return log


def _summarise_calls(calls: list[Data], log: Any) -> Data:
    """Return the settings and the totals of the calls. The settings come from the log, which has no credentials."""
    logged = log.eval.model_dump(mode="json", exclude_none=True)
    base_url = {"base_url": logged["model_base_url"]} if "model_base_url" in logged else {}
    return {
        "settings": base_url | logged["model_args"] | logged["model_generate_config"],
        "cached": sum(call["cached"] for call in calls),
        "stop_reasons": dict(collections.Counter(call["stop_reason"] for call in calls)),
        "tokens": {name: sum(call["tokens"][name] for call in calls) for name in ("input", "output", "reasoning")},
    }


def _mean_with_interval(losses: list[float]) -> Data:
    mean = mean_of(losses)
    return {"value": mean.value, "interval": list(mean.interval)}


def _summarise_positions(scores: list[Any]) -> Data:
    """Return the model's mean loss, beside those of the built-in agents on the same positions."""
    asked = fixed.positions()[: len(scores)]
    for_scale = {}
    for name in _FOR_SCALE:
        policy = policy_of(name)
        for_scale[str(policy)] = _mean_with_interval([position.expected_loss(policy) for position in asked])
    loss = _mean_with_interval([score.value for score in scores])
    return {"positions": len(scores), "positions_version": VERSION, "loss": loss, "for_scale": for_scale}


def _summarise_games(scores: list[Any], rules: Rules, seed: int) -> Data:
    """Return the model's lift, beside those of the built-in agents on the same deals."""
    outcomes = [[score.metadata[name] for name in ("winner", "seat", "lift")] for score in scores]
    winners, seats, lifts = np.transpose(outcomes)
    lost = (winners - seats) % rules.num_teams != 0
    tally = Tally.of(np.where(winners == NOBODY, NOBODY, lost), 2, lifts / rules.num_teams)
    for_scale = {
        name: vars(evaluate(name, "heuristic", rules, len(scores), seed, method="playouts")) for name in _FOR_SCALE
    }
    lift = tally.lift(rules.num_teams, seed, is_scored=True)
    return vars(lift) | {"rules": rules.options(), "for_scale": for_scale}


def _check_count(flag: str, value: Any, least: int, most: int) -> None:
    if value is not None:
        check_integer(flag, value, least, most)


def llm(
    model: str,
    method: str = "positions",
    *,
    positions: int | None = None,
    rules: Rules | None = None,
    out: PathLike = "runs/llm",
    max_tokens: int | None = None,
    connections: int | None = None,
    **playing: Any,
) -> dict[str, Any]:
    """Rate a language model, and return what `result.json` holds. See docs/language-models.md.

    Its `loss` or `lift` is None if most of the moves were fallbacks.

    Args:
        model: As Inspect names it. Settings follow commas, such as `base_url`, `temperature` and `timeout`.
        method: "positions" or "games".
        positions: Only this many of them.
        rules: Of the games.
        out: A folder for results, logs and the cache of calls. The same call resumes a run that stopped there.
        max_tokens: Of a reply.
        connections: The calls at once.
        **playing: The number of `games`, their `seed`, and the `tries` for one decision.

    Raises:
        InputError: If an argument cannot be used, or a call to the model failed.
    """
    method = check_choice("method", method, ("positions", "games"))
    out = check_destination(out, is_folder=True)
    try:
        from uno_agents._apps.llm import calls, tasks
    except ImportError as error:
        raise InputError(f"Rating a language model {needs_extra('llm')} ({error})") from None
    _check_count("--max-tokens", max_tokens, 1, 10**6)
    _check_count("--connections", connections, 1, 10**6)
    _check_count("--positions", positions, 2, len(fixed.positions()))
    _check_count("--games", playing.get("games"), 1, tasks.MAX_GAMES)
    _check_count("--tries", playing.get("tries"), 1, MAX_TRIES)
    check_known("argument", playing, ("games", "seed", "tries"))
    if method == "positions" and (rules or playing):
        raise InputError("The positions have their own rules. Leave out the options of games, or add --method games.")
    if method == "games" and positions is not None:
        raise InputError("--positions has no effect on games. Leave it out, or give --games.")
    arguments = _eval_arguments(model, {"max_tokens": max_tokens, "max_connections": connections})
    rules = check_rules(rules)
    seed = playing.pop("seed", None)
    cache = str(out.resolve() / "cache")
    with resumable(out, [arguments["model"], method, rules.options()], seed) as store:
        folder = first_free(out / f"{method}-{{}}", is_folder=True)
        if method == "games":
            task = tasks.games(**playing, rules=rules.options(), seed=store.seed, records=str(folder), cache=cache)
        else:
            task = tasks.positions(cache)
        log = _run_task(task, out, arguments | {"limit": positions})
        scores = [sample.scores["outcome"] for sample in log.samples]
        made = [call for score in scores for call in score.metadata.get("calls", ())]
        data: Data = {"model": arguments["model"], "method": method}
        data |= _summarise_positions(scores) if method == "positions" else _summarise_games(scores, rules, store.seed)
        data |= {
            "usage": tasks.usage_in(scores),
            **_summarise_calls(made, log),
            "log": log.location,
            "out": str(folder),
        }
        if not tasks.earns_a_score(data["usage"]):
            data |= dict.fromkeys(data.keys() & SCORE_FIELDS)
        write_text(folder / "result.json", json.dumps(data, indent=1) + "\n")
        calls.forget(made, has_score(data))
    return data
