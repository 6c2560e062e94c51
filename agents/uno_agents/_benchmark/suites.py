"""The suites: which games a tournament plays. Any change to what a suite plays must move its version."""

import dataclasses
import hashlib
import itertools
import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from uno_agents._evaluation.evaluate import MAX_GAMES
from uno_agents._evaluation.lineup import GAMES_AT_ONCE, whole_laps
from uno_agents._loading.agents import CHAMPION, POPULATIONS
from uno_agents._policies.scripted_moves import HELD_OUT
from uno_env import InputError, Rules
from uno_env._checks import check_choice, check_integer
from uno_env._engine.cards import COLOR_NAMES, WILD_NAMES

_LEAST_LAPS = 30  # With fewer, an agent has too few wins for the intervals to hold.
ANCHOR = "heuristic"
_STANDARD = {
    "party-6": Rules("party-2022", num_players=6),
    "party-8": Rules("party-2022", num_players=8),
    "party-16": Rules("party-2022", num_players=16),
    "classic-2": Rules("classic", num_players=2),
    "classic-4": Rules("classic", num_players=4),
}
_PAIRS = {
    "classic-4-pairs": _STANDARD["classic-4"].replace(teams=2, signals=False),
    "classic-4-pairs-signals": _STANDARD["classic-4"].replace(teams=2, signals=True),
    "party-6-pairs": _STANDARD["party-6"].replace(teams=3, signals=False),
    "party-6-pairs-signals": _STANDARD["party-6"].replace(teams=3, signals=True),
    "party-8-pairs": _STANDARD["party-8"].replace(teams=4, signals=False),
    "party-8-pairs-signals": _STANDARD["party-8"].replace(teams=4, signals=True),
}
_CLASSIC = _STANDARD["classic-4"]
_PARTY = _STANDARD["party-6"]
# The variants to train on have one option at a time. experiments/variants.toml publishes them.
_TRAINING = {
    "classic-4": _CLASSIC,
    "party-6": _PARTY,
    "classic-4-seven-zero": _CLASSIC.replace(seven_zero=True),
    "classic-4-long-draw": _CLASSIC.replace(draw_until_playable=True),
    "party-6-mixed-stacking": _PARTY.replace(stacking="mixed"),
    "classic-4-aimed-blank": _CLASSIC.replace(blank_rule={"draw": 3, "who": "chosen"}),
    "party-6-skipping-blank": _PARTY.replace(blank_rule={"skip": 2, "reverse": True}),
    "classic-4-pairs": _PAIRS["classic-4-pairs"],
    "party-6-pairs-signals": _PAIRS["party-6-pairs-signals"],
}
_UNSEEN = {
    "classic-5-house": _CLASSIC.replace(num_players=5, seven_zero=True, draw_until_playable=True, stacking="mixed"),
    "party-8-fours-seven-zero": _PARTY.replace(num_players=8, teams=2, signals=True, seven_zero=True),
    "party-6-pairs-long-draw": _PARTY.replace(teams=3, draw_until_playable=True, stacking="mixed"),
    "classic-3-scattering-blank": _CLASSIC.replace(num_players=3, blank_rule={"draw": 2, "who": "others", "skip": 1}),
    "party-2025-6": Rules("party-2025", num_players=6),
    "classic-4-every-wild": _CLASSIC.replace(deck=dict.fromkeys(set(WILD_NAMES) - {"wild-blank"}, 3)),
    "classic-4-many-draws": _CLASSIC.replace(
        deck={f"{color}-draw-two": 5 for color in COLOR_NAMES} | {"wild-draw-four": 8}, stacking="mixed"
    ),
    "classic-4-match": _CLASSIC.replace(target_score=250, seven_zero=True),
}
_DUEL_ROUNDS = "classic-2-rounds"
_PAIRS_ROUNDS = "classic-4-pairs-signals-rounds"
_ROUNDS = {
    _DUEL_ROUNDS: _STANDARD["classic-2"].replace(rounds=10),
    _PAIRS_ROUNDS: _PAIRS["classic-4-pairs-signals"].replace(rounds=10),
}
SETUPS = _STANDARD | _PAIRS | _TRAINING | _UNSEEN | _ROUNDS


