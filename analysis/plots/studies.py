"""Plots of what `sim.sensitivity` found."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from analysis.plots.drawing import add_legend, new_axes, set_labels, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_INPUTS = 20


def plot_sensitivity(result: sim.Sensitivity, *, ax: Axes | None = None) -> Axes:
    """A tornado, with a bar from the base to each end of each input; or else the Sobol indices."""
    table = result.table.head(MOST_INPUTS)
    ax, places = ax or new_axes(6.0, 1.4 + 0.4 * len(table)), np.arange(len(table))
    is_sobol, bars = result.method == "sobol", dict[str, Any]()
    names = {"first_order": "alone", "total": "with interactions"} if is_sobol else {"at_low": "low", "at_high": "high"}
    origin = 0.0 if is_sobol else result.mean.mean
    for offset, (column, name) in zip((-0.19, 0.19), names.items(), strict=True):
        errors: Any = {"xerr": table[f"{column}_half_width"].fillna(0), "error_kw": {"linewidth": 0.8}}
        bars[name] = ax.barh(places + offset, table[column] - origin, 0.38, left=origin, **errors)
    labels = table["input"] if is_sobol else table["input"] + ": " + table["low"] + " to " + table["high"]
    ax.set_yticks(places, short_names(labels, 30, 2), parse_math=False)
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.axvline(origin, color="black", linewidth=0.8)
    ax.use_sticky_edges = is_sobol
    add_legend(ax, bars)
    return set_labels(ax, f"share of the variance of {result.measure}" if is_sobol else result.measure, "")
