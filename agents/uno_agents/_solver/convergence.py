"""The picture of a solver's progress."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from uno_env._files import replacing

_FLOOR = 1e-12


def draw_convergence(curve: list[dict[str, Any]], name: str, path: Path) -> None:
    figure = Figure(figsize=(6, 3.6), dpi=100, layout="constrained")
    axes = figure.subplots()
    axes.loglog([one["iteration"] for one in curve], [max(one["nash_conv"], _FLOOR) for one in curve], marker=".")
    axes.set(xlabel="iterations of predictive CFR+", ylabel="NashConv", title=name.replace("$", r"\$"))
    axes.grid(alpha=0.25)
    with replacing(path) as partial:
        figure.savefig(partial)
