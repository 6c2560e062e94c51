"""What the start page offers, and the table that its form asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._apps.session import PRINTED_MATCH
from uno_agents._apps.web.labels import BLANKS, CHECKBOXES, STACKING, length_of, level_of
from uno_agents._apps.web.table import Table
from uno_env import Game, InputError, Rules
from uno_env._checks import check_choice, check_flag, check_list
from uno_env._engine.editions import EDITIONS
from uno_env._game.rules import OFFERED
from uno_env._render.words import EDITION_TITLES


class Sharing(NamedTuple):
    """What a host needs to know to send links that other machines can open."""

    address: str
    """That of the start page."""
    command: str
    """It serves the same tables to the whole network."""


class Offer(NamedTuple):
    folder: Path
    rules: Rules
    opponents: Sequence[str]
    against: str
    """The opponent that is suggested."""
    seed: int | None
    window: float
    key: str
    """Needed to make a table, unless it is empty."""
    sharing: Sharing

    def choices(self) -> dict[str, Any]:
        """Return the options and defaults of the start page's form."""
        return {
            "editions": {
                name: {"title": EDITION_TITLES[name], "most": box.max_players} for name, box in EDITIONS.items()
            },
            "opponents": [[name, *level_of(name)] for name in self.opponents],
            "against": self.against,
            "edition": self.rules.edition,
            "players": self.rules.num_players,
            "match": bool(self.rules.target_score),
            "lengths": [[match, length_of(**self._length(match))] for match in (False, True)],
            "stacking": list(STACKING.items()),
            "blanks": list(BLANKS.items()),
            "house": {name: self.rules.options()[name] for name in OFFERED},
            "checkboxes": CHECKBOXES,
        }

    def _length(self, is_match: bool) -> dict[str, int | None]:
        """Return the options that say how long a game lasts."""
        if is_match:
            return {"target_score": self.rules.target_score or PRINTED_MATCH, "rounds": None}
        return {"target_score": None, "rounds": self.rules.rounds}

    def table(self, wanted: dict[str, Any]) -> Table:
        """Check a submitted form, and create the table that it asks for."""
        edition = check_choice("edition", wanted.get("edition"), list(EDITIONS))
        length = self._length(check_flag("match", wanted.get("match")))
        house = wanted.get("house", {})
        if not isinstance(house, dict) or house.keys() - OFFERED:
            raise InputError(f"house must be a JSON object with some of {', '.join(OFFERED)}.")
        base = self.rules if edition == self.rules.edition else Rules(edition)
        rules = base.replace(num_players=wanted.get("players"), **length, **house)
        against = check_choice("opponent", wanted.get("against"), self.opponents)
        names = check_list("names", wanted.get("names"), rules.num_players) or [""]
        watching = check_flag("watching", wanted.get("watching", False))
        return Table.create(self.folder, Game(rules, self.seed), against, names, self.window, watching)
