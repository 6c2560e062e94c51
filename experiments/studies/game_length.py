"""How long is a game? Turns against table size, in all and for each player."""

from matplotlib.figure import Figure
from study import Row, among_copies, mean_of, plot_lines, run

from uno_env import Rules

SIZES = {"party-2022": (2, 3, 4, 6, 8, 10, 12, 14, 16), "classic": (2, 3, 4, 6, 8, 10)}


def measure(games: int, seed: int) -> list[Row]:
    rows = []
    for edition, sizes in SIZES.items():
        for name in ("casual", "heuristic"):
            for players in sizes:
                winners, turns = among_copies(name, Rules(edition, num_players=players), games, seed)
                lengths = mean_of(turns).columns("turns") | mean_of(turns / players).columns("turns_each")
                setting = {"table": f"{edition}, all {name}", "players": players}
                rows.append(setting | lengths | {"cut_off": int((winners < 0).sum())})
    return rows


def draw(figure: Figure, rows: list[Row]) -> None:
    whole, each = figure.subplots(1, 2)
    for axes, column, label in ((whole, "turns", "Turns per game"), (each, "turns_each", "Turns per player")):
        plot_lines(axes, rows, "table", "players", column)
        axes.set(xlabel="Players", ylabel=f"{label}, with 95% interval", ylim=(0, None))


if __name__ == "__main__":
    run("game_length", 10_000, measure, draw)
