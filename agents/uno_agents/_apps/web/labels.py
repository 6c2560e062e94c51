"""The words for a table's setup, on the start page and in the lobby."""

from uno_env import Rules
from uno_env._game.rules import OFFERED
from uno_env._game.sentences import counted
from uno_env._render.words import EDITION_TITLES

LEVELS = {
    "casual": ("Easy", "Plays whatever fits"),
    "heuristic": ("Medium", "Follows rules of thumb"),
    "ppo": ("Hard", "A trained network"),
}
"""The agents that every server offers, each with its level and how it plays."""
STACKING = {False: "Off", True: "+2 on +2, and +4 on +4", "mixed": "+2 and +4 on each other"}
BLANKS = {None: "None", "swap-hands": "Swap hands", "shuffle-hands": "Shuffle all hands", "own": "A rule of your own"}
CHECKBOXES = {name: offered.checkbox for name, offered in OFFERED.items() if offered.checkbox}


def level_of(agent: str) -> tuple[str, str]:
    return LEVELS.get(agent, (agent, "Offered by this server"))


def length_of(target_score: int | None, rounds: int | None) -> str:
    if target_score:
        return f"A match to {counted(target_score, 'point')}"
    return f"{rounds} rounds" if rounds and rounds > 1 else "One round"


def setup_of(rules: Rules, against: str) -> list[str]:
    """Return a line for each choice that the start page has made for a table."""
    options = rules.options()
    lines = [
        f"{EDITION_TITLES[rules.edition]}, {rules.num_players} seats",
        length_of(rules.target_score, rules.rounds),
        f"Bots: {level_of(against)[0]}",
        f"{rules.teams} teams of {rules.num_players // rules.teams}" if rules.teams else "No teams",
    ]
    if rules.stacking:
        lines.append(f"Stacking: {STACKING[rules.stacking]}")
    if rules.blank_rule:
        blank = rules.blank_rule if isinstance(rules.blank_rule, str) else "own"
        lines.append(f"Blank cards: {BLANKS[blank]}")
    return lines + [label for name, label in CHECKBOXES.items() if options[name]]
