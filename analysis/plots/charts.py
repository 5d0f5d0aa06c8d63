"""Plots. Each draws on the axes that it is given, or on new ones, and returns them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.plots.drawing import add_legend, label_of, new_axes, number_text, set_labels, short_names, value_text
from analysis.stats.columns import Clock, listed, numbers_of, tidy, typed
from analysis.stats.estimates import intervals
from analysis.stats.factors import keys_of
from analysis.stats.grouping import Names, grouped, groups_of, numbered
from sim import InputError, Interval, mean_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS, MOST_STEPS = 400, 20_000
LEAST_WINDOW = 5  # episodes: the band of fewer would dwarf the curve
LARGEST = 1e150  # beyond it, the arithmetic of an axis overflows
_FIGURES = {
    "mean": ("replications", "missing", "batch_size", "correlation", "independent", "unfinished"),
    "difference": ("percent", "significant", "p_value", "narrowing", "pairs", "unpaired"),
}


def plot_curve(
    curve: pd.DataFrame, y: str | None = None, x: str = "episode", *, by: Names = (), ax: Axes | None = None
) -> Axes:
    """A learning curve for each group of `by`: a running mean over a twentieth of the episodes, with a 95% band.

    If several trainings share each `x`, as with several seeds, the band is over those. For one training it is over the
    episodes in the window, each of which is drawn faintly too. `y` is by default the cost, undiscounted.
    A window has at least five episodes, and a curve of under twenty is not smoothed.
    """
    from scipy.special import stdtrit

    curve = tidy(curve)
    y = y or ("cost" if "cost" in curve else "discounted_cost")
    across = typed(curve[listed(curve, x)[0]])
    curve = curve.assign(**{x: across if across.dtype.kind != "m" else numbers_of(curve, x), y: numbers_of(curve, y)})
    curve = curve[curve[x].notna()]
    ax, lines = ax or new_axes(), {}
    for colour, (labels, rows) in enumerate(grouped(curve, groups_of(curve, by))):
        trainings = rows.assign(_training=rows.groupby(x).cumcount()).pivot(index=x, columns="_training", values=y)
        size = max(len(trainings) // 20, LEAST_WINDOW) if len(trainings) >= 20 else 1
        window = trainings.rolling(size, center=True, min_periods=1)
        if trainings.shape[1] == 1:
            ax.plot(trainings.index, trainings[0], color=f"C{colour}", alpha=0.2, linewidth=0.8)
            mean, spread, count = window.mean()[0], window.std()[0], window.count()[0]
        else:
            mean, spread, count = window.mean().mean(axis=1), window.mean().std(axis=1), trainings.count(axis=1)
        half_width = stdtrit(count - 1, 0.975) * spread / np.sqrt(count)
        lines[label_of(labels)] = _band(ax, trainings.index, mean, half_width, colour, rows[y].min())
    add_legend(ax, lines)
    return set_labels(ax, x, y)


def plot_comparison(
    intervals: Mapping[str, Interval] | pd.DataFrame, label: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """A bar with its interval for each name, or for each row that `intervals` or `differences` gave."""
    names, means, half_widths, axis = _bars(intervals)
    names, drawn = short_names(names, 26), np.where(np.isfinite(means), means, 0)
    rows = len(names) * (0.24 + 0.16 * max(name.count("\n") + 1 for name in names))
    ax = ax or new_axes(height=min(1.2 + rows, 18))
    bars = ax.barh(range(len(means)), drawn, xerr=np.nan_to_num(half_widths, posinf=0), capsize=3, color="#9cc3e4")
    ax.set_yticks(range(len(means)), names, parse_math=False)
    ax.bar_label(bars, list(map(number_text, means)), padding=4)
    ax.use_sticky_edges = min(drawn) >= 0
    ax.margins(x=0.35)
    ax.locator_params("x", nbins=5)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.invert_yaxis()
    return set_labels(ax, label or axis, "")


def plot_distribution(
    frame: pd.DataFrame, column: str = "duration", *, by: Names = None, cumulative: bool = False, ax: Axes | None = None
) -> Axes:
    """A histogram for each group, or the share at or under each value. The legend counts those with no value."""
    frame = tidy(frame)
    values, ax, lines = numbers_of(frame, column), ax or new_axes(), {}
    edges, groups = _edges(values[np.abs(values) < LARGEST]), groups_of(frame, by, column)
    for colour, (labels, rows) in enumerate(grouped(frame.assign(**{column: values}), groups)):
        known, unfinished = rows[column][rows[column].abs() < LARGEST].to_numpy(), int(rows[column].isna().sum())
        name = ", ".join(filter(None, [label_of(labels), f"{unfinished:,} unfinished" * bool(unfinished)]))
        if cumulative:  # of everyone, so that the line stops short by the share that has not finished
            points = np.unique(np.quantile(known, np.linspace(0, 1, POINTS), method="lower")) if len(known) else known
            shares = np.searchsorted(np.sort(known), points, "right") / len(rows)
            (lines[name],) = ax.step(points, shares, where="post", color=f"C{colour}")
        else:
            shares = np.histogram(known, edges)[0] / len(rows)
            ax.stairs(shares, edges, color=f"C{colour}", fill=True, alpha=0.15)
            lines[name] = ax.stairs(shares, edges, color=f"C{colour}", linewidth=1.5)  # type: ignore[assignment]
    add_legend(ax, lines)
    ax.set_ylim(0, 1.02 if cumulative else None)
    return set_labels(ax, column, "share at or under" if cumulative else "share")


def plot_levels(steps: pd.DataFrame, *, by: Names = None, until: Any = None, ax: Axes | None = None) -> Axes:
    """What `levels` gave: the steps of one replication, or the mean of several with a 95% band.

    Steps that are too many to see are averaged over a hundred windows.
    """
    steps = tidy(steps)
    clock, keys = Clock(steps[listed(steps, "time")[0]]), keys_of(steps)
    codes, replications = numbered(steps, keys)
    beginnings = clock.beginnings(codes, len(replications))
    ticks = clock.ticks - beginnings[codes]
    end = np.nanmax(ticks) if until is None else (clock.moments("until", until, beginnings) - beginnings).max()
    dated = (
        clock.has_dates and not beginnings.any()
    )  # replications that began on different dates are laid over each other
    groups, ax, lines = groups_of(steps, by), ax or new_axes(), {}
    steps = steps.assign(time=ticks, level=numbers_of(steps, "level")).dropna(subset="time")
    for colour, (labels, rows) in enumerate(grouped(steps, groups)):
        ordered = (run.sort_values("time", kind="stable") for _, run in grouped(rows, keys))
        runs = [(run["time"].to_numpy(), run["level"].to_numpy()) for run in ordered]
        exact = len(runs) == 1 and len(rows) <= MOST_STEPS
        times = np.append(runs[0][0][runs[0][0] < end], end) if exact else np.linspace(0, end, POINTS)
        samples = np.array([level[np.maximum(np.searchsorted(at, times, "right") - 1, 0)] for at, level in runs])
        across = clock.shown(times) if dated else times / clock.unit
        if len(rows) > POINTS * len(runs) and end > 0:  # steps so close would be a blot
            if len(runs) == 1:
                ax.step(across, samples[0], where="post", color=f"C{colour}", linewidth=0.6, alpha=0.2)
            times = np.linspace(0, end, POINTS // 4 + 1)
            samples = np.array([_averages(at, level, times) for at, level in runs])
            across = clock.shown(times) if dated else times / clock.unit
        if len(runs) == 1:
            (lines[label_of(labels)],) = ax.step(across, samples[0], where="post", color=f"C{colour}", linewidth=1)
        else:
            means, half_widths = np.transpose([mean_interval(at) for at in samples.T])
            lines[label_of(labels)] = _band(ax, across, means, half_widths, colour, samples.min())
    add_legend(ax, lines)
    if dated:
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator(), clock.origin.tzinfo))
    return set_labels(ax, "time" if dated or clock.unit == 1 else "seconds from the start", "level")


def plot_sweep(
    summary: pd.DataFrame, x: str, y: str = "cost", *, by: Names = None, per: str | None = None, ax: Axes | None = None
) -> Axes:
    """The mean of `y` against the parameter `x`, with 95% intervals, and a line for each setting of the others."""
    summary = tidy(summary)
    groups = [name for name in groups_of(summary, by, y, per or "") if name != x]
    table, ax, lines = intervals(summary, y, by=[*groups, x], per=per), ax or new_axes(), {}
    *groups, across = table.columns[: len(groups) + 1]
    if not pd.api.types.is_numeric_dtype(table[across]) or not np.isfinite(table[across]).all():
        table[across], names = pd.factorize(table[across])
        ax.set_xticks(
            range(len(names)), short_names(map(value_text, names), max(60 // len(names), 6)), parse_math=False
        )
    elif table[across].nunique() <= 10:
        ax.set_xticks(table[across].unique().astype(float))
    for labels, rows in grouped(table.sort_values(across, kind="stable"), groups):
        lines[label_of(labels)] = ax.errorbar(rows[across], rows["mean"], rows["half_width"], marker="o", capsize=3)
    add_legend(ax, lines)
    return set_labels(ax, x, f"{y} per {per}" if per else y)


def _averages(times: np.ndarray, levels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Between each edge and the next, and the last once more."""
    areas = np.r_[0, np.cumsum(levels * np.diff(times := np.r_[times, max(times[-1], edges[-1])]))]
    means = np.diff(np.interp(edges, times, areas)) / np.diff(edges)
    return np.r_[means, means[-1]]


