"""The suites: which games a tournament plays. Any change to what a suite plays must move its version."""

import dataclasses
import hashlib
import itertools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from uno_agents._evaluation.evaluate import MAX_GAMES
from uno_agents._evaluation.lineup import GAMES_AT_ONCE
from uno_agents._policies.scripted_moves import HELD_OUT
from uno_env import InputError, Rules
from uno_env._checks import check_choice, check_integer
from uno_env._engine.cards import COLOR_NAMES, WILD_NAMES

_LEAST_LAPS = 30  # With fewer, an agent has too few wins for the intervals to hold.
ANCHOR = "heuristic"
_TWO_REFERENCES = ("casual", ANCHOR)
_STANDARD = {
    "party-6": Rules("party-2022", num_players=6),
    "party-8": Rules("party-2022", num_players=8),
    "party-16": Rules("party-2022", num_players=16),
    "classic-2": Rules("classic", num_players=2),
    "classic-4": Rules("classic", num_players=4),
}
_PAIRS = {
    f"{name}-pairs{'-signals' * signals}": _STANDARD[name].replace(teams=teams, signals=signals)
    for name, teams in (("classic-4", 2), ("party-6", 3), ("party-8", 4))
    for signals in (False, True)
}
_CLASSIC, _PARTY = _STANDARD["classic-4"], _STANDARD["party-6"]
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
SETUPS = _STANDARD | _PAIRS | _TRAINING | _UNSEEN


class Matchup(NamedTuple):
    """One agent, and the others clockwise from it. With teams, `partner` has the other seats of its own."""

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
        return (self.agent, *dict.fromkeys(self.others), *([] if self.is_alone else [str(self.partner)]))

    @property
    def lineup(self) -> list[int]:
        others, partner = iter(self.others), 0 if self.is_alone else len(self.roles) - 1
        places = range(1, SETUPS[self.setup].num_players)
        return [0, *(self.roles.index(next(others), 1) if place % self.teams else partner for place in places)]

    def seed(self, tournament: int) -> int:
        """Each has deals of its own, so that no entrant is dealt a game twice."""
        partner = [self.partner] if self.partner else []
        return derived_seed(derived_seed(tournament, self.setup), self.agent, self.others, *partner)


Columns = dict[str, list[Matchup]]


def alone(setup: str, agent: str, among: str) -> Matchup:
    """With teams, the agent has all the seats of one."""
    rules = SETUPS[setup]
    others = rules.num_players - rules.num_players // rules.num_teams
    return Matchup(setup, agent, (among,) * others, agent if rules.teams else None)


def derived_seed(*parts: Any) -> int:
    """Of 53 bits, which any reader of JSON keeps whole."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:8]) >> 11


@dataclasses.dataclass(frozen=True)
class Suite:
    name: str
    version: int
    games: int
    """Of each matchup."""
    setups: tuple[str, ...] = tuple(_STANDARD)
    references: tuple[str, ...] = ("casual", "heuristic", "counter", "bluffer")
    held_out: tuple[str, ...] = HELD_OUT
    alone_only: bool = False
    games_at_once: int = GAMES_AT_ONCE
    playouts: int = 0
    """The pairs of playouts that score a move, or 0 to count wins."""

    def data(self) -> dict[str, Any]:
        """As results files have it, where a setup is called a table."""
        fields = {"tables" if name == "setups" else name: value for name, value in vars(self).items()}
        fields = {name: value for name, value in fields.items() if name != "playouts" or value}
        return fields | {"unchanged": self in (SUITES[self.name], SCORED_SMALL)}

    def among(self, agent: str, opponents: Sequence[str]) -> list[Matchup]:
        return [alone(setup, agent, opponent) for setup in self.setups for opponent in opponents]

    def reverse(self, agent: str, opponents: Sequence[str]) -> list[Matchup]:
        pairs = () if self.alone_only else itertools.product(self.setups, opponents)
        return [alone(setup, opponent, agent) for setup, opponent in pairs]

    def mixed(self, agent: str) -> list[Matchup]:
        """The references in turn round the table, in both orders."""
        return [
            Matchup(setup, agent, tuple(itertools.islice(itertools.cycle(order), SETUPS[setup].num_players - 1)))
            for setup in self.setups
            for order in (self.references, self.references[::-1])
            if SETUPS[setup].num_players > 2 and not self.alone_only
        ]

    def columns(self, agent: str) -> Columns:
        """The matchups behind each of an entrant's figures."""
        return {
            "score": self.among(agent, self.references),
            "held_out": self.among(agent, self.held_out),
            "mixed": self.mixed(agent),
            "reverse": self.reverse(agent, self.references),
        }

    def _played_by(self, agent: str, rivals: Sequence[str]) -> list[Matchup]:
        opponents = self.references + self.held_out
        return self.among(agent, opponents) + self.reverse(agent, [*opponents, *rivals]) + self.mixed(agent)

    def matchups(self, entrants: Sequence[str]) -> list[Matchup]:
        """Every matchup once, setup by setup."""
        found = []
        for agent in entrants:
            found += self._played_by(agent, [name for name in entrants if name != agent])
        return sorted(dict.fromkeys(found), key=lambda matchup: self.setups.index(matchup.setup))


