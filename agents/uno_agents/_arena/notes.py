"""What is kept beside a record: who sat where, and for some moves how long they took or what a model replied."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._policies.text import TextAgent
from uno_env import Game, InputError
from uno_env._toolkit import brief, extend_key, read_json, write_text

FORMAT = "uno-env-notes"
VERSION = 1
SUFFIX = ".notes"
MAX_BYTES = 64_000_000
_LONGEST_KEPT = 20_000  # Of a reply. Its end has the answer.


class Notes(NamedTuple):
    seats: Sequence[str]
    moves: dict[int, dict[str, Any]]
    """By the number of moves before it: `seconds`, or `replies` and `fell_back`."""

    def told(self, number: int) -> list[str]:
        """What was replied for a move, and whether that was of no use."""
        own = self.moves.get(number, {})
        lines = [f"replied: {reply}" for reply in own.get("replies", ())]
        return lines + ["gave no usable reply, so its fallback move was made."] * bool(own.get("fell_back"))

    def save(self, record: Path, game: Game) -> None:
        about = {"format": FORMAT, "version": VERSION, "seed": str(game.seed)}
        write_text(record.with_suffix(SUFFIX), json.dumps(about | self._asdict()) + "\n")

    @classmethod
    def beside(cls, record: Path, game: Game) -> "Notes | None":
        """None if there are none, or if they are of another game that once had this name."""
        if not (path := record.with_suffix(SUFFIX)).is_file():
            return None
        data = read_json(path, "notes file", MAX_BYTES)
        try:
            if (data["format"], data["version"]) != (FORMAT, VERSION):
                raise InputError(f"its format is {brief(data['format'])}, version {brief(data['version'])}")
            notes = cls(
                [str(name) for name in data["seats"]], {int(key): dict(own) for key, own in data["moves"].items()}
            )
            return notes if data["seed"] == str(game.seed) and len(notes.seats) == game.rules.num_players else None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"Cannot use the notes {path} ({error}). Move them away, or upgrade uno-env.") from None


def keep_replies(agents: Sequence[Any], wanted: bool) -> None:
    """Have text agents forget their replies so far, and say whether to keep those to come."""
    for agent in agents:
        if isinstance(agent, TextAgent):
            agent._answers = {} if wanted else None


def replies_in(game: Game, seated: Sequence[Any]) -> dict[int, dict[str, Any]]:
    found = {}
    for number, (before, action) in enumerate(game._replay()):
        if isinstance(agent := seated[seat := before._asked], TextAgent):
            key = extend_key(seat, before._entries(), seat, False), before.move_of(action)
            if (answer := (agent._answers or {}).get(key)) is not None and answer.replies:
                found[number] = {
                    "replies": [text[-_LONGEST_KEPT:] for text in answer.replies],
                    "fell_back": answer.fell_back,
                }
    return found
