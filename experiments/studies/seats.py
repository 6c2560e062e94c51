"""What is a seat worth? Each seat's lift when every player is `heuristic`."""

from matplotlib.figure import Figure
from study import Row, among_copies, mean_of, plot_lines, run

from uno_env import Rules

TABLES = (("party-2022", 6), ("party-2022", 8), ("party-2022", 16), ("classic", 2), ("classic", 4))


def measure(games: int, seed: int) -> list[Row]:
    rows = []
    for edition, players in TABLES:
        winners, _ = among_copies("heuristic", Rules(edition, num_players=players), games, seed)
        for seat in range(players):
            lift = mean_of(players * (winners == seat))
            rows.append({"table": f"{edition}, {players} players", "seat": seat} | lift.columns("lift"))
    return rows


def draw(figure: Figure, rows: list[Row]) -> None:
    axes = figure.subplots()
    plot_lines(axes, rows, "table", "seat", "lift")
    axes.axhline(1, color="grey", linewidth=0.8)
    axes.set(xlabel="Seat (0 is on the dealer's left)", ylabel="Lift, with 95% interval", xticks=range(16))


if __name__ == "__main__":
    run("seats", 200_000, measure, draw)
