"""The game in words for people: cards, events, questions and moves, with the players' names.

Language models read `narration` and `prompt` instead, which keep the names of the moves that they must answer with.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from uno_env._engine.cards import CARD_NAMES, COLOR_NAMES
from uno_env._game.describing import effect_of, face_named
from uno_env._game.history import Event
from uno_env._game.rules import Rules
from uno_env._game.view import TableView, company_of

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
_VERBS = {"s": ("s", ""), "es": ("es", ""), "is": ("is", "are"), "was": ("was", "were"), "has": ("has", "have")}
_EVENTS = {
    "round": "{Seat} deal{s}.",
    "hand": "{Seat} now hold{s} {cards}.",
    "turn-up": "Turned up: {cards}.",
    "return": "Shuffled back into the draw pile: {cards}.",
    "reshuffle": "The discards are shuffled into a new draw pile.",
    "play": "{Seat} play{s} {cards}.",
    "speed-play": "{Seat} jump{s} in with {cards}.",
    "wrong-claim": "{Seat} wrongly claim{s} a Speed Play with {cards}, and take{s} it back.",
    "draw": "{Seat} draw{s} {cards}.",
    "forced-draw": "{Seat} {has} to draw {cards}.",
    "linked-draw": "{Seat} {is} linked to {other}, and so draw{s} {cards}.",
    "no-card": "There is no card left to draw.",
    "keep": "{Seat} keep{s} the card.",
    "skip": "{Seat} lose{s} the turn.",
    "uno": "{Seat} call{s} UNO.",
    "silence": "{Seat} {is} down to one card and say{s} nothing.",
    "catch": "{Seat} catch{es} {other}.",
    "color": "{Seat} make{s} {value} the colour.",
    "accept": "{Seat} accept{s} the penalty.",
    "challenge": "{Seat} challenge{s} {other}.",
    "show": "{Seat} show{s} {other} a hand of {cards}.",
    "guilty": "{Seat} {was} bluffing.",
    "innocent": "{Seat} {was} not bluffing.",
    "point": "{Seat} point{s} at {other}.",
    "target": "{Seat} pick{s} {other}.",
    "link": "{Seat} and {other} are linked: when one has to draw, so does the other.",
    "unlink": "The link ends.",
    "guess": "{Seat} guess{es} {value} for {other}.",
    "give": "{Seat} give{s} {other} {cards}.",
    "pile-start": "The mini-pile starts with {cards}.",
    "pile-add": "{Seat} add{s} {cards} to the mini-pile.",
    "pile-take": "{Seat} take{s} the mini-pile: {cards}.",
    "out": "{Seat} go{es} out and score{s} {value}.",
    "cut-off": "The game is cut off at the turn limit.",
    "forfeit": "{Seat} make{s} an illegal move and lose{s}.",
    "signal": "{Seat} signal{s} {value}.",
    "swap": "{Seat} swap{s} hands with {other}.",
    "rotate": "Every hand is passed on to the next player.",
}
_SEALED_ANSWERS = {"pass": "{Seat} let{s} the chance go.", "catch": "{Seat} spot{s} the missed UNO."}
_CALLOUTS = {
    "challenge": "{Seat} challenge{s}!",
    "catch": "{Other} did not call UNO!",
    "speed-play": "Speed Play by {seat}!",
    "uno": "{Seat} call{s} UNO!",
    "wrong-claim": "Wrong claim by {seat}!",
    "point": "The fingers go up",
    "link": "{Seat} and {other} are linked!",
    "swap": "{Seat} and {other} swap hands!",
    "rotate": "Every hand moves on!",
    "pile-take": "{Seat} take{s} the mini-pile",
    "pile-start": "Pile Up!",
}
_WAITING = {
    "speed": "Speed Play: {seat} may jump in.",
    "turn": "It is {own} turn.",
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


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def cards_words(cards: Sequence[str | None]) -> str:
    return counted(len(cards), "card") if None in cards or not cards else listed(map(card_words, map(str, cards)))


def seat_named(move: str) -> int | None:
    return int(move.removeprefix("seat:")) if move.startswith("seat:") else None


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
        if seat is not None:
            is_you = seat == self.viewer
            values |= {verb: forms[is_you] for verb, forms in _VERBS.items()}
            values |= {"Seat": self.name(seat, "You"), "seat": self.name(seat)}
            values["own"] = "your" if is_you else f"{self.names[seat]}'s"
        if other is not None:
            oneself = "yourself" if other == self.viewer else "themself"
            values |= {"Other": self.name(other, "You"), "other": oneself if other == seat else self.name(other)}
        return sentence.format_map(values)

    def together(self, seats: Iterable[int], you: str = "you") -> str:
        """The viewer comes first."""
        return listed(self.name(seat, you) for seat in sorted(seats, key=lambda seat: seat != self.viewer))

    def sentence(self, event: Event) -> str:
        kind, seat, other, cards, value = event
        if kind == "answer":
            if (other := seat_named(str(value))) is not None:
                return self.say("{Seat} will point at {other}.", seat, other)
            racing = "{Seat} race{s} to lay {card}."
            return self.say(_SEALED_ANSWERS.get(str(value), racing), seat, card=card_words(str(value)))
        sentence = "{Seat} give{s} no signal." if value == "pass" else _EVENTS[kind]
        return self.say(sentence, seat, other, cards=cards_words(cards), value=value)

    def tell(self, events: Iterable[Event]) -> list[str]:
        """One sentence per event, but one for all the fingers at a seat, and none for hands dealt face down."""
        sentences: list[str] = []
        for (kind, face_down), run in itertools.groupby(events, lambda event: (event.kind, None in event.cards)):
            if kind == "point":
                sentences += self._fingers(list(run))
            elif not (kind == "hand" and face_down):
                sentences += map(self.sentence, run)
        return sentences

    def _fingers(self, events: list[Event]) -> Iterable[str]:
        for target in dict.fromkeys(event.other for event in events):
            first, *others = fingers = [event for event in events if event.other == target]
            who = self.together((event.seat for event in fingers if event.seat is not None), "You")
            yield self.say("{who} point at {seat}.", target, who=who) if others else self.sentence(first)

    def callout(self, events: Sequence[Event]) -> str | None:
        """The most striking of some events, in a few words."""
        found = {event.kind: event for event in events}
        kind = next((kind for kind in _CALLOUTS if kind in found), None)
        return None if kind is None else self.say(_CALLOUTS[kind], found[kind].seat, found[kind].other)

    def company(self, view: TableView, seat: int) -> list[str]:
        return company_of(view, seat, None if self.viewer == ONLOOKER else self.viewer)

    def ending(self, view: TableView) -> str:
        """Of a game, or of one round of a match."""
        if view.winner is None:
            return self.sentence(Event("cut-off" if view.offender is None else "forfeit", view.offender))
        target, score = view.rules.target_score, view.seats[view.winner].score
        prize = "the game" if not target else "the round and the match" if score >= target else "the round"
        is_plural = len(view.winners) > 1 or view.winner == self.viewer
        return f"{self.together(view.winners, 'You')} win{'s' * (not is_plural)} {prize}."

    def waiting(self, view: TableView, phase: str, asked: int | None) -> str:
        """What the table is waiting for. Nobody in particular is `asked` while a question is under seal."""
        values = {"penalty": view.penalty} | ({"seat": SEALED[phase], "is": "is"} if asked is None else {})
        return self.say(_WAITING[phase], asked, view.turn, **values)

    def question(self, view: TableView) -> str:
        """The viewer's own. It names only choices that are open."""
        moves, turn = view.legal_moves, self.name(view.turn)
        can_play = any(move in CARD_NAMES for move in moves)
        match view.question:
            case "turn" if can_play:
                return f"Your turn: play a card{', or draw' * ('draw' in moves)}."
            case "turn":
                return "Your turn: nothing fits, so draw."
            case "drawn":
                choice = f"Play it{', or keep it' * ('pass' in moves)}" if can_play else "It does not fit, so keep it"
                return f"You drew {card_words(str(view.drawn))}. {choice}."
            case "penalty":
                choices = ["accept them", *["answer with a card"] * can_play]
                choices += [f"challenge if you think {turn} had a {view.bluff_color} card"] * ("challenge" in moves)
                return f"You face {view.penalty} cards: {listed(choices, 'or')}."
            case "pile" if can_play:
                return f"The mini-pile is yours: add a {view.color} card or a wild."
            case "pile":
                return f"You have no {view.color} card or wild, so take the mini-pile."
            case "target":
                return f"{card_words(view.top)}: pick {self._wanted(view)}."
            case "guess":
                return self.say("Guess a colour that {seat} holds.", view.target)
        return {
            "speed": f"Speed Play: jump in with your own {card_words(view.top)}, or let it go.",
            "uno": "You are down to one card: call UNO, or stay silent.",
            "catch": f"{turn} did not call UNO: catch them, or say nothing.",
            "color": "Pick the colour.",
            "point": "Point Taken: pick a player to point at. Each finger costs them a card.",
            "signal": "Before your turn: signal a colour to everyone, or give no signal.",
        }[str(view.question)]

    def _wanted(self, view: TableView) -> str:
        if view.top == "wild-drawn-together":
            first = "the first of two players to link"
            return first if view.target is None else self.say("a player to link with {seat}", view.target)
        return "a player to swap hands with" if _swaps(view) else "a player"

    def deed(self, move: str, view: TableView) -> str:
        """What a move does for the seat whose view this is, as in "draw a card"."""
        if (seat := seat_named(move)) is not None:
            verb = "link" if view.top == "wild-drawn-together" else "swap hands with" if _swaps(view) else "pick"
            return self.say("{verb} {other}", view.seat, seat, verb="point at" if view.question == "point" else verb)
        if move.startswith("color:"):
            return f"{'pick' if view.question == 'color' else view.question} {move.removeprefix('color:')}"
        if move in CARD_NAMES:
            verb = {"speed": "jump in with", "pile": "add"}.get(str(view.question), "play")
            return f"{verb} {card_words(move)}"
        if move == "draw":
            drawing = "draw until a card fits" if view.rules.draw_until_playable else "draw a card"
            return "take the mini-pile" if view.question == "pile" else drawing
        if move == "pass":
            return _PASSING[str(view.question)].format(penalty=view.penalty)
        return "call UNO" if move == "uno" else f"{move} {self.name(view.turn)}"

    def label(self, move: str, view: TableView) -> str:
        """For a button or a menu: a card, a colour or a player by name, and any other move by what it does."""
        if (seat := seat_named(move)) is not None:
            return self.name(seat, "You")
        if move in CARD_NAMES or move.startswith("color:"):
            return card_words(move.removeprefix("color:"))
        return capital(self.deed(move, view))

    def rules(self, rules: Rules) -> str:
        text = rules.describe().replace(f"UNO ({rules.edition})", EDITION_TITLES[rules.edition])
        text = _CARD_IDS.sub(lambda found: "UNO" if found[0] == "uno" else card_words(found[0]), text)
        return re.sub(r"seats ([\d, ]+) and (\d+)", lambda found: self._team(found[0]), text)

    def _team(self, seats: str) -> str:
        return self.together(map(int, re.findall(r"\d+", seats)))


def _swaps(view: TableView) -> bool:
    return view.top.endswith("-7") or (view.top == "wild-blank" and view.rules.blank_rule == "swap-hands")


def effects_of(view: TableView) -> list[str]:
    """What each card that can be played would do, where it does anything."""
    cards = [move for move in view.legal_moves if move in CARD_NAMES and view.question in ("turn", "drawn")]
    return [f"{capital(card_words(card))}: {effect}." for card in cards if (effect := effect_of(card, view.rules))]
