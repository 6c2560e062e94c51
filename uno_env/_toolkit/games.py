"""The inside of a game, which is privileged, and its rules."""

from uno_env._batch.games import GameBatch
from uno_env._batch.tables import TableBatch
from uno_env._batch.views import View
from uno_env._engine.table import Tables
from uno_env._game.game import Game
from uno_env._game.records import is_record
from uno_env._game.rules import (
    OFFERED,
    check_rules,
    empty_table,
    needs_context,
    needs_variant_inputs,
    options_needing_context,
    rules_from,
)
from uno_env._game.small_games import SMALL_GAMES

start_of, replayed, entries_of, game_after = Game._start, Game._replay, Game._entries, Game._world
moves_open_to, secret_turn, view_of, games_in = Game._moves_of, Game._secret_turn, Game._view, GameBatch._of


def seat_asked(game: Game) -> int:
    return game._asked


def actions_of(game: Game) -> bytearray:
    return game._actions


def arrangement_of(game: Game) -> object:
    """The arguments that `Game.from_position` was given, or None."""
    return game._position


def tables_of(game: Game) -> Tables:
    return game._tables


def batch_of(games: GameBatch) -> TableBatch:
    return games._batch


def world_of(view: View) -> Game:
    """Only the view's own seat's side of this game means anything."""
    return view._game
