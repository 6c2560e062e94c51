"""What a move pays each seat. Every scheme sums to zero over the seats, and pays partners alike."""

from typing import Any

from uno_env._checks import check_choice
from uno_env._engine.actions import OVER
from uno_env._engine.scoring import hand_points
from uno_env._engine.table import NOBODY, Table, hand_size, num_teams, same_team
from uno_env._jit.decorators import Amount, Doubles, jit
from uno_env._jit.intrinsics import product, widen

REWARD_NAMES = ("win", "points", "dense")
WIN, POINTS, DENSE = range(3)
_WORTH_OF_A_CARD = 0.05


def check_reward(reward: Any) -> int:
    return REWARD_NAMES.index(check_choice("reward", reward, REWARD_NAMES))


def check_lenient(illegal_action: Any) -> bool:
    return check_choice("illegal_action", illegal_action, ("raise", "lose")) == "lose"


@jit
def loss_of(teams: Amount) -> Amount:
    """What each other seat gets when a team's seats win 1. Without teams, each seat is one."""
    return -1 / (teams - 1)


@jit
def _pay_team_of(table: Table, payee: int, amount: float, rewards: Doubles) -> None:
    """Each of its seats gets the amount, and the other teams share the cost."""
    for seat in range(table.num_players):
        rewards[seat] += amount if same_team(table, seat, payee) else product(amount, loss_of(num_teams(table)))


@jit
def _pay_win(table: Table, rewards: Doubles) -> None:
    if table.winner != NOBODY:
        _pay_team_of(table, table.winner, 1.0, rewards)
    elif table.offender != NOBODY:
        _pay_team_of(table, table.offender, -1.0, rewards)


@jit
def _pay_rounds(table: Table, rounds_before: int, rewards: Doubles) -> None:
    """Each round pays an equal part of a win. An offender loses all the rounds that were left."""
    for number in range(rounds_before, table.rounds_won):
        _pay_team_of(table, table.round_winners[number], 1 / table.rounds, rewards)
    if table.offender != NOBODY:
        rounds_left = table.rounds - table.rounds_won
        _pay_team_of(table, table.offender, -rounds_left / table.rounds, rewards)


@jit
def _pay_points(table: Table, round_ended: bool, rewards: Doubles) -> None:
    """Each team pays a round's winners its own hands. An offender's team pays for every hand."""
    for holder in range(table.num_players):
        if round_ended:
            for seat in range(table.num_players):
                gain = widen(same_team(table, seat, table.round_winner)) - widen(same_team(table, seat, holder))
                rewards[seat] += gain * widen(table.points_lost[holder])
        elif table.offender != NOBODY:
            _pay_team_of(table, table.offender, -hand_points(table, holder), rewards)


@jit
def _pay_lead(table: Table, potential: Doubles, rewards: Doubles) -> None:
    """Potential-based shaping: pay each change in the worth of a team's lead in cards, which is zero at the end.

    A game's payments sum to zero however it is played, so they cannot change which play is best.
    """
    total, teams = 0, num_teams(table)
    for seat in range(table.num_players):
        total += hand_size(table, seat)
    members = table.num_players // teams
    worth_of_a_card = _WORTH_OF_A_CARD / members
    for team in range(teams):
        team_cards = 0
        for member in range(members):
            team_cards += hand_size(table, team + member * teams)
        worth = 0.0
        if table.phase != OVER:
            worth = product(worth_of_a_card, (total - team_cards) / (teams - 1) - team_cards)
        for member in range(members):
            seat = team + member * teams
            rewards[seat] += worth - potential[seat]
            potential[seat] = worth


@jit
def may_pay(table: Table, scheme: int, rounds_before: int) -> bool:
    return scheme == DENSE or table.phase == OVER or table.rounds_won != rounds_before


@jit
def add_rewards(table: Table, scheme: int, rounds_before: int, potential: Doubles, rewards: Doubles) -> None:
    """Add what the last move pays. `potential` is the dense scheme's memory, zero at the start of a game."""
    if scheme == POINTS:
        _pay_points(table, table.rounds_won != rounds_before, rewards)
    elif table.rounds:
        _pay_rounds(table, rounds_before, rewards)
    else:
        _pay_win(table, rewards)
    if scheme == DENSE:
        _pay_lead(table, potential, rewards)
