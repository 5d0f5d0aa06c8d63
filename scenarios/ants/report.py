"""The ants' views for `sojourn report`."""

from types import SimpleNamespace
from typing import Any

import pandas as pd

import sim
from analysis import Answer, View
from scenarios.ants.plots import moments_of, plot_convergence, plot_tour, plot_trails


def views(folder: sim.Folder) -> list[View]:
    saved = SimpleNamespace(frame=folder.frame("tour"), history=folder.frame("history"), trails=folder.frame("trails"))
    note = "The darker an edge, the more pheromone it has, against the most on any edge at the time."
    trails = {at: plot_trails(saved, at) for at in moments_of(saved, 4)}
    for ax in trails.values():
        ax.set_title("")  # the view has it
    legs = saved.frame["distance"]
    stops = pd.DataFrame({"stop": range(1, len(legs) + 1), "id": saved.frame["id"], "to the next": legs})
    stops = stops.assign(**{"so far": legs.shift(fill_value=0).cumsum()}).set_index(["stop", "id"])
    return [
        Answer(_answer(folder.description, saved.history)),
        View("Tour", plot_tour(saved)),
        View("Stops", stops, "In order. To have them in a file, run: sojourn export DIR FILE.csv --frame tour"),
        View("Convergence", plot_convergence(saved)),
        *(View(f"Trails after iteration {at:,}", ax, note) for at, ax in trails.items()),
    ]


def _answer(figures: dict[str, Any], history: pd.DataFrame) -> str:
    kind, first = "tour" if figures["closed"] else "path", history["length"].iloc[0]
    found = f"The shortest {kind} found of {figures['cities']:,} cities has a length of {figures['length']:,.10g}"
    gain = (
        f", which is {1 - figures['length'] / first:.1%} shorter than the first"
        if first > figures["length"] > 0
        else ""
    )
    proof = "No shorter one exists." if figures["stopped"] == "optimal" else "It is not proved to be the shortest."
    return f"{found}{gain}. The search took {figures['seconds']:,.3g} s. {proof}"
