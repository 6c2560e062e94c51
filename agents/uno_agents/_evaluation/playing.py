"""Letting agents play: one move, the rest of some games, or many games of a line-up."""

import bisect
import os
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from uno_agents._evaluation.lineup import Lineup, shards
from uno_agents._evaluation.progress import Interrupted, progress_bar
from uno_agents._evaluation.statistics import Lift, Tally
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
    """Ask an agent for one move, giving it all that the seat asked knows and no more. No move is made.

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
            numbers in games that have the same seed, which takes some of the luck out of comparing two moves.
        until: A seat for each game, or one for all. A game then stops early, when that seat has a choice to make.

    Returns:
        `games.winner`: the seat that won each game by going out, or -1.

    Raises:
        InputError: If an argument cannot be used, or the agent gives a bad action.
    """
    if not isinstance(games, GameBatch):
        raise InputError(f"play_out needs a GameBatch, such as GameBatch([game]), not {brief(games)}.")
    return play_on(games, policy_of(agent), seed, until)


class Results:
    """What `play` returns. A position is an index in its line-up.

    Attributes:
        rules: The rules of the games.
        seed: The seed that names their deals.
        winners: `int64` of shape `(games,)`: the position that won by going out, or -1 where the game was cut off.
            With teams, the positions that are equal to it modulo `rules.teams` won too.
        turns: `int64` of shape `(games,)`: the turns that the game took, or in a match its last round.
        rewards: `float64` of shape `(games, players)`: the "win" reward, by position.
    """

    def __init__(self, _lineup: Lineup, _shards: Sequence[tuple[range, Integers, Integers, Moves]]) -> None:
        numbers, found, turns, self._moves = zip(*_shards, strict=True)
        self._lineup, self._firsts = _lineup._replace(players=()), [own.start for own in numbers]
        self.rules, self.seed = _lineup.rules, _lineup.seed
        self.winners, self.turns = np.concatenate(found), np.concatenate(turns)
        teams, winners = self.rules.num_teams, self.winners[:, None]
        paid = np.where((winners - np.arange(self.rules.num_players)) % teams == 0, 1, loss_of(teams))
        self.rewards = np.where(winners == NOBODY, 0.0, paid)

    def lift(self, position: int | Sequence[int]) -> Lift:
        """A position's lift. That of several is their joint share of the wins, over their share of the seats.

        With teams, a position stands for its team, whose lift is its win rate times the number of teams.

        Args:
            position: From 0 to `players - 1`, or a list of them. Any other raises `InputError`.
        """
        teams = self.rules.num_teams
        ours = np.unique(check_indices("position", np.atleast_1d(position), self.rules.num_players) % teams)
        scale = teams / check_integer("The number of positions", len(ours), 1, MAX_PLAYERS)
        sides = np.where(self.winners == NOBODY, NOBODY, ~np.isin(self.winners % teams, ours))
        return Tally.of(sides, 2).lift(scale, self.seed)

    def game(self, number: int) -> Game:
        """One of the games, to replay or save. With rotation, position i had seat `(i + number) % players`.

        Args:
            number: From 0 to `games - 1`. Any other raises `InputError`.
        """
        number = check_integer("number", number, 0, len(self.winners) - 1)
        shard, seed = bisect.bisect(self._firsts, number) - 1, self._lineup.seeds(range(number, number + 1))[0]
        return self._moves[shard].replay(number - self._firsts[shard], Game(self.rules, unsigned(seed)))  # type: ignore[no-any-return]

    def __str__(self) -> str:
        return "\n".join(f"Position {position}: {self.lift(position)}" for position in range(self.rules.num_players))


def seat_agents(agents: Sequence[AgentLike], privileged: bool = False) -> tuple[list[Policy], list[int]]:
    """Each different agent once, and its number at each position."""
    keys = [os.fspath(agent) if isinstance(agent, str | os.PathLike) else id(agent) for agent in agents]
    different = dict(zip(keys, agents, strict=True))
    return [policy_of(agent, privileged) for agent in different.values()], list(map([*different].index, keys))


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
        seed: Names the deals, from 0 to 2**64 - 1. None draws one. The agents are told nothing of it.
        rotate: Whether the whole line-up moves one seat on in each game. If not, position i is seat i.

    Raises:
        InputError: If an argument cannot be used, or an agent gives a bad action.
    """
    size = len(check_list("agents", agents, MAX_PLAYERS))
    rules, games = check_rules(rules or Rules(num_players=size)), check_integer("games", games, 1, _MAX_KEPT)
    if size != rules.num_players:
        raise InputError(f"There are {size} agents for {rules.num_players} seats. Give one for each seat.")
    lineup, done = Lineup(rules, *seat_agents(agents), check_seed(seed), check_flag("rotate", rotate)), []
    with progress_bar(games, "games") as bar:
        try:
            for numbers in shards(games, size):
                played = lineup.play(numbers)
                turns = played.tables["turns"].astype(np.int64)
                done.append((numbers, lineup.winners(played, numbers), turns, played.moves().packed()))
                bar.update(len(numbers))
        except KeyboardInterrupt:
            raise Interrupted(f"Stopped. The lifts so far:\n{Results(lineup, done) if done else 'none'}", {}) from None
    return Results(lineup, done)
