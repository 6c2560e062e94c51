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
    ended._table.target_score = 0
    ended._act(game._actions[-1])
    ended._table.target_score = game._table.target_score
    return ended


class Witness:
    """A draw that a link causes is told as a "linked-draw", with the seat that drew first as `other`."""

    def __init__(self, game: Game, viewer: int | None, names: Sequence[str] = ()) -> None:
        self.words, self._told = Words.of(game.rules, viewer, names), 0
        self._link = {*((game._position or {}).get("link") or ())}

    def news(self, game: Game) -> list[Event]:
        """What has happened since the last call, or since the deal."""
        entries, events, drawer = game._entries(), [], None
        for event in seen_in(entries[self._told :], game.rules.num_players, self.words.viewer):
            if event.kind in ("link", "unlink", "round"):
                self._link = {event.seat, event.other} if event.kind == "link" else set()
            elif event.kind == "forced-draw" and {event.seat, drawer} == self._link:
                event = event._replace(kind="linked-draw", other=drawer)
            if event.kind not in ("reshuffle", "no-card"):
                drawer = event.seat if event.kind in _DRAWS else None
            events.append(event)
        self._told = len(entries)
        return events

    def scene(self, game: Game) -> Scene:
        return scene_of(game, self.words.viewer, self.words.names)

    def moments(self, game: Game, events: list[Event]) -> list[Moment]:
        """For the news of the last move: the last position of any round that it ended, and the table now."""
        kinds = [event.kind for event in events]
        if "out" not in kinds or "round" not in kinds[(cut := kinds.index("out") + 1) :]:
            return [Moment(events, self.scene(game))]
        last = self.scene(_round_end(game))._replace(recent=events[:cut], arrows=[])
        return [Moment(events[:cut], last), Moment(events[cut:], self.scene(game))]
