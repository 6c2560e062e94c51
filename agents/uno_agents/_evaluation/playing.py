"""Letting agents play: one move, the rest of some games, or many games of a line-up."""

import bisect
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from uno_agents._evaluation.lineup import Lineup, shards
from uno_agents._evaluation.progress import Interrupted
from uno_agents._evaluation.runner import Job, run_shards
from uno_agents._evaluation.statistics import Lift, Tally, html_table
from uno_agents._loading.agents import policy_of
from uno_agents._search.playouts import play_on
from uno_env import Game, GameBatch, InputError, Rules
from uno_env._batch.provenance import Moves
from uno_env._checks import brief, check_flag, check_indices, check_integer, check_list, check_seed
from uno_env._encoding.rewards import loss_of
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.table import NOBODY
from uno_env._envs.aec import UnoAECEnv
from uno_env._envs.single_agent import UnoPartyEnv
from uno_env._game.rules import check_rules
from uno_env._jit.decorators import Integers
from uno_env._jit.intrinsics import unsigned
from uno_env._seats.adapter import AgentLike
from uno_env._seats.choosing import choose_move
from uno_env._seats.policy import Policy

_MAX_KEPT = 10_000_000


@overload
def choose(agent: AgentLike, game: Game) -> str: ...
@overload
def choose(agent: AgentLike, game: Any) -> int: ...
def choose(agent: AgentLike, game: Any) -> str | int:
    """Ask an agent for one move, giving it all that the player to move knows and no more. No move is made.

    The agent gets whatever it reads, such as the context and the events, however an environment was set up. An agent
    with `decide` has a slot for each seat of each game, and is not asked for a forced move.

    Args:
        agent: An agent, or anything that `load` takes. A name is loaded anew at each call.
        game: A `Game` that is not over, or an AEC or Gymnasium environment, wrapped or not, whose game is not over.

    Returns:
        For a `Game`, the name of a move, for `game.play`. For an environment, an action number, for `env.step`.

    Raises:
        InputError: If the game is over, the agent is not one, or its answer is not a move.
    """
    env = getattr(game, "unwrapped", None)
    is_environment = isinstance(env, UnoAECEnv | UnoPartyEnv)
    position = env.game if isinstance(env, UnoAECEnv | UnoPartyEnv) else game
    if not isinstance(position, Game):
        raise InputError(
            f"choose needs a Game, or an AEC or Gymnasium environment, not {brief(game)}. With any other environment, "
            "pass its observations and masks to the agent's act."
        )
    if position.seat is None:
        raise InputError("choose needs a Game that is not over, and this one has ended.")
    move = choose_move(policy_of(agent), position)
    return position.action_of(move) if is_environment else move


def play_out(games: GameBatch, agent: AgentLike, seed: Any = 0, *, until: Any = None) -> NDArray[np.int64]:
    """Play every game of a batch to its end, with one agent in every seat. Built-in agents play in compiled code.

    Args:
        games: The games, which are changed. To keep them, pass `games.take(range(len(games)))`.
        agent: An agent, or anything that `load` takes. It is not asked for forced moves.
        seed: For the agent's random numbers. With an array of one seed per game, a built-in agent has the same
            numbers in games that have the same seed, which takes some of the noise out of comparing two moves.
        until: A seat for each game, or one for all. A game then stops early, when that seat has a choice to make.

    Returns:
        `games.winner`: the seat that won each game by going out, or -1.

    Raises:
        InputError: If an argument cannot be used, or the agent gives a bad action.
    """
    if not isinstance(games, GameBatch):
        raise InputError(f"play_out needs a GameBatch, such as GameBatch([game]), not {brief(games)}.")
    return play_on(games, policy_of(agent), seed, until)


class _PlayedShard(NamedTuple):
    """What `play` keeps of a shard's games."""

    numbers: range
    winners: Integers
    turns: Integers
    moves: Moves


