"""The routes' views for `sojourn report`."""

import sim
from analysis import View
from scenarios.routes.plots import plot_convergence, plot_route


def views(folder: sim.Folder) -> list[View]:
    note = "The darker a road, the more pheromone it has."
    if "x" not in folder.columns("nodes"):
        note += " The network has no coordinates, so the nodes are placed by the lengths of their roads."
    return [
        View("Route and trails", plot_route(folder), note),
        View("Stages", folder.frame("stages"), "The best route just before each change of the roads, and at the end."),
        View("Convergence", plot_convergence(folder), "Ants walk one unit of length in one unit of time."),
        View("Path", folder.frame("path", ["id", "distance"])),
    ]
