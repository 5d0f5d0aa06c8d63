"""Plots. Each draws on the axes that it is given, or on new ones, and returns them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from sim import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_curve(curve: pd.DataFrame, y: str = "discounted_cost", x: str = "episode", *, ax: Axes | None = None) -> Axes:
    """A learning curve: each episode faintly, and a running mean over a twentieth of them."""
    ax = ax or _new_axes()
    ax.plot(curve[x], curve[y], color="C0", alpha=0.25, linewidth=0.8)
    ax.plot(curve[x], curve[y].rolling(max(len(curve) // 20, 1), center=True, min_periods=1).mean(), color="C0")
    ax.set(xlabel=x.replace("_", " "), ylabel=y.replace("_", " "))
    return ax


def plot_comparison(intervals: Mapping[str, Interval], label: str, *, ax: Axes | None = None) -> Axes:
    """A bar for each name, with its interval."""
    ax = ax or _new_axes()
    means, half_widths = zip(*intervals.values(), strict=True)
    bars = ax.barh(range(len(means)), means, xerr=half_widths, capsize=3)
    ax.set_yticks(range(len(means)), list(intervals), parse_math=False)
    ax.bar_label(bars, [f"{mean:.4g}" for mean in means], label_type="center", color="white")
    ax.set_xlabel(label)
    ax.invert_yaxis()
    return ax


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
