"""Measure an agent's lift against given opponents."""

import argparse
import dataclasses

from uno_agents._cli.common import (
    SEED_HELP,
    Report,
    add_json_argument,
    add_method_arguments,
    add_rules_arguments,
    given,
    rules_of,
)
from uno_agents._evaluation.evaluate import DEFAULT_GAMES, DEFAULT_RECORDS, DEFAULT_SCORED, evaluate
from uno_agents._evaluation.recording import records_in
from uno_agents._evaluation.scoring import check_playouts
from uno_agents._loading.names import AGENT_HELP
from uno_agents._policies.text import usage_line
from uno_env import Rules
from uno_env._files import check_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", help=AGENT_HELP)
    parser.add_argument(
        "--against", action="append", metavar="AGENT", help="repeat it to fill the seats in turn (default: heuristic)"
    )
    parser.add_argument("--games", type=int, help=f"default: {DEFAULT_GAMES:,}, or {DEFAULT_SCORED:,} with playouts")
    parser.add_argument("--seed", type=int, help=SEED_HELP)
    parser.add_argument("--out", metavar="DIR", help="for lift.json; an unfinished run here is resumed")
    parser.add_argument(
        "--team", type=int, default=1, metavar="K", help="rate K copies side by side, by their joint wins"
    )
    parser.add_argument(
        "--partner", metavar="AGENT", help="with teams in the rules: self, or another agent (default: as --against)"
    )
    parser.add_argument("--records", metavar="DIR", help="save the first games here, for uno-party replay")
    parser.add_argument("--record-games", type=int, metavar="N", help=f"how many to save (default: {DEFAULT_RECORDS})")
    parser.add_argument("--privileged", action="store_true", help="show the hands to a network whose policy reads them")
    add_method_arguments(parser)
    add_rules_arguments(parser)
    add_json_argument(parser)


def _configuration(rules: Rules) -> str:
    """Name the players, the edition, and each option that is not that edition's default."""
    defaults = Rules(rules.edition, num_players=rules.num_players).options()
    changed = [f"{name}={value}" for name, value in rules.options().items() if value != defaults[name]]
    return ", ".join([f"{rules.num_players} players", rules.edition, *changed])


def run(arguments: argparse.Namespace) -> Report:
    rules = rules_of(arguments) or Rules()
    against = arguments.against or ["heuristic"]
    flags = given(
        arguments,
        "games",
        "seed",
        "team",
        "partner",
        "method",
        "playouts",
        "out",
        "records",
        "record_games",
        "privileged",
    )
    lift = evaluate(arguments.agent, against, rules, **flags)
    playouts = check_playouts(arguments.method, arguments.playouts)
    data = dataclasses.asdict(lift) | {
        "agent": arguments.agent,
        "against": ", ".join(against),
        "team": arguments.team,
        "partner": arguments.partner,
        "method": "playouts" if playouts > 0 else "wins",
        "playouts": playouts,
        "players": rules.num_players,
        "rules": rules.options(),
    }
    who = arguments.agent if arguments.team == 1 else f"a team of {arguments.team} {arguments.agent}"
    if arguments.partner is not None:
        who += f" beside {arguments.partner}"
    lines = [f"Lift of {who} against {data['against']}, {_configuration(rules)}: {lift}"]
    if lift.by_round:
        lines.append("By round: " + ", ".join(f"{in_round.lift:.3f}" for in_round in lift.by_round))
    if lift.usage:
        lines.append(usage_line(lift.usage))
    if arguments.records is not None:
        records = sorted(str(path) for path in records_in(check_path(arguments.records)))
        data["records"] = records
        lines.append(f"Saved {len(records):,} of the games in {arguments.records}.")
    return Report(data, "\n".join(lines))
