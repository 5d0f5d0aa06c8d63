"""The designs that `sim.optimise` tried, and how its search went."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.plots.drawing import add_legend, new_axes, set_labels, short_names, value_text
from analysis.stats.columns import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STYLES: dict[str, dict[str, Any]] = {
    "breaks a limit": {"marker": "x", "color": "0.65", "markersize": 4},
    "worse": {"marker": "o", "color": "C0", "markersize": 4, "alpha": 0.6},
    "passed over": {"marker": ".", "color": "0.6"},
    "tied": {"marker": "D", "color": "C1", "markersize": 5},
    "best": {"marker": "*", "color": "C3", "markersize": 14},
}


def plot_designs(
    designs: pd.DataFrame, x: str, y: str = "cost", *, limits: tuple[Any, Any] = (None, None), ax: Axes | None = None
) -> Axes:
    """A point for each of an optimisation's `designs`, marked by its status. `limits` are those on `x`."""
    listed(designs, [x, y, "status"])
    ax, lines, across = ax or new_axes(), {}, designs[x]
    if across.dtype.kind not in "if":
        codes, names = pd.factorize(across, sort=True)
        across = pd.Series(codes, designs.index)
        ax.set_xticks(
            range(len(names)), short_names(map(value_text, names), max(60 // len(names), 6)), parse_math=False
        )
    elif across.dtype.kind == "i":
        ax.locator_params("x", integer=True)
    for status, style in STYLES.items():
        if (own := designs["status"] == status).any():
            (lines[status],) = ax.plot(across[own], designs[y][own], linestyle="", **style)
    for limit in limits:
        if limit is not None:
            ax.axvline(limit, color="black", linewidth=0.8)
    add_legend(ax, dict(reversed(lines.items())))
    return set_labels(ax, x, y)


def plot_search(history: pd.DataFrame, y: str, replications: int, *, ax: Axes | None = None) -> Axes:
    """An optimisation's `history` of leaders, up to the end of its `replications`."""
    ax, edges = ax or new_axes(), np.r_[history["replications"], replications]
    means, half_widths = history[y], history[f"{y}_half_width"].fillna(0)
    ax.stairs(means + half_widths, edges, baseline=means - half_widths, fill=True, alpha=0.3, color="C0")
    ax.stairs(means, edges, baseline=None, linewidth=1.5, color="C0")
    ax.use_sticky_edges = False
    return set_labels(ax, "replications so far", y)


def plot_profile(designs: pd.DataFrame, parts: list[str], name: str, *, ax: Axes | None = None) -> Axes:
    """The items of a parameter that is a list, in the best design and in those that are tied with it."""
    ax, edges = ax or new_axes(), np.arange(len(parts) + 1) - 0.5
    lines: dict[str, Any] = {"best": ax.stairs(designs[parts].iloc[0], edges, fill=True, color="#9cc3e4")}
    for values in designs[designs["status"] == "tied"][parts].to_numpy():
        (lines["tied"],) = ax.plot(values, linestyle="", alpha=0.6, **STYLES["tied"])
    ax.locator_params("x", integer=True)
    add_legend(ax, lines)
    return set_labels(ax, "place in the list", name)
