"""Positions as plain data: reading a table out, and setting one up."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._checks import InputError, brief, check_choice, check_integer, check_list, is_integer
from uno_env._engine.actions import DRAWN, PHASE_NAMES
from uno_env._engine.arranging import begin_position, lay_out_cards
from uno_env._engine.cards import BLANK, CARD_NAMES, COLOR_NAMES, DRAW_FOUR, NO_COLOR, NUM_KINDS, color_of
from uno_env._engine.questions import is_cut_off, sealed_seats
from uno_env._engine.table import MAX_CARDS, NOBODY, Table, Tables
from uno_env._game.notation import check_card, move_of
from uno_env._game.rules import Rules
from uno_env._jit.intrinsics import signed


def card_names(copies: NDArray[Any]) -> list[str]:
    return [CARD_NAMES[card] for card in np.repeat(np.arange(NUM_KINDS), copies)]


def seat_or_none(seat: int) -> int | None:
    return None if seat == NOBODY else int(seat)


def sealed_answers(table: Table) -> dict[int, int]:
    """The actions given so far to the current sealed question, by seat."""
    answered = sealed_seats(table)
    return {seat: int(table.answers[seat]) for seat in range(table.num_players) if answered >> seat & 1}


def position_of(table: Table) -> dict[str, Any]:
    seats = range(table.num_players)
    answers = sealed_answers(table)
    link = sorted([int(table.first_linked), int(table.second_linked)])
    return {
        "phase": PHASE_NAMES[table.phase],
        "seat": seat_or_none(table.asked),
        "turn": int(table.turn),
        "hands": [card_names(table.hands[seat]) for seat in seats],
        "top": CARD_NAMES[table.top],
        "color": None if table.color == NO_COLOR else COLOR_NAMES[table.color],
        "direction": int(table.direction),
        "link": None if NOBODY in link else link,
        "mini_pile": card_names(table.mini_pile),
        "draw_pile": [CARD_NAMES[card] for card in table.draw_pile[: table.draw_size][::-1]],
        "discards": card_names(table.discards),
        "drawn": CARD_NAMES[table.drawn] if table.phase == DRAWN else None,
        "penalty": int(table.penalty),
        "bluff": bool(table.bluffed) if table.top == DRAW_FOUR and table.penalty else None,
        "target": seat_or_none(table.target),
        "waiting": [seat for seat in seats if table.waiting >> seat & 1],
        "answers": [move_of(table, seat, answers[seat]) if seat in answers else None for seat in seats],
        "signals": [COLOR_NAMES[signal - 1] if signal else None for signal in table.last_signals[: table.num_players]],
        "turns": int(table.turns),
        "dealer": int(table.dealer),
        "rounds_won": int(table.rounds_won),
        "scores": table.scores[: table.num_players].tolist(),
        "winner": seat_or_none(table.winner),
        "cut_off": is_cut_off(table),
        "offender": seat_or_none(table.offender),
    }


def _check_cards(name: str, cards: Any) -> list[str]:
    return [CARD_NAMES[check_card(card)] for card in check_list(name, cards, MAX_CARDS)]


def _check_by_seat(name: str, rules: Rules, values: Any) -> list[Any]:
    values = check_list(name, values, MAX_CARDS)
    if len(values) != rules.num_players:
        raise InputError(f"{name} has {len(values)} entries, but num_players is {rules.num_players}.")
    return list(values)


def _check_color(top: str, color: Any) -> str:
    top_color = color_of(check_card(top))
    if color is None and top_color == NO_COLOR:
        raise InputError(f"The top card is {top}, so give the color in force.")
    name = COLOR_NAMES[top_color] if color is None else check_choice("color", color, COLOR_NAMES)
    if top_color != NO_COLOR and name != COLOR_NAMES[top_color]:
        raise InputError(f"The top card is {top}, so the color cannot be {name}. Leave it out.")
    return name


def _check_link(rules: Rules, link: Any) -> list[int] | None:
    if link is None:
        return None
    seats = [check_integer("A seat in link", seat, 0, rules.num_players - 1) for seat in check_list("link", link, 2)]
    if len(set(seats)) != 2:
        raise InputError(f"link must be two different seats or None, not {brief(link)}.")
    return sorted(seats)


def _check_scores(rules: Rules, scores: Any) -> list[int]:
    if scores is None:
        return [0] * rules.num_players
    most = (rules.target_score or 1) - 1
    name = "A score, which stays below target_score,"
    checked = [check_integer(name, score, 0, most) for score in _check_by_seat("scores", rules, scores)]
    if any(score != checked[seat % rules.num_teams] for seat, score in enumerate(checked)):
        raise InputError(f"Partners share a score, so scores must repeat every {rules.teams} seats, unlike {checked}.")
    return checked


def _placed(position: dict[str, Any]) -> Counter[str]:
    piles = [*position["hands"], [position["top"]], position["discards"], position["draw_pile"] or []]
    return Counter(card for pile in piles for card in pile)


def _check_supply(rules: Rules, position: dict[str, Any]) -> None:
    placed = _placed(position)
    if not all(position["hands"]):
        raise InputError("Every hand needs at least one card: a seat with none has already won.")
    if placed.total() > MAX_CARDS:
        raise InputError(f"The position has {placed.total()} cards, and the limit is {MAX_CARDS}.")
    if CARD_NAMES[BLANK] in placed and rules.blank_rule is None:
        raise InputError("The position has a wild-blank. Set blank_rule to 'swap-hands' or 'shuffle-hands'.")
    if position["draw_pile"] is None:
        too_many = placed - Counter(rules.cards())
        if too_many:
            name = next(iter(too_many))
            raise InputError(
                f"The position has {placed[name]} of {name}, but the deck has {rules.cards().get(name, 0)}. "
                "Use fewer, or give a draw_pile."
            )


def check_position(rules: Rules, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Game.from_position` as plain data in one spelling."""
    top, direction = CARD_NAMES[check_card(given["top"])], given["direction"]
    if not is_integer(direction) or direction not in (1, -1):
        raise InputError(f"direction must be 1 (clockwise) or -1, not {brief(direction)}.")
    position = {
        "hands": [_check_cards("A hand", hand) for hand in _check_by_seat("hands", rules, given["hands"])],
        "top": top,
        "color": _check_color(top, given["color"]),
        "draw_pile": None if given["draw_pile"] is None else _check_cards("draw_pile", given["draw_pile"]),
        "discards": _check_cards("discards", given["discards"]),
        "turn": check_integer("turn", given["turn"], 0, rules.num_players - 1),
        "direction": int(direction),
        "link": _check_link(rules, given["link"]),
        "scores": _check_scores(rules, given["scores"]),
    }
    _check_supply(rules, position)
    return position


def _card_array(names: Any) -> NDArray[np.uint8]:
    return np.array([check_card(name) for name in names], np.uint8)


def arrange(tables: Tables, rules: Rules, position: dict[str, Any], seed: int) -> None:
    """Set an empty table up in a checked position."""
    shuffled = position["draw_pile"] is None
    pile = (Counter(rules.cards()) - _placed(position)).elements() if shuffled else position["draw_pile"]
    hands = np.array([np.bincount(_card_array(hand), minlength=NUM_KINDS) for hand in position["hands"]], np.uint8)
    top, discards = check_card(position["top"]), _card_array(position["discards"])
    lay_out_cards(tables, signed(seed), hands, top, discards, _card_array(pile), shuffled)
    table: Table = tables[0]
    table.color = COLOR_NAMES.index(position["color"])
    table.turn, table.direction = position["turn"], position["direction"]
    table.first_linked, table.second_linked = position["link"] or (NOBODY, NOBODY)
    table.scores[: rules.num_players] = position["scores"]
    begin_position(tables)
