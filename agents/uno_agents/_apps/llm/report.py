"""A language model's rating as text."""

from typing import Any

from tabulate import tabulate

from uno_agents._apps.llm.positions import VERSION
from uno_agents._evaluation.statistics import Lift
from uno_agents._policies.text import usage_line

SCORE_FIELDS = ("loss", "lift", "interval", "wins")
Data = dict[str, Any]


def has_score(data: Data) -> bool:
    return any(data.get(name) is not None for name in SCORE_FIELDS)


def _lift_lines(data: Data) -> list[str]:
    lift_fields = data["for_scale"]["ppo"].keys()
    model_lift = {name: data[name] for name in lift_fields}
    lifts = {data["model"]: model_lift} | data["for_scale"]
    rules = data["rules"]
    heading = f"Lift against heuristic by rollout scoring, {rules['num_players']} players, {rules['edition']}:"
    return [heading] + [f"{agent}: {Lift(**lift)}" for agent, lift in lifts.items()]


def _loss_lines(data: Data) -> list[str]:
    losses = {data["model"]: data["loss"]} | data["for_scale"]
    rows = []
    for agent, loss in losses.items():
        low, high = loss["interval"]
        rows.append([agent, f"{100 * loss['value']:.2f}", f"{100 * low:.2f}", f"{100 * high:.2f}"])
    return [
        f"Wins in 100 that a move gives up, over {data['positions']} positions (version {VERSION}). Lower is better.",
        tabulate(rows, ["Agent", "Given up", "95% from", "to"], "plain", disable_numparse=True),
    ]


def _score_lines(data: Data) -> list[str]:
    if not has_score(data):
        advice = "Raise --max-tokens." if "max_tokens" in data["stop_reasons"] else f"The replies are in {data['log']}"
        return [f"{data['model']} has no score, as most of its moves were fallbacks. {advice}"]
    if data["method"] == "games":
        return _lift_lines(data)
    return _loss_lines(data)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def text_of(data: Data) -> str:
    """Return the report that the command prints for what `llm` returned."""
    made = data["usage"]["calls"] - data["cached"]
    lines = [
        *_score_lines(data),
        usage_line(data["usage"]),
        f"{made:,} of the calls were made now, and {data['cached']:,} came from the cache.",
        f"Stop reasons: {_listed(data['stop_reasons'])}. Tokens: {_listed(data['tokens'])}.",
        f"Results: {data['out']}",
    ]
    return "\n".join(lines)