class Matchup(NamedTuple):
    """One agent, and the others clockwise from it. With teams, `partner` has the other seats of its team."""

    setup: str
    agent: str
    others: tuple[str, ...]
    partner: str | None = None

    @property
    def is_alone(self) -> bool:
        """Whether the agent has all the seats of its team."""
        return self.partner in (None, self.agent)

    @property
    def teams(self) -> int:
        return SETUPS[self.setup].num_teams

    @property
    def roles(self) -> tuple[str, ...]:
        """The agent and then each different other, and any partner. An agent among its own copies has two roles."""
        roles = [self.agent, *dict.fromkeys(self.others)]
        if not self.is_alone:
            roles.append(str(self.partner))
        return tuple(roles)

    @property
    def lineup(self) -> list[int]:
        """The number of the role at each position, clockwise from the agent."""
        roles = self.roles
        teammate = 0 if self.is_alone else len(roles) - 1
        others = iter(self.others)
        lineup = [0]
        for position in range(1, SETUPS[self.setup].num_players):
            if position % self.teams == 0:
                lineup.append(teammate)
            else:
                lineup.append(roles.index(next(others), 1))  # Not role 0, even for a copy of the agent.
        return lineup


Columns = dict[str, list[Matchup]]


def alone(setup: str, agent: str, among: str) -> Matchup:
    """Return the matchup of an agent among copies of another. With teams, the agent has all the seats of one."""
    rules = SETUPS[setup]
    others = rules.num_players - rules.num_players // rules.num_teams
    return Matchup(setup, agent, (among,) * others, agent if rules.teams else None)


def derived_seed(*parts: Any) -> int:
    """Return a seed that depends on all of these parts. It has 53 bits, which any reader of JSON keeps whole."""
    digest = hashlib.sha256(json.dumps(parts).encode()).digest()
    return int.from_bytes(digest[:8]) >> 11


