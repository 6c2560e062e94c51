"""The game in words for people: cards, events, questions and moves, with the players' names.

Language models read `narration` and `prompt` instead, which keep the names of the moves that they must answer with.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from uno_env._engine.cards import CARD_NAMES, COLOR_NAMES
from uno_env._game.describing import effect_of, face_named, turn_draw
from uno_env._game.history import Event
from uno_env._game.rules import Rules
from uno_env._game.sentences import SENTENCES, counted, for_viewer
from uno_env._game.view import TableView, team_and_signal
from uno_env._render.narration import by_sentence, reworded, seat_named

ONLOOKER = -1
"""A viewer who has no seat, and sees only what all seats see. The viewer None sees everything."""
EDITION_TITLES = {
    "party-2022": "UNO Party (2022)",
    "party-2025": "UNO Party (2025)",
    "classic": "Classic UNO",
    "star-wars": "UNO Star Wars",
    "zelda": "UNO Zelda",
    "spongebob": "UNO SpongeBob",
}
_WAITING = {
    "speed": "Speed Play: {seat} may jump in.",
    "turn": "It is {whose} turn.",
    "drawn": "{Seat} may play the card just drawn.",
    "uno": "{Seat} {is} down to one card, and may call UNO.",
    "catch": "{Other} did not call UNO, and {seat} may say so.",
    "target": "{Seat} {is} to pick a player.",
    "guess": "{Seat} {is} to guess a colour.",
    "color": "{Seat} {is} to pick the colour.",
    "penalty": "{Seat} face{s} a penalty of {penalty} cards.",
    "pile": "{Seat} hold{s} the mini-pile.",
    "point": "Point Taken: {seat} {is} to point.",
    "signal": "{Seat} {is} to signal.",
}
_ASKING = {
    "speed": "Speed Play: jump in with your own {top}, or let it go.",
    "uno": "You are down to one card: call UNO, or stay silent.",
    "catch": "{turn} did not call UNO: catch them, or say nothing.",
    "color": "Pick the colour.",
    "point": "Point Taken: pick a player to point at. Each finger costs them a card.",
    "signal": "Before your turn: signal a colour to everyone, or give no signal.",
}
SEALED = {"speed": "anyone", "catch": "anyone", "point": "everyone"}
_PASSING = {
    "speed": "let it go",
    "drawn": "keep the card",
    "uno": "stay silent",
    "catch": "say nothing",
    "penalty": "accept {penalty} cards",
    "signal": "give no signal",
}
_FACES = sorted({face_named(card) for card in CARD_NAMES if not card[-1].isdigit()}, key=len, reverse=True)
_CARD_IDS = re.compile(rf"\b(?:(?:{'|'.join(COLOR_NAMES)})-(?:\d|{'|'.join(_FACES)})|{'|'.join(_FACES)}|uno)\b")


@functools.cache
def card_words(card: str) -> str:
    """As in "red 5", "yellow Reverse" and "Wild Draw Four"."""
    return " ".join(word if word in COLOR_NAMES else word.title() for word in card.split("-"))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def cards_words(cards: Sequence[str | None]) -> str:
    """Cards by name, or only their number if they were not seen."""
    if None in cards or not cards:
        return counted(len(cards), "card")
    return listed(card_words(str(card)) for card in cards)


class Delegated(Event):
    """A choice that a bot made in a person's seat."""


class Line(NamedTuple):
    text: str
    is_own: bool
    """Whether it concerns the viewer."""


