"""Running the tasks, and summing up their scores."""

import collections
import contextlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from uno_agents._apps.llm import positions as fixed
from uno_agents._apps.llm.positions import VERSION
from uno_agents._evaluation.evaluate import evaluate
from uno_agents._evaluation.statistics import Lift, Tally, mean_of
from uno_agents._evaluation.store import resumable
from uno_agents._loading.agents import policy_of
from uno_agents._loading.names import split_settings
from uno_agents._policies.text import MAX_TRIES, usage_line
from uno_env import InputError, Rules
from uno_env._checks import brief, check_choice, check_integer, needs_extra, unknown
from uno_env._engine.table import NOBODY
from uno_env._files import PathLike, check_destination, first_free, write_text
from uno_env._game.rules import check_rules

_FOR_SCALE = ("random", "heuristic", "ppo")
_SCORE = ("loss", "lift", "interval", "wins")
_RETRIES = 6  # Of one call, which is a few minutes. Inspect would try for ever.
Data = dict[str, Any]


def _arguments_for(model: str, flags: Data) -> Data:
    """For Inspect's `eval`. A setting is one of its options for generating, `base_url`, or else the provider's."""
    from inspect_ai.model import GenerateConfig
    from pydantic import ValidationError

    name, settings = split_settings(model)
    config = {key: settings.pop(key) for key in GenerateConfig.model_fields if key in settings}
    config = {"max_retries": _RETRIES, "attempt_timeout": config.get("timeout")} | config
    config |= {key: value for key, value in flags.items() if value is not None}
    try:
        GenerateConfig(**config)
    except ValidationError as error:
        key, problem = error.errors()[0]["loc"][0], error.errors()[0]["msg"]
        raise InputError(f"The setting {key} cannot be {brief(config[str(key)])}. {problem}.") from None
    base_url = settings.pop("base_url", None)
    # Not memoized, or a second run in this process would have the weights that the first one loaded.
    return {"model": name, "model_base_url": base_url, "model_args": settings | {"memoize": False}, **config}


def _log_of(task: Any, out: Path, arguments: Data) -> Any:
    """Inspect's log of a run in which every sample has a score."""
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
    errors = [part.error.message for part in (*(logs[0].samples or ()), logs[0]) if part.error is not None]
    if errors:
        raise InputError(
            f"The run is not complete, so it has no score. The first of {len(errors):,} errors: {errors[0][-500:]}\n"
            "Every reply so far is kept, and the same command goes on from them."
        )
    return logs[0]


def _on_calls(calls: list[Data], log: Any) -> Data:
    """The settings are those in the log, which has no credentials."""
    logged = log.eval.model_dump(mode="json", exclude_none=True)
    base_url = {"base_url": logged["model_base_url"]} if "model_base_url" in logged else {}
    return {
        "settings": base_url | logged["model_args"] | logged["model_generate_config"],
        "cached": sum(call["cached"] for call in calls),
        "stop_reasons": dict(collections.Counter(call["stop_reason"] for call in calls)),
        "tokens": {name: sum(call["tokens"][name] for call in calls) for name in ("input", "output", "reasoning")},
    }


def _on_positions(scores: list[Any]) -> Data:
    def figure(losses: list[float]) -> Data:
        return {"value": (mean := mean_of(losses)).value, "interval": [*mean.interval]}

    asked, players = fixed.positions()[: len(scores)], map(policy_of, _FOR_SCALE)
    for_scale = {str(player): figure([one.expected_loss(player) for one in asked]) for player in players}
    loss = figure([score.value for score in scores])
    return {"positions": len(scores), "positions_version": VERSION, "loss": loss, "for_scale": for_scale}


def _on_games(scores: list[Any], rules: Rules, seed: int) -> Data:
    winners, seats, lifts = np.transpose(
        [[one.metadata[name] for name in ("winner", "seat", "lift")] for one in scores]
    )
    lost = (winners - seats) % rules.num_teams != 0
    tally = Tally.of(np.where(winners == NOBODY, NOBODY, lost), 2, lifts / rules.num_teams)
    for_scale = {
        own: vars(evaluate(own, "heuristic", rules, len(scores), seed, method="playouts")) for own in _FOR_SCALE
    }
    return vars(tally.lift(rules.num_teams, seed, is_scored=True)) | {"rules": rules.options(), "for_scale": for_scale}


