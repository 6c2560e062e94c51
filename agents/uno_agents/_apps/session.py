"""People and agents at one game: the game loop, with no input or output."""

from collections.abc import Callable, Mapping

from uno_env import Game, IllegalMoveError, InputError
from uno_env._game.internals import moves_open_to, seat_asked, secret_turn
from uno_env._seats.choosing import choose_move
from uno_env._seats.policy import Policy

PRINTED_MATCH = 500  # The score that wins a match in the printed rules.


class Session:
    """Plays the agents' moves. Any other seat is a person's. People may answer a sealed question in any order.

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
        self.game = game
        self.agents = dict(agents)
        self.answers: dict[int, str] = {}
        """By seat, the answers that people have given before the game has reached their question."""
        self._save = save
        self._watch = watch
        self._shared = shared
        self._window_closed: tuple[int, int] | None = None

    @property
    def in_window(self) -> bool:
        return self._shared and secret_turn(self.game) not in (None, self._window_closed)

    def close_window(self) -> list[int]:
        """End the window, and pass for everyone who has not claimed by now. Returns their seats."""
        late = [seat for seat in range(self.game.rules.num_players) if self.moves_of(seat)]
        self.answers |= dict.fromkeys(late, "pass")
        self._window_closed = secret_turn(self.game)
        return late

    def moves_of(self, seat: int) -> list[str]:
        """Return the moves that the person in this seat may answer with now."""
        if seat in self.agents or seat in self.answers or (self.in_window and self.game.phase == "turn"):
            return []
        return moves_open_to(self.game, seat)

    def answer(self, seat: int, move: str) -> None:
        """Hold a person's answer until `advance` reaches their question."""
        if move not in self.moves_of(seat):
            raise IllegalMoveError("That move is not open to you now.")
        self.answers[seat] = move

    def play(self, move: str) -> None:
        """Make a move for the person at whom `advance` has stopped."""
        self._play(move)
        self._save()

    def advance(self) -> int | None:
        """Play until a person must answer, or a window opens. Returns the seat asked, or None at the end."""
        game = self.game
        while game.seat is not None and not self.in_window:
            seat = game.seat
            if seat in self.answers:
                self._play(self.answers.pop(seat))
            elif seat in self.agents:
                self._play_agent(seat)
            elif not self._shared and game.legal_moves() == ["pass"]:
                self._play("pass")
            else:
                break
        self._save()
        return game.seat

    def _play_agent(self, seat: int) -> None:
        try:
            self._play(choose_move(self.agents[seat], self.game))
        except InputError:  # Its text lists that seat's legal moves, which are its cards.
            raise InputError(f"The agent in seat {seat} gave no legal move. Try it with uno-party evaluate.") from None

    def _play(self, move: str) -> None:
        seat = seat_asked(self.game)
        self.game.play(move)
        self._watch(seat)
