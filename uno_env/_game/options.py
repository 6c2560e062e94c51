"""The kinds of option. `Rules` declares each option as one of them, and everything else follows from that.

A kind checks what a user gives, says how a table and a context hold it, and draws a value for random rules. Beside its
kind, a declaration may say what the option `Needs`, and how it is `Offered` in the browser.
"""

import random
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

from uno_env._checks import (
    InputError,
    brief,
    check_choice,
    check_flag,
    check_integer,
    check_number,
    plain_name,
    unknown,
)
from uno_env._encoding.layout import MOST
from uno_env._engine.actions import MAX_PLAYERS
from uno_env._engine.cards import CARD_NAMES, WILD_NAMES
from uno_env._engine.table import BLANK_RULE_NAMES, BLANK_WHO_NAMES, MAX_CARDS, OWN_BLANK
from uno_env._game.notation import check_card

BY_EDITION = object()  # As a default.


class Needs(NamedTuple):
    """What rules need when this option is set."""

    context: bool | Callable[[Any], bool] = False
    """The observation cannot show it, so a seat needs the context. A function of the rules picks out the values."""
    wide_spaces: bool = False
    """It brings a phase or a kind of event that an environment's spaces leave out otherwise."""
    variant_inputs: bool = False
    """A network that is trained for it needs the inputs for variants. That is so too wherever the context is needed."""


class Offered(NamedTuple):
    """The option is on the start page of the table in the browser."""

    checkbox: str | None = None
    """Its label. An option that is no `Flag` has none, and needs a menu in page.html and start.js."""


class FrozenDict(dict[str, Any]):
    """A dict that cannot change, so that rules can be hashed."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("Rules cannot change. Make new ones with rules.replace(...).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class Option:
    default: Any = None

    @property
    def placeholder(self) -> Any:
        """What stands for leaving it out where None cannot be written, as in OpenSpiel. A plain default needs none."""
        if self.default is BY_EDITION:
            return "default"
        return "none" if self.default is None else None

    def check(self, name: str, value: Any) -> Any:
        """The value in its one spelling."""
        raise NotImplementedError

    def fields(self, name: str, value: Any) -> dict[str, Any]:
        """What it sets in a `Table`."""
        return {name: value or 0}

    def highest(self, name: str) -> dict[str, int]:
        """Those of its fields that fit in a byte, and so are in a context, with the most that each can be."""
        return {}

    def sample(self, generator: random.Random) -> Any:
        """A value for random rules. `Rules` may still refuse it beside the other options."""
        raise NotImplementedError


class Choice(Option):
    """One of some names, truth values or None. A table holds its place among them."""

    def __init__(self, default: Any, choices: tuple[Any, ...]) -> None:
        self.default = default
        self.choices = choices

    def check(self, name: str, value: Any) -> Any:
        if True not in self.choices:
            return check_choice(name, value, self.choices)
        names = [choice for choice in self.choices if isinstance(choice, str)]
        if isinstance(value, str) and plain_name(value) in names:
            return plain_name(value)
        try:
            return check_flag(name, value)
        except InputError:
            others = "".join(f", or {choice!r}" for choice in names)
            raise InputError(f"{name} must be true or false{others}, not {brief(value)}.") from None

    def fields(self, name: str, value: Any) -> dict[str, Any]:
        return {name: self.choices.index(value)}

    def highest(self, name: str) -> dict[str, int]:
        return {name: len(self.choices) - 1}

    def sample(self, generator: random.Random) -> Any:
        return generator.choice(self.choices)


class Flag(Choice):
    def __init__(self, default: bool) -> None:
        super().__init__(default, (False, True))


class Whole(Option):
    """A whole number. With a default of None it may be that too, which a table holds as 0.

    Random rules take one of `samples`, where a range stands for any number in it. Without samples they take the default
    or a low number.
    """

    def __init__(self, default: Any, least: int, most: int, samples: tuple[int | range | None, ...] = ()) -> None:
        self.default = default
        self.least = least
        self.most = most
        usual = None if default is BY_EDITION else default
        self.samples = samples or (usual, least, range(least, min(least + 3, most) + 1))

    @property
    def placeholder(self) -> Any:
        if self.default is None or self.default is BY_EDITION:
            return 0 if self.least > 0 else self.least - 1
        return None

    def check(self, name: str, value: Any) -> int | None:
        is_none = value is None or (isinstance(value, str) and plain_name(value) == "none")  # TOML has no null.
        return None if is_none and self.default is None else check_integer(name, value, self.least, self.most)

    def highest(self, name: str) -> dict[str, int]:
        return {name: self.most} if self.most <= MOST else {}

    def sample(self, generator: random.Random) -> Any:
        sample = generator.choice(self.samples)
        return generator.choice(sample) if isinstance(sample, range) else sample


class Real(Option):
    def __init__(self, default: float, least: float, most: float, samples: tuple[float, ...] = ()) -> None:
        self.default = default
        self.least = least
        self.most = most
        self.samples = samples or (default, least)

    def check(self, name: str, value: Any) -> float:
        return check_number(name, value, self.least, self.most)

    def sample(self, generator: random.Random) -> Any:
        return generator.choice(self.samples)


class Deck(Option):
    def check(self, name: str, value: Any) -> FrozenDict | None:
        if value is None:
            return None
        if not isinstance(value, Mapping):
            raise InputError(f"deck must map card names to copies, such as {{'wild': 8}}, not {brief(value)}.")
        copies = {check_card(card): check_integer(f"deck[{card!r}]", n, 0, MAX_CARDS) for card, n in value.items()}
        if len(copies) < len(value):
            raise InputError("deck names a card twice, in two spellings. Remove one.")
        return FrozenDict({CARD_NAMES[card]: copies[card] for card in sorted(copies)}) or None

    def fields(self, name: str, value: Any) -> dict[str, Any]:
        """None, as a table holds the whole deck."""
        return {}

    def sample(self, generator: random.Random) -> Any:
        """The edition's deck, or that with other counts of some cards, or a small deck of only those."""
        if generator.random() < 0.4:
            return None
        deck = dict.fromkeys(CARD_NAMES, 0) if generator.random() < 0.3 else {}
        for card in generator.sample(WILD_NAMES, generator.randint(0, len(WILD_NAMES))):
            deck[card] = generator.randint(0, 8)
        for card in generator.sample(CARD_NAMES, generator.randint(1, 12)):
            deck[card] = generator.randint(0, 12)
        return deck


