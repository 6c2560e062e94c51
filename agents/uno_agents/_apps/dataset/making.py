"""Making a dataset, from agents or from records."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from uno_agents._apps.dataset.agents import Agents
from uno_agents._apps.dataset.records import Records
from uno_env import InputError, Rules
from uno_env._checks import check_integer, needs_extra
from uno_env._files import PathLike, check_destination, claimed
from uno_env._game.rules import check_rules, rules_from
from uno_env._seats.adapter import AgentLike

MAX_STORED_EVENTS = 1024
_DEFAULT_GAMES = 1000
Data = dict[str, Any]


def _check_same_dataset(path: Path, part: Data, setting: Data) -> None:
    """Refuse a part that was made with another setting."""
    if "rules" in part:  # They are compared as rules, since a later release may have more options.
        part = part | {"rules": rules_from(part["rules"]).options()}
    differences = [name for name in setting if part.get(name) != setting[name]]
    if differences:
        raise InputError(
            f"{path} is of another dataset, which differs in {', '.join(differences)}. Give another --out."
        )


def dataset(
    agents: Sequence[AgentLike] | None,
    out: PathLike,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int | None = None,
    history: int = 64,
    *,
    records: Sequence[PathLike] | PathLike | None = None,
) -> dict[str, Any]:
    """Write games as Parquet files, with a row for each decision. See docs/datasets.md. This needs the `dataset` extra.

    Args:
        agents: They fill the seats in turn. Each is an agent, or anything that `load` takes.
        out: A folder. The same call completes a dataset that is there, and more games extend it.
        rules: A `Rules` object, or None for the defaults.
        games: Up to 100 million. None is 1,000.
        seed: Decides the deals, from 0 to 2**64 - 1. None keeps that of the dataset in `out`, or else draws one.
        history: The rows of events for each decision, up to 1,024.
        records: In place of agents: saved games, or folders of them.

    Returns:
        The folder as `out`, its `games` and `rows`, and the setting that made them, with the `seed`. For records,
        `left_out` has the reason for each file that was not used.

    Raises:
        InputError: If an argument cannot be used, or the folder holds another dataset.
    """
    history = check_integer("--history", history, 0, MAX_STORED_EVENTS)
    out = check_destination(out, is_folder=True)
    if bool(agents) == bool(records):
        raise InputError("Name the agents that are to play, or give --records, but not both.")
    if records and (rules, games, seed) != (None, None, None):
        raise InputError(
            "Records have their own rules and deals. Leave out --rules, --edition, --players, --games and --seed."
        )
    try:
        from uno_agents._apps.dataset import store
    except ImportError as error:
        raise InputError(f"Writing a dataset {needs_extra('dataset')} ({error})") from None
    source: Agents | Records
    if records:
        source = Records([records] if isinstance(records, str | os.PathLike) else records)
    else:
        source = Agents(agents or (), check_rules(rules), _DEFAULT_GAMES if games is None else games, seed)

    with claimed(out):
        kept = store.parts_in(out, source.games)
        setting = source.setting(list(kept.values())) | {"history": history}
        for path, part in kept.items():
            _check_same_dataset(path, part, setting)
        rows = store.write_parts(out, kept, source.games, lambda numbers: setting | source.about(numbers), source.play)
    summary = {"out": str(out), "games": source.games, "rows": rows} | setting
    if isinstance(source, Records):
        summary["left_out"] = source.left_out
    return summary