def has_score(data: Data) -> bool:
    return any(data.get(name) is not None for name in _SCORE)


def _score_lines(data: Data) -> list[str]:
    if not has_score(data):
        advice = "Raise --max-tokens." if "max_tokens" in data["stop_reasons"] else f"The replies are in {data['log']}"
        return [f"{data['model']} has no score, as most of its moves were fallbacks. {advice}"]
    if data["method"] == "games":
        lifts = {data["model"]: {name: data[name] for name in data["for_scale"]["ppo"]}} | data["for_scale"]
        heading = "Lift among heuristic by playout scoring, {num_players} players, {edition}:".format(**data["rules"])
        return [heading, *(f"{own}: {Lift(**lift)}" for own, lift in lifts.items())]
    figures = {data["model"]: data["loss"]} | data["for_scale"]
    rows = [[own, *(f"{100 * end:.2f}" for end in (one["value"], *one["interval"]))] for own, one in figures.items()]
    return [
        f"Wins in 100 that a move gives up, over {data['positions']} positions (version {VERSION}). Lower is better.",
        tabulate(rows, ["Agent", "Given up", "95% from", "to"], "plain", disable_numparse=True),
    ]


def text_of(data: Data) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"

    made = data["usage"]["calls"] - data["cached"]
    return "\n".join(
        [
            *_score_lines(data),
            usage_line(data["usage"]),
            f"{made:,} of the calls were made now, and {data['cached']:,} came from the cache.",
            f"Stop reasons: {listed(data['stop_reasons'])}. Tokens: {listed(data['tokens'])}.",
            f"Results: {data['out']}",
        ]
    )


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
        **playing: The number of `games`, their `seed`, and the `tries` for one choice.

    Raises:
        InputError: If an argument cannot be used, or a call to the model failed.
    """
    method, out = check_choice("method", method, ("positions", "games")), check_destination(out, is_folder=True)
    try:
        from uno_agents._apps.llm import calls, tasks
    except ImportError as error:
        raise InputError(f"Rating a language model {needs_extra('llm')} ({error})") from None
    for flag, value, least, most in (
        ("--max-tokens", max_tokens, 1, 10**6),
        ("--connections", connections, 1, 10**6),
        ("--positions", positions, 2, len(fixed.positions())),
        ("--games", playing.get("games"), 1, tasks.MAX_GAMES),
        ("--tries", playing.get("tries"), 1, MAX_TRIES),
    ):
        check_integer(flag, least if value is None else value, least, most)
    for name in playing.keys() - (names := ("games", "seed", "tries")):
        raise unknown("argument", name, names)
    if method == "positions" and (rules or playing):
        raise InputError("The positions have their own rules. Leave out the options of games, or add --method games.")
    if method == "games" and positions is not None:
        raise InputError("--positions has no effect on games. Leave it out, or give --games.")
    arguments = _arguments_for(model, {"max_tokens": max_tokens, "max_connections": connections})
    rules, seed, cache = check_rules(rules), playing.pop("seed", None), str(out.resolve() / "cache")
    with resumable(out, [arguments["model"], method, rules.options()], seed) as store:
        folder = first_free(out / f"{method}-{{}}", is_folder=True)
        if method == "games":
            task = tasks.games(**playing, rules=rules.options(), seed=store.seed, records=str(folder), cache=cache)
        else:
            task = tasks.positions(cache)
        log = _log_of(task, out, arguments | {"limit": positions})
        scores = [sample.scores["outcome"] for sample in log.samples]
        made = [call for score in scores for call in score.metadata.get("calls", ())]
        data: Data = {"model": arguments["model"], "method": method}
        data |= _on_positions(scores) if method == "positions" else _on_games(scores, rules, store.seed)
        data |= {"usage": tasks.usage_in(scores), **_on_calls(made, log), "log": log.location, "out": str(folder)}
        if not tasks.earns_a_score(data["usage"]):
            data |= dict.fromkeys(data.keys() & _SCORE)
        write_text(folder / "result.json", json.dumps(data, indent=1) + "\n")
        calls.forget(made, has_score(data))
    return data
