"""Write games between any agents, or saved games, as Parquet files, with a row for each choice."""

import argparse
import hashlib
import itertools
import sys
from collections.abc import Callable
from typing import Any

from uno_agents._arena.notes import Notes
from uno_agents._arena.play import one_each, play_games
from uno_agents._arena.progress import Progress
from uno_agents._cli.common import Report, add_json_argument, add_rules_arguments, gives_rules, rules_of
from uno_agents._policies.naming import AGENT_HELP, afresh, digest_of, load_named
from uno_env import Game, InputError
from uno_env._toolkit import check_destination, check_integer, check_path, check_seed, game_seed, needs_extra, signed

MAX_GAMES, MAX_HISTORY = 100_000_000, 1024
_DATASET_STREAM = -7  # So that no dataset has the deals on which an agent is measured.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"they fill the seats in turn; each is {AGENT_HELP}")
    parser.add_argument(
        "--records", nargs="+", metavar="PATH", help="in place of agents: saved games, or folders of them"
    )
    parser.add_argument("--games", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--history", type=int, default=64, metavar="K", help="rows of events (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", default="runs/dataset", metavar="DIR", help="the same dataset here is completed (default: %(default)s)"
    )
    add_rules_arguments(parser)
    add_json_argument(parser)


Source = tuple[dict[str, Any], int, Callable[[range], list[tuple[Any, ...]]]]
"""What makes a dataset this one, its number of games, and the fields of `Played` for some of them."""


def _played(arguments: argparse.Namespace) -> Source:
    rules, seed, names = rules_of(arguments), check_seed(arguments.seed), arguments.agents
    games = check_integer("--games", arguments.games, 1, MAX_GAMES)
    if len(names) > rules.num_players:
        raise InputError(
            f"There are {len(names)} agents for {rules.num_players} seats. Name fewer, or raise --players."
        )
    agents = [load_named(name) for name in names]
    lineup = list(itertools.islice(itertools.cycle(range(len(names))), rules.num_players))

    def play(numbers: range) -> list[tuple[Any, ...]]:
        planned = one_each(game_seed(signed(seed), _DATASET_STREAM, 0), numbers, lineup)
        batch = play_games(rules, [afresh(agent, numbers.start) for agent in agents], planned)
        return [
            (number, batch.game(row), [names[own] for own in planned.lineups[row]])
            for row, number in enumerate(numbers)
        ]

    digests = [digest_of(name, agent) for name, agent in zip(names, agents, strict=True)]
    return {"rules": rules.options(), "seed": str(seed), "agents": names, "digests": digests}, games, play


def _saved(arguments: argparse.Namespace) -> Source:
    if gives_rules(arguments):
        raise InputError("Records have their own rules. Leave out --rules, --edition and --players.")
    given = [check_path(path) for path in arguments.records]
    found = [one for path in given for one in (sorted(path.glob("*game-*.json")) if path.is_dir() else [path])]
    paths = [path for path in found if (game := Game.load(path)).winner is not None or game.cut_off]
    if not paths:
        raise InputError(f"There is no finished game in {', '.join(arguments.records)}. Name records, or their folder.")
    if len(paths) < len(found):
        print(f"Leaving out {len(found) - len(paths):,} games that were not played to the end.", file=sys.stderr)

    def read(number: int) -> tuple[Any, ...]:
        game = Game.load(paths[number])
        return number, game, *(Notes.beside(paths[number], game) or ([""] * game.rules.num_players,))

    digest = hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in paths))
    return {"records": digest.hexdigest()[:16]}, len(paths), lambda numbers: list(map(read, numbers))


def run(arguments: argparse.Namespace) -> Report:
    history, out = (
        check_integer("--history", arguments.history, 0, MAX_HISTORY),
        check_destination(arguments.out, is_folder=True),
    )
    if bool(arguments.agents) == bool(arguments.records):
        raise InputError("Name the agents that are to play, or give --records, but not both.")
    try:
        from uno_agents._dataset.rows import Played
        from uno_agents._dataset.store import write_dataset
    except ImportError as error:
        raise InputError(f"Writing a dataset {needs_extra('dataset')} ({error})") from None
    setting, games, source = (_played if arguments.agents else _saved)(arguments)
    progress = Progress(games, "games")

    def part(numbers: range) -> list[Played]:
        progress.tell(numbers.start)
        return [Played(*fields) for fields in source(numbers)]

    rows = write_dataset(out, setting := setting | {"history": history}, games, part)
    return Report(
        {"out": str(out), "games": games, "rows": rows} | setting, f"{out} has {games:,} games, as {rows:,} rows."
    )
