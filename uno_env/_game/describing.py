"""The rules in force, in words. Only the cards and options of the game at hand are mentioned."""

import itertools
from collections.abc import Sequence
from typing import Any

from uno_env._engine.cards import NUM_COLORS
from uno_env._engine.editions import EDITIONS
from uno_env._engine.force import FORCE_DRAW
from uno_env._engine.penalties import WRONG_CHALLENGE_DRAW
from uno_env._engine.point_taken import MAX_POINTED_DRAW

_EFFECTS = {
    "skip": "the next player loses their turn",
    "reverse": "the direction of play flips",
    "draw-two": "the next player draws 2 and loses their turn",
    "point-taken": "everyone secretly points at another seat, and draws a card for each finger at them, up to "
    f"{MAX_POINTED_DRAW}",
    "wild": "you name the colour",
    "wild-draw-four": "you name the colour, and the next player draws 4 and loses their turn, unless they challenge",
    "wild-pile-up": "a mini-pile goes round until someone cannot add to it, and they take it",
    "wild-drawn-together": "you link two seats, who then draw along with each other, and name the colour",
    "wild-force": f"you pick an opponent and guess a colour; if they hold it they draw {FORCE_DRAW}; "
    "you name the colour",
    "wild-triforce": "you name the colour, and the next player draws 3 and loses their turn",
    "wild-super-absorbency": "you pick an opponent with the fewest cards, who takes a random card from each neighbour "
    "(never a last card) and draws 1; you name the colour",
    "swap-hands": "you swap hands with an opponent, and name the colour",
    "shuffle-hands": "all hands are shuffled together and dealt out again, and you name the colour",
}
_SEVEN_ZERO = {"7": "you swap hands with a seat that you pick", "0": "every hand is passed on to the next player"}
_WHO_DRAWS = {"next": "the next player", "chosen": "a seat that you pick", "others": "every other seat"}
_MIRRORED = {
    "penalties": "a penalty",
    "forced": "a penalty, or a card because they have nothing to play",
    "all": "any card",
}


def face_named(card: str) -> str:
    """A wild's whole name, or what follows a colour."""
    return card if card.startswith("wild") else card.partition("-")[2]


def _custom_blank(draw: int, who: str, skip: int, reverse: bool) -> str:
    steps = []
    if reverse:
        steps.append(_EFFECTS["reverse"])
    if draw:
        steps.append(f"{_WHO_DRAWS[who]} draws {draw}")
    steps.append(_EFFECTS["wild"])
    if skip == 1:
        steps.append(_EFFECTS["skip"])
    elif skip > 1:
        steps.append(f"the next {skip} players lose their turns")
    return ", then ".join(steps)


def effect_of(card: str, rules: Any) -> str | None:
    """What playing a card does, or None for a plain number. The rules, the prompts and the hints all use this."""
    face = face_named(card)
    if face == "reverse" and rules.num_players == 2:
        return "you take another turn"
    if face == "wild-blank":
        return _EFFECTS[rules.blank_rule] if isinstance(rules.blank_rule, str) else _custom_blank(**rules.blank_rule)
    if face in _SEVEN_ZERO and rules.seven_zero:
        return _SEVEN_ZERO[face]
    return _EFFECTS.get(face)


def turn_draw(rules: Any) -> str:
    """What the move `draw` does on a turn."""
    return "draw until a card fits" if rules.draw_until_playable else "draw a card"


def _deck(cards: dict[str, int]) -> str:
    """The cards of a deck. Faces that have the same copies in every colour are named together."""
    counts_by_face: dict[str, list[int]] = {}
    for card, copies in cards.items():
        counts_by_face.setdefault(face_named(card), []).append(copies)
    alike = {face: counts[0] for face, counts in counts_by_face.items() if counts == [counts[0]] * NUM_COLORS}
    parts = []
    if alike:
        runs = itertools.groupby(alike, lambda face: alike[face])
        listing = "; ".join(f"{copies} each of {', '.join(faces)}" for copies, faces in runs)
        parts.append(f"in each of red, yellow, green and blue, {listing}")
    others = [f"{copies} {card}" for card, copies in cards.items() if face_named(card) not in alike]
    if others:
        parts.append(", ".join(others))
    return "; and ".join(parts)


def _has_wilds(faces: set[str]) -> bool:
    return any(face.startswith("wild") for face in faces)


def _goal(rules: Any, faces: set[str]) -> str:
    if rules.rounds:
        return (
            f"The first to play their last card wins the round. The game ends after round {rules.rounds}, and the aim "
            "is to win as many rounds as you can. Scores do not count."
        )
    if not rules.target_score:
        return "The first to play their last card wins."
    points = ["a number its value"]
    if any(not face.isdigit() and not face.startswith("wild") for face in faces):
        points.append("other coloured cards 20")
    if _has_wilds(faces):
        points.append("wilds 50")
    if "wild-blank" in faces:
        points.append("blanks 40")
    return (
        "The first to play their last card wins the round, and scores the cards in the other hands: "
        f"{', '.join(points)}. The first to {rules.target_score:,} points wins."
    )


