"""The picture of a solver's progress."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from uno_env._files import replacing

_FLOOR = 1e-12  # A logarithmic axis cannot show zero.


def draw_convergence(curve: list[dict[str, Any]], name: str, path: Path) -> None:
    """Save a plot of NashConv against iterations."""
    figure = Figure(figsize=(6, 3.6), dpi=100, layout="constrained")
    axes = figure.subplots()
    iterations = [point["iteration"] for point in curve]
    nash_convs = [max(point["nash_conv"], _FLOOR) for point in curve]
    axes.loglog(iterations, nash_convs, marker=".")
    axes.set(xlabel="iterations of predictive CFR+", ylabel="NashConv", title=name.replace("$", r"\$"))
    axes.grid(alpha=0.25)
    with replacing(path) as partial:
        figure.savefig(partial)
