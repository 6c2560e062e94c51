"""A seat's question as chat messages. They are made from that seat's view and history alone."""

from uno_env._game.describing import effect_of, team_of, turn_draw
from uno_env._game.game import Game
from uno_env._game.sentences import counted
from uno_env._game.view import TableView, text_of
from uno_env._render.narration import seat_named, tell

Messages = list[dict[str, str]]
HOW_TO_ANSWER = 'End your reply with a line that has only "Move: " and one legal move.'
_MOST_SENTENCES = 40
# What passing and playing a card mean, by the question.
_PASSING = {
    "speed": "let the chance go",
    "drawn": "keep the card and end your turn",
    "uno": "stay silent",
    "catch": "say nothing",
    "penalty": "accept, and draw {penalty}",
    "signal": "give no signal",
}
_PLAYING = {"speed": "race to lay it", "pile": "add it to the mini-pile", "penalty": "play it, and draw nothing"}


def _meaning_of_seat(seat: int, view: TableView) -> str:
    verb = "point at" if view.question == "point" else "pick"
    if seat == view.seat:
        return f"{verb} yourself"
    partner = ", your partner" if seat in team_of(view.seat, view.rules) else ""
    return f"{verb} seat {seat}{partner}, who has {counted(view.seats[seat].hand_size, 'card')}"


def _meaning_of_card(card: str, view: TableView) -> str:
    if view.question in _PLAYING:
        return _PLAYING[view.question]
    effect = effect_of(card, view.rules)
    return f"play it; {effect}" if effect else "play it"


def meaning_of(move: str, view: TableView) -> str:
    """What a legal move does now."""
    seat = seat_named(move)
    if seat is not None:
        return _meaning_of_seat(seat, view)
    if move.startswith("color:"):
        color = move.removeprefix("color:")
        return f"{view.question} {color}" if view.question in ("guess", "signal") else f"make {color} the colour"
    match move:
        case "draw":
            return "take the mini-pile" if view.question == "pile" else turn_draw(view.rules)
        case "pass":
            return _PASSING[str(view.question)].format(penalty=view.penalty)
        case "challenge":
            return f"say that seat {view.turn} held {view.bluff_color}"
        case "uno":
            return "call UNO"
        case "catch":
            return f"make seat {view.turn} draw {view.rules.uno_penalty}"
    return _meaning_of_card(move, view)


def prompt_of(game: Game, told: int = 0, seat: int | None = None) -> Messages:
    """The messages for the seat asked, or for any `seat` at the end, leaving out the first `told` events."""
    view = game._view(game._asked if seat is None else seat)
    parts = []
    sentences = tell(game.history(view.seat)[told:], view.seat)
    if sentences:
        heading = "Since your last choice" if told else "What has happened"
        if len(sentences) > _MOST_SENTENCES:
            heading += " (only the end of it)"
        parts.append(f"{heading}: {' '.join(sentences[-_MOST_SENTENCES:])}")
    parts.append(text_of(view._replace(legal_moves=[])))
    if view.legal_moves:
        moves = [f"- {move}: {meaning_of(move, view)}" for move in view.legal_moves]
        parts.append("\n".join(["Legal moves:", *moves]))
        parts.append(HOW_TO_ANSWER)
    system = f"You are playing a card game, and want to win it.\n\n{game.rules.describe()}"
    return [{"role": "system", "content": system}, {"role": "user", "content": "\n\n".join(parts)}]
