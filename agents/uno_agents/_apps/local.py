"""A game in the terminal: who sits where, and its record."""

import functools
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from uno_agents._apps.names import names_of
from uno_agents._apps.session import Session
from uno_agents._apps.terminal import Terminal
from uno_agents._evaluation.notes import SUFFIX, Notes
from uno_agents._loading.agents import load, policy_of
from uno_agents._loading.names import runs_code
from uno_env import Game, InputError, Rules
from uno_env._checks import check_integer
from uno_env._files import PathLike, check_destination, check_path, first_free, is_stream
from uno_env._render.ansi import say, wrapped
from uno_env._render.words import EDITION_TITLES, Words
from uno_env._seats.adapter import AgentLike, adapt
from uno_env._seats.policy import Policy

_PERSON = "person"


def _names(given: Sequence[str], seat: int, players: int) -> list[str]:
    """By seat. The agents sit clockwise from the person."""
    if not 0 < len(given) < players:
        raise InputError(
            f"--against names {len(given)} agents for {players - 1} seats. Name fewer, or raise --players."
        )
    return [_PERSON if own == seat else given[((own - seat) % players - 1) % len(given)] for own in range(players)]


def _seating(game: Game, notes: Notes | None, seat: int | None, against: Sequence[str] | None, is_new: bool) -> Notes:
    """A resumed game keeps its seats. A record that does not say whose it is was saved at that person's question."""
    players, kept = game.rules.num_players, notes.people[0] if notes and len(notes.people) == 1 else None
    usual = kept if kept is not None else 0 if is_new else game.seat
    seat = check_integer("--seat", usual if seat is None else seat, 0, players - 1)
    if against is None and notes is not None and seat == kept:
        if code := [name for name in notes.seats if runs_code(name)]:
            raise InputError(f"This game was against {code[0]}, which a file may not import. Name it with --against.")
        return notes
    names = _names(["ppo"] if against is None else against, seat, players)
    return (notes or Notes.unknown(game)).reseated(game, names, [seat])


def _opponents(notes: Notes, seed: int | None) -> dict[int, Policy]:
    names = {seat: name for seat, name in enumerate(notes.seats) if seat not in notes.people}
    # Not the game's own seed, from which an agent could deal every hand for itself.
    seeds = np.random.SeedSequence(seed).generate_state(len(names)).tolist()
    players = {name: adapt(load(name, own)) for name, own in zip(dict.fromkeys(names.values()), seeds, strict=False)}
    return {seat: players[name] for seat, name in names.items()}


def _destination(save: PathLike | None, resume: PathLike | None, overwrite: bool) -> Path:
    if save is None:
        return first_free(Path("uno-game-{}.json"))
    if (path := check_destination(save)).suffix.lower() == SUFFIX:
        raise InputError(f"A name that ends in {SUFFIX} is for the notes beside a record. Give --save another.")
    resumed = resume is not None and path.exists() and path.samefile(check_path(resume))
    for own in () if resumed or overwrite else (path, path.with_suffix(SUFFIX)):
        if own.is_file() and own.stat().st_size:
            raise InputError(f"{own} already exists. Go on with it by adding --resume {path}, or add --overwrite.")
    return path


def _greet(game: Game, notes: Notes, words: Words) -> None:
    others = {seat: agent for seat, agent in enumerate(notes.seats) if seat not in notes.people}
    seats = {agent: [seat for seat, own in others.items() if own == agent] for agent in others.values()}
    lineup = "; ".join(f"{agent} as {words.together(own)}" for agent, own in seats.items())
    say(wrapped(f"You are seat {words.viewer} in {EDITION_TITLES[game.rules.edition]}, against {lineup}.", rest=""))
    say("Type a move or its number, or hint, help or quit.")


def _farewell(game: Game, path: Path, notes: Notes) -> None:
    words, seat = ["uno-party", "replay", str(path)], notes.people[0]
    if game.seat is not None:
        words, against = ["uno-party", "play", "--resume", str(path)], [*notes.seats[seat + 1 :], *notes.seats[:seat]]
        words += ["--against", *against] * any(map(runs_code, against))
    print("Saved. To watch it:" if game.seat is None else "Saved. To go on:")
    print(f"  {shlex.join(words)}")


def terminal(
    rules: Rules | None = None,
    against: Sequence[str] | None = None,
    seat: int | None = None,
    seed: int | None = None,
    *,
    coach: AgentLike = "ppo",
    save: PathLike | None = None,
    overwrite: bool = False,
    resume: PathLike | None = None,
) -> Game:
    """Take a seat in the terminal, and return the game when it is over or you leave. See docs/watching.md.

    Args:
        rules: A `Rules` object, or None for the defaults.
        against: Names of agents, which fill the other seats in turn. None is "ppo", or those of a resumed game.
        seat: Yours. None is 0, or the one that you had.
        seed: The deal, or None for a new one.
        coach: Who gives hints.
        save: Where the record goes. None is the first free `uno-game-N.json`.
        overwrite: Whether that may replace a file.
        resume: A record to go on with.
    """
    if resume is not None and (rules, seed) != (None, None):
        raise InputError(
            "A record has its own rules and deal. Leave out --rules, --edition, --players, --match and --seed."
        )
    game = Game(rules, seed) if resume is None else Game.load(resume)
    if game.seat is None and resume is not None:
        raise InputError(f"The game in {resume} is over. Watch it with uno-party replay.")
    kept = None if resume is None else Notes.beside(check_path(resume), game)
    against = [against] if isinstance(against, str) else against
    notes = _seating(game, kept, seat, against, resume is None)
    opponents, path = _opponents(notes, game.seed), _destination(save, resume, overwrite)

    def save_so_far() -> None:
        if not is_stream(path):  # A pipe gets the record once, at the end.
            notes.save(path, game)

    save_so_far()
    try:
        seat, names = notes.people[0], names_of(notes.seats, notes.people)
        _greet(game, notes, Words.of(game.rules, seat, names))
        Terminal(Session(game, opponents, save_so_far), seat, functools.cache(lambda: policy_of(coach)), names).play()
    finally:
        game.save(path)
        _farewell(game, path, notes)
    return game
