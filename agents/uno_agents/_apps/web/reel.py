"""The frames for one browser. They are made from its seat's view and history, and that seat's own answers."""

from uno_agents._apps.authors import author_of
from uno_agents._apps.board.frames import Frame, frame_of
from uno_agents._apps.replay.steps import positions
from uno_agents._apps.web.table import Table
from uno_env import Event
from uno_env._game.internals import actions_of
from uno_env._render.scene import Scene, answered
from uno_env._render.spectator import Moment, Spectator

_RECALLED = 60  # Events to tell again after a reload.
_ANSWERS = ("answer", "timed-out")


class Reel:
    """Collects a frame for each thing that a seat sees happen. The page shows the frames at its own pace."""

    def __init__(self, table: Table, seat: int) -> None:
        self._table = table
        self._seat = seat
        self._spectator = Spectator(table.game, seat, table.names)
        self.words = self._spectator.words
        self._scene: Scene | None = None
        self._frames: list[Frame] = []
        self._away = table.away()
        self._is_answer_told = False
        self.watch(None)

    def watch(self, mover: int | None) -> None:
        """Add frames for whatever the seat has seen since the last call. `mover` is a seat that has just moved."""
        if not self._table.started:
            return
        if self._scene is None:
            self._recall()
        self._tell_hand_overs()
        self._tell_sealed_answer()
        if mover is not None:
            self._tell_move(mover)

    def take(self) -> list[Frame]:
        """Return the frames so far, and forget them. The table must have played on as far as it can."""
        if losses := self._spectator.news_at_rest(self._table.game):
            self._add(Moment(losses, self.scene))
        frames = self._frames
        self._frames = []
        return frames

    @property
    def scene(self) -> Scene:
        """The table in the last frame."""
        assert self._scene is not None
        return self._scene

    def _add(self, moment: Moment) -> None:
        self._scene = moment.scene
        self._frames.append(frame_of(moment, self._away))

    def _add_recalled(self, events: list[Event], scene: Scene) -> None:
        """Add a frame that fills the log in, and shows nothing as if it had just happened."""
        self._add(Moment(events[-_RECALLED:], scene))
        self._frames[-1] |= {"callout": None, "flights": [], "recalled": True}

    def _recall(self) -> None:
        """Add a frame of the table now. Before it comes the last round's result, if the person has yet to read it."""
        table = self._table
        spectator = self._spectator
        unread = table.unread_result(self._seat)
        rounds_won = 0
        recalled: list[Event] = []
        for number, past, move in positions(table.game, range(len(actions_of(table.game)) + 1)):
            events = spectator.news(past)
            ends_a_round = any(event.kind == "out" for event in events)
            rounds_won += ends_a_round
            if ends_a_round and rounds_won == unread:
                result, deal = spectator.moments(past, events)
                self._add_recalled(recalled + result.events, result.scene)
                recalled = deal.events
            else:
                recalled += events
            if move is not None and past.seat is not None:
                spectator.credit(past.seat, author_of(table.notes, number, past.seat))
        self._away = table.away()
        self._add_recalled(recalled, spectator.scene(table.game))

    def _tell_hand_overs(self) -> None:
        away = self._table.away()
        if away == self._away:
            return
        events = [Event("hand-over" if seat in away else "hand-back", seat) for seat in sorted(away ^ self._away)]
        self._away = away
        self._add(Moment(events, self.scene))

    def _add_answer(self, answer: Event) -> None:
        """Give an answer a frame of its own. If the outcome could share it, that would show who else was asked."""
        self._add(Moment([answer], answered(self.scene, answer)))

    def _tell_sealed_answer(self) -> None:
        """Tell the person's answer as soon as it is given, though the game takes it only in their turn."""
        move = self._table.sealed_answer(self._seat)
        if move is not None and not self._is_answer_told:
            self._is_answer_told = True
            self._add_answer(Event("answer", self._seat, value=move))

    def _tell_move(self, mover: int) -> None:
        game = self._table.game
        self._spectator.credit(mover, author_of(self._table.notes, len(actions_of(game)) - 1, mover))
        events = self._spectator.news(game)
        if events and events[0].kind in _ANSWERS:
            answer, *events = events
            if not self._is_answer_told:
                self._add_answer(answer)
            self._is_answer_told = False
        if events:
            for moment in self._spectator.moments(game, events):
                self._add(moment)
