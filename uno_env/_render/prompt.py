"""A seat's question as chat messages. They are made from that seat's view and history alone."""

from uno_env._game.describing import effect_of, team_of
from uno_env._game.game import Game
from uno_env._game.view import TableView, text_of
from uno_env._render.narration import tell

Messages = list[dict[str, str]]
HOW_TO_ANSWER = 'End your reply with a line that has only "Move: " and one legal move.'
_MOST_SENTENCES = 40
_PASSING = {
    "speed": "let the chance go",
    "drawn": "keep the card and end your turn",
    "uno": "stay silent",
    "catch": "say nothing",
    "penalty": "accept, and draw {penalty}",
    "signal": "give no signal",
}


def meaning_of(move: str, view: TableView) -> str:
    """What a legal move does now."""
    kind, _, named = move.partition(":")
    if kind == "seat":
        verb = "point at" if view.question == "point" else "pick"
        size = view.seats[int(named)].hand_size
        if int(named) == view.seat:
            return f"{verb} yourself"
        partner = ", your partner" * (int(named) in team_of(view.seat, view.rules))
        return f"{verb} seat {named}{partner}, who has {size} card{'s' * (size != 1)}"
    if kind == "color":
        return f"{view.question} {named}" if view.question in ("guess", "signal") else f"make {named} the colour"
    drawing = "draw until a card fits" if view.rules.draw_until_playable else "draw a card"
    words = {
        "draw": "take the mini-pile" if view.question == "pile" else drawing,
        "pass": _PASSING.get(str(view.question), "").format(penalty=view.penalty),
        "challenge": f"say that seat {view.turn} held {view.bluff_color}",
        "uno": "call UNO",
        "catch": f"make seat {view.turn} draw {view.rules.uno_penalty}",
    }
    cards = {"speed": "race to lay it", "pile": "add it to the mini-pile", "penalty": "play it, and draw nothing"}
    effect = effect_of(move, view.rules)
    return words.get(move) or cards.get(str(view.question)) or "play it" + (f"; {effect}" if effect else "")


def prompt_of(game: Game, told: int = 0, seat: int | None = None) -> Messages:
    """For the seat asked, or any `seat` at the end. It has been `told` the first events of its history before."""
    view = game._view(game._asked if seat is None else seat)
    moves = [f"- {move}: {meaning_of(move, view)}" for move in view.legal_moves]
    sentences = tell(game.history(view.seat)[told:], view.seat)
    heading = "Since your last choice" if told else "What has happened"
    heading += " (only the end of it)" * (len(sentences) > _MOST_SENTENCES)
    parts = [
        *[f"{heading}: {' '.join(sentences[-_MOST_SENTENCES:])}"] * bool(sentences),
        text_of(view._replace(legal_moves=[])),
        *["\n".join(["Legal moves:", *moves]), HOW_TO_ANSWER] * bool(moves),
    ]
    system = f"You are playing a card game, and want to win it.\n\n{game.rules.describe()}"
    return [{"role": "system", "content": system}, {"role": "user", "content": "\n\n".join(parts)}]
