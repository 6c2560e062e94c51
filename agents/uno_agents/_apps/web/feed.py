"""All that one browser is sent about a game. It is made from that seat's view and history, and its own answers."""

from typing import Any

from uno_agents._apps.board.frames import Frame, frame_of
from uno_agents._apps.web.lobby import Company
from uno_agents._apps.web.storage import Person
from uno_env._render.scene import Scene
from uno_env._render.spectator import Moment, Spectator
from uno_env._render.words import ONLOOKER, effects_of, listed

Message = dict[str, Any]
_RECALLED = 60  # Events to tell again after a reload.


class Feed:
    """A frame is the table after something that the seat saw happen. The page shows the frames at its own pace."""

    def __init__(self, company: Company, seat: int) -> None:
        self._company, self._table, self.seat = company, company.table, seat
        self._spectator = Spectator(self._table.game, seat, self._table.names)
        self._scene: Scene | None = None
        self._frames: list[Frame] = []
        self._last: Message = {}
        self.watch()

    def watch(self) -> None:
        if not self._table.started:
            return
        events = self._spectator.news(game := self._table.game)
        if self._scene is None:
            self._scene = self._spectator.scene(game)
            self._frames.append(frame_of(Moment(events[-_RECALLED:], self._scene)) | {"callout": None, "flights": []})
        elif events:
            moments = self._spectator.moments(game, events)
            self._frames += map(frame_of, moments)
            self._scene = moments[-1].scene

    def _question(self) -> Message | None:
        if self._scene is None or not (moves := self._table.moves_of(self.seat)):
            return None
        words, view = self._scene.words, self._scene.view
        return {
            "id": self._table.question_of(self.seat),
            "text": words.question(view),
            "moves": {move: words.label(move, view) for move in moves},
            "effects": effects_of(view),
            "window": self._table.window if self._table.session.in_window else None,
        }

    def _waiting(self) -> str:
        table, company, words = self._table, self._company, self._spectator.words
        if not table.started:
            if missing := company.missing():
                return f"Waiting for {words.together(missing)}. Send the links, or hand a seat to a bot."
            return "Everyone is here." + " Waiting for the host to start." * (not company.may_start(self.seat))
        start = "Your answer is in. " * (self.seat in table.session.answers)
        if table.session.in_window:
            return f"{start}Speed Play: whoever holds the top card's twin may jump in now."
        if awaited := company.awaited():
            names = [words.name(seat) + " (not here)" * (seat not in company.present) for seat in awaited]
            return f"{start}Waiting for {listed(names)}."
        is_sealed = self._scene is not None and self._scene.view.phase == "speed"
        return "Speed Play: waiting for everyone to answer." * is_sealed

    def _person(self, person: Person) -> Message:
        table, company, seat = self._table, self._company, person.seat
        return {
            "seat": seat,
            "name": person.name if seat == ONLOOKER else table.names[seat],
            "host": seat == table.host,
            "here": seat in company.present,
            "away": person.away,
            "may_change": company.may_hand_over(self.seat, seat, not person.away),
            "token": person.token if self.seat in (seat, table.host) else None,
        }

    def message(self) -> Message | None:
        """What has changed since the last one, if anything has."""
        table, company = self._table, self._company
        now: Message = {"seat": self.seat, "people": [*map(self._person, table.people.values())]}
        now |= {"started": table.started, "may_start": company.may_start(self.seat), "over": table.game.seat is None}
        now |= {"question": self._question(), "waiting": self._waiting(), "awaited": company.awaited()}
        changed = {name: value for name, value in now.items() if name not in self._last or value != self._last[name]}
        if not self._last:
            changed["rules"] = self._spectator.words.rules(table.game.rules)
        if changed.get("question"):
            changed["seconds_left"] = table.seconds_left()
        if not changed and not self._frames:
            return None
        frames, self._frames, self._last = self._frames, [], now
        return {"state": changed, "frames": frames}
