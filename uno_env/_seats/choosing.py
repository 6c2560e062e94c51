"""Asking a policy for one move in one `Game`."""

from uno_env._batch.tables import TableBatch
from uno_env._checks import InputError
from uno_env._game.game import Game
from uno_env._seats.policy import Policy
from uno_env._seats.slots import Slots
from uno_env._seats.views import NoAnswerError


def choose_move(policy: Policy, game: Game) -> str:
    """Return the name of the policy's move for the seat asked, legal or not."""
    try:
        if policy.reads_views:
            return _decide(policy, game)
        return game.move_of(policy.act(policy.observe(game))[0])
    except NoAnswerError as error:
        raise InputError(f"The agent {policy} {error}") from None


def _decide(policy: Policy, game: Game) -> str:
    """Ask a policy that reads views, unless the move is forced. The game keeps its slots for as long as it lives."""
    moves = game.legal_moves()
    if len(moves) == 1:
        return moves[0]
    key = id(policy.agent)
    if key not in game._met:
        game._met = game._met | {key: Slots([policy], 1, game.rules.num_players)}
    batch = TableBatch.of_games([game])
    return game.move_of(game._met[key].ask(policy, batch, batch.rows)[0])
