"""Does a Party mechanic add skill or luck? The lift of `heuristic` among `casual` with it and without it."""

from collections.abc import Iterable

from matplotlib.figure import Figure
from study import Row, plot_intervals, run, skill

from uno_env import Rules

CARDS = {"Point Taken": "point-taken", "Pile Up": "wild-pile-up", "Drawn Together": "wild-drawn-together"}
MECHANICS = ("Speed Play", *CARDS)


def party_with(mechanics: Iterable[str]) -> Rules:
    kept = set(mechanics)
    dropped = tuple(card for mechanic, card in CARDS.items() if mechanic not in kept)
    deck = {name: 0 for name in Rules().cards() if name.endswith(dropped)}
    return Rules(deck=deck, speed_play="holders" if "Speed Play" in kept else "off")


def measure(games: int, seed: int) -> list[Row]:
    """Every variant has its own seed, so that two of them are independent."""
    every, none = skill(party_with(MECHANICS), games, seed), skill(party_with(()), games, seed + 1)
    pairs = {"All four": (every, none)}
    for index, mechanic in enumerate(MECHANICS):
        without = skill(party_with(set(MECHANICS) - {mechanic}), games, seed + 2 + 2 * index)
        pairs[mechanic] = skill(party_with([mechanic]), games, seed + 3 + 2 * index), without
    return [
        {"mechanic": mechanic}
        | alone.columns("lift_with_it_alone")
        | without.columns("lift_without_it")
        | alone.minus(none).columns("added_first")
        | every.minus(without).columns("added_last")
        for mechanic, (alone, without) in pairs.items()
    ]


def draw(figure: Figure, rows: list[Row]) -> None:
    figure.set_figheight(3)
    titles = {"added_first": "Added to a game with none of the others", "added_last": "Added to the other three"}
    for axes, (column, title) in zip(figure.subplots(1, 2, sharex=True, sharey=True), titles.items(), strict=True):
        plot_intervals(axes, rows, "mechanic", column, 0)
        axes.set_title(title)
    figure.supxlabel("Change in the lift of heuristic among casual, 8 players, with 95% interval", size="medium")


if __name__ == "__main__":
    run("mechanics", 200_000, measure, draw)
