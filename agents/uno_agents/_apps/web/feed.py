"""All that one browser is sent about a game. It is made from that seat's view and history, and its own answers."""

from typing import Any

from uno_agents._apps.board.frames import Frame, frame_of
from uno_agents._apps.web.lobby import Lobby
from uno_agents._apps.web.storage import Person
from uno_env._render.scene import Scene
from uno_env._render.spectator import Moment, Spectator
from uno_env._render.words import ONLOOKER, effects_of, listed

Message = dict[str, Any]
_RECALLED = 60  # Events to tell again after a reload.


class Feed:
    """Makes the messages for one browser: changes of state, and frames.

    A frame is the table after something that the seat saw happen. The page shows the frames at its own pace.
    """

    def __init__(self, lobby: Lobby, seat: int) -> None:
        self.seat = seat
        self._lobby = lobby
        self._table = lobby.table
        self._spectator = Spectator(self._table.game, seat, self._table.names)
        self._scene: Scene | None = None
        self._frames: list[Frame] = []
        self._last_state: Message = {}
        self.watch()

    def watch(self) -> None:
        """Add frames for whatever the seat has seen since the last call."""
        if not self._table.started:
            return
        game = self._table.game
        events = self._spectator.news(game)
        if self._scene is None:
            self._scene = self._spectator.scene(game)
            first_frame = frame_of(Moment(events[-_RECALLED:], self._scene))
            self._frames.append(first_frame | {"callout": None, "flights": []})
        elif events:
            moments = self._spectator.moments(game, events)
            self._frames += [frame_of(moment) for moment in moments]
            self._scene = moments[-1].scene

    def _question(self) -> Message | None:
        """Describe the seat's open question, if it has one."""
        if self._scene is None:
            return None
        moves = self._table.moves_of(self.seat)
        if not moves:
            return None
        words = self._scene.words
        view = self._scene.view
        return {
            "id": self._table.question_of(self.seat),
            "text": words.question(view),
            "moves": {move: words.label(move, view) for move in moves},
            "effects": effects_of(view),
            "window": self._table.window if self._table.session.in_window else None,
        }

    def _waiting_to_start(self) -> str:
        if missing := self._lobby.missing():
            return f"Waiting for {self._spectator.words.together(missing)}. Send the links, or hand a seat to a bot."
        if self._lobby.may_start(self.seat):
            return "Everyone is here."
        return "Everyone is here. Waiting for the host to start."

    def _awaited_name(self, seat: int) -> str:
        name = self._spectator.words.name(seat)
        return name if seat in self._lobby.present else f"{name} (not here)"

    def _waiting(self) -> str:
        """Return the line that says what the table is waiting for, which may be empty."""
        table = self._table
        if not table.started:
            return self._waiting_to_start()
        receipt = "Your answer is in. " if self.seat in table.session.answers else ""
        if table.session.in_window:
            return f"{receipt}Speed Play: whoever holds the top card's twin may jump in now."
        if awaited := self._lobby.awaited():
            names = [self._awaited_name(seat) for seat in awaited]
            return f"{receipt}Waiting for {listed(names)}."
        if self._scene is not None and self._scene.view.phase == "speed":
            return "Speed Play: waiting for everyone to answer."
        return ""

    def _person(self, person: Person) -> Message:
        table = self._table
        lobby = self._lobby
        seat = person.seat
        return {
            "seat": seat,
            "name": person.name if seat == ONLOOKER else table.names[seat],
            "host": seat == table.host,
            "here": seat in lobby.present,
            "away": person.away,
            "may_change": lobby.may_hand_over(self.seat, seat, not person.away),
            "token": person.token if self.seat in (seat, table.host) else None,
        }

    def _state(self) -> Message:
        return {
            "seat": self.seat,
            "people": [self._person(person) for person in self._table.people.values()],
            "started": self._table.started,
            "may_start": self._lobby.may_start(self.seat),
            "over": self._table.game.seat is None,
            "question": self._question(),
            "waiting": self._waiting(),
            "awaited": self._lobby.awaited(),
        }

    def message(self) -> Message | None:
        """Return what has changed since the last message, or None if nothing has."""
        table = self._table
        state = self._state()
        last = self._last_state
        changed = {name: value for name, value in state.items() if name not in last or value != last[name]}
        if not last:
            changed["rules"] = self._spectator.words.rules(table.game.rules)
        if changed.get("question"):
            changed["seconds_left"] = table.seconds_left()
        if not changed and not self._frames:
            return None
        frames = self._frames
        self._frames = []
        self._last_state = state
        return {"state": changed, "frames": frames}
