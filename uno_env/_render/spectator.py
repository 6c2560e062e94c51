"""Following a game as it goes on, as one viewer sees it."""

from collections.abc import Sequence
from typing import NamedTuple

from uno_env._game.game import Game
from uno_env._game.history import Event
from uno_env._render.scene import Scene, scene_of, seen_in
from uno_env._render.words import Words

_DRAWS = ("draw", "forced-draw", "linked-draw")


class Moment(NamedTuple):
    events: list[Event]
    scene: Scene
    """The table after them."""


def _round_end(game: Game) -> Game:
    """A round's last move also deals the next. This is the same game, had that move ended the match."""
    ended = game._start()
    for action in game._actions[:-1]:
        ended._act(action)
    ended._table.target_score = ended._table.rounds = 0
    ended._act(game._actions[-1])
    ended._table.target_score = game._table.target_score
    ended._table.rounds = game._table.rounds
    return ended


class Spectator:
    """Tells one viewer what is new in a game, each time that it is asked."""

    def __init__(self, game: Game, viewer: int | None, names: Sequence[str] = ()) -> None:
        self.words = Words.of(game.rules, viewer, names)
        self._entries_told = 0
        position = game._position or {}
        self._linked = set(position.get("link") or ())

    def news(self, game: Game) -> list[Event]:
        """What has happened since the last call, or since the deal.

        A draw that a link causes becomes a "linked-draw", with the seat that drew first as `other`.
        """
        entries = game._entries()
        events = []
        just_drew = None
        for event in seen_in(entries[self._entries_told :], game.rules.num_players, self.words.viewer):
            if event.kind == "link":
                self._linked = {event.seat, event.other}
            elif event.kind in ("unlink", "round"):
                self._linked = set()
            elif event.kind == "forced-draw" and {event.seat, just_drew} == self._linked:
                event = event._replace(kind="linked-draw", other=just_drew)
            if event.kind not in ("reshuffle", "no-card"):
                just_drew = event.seat if event.kind in _DRAWS else None
            events.append(event)
        self._entries_told = len(entries)
        return events

    def scene(self, game: Game) -> Scene:
        return scene_of(game, self.words.viewer, self.words.names)

    def moments(self, game: Game, events: list[Event]) -> list[Moment]:
        """For the news of the last move: the last position of any round that it ended, and the table now."""
        kinds = [event.kind for event in events]
        cut = kinds.index("out") + 1 if "out" in kinds else len(kinds)
        if "round" not in kinds[cut:]:
            return [Moment(events, self.scene(game))]
        last = self.scene(_round_end(game))._replace(recent=events[:cut], arrows=[])
        return [Moment(events[:cut], last), Moment(events[cut:], self.scene(game))]
