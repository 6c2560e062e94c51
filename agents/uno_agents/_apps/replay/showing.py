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
    """Refuse a record that was played under other rules than a file's.

    A file that leaves the edition or the number of players open, as for a command's flags, fits any.
    """
    played = record.rules.options()
    given = read_toml(path, "rules file")
    left_open = {name: played[name] for name in ("edition", "num_players") if name not in given}
    wanted = Rules.from_file(path, **left_open)
    differences = [
        f"{name} is {played[name]}, not {value}" for name, value in wanted.options().items() if value != played[name]
    ]
    if differences:
        raise InputError(
            f"The record has other rules than {path}: {'; '.join(differences)}. Leave out --rules to see it."
        )


def _span(text: str, moves: int, suffix: str) -> range:
    """Parse --moves, and return the positions to show, by the number of moves before them."""
    found = re.fullmatch(r"\s*([0-9]{0,9})\s*:\s*([0-9]{0,9})\s*", text)
    if found is None:
        raise InputError(f"--moves must look like 20:60, 20: or :60, not {brief(text)}.")
    first = int(found[1] or 0)
    last = min(int(found[2] or moves), moves)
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
            scenes = (step.moments[0].scene for step in steps_of(game, span, [seat]))
            raster.write_gif(partial, scenes, width, pause)
        else:
            _, last_position, _ = next(positions(game, span[-1:]))
            raster.image_of(scene_of(last_position, seat), width).save(partial, "PNG")


def _agent_to_show(agent: AgentLike | None, suffix: str) -> AgentLike | None:
    if agent is None and suffix == ".html":
        return "ppo"
    if isinstance(agent, str) and plain_name(agent) == "none":
        return None
    return agent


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
        costliest: List this many moves that gave up most, by rollouts.
        width: Of a GIF or a picture, in pixels.
        pause: The seconds for a move.
        rules: Refuse a game that was not played under this rules file.
    """
    suffix = ".txt" if out is None else check_path(out).suffix.lower()
    if suffix not in MOST_MOVES:
        raise InputError(f"--out must end in one of {', '.join(MOST_MOVES)}, not {brief(out)}.")
    agent = _agent_to_show(agent, suffix)
    for flag, value in (("--agent", agent), ("--costliest", costliest)):
        if value is not None and suffix in (".gif", ".png"):
            raise InputError(f"A {suffix} file has no room for that. Leave out {flag}, or write a .html page.")
    width = check_integer("--width", width, 300, 2400)
    pause = check_number("--pause", pause, 0.02, 10)
    if costliest is not None:
        costliest = check_integer("--costliest", costliest, 1, MAX_COSTLIEST)

    if isinstance(record, Game):
        game = record.copy()
        source = None
    else:
        game = Game.load(record)
        source = check_path(record)
    if rules is not None:
        _check_rules(game, rules)
    if seat is not None:
        seat = check_integer("--seat", seat, 0, game.rules.num_players - 1)
    span = _span(moves, len(actions_of(game)), suffix)
    path = None if out is None else check_destination(out)
    if source and path and path.is_file() and path.samefile(source):
        raise InputError(f"{out} is the record itself. Give --out another name.")

    if path and suffix in (".gif", ".png"):
        _write_image(path, game, span, seat, width, pause)
        return
    policy = None if agent is None else policy_of(agent)
    notes = Notes.beside(source, game) if source else None
    names = names_of(notes.seats, notes.people) if notes and notes.people else ()
    mistakes = None if costliest is None else mistakes_in(game, span, seat, names, costliest)
    if path and suffix == ".html":
        title = (source or path).name
        write_text(path, page_of(game, span, seat, names, title, pause, mistakes, policy, notes))
        return
    lines = story_of(steps_of(game, span, [seat], names, policy, notes), str(policy), notes)
    if mistakes is not None:
        lines = itertools.chain(lines, mistakes_told(mistakes, seat))
    if path is None:
        for line in lines:
            say(line)
    else:
        write_text(path, "\n".join(lines) + "\n")