class Results:
    """What `play` returns. A position is an index in its line-up.

    Attributes:
        rules: The rules of the games.
        seed: The seed that names their deals.
        winners: `int64` of shape `(games,)`: the position that won by going out, or -1 where the game was truncated.
            With teams, the positions that are equal to it modulo `rules.teams` won too. With `rounds`, its shape
            is `(games, rounds)`.
        turns: `int64` of shape `(games,)`: the turns that the game took, or in a match its last round.
        rewards: `float64` of shape `(games, players)`: the "win" reward, by position.
    """

    def __init__(self, _lineup: Lineup, _shards: Sequence[_PlayedShard]) -> None:
        self._lineup = _lineup._replace(policies=())
        self._first_numbers = [shard.numbers.start for shard in _shards]
        self._moves = [shard.moves for shard in _shards]
        self.rules = _lineup.rules
        self.seed = _lineup.seed
        self.winners = np.concatenate([shard.winners for shard in _shards])
        self.turns = np.concatenate([shard.turns for shard in _shards])

        teams = self.rules.num_teams
        winners = self.winners.reshape(len(self.winners), -1, 1)  # By game, round and position.
        is_on_winning_team = np.arange(self.rules.num_players) % teams == winners % teams
        rewards = np.where(is_on_winning_team, 1, loss_of(teams))
        self.rewards = np.where(winners == NOBODY, 0.0, rewards).mean(axis=1)

    def lift(self, position: int | Sequence[int]) -> Lift:
        """A position's lift. That of several is their joint share of the wins, over their share of the seats.

        With teams, a position stands for its team, whose lift is its win rate times the number of teams.

        Args:
            position: From 0 to `players - 1`, or a list of them. Any other raises `InputError`.
        """
        teams = self.rules.num_teams
        positions = check_indices("position", np.atleast_1d(position), self.rules.num_players)
        our_teams = np.unique(positions % teams)
        check_integer("The number of positions", len(our_teams), 1, MAX_PLAYERS)
        # Tally the games as between two sides: these positions as 0, and all others as 1.
        winning_sides = np.where(np.isin(self.winners % teams, our_teams), 0, 1)
        winning_sides[self.winners == NOBODY] = NOBODY
        return Tally.of(winning_sides, 2).lift(teams / len(our_teams), self.seed)

    def game(self, number: int) -> Game:
        """One of the games, to replay or save. With rotation, position i had seat `(i + number) % players`.

        Args:
            number: From 0 to `games - 1`. Any other raises `InputError`.
        """
        number = check_integer("number", number, 0, len(self.winners) - 1)
        shard = bisect.bisect(self._first_numbers, number) - 1
        row = number - self._first_numbers[shard]
        seed = self._lineup.seeds(range(number, number + 1))[0]
        game: Game = self._moves[shard].replay(row, Game(self.rules, unsigned(seed)))
        return game

    def _lifts(self) -> dict[str, Lift]:
        return {f"Position {position}": self.lift(position) for position in range(self.rules.num_players)}

    def __str__(self) -> str:
        return "\n".join(f"{label}: {lift}" for label, lift in self._lifts().items())

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        return html_table(self._lifts())


def seat_agents(agents: Sequence[AgentLike], privileged: bool = False) -> tuple[list[Policy], list[int]]:
    """Return a policy for each different agent, and the number of the policy at each position."""
    policies: list[Policy] = []
    numbers: dict[str | int, int] = {}
    order = []
    for agent in agents:
        key = os.fspath(agent) if isinstance(agent, str | os.PathLike) else id(agent)
        if key not in numbers:
            numbers[key] = len(policies)
            policies.append(policy_of(agent, privileged))
        order.append(numbers[key])
    return policies, order


class _KeptGames(Job[range, _PlayedShard]):
    """Keeps the outcome and the moves of each of a line-up's games. A shard is the numbers of its games."""

    def __init__(self, lineup: Lineup, games: int) -> None:
        self._lineup = lineup
        self._games = games
        self._played: list[_PlayedShard] = []

    def plan(self) -> Iterable[range]:
        return shards(self._games, self._lineup.rules.num_players)

    def games_in(self, shard: range) -> int:
        return len(shard)

    def play(self, shard: range) -> _PlayedShard:
        played = self._lineup.play(shard)
        turns = played.tables["turns"].astype(np.int64)
        return _PlayedShard(shard, self._lineup.winners(played, shard), turns, played.moves().packed())

    def add(self, shard: range, result: _PlayedShard) -> None:
        self._played.append(result)

    def interrupted(self) -> Interrupted:
        lifts = str(self.results()) if self._played else "none"
        return Interrupted(f"Stopped. The lifts so far:\n{lifts}", {})

    def results(self) -> Results:
        return Results(self._lineup, self._played)


def play(
    agents: Sequence[AgentLike],
    rules: Rules | None = None,
    games: int = 1000,
    seed: int | None = None,
    rotate: bool = True,
) -> Results:
    """Play games between any agents. Every game has a deal of its own.

    Args:
        agents: The line-up, clockwise: for each seat an agent, or anything that `load` takes.
        rules: A `Rules` object, or None for the defaults with as many players as there are agents.
        games: From 1 to 10 million.
        seed: Decides the deals, from 0 to 2**64 - 1. None draws one. The agents are told nothing of it.
        rotate: Whether the whole line-up moves one seat on in each game. If not, position i is seat i.

    Raises:
        InputError: If an argument cannot be used, or an agent gives a bad action.
    """
    size = len(check_list("agents", agents, MAX_PLAYERS))
    rules = check_rules(rules or Rules(num_players=size))
    games = check_integer("games", games, 1, _MAX_KEPT)
    if size != rules.num_players:
        raise InputError(f"There are {size} agents for {rules.num_players} seats. Give one for each seat.")
    policies, order = seat_agents(agents)
    lineup = Lineup(rules, policies, order, check_seed(seed), check_flag("rotate", rotate))
    kept = _KeptGames(lineup, games)
    run_shards(kept, games)
    return kept.results()