def _band(ax: Axes, x: Any, mean: Any, half_width: Any, colour: int, least: float) -> Any:
    """What is never negative, such as a queue, has no band below zero."""
    low = np.maximum(mean - half_width, 0 if least >= 0 else -np.inf)
    ax.fill_between(x, low, mean + half_width, color=f"C{colour}", alpha=0.3, linewidth=0)
    return ax.plot(x, mean, color=f"C{colour}")[0]


def _bars(given: Mapping[str, Interval] | pd.DataFrame) -> tuple[Sequence[str], Sequence[float], Sequence[float], str]:
    if not len(given):
        raise InputError("there is nothing to compare")
    if not isinstance(given, pd.DataFrame):
        means, half_widths = zip(*given.values(), strict=True)
        return list(given), means, half_widths, ""
    given = tidy(given)
    value = "difference" if "difference" in given else "mean"
    listed(given, [value, "half_width"])
    leading = [name for name in given if name not in (value, "half_width", "low", "high", *_FIGURES[value])]
    measure = str(given["measure"].iloc[0]) if "measure" in given and given["measure"].nunique() == 1 else ""
    rows = given[[name for name in leading if not (name == "measure" and measure)]].to_dict("records")
    names = [label_of({str(k): v for k, v in row.items() if k != "baseline"}) for row in rows] or [""] * len(given)
    if "baseline" in given and given["baseline"].nunique() == 1:
        measure = f"difference from {given['baseline'].iloc[0]}"
    elif "baseline" in given:
        names = [f"{name} − {base}" for name, base in zip(names, given["baseline"], strict=True)]
    return names, given[value].tolist(), given["half_width"].tolist(), measure or value


def _edges(values: np.ndarray) -> np.ndarray:
    """Whole numbers get a bin each, if they are few."""
    if len(values) and np.ptp(values) <= 60 and (values == values.round()).all():
        return np.arange(values.min() - 0.5, values.max() + 1)
    if len(values) and np.ptp(values) <= 1e-9 * abs(values).max():
        return values[0] + np.array([-0.5, 0.5]) * max(abs(values[0]) * 1e-3, 1e-300)
    return np.histogram_bin_edges(values, int(np.clip(np.sqrt(len(values)), 5, 50)))
