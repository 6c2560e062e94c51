"""People and agents at one game: the game loop, with no input or output."""

from collections.abc import Callable, Mapping
from typing import Any

from uno_agents._policies.playouts import choose
from uno_env import Event, Game, InputError


class Session:
    """A seat that has no agent is a person's. `save` is called after a person moves, and before one is asked."""

    def __init__(self, game: Game, agents: Mapping[int, Any], save: Callable[[], None] = lambda: None) -> None:
        self.game, self._agents, self._save = game, agents, save
        people = set(range(game.rules.num_players)) - agents.keys()
        self._told = {seat: len(game.history(seat)) if game._actions else 0 for seat in people}

    def advance(self) -> int | None:
        """Play until a person has more to do than pass. Returns that seat, or None at the end of the game."""
        game = self.game
        while (seat := game.seat) is not None and (seat in self._agents or game.legal_moves() == ["pass"]):
            try:
                game.play(choose(self._agents[seat], game) if seat in self._agents else "pass")
            except InputError:  # Its text lists that seat's legal moves, which are its cards.
                advice = "Try it with uno-party evaluate."
                raise InputError(f"The agent in seat {seat} gave no legal move. {advice}") from None
        self._save()
        return game.seat

    def play(self, move: str) -> None:
        self.game.play(move)
        self._save()

    def news(self, seat: int) -> list[Event]:
        """What a person has seen happen since they last asked."""
        history = self.game.history(seat)
        news, self._told[seat] = history[self._told[seat] :], len(history)
        return news
