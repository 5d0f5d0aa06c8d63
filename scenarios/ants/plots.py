"""Pictures of a tour, of convergence and of the trails. Each draws on the axes that it is given, or on new ones."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

import analysis
import sim
from analysis.plots.drawing import image_file

MOST_NAMED, MOST_DOTTED = 30, 3000


def plot_tour(solution: Any, *, ax: Axes | None = None) -> Axes:
    """The tour, with a square on its start. With no coordinates, the length of each leg in turn."""
    frame, ax = solution.frame, ax or analysis.new_axes(6, 5)
    title = f"{len(frame):,} cities, length {frame['distance'].sum():,.10g}"
    if not _has_map(frame):
        ax.stairs(frame["distance"].dropna(), fill=True)
        ax.set(xlabel="leg", ylabel="distance", title=title)
        return ax
    points = _map(frame, ax)
    route = points if math.isnan(frame["distance"].iloc[-1]) else np.vstack([points, points[:1]])
    width = _line_width(len(frame))
    ax.plot(*route.T, linewidth=width, marker="o" if len(frame) <= MOST_DOTTED else "", markersize=2 * width)
    ax.plot(*points[0], marker="s", color="C3")
    for city, point in zip(frame["id"], points, strict=True) if len(frame) <= MOST_NAMED else ():
        ax.annotate(str(city), point, (3, 3), textcoords="offset points", fontsize="small", parse_math=False)
    ax.set_title(title)
    return ax


def plot_convergence(solution: Any, x: str = "seconds", *, ax: Axes | None = None) -> Axes:
    """How far the best tour so far was above the last, against `seconds` or `iteration`."""
    history, ax = solution.history, ax or analysis.new_axes()
    excess = 100 * (history["length"] / (history["length"].iloc[-1] or 1) - 1).clip(lower=0)
    ax.plot(history[x], excess, drawstyle="steps-post", marker=".")
    ax.set_yscale("symlog", linthresh=0.1)
    ax.locator_params("x", nbins=5)
    ax.yaxis.set_major_formatter("{x:g}")
    ax.set(xlabel=x, ylabel="% above the final length", ylim=(-0.005, None), xlim=(0, None))
    return ax


def plot_trails(solution: Any, iteration: int | None = None, *, ax: Axes | None = None) -> Axes:
    """The trails as last kept by `iteration`, or at the end. With no coordinates, the tour is laid round a circle."""
    kept = [number for number in solution.trails["iteration"].unique() if iteration is None or number <= iteration]
    if not kept:
        raise sim.InputError("no trails were kept" + ("" if iteration is None else f" by iteration {iteration}"))
    trails, ax = solution.trails.query(f"iteration == {max(kept)}").sort_values("level"), ax or analysis.new_axes(6, 5)
    lines = _map(solution.frame, ax)[trails[["origin", "destination"]].to_numpy()]
    levels = trails["level"].to_numpy()
    thinning = min(3 * len(solution.frame) / (levels.sum() or 1), 1)  # or many strong trails would make one blot
    widths = _line_width(len(solution.frame)) * (0.4 + levels) * thinning
    ax.add_collection(LineCollection(list(lines), linewidths=widths, array=levels, cmap="YlOrBr", clim=(0, 1)))
    ax.autoscale()
    ax.set_axis_off()
    ax.set_title(f"trails after iteration {max(kept):,}")
    return ax


def moments_of(solution: Any, most: int) -> list[int]:
    """Up to `most` of the iterations whose trails were kept, from the first to the last."""
    kept = solution.trails["iteration"].unique()
    return sorted({int(kept[round(place)]) for place in np.linspace(0, len(kept) - 1, most)}) if len(kept) else []


def plot_bridges(shares: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each trial of `two_bridges` faintly, and their mean."""
    ax, trials = ax or analysis.new_axes(), shares.pivot(index="time", columns="trial", values="short")
    ax.plot(trials, color="C0", alpha=0.2, linewidth=0.8)
    ax.plot(trials.mean(axis=1), color="C0", linewidth=2)
    ax.set(xlabel="time, in crossings of the short bridge", ylabel="share that chose the short bridge", ylim=(0, 1.02))
    return ax


def save_picture(solution: Any, path: Path) -> None:
    """The tour and its convergence, above the trails at up to three moments."""
    moments = moments_of(solution, 3)
    with image_file(path, 12, 9 if moments else 5) as figure:
        rows = figure.add_gridspec(1 + bool(moments), 1, height_ratios=[5, 4][: 1 + bool(moments)])
        left, right = rows[0].subgridspec(1, 2, width_ratios=[3, 2]).subplots(squeeze=False)[0]
        plot_tour(solution, ax=left)
        plot_convergence(solution, ax=right)
        for column, iteration in enumerate(moments):
            plot_trails(solution, iteration, ax=figure.add_subplot(rows[1].subgridspec(1, len(moments))[column]))


def _has_map(frame: pd.DataFrame) -> bool:
    return "x" in frame or "latitude" in frame


def _map(frame: pd.DataFrame, ax: Axes) -> np.ndarray:
    """Where to draw each city, on axes that are set up for it."""
    ax.set_aspect("equal", adjustable="datalim")
    if "latitude" in frame:
        ax.set(xlabel="longitude", ylabel="latitude")
        ax.set_aspect(1 / max(math.cos(math.radians(frame["latitude"].mean())), 0.2), adjustable="datalim")
        return frame[["longitude", "latitude"]].to_numpy()
    turns = np.linspace(0, 2 * math.pi, len(frame), endpoint=False)
    return frame[["x", "y"]].to_numpy() if "x" in frame else np.column_stack([np.cos(turns), np.sin(turns)])


def _line_width(cities: int) -> float:
    return min(1.5, max(0.15, 30 / math.sqrt(cities)))
