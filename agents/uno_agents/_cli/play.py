"""Take a seat in the terminal or the browser, and play against agents."""

import argparse
import functools
import itertools
import shlex
from pathlib import Path
from typing import Any

import numpy as np

from uno_agents._cli import web
from uno_agents._cli.common import add_rules_arguments, gives_rules, rules_of
from uno_agents._play.session import Session
from uno_agents._play.terminal import Terminal
from uno_agents._policies.loading import load
from uno_env import Game, InputError, Rules
from uno_env._toolkit import check_destination, check_integer, check_path, first_free, is_stream, say, wrapped

_PRINTED_MATCH = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        nargs="+",
        default=["ppo"],
        metavar="AGENT",
        help="they fill the other seats in turn (default: ppo)",
    )
    parser.add_argument("--seat", type=int, default=0, metavar="N", help="yours (default: %(default)s)")
    parser.add_argument("--seed", type=int, help="default: a new deal each time")
    parser.add_argument(
        "--match",
        type=int,
        nargs="?",
        const=_PRINTED_MATCH,
        metavar="SCORE",
        help="play to a score (%(const)s), not one round",
    )
    parser.add_argument("--coach", default="ppo", metavar="AGENT", help="who gives hints (default: %(default)s)")
    parser.add_argument(
        "--save", metavar="FILE", help="where the record goes (default: the first free uno-game-N.json)"
    )
    parser.add_argument("--overwrite", action="store_true", help="let --save replace a file that is already there")
    parser.add_argument("--resume", metavar="RECORD", help="go on with a saved game")
    add_rules_arguments(parser)
    web.add_arguments(parser)


def _rules(arguments: argparse.Namespace) -> Rules:
    rules = rules_of(arguments)
    return rules if arguments.match is None else rules.replace(target_score=arguments.match)


def _game(arguments: argparse.Namespace) -> Game:
    if arguments.resume is None:
        return Game(_rules(arguments), arguments.seed)
    if gives_rules(arguments) or (arguments.seed, arguments.match) != (None, None):
        raise InputError(
            "A record has its own rules and deal. Leave out --rules, --edition, --players, --match and --seed."
        )
    game = Game.load(arguments.resume)
    if game.seat is None:
        raise InputError(f"The game in {arguments.resume} is over. Watch it with uno-party replay.")
    return game


def _names(given: list[str], seat: int, players: int) -> dict[int, str]:
    """The agent in each other seat, clockwise from the person's."""
    if len(given) >= players:
        raise InputError(
            f"--against names {len(given)} agents for {players - 1} seats. Name fewer, or raise --players."
        )
    return dict(sorted(zip(((seat + step) % players for step in range(1, players)), itertools.cycle(given))))


def _opponents(names: dict[int, str], seed: int | None) -> dict[int, Any]:
    # Not the game's own seed, from which an agent could deal every hand for itself.
    seeds = np.random.SeedSequence(seed).generate_state(len(names)).tolist()
    agents = {name: load(name, own) for name, own in zip(dict.fromkeys(names.values()), seeds, strict=False)}
    return {seat: agents[name] for seat, name in names.items()}


def _greet(game: Game, seat: int, names: dict[int, str]) -> None:
    seats = {name: [str(other) for other in names if names[other] == name] for name in names.values()}
    lineup = "; ".join(f"{name} in seat{'s' * (len(own) > 1)} {', '.join(own)}" for name, own in seats.items())
    say(wrapped(f"You are seat {seat} in {game.rules.edition}, against {lineup}.", rest=""))
    say("Type a move or its number, or hint, help or quit.")


def _farewell(game: Game, path: Path, arguments: argparse.Namespace) -> None:
    words = ["uno-party", "replay", str(path)]
    if game.seat is not None:
        words = ["uno-party", "play", "--resume", str(path), "--seat", str(arguments.seat), "--against"]
        words += arguments.against
    print("Saved. To watch it:" if game.seat is None else "Saved. To go on:")
    print(f"  {shlex.join(words)}")


def _destination(arguments: argparse.Namespace) -> Path:
    if arguments.save is None:
        return first_free(Path("uno-game-{}.json"))
    path = check_destination(arguments.save)
    resumed = arguments.resume is not None and path.exists() and path.samefile(check_path(arguments.resume))
    if path.is_file() and path.stat().st_size and not (resumed or arguments.overwrite):
        raise InputError(f"{path} already exists. Go on with it by adding --resume {path}, or add --overwrite.")
    return path


def run(arguments: argparse.Namespace) -> None:
    if arguments.web:
        web.run(arguments, _rules(arguments))
        return
    game = _game(arguments)
    seat = check_integer("--seat", arguments.seat, 0, game.rules.num_players - 1)
    names = _names(arguments.against, seat, game.rules.num_players)
    opponents, path = _opponents(names, game.seed), _destination(arguments)

    def save_so_far() -> None:
        if not is_stream(path):  # A pipe gets the record once, at the end.
            game.save(path)

    save_so_far()
    try:
        _greet(game, seat, names)
        Terminal(Session(game, opponents, save_so_far), seat, functools.cache(lambda: load(arguments.coach))).play()
    finally:
        game.save(path)
        _farewell(game, path, arguments)
