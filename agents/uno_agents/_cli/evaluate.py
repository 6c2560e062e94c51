"""Measure an agent's lift among copies of one opponent."""

import argparse
import dataclasses

from uno_agents._arena.lift import DEFAULT_GAMES, DEFAULT_SCORED, METHODS, check_playouts, measure_lift
from uno_agents._arena.recording import Recorder
from uno_agents._cli.common import Report, add_json_argument, add_method_arguments, add_rules_arguments, rules_of
from uno_agents._policies.naming import AGENT_HELP, load_named
from uno_agents._policies.text import TextAgent, usage_line
from uno_env import InputError

_RECORDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", help=AGENT_HELP)
    parser.add_argument("--against", default="heuristic", metavar="AGENT", help="default: %(default)s")
    parser.add_argument("--games", type=int, help=f"default: {DEFAULT_GAMES:,}, or {DEFAULT_SCORED:,} with playouts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--team", type=int, default=1, metavar="K", help="rate K copies side by side, by their joint wins"
    )
    parser.add_argument("--records", metavar="DIR", help="save the first games here, for uno-party replay")
    parser.add_argument("--record-games", type=int, metavar="N", help=f"how many to save (default: {_RECORDS})")
    add_method_arguments(parser)
    add_rules_arguments(parser)
    add_json_argument(parser)


def _recorder(folder: str | None, count: int | None, names: list[str]) -> Recorder | None:
    if folder is None and count is not None:
        raise InputError("--record-games needs a folder to save them in. Add --records DIR.")
    return None if folder is None else Recorder(folder, _RECORDS if count is None else count, names)


def run(arguments: argparse.Namespace) -> Report:
    rules, recorder = (
        rules_of(arguments),
        _recorder(arguments.records, arguments.record_games, [arguments.agent, arguments.against]),
    )
    playouts = check_playouts(arguments.method, arguments.playouts)
    agent, opponent = (load_named(name) for name in (arguments.agent, arguments.against))
    lift = measure_lift(agent, opponent, rules, arguments.games, arguments.seed, arguments.team, recorder, playouts)
    setting = {"agent": arguments.agent, "against": arguments.against, "seed": arguments.seed, "team": arguments.team}
    setting |= {"method": METHODS[playouts > 0], "playouts": playouts}
    data = dataclasses.asdict(lift) | setting | {"players": rules.num_players, "rules": rules.options()}
    who = arguments.agent if arguments.team == 1 else f"a team of {arguments.team} {arguments.agent}"
    text = f"Lift of {who} among {arguments.against}, {rules.num_players} players, {rules.edition}: {lift}"
    if isinstance(agent, TextAgent):
        data, text = data | {"usage": dict(agent.usage)}, f"{text}\n{usage_line(agent.usage)}"
    if recorder is None:
        return Report(data, text)
    saved = f"Saved {len(recorder.paths):,} of the games in {arguments.records}."
    return Report(data | {"records": [str(path) for path in recorder.paths]}, f"{text}\n{saved}")
