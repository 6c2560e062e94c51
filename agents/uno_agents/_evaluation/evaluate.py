"""An agent's lift: its win rate times the number of players, among given opponents."""

import contextlib
import functools
import itertools
import json
import os
from collections.abc import Sequence
from typing import Any

from uno_agents._evaluation.digests import digest_of, identity, source_of
from uno_agents._evaluation.lineup import GAMES_AT_ONCE, Lineup, shards, whole_laps
from uno_agents._evaluation.playing import seat_agents
from uno_agents._evaluation.progress import Interrupted, progress_bar
from uno_agents._evaluation.recording import MAX_RECORDS, check_no_records, play_and_record
from uno_agents._evaluation.scoring import check_playouts, check_reference, tally_of
from uno_agents._evaluation.statistics import Lift, Tally
from uno_agents._evaluation.store import Store, resumable
from uno_agents._loading.agents import policy_of
from uno_env import InputError, Rules
from uno_env._checks import check_flag, check_integer, plain_name
from uno_env._files import PathLike, check_destination, claimed, set_aside, write_text
from uno_env._game.headers import header_of, package_version
from uno_env._game.rules import check_rules
from uno_env._seats.adapter import AgentLike

FORMAT, VERSION = "uno-env-lift", 2
RESULT_NAME = "lift.json"
DEFAULT_GAMES, DEFAULT_SCORED, MAX_GAMES, DEFAULT_RECORDS = 20_000, 800, 10**9, 10
SCORED_AT_ONCE, _MAX_THREADS = 64, 8


def _own_seats(rules: Rules, team: Any, partner: AgentLike | None) -> range:
    """The positions that `against` does not fill."""
    if check_integer("team", team, 1, rules.num_players - 1) > 1 and rules.teams:
        raise InputError("With teams, partners do not sit side by side. Leave out team, and give the partner 'self'.")
    if partner is not None and not rules.teams:
        raise InputError("A partner needs rules with teams. Set teams=2 in them, or leave out the partner.")
    return range(team) if partner is None else range(0, rules.num_players, rules.num_teams)


def _lineup(
    agent: AgentLike, against: Any, partner: AgentLike | None, rules: Rules, team: int, playouts: int, privileged: bool
) -> Lineup:
    given, own = against if isinstance(against, list | tuple) else [against], _own_seats(rules, team, partner)
    if not 0 < len(given) <= (seats := rules.num_players - len(own)):
        raise InputError(f"against has {len(given)} agents for {seats} other seats. Give from 1 to {seats}.")
    player, (others, order) = policy_of(agent, privileged), seat_agents(given, privileged)
    if playouts and check_reference(others[0]) and (team > 1 or len(others) > 1):
        raise InputError(
            "Playout scoring rates one seat among copies of one opponent. For any other table, count wins."
        )
    is_copy = partner is None or (isinstance(partner, str) and plain_name(partner) == "self")
    players = [player, *others, *([] if partner is None or is_copy else [policy_of(partner, privileged)])]
    beside, opponents = 0 if is_copy else len(players) - 1, itertools.cycle(order)
    rest = [beside if position in own else 1 + next(opponents) for position in range(1, rules.num_players)]
    lineup = Lineup(rules, players, [0, *rest], 0, allied=0 if team > 1 else None)
    if playouts and lineup.is_privileged:
        raise InputError(
            "Playout scoring deals the hidden cards again, so it cannot rate a privileged agent. Count wins."
        )
    return lineup


def _measure(lineup: Lineup, games: int, playouts: int, store: Store, play: Any) -> Lift:
    players, total = lineup.rules.num_players, None
    scale, threads = lineup.scale, min(os.cpu_count() or 1, _MAX_THREADS)
    with progress_bar(games, "games") as bar:
        try:
            for number, numbers in enumerate(shards(games, players, SCORED_AT_ONCE if playouts else GAMES_AT_ONCE)):
                if (fields := store.load(number)) is None:
                    store.save(number, fields := vars(tally_of(lineup, numbers, playouts, threads, play)))
                total = Tally(**fields) if total is None else total + Tally(**fields)
                bar.update(len(numbers))
        except KeyboardInterrupt:
            if total is None:
                raise
            lift = total.lift(scale, lineup.seed, playouts > 0, lineup.is_privileged)
            raise Interrupted(f"Stopped. The lift so far: {lift}", vars(lift)) from None
    assert total is not None
    return total.lift(scale, lineup.seed, playouts > 0, lineup.is_privileged)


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
            800 with playouts.
        seed: Names the deals, from 0 to 2**64 - 1. None draws one. The agents are told nothing of it.
        team: This many copies of the agent sit side by side, and the lift is their joint share of the wins over their
            share of the seats. `wins` counts a win by any of them. It is for rules without teams.
        partner: For rules with teams: who has the other seats of the agent's team. "self" is the agent itself, and with
            None `against` fills those seats too. The lift is the team's win rate times the number of teams.
        method: "wins" counts them. "playouts" scores each move, which takes far fewer games but more time for each.
            It needs one scripted player or model as the opponent.
        playouts: The pairs of playouts for a move, up to 20,000. None is 512.
        out: A folder for `lift.json`. The same call resumes a run that was killed there.
        records: A folder in which to save the first games.
        record_games: How many, up to 10,000. None is 10.
        privileged: Show the other players' hands to a network whose policy reads `hands`, and mark the result.
            Otherwise such a network is refused.

    Raises:
        InputError: If an argument cannot be used, or an agent gives a bad action.
    """
    rules, playouts = check_rules(rules), check_playouts(method, playouts)
    games = (DEFAULT_SCORED if playouts else DEFAULT_GAMES) if games is None else games
    games = whole_laps(check_integer("games", games, 1, MAX_GAMES), rules.num_players)
    if records is None and record_games is not None:
        raise InputError("A number of games to record needs a folder to save them in. Add --records DIR.")
    count = check_integer(
        "the number of records", DEFAULT_RECORDS if record_games is None else record_games, 1, MAX_RECORDS
    )
    out, folder = (None if path is None else check_destination(path, is_folder=True) for path in (out, records))
    lineup = _lineup(agent, against, partner, rules, team, playouts, check_flag("privileged", privileged))
    agents = [(source_of(player), digest_of(player)) for player in lineup.players] if out else []
    setting = {"order": lineup.order, "playouts": playouts, "rules": rules.options()}
    run = setting, games, [identity(*own) for own in agents], folder and [str(folder), count]
    with contextlib.ExitStack() as stack:
        if folder is not None and (out is None or folder.resolve() != out.resolve()):
            stack.enter_context(claimed(folder))
        store = stack.enter_context(resumable(out, run, seed, functools.partial(check_no_records, folder)))
        play = functools.partial(play_and_record, folder=folder, count=count)
        lift = _measure(lineup._replace(seed=store.seed), games, playouts, store, play)
        if store.folder is not None:
            setting |= {"agents": [{"source": source, "digest": digest} for source, digest in agents]}
            data = header_of(FORMAT, VERSION) | {"package_version": package_version()} | vars(lift) | setting
            set_aside(store.folder, [RESULT_NAME])
            write_text(store.folder / RESULT_NAME, json.dumps(data, indent=1) + "\n")
    return lift
