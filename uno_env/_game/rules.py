"""`Rules`: an edition and its options, checked once."""

import dataclasses
import functools
import inspect
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import numpy as np

from uno_env._checks import InputError, brief, check_choice, check_integer, unknown
from uno_env._encoding.observation import show_rules
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import CARD_NAMES, POINTS, is_number
from uno_env._engine.editions import EDITIONS
from uno_env._engine.table import (
    LINK_MIRRORS_NAMES,
    MAX_CARDS,
    MAX_ROUNDS,
    SPEED_PLAY_NAMES,
    STACKING_NAMES,
    Table,
    bytes_of,
)
from uno_env._files import PathLike, read_toml
from uno_env._game.describing import describe
from uno_env._game.notation import check_card
from uno_env._game.options import BY_EDITION, Blank, Choice, Deck, Flag, Needs, Offered, Option, Real, Whole
from uno_env._game.small_games import SMALL_GAMES

MAX_SCORE = 1_000_000
_BLANKS = 4
_Part = TypeVar("_Part")


def _check_options(given: dict[str, Any]) -> dict[str, Any]:
    edition = OPTIONS["edition"].check("edition", given["edition"])
    box = EDITIONS[edition]
    options = {name: option.default for name, option in OPTIONS.items()} | box.defaults
    for name, value in given.items():
        if name not in options:
            raise unknown("option", name, options)
        if value is not None or name not in box.defaults:
            options[name] = value
    check_integer(f"num_players in {edition}", options["num_players"], 2, box.max_players)
    return {name: OPTIONS[name].check(name, value) for name, value in options.items()}


def _deals_other_hands_again(rules: "Rules") -> bool:
    """Whether a later round will be dealt an unusual number of cards. A seat sees the size of the first deal."""
    return bool(rules.target_score) and rules.hand_size != OPTIONS["hand_size"].default


def _has_custom_deck(rules: "Rules") -> bool:
    """A small game's deck does not count, since the size of its piles tells that game from any edition."""
    if any(rules == Rules.small(name) for name in SMALL_GAMES):
        return False
    usual = _usual_deck(rules)
    return any(copies != usual.get(card, 0) for card, copies in (rules.deck or {}).items())


def _has_mixed_stacking(rules: "Rules") -> bool:
    return rules.stacking == "mixed"


def _has_custom_blank(rules: "Rules") -> bool:
    return isinstance(rules.blank_rule, Mapping)


def _usual_deck(rules: "Rules") -> dict[str, int]:
    """The copies of each card, but for the option `deck`."""
    return EDITIONS[rules.edition].deck | {"wild-blank": _BLANKS if rules.blank_rule else 0}


