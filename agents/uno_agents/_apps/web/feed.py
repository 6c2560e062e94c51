"""All that one browser is sent about a game. Until the game is over, that is only what its seat knows."""

from typing import Any

from uno_agents._apps.board.frames import TEAM_COLORS
from uno_agents._apps.web.ending import ending_of
from uno_agents._apps.web.labels import setup_of
from uno_agents._apps.web.lobby import Lobby
from uno_agents._apps.web.reel import Reel
from uno_agents._apps.web.storage import Person
from uno_env._game.internals import view_of
from uno_env._render.words import ONLOOKER, effects_of, listed

Message = dict[str, Any]


class Feed:
    """Makes the messages for one browser: changes of state, and the frames of its `reel`."""

    def __init__(self, lobby: Lobby, seat: int) -> None:
        self.seat = seat
        self._lobby = lobby
        self._table = lobby.table
        self.reel = Reel(self._table, seat)
        self._words = self.reel.words
        self._last_state: Message = {}

    def _question(self) -> Message | None:
        """Describe the seat's open question, if it has one."""
        table = self._table
        moves = table.moves_of(self.seat)
        if not moves:
            return None
        view = self.reel.scene.view
        if view.question is None:  # A turn follows a Speed Play that everyone let go, and nothing was seen to happen.
            view = view_of(table.game, self.seat)
        return {
            "id": table.question_of(self.seat),
            "text": self._words.question(view),
            "moves": {move: self._words.label(move, view) for move in moves},
            "effects": effects_of(view),
            "window": table.window if table.session.in_window else None,
        }

    def _waiting_to_start(self) -> str:
        if missing := self._lobby.missing():
            return f"Waiting for {self._words.together(missing)}. Send the links, or hand a seat to a bot."
        sentences = ["Every seat has a player."]
        if away := self._table.away():
            sentences.append(f"A bot plays for {self._words.together(sorted(away))}.")
        if not self._lobby.may_start(self.seat):
            sentences.append("Waiting for the host to start.")
        return " ".join(sentences)

    def _awaited_name(self, seat: int) -> str:
        name = self._words.name(seat)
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
        if table.game.rules.speed_play == "everyone" and table.game.phase == "speed":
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
        table = self._table
        is_over = table.game.seat is None
        return {
            "seat": self.seat,
            "people": [self._person(person) for person in table.people.values()],
            "started": table.started,
            "may_start": self._lobby.may_start(self.seat),
            "over": is_over,
            "ending": ending_of(table.game, self.reel.scene) if is_over and table.started else None,
            "rematch": table.people[self.seat].rematch,
            "question": self._question(),
            "waiting": self._waiting(),
            "awaited": self._lobby.awaited(),
        }

    def message(self) -> Message | None:
        """Return what has changed since the last message, or None if nothing has."""
        table = self._table
        frames = self.reel.take()
        state = self._state()
        last = self._last_state
        changed = {name: value for name, value in state.items() if name not in last or value != last[name]}
        if not last:
            changed["setup"] = setup_of(table.game.rules, table.against)
            changed["rules"] = self._words.rules(table.game.rules, TEAM_COLORS)
        if changed.get("question"):
            changed["seconds_left"] = table.seconds_left()
        if not changed and not frames:
            return None
        self._last_state = state
        return {"state": changed, "frames": frames}
