"""Who made a move that was a person's to make."""

from uno_agents._evaluation.notes import Notes
from uno_env._render.spectator import Author


def author_of(notes: Notes, number: int, seat: int) -> Author:
    """Return who made a seat's move, which had `number` moves before it."""
    note = notes.moves.get(number, {})
    if note.get("clock"):
        return "clock"
    if "agent" in note and seat in notes.people:
        return "bot"
    return "player"