@dataclasses.dataclass(frozen=True)
class Suite:
    """The setups and opponents of a tournament, and from them its matchups.

    A matchup's games grow with its number of teams, or without teams its seats. An equal player then expects as many
    wins in each, so that the lifts of all setups are about equally precise.

    Attributes:
        name: What `--suite` calls it.
        version: It moves whenever the games do.
        scored_games_per_team: In a matchup that counts towards the score.
        games_per_team: In any other.
        games: The games of every matchup, if the user has given a number in place of those two.
        setups: Keys of `SETUPS`.
        champion: The reference that the score is measured among.
        learned: The other references that are networks.
        scripted: The references that are scripted players.
        held_out: Scripted players that nobody should train with.
        alone_only: Whether to leave out the reverse, mixed and head-to-head matchups.
        games_at_once: The most in a shard.
        playouts: The pairs of playouts that score a move, or 0 to count wins.
    """

    name: str
    version: int
    scored_games_per_team: int
    games_per_team: int
    games: int | None = None
    setups: tuple[str, ...] = tuple(_STANDARD)
    champion: str = CHAMPION
    learned: tuple[str, ...] = ("ppo-2", "ppo-1")
    scripted: tuple[str, ...] = ("casual", "heuristic", "counter", "bluffer")
    held_out: tuple[str, ...] = HELD_OUT
    alone_only: bool = False
    games_at_once: int = GAMES_AT_ONCE
    playouts: int = 0

    @property
    def references(self) -> tuple[str, ...]:
        return (self.champion, *self.learned, *self.scripted)

    @property
    def opponents(self) -> tuple[str, ...]:
        """The agents that the suite itself seats. None of them remembers anything from one game to the next."""
        return self.references + self.held_out

    @property
    def scored_setups(self) -> tuple[str, ...]:
        return self.setups

    def data(self) -> dict[str, Any]:
        """Return its fields as results files have them, where a setup is called a table."""
        fields = {"tables" if name == "setups" else name: value for name, value in vars(self).items()}
        if not self.playouts:
            del fields["playouts"]
        fields["references"] = self.references
        fields["unchanged"] = self in (SUITES[self.name], SCORED_SMALL)
        return fields

    def games_of(self, matchup: Matchup) -> int:
        is_scored = matchup in self.scored(matchup.agent)
        per_team = self.scored_games_per_team if is_scored else self.games_per_team
        return whole_laps(self.games or per_team * matchup.teams, len(matchup.lineup))

    def seed_of(self, matchup: Matchup, seed: int, unpaired: Collection[str] = ()) -> int:
        """Return the seed of a matchup's deals, given the tournament's.

        Two matchups share their deals if they differ only in which entrant plays. So entrants can be compared on the
        same luck, and none meets a deal twice. An entrant that is `unpaired` has deals of its own.
        """
        setup, agent, others, partner = matchup
        names: list[Any] = [agent, others, partner]
        if not any(name in unpaired for name in matchup.roles):
            if all(name in self.opponents for name in others):
                names = [None, others, None if matchup.is_alone else partner]
            elif agent in self.opponents:
                names = [agent, None, partner]
        return derived_seed(derived_seed(seed, setup), *names)

    def scored_in(self, setup: str, agent: str) -> Matchup:
        """Return the matchup that gives an agent's score in one setup."""
        return alone(setup, agent, self.champion)

    def scored(self, agent: str) -> list[Matchup]:
        return [self.scored_in(setup, agent) for setup in self.scored_setups]

    def among(self, agent: str, opponents: Sequence[str]) -> list[Matchup]:
        """Return the matchups of the agent alone among each opponent."""
        return [alone(setup, agent, opponent) for setup in self.scored_setups for opponent in opponents]

    def reverse(self, agent: str, opponents: Sequence[str]) -> list[Matchup]:
        """Return the matchups of each opponent alone among the agent."""
        if self.alone_only:
            return []
        return [alone(setup, opponent, agent) for setup in self.setups for opponent in opponents]

    def mixed(self, agent: str) -> list[Matchup]:
        """Return the matchups with the scripted references in turn round the table, in both orders."""
        if self.alone_only:
            return []
        matchups = []
        for setup in self.setups:
            other_seats = SETUPS[setup].num_players - 1
            if other_seats == 1:
                continue
            for order in (self.scripted, self.scripted[::-1]):
                others = itertools.islice(itertools.cycle(order), other_seats)
                matchups.append(Matchup(setup, agent, tuple(others)))
        return matchups

    def columns(self, agent: str) -> Columns:
        """Return the matchups behind each of an entrant's figures that is a mean."""
        return {
            "score": self.scored(agent),
            "scripted": self.among(agent, self.scripted),
            "held_out": self.among(agent, self.held_out),
            "mixed": self.mixed(agent),
            "reverse": self.reverse(agent, self.scripted),
        }

    def matchups(self, entrants: Sequence[str]) -> list[Matchup]:
        """Return every matchup once, setup by setup."""
        found = []
        for agent in entrants:
            for column in self.columns(agent).values():
                found += column
            found += self.among(agent, self.learned)
            found += self.reverse(agent, [rival for rival in entrants if rival != agent])
        return sorted(dict.fromkeys(found), key=lambda matchup: self.setups.index(matchup.setup))


@dataclasses.dataclass(frozen=True)
class TeamSuite(Suite):
    """A suite of setups with teams, in which the held-out agents are partners and not opponents."""

    def mixed(self, agent: str) -> list[Matchup]:
        return []

    def columns(self, agent: str) -> Columns:
        columns = super().columns(agent)
        beside_copy = columns["score"]
        beside_held_out = [matchup._replace(partner=partner) for matchup in beside_copy for partner in self.held_out]
        for name, matchups in (("own_copy", beside_copy), ("held_out", beside_held_out)):
            columns[name] = [matchup for matchup in matchups if not SETUPS[matchup.setup].signals]
            columns[f"{name}_signals"] = [matchup for matchup in matchups if SETUPS[matchup.setup].signals]
        return columns