def _turn(rules: Any, faces: set[str]) -> str:
    wilds = ", or any wild" if _has_wilds(faces) else ""
    playing = f"On your turn, play a card that has the colour in force or the top card's number or symbol{wilds}."
    draw = "draw until a card fits" if rules.draw_until_playable else "draw one card"
    if_it_fits = "" if rules.draw_until_playable else " if it fits"
    if rules.must_play:
        return f"{playing} If you can play, you must. Otherwise you {draw}, and must play it{if_it_fits}."
    return f"{playing} Or {draw}, and then play that card{if_it_fits}, or pass."


def _basics(rules: Any, faces: set[str]) -> list[str]:
    if EDITIONS[rules.edition].is_party:
        start = "Cards are turned up until a number shows."
    else:
        start = "One card is turned up to start, and if it affects turns it does so to the first player."
    return [
        f"This is UNO ({rules.edition}) for {rules.num_players} players, with {rules.hand_size} cards each. "
        f"{_goal(rules, faces)} After {rules.max_turns:,} turns in a round, the game ends and nobody wins.",
        f"The deck has {sum(rules.cards().values())} cards: {_deck(rules.cards())}. {start} An empty draw pile is "
        "refilled from the discards.",
        _turn(rules, faces),
    ]


def team_of(seat: int, rules: Any) -> range:
    return range(seat % rules.num_teams, rules.num_players, rules.num_teams)


def seats_named(seats: Sequence[int]) -> str:
    *others, last = seats
    return f"seats {', '.join(map(str, others))} and {last}" if others else f"seat {last}"


def _teams_and_signals(rules: Any) -> list[str]:
    lines = []
    if rules.teams:
        teams = "; ".join(f"team {team} is {seats_named(team_of(team, rules))}" for team in range(rules.teams))
        scoring = " It scores only the other teams' hands, and partners share a score." if rules.target_score else ""
        lines.append(
            f"Teams: {teams}. When one player goes out, their whole team wins.{scoring} Partners do not see each "
            "other's cards, and every card treats a partner like any other seat."
        )
    if rules.signals:
        lines.append(
            "Signals: before each turn, its player shows everyone a colour, or passes. A signal has no effect, so what "
            "it means is up to the players."
        )
    return lines


def _particulars(rules: Any, faces: set[str]) -> list[str]:
    """A paragraph for each card or option that needs more than its line in the list of cards."""
    lines = []
    if "wild-draw-four" in faces:
        lines.append(
            "A challenger sees the hand of whoever played the wild-draw-four. If it had the colour that was in force, "
            f"its owner draws instead. If not, the challenger draws {WRONG_CHALLENGE_DRAW} more. Bluffing is allowed."
        )
    stackable = [face for face in ("draw-two", "wild-draw-four") if face in faces]
    if rules.stacking and stackable:
        cards = " or a ".join(stackable)
        line = f"Stacking: a {cards} may be answered with another like it, which passes the total on."
        if rules.stacking == "mixed" and len(stackable) > 1:
            line += " A wild-draw-four may also answer a draw-two, and a draw-two of the colour named a wild-draw-four."
        lines.append(line)
    if "wild-triforce" in faces and rules.triforce_escape:
        lines.append("A wild-triforce may be escaped by playing a 3, 6 or 9 of the colour named.")
    if "wild-pile-up" in faces:
        lines.append(
            "A mini-pile starts with a turned card, whose colour comes into force. Each player in turn must add a "
            "card of that colour or a wild, which has no effect. Play goes on after whoever takes it."
        )
    if "wild-drawn-together" in faces:
        ending = "a point-taken or a new link" if "point-taken" in faces else "a new link"
        other = "the other one" if rules.teams else "its partner"
        lines.append(
            f"When a linked seat draws {_MIRRORED[rules.link_mirrors]}, {other} draws as many, until {ending}."
        )
    if rules.speed_play != "off":
        who = "whoever holds" if rules.speed_play == "holders" else "anyone who claims to hold"
        line = (
            f"Speed Play: before a turn on a number, {who} the very same card may race to lay it. Each of k right "
            f"claims wins with chance 1/(k + {rules.turn_player_speed:g}), and play goes on from the winner."
        )
        if rules.speed_play == "everyone":
            line += " A wrong claim is shown, and costs a drawn card."
        lines.append(line)
    if rules.uno_call:
        lines.append(
            f"When you play down to one card, call uno. If you do not and are caught, you draw {rules.uno_penalty}."
        )
    return lines


def describe(rules: Any) -> str:
    effects = {face_named(card): effect_of(card, rules) for card in rules.cards()}
    faces = set(effects)
    paragraphs = _basics(rules, faces)
    cards = [f"- {face}: {effect}." for face, effect in effects.items() if effect is not None]
    if cards:
        paragraphs.append("\n".join(cards))
    paragraphs += _particulars(rules, faces)
    paragraphs += _teams_and_signals(rules)
    return "\n\n".join(paragraphs)
