"""Playing one shard of a line-up's games, and summing them up by wins or by playout scoring."""

from collections.abc import Callable

import numpy as np

from uno_agents._evaluation.lineup import Lineup
from uno_agents._evaluation.scoring import score_of
from uno_agents._evaluation.statistics import Tally
from uno_agents._policies.text import usage_of, usage_since
from uno_env._batch.tables import TableBatch
from uno_env._engine.table import NOBODY
from uno_env._jit.cores import map_on_cores
from uno_env._jit.decorators import Doubles

PlayGames = Callable[[Lineup, range], TableBatch]
_REFERENCE = 1  # In a line-up for playout scoring, the number of the reference policy.


def tally_of(lineup: Lineup, numbers: range, playouts: int, play: PlayGames = Lineup.play) -> Tally:
    """Play these games and return their tally.

    With `playouts`, the first policy's team is also given playout scores, with the second policy as the reference.
    """
    usage_before = [usage_of(policy) for policy in lineup.policies]
    played = play(lineup, numbers)
    scores = _playout_scores(lineup, numbers, played, playouts) if playouts else None

    # A team's win goes to the policy in the team's first position.
    winning_positions = lineup.winners(played, numbers)
    winning_policies = np.take(lineup.order, winning_positions % lineup.rules.num_teams)
    winners = np.where(winning_positions == NOBODY, NOBODY, winning_policies)

    usage = [usage_since(before, policy) for before, policy in zip(usage_before, lineup.policies, strict=True)]
    laps = np.asarray(numbers) // lineup.rules.num_players
    return Tally.of(winners, len(lineup.policies), scores, usage, laps)


def _playout_scores(lineup: Lineup, numbers: range, played: TableBatch, playouts: int) -> Doubles:
    """Return each game's score for the seats that the reference policy did not have."""
    seated = lineup.seated(numbers).tolist()
    reference = lineup.policies[_REFERENCE]

    def score(row: int) -> float:
        scored = {seat: lineup.policies[number] for seat, number in enumerate(seated[row]) if number != _REFERENCE}
        return score_of(played.game(row), scored, reference, playouts)

    return np.array(map_on_cores(score, range(played.size)))
