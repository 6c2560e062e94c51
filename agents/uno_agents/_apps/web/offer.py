"""What the start page offers, and the table that its form asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uno_agents._apps.session import PRINTED_MATCH
from uno_agents._apps.web.table import Table
from uno_env import Game, InputError, Rules
from uno_env._checks import check_choice, check_flag, check_list
from uno_env._engine.editions import EDITIONS
from uno_env._game.rules import OFFERED
from uno_env._render.words import EDITION_TITLES

OPPONENTS = {
    "ppo": "Strong: a trained network",
    "heuristic": "Fair: follows rules of thumb",
    "counter": "Fair: counts cards",
    "bluffer": "Fair: bluffs and challenges",
    "grudge": "Fair: points back at you",
    "bloc": "Fair: they gang up",
    "signaller": "Fair: heeds a partner's signals",
    "casual": "Easy: plays whatever fits",
    "random": "Very easy: moves at random",
}


class Offer(NamedTuple):
    folder: Path
    rules: Rules
    opponents: Sequence[str]
    seed: int | None
    window: float
    key: str
    """Needed to make a table, unless it is empty."""

    def choices(self) -> dict[str, Any]:
        """Return the options and defaults of the start page's form."""
        return {
            "editions": {
                name: {"title": EDITION_TITLES[name], "most": box.max_players} for name, box in EDITIONS.items()
            },
            "opponents": [[OPPONENTS.get(name, name), name] for name in self.opponents],
            "edition": self.rules.edition,
            "players": self.rules.num_players,
            "match": bool(self.rules.target_score),
            "target": self.rules.target_score or PRINTED_MATCH,
            "house": {name: self.rules.options()[name] for name in OFFERED},
            "checkboxes": {name: offered.checkbox for name, offered in OFFERED.items() if offered.checkbox},
        }

    def table(self, wanted: dict[str, Any]) -> Table:
        """Check a submitted form, and create the table that it asks for."""
        edition = check_choice("edition", wanted.get("edition"), list(EDITIONS))
        target = None
        if check_flag("match", wanted.get("match")):
            target = self.rules.target_score or PRINTED_MATCH
        house = wanted.get("house", {})
        if not isinstance(house, dict) or house.keys() - OFFERED:
            raise InputError(f"house must be a JSON object with some of {', '.join(OFFERED)}.")
        base = self.rules if edition == self.rules.edition else Rules(edition)
        rules = base.replace(num_players=wanted.get("players"), target_score=target, **house)
        against = check_choice("opponent", wanted.get("against"), self.opponents)
        names = check_list("names", wanted.get("names"), rules.num_players) or [""]
        watching = check_flag("watching", wanted.get("watching", False))
        return Table.create(self.folder, Game(rules, self.seed), against, names, self.window, watching)
