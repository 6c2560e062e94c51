"""The list of a replay's events, which can be filtered."""

from collections.abc import Sequence
from typing import Any

from uno_env import Event
from uno_env._render.scene import in_public
from uno_env._render.words import Words

_PARTY_CARDS = ("point-taken", "pile-up", "drawn-together")
_GROUPS = {
    "round": ("out", "cut-off", "forfeit"),
    "challenge": ("challenge", "guilty", "innocent"),
    "party": ("point", "link", "pile-start", "pile-add", "pile-take", "speed-play", "wrong-claim"),
    "uno": ("uno", "silence", "catch"),
}


def _groups_of(events: Sequence[Event]) -> list[str]:
    """Return the filters under which a step with these events is listed."""
    kinds = {event.kind for event in events}
    if any(event.kind == "play" and str(event.cards[0]).endswith(_PARTY_CARDS) for event in events):
        kinds.add("point")
    return [group for group, members in _GROUPS.items() if kinds.intersection(members)]


def entry_of(events: Sequence[Event], words: Words) -> dict[str, Any] | None:
    """Return the list's entry for one step, if it has one.

    It tells only what every seat saw, so the list gives nothing away, whichever view it is shown in.
    """
    public = in_public(events)
    sentences = words.tell(public)
    return {"groups": _groups_of(public), "text": " ".join(sentences)} if sentences else None
