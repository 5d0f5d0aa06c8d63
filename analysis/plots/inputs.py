"""Plots by which to judge the inputs that were estimated from data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from analysis.inputs.arrival_rates import HOUR, ArrivalRates
from analysis.inputs.fitting import Fits
from analysis.plots.drawing import add_legend, new_axes, set_labels
from sim import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS = 200


def plot_fit(
    fits: Fits,
    view: Literal["density", "cumulative", "quantiles"] | None = None,
    *,
    top: int = 3,
    ax: Axes | None = None,
) -> Axes:
    """The sample against its `top` fits: as a histogram, as shares at or under each value, or quantile by quantile.

    The default is the histogram, unless some values are unfinished.
    """
    view = view or ("cumulative" if fits.sample["unfinished"].any() else "density")
    if view not in ("density", "cumulative", "quantiles"):
        raise InputError(f"view must be 'density', 'cumulative' or 'quantiles', not {view!r}")
    ax, (values, shares) = ax or new_axes(), fits.cumulative()
    shown = {fit.name: fit.distribution for fit in map(fits.__getitem__, range(min(top, len(fits))))}
    if view == "quantiles":
        tail = np.log(len(fits.sample))
        wanted = shares[-1] / (1 + np.exp(np.linspace(tail, -tail, min(POINTS, len(fits.sample)))))
        seen = values[np.searchsorted(shares, wanted)]
        lines = {name: ax.plot(seen, own.quantile(wanted), ".", markersize=4)[0] for name, own in shown.items()}
        ax.axline((seen[0], seen[0]), slope=1, color="black", linewidth=0.8)
        add_legend(ax, lines)
        return set_labels(ax, f"{fits.label}, in the sample", "the same quantile of the fit")
    edges = _edges(values, np.quantile(fits.sample["value"], 0.995), len(fits.sample))
    across = np.linspace(edges[0], edges[-1], POINTS) if view == "cumulative" else edges
    seen = np.r_[0.0, shares][np.searchsorted(values, across, "right")]
    if view == "cumulative":
        lines = {"sample": ax.step(across, seen, where="post", color="black", linewidth=1)[0]}
        lines |= {name: ax.plot(across, own.cdf(across))[0] for name, own in shown.items()}
    else:
        lines = {"sample": ax.stairs(np.diff(seen), edges, fill=True, color="0.8")}  # type: ignore[dict-item]
        middles = (edges[1:] + edges[:-1]) / 2
        lines |= {name: ax.plot(middles, np.diff(own.cdf(edges)))[0] for name, own in shown.items()}
    add_legend(ax, lines)
    return set_labels(ax, fits.label, "share at or under" if view == "cumulative" else "share")


def plot_arrival_rates(rates: ArrivalRates, *, ax: Axes | None = None) -> Axes:
    """The rate through the day, with its 95% band, and a line for each weekday."""
    ax, lines = ax or new_axes(), {}
    for colour, (day, rows) in enumerate(rates.table.groupby("day", observed=True)):
        if rows["count"].any():
            edges = np.r_[rows["hour"], rows["hour"].iloc[-1] + rates.period / HOUR]
            ax.stairs(rows["high"], edges, baseline=rows["low"].fillna(0), fill=True, color=f"C{colour}", alpha=0.12)
            lines[str(day)] = ax.stairs(rows["rate"], edges, color=f"C{colour}", linewidth=1.5)
    add_legend(ax, lines)
    ax.set_xticks(range(0, 25, 3))
    return set_labels(ax, "hour of the day", "arrivals an hour")


def _edges(values: np.ndarray, high: float, count: int) -> np.ndarray:
    """Each class spans a whole number of the steps that the values were rounded to."""
    step, span = np.diff(values).min(), max(high, values[1]) - values[0]
    width = step * np.ceil(span / np.clip(np.sqrt(count), 8, 50) / step)
    return values[0] - step / 2 + width * np.arange(span // width + 2)
