"""Colour in place of lines, for more combinations than a legend can tell apart."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.plots.drawing import label_of, new_axes, number_text, set_labels, short_names, value_text
from analysis.stats.columns import listed, numbers_of, tidy
from analysis.stats.grouping import grouped, groups_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_WRITTEN, MOST_TICKS, WINDOWS = (8, 14), 12, 200


def plot_heat_map(
    summary: pd.DataFrame,
    x: str,
    y: str,
    measure: str = "cost",
    *,
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean of `measure` for each pair of values of two factors. `limits` are the ends of the colour scale."""
    summary = tidy(summary)
    listed(summary, [x, y])
    values = pd.Series(numbers_of(summary, measure), summary.index)
    means = values.groupby([summary[y], summary[x]], observed=True).mean().unstack()
    ax = ax or new_axes(6, float(np.clip(1.6 + 0.38 * len(means), 2.8, 6)))
    image = _paint(ax, means.to_numpy(), measure, limits=limits)
    for axis, names, width in (ax.xaxis, means.columns, 50 // len(means.columns[:8])), (ax.yaxis, means.index, 16):
        every = slice(None, None, -(-len(names) // MOST_TICKS))
        axis.set_ticks(range(len(names))[every], short_names(map(value_text, names[every]), width), parse_math=False)
    if means.shape[1] <= MOST_WRITTEN[0] and len(means) <= MOST_WRITTEN[1]:
        for (row, column), mean in np.ndenumerate(means.to_numpy()):
            colour = "white" if np.isfinite(mean) and image.norm(mean) > 0.6 else "black"
            ax.text(column, row, number_text(mean), ha="center", va="center", fontsize="small", color=colour)
    return set_labels(ax, x, y)


def plot_levels_by_colour(steps: pd.DataFrame, until: float, *, ax: Axes | None = None) -> Axes:
    """What `levels` gave, with a row for each combination: the mean over its replications, through time."""
    times, names, rows = np.linspace(0, until, WINDOWS), [], []
    factors = groups_of(steps, None)
    for labels, own in grouped(steps.sort_values(factors, kind="stable"), factors):
        runs = [(run["time"], run["level"].to_numpy()) for _, run in own.groupby("replication")]
        rows.append(np.mean([level[np.searchsorted(at, times, "right") - 1] for at, level in runs], axis=0))
        names.append(label_of(labels))
    ax = ax or new_axes(6, 1.2 + 0.16 * len(rows))
    _paint(ax, np.array(rows), "level", extent=(0, until or 1, -0.5, len(rows) - 0.5))
    ax.set_yticks(range(len(rows)), short_names(names, 40, 1), fontsize="small", parse_math=False)
    ax.invert_yaxis()
    return set_labels(ax, "time", "")


def _paint(ax: Axes, values: np.ndarray, label: str, limits: Any = None, **options: Any) -> Any:
    image = ax.imshow(values, "YlGnBu", aspect="auto", origin="lower", interpolation="nearest", **options)
    image.set_clim(limits)
    ax.figure.colorbar(image, ax=ax, aspect=max(20, len(values))).set_label(label.replace("_", " "), parse_math=False)
    return image
