"""The `uno-party` command. Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import contextlib
import json
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence

from uno_agents._cli import dataset, evaluate, exploit, llm, openenv, play, replay, solve, speed, tournament, train
from uno_agents._cli.common import INTERRUPTED, REFUSED, Report
from uno_agents._cli.streams import Stream
from uno_agents._evaluation.progress import Interrupted
from uno_env import InputError

_COMMANDS = {
    "train": train,
    "evaluate": evaluate,
    "tournament": tournament,
    "exploit": exploit,
    "solve": solve,
    "llm": llm,
    "openenv": openenv,
    "dataset": dataset,
    "play": play,
    "replay": replay,
    "speed": speed,
}
_ERROR_NUMBER = r"^\[Errno \w+\] "


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="uno-party", description="Train, measure and play UNO Party agents.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
    return parser


@contextlib.contextmanager
def _kill_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that a plain `kill` saves whatever Ctrl-C does."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, previous_handler)
        yield


def _run(words: Sequence[str] | None, output: Stream) -> int:
    """Run a subcommand and print its report. Returns the exit status."""
    with contextlib.redirect_stdout(Stream(sys.stdout, vital=False)):  # --help is printed here, and may go unread.
        arguments = _parser().parse_args(words)
    as_json = getattr(arguments, "json", False)
    try:
        # With --json, whatever an agent or a library prints must stay off standard output.
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout), _kill_as_interrupt():
            report: Report | None = _COMMANDS[arguments.command].run(arguments)
    except (InputError, OSError) as error:
        if error is output.failure:
            return 0
        print(f"uno-party {arguments.command}: {re.sub(_ERROR_NUMBER, '', str(error))}", file=sys.stderr)
        return REFUSED
    except Interrupted as stopped:
        report = Report(stopped.data, str(stopped), INTERRUPTED)
    except KeyboardInterrupt:
        return INTERRUPTED
    if report is None:
        return 0
    text = json.dumps(report.data) if as_json else report.text
    try:
        print(text, flush=True)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(text, file=sys.stderr)
    return report.status


def main(words: Sequence[str] | None = None) -> int:
    output = Stream(sys.stdout, vital=True)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(Stream(sys.stderr, vital=False)):
        try:
            status = _run(words, output)
        finally:
            with contextlib.suppress(OSError):
                output.flush()
        if output.failure is None or isinstance(output.failure, BrokenPipeError):  # As under `| head`.
            return status
        print(f"uno-party: Cannot write to standard output: {output.failure.strerror}.", file=sys.stderr)
        return REFUSED
