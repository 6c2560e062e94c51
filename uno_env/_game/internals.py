"""The inside of a `Game`, for `uno_agents`. All of it is privileged: none may reach a player."""

from uno_env._engine.table import Tables
from uno_env._game.game import Game

start_of = Game._start
replayed = Game._replay
entries_of = Game._entries
game_after = Game._world
moves_open_to = Game._moves_of
secret_turn = Game._secret_turn
view_of = Game._view


def seat_asked(game: Game) -> int:
    """The seat asked, or NOBODY."""
    return game._asked


def actions_of(game: Game) -> bytearray:
    """The action number of every move so far."""
    return game._actions


def arrangement_of(game: Game) -> object:
    """The arguments that `Game.from_position` was given, or None."""
    return game._position


def tables_of(game: Game) -> Tables:
    """An array that holds the game's one table."""
    return game._tables
