"""The routes' views for `sojourn report`."""

from typing import Any

import sim
from analysis import Answer, View
from scenarios.routes.plots import plot_convergence, plot_route


def views(folder: sim.Folder) -> list[View]:
    note = "The darker a road, the more pheromone it has."
    if "x" not in folder.columns("nodes"):
        note += " The network has no coordinates, so the nodes are placed by the lengths of their roads."
    return [
        Answer(_answer(folder.description, len(folder.frame("path")))),
        View("Route and trails", plot_route(folder), note),
        View("Stages", folder.frame("stages"), "The best route just before each change of the roads, and at the end."),
        View("Convergence", plot_convergence(folder), "Ants walk one unit of length in one unit of time."),
        View("Path", folder.frame("path", ["id", "distance"])),
    ]


def _answer(figures: dict[str, Any], nodes: int) -> str:
    length, shortest = figures["length"], figures["dijkstra"]
    if length is None:
        return (
            "There is no route."
            if shortest is None
            else f"The ants found no route. The shortest is {shortest:,.10g} long."
        )
    found = f"The ants' best route passes {nodes:,} nodes, and has a length of {length:,.10g}."
    if not (figures["percent_over"] or 0) > 1e-9:
        return f"{found} Dijkstra's algorithm finds none shorter."
    return f"{found} That is {figures['percent_over']:.2g}% longer than Dijkstra's, which is {shortest:,.10g}."
