"""Print a saved game, or write it as a GIF, a picture or an HTML page."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from uno_agents._arena.costs import MAX_COSTLIEST, Cost
from uno_agents._arena.notes import Notes
from uno_agents._play.replay.page import page_of
from uno_agents._play.replay.steps import costliest_in, positions, steps_of
from uno_agents._play.replay.story import costs_told, story_of
from uno_agents._policies.loading import load
from uno_env import Game, InputError, Rules
from uno_env._toolkit import (
    brief,
    check_destination,
    check_integer,
    check_number,
    check_path,
    painter,
    plain_name,
    read_toml,
    replacing,
    say,
    scene_of,
    write_text,
)

# By the output's suffix. A GIF's frames are all in memory at once, and a page holds every view of every move.
MOST_MOVES = {".txt": 50_000, ".gif": 600, ".html": 5_000, ".png": 50_000}
_PAGE_AGENT = "ppo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", help="a file from play, evaluate or Game.save")
    parser.add_argument("--out", metavar="FILE", help="a .html, .gif, .png or .txt file (default: print the game)")
    parser.add_argument("--seat", type=int, metavar="N", help="show only what this seat knew (default: everything)")
    parser.add_argument("--agent", help="show its view of each decision (default: ppo in a page, else none)")
    parser.add_argument("--moves", default=":", metavar="A:B", help="from the position after A moves to that after B")
    parser.add_argument(
        "--costliest",
        type=int,
        nargs="?",
        const=5,
        metavar="N",
        help="list the N (%(const)s) moves that gave up most, by playouts",
    )
    parser.add_argument("--width", type=int, default=900, help="of a GIF or picture, in pixels (default: %(default)s)")
    parser.add_argument("--pause", type=float, default=0.8, metavar="SECONDS", help="a move (default: %(default)s)")
    parser.add_argument("--rules", metavar="FILE", help="refuse a record that was not played under these rules")


def _check_rules(record: Game, path: str) -> None:
    """A file that leaves the edition or the number of players open, as for a command's flags, fits any."""
    played, given = record.rules.options(), read_toml(path, "rules file")
    wanted = Rules.from_file(path, **{name: played[name] for name in ("edition", "num_players") if name not in given})
    others = [
        f"{name} is {played[name]}, not {value}" for name, value in wanted.options().items() if value != played[name]
    ]
    if others:
        raise InputError(f"The record has other rules than {path}: {'; '.join(others)}. Leave out --rules to see it.")


def _suffix(out: str | None) -> str:
    suffix = ".txt" if out is None else Path(out).suffix.lower()
    if suffix not in MOST_MOVES:
        raise InputError(f"--out must end in one of {', '.join(MOST_MOVES)}, not {brief(out)}.")
    return suffix


def _span(text: str, moves: int, suffix: str) -> range:
    """The positions to show, by the number of moves before them."""
    found = re.fullmatch(r"\s*([0-9]{0,9})\s*:\s*([0-9]{0,9})\s*", text)
    if found is None:
        raise InputError(f"--moves must look like 20:60, 20: or :60, not {brief(text)}.")
    first, last = int(found[1] or 0), min(int(found[2] or moves), moves)
    if first > last:
        raise InputError(f"--moves {text} is empty: the record has {moves:,} moves, and A may not be more than B.")
    if last - first > MOST_MOVES[suffix]:
        raise InputError(
            f"That is {last - first:,} moves, and the limit for {suffix} is {MOST_MOVES[suffix]:,}. "
            f"Pick a part, as with --moves {first}:{first + MOST_MOVES[suffix]}."
        )
    return range(first, last + 1)


def _agent_name(given: str | None, suffix: str) -> str | None:
    if given is None:
        return _PAGE_AGENT if suffix == ".html" else None
    if plain_name(given) == "none":
        return None
    if suffix in (".gif", ".png"):
        raise InputError(f"A {suffix} file has no room for an agent's view. Leave out --agent, or write a .html page.")
    return given


def _write_image(path: Path, record: Game, span: range, arguments: argparse.Namespace) -> None:
    raster = painter("raster", f"Writing a {path.suffix} file")
    with replacing(path) as partial:
        if path.suffix.lower() == ".gif":
            scenes = (step.scene for step in steps_of(record, span, arguments.seat))
            raster.write_gif(partial, scenes, arguments.width, arguments.pause)
        else:
            _, game, _ = next(positions(record, span[-1:]))
            raster.image_of(scene_of(game, arguments.seat), arguments.width).save(partial, "PNG")


def _costs(record: Game, span: range, arguments: argparse.Namespace) -> list[Cost] | None:
    return None if arguments.costliest is None else costliest_in(record, span, arguments.seat, arguments.costliest)


def _notes(record: Game, arguments: argparse.Namespace) -> Notes | None:
    return Notes.beside(check_path(arguments.record), record)


def _story(record: Game, span: range, name: str | None, arguments: argparse.Namespace) -> Iterator[str]:
    yield from story_of(
        steps_of(record, span, arguments.seat, None if name is None else load(name)), name, _notes(record, arguments)
    )
    if (costs := _costs(record, span, arguments)) is not None:
        yield from costs_told(costs, arguments.seat)


def _write(path: Path, record: Game, span: range, name: str | None, arguments: argparse.Namespace) -> None:
    suffix = _suffix(str(path))
    if suffix == ".txt":
        write_text(path, "\n".join(_story(record, span, name, arguments)) + "\n")
    elif suffix == ".html":
        agent, names = None if name is None else load(name), (Path(arguments.record).name, name)
        costs = _costs(record, span, arguments)
        write_text(
            path, page_of(record, span, arguments.seat, agent, names, arguments.pause, costs, _notes(record, arguments))
        )
    else:
        _write_image(path, record, span, arguments)


def run(arguments: argparse.Namespace) -> None:
    suffix = _suffix(arguments.out)
    name = _agent_name(arguments.agent, suffix)
    check_integer("--width", arguments.width, 300, 2400)
    check_number("--pause", arguments.pause, 0.02, 10)
    if arguments.costliest is not None:
        check_integer("--costliest", arguments.costliest, 1, MAX_COSTLIEST)
        if suffix in (".gif", ".png"):
            raise InputError(f"A {suffix} file has no room for a list. Leave out --costliest, or write a .html page.")
    record = Game.load(arguments.record)
    if arguments.rules is not None:
        _check_rules(record, arguments.rules)
    if arguments.seat is not None:
        check_integer("--seat", arguments.seat, 0, record.rules.num_players - 1)
    span = _span(arguments.moves, len(record._actions), suffix)
    if arguments.out is None:
        for line in _story(record, span, name, arguments):
            say(line)
    else:
        out = check_destination(arguments.out)
        if out.is_file() and out.samefile(check_path(arguments.record)):
            raise InputError(f"{out} is the record itself. Give --out another name.")
        _write(out, record, span, name, arguments)
        print(f"Wrote {arguments.out}")