class Words(NamedTuple):
    """The viewer is "you". A name is only ever put into a sentence, so it may be any text."""

    names: tuple[str, ...]
    viewer: int | None

    @classmethod
    def of(cls, rules: Rules, viewer: int | None, names: Sequence[str] = ()) -> "Words":
        return cls(tuple(names) or tuple(f"Seat {seat}" for seat in range(rules.num_players)), viewer)

    def name(self, seat: int, you: str = "you") -> str:
        return you if seat == self.viewer else self.names[seat]

    def say(self, sentence: str, seat: int | None, other: int | None = None, /, **values: Any) -> str:
        """Fill a sentence in, with its verbs agreeing with `seat`."""
        return for_viewer(sentence, seat, other, self.viewer, self.names, **values)

    def together(self, seats: Iterable[int], you: str = "you") -> str:
        """A list of seats by name, with the viewer first."""
        return listed(self.name(seat, you) for seat in sorted(seats, key=lambda seat: seat != self.viewer))

    def sentence(self, event: Event) -> str:
        kind, seat, other, cards, value = reworded(event)
        template = SENTENCES[kind].for_people or SENTENCES[kind].text
        return self._say_of([event], template, seat, other, cards=cards_words(cards), value=value)

    def _naming_bots(self, events: Sequence[Event]) -> "Words":
        """The words for some events, in which a seat whose choice was `Delegated` goes by the name of its bot."""
        seats = {event.seat for event in events if isinstance(event, Delegated)}
        if not seats:
            return self
        names = [self.say("{whose} bot", seat) if seat in seats else name for seat, name in enumerate(self.names)]
        return Words(tuple(names), ONLOOKER if self.viewer in seats else self.viewer)

    def _say_of(
        self, events: Sequence[Event], sentence: str, seat: int | None, other: int | None, **values: Any
    ) -> str:
        """Fill in a sentence about some events, giving any bot the credit for its choices."""
        words = self._naming_bots(events)
        text = words.say(sentence, seat, other, **values)
        return text if words.viewer == self.viewer else capital(text)  # It may start with "your bot".

    def lines(self, events: Iterable[Event]) -> list[Line]:
        """The sentences for some events. Of the hands that are passed on, only the viewer's are told."""
        lines = []
        for group in by_sentence(events):
            is_own = self.viewer is not None and any(self.viewer in (event.seat, event.other) for event in group)
            first = group[0]
            if first.kind == "passed-hand" and None in first.cards and not is_own:
                continue
            text = self.sentence(first) if len(group) == 1 else self._fingers(group)
            lines.append(Line(text, is_own))
        return lines

    def tell(self, events: Iterable[Event]) -> list[str]:
        return [line.text for line in self.lines(events)]

    def _fingers(self, fingers: list[Event]) -> str:
        pointers = [finger.seat for finger in fingers if finger.seat is not None]
        who = self._naming_bots(fingers).together(pointers, "You")
        return self._say_of(fingers, "{who} point at {seat}.", fingers[0].other, None, who=who)

    def callout(self, events: Sequence[Event]) -> str | None:
        """The most striking of some events, in a few words."""
        latest = {event.kind: event for event in events}
        for kind, sentences in SENTENCES.items():
            if sentences.callout and kind in latest:
                event = latest[kind]
                return self._say_of([event], sentences.callout, event.seat, event.other)
        return None

    def team_notes(self, view: TableView, seat: int) -> list[str]:
        """A seat's team and last signal, where it has them."""
        return team_and_signal(view, seat, None if self.viewer == ONLOOKER else self.viewer)

    def ending(self, view: TableView) -> str:
        """How a game, or one round of a match, has ended."""
        if view.winner is None:
            return self.sentence(Event("cut-off" if view.offender is None else "forfeit", view.offender))
        if view.rules.rounds:
            prize = f"round {view.round} of {view.rules.rounds}"
        elif not view.rules.target_score:
            prize = "the game"
        elif view.seats[view.winner].score >= view.rules.target_score:
            prize = "the round and the match"
        else:
            prize = "the round"
        verb = "win" if len(view.winners) > 1 or view.winner == self.viewer else "wins"
        return f"{self.together(view.winners, 'You')} {verb} {prize}."

    def waiting(self, view: TableView, phase: str, asked: int | None) -> str:
        """What the table is waiting for. Nobody in particular is `asked` while a question is under seal."""
        values: dict[str, Any] = {"penalty": view.penalty}
        if asked is None:
            values |= {"seat": SEALED[phase], "is": "is"}
        return self.say(_WAITING[phase], asked, view.turn, **values)

    def question(self, view: TableView) -> str:
        """The question put to the viewer. It names only choices that are open."""
        moves = view.legal_moves
        turn = self.name(view.turn)
        can_play = any(move in CARD_NAMES for move in moves)
        match view.question:
            case "turn" if can_play:
                return "Your turn: play a card, or draw." if "draw" in moves else "Your turn: play a card."
            case "turn":
                return "Your turn: nothing fits, so draw."
            case "drawn" if can_play:
                choice = "Play it, or keep it" if "pass" in moves else "Play it"
                return f"You drew {card_words(str(view.drawn))}. {choice}."
            case "drawn":
                return f"You drew {card_words(str(view.drawn))}. It does not fit, so keep it."
            case "penalty":
                choices = ["accept them"]
                if can_play:
                    choices.append("answer with a card")
                if "challenge" in moves:
                    choices.append(f"challenge if you think {turn} had a {view.bluff_color} card")
                return f"You face {view.penalty} cards: {listed(choices, 'or')}."
            case "pile" if can_play:
                return f"The mini-pile is yours: add a {view.color} card or a wild."
            case "pile":
                return f"You have no {view.color} card or wild, so take the mini-pile."
            case "target":
                return f"{card_words(view.top)}: pick {self._wanted(view)}."
            case "guess":
                return self.say("Guess a colour that {seat} holds.", view.target)
        return _ASKING[str(view.question)].format(top=card_words(view.top), turn=turn)

    def _wanted(self, view: TableView) -> str:
        if view.top == "wild-drawn-together":
            first = "the first of two players to link"
            return first if view.target is None else self.say("a player to link with {seat}", view.target)
        return "a player to swap hands with" if _swaps(view) else "a player"

    def deed(self, move: str, view: TableView) -> str:
        """What a move does for the seat whose view this is, as in "draw a card"."""
        seat = seat_named(move)
        if seat is not None:
            return self.say("{verb} {other}", view.seat, seat, verb=_verb_for_seats(view))
        if move.startswith("color:"):
            verb = "pick" if view.question == "color" else str(view.question)
            return f"{verb} {move.removeprefix('color:')}"
        if move in CARD_NAMES:
            verb = {"speed": "jump in with", "pile": "add"}.get(str(view.question), "play")
            return f"{verb} {card_words(move)}"
        if move == "draw":
            return "take the mini-pile" if view.question == "pile" else turn_draw(view.rules)
        if move == "pass":
            return _PASSING[str(view.question)].format(penalty=view.penalty)
        return "call UNO" if move == "uno" else f"{move} {self.name(view.turn)}"

    def label(self, move: str, view: TableView) -> str:
        """For a button or a menu: a card, a colour or a player by name, and any other move by what it does."""
        seat = seat_named(move)
        if seat is not None:
            return self.name(seat, "You")
        if move in CARD_NAMES or move.startswith("color:"):
            return card_words(move.removeprefix("color:"))
        return capital(self.deed(move, view))

    def rules(self, rules: Rules, team_names: Sequence[str] = ()) -> str:
        """`rules.describe()`, with the names of the edition, the cards, the players and perhaps the teams."""
        text = rules.describe().replace(f"UNO ({rules.edition})", EDITION_TITLES[rules.edition])
        for team, name in enumerate(team_names):
            text = text.replace(f"team {team} is", f"the {name} team is")
        text = _CARD_IDS.sub(lambda found: "UNO" if found[0] == "uno" else card_words(found[0]), text)
        return re.sub(r"seats ([\d, ]+) and (\d+)", lambda found: self._team(found[0]), text)

    def _team(self, seats: str) -> str:
        return self.together(map(int, re.findall(r"\d+", seats)))


def _swaps(view: TableView) -> bool:
    return view.top.endswith("-7") or (view.top == "wild-blank" and view.rules.blank_rule == "swap-hands")


def _verb_for_seats(view: TableView) -> str:
    if view.question == "point":
        return "point at"
    if view.top == "wild-drawn-together":
        return "link"
    return "swap hands with" if _swaps(view) else "pick"


def effects_of(view: TableView) -> list[str]:
    """What each card that can be played would do, where it does anything."""
    if view.question not in ("turn", "drawn"):
        return []
    effects = {move: effect_of(move, view.rules) for move in view.legal_moves if move in CARD_NAMES}
    return [f"{capital(card_words(card))}: {effect}." for card, effect in effects.items() if effect]
