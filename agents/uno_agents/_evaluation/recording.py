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
_LONGEST_KEPT = 20_000  # Of a reply. Its end has the answer.


def record_path(folder: Path, number: int, players: int) -> Path:
    """Its name has the seat of the agent measured."""
    return folder / f"game-{number:04}-seat-{number % players}.json"


def records_in(folder: Path) -> list[Path]:
    return list(folder.glob("game-*-seat-*.json"))


def check_no_records(folder: Path | None) -> None:
    if folder is not None and records_in(folder):
        raise InputError(f"{folder} already has records. Name a new folder.")


def labels_of(players: Sequence[Policy]) -> list[str]:
    """A name for each, which two agents share only if they were loaded from the same one."""
    owners: dict[str, list[int]] = collections.defaultdict(list)
    labels = []
    for player in players:
        label = player.name or player.built_in_name or player.agent_class.__name__
        owner = 0 if player.name or player.built_in_name else id(player.agent)
        owners[label] += [owner] * (owner not in owners[label])
        labels.append(f"{label}-{number + 1}" if (number := owners[label].index(owner)) else label)
    return labels


def _replies_in(game: Game, seated: Sequence[Policy]) -> dict[int, dict[str, Any]]:
    found = {}
    for number, (before, action) in enumerate(replayed(game)):
        if isinstance(agent := seated[seat := seat_asked(before)].agent, TextAgent):
            key = extend_key(seat, entries_of(before), seat, False), before.move_of(action)
            if (answer := (agent.answers or {}).get(key)) is not None and answer.replies:
                replies = [text[-_LONGEST_KEPT:] for text in answer.replies]
                found[number] = {"replies": replies, "fell_back": answer.fell_back}
    return found


def play_and_record(lineup: Lineup, numbers: range, folder: Path | None, count: int) -> TableBatch:
    """Those of the games that are among the first `count` are saved."""
    if folder is None or numbers.start >= count:
        return lineup.play(numbers)
    talkers = [player.agent for player in lineup.players if isinstance(player.agent, TextAgent)]
    for agent in talkers:
        agent.answers = {}
    played, labels = lineup.play(numbers), labels_of(lineup.players)
    for row, seated in enumerate(lineup.seated(numbers)[: count - numbers.start].tolist()):
        game = played.game(row)
        replies = _replies_in(game, [lineup.players[own] for own in seated]) if talkers else {}
        notes = Notes([labels[own] for own in seated], replies)
        notes.save(record_path(folder, numbers[row], len(seated)), game)
    for agent in talkers:
        agent.answers = None
    return played
