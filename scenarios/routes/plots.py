"""Pictures of a route and its trails. Each takes a `Route` or a saved folder, and draws on given axes or new ones."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

import analysis
import sim
from analysis.plots.drawing import image_file
from scenarios.routes.layout import layout

MOST_NAMED, MOST_AS_VECTORS, SHADES = 30, 3000, 12
OBSTACLE, ROUTE, CLOSED = "0.45", "C0", "C3"


def plot_route(route: Any, *, ax: Axes | None = None) -> Axes:
    """The roads, darker where they have more pheromone, under the route. Earlier routes are dashed."""
    ax, nodes, roads = ax or analysis.new_axes(7, 6), _frame(route, "nodes"), _frame(route, "roads")
    last, path = _frame(route, "stages").iloc[-1], _frame(route, "path")["node"].to_numpy()
    points = nodes[["x", "y"]].to_numpy() if "x" in nodes else layout(len(nodes), roads, path)
    _draw_obstacles(ax, route)
    _draw_trails(ax, points, roads)
    earlier = _frame(route, "paths").groupby("stage")["node"].agg(tuple).drop_duplicates()
    for number, before in enumerate(visited for visited in earlier if visited != tuple(path)):
        ax.plot(*points[list(before)].T, "--", color="C2", linewidth=1.3, label="_" if number else "earlier route")
    if len(nodes) > MOST_NAMED:  # among few roads, a white edge would only hide the route's own trail
        ax.plot(*points[path].T, color="white", linewidth=3.6)
    ax.plot(*points[path].T, color=ROUTE, linewidth=2, marker="" if "x" in nodes else ".", label="route")
    if len(closed := roads.loc[roads["closed"], ["tail", "head"]].to_numpy()):
        ax.plot(*points[closed].mean(axis=1).T, "X", color=CLOSED, label="closed")
    ax.plot(*points[nodes["stop"]].T, "o", color=ROUTE, markerfacecolor="white")
    ax.plot(*points[path[0]], "s", color=ROUTE, label="start")
    stops = np.flatnonzero(nodes["stop"])
    for node in range(len(nodes)) if len(nodes) <= MOST_NAMED else stops if len(stops) <= MOST_NAMED else ():
        name = nodes["id"].iloc[node][:30]
        ax.annotate(name, points[node], (4, 4), textcoords="offset points", fontsize="small", parse_math=False)
    ax.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.06), ncols=4, frameon=False)
    ax.set_title(f"length {last['length']:,.8g}; Dijkstra {last['dijkstra']:,.8g}")
    if "x" not in nodes:
        ax.set_axis_off()
    elif np.ptp(points, axis=0).max() < 20 * np.ptp(points, axis=0).min():  # a long thin network is stretched
        ax.set_aspect("equal")
    return ax


def plot_convergence(route: Any, *, ax: Axes | None = None) -> Axes:
    """The best length over simulated time, with a gap while no route is known. Dijkstra's is dotted."""
    ax, history, stages = ax or analysis.new_axes(), _frame(route, "history"), _frame(route, "stages")
    ax.plot(history["time"], history["length"].replace(math.inf, math.nan), drawstyle="steps-post", label="ants")
    ax.hlines(stages["dijkstra"], [0, *stages["time"][:-1]], stages["time"], "black", "dotted", label="Dijkstra")
    for time in stages["time"][:-1]:
        ax.axvline(time, color=CLOSED, linewidth=0.6)
    ax.set(xlabel="simulated time", ylabel="length of the best route")
    ax.ticklabel_format(axis="x", scilimits=(-3, 4))
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.legend(fontsize="small")
    return ax


def save_picture(route: Any, path: Path) -> None:
    with image_file(path, 12, 6.5) as figure:
        left, right = figure.subplots(1, 2, width_ratios=[2, 1])
        plot_route(route, ax=left)
        plot_convergence(route, ax=right)


def _frame(route: Any, name: str) -> pd.DataFrame:
    return route.frame(name) if isinstance(route, sim.Folder) else route.frames[name]


def _draw_obstacles(ax: Axes, route: Any) -> None:
    for _, corners in _frame(route, "obstacles").groupby("obstacle"):
        ax.fill(corners["x"], corners["y"], color=OBSTACLE, linewidth=0, zorder=1.8)
    if route.description["map"] if isinstance(route, sim.Folder) else route.network.walls is not None:
        walls, nodes = _frame(route, "walls").to_numpy(int), _frame(route, "nodes")[["x", "y"]].to_numpy(int)
        picture = np.zeros(np.r_[walls, nodes].max(axis=0)[::-1] + 1, np.uint8)
        picture[walls[:, 1], walls[:, 0]] = 1
        ax.imshow(picture, cmap="gray_r", vmin=0, vmax=1 / (1 - float(OBSTACLE)))


def _draw_trails(ax: Axes, points: np.ndarray, roads: pd.DataFrame) -> None:
    """One broken line for each shade, which is far quicker to draw than a line for each road."""
    width = min(1.5, max(0.15, 35 / math.sqrt(len(roads) or 1)))
    shades = (roads["trail"] * SHADES).round()
    for shade in sorted(shades.unique()):
        ends = points[roads.loc[shades == shade, ["tail", "head"]].to_numpy()]
        colour = colormaps["YlOrBr"](0.2 + 0.55 * shade / SHADES) if shade else "0.8"
        style: dict[str, Any] = {"color": colour, "zorder": 1.5}
        style |= {"linewidth": width * (0.6 + 2 * shade / SHADES), "rasterized": len(roads) > MOST_AS_VECTORS}
        for part in np.array_split(ends, len(ends) // 5000 + 1):  # Agg refuses a very long line
            ax.plot(*np.insert(part, 2, math.nan, axis=1).reshape(-1, 2).T, **style)
