"""An agent's lift: its win rate times the number of players, among given opponents."""

import contextlib
import dataclasses
import functools
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from uno_agents._evaluation.digests import digest_of, identity, source_of
from uno_agents._evaluation.lineup import GAMES_AT_ONCE, Lineup, shards, whole_laps
from uno_agents._evaluation.playing import seat_agents
from uno_agents._evaluation.progress import Interrupted
from uno_agents._evaluation.recording import MAX_RECORDS, check_no_records, play_and_record
from uno_agents._evaluation.runner import Job, run_shards
from uno_agents._evaluation.scoring import check_playouts, check_reference
from uno_agents._evaluation.statistics import Lift, Tally
from uno_agents._evaluation.store import resumable
from uno_agents._evaluation.tallying import PlayGames, tally_of
from uno_agents._loading.agents import policy_of
from uno_env import InputError, Rules
from uno_env._checks import check_flag, check_integer, plain_name
from uno_env._files import PathLike, check_destination, claimed, set_aside, write_text
from uno_env._game.headers import header_of, package_version
from uno_env._game.rules import check_rules
from uno_env._seats.adapter import AgentLike

FORMAT = "uno-env-lift"
VERSION = 2
RESULT_NAME = "lift.json"
DEFAULT_GAMES = 20_000
DEFAULT_SCORED = 800
MAX_GAMES = 10**9
DEFAULT_RECORDS = 10
SCORED_AT_ONCE = 64


def _team_positions(rules: Rules, team: Any, partner: AgentLike | None) -> range:
    """Return the positions of the agent and of its copies or partners, which `against` does not fill."""
    team = check_integer("team", team, 1, rules.num_players - 1)
    if team > 1 and rules.teams:
        raise InputError("With teams, partners do not sit side by side. Leave out team, and give the partner 'self'.")
    if partner is None:
        return range(team)
    if not rules.teams:
        raise InputError("A partner needs rules with teams. Set teams=2 in them, or leave out the partner.")
    return range(0, rules.num_players, rules.num_teams)


def _is_self(partner: AgentLike) -> bool:
    return isinstance(partner, str) and plain_name(partner) == "self"


def _lineup(
    agent: AgentLike, against: Any, partner: AgentLike | None, rules: Rules, team: int, playouts: int, privileged: bool
) -> Lineup:
    """Load and seat the agent as policy 0, then the opponents, and then any partner. The seed is set later."""
    team_positions = _team_positions(rules, team, partner)
    given = against if isinstance(against, list | tuple) else [against]
    seats = rules.num_players - len(team_positions)
    if not 0 < len(given) <= seats:
        raise InputError(f"against has {len(given)} agents for {seats} other seats. Give from 1 to {seats}.")

    policy = policy_of(agent, privileged)
    opponents, opponent_order = seat_agents(given, privileged)
    if playouts:
        check_reference(opponents[0], rules)
        if team > 1 or len(opponents) > 1:
            raise InputError(
                "Rollout scoring rates one seat against copies of one opponent. For any other seating, count wins."
            )
    policies = [policy, *opponents]
    teammate = 0
    if partner is not None and not _is_self(partner):
        teammate = len(policies)
        policies.append(policy_of(partner, privileged))

    opponents_in_turn = itertools.cycle(opponent_order)
    order = [0]
    for position in range(1, rules.num_players):
        order.append(teammate if position in team_positions else 1 + next(opponents_in_turn))
    lineup = Lineup(rules, policies, order, seed=0, allied=0 if team > 1 else None)
    if playouts and lineup.is_privileged:
        raise InputError(
            "Rollout scoring deals the hidden cards again, so it cannot rate a privileged agent. Count wins."
        )
    return lineup


class _Measurement(Job[range, Tally]):
    """Adds up the tallies of one line-up's games. A shard is the numbers of its games."""

    def __init__(self, lineup: Lineup, games: int, playouts: int, play_games: PlayGames) -> None:
        self._lineup = lineup
        self._games = games
        self._playouts = playouts
        self._play_games = play_games
        self._total: Tally | None = None

    def plan(self) -> Iterable[range]:
        at_once = SCORED_AT_ONCE if self._playouts else GAMES_AT_ONCE
        return shards(self._games, self._lineup.rules.num_players, at_once)

    def games_in(self, shard: range) -> int:
        return len(shard)

    def play(self, shard: range) -> Tally:
        return tally_of(self._lineup, shard, self._playouts, self._play_games)

    def add(self, shard: range, result: Tally) -> None:
        self._total = result if self._total is None else self._total + result

    def interrupted(self) -> Interrupted | None:
        if self._total is None:
            return None
        lift = self.lift()
        return Interrupted(f"Stopped. The lift so far: {lift}", dataclasses.asdict(lift))

    def lift(self) -> Lift:
        """Return the agent's lift in the games added so far."""
        assert self._total is not None
        lineup = self._lineup
        return self._total.lift(lineup.scale, lineup.seed, self._playouts > 0, lineup.is_privileged)


