"""People and agents at one game: the game loop, with no input or output."""

from collections.abc import Callable, Mapping

from uno_env import Game, IllegalMoveError, InputError
from uno_env._game.internals import moves_open_to, seat_asked, secret_turn
from uno_env._seats.choosing import choose_move
from uno_env._seats.policy import Policy

PRINTED_MATCH = 500


class Session:
    """A seat that has no agent is a person's. People may answer a sealed question in any order.

    Where several people look on, the table is `shared`, and how long it waits would tell each something of the others'
    cards. So nobody's forced move is made for them, and wherever a secret Speed Play could happen the table is held in
    a *window*, whether or not anyone is asked. The caller ends it after a fixed time.

    `save` is called after a person moves and before one is asked, and `watch` after every move, with its seat.
    """

    def __init__(
        self,
        game: Game,
        agents: Mapping[int, Policy],
        save: Callable[[], None] = lambda: None,
        watch: Callable[[int], None] = lambda seat: None,
        shared: bool = False,
    ) -> None:
        self.game, self.agents, self._save, self._watch = game, dict(agents), save, watch
        self.answers: dict[int, str] = {}
        """Of people whom the question has yet to reach."""
        self._shared = shared
        self._window_closed: tuple[int, int] | None = None

    @property
    def in_window(self) -> bool:
        return self._shared and secret_turn(self.game) not in (None, self._window_closed)

    def close_window(self) -> list[int]:
        """Whoever has not claimed by now lets the chance go. Returns their seats."""
        late = [*filter(self.moves_of, range(self.game.rules.num_players))]
        self.answers |= dict.fromkeys(late, "pass")
        self._window_closed = secret_turn(self.game)
        return late

    def moves_of(self, seat: int) -> list[str]:
        """What a person may answer now."""
        if seat in self.agents or seat in self.answers or (self.in_window and self.game.phase == "turn"):
            return []
        return moves_open_to(self.game, seat)

    def answer(self, seat: int, move: str) -> None:
        if move not in self.moves_of(seat):
            raise IllegalMoveError("That move is not open to you now.")
        self.answers[seat] = move

    def play(self, move: str) -> None:
        """For the person whom `advance` has stopped at."""
        self._play(move)
        self._save()

    def advance(self) -> int | None:
        """Play until a person must answer, or a window opens. Returns the seat asked, or None at the end."""
        game = self.game
        while (seat := game.seat) is not None and not self.in_window:
            if seat in self.answers:
                self._play(self.answers.pop(seat))
            elif seat in self.agents:
                try:
                    self._play(choose_move(self.agents[seat], game))
                except InputError:  # Its text lists that seat's legal moves, which are its cards.
                    advice = "Try it with uno-party evaluate."
                    raise InputError(f"The agent in seat {seat} gave no legal move. {advice}") from None
            elif not self._shared and game.legal_moves() == ["pass"]:
                self._play("pass")
            else:
                break
        self._save()
        return game.seat

    def _play(self, move: str) -> None:
        seat = seat_asked(self.game)
        self.game.play(move)
        self._watch(seat)
