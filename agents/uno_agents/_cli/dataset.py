"""Write games between any agents as Parquet files, with a row for each choice."""

import argparse
import itertools
from typing import Any

from uno_agents._arena.play import one_each, play_games
from uno_agents._arena.progress import Progress
from uno_agents._cli.common import Report, add_json_argument, add_rules_arguments, rules_of
from uno_agents._policies.naming import AGENT_HELP, afresh, digest_of, load_named
from uno_env import InputError
from uno_env._toolkit import check_destination, check_integer, check_seed, game_seed, needs_extra, signed

MAX_GAMES, MAX_HISTORY = 100_000_000, 1024
_DATASET_STREAM = -7  # So that no dataset has the deals on which an agent is measured.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=f"they fill the seats in turn; each is {AGENT_HELP}")
    parser.add_argument("--games", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--history", type=int, default=64, metavar="K", help="rows of events (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", default="runs/dataset", metavar="DIR", help="the same dataset here is completed (default: %(default)s)"
    )
    add_rules_arguments(parser)
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> Report:
    rules, seed, names = rules_of(arguments), check_seed(arguments.seed), arguments.agents
    games = check_integer("--games", arguments.games, 1, MAX_GAMES)
    history = check_integer("--history", arguments.history, 0, MAX_HISTORY)
    out, progress = check_destination(arguments.out, is_folder=True), Progress(games, "games")
    if len(names) > rules.num_players:
        raise InputError(
            f"There are {len(names)} agents for {rules.num_players} seats. Name fewer, or raise --players."
        )
    try:
        from uno_agents._dataset.rows import Played
        from uno_agents._dataset.store import write_dataset
    except ImportError as error:
        raise InputError(f"Writing a dataset {needs_extra('dataset')} ({error})") from None
    agents = [load_named(name) for name in names]
    lineup = list(itertools.islice(itertools.cycle(range(len(names))), rules.num_players))

    def play(numbers: range) -> list[Played]:
        progress.tell(numbers.start)
        planned = one_each(game_seed(signed(seed), _DATASET_STREAM, 0), numbers, lineup)
        batch = play_games(rules, [afresh(agent, numbers.start) for agent in agents], planned)
        return [
            Played(number, batch.game(row), [names[agent] for agent in planned.lineups[row]])
            for row, number in enumerate(numbers)
        ]

    setting: dict[str, Any] = {"rules": rules.options(), "seed": str(seed), "history": history, "agents": names}
    setting["digests"] = [digest_of(name, agent) for name, agent in zip(names, agents, strict=True)]
    rows = write_dataset(out, setting, games, play)
    data = {"out": str(out), "games": games, "rows": rows}
    return Report(data | setting, f"{out} has {games:,} games, as {rows:,} rows.")
