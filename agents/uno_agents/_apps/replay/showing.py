"""Showing a record as text, a page, a GIF or a picture."""

import itertools
import re
from pathlib import Path

from uno_agents._apps.names import names_of
from uno_agents._apps.replay.mistakes import mistakes_in
from uno_agents._apps.replay.page import page_of
from uno_agents._apps.replay.steps import positions, steps_of
from uno_agents._apps.replay.story import mistakes_told, story_of
from uno_agents._evaluation.costs import MAX_COSTLIEST
from uno_agents._evaluation.notes import Notes
from uno_agents._loading.agents import policy_of
from uno_env import Game, InputError, Rules
from uno_env._checks import brief, check_integer, check_number, plain_name
from uno_env._files import PathLike, check_destination, check_path, read_toml, replacing, write_text
from uno_env._game.internals import actions_of
from uno_env._render.ansi import say
from uno_env._render.drawing import painter
from uno_env._render.scene import scene_of
from uno_env._seats.adapter import AgentLike

# By the output's suffix. A GIF's frames are all in memory at once, and a page holds every view of every move.
MOST_MOVES = {".txt": 50_000, ".gif": 600, ".html": 5_000, ".png": 50_000}


def _check_rules(record: Game, path: PathLike) -> None:
    """A file that leaves the edition or the number of players open, as for a command's flags, fits any."""
    played, given = record.rules.options(), read_toml(path, "rules file")
    wanted = Rules.from_file(path, **{name: played[name] for name in ("edition", "num_players") if name not in given})
    others = [
        f"{name} is {played[name]}, not {value}" for name, value in wanted.options().items() if value != played[name]
    ]
    if others:
        raise InputError(f"The record has other rules than {path}: {'; '.join(others)}. Leave out --rules to see it.")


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


def _write_image(path: Path, game: Game, span: range, seat: int | None, width: int, pause: float) -> None:
    raster = painter("raster", f"Writing a {path.suffix} file")
    with replacing(path) as partial:
        if path.suffix.lower() == ".gif":
            raster.write_gif(partial, (step.moments[0].scene for step in steps_of(game, span, [seat])), width, pause)
        else:
            raster.image_of(scene_of(next(positions(game, span[-1:]))[1], seat), width).save(partial, "PNG")


def replay(
    record: Game | PathLike,
    out: PathLike | None = None,
    seat: int | None = None,
    *,
    agent: AgentLike | None = None,
    moves: str = ":",
    costliest: int | None = None,
    width: int = 900,
    pause: float = 0.8,
    rules: PathLike | None = None,
) -> None:
    """Print a game, or write it to a file. See docs/watching.md.

    Args:
        record: A game, or the path of its record.
        out: A .html, .gif, .png or .txt file.
        seat: Show only what this seat knew.
        agent: Show its view of each decision. None is "ppo" in a page, and elsewhere "none".
        moves: "A:B" is from the position after A moves to that after B.
        costliest: List this many moves that gave up most, by playouts.
        width: Of a GIF or a picture, in pixels.
        pause: The seconds for a move.
        rules: Refuse a game that was not played under this rules file.
    """
    if (suffix := ".txt" if out is None else check_path(out).suffix.lower()) not in MOST_MOVES:
        raise InputError(f"--out must end in one of {', '.join(MOST_MOVES)}, not {brief(out)}.")
    agent = "ppo" if agent is None and suffix == ".html" else agent
    agent = None if isinstance(agent, str) and plain_name(agent) == "none" else agent
    for flag, value in (("--agent", agent), ("--costliest", costliest)):
        if value is not None and suffix in (".gif", ".png"):
            raise InputError(f"A {suffix} file has no room for that. Leave out {flag}, or write a .html page.")
    width, pause = check_integer("--width", width, 300, 2400), check_number("--pause", pause, 0.02, 10)
    costliest = None if costliest is None else check_integer("--costliest", costliest, 1, MAX_COSTLIEST)
    game, source = (record.copy(), None) if isinstance(record, Game) else (Game.load(record), check_path(record))
    if rules is not None:
        _check_rules(game, rules)
    seat = None if seat is None else check_integer("--seat", seat, 0, game.rules.num_players - 1)
    span, path = _span(moves, len(actions_of(game)), suffix), None if out is None else check_destination(out)
    if source and path and path.is_file() and path.samefile(source):
        raise InputError(f"{out} is the record itself. Give --out another name.")
    if path and suffix in (".gif", ".png"):
        _write_image(path, game, span, seat, width, pause)
        return
    player, notes = None if agent is None else policy_of(agent), Notes.beside(source, game) if source else None
    names = names_of(notes.seats, notes.people) if notes and notes.people else ()
    mistakes = None if costliest is None else mistakes_in(game, span, seat, names, costliest)
    story = story_of(steps_of(game, span, [seat], names, player), str(player), notes)
    lines = itertools.chain(story, () if mistakes is None else mistakes_told(mistakes, seat))
    if path is None:
        for line in lines:
            say(line)
    elif suffix == ".html":
        write_text(path, page_of(game, span, seat, names, (source or path).name, pause, mistakes, player, notes))
    else:
        write_text(path, "\n".join(lines) + "\n")
