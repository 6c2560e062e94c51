"""The list of a replay's events, which can be filtered."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from uno_env import Event
from uno_env._render.scene import in_public
from uno_env._render.words import Words


class _Group(NamedTuple):
    """A filter, with the kinds of event that it lists, and the card whose playing it lists too."""

    label: str
    kinds: tuple[str, ...]
    card: str | None = None


_PARTY = {
    "point-taken": _Group("Point Taken", ("point",), "point-taken"),
    "pile-up": _Group("Pile Up", ("pile-start", "pile-add", "pile-take"), "pile-up"),
    "link": _Group("Links and linked draws", ("link", "linked-draw", "unlink"), "drawn-together"),
    "speed": _Group("Speed Play", ("speed-play", "wrong-claim")),
}
_GROUPS = {
    "round": _Group("Ends of rounds", ("out", "cut-off", "forfeit")),
    "challenge": _Group("Challenges", ("challenge", "guilty", "innocent")),
    **_PARTY,
    "hands": _Group("Hands that move", ("swap", "rotate")),
    "uno": _Group("UNO calls", ("uno", "silence", "catch")),
}
FILTERS = {"party": "Party cards and Speed Play"} | {name: group.label for name, group in _GROUPS.items()}


def _is_in(event: Event, group: _Group) -> bool:
    if event.kind == "play" and group.card is not None:
        return str(event.cards[0]).endswith(group.card)
    return event.kind in group.kinds


def _groups_of(events: Sequence[Event]) -> list[str]:
    """Return the filters under which a step with these events is listed."""
    names = [name for name, group in _GROUPS.items() if any(_is_in(event, group) for event in events)]
    if _PARTY.keys() & names:
        names.append("party")
    return names


def entry_of(events: Sequence[Event], words: Words) -> dict[str, Any] | None:
    """Return the list's entry for one step, if it has one.

    It tells only what every seat saw, so the list gives nothing away, whichever view it is shown in.
    """
    public = in_public(events)
    sentences = words.tell(public)
    return {"groups": _groups_of(public), "text": " ".join(sentences)} if sentences else None
