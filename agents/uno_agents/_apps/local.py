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


def _seat_names(against: Sequence[str], person: int, players: int) -> list[str]:
    """Return who sits in each seat. The agents take the seats in turn, clockwise from the person."""
    if not 0 < len(against) < players:
        raise InputError(
            f"--against names {len(against)} agents for {players - 1} seats. Name fewer, or raise --players."
        )
    names = [_PERSON] * players
    for place in range(players - 1):
        names[(person + 1 + place) % players] = against[place % len(against)]
    return names


def _seating(game: Game, notes: Notes | None, seat: int | None, against: Sequence[str] | None, is_new: bool) -> Notes:
    """Return notes that say who sits where. A resumed game keeps its seats unless others are given."""
    players = game.rules.num_players
    saved_seat = notes.people[0] if notes and len(notes.people) == 1 else None
    if seat is None:
        seat = saved_seat
    if seat is None:
        # A record that does not say whose it is was saved at that person's question.
        seat = 0 if is_new else game.seat
    seat = check_integer("--seat", seat, 0, players - 1)
    if against is None and notes is not None and seat == saved_seat:
        for name in notes.seats:
            if runs_code(name):
                raise InputError(f"This game was against {name}, which a file may not import. Name it with --against.")
        return notes
    names = _seat_names(["ppo"] if against is None else against, seat, players)
    return (notes or Notes.unknown(game)).reseated(game, names, [seat])


def _agent_names(notes: Notes) -> dict[int, str]:
    return {seat: name for seat, name in enumerate(notes.seats) if seat not in notes.people}


def _opponents(notes: Notes, seed: int | None) -> dict[int, Policy]:
    """Load the agent of each seat. Seats with the same name share one policy."""
    names = _agent_names(notes)
    distinct_names = dict.fromkeys(names.values())
    # Not the game's own seed, from which an agent could deal every hand for itself.
    seeds = np.random.SeedSequence(seed).generate_state(len(names)).tolist()
    policies = {name: adapt(load(name, seeds[index])) for index, name in enumerate(distinct_names)}
    return {seat: policies[name] for seat, name in names.items()}


def _destination(save: PathLike | None, resume: PathLike | None, overwrite: bool) -> Path:
    """Return the path for the record. Only the game being resumed is replaced without `overwrite`."""
    if save is None:
        return first_free(Path("uno-game-{}.json"))
    path = check_destination(save)
    if path.suffix.lower() == SUFFIX:
        raise InputError(f"A name that ends in {SUFFIX} is for the notes beside a record. Give --save another.")
    is_resumed = resume is not None and path.exists() and path.samefile(check_path(resume))
    if is_resumed or overwrite:
        return path
    for file in (path, path.with_suffix(SUFFIX)):
        if file.is_file() and file.stat().st_size:
            raise InputError(f"{file} already exists. Go on with it by adding --resume {path}, or add --overwrite.")
    return path


def _greet(game: Game, notes: Notes, words: Words) -> None:
    seats_by_agent: dict[str, list[int]] = {}
    for seat, agent in _agent_names(notes).items():
        seats_by_agent.setdefault(agent, []).append(seat)
    lineup = "; ".join(f"{agent} as {words.together(seats)}" for agent, seats in seats_by_agent.items())
    say(wrapped(f"You are seat {words.viewer} in {EDITION_TITLES[game.rules.edition]}, against {lineup}.", rest=""))
    say("Type a move or its number, or hint, help or quit.")


def _farewell(game: Game, path: Path, notes: Notes) -> None:
    """Print the command that replays a finished game, or resumes an unfinished one."""
    if game.seat is None:
        print("Saved. To watch it:")
        command = ["uno-party", "replay", str(path)]
    else:
        print("Saved. To go on:")
        command = ["uno-party", "play", "--resume", str(path)]
        seat = notes.people[0]
        against = [*notes.seats[seat + 1 :], *notes.seats[:seat]]
        if any(runs_code(name) for name in against):
            command += ["--against", *against]
    print(f"  {shlex.join(command)}")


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
        resume: A record to continue.
    """
    if resume is not None and (rules is not None or seed is not None):
        raise InputError(
            "A record has its own rules and deal. Leave out --rules, --edition, --players, --match and --seed."
        )
    game = Game(rules, seed) if resume is None else Game.load(resume)
    if game.seat is None and resume is not None:
        raise InputError(f"The game in {resume} is over. Watch it with uno-party replay.")
    saved_notes = None if resume is None else Notes.beside(check_path(resume), game)
    if isinstance(against, str):
        against = [against]
    notes = _seating(game, saved_notes, seat, against, is_new=resume is None)
    opponents = _opponents(notes, game.seed)
    path = _destination(save, resume, overwrite)

    @functools.cache
    def load_coach() -> Policy:
        return policy_of(coach)

    def save_so_far() -> None:
        if not is_stream(path):  # A pipe gets the record once, at the end.
            notes.save(path, game)

    save_so_far()
    try:
        seat = notes.people[0]
        names = names_of(notes.seats, notes.people)
        _greet(game, notes, Words.of(game.rules, seat, names))
        session = Session(game, opponents, save_so_far)
        Terminal(session, seat, load_coach, names).play()
    finally:
        game.save(path)
        _farewell(game, path, notes)
    return game
