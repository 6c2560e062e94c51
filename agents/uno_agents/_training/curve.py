"""The learning-curve picture."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from uno_env._files import replacing

_POINTS = 25


def draw_curve(curve: list[dict[str, Any]], path: Path) -> None:
    """Plot the lift in training games. Those are sampled, so it is a little below that of the likeliest moves."""
    figure = Figure(figsize=(7.5, 4.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    spans = [span for span in np.array_split(np.arange(len(curve)), _POINTS) if len(span)]
    millions = np.array([curve[span[-1]]["steps"] for span in spans]) / 1e6
    opponents = {name for update in curve for name in update["results"]}
    for name in sorted(opponents):
        results = np.array([update["results"].get(name, [0, 0]) for update in curve])
        games, lift_sums = np.array([results[span].sum(axis=0) for span in spans]).T
        played = games > 0
        label = f"against {name}".replace("$", r"\$")
        axes.plot(millions[played], lift_sums[played] / games[played], marker=".", label=label)
    axes.axhline(1, color="grey", linewidth=0.8, linestyle="--", label="an equal share")
    axes.set(xlabel="learner decisions (millions)", ylabel="lift in training games", title="Learning curve")
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", fontsize="small")
    with replacing(path) as partial:
        figure.savefig(partial)
