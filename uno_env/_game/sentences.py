"""The sentences for every kind of event, and the grammar that fills them in.

An event is told in three styles:

    str(event)        Seat 1 plays red-5.   `text`, always in the third person
    language models   You play red-5.       `text`, with the viewer as "you"
    people            Kim plays red 5.      `for_people` if there is one, with the names of players and cards

A template may have these fields:

    {Seat} {seat} {whose}      the event's seat: at the start of a sentence, inside one, and as a possessive
    {Other} {other}            its second seat
    {s} {es} {is} {was} {has}  verbs and endings that agree with the first seat
    {other_s}                  an ending that agrees with the second
    {cards} {value}            as in `Event`
"""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Sentences(NamedTuple):
    text: str
    for_people: str | None = None
    callout: str | None = None
    """A few words that flash over the table in the browser."""


SENTENCES = {
    # If one move has several events with a callout, the one that is listed first is shown.
    "challenge": Sentences("{Seat} challenge{s} {other}.", callout="{Seat} challenge{s}!"),
    "catch": Sentences("{Seat} catch{es} {other}.", callout="{Other} did not call UNO!"),
    "lost-race": Sentences("{Seat} lose{s} the race to {other}.", callout="{Other} was faster!"),
    "speed-play": Sentences("{Seat} jump{s} in with {cards}.", callout="Speed Play by {seat}!"),
    "uno": Sentences("{Seat} call{s} UNO.", callout="{Seat} call{s} UNO!"),
    "wrong-claim": Sentences(
        "{Seat} wrongly claim{s} a Speed Play with {cards}, and take{s} it back.", callout="Wrong claim by {seat}!"
    ),
    "point": Sentences("{Seat} point{s} at {other}.", callout="The fingers go up"),
    "link": Sentences(
        "{Seat} and {other} are linked.",
        for_people="{Seat} and {other} are linked: when one has to draw, so does the other.",
        callout="{Seat} and {other} are linked!",
    ),
    "swap": Sentences("{Seat} swap{s} hands with {other}.", callout="{Seat} and {other} swap hands!"),
    "rotate": Sentences(
        "Every hand is passed on to the next player.",
        for_people="{Seat} make{s} every hand move on to the next player.",
        callout="Every hand moves on!",
    ),
    "pile-take": Sentences("{Seat} take{s} the mini-pile: {cards}.", callout="{Seat} take{s} the mini-pile"),
    "pile-start": Sentences("The mini-pile starts with {cards}.", callout="Pile Up!"),
    "pile-add": Sentences("{Seat} add{s} {cards} to the mini-pile."),
    "round": Sentences("{Seat} deal{s}."),
    "hand": Sentences("{Seat} now hold{s} {cards}."),
    "turn-up": Sentences("Turned up: {cards}."),
    "return": Sentences("Shuffled back into the draw pile: {cards}."),
    "reshuffle": Sentences("The discards are shuffled into a new draw pile."),
    "play": Sentences("{Seat} play{s} {cards}."),
    "draw": Sentences("{Seat} draw{s} {cards}."),
    "forced-draw": Sentences("{Seat} {has} to draw {cards}."),
    "no-card": Sentences("There is no card left to draw."),
    "keep": Sentences("{Seat} keep{s} the card."),
    "skip": Sentences("{Seat} lose{s} the turn."),
    "silence": Sentences("{Seat} {is} down to one card and say{s} nothing."),
    "color": Sentences("{Seat} name{s} {value}.", for_people="{Seat} make{s} {value} the colour."),
    "accept": Sentences("{Seat} accept{s} the penalty."),
    "show": Sentences("{Seat} show{s} {other} a hand of {cards}."),
    "guilty": Sentences("{Seat} {was} bluffing."),
    "innocent": Sentences("{Seat} {was} not bluffing."),
    "answer": Sentences("{Seat} answer{s} under seal: {value}."),
    "target": Sentences("{Seat} pick{s} {other}."),
    "unlink": Sentences("The link ends."),
    "guess": Sentences(
        "{Seat} guess{es} that {other} hold{other_s} {value}.", for_people="{Seat} guess{es} {value} for {other}."
    ),
    "give": Sentences("{Seat} give{s} {other} {cards}."),
    "out": Sentences("{Seat} go{es} out and score{s} {value}."),
    "cut-off": Sentences("The game is cut off at the turn limit."),
    "forfeit": Sentences("{Seat} make{s} an illegal move and lose{s}."),
    "signal": Sentences("{Seat} signal{s} {value}."),
    # The engine reports none of these, nor "lost-race". `narration.reworded` and `Spectator` make them of its events.
    "sealed-point": Sentences("{Seat} will point at {other}."),
    "sealed-pass": Sentences("{Seat} let{s} the chance go."),
    "sealed-catch": Sentences("{Seat} spot{s} the missed UNO."),
    "sealed-claim": Sentences("{Seat} race{s} to lay {cards}."),
    "no-signal": Sentences("{Seat} give{s} no signal."),
    "linked-draw": Sentences("{Seat} {is} linked to {other}, and so draw{s} {cards}."),
    "passed-hand": Sentences("{Seat} get{s} {cards} from {other}."),
    "timed-out": Sentences("The time for {whose} Speed Play runs out."),
    # These happen at the table in the browser, outside the game.
    "hand-over": Sentences("A bot takes over {whose} seat.", callout="A bot plays for {seat}"),
    "hand-back": Sentences("{Seat} {has} the seat back from the bot.", callout="{Seat} {has} the seat back"),
}

_THIRD_PERSON = {"s": "s", "es": "es", "is": "is", "was": "was", "has": "has"}
_SECOND_PERSON = {"s": "", "es": "", "is": "are", "was": "were", "has": "have"}


def counted(number: int, thing: str) -> str:
    """As in "1 card" and "2 cards"."""
    return f"1 {thing}" if number == 1 else f"{number:,} {thing}s"


def card_ids(cards: Sequence[str | None]) -> str:
    """Cards by the names of their moves, or only their number if they were not seen."""
    return counted(len(cards), "card") if None in cards else ", ".join(map(str, cards))


def in_third_person(template: str, seat: int | None, other: int | None, /, **values: Any) -> str:
    """Fill a template in with both seats by number, even if they are the same one."""
    seats = {"Seat": f"Seat {seat}", "seat": f"seat {seat}", "Other": f"Seat {other}", "other": f"seat {other}"}
    return template.format(**seats, **_THIRD_PERSON, whose=f"seat {seat}'s", other_s="s", **values)


def for_viewer(
    template: str, seat: int | None, other: int | None, viewer: int | None, names: Sequence[str] = (), /, **values: Any
) -> str:
    """Fill a template in with the viewer as "you". The other seats go by their `names`, or without any by number."""

    def mentions(number: int) -> tuple[str, str]:
        """At the start of a sentence, and inside one."""
        if number == viewer:
            return "You", "you"
        if names:
            return names[number], names[number]
        return f"Seat {number}", f"seat {number}"

    if seat is not None:
        values |= _SECOND_PERSON if seat == viewer else _THIRD_PERSON
        values["Seat"], values["seat"] = mentions(seat)
        values["whose"] = "your" if seat == viewer else f"{values['seat']}'s"
    if other is not None:
        values["Other"], values["other"] = mentions(other)
        values["other_s"] = "" if other == viewer else "s"
        if other == seat:
            values["other"] = "yourself" if other == viewer else "themself"
    return template.format_map(values)
