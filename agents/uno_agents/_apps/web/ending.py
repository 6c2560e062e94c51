"""The screen at the end of a game. It turns every hand face up, so it is only for a game that is over."""

from collections.abc import Sequence
from typing import Any

from uno_env import Game
from uno_env._game.sentences import counted
from uno_env._render.scene import Scene
from uno_env._render.words import ONLOOKER


def _rounds_won(game: Game) -> list[int]:
    """Return the rounds that each seat's team has won. They are all 0 unless the rules set a number of rounds."""
    teams = game.rules.num_teams
    winning_teams = [winner % teams for winner in game.round_winners]
    return [winning_teams.count(seat % teams) for seat in range(game.rules.num_players)]


def _verdict(game: Game, scene: Scene) -> tuple[Sequence[int], str]:
    """Return the winners, and the sentence that names them."""
    rounds_won = _rounds_won(game)
    most = max(rounds_won)
    if not most:
        return scene.view.winners, scene.status
    winners = [seat for seat, rounds in enumerate(rounds_won) if rounds == most]
    verb = "win" if len(winners) > 1 or scene.viewer in winners else "wins"
    return winners, f"{scene.words.together(winners, 'You')} {verb} the most rounds: {most} of {game.rules.rounds}."


def _outcome(winners: Sequence[int], viewer: int | None) -> str:
    if not winners or viewer == ONLOOKER:
        return "neither"
    return "won" if viewer in winners else "lost"


def _remark(scene: Scene) -> str:
    view = scene.view
    sentences = []
    if view.winner is not None:
        sentences.append(scene.words.say("{Seat} ran out of cards first.", view.winner))
    if view.hand:
        sentences.append(f"You were left with {counted(len(view.hand), 'card')}.")
    return " ".join(sentences)


def _totals(game: Game, scene: Scene) -> list[tuple[int, str]]:
    """Return what each seat has gained over several rounds, as a number and in words."""
    if game.rules.rounds:
        return [(rounds, counted(rounds, "round")) for rounds in _rounds_won(game)]
    if game.rules.target_score:
        return [(seat.score, counted(seat.score, "point")) for seat in scene.view.seats]
    return [(0, "")] * game.rules.num_players


def ending_of(game: Game, scene: Scene) -> dict[str, Any]:
    """Return who won, whether that is the viewer, and every seat's last hand, with the best placed first."""
    assert game.seat is None
    winners, headline = _verdict(game, scene)
    hands = game.position()["hands"]
    totals = _totals(game, scene)
    ranking = sorted(range(len(hands)), key=lambda seat: (seat not in winners, -totals[seat][0], len(hands[seat])))
    return {
        "outcome": _outcome(winners, scene.viewer),
        "headline": headline,
        "remark": _remark(scene),
        "winners": list(winners),
        "standings": [{"seat": seat, "hand": hands[seat], "total": totals[seat][1]} for seat in ranking],
    }
