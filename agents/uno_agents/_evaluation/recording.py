"""Saving the games of a measurement as records, with who sat where and what any text agent replied."""

import collections
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.notes import Notes
from uno_agents._policies.text import TextAgent
from uno_env import Game, InputError
from uno_env._batch.tables import TableBatch
from uno_env._encoding.events import extend_key
from uno_env._game.internals import entries_of, replayed, seat_asked
from uno_env._seats.policy import Policy

MAX_RECORDS = 10_000
_MAX_REPLY_LENGTH = 20_000  # Of a longer reply the end is kept, since that has the answer.


def record_path(folder: Path, number: int, players: int) -> Path:
    """Return the path of a game's record, whose name has the seat of the agent measured."""
    return folder / f"game-{number:04}-seat-{number % players}.json"


def records_in(folder: Path) -> list[Path]:
    return list(folder.glob("game-*-seat-*.json"))


def check_no_records(folder: Path | None) -> None:
    if folder is not None and records_in(folder):
        raise InputError(f"{folder} already has records. Name a new folder.")


def labels_of(policies: Sequence[Policy]) -> list[str]:
    """Return a label for each policy, which two share only if they have the same name or are the same object.

    An object with no name is labelled by its class, and further objects of that class get "-2", "-3" and so on.
    """
    owners_by_label: dict[str, list[int | None]] = collections.defaultdict(list)
    labels = []
    for policy in policies:
        name = policy.name or policy.built_in_name
        label = name or policy.agent_class.__name__
        owner = None if name else id(policy.agent)
        owners = owners_by_label[label]
        if owner not in owners:
            owners.append(owner)
        number = owners.index(owner) + 1
        labels.append(label if number == 1 else f"{label}-{number}")
    return labels


def _replies_in(game: Game, seated: Sequence[Policy]) -> dict[int, dict[str, Any]]:
    """Return a note for each move that a text agent replied to, by the move's number."""
    notes = {}
    for number, (decision, action) in enumerate(replayed(game)):
        seat = seat_asked(decision)
        agent = seated[seat].agent
        if not isinstance(agent, TextAgent) or not agent.answers:
            continue
        seen_hash = extend_key(seat, entries_of(decision), seat, False)
        answer = agent.answers.get((seen_hash, decision.move_of(action)))
        if answer is not None and answer.replies:
            replies = [text[-_MAX_REPLY_LENGTH:] for text in answer.replies]
            notes[number] = {"replies": replies, "fell_back": answer.fell_back}
    return notes


def play_and_record(lineup: Lineup, numbers: range, folder: Path | None, count: int) -> TableBatch:
    """Play these games as `Lineup.play` does, and save in `folder` those whose number is below `count`."""
    if folder is None or numbers.start >= count:
        return lineup.play(numbers)
    text_agents = [policy.agent for policy in lineup.policies if isinstance(policy.agent, TextAgent)]
    for agent in text_agents:
        agent.answers = {}  # It keeps its answers while this is not None.
    played = lineup.play(numbers)
    labels = labels_of(lineup.policies)
    seatings = lineup.seated(numbers)[: count - numbers.start].tolist()
    for row, seating in enumerate(seatings):
        game = played.game(row)
        replies = _replies_in(game, [lineup.policies[number] for number in seating]) if text_agents else {}
        notes = Notes([labels[number] for number in seating], replies)
        notes.save(record_path(folder, numbers[row], len(seating)), game)
    for agent in text_agents:
        agent.answers = None
    return played