@dataclasses.dataclass(frozen=True)
class VariantSuite(Suite):
    """A suite that rates an agent in the setups that nobody should train on. The rest make one further column."""

    training: tuple[str, ...] = ()

    @property
    def scored_setups(self) -> tuple[str, ...]:
        return tuple(setup for setup in self.setups if setup not in self.training)

    def columns(self, agent: str) -> Columns:
        training = [alone(setup, agent, self.champion) for setup in self.training]
        return super().columns(agent) | {"training": training}


@dataclasses.dataclass(frozen=True)
class AdaptationSuite(Suite):
    """A suite of ten-round games with someone from a population: the opponent in a duel, and the partner in pairs.

    The entrant is not told which member it has met. The score is with the published populations.
    """

    @property
    def references(self) -> tuple[str, ...]:
        return ()

    @property
    def opponents(self) -> tuple[str, ...]:
        return (self.champion, *POPULATIONS)

    def _with_population(self, setup: str, agent: str, suffix: str) -> Matchup:
        if SETUPS[setup].teams:
            return alone(setup, agent, self.champion)._replace(partner=f"partners{suffix}")
        return alone(setup, agent, f"duellists{suffix}")

    def scored_in(self, setup: str, agent: str) -> Matchup:
        return self._with_population(setup, agent, "")

    def columns(self, agent: str) -> Columns:
        held_out = [self._with_population(setup, agent, "-held-out") for setup in self.setups]
        return super().columns(agent) | {"held_out": held_out}


SUITES = {
    suite.name: suite
    for suite in (
        Suite("standard", version=3, scored_games_per_team=4800, games_per_team=480),
        Suite("quick", version=3, scored_games_per_team=480, games_per_team=60),
        Suite(
            "small",
            version=5,
            scored_games_per_team=480,
            games_per_team=120,
            setups=("party-8", "classic-2"),
            learned=(),
            scripted=(ANCHOR,),
            held_out=(),
            alone_only=True,
            games_at_once=240,
        ),
        TeamSuite(
            "teams",
            version=2,
            scored_games_per_team=3600,
            games_per_team=480,
            setups=tuple(_PAIRS),
            learned=("ppo-2",),
            scripted=("casual", ANCHOR),
            held_out=(*HELD_OUT, "signaller"),
        ),
        VariantSuite(
            "variants",
            version=2,
            scored_games_per_team=1800,
            games_per_team=480,
            setups=(*_TRAINING, *_UNSEEN),
            learned=("ppo-2",),
            scripted=("casual", ANCHOR),
            held_out=(),
            alone_only=True,
            training=tuple(_TRAINING),
        ),
        AdaptationSuite(
            "adaptation",
            version=1,
            scored_games_per_team=2000,
            games_per_team=1000,
            setups=tuple(_ROUNDS),
            learned=(),
            scripted=(),
            held_out=(),
            alone_only=True,
            games_at_once=1000,
        ),
    )
}
SCORED_SMALL = dataclasses.replace(
    SUITES["small"], version=6, scored_games_per_team=30, games_per_team=30, games_at_once=48, playouts=512
)


def suite_named(name: str, games: int | None = None, playouts: int = 0) -> Suite:
    """Return a suite, with any other number of games or of playouts that is asked for."""
    suite = SUITES[check_choice("suite", name, list(SUITES))]
    if playouts:
        if suite.name != SCORED_SMALL.name:
            raise InputError(
                "Only the small suite can be scored by rollouts. Add --suite small, or leave out --method."
            )
        suite = dataclasses.replace(SCORED_SMALL, playouts=playouts)
    if games is None:
        return suite
    least = _LEAST_LAPS * max(SETUPS[setup].num_players for setup in suite.setups)
    return dataclasses.replace(suite, games=check_integer(f"games in the {suite.name} suite", games, least, MAX_GAMES))
