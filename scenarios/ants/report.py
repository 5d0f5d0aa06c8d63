"""The ants' views for `sojourn report`."""

from types import SimpleNamespace

import sim
from analysis import View
from scenarios.ants.plots import moments_of, plot_convergence, plot_tour, plot_trails


def views(folder: sim.Folder) -> list[View]:
    saved = SimpleNamespace(frame=folder.frame("tour"), history=folder.frame("history"), trails=folder.frame("trails"))
    note = "The darker an edge, the more pheromone it has, against the most on any edge at the time."
    trails = {at: plot_trails(saved, at) for at in moments_of(saved, 4)}
    for ax in trails.values():
        ax.set_title("")  # the view has it
    return [
        View("Tour", plot_tour(saved)),
        View("Convergence", plot_convergence(saved)),
        *(View(f"Trails after iteration {at:,}", ax, note) for at, ax in trails.items()),
    ]