@dataclasses.dataclass(frozen=True)
class TeamSuite(Suite):
    """Here the held-out players are partners."""

    def mixed(self, agent: str) -> list[Matchup]:
        return []

    def columns(self, agent: str) -> Columns:
        columns = super().columns(agent)
        beside = [own._replace(partner=partner) for own in columns["score"] for partner in self.held_out]
        for name, matchups in (("own_copy", columns["score"]), ("held_out", beside)):
            columns[name] = [own for own in matchups if not SETUPS[own.setup].signals]
            columns[f"{name}_signals"] = [own for own in matchups if SETUPS[own.setup].signals]
        return columns

    def _played_by(self, agent: str, rivals: Sequence[str]) -> list[Matchup]:
        return [*itertools.chain(*self.columns(agent).values()), *self.reverse(agent, rivals)]


@dataclasses.dataclass(frozen=True)
class VariantSuite(Suite):
    """The score is from the setups that nobody should train on."""

    training: tuple[str, ...] = ()

    def columns(self, agent: str) -> Columns:
        played = self.among(agent, self.references)
        return super().columns(agent) | {
            "score": [own for own in played if own.setup not in self.training],
            "training": [own for own in played if own.setup in self.training],
        }


SUITES = {
    suite.name: suite
    for suite in (
        Suite("standard", 2, 4800),
        Suite("quick", 2, 960),
        Suite("small", 3, 2400, ("party-8", "classic-2"), (ANCHOR,), (), alone_only=True, games_at_once=240),
        TeamSuite("teams", 1, 4800, tuple(_PAIRS), _TWO_REFERENCES, (*HELD_OUT, "signaller")),
        VariantSuite(
            "variants", 1, 4800, (*_TRAINING, *_UNSEEN), _TWO_REFERENCES, (), alone_only=True, training=tuple(_TRAINING)
        ),
    )
}


SCORED_SMALL = dataclasses.replace(SUITES["small"], version=4, games=240, games_at_once=48, playouts=512)


def suite_named(name: str, games: int | None = None, playouts: int = 0) -> Suite:
    suite = SUITES[check_choice("suite", name, list(SUITES))]
    if playouts and suite.name != SCORED_SMALL.name:
        raise InputError("Only the small suite can be scored by playouts. Add --suite small, or leave out --method.")
    suite = dataclasses.replace(SCORED_SMALL, playouts=playouts) if playouts else suite
    if games is None:
        return suite
    least = _LEAST_LAPS * max(SETUPS[setup].num_players for setup in suite.setups)
    return dataclasses.replace(suite, games=check_integer(f"games in the {suite.name} suite", games, least, MAX_GAMES))
