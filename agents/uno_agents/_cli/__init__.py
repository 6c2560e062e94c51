"""The `uno-party` command. Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import contextlib
import json
import sys
from collections.abc import Sequence

from uno_agents._cli import evaluate, exploit, play, replay, speed, tournament, train
from uno_agents._cli.common import INTERRUPTED, Report
from uno_env import InputError

_COMMANDS = {
    module.__name__.rpartition(".")[2]: module for module in (train, evaluate, tournament, exploit, play, replay, speed)
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="uno-party", description="Train, measure and play UNO Party agents.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    as_json = getattr(arguments, "json", False)
    try:
        # With --json, whatever an agent or a library prints must stay off standard output.
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            report: Report | None = _COMMANDS[arguments.command].run(arguments)
    except (InputError, OSError) as error:
        print(f"uno-party {arguments.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    if report is None:
        return 0
    print(json.dumps(report.data) if as_json else report.text)
    return report.status
