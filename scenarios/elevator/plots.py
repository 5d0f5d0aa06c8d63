"""Pictures of learning, and of how controllers compare."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

import analysis
import sim
from analysis.plots.drawing import image_file
from scenarios.elevator.results.means import interval
from scenarios.elevator.study import learning_curves

LABEL = "mean squared wait (s²)"


def plot_learning(curve: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """A line for each `controller`, if the curve has several."""
    tallied = curve.reindex(columns=["squared_wait", "passengers"])  # which a training with no passengers lacks
    by = ["controller"] * ("controller" in curve and curve["controller"].nunique() > 1)
    curve = curve.assign(mean=tallied["squared_wait"] / tallied["passengers"])
    ax = analysis.plot_curve(curve, "mean", "hours", by=by, ax=ax)
    ax.set(xlabel="hours of training", ylabel=LABEL, ylim=(0, None))
    return ax


def save_picture(results: Mapping[str, sim.Runs], path: Path) -> None:
    """The squared waits, beside the learning curve of each controller that came from a training folder."""
    curves = learning_curves(list(results))
    with image_file(path, 5.5 * (1 + len(curves)), 4) as figure:
        *learning, fresh = figure.subplots(1, 1 + len(curves), squeeze=False)[0]
        for ax, (name, curve) in zip(learning, curves.items(), strict=True):
            plot_learning(curve, ax=ax).set_title(f"{name}, while exploring", parse_math=False)
        waits = {name: interval(runs.columns, "mean_squared_wait") for name, runs in results.items()}
        analysis.plot_comparison(waits, LABEL, ax=fresh).set_title("On fresh traffic, with 95% intervals")
