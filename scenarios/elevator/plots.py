"""Pictures of learning, and of how controllers compare."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

import analysis
import sim
from analysis.plots.drawing import image_file
from scenarios.elevator.results.means import interval
from scenarios.elevator.study import learning_curves


class Goal(NamedTuple):
    """What a controller may be judged by: the mean of a tally over all passengers."""

    tally: str
    label: str
    unit: str
    factor: float = 1.0

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})"


GOALS = {
    goal.tally: goal
    for goal in (
        Goal("squared_wait", "mean squared wait", "s²"),
        Goal("wait", "mean wait", "s"),
        Goal("system_time", "mean time in the system", "s"),
        Goal("long_waits", "share of waits over a minute", "%", 100),
    )
}
LABEL = GOALS["squared_wait"].heading


def plot_learning(curve: pd.DataFrame, goal: Goal = GOALS["squared_wait"], *, ax: Axes | None = None) -> Axes:
    """A line for each `controller`, if the curve has several."""
    tallied = curve.reindex(columns=[goal.tally, "passengers"])  # which a training with no passengers lacks
    by = ["controller"] * ("controller" in curve and curve["controller"].nunique() > 1)
    curve = curve.assign(mean=goal.factor * tallied[goal.tally] / tallied["passengers"])
    ax = analysis.plot_curve(curve, "mean", "hours", by=by, ax=ax)
    ax.set(xlabel="hours of training", ylabel=goal.heading, ylim=(0, None))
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