class Blank(Option):
    """The name of one of our rules for blank cards, or the parts of the user's own."""

    _PARTS: Mapping[str, Option] = {
        "draw": Whole(0, 0, MOST, samples=(0, 1, 3, 40)),
        "who": Choice("next", BLANK_WHO_NAMES),
        "skip": Whole(0, 0, MAX_PLAYERS - 1),
        "reverse": Flag(False),
    }

    def check(self, name: str, value: Any) -> FrozenDict | str | None:
        if value is None or isinstance(value, str):
            return check_choice(name, value, BLANK_RULE_NAMES)
        if not isinstance(value, Mapping):
            raise InputError(
                f"{name} must be a string such as 'swap-hands', or parts such as {{'draw': 3}}, not {brief(value)}."
            )
        given = {plain_name(str(part)): setting for part, setting in value.items()}
        unknown_parts = [part for part in given if part not in self._PARTS]
        if unknown_parts:
            raise unknown(f"part of {name}", unknown_parts[0], self._PARTS)
        if len(given) < len(value):
            raise InputError(f"{name} names a part twice, in two spellings. Remove one.")
        checked = {}
        for part, option in self._PARTS.items():
            checked[part] = option.check(f"{name}[{part!r}]", given.get(part, option.default))
        return FrozenDict(checked)

    def fields(self, name: str, value: Any) -> dict[str, Any]:
        has_parts = isinstance(value, Mapping)
        fields = {name: OWN_BLANK if has_parts else BLANK_RULE_NAMES.index(value)}
        for part, option in self._PARTS.items():
            fields |= option.fields(f"blank_{part}", value[part] if has_parts else option.default)
        return fields

    def highest(self, name: str) -> dict[str, int]:
        highest = {name: OWN_BLANK}
        for part, option in self._PARTS.items():
            highest |= option.highest(f"blank_{part}")
        return highest

    def sample(self, generator: random.Random) -> Any:
        parts = {part: option.sample(generator) for part, option in self._PARTS.items()}
        return generator.choice([*BLANK_RULE_NAMES, parts])