@dataclasses.dataclass(frozen=True, init=False)
class Rules:
    """An edition and its options, with every default filled in. It is frozen and hashable. See docs/rules.md.

    Args:
        edition: "party-2022", "party-2025", "classic", "star-wars", "zelda" or "spongebob".
        **options: Any of the attributes below.

    Attributes:
        num_players: From 2 to the edition's limit. The default is 8 in Party, else 4.
        hand_size: The cards dealt to each seat, 7 by default.
        deck: Copies by card name, in place of the edition's count of those cards.
        speed_play: Who is asked for a Speed Play: "off", "holders" (Party's default) or "everyone".
        turn_player_speed: The turn player's weight in the Speed Play race, 1 by default.
        uno_call: False calls UNO automatically.
        uno_penalty: The cards drawn for a missed UNO: 2 in Party, else 4.
        link_mirrors: What a linked partner copies: "penalties", "forced" (the default) or "all".
        must_play: True makes a player who can play do so.
        stacking: True lets a Draw Two or Wild Draw Four be passed on with another. "mixed" lets them answer each other.
        blank_rule: None, "swap-hands", "shuffle-hands", or your own: a dict of `draw`, `who`, `skip` and `reverse`.
        triforce_escape: True lets a 3, 6 or 9 answer the Triforce.
        target_score: The score that wins a match, or None for one round.
        max_turns: The turns after which a round is truncated, 2,000 by default.
        teams: The number of teams, or None. Seat s is in team s mod `teams`, and a team wins together.
        signals: True asks each player for a colour before their turn, which all see and which has no effect.
        seven_zero: True makes a 7 swap two hands, and a 0 pass every hand on.
        draw_until_playable: True makes a turn's draw go on until a card can be played.
        rounds: The number of rounds to play at one table, up to 64, each of which pays. It is not for a match.

    Raises:
        InputError: If an option is unknown or out of range, the teams are unequal, or the deck cannot deal the game.
    """

    # Each option is declared here alone. It sets the field of its name in `Table`. Contexts have them in this order, so
    # new ones go at the end.
    edition: Annotated[str, Choice("party-2022", tuple(EDITIONS))]
    num_players: Annotated[int, Whole(BY_EDITION, 2, MAX_PLAYERS, samples=(2, 3, 4, 6, range(2, MAX_PLAYERS + 1)))]
    hand_size: Annotated[
        int,
        Whole(7, 1, MAX_CARDS // 2 - 1, samples=(1, 2, 3, 7, 7, range(1, 31))),
        Needs(context=_deals_other_hands_again),
    ]
    deck: Annotated[Mapping[str, int] | None, Deck(), Needs(context=_has_custom_deck, variant_inputs=True)]
    speed_play: Annotated[str, Choice(BY_EDITION, SPEED_PLAY_NAMES)]
    turn_player_speed: Annotated[float, Real(1.0, 0, 1e18, samples=(0, 1, 2.5))]
    uno_call: Annotated[bool, Flag(True)]
    uno_penalty: Annotated[int, Whole(BY_EDITION, 0, MAX_CARDS - 1, samples=(0, 2, 4, 40))]
    link_mirrors: Annotated[str, Choice("forced", LINK_MIRRORS_NAMES)]
    must_play: Annotated[bool, Flag(False), Needs(variant_inputs=True)]
    stacking: Annotated[
        bool | str, Choice(False, STACKING_NAMES), Needs(context=_has_mixed_stacking, variant_inputs=True), Offered()
    ]
    blank_rule: Annotated[
        str | Mapping[str, Any] | None, Blank(), Needs(context=_has_custom_blank, variant_inputs=True), Offered()
    ]
    triforce_escape: Annotated[bool, Flag(False)]
    target_score: Annotated[
        int | None, Whole(None, 1, MAX_SCORE, samples=(None, None, 100, 500)), Needs(variant_inputs=True)
    ]
    max_turns: Annotated[int, Whole(2000, 1, 10**9, samples=(5, 100, 2000))]
    teams: Annotated[int | None, Whole(None, 2, MAX_PLAYERS), Needs(context=True), Offered()]
    signals: Annotated[
        bool, Flag(False), Needs(context=True, wide_spaces=True), Offered("Signal a colour before each turn")
    ]
    seven_zero: Annotated[
        bool, Flag(False), Needs(context=True, wide_spaces=True), Offered("A 7 swaps hands, and a 0 passes them on")
    ]
    draw_until_playable: Annotated[bool, Flag(False), Needs(context=True), Offered("Draw until a card fits")]
    rounds: Annotated[int | None, Whole(None, 1, MAX_ROUNDS, samples=(None, None, None, 1, 3)), Needs(context=True)]

    def __init__(self, edition: str = "party-2022", **options: Any) -> None:
        vars(self).update(_check_options({"edition": edition} | options))
        if self.rounds and self.target_score:
            raise InputError("rounds and target_score each say when the game ends. Leave out one of them.")
        self._check_teams()
        self._check_cards()

    @property
    def num_teams(self) -> int:
        """`teams`, or without them `num_players`. Seats that are equal modulo this win together."""
        return self.teams or self.num_players

    @classmethod
    def from_file(cls, path: PathLike, **overrides: Any) -> "Rules":
        """Read rules from a file.

        Args:
            path: A TOML file of options, of at most 64 KB.
            **overrides: Options that override the file's.

        Raises:
            InputError: If the file cannot be read, or its rules are refused.
        """
        options = read_toml(path, "rules file")
        try:
            return rules_from(options | overrides)
        except InputError as error:
            raise InputError(f"In the rules file {path}: {error}") from None

    @classmethod
    def small(cls, name: str) -> "Rules":
        """The rules of a game that is small enough to solve exactly. See docs/solving.md.

        Args:
            name: "duel-small", "duel-large", "party-small", "party-large" or "teams-small". Any other raises
                `InputError`.
        """
        return cls(**SMALL_GAMES[check_choice("small game", name, list(SMALL_GAMES))].options)

    def options(self) -> dict[str, Any]:
        """Plain data, such that `Rules(**rules.options()) == rules`."""
        options = {name: getattr(self, name) for name in OPTIONS}
        return {name: dict(value) if isinstance(value, Mapping) else value for name, value in options.items()}

    def replace(self, **options: Any) -> "Rules":
        """New rules that differ from these in some options.

        Args:
            **options: The options to change. A bad one raises `InputError`.
        """
        return rules_from(self.options() | options)

    def cards(self) -> dict[str, int]:
        """The whole deck: the copies of every kind that has any."""
        copies = _usual_deck(self) | dict(self.deck or {})
        return {name: copies[name] for name in CARD_NAMES if copies.get(name)}

    def describe(self) -> str:
        """The rules in force, in words, with nothing about cards or options that this game does not have."""
        return describe(self)

    def _check_teams(self) -> None:
        players = self.num_players
        possible = [teams for teams in range(2, players) if players % teams == 0]
        if self.teams not in (None, *possible):
            fix = f"Set teams to {' or '.join(map(str, possible))}, or change" if possible else "Change"
            raise InputError(
                f"{players} players cannot form {self.teams} equal teams of two or more. {fix} num_players."
            )

    def _check_cards(self) -> None:
        cards = self.cards()
        total = sum(cards.values())
        dealt = self.num_players * self.hand_size
        numbers = sum(copies for name, copies in cards.items() if is_number(check_card(name)))
        deal = f"{self.num_players} players with {self.hand_size} cards each"
        if total > MAX_CARDS:
            raise InputError(f"The deck has {total} cards, and the limit is {MAX_CARDS}. Take some out.")
        if "wild-blank" in cards and self.blank_rule is None:
            raise InputError("The deck has a wild-blank. Set blank_rule to 'swap-hands' or 'shuffle-hands'.")
        if dealt >= total:
            raise InputError(f"A deck of {total} cards cannot deal {deal}. Lower num_players or hand_size.")
        if dealt >= numbers:
            raise InputError(
                f"Dealing {deal} could leave no number card to start on: the deck has {numbers} and needs "
                f"{dealt + 1}. Add number cards, or lower num_players or hand_size."
            )
        if self.target_score and not any(POINTS[check_card(name)] for name in cards):
            raise InputError("No card in the deck scores, so target_score cannot be reached. Add some that do.")


def _declared(kind: type[_Part]) -> Mapping[str, _Part]:
    """For each option whose declaration has a part of this kind, that part."""
    declarations = inspect.get_annotations(Rules)
    return {name: part for name in declarations for part in declarations[name].__metadata__ if isinstance(part, kind)}


OPTIONS = _declared(Option)
OFFERED = _declared(Offered)
_NEEDS = _declared(Needs)
SHOWN_OPTIONS = {field: most for name, option in OPTIONS.items() for field, most in option.highest(name).items()}
"""The fields of a table that a context has, with the most that each can be."""


def _needs_of(rules: Rules) -> dict[str, Needs]:
    """What is needed by each option that these rules have set."""
    return {name: needs for name, needs in _NEEDS.items() if getattr(rules, name) != OPTIONS[name].default}


def options_needing_context(rules: Rules) -> list[str]:
    """The options of these rules that the observation cannot show."""
    names = []
    for name, needs in _needs_of(rules).items():
        is_hidden = needs.context(rules) if callable(needs.context) else needs.context
        if is_hidden:
            names.append(name)
    return names


@functools.lru_cache(maxsize=256)
def needs_context(rules: Rules) -> bool:
    """Whether the observation cannot show these rules, so that a seat needs the context too."""
    return bool(options_needing_context(rules))


def has_later_rounds(rules: Rules) -> bool:
    """Whether a game may go on after someone has gone out."""
    return bool(rules.target_score or rules.rounds)


def needs_wide_spaces(rules: Rules) -> bool:
    """Whether these rules have a phase or a kind of event that an environment's spaces leave out otherwise."""
    return any(needs.wide_spaces for needs in _needs_of(rules).values())


def needs_variant_inputs(rules: Rules) -> bool:
    """Whether a network that is trained for these rules should have the inputs for variants, from the context."""
    return needs_context(rules) or any(needs.variant_inputs for needs in _needs_of(rules).values())


def rules_from(options: Mapping[str, Any]) -> Rules:
    """Rules from options that a user wrote, whatever their names."""
    if "self" in options:
        raise unknown("option", "self", OPTIONS)
    return Rules(**options)


def check_rules(rules: Any, options: Mapping[str, Any] | None = None) -> Rules:
    """The rules meant by an optional `Rules` and options to lay over it."""
    if rules is None:
        return rules_from(options or {})
    if not isinstance(rules, Rules):
        raise InputError(f"rules must be made by Rules(...) or Rules.from_file(...), not {brief(rules)}.")
    return rules.replace(**options) if options else rules


@functools.lru_cache(maxsize=256)
def empty_table(rules: Rules) -> bytes:
    """A table that knows these rules and has not been dealt."""
    tables = np.zeros(1, Table.dtype)
    cards = rules.cards()
    fields = {
        "start_on_number": EDITIONS[rules.edition].is_party,
        "deck": [cards.get(name, 0) for name in CARD_NAMES],
        "deducing": True,
    }
    for name, option in OPTIONS.items():
        fields |= option.fields(name, getattr(rules, name))
    for name, value in fields.items():
        tables[name] = value
    tables["shown_options"][0, : len(SHOWN_OPTIONS)] = [fields[name] for name in SHOWN_OPTIONS]
    show_rules(tables[0])
    return bytes_of(tables)