def _check_record_games(records: PathLike | None, record_games: int | None) -> int:
    """Return how many games to save, if there is a folder for them."""
    if record_games is None:
        return DEFAULT_RECORDS
    if records is None:
        raise InputError("A number of games to record needs a folder to save them in. Add --records DIR.")
    return check_integer("the number of records", record_games, 1, MAX_RECORDS)


def _write_result(folder: Path, lift: Lift, setting: dict[str, Any], agents: Sequence[tuple[str, str | None]]) -> None:
    """Write `lift.json`, setting aside any earlier one. `agents` has each policy's source and digest."""
    data = header_of(FORMAT, VERSION) | {"package_version": package_version()} | dataclasses.asdict(lift) | setting
    data["agents"] = [{"source": source, "digest": digest} for source, digest in agents]
    set_aside(folder, [RESULT_NAME])
    write_text(folder / RESULT_NAME, json.dumps(data, indent=1) + "\n")


def evaluate(
    agent: AgentLike,
    against: AgentLike | Sequence[AgentLike] = "heuristic",
    rules: Rules | None = None,
    games: int | None = None,
    seed: int | None = None,
    *,
    team: int = 1,
    partner: AgentLike | None = None,
    method: str = "wins",
    playouts: int | None = None,
    out: PathLike | None = None,
    records: PathLike | None = None,
    record_games: int | None = None,
    privileged: bool = False,
) -> Lift:
    """Measure an agent's lift, in every seat equally often. Ctrl-C gives the lift so far.

    Args:
        agent: An agent, or anything that `load` takes.
        against: The opponent, given in the same way. A list fills the other seats in turn, clockwise.
        rules: A `Rules` object, or None for the defaults.
        games: From 1 to a billion. It is rounded up to a multiple of the number of players. None is 20,000, or
            800 with rollouts.
        seed: Decides the deals, from 0 to 2**64 - 1. None draws one. The agents are told nothing of it.
        team: This many copies of the agent sit side by side, and the lift is their joint share of the wins over their
            share of the seats. `wins` counts a win by any of them. It is for rules without teams.
        partner: For rules with teams: who has the other seats of the agent's team. "self" is the agent itself, and with
            None `against` fills those seats too. The lift is the team's win rate times the number of teams.
        method: "wins" counts them. "playouts" scores each move, which takes far fewer games but more time for each.
            It needs one scripted player or model as the opponent.
        playouts: The most pairs of rollouts for a move, up to 20,000. None is 512.
        out: A folder for `lift.json`. The same call resumes a run that was killed there.
        records: A folder in which to save the first games.
        record_games: How many, up to 10,000. None is 10.
        privileged: Show the other players' hands to a network whose policy reads `hands`, and mark the result.
            Otherwise such a network is refused.

    Raises:
        InputError: If an argument cannot be used, or an agent gives a bad action.
    """
    rules = check_rules(rules)
    playouts = check_playouts(method, playouts)
    if games is None:
        games = DEFAULT_SCORED if playouts else DEFAULT_GAMES
    games = whole_laps(check_integer("games", games, 1, MAX_GAMES), rules.num_players)
    record_games = _check_record_games(records, record_games)
    out_folder = None if out is None else check_destination(out, is_folder=True)
    record_folder = None if records is None else check_destination(records, is_folder=True)
    lineup = _lineup(agent, against, partner, rules, team, playouts, check_flag("privileged", privileged))

    # A run is resumed only by a call that agrees with it in all of this.
    agents = [(source_of(policy), digest_of(policy)) for policy in lineup.policies] if out_folder else []
    identities = [identity(source, digest) for source, digest in agents]
    setting = {"order": lineup.order, "playouts": playouts, "rules": rules.options()}
    recording = None if record_folder is None else [str(record_folder), record_games]
    run = [setting, games, identities, recording]

    with contextlib.ExitStack() as stack:
        if record_folder is not None and (out_folder is None or record_folder.resolve() != out_folder.resolve()):
            stack.enter_context(claimed(record_folder))
        store = stack.enter_context(resumable(out_folder, run, seed, if_new=lambda: check_no_records(record_folder)))
        play_games = functools.partial(play_and_record, folder=record_folder, count=record_games)
        measurement = _Measurement(lineup._replace(seed=store.seed), games, playouts, play_games)
        run_shards(measurement, games, store)
        lift = measurement.lift()
        if store.folder is not None:
            _write_result(store.folder, lift, setting, agents)
    return lift
