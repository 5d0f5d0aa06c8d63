"""The paths that entities take, with counts and mean times on the arrows."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd

from analysis.plots.drawing import new_axes, number_text, short_names
from analysis.plots.layers import layers_of, ranks_of
from analysis.stats.columns import listed
from analysis.stats.visits import END, START
from sim import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ARROWS = 40
# In inches: between layers, around a text, and across an arrow that only passes.
STEP, MARGIN, PASSING = 0.42, 0.24, 0.2
NODE_POINTS, LABEL_POINTS = 10, 9


def plot_process_map(arrows: pd.DataFrame, unit: str = "", *, ax: Axes | None = None) -> Axes:
    """What `transitions` gave for one combination: its 40 busiest arrows, each with its count and mean time."""
    listed(arrows, ["source", "target", "count", "mean_time"])
    if not len(arrows) or arrows.duplicated(["source", "target"]).any():
        raise InputError("a process map needs the transitions of one policy and one setting: select its rows")
    arrows = arrows.sort_values("count", ascending=False, kind="stable").head(MOST_ARROWS)
    edges = list(zip(arrows["source"], arrows["target"], strict=True))
    nodes = list(dict.fromkeys(itertools.chain(*edges)))
    names = dict(zip(nodes, short_names(nodes, 20, 2), strict=True)) | {x: x.strip("()") for x in (START, END)}
    labels = [
        f"{count:,}" + f"\nmean {number_text(float(f'{time:.3g}'))} {unit}".rstrip() * (time > 0)
        for count, time in zip(arrows["count"], arrows["mean_time"], strict=True)
    ]
    widths = {node: _width(names[node], NODE_POINTS) for node in nodes}
    label_widths = [_width(label, LABEL_POINTS) for label in labels]
    routes, points = _laid_out(widths, edges, label_widths)
    width, height = np.ptp(list(points.values()), axis=0) + np.array([max(*widths.values(), *label_widths), 0.5])
    ax = ax or new_axes(max(width, 4.5) + 0.1, height + 0.1)
    for route, count, label in zip(routes, arrows["count"], labels, strict=True):
        _arrow(ax, np.array([points[step] for step in route]), 0.8 + 2.4 * count / arrows["count"].max())
        _box(ax, points[route[len(route) // 2]], label, LABEL_POINTS, pad=0.1, fc="white", ec="none")
    for node in nodes:
        colour = "#eceff2" if node in (START, END) else "#fdf1dc" if node.startswith("queue for ") else "#dcebf8"
        _box(ax, points[node], names[node], NODE_POINTS, pad=0.3, fc=colour, ec="#66788a")
    middle = (np.max(list(points.values()), axis=0) + np.min(list(points.values()), axis=0)) / 2
    ax.set(xlim=middle[0] + np.array([-0.5, 0.5]) * max(width, 4.5), ylim=middle[1] + np.array([0.5, -0.5]) * height)
    ax.set_axis_off()
    return ax


def _width(text: str, points: int) -> float:
    """In inches. The browser sets the text, so this allows for a wide font, and for scripts with square letters."""
    ems = max(
        sum(1 if east_asian_width(x) in "WF" else 0.75 if x.isupper() else 0.6 for x in line)
        for line in text.split("\n")
    )
    return ems * points / 72 + MARGIN


def _laid_out(
    nodes: dict[str, float], edges: list[tuple[str, str]], label_widths: list[float]
) -> tuple[list[list[Any]], dict[Any, tuple[float, float]]]:
    """An arrow has a point of its own in each layer that it crosses, and its label is at the middle one."""
    ranks: dict[Any, int] = {node: 2 * rank for node, rank in ranks_of(list(nodes), edges).items()}
    routes: list[list[Any]] = []
    widths: dict[Any, float] = dict(nodes)
    for number, (source, target) in enumerate(edges):
        first, last = ranks[source], ranks[target]
        crossed = range(first, last, 1 if last > first else -1)[1:] or [first + 1]
        routes.append([source, *((number, rank) for rank in crossed), target])
        ranks |= {(number, rank): rank for rank in crossed}
        widths |= dict.fromkeys(routes[-1][1:-1], PASSING) | {routes[-1][len(routes[-1]) // 2]: label_widths[number]}
    links = [link for route in routes for link in itertools.pairwise(route)]
    layers, across = layers_of(ranks, links), dict[Any, float].fromkeys(ranks, 0.0)
    near = {step: [other for link in links if step in link for other in link if other != step] for step in ranks}
    for layer in (layers + layers[::-1]) * 8:
        wanted = np.array([np.mean([across[other] for other in near[step]]) for step in layer])
        packed = np.cumsum([widths[step] for step in layer]) - np.array([widths[step] / 2 for step in layer])
        slack = wanted - packed  # which must not fall from left to right, or two would overlap
        slack = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
        across |= dict(zip(layer, packed + slack, strict=True))
    return routes, {step: (across[step], STEP * ranks[step]) for step in ranks}


def _arrow(ax: Axes, points: np.ndarray, width: float) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    for end, inner in (0, 1), (-1, -2):  # from the edge of a box, on the side where it is going
        points[end] += np.clip((points[inner] - points[end]) * [0.4, 1], [-0.3, -0.15], [0.3, 0.15])
    if (points[0] == points[-1]).all():
        points[0, 0], points[-1, 0] = points[0, 0] - 0.15, points[0, 0] + 0.15
    slopes, corners = np.gradient(points, axis=0) / 3, [points[0]]  # a Catmull-Rom spline
    for step in range(1, len(points)):
        corners += [points[step - 1] + slopes[step - 1], points[step] - slopes[step], points[step]]
    path = Path(corners, [Path.MOVETO] + [Path.CURVE4] * (len(corners) - 1))
    ax.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=9, linewidth=width, color="#8496a7"))


def _box(ax: Axes, point: tuple[float, float], text: str, fontsize: int, **box: Any) -> None:
    style = {"boxstyle": f"round,pad={box.pop('pad')}", **box}
    ax.text(*point, text, ha="center", va="center", fontsize=fontsize, linespacing=1.0, bbox=style, parse_math=False)
