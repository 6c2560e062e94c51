"""The Party deck is a reconstruction and some rules are rulings. How far do the findings move under others?"""

from collusion import bloc_lift
from matplotlib.figure import Figure
from study import Row, among_copies, mean_of, plot_intervals, run, skill

from uno_env import Rules


def _colored(copies: dict[str, int]) -> dict[str, int]:
    return {f"{color}-{face}": count for color in ("red", "yellow", "green", "blue") for face, count in copies.items()}


VARIANTS = {
    "Default": Rules(),
    "2025 deck": Rules("party-2025"),
    "2025 deck with zeros": Rules("party-2025", deck=_colored({"0": 1, "draw-two": 2})),
    "4 Point Taken, not 8": Rules(deck=_colored({"point-taken": 1})),
    "16 Point Taken, not 8": Rules(deck=_colored({"point-taken": 4})),
    "8 Party wilds, not 15": Rules(deck={"wild-pile-up": 4, "wild-drawn-together": 4}),
    "24 Party wilds, not 15": Rules(deck={"wild-pile-up": 12, "wild-drawn-together": 12}),
    "Links mirror penalties only": Rules(link_mirrors="penalties"),
    "Claimants always win the race": Rules(turn_player_speed=0),
    "Turn player 4 times as fast": Rules(turn_player_speed=4),
    "Stacking": Rules(stacking=True),
}
FINDINGS = {
    "skill": "Lift of heuristic\namong casual",
    "first_seat": "Lift of seat 0,\nall heuristic",
    "turns": "Turns per game,\nall heuristic",
    "bloc_of_four": "Lift in a\nbloc of four",
}


def measure(games: int, seed: int) -> list[Row]:
    rows = []
    for variant, rules in VARIANTS.items():
        winners, turns = among_copies("heuristic", rules, games, seed)
        first_seat = mean_of(rules.num_players * (winners == 0))
        found = skill(rules, games, seed), first_seat, mean_of(turns), bloc_lift(4, rules, games, seed)
        row: Row = {"variant": variant}
        for name, estimate in zip(FINDINGS, found, strict=True):
            row |= estimate.columns(name)
        rows.append(row)
    return rows


def draw(figure: Figure, rows: list[Row]) -> None:
    for axes, (column, title) in zip(figure.subplots(1, 4, sharey=True), FINDINGS.items(), strict=True):
        plot_intervals(axes, rows, "variant", column, rows[0][column])
        axes.set_title(title, size="medium")
    figure.supxlabel("8 players, with 95% intervals. The line is the default.", size="medium")


if __name__ == "__main__":
    run("sensitivity", 64_000, measure, draw)
