"""What `solve` gives back."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from scenarios.routes.model import Search
from scenarios.routes.problem.network import Network, name_of
from scenarios.routes.stage import Stage

if TYPE_CHECKING:
    import pandas as pd

FRAMES = ("path", "paths", "stages", "history", "nodes", "roads", "obstacles", "walls")


class Route:
    """What `solve` returns. `stages` has the best route just before each change, and last the one at the end."""

    def __init__(self, search: Search, stages: list[Stage], seconds: float, seed: int) -> None:
        self.network, self.colony, self.stages = search.network, search.colony, stages
        self.iterations, self.steps = search.iterations, search.party.steps
        self.seconds, self.seed = seconds, seed
        last = stages[-1]
        self.length, self.path, self.stops, self.stopped = last.length, last.path, last.stops, last.stopped
        self.dijkstra, self.percent_over = last.dijkstra, last.percent_over
        self._levels, self._history = search.party.levels, search.history

    def figures(self) -> dict[str, Any]:
        last = self.stages[-1].figures()
        figures = {name: last[name] for name in ("length", "dijkstra", "percent_over", "stopped")}
        figures |= {"nodes": len(self.network.ids), "roads": self.network.roads, "colony": self.colony.name}
        return figures | {"iterations": self.iterations, "steps": self.steps, "seconds": self.seconds}

    @functools.cached_property
    def frames(self) -> dict[str, pd.DataFrame]:
        """All that the pictures need, as it is saved. `node`, `tail` and `head` are rows of `nodes`."""
        import pandas as pd

        network, last = self.network, self.stages[-1]
        nodes = pd.DataFrame({"id": [name_of(node) for node in network.ids]})
        nodes["stop"] = nodes.index.isin([*last.itinerary.sources, *last.itinerary.targets])
        if network.points is not None:
            nodes[["x", "y"]] = network.points
        ways = np.flatnonzero(network.tail < network.head), network.twin[network.tail < network.head]
        roads = pd.DataFrame({"tail": network.tail[ways[0]], "head": network.head[ways[0]]})
        roads["length"] = np.minimum(*(network.length[way] for way in ways))
        roads["trail"] = np.maximum(*(self._levels[way] for way in ways))
        roads["closed"] = np.isin(ways[0], last.closed) | np.isin(ways[1], last.closed)
        paths = pd.concat([_path_frame(stage).assign(stage=number) for number, stage in enumerate(self.stages)])
        paths.insert(0, "id", nodes["id"].to_numpy()[paths["node"]])
        stages = pd.DataFrame([stage.figures() for stage in self.stages])
        corners = [(number, *corner) for number, shape in enumerate(network.obstacles) for corner in shape]
        walls = np.zeros((0, 2), int) if network.walls is None else np.argwhere(network.walls)[:, ::-1]
        return {
            "nodes": nodes,
            "roads": roads,
            "path": paths[paths["stage"] == len(self.stages) - 1].drop(columns="stage"),
            "paths": paths,
            "stages": stages.astype(dict.fromkeys(["length", "dijkstra", "percent_over"], float)),
            "history": pd.DataFrame(self._lengths_over_time(), columns=["time", "length"]),
            "obstacles": pd.DataFrame(corners, columns=["obstacle", "x", "y"]),
            "walls": pd.DataFrame(walls, columns=["x", "y"]),
        }

    def save(self, folder: str | os.PathLike[str]) -> sim.Folder:
        """For `sojourn report` and `sojourn export`."""
        description = {
            **identity_of(self.network),
            "seed": self.seed,
            **self.figures(),
            "settings": self.colony.settings(),
        }
        return sim.save_folder(folder, "route", description | {"map": self.network.walls is not None}, **self.frames)

    def _lengths_over_time(self) -> list[tuple[float, float]]:
        """Each moment's legs, in the order of stops that its stage ended with."""
        times = [stage.time for stage in self.stages[:-1]]
        return [
            (time, float(sum(lengths[leg] for leg in self.stages[np.searchsorted(times, time, "right")].legs)))
            for time, lengths in [*self._history, (self.stages[-1].time, self._history[-1][1])]
        ]

    def __repr__(self) -> str:
        return f"<Route of length {self.length:,.10g} through {len(self.path):,} nodes; Dijkstra {self.dijkstra:,.10g}>"


def _path_frame(stage: Stage) -> pd.DataFrame:
    import pandas as pd

    distances = np.r_[0, stage.network.length[stage.edges].cumsum()][: len(stage.nodes)]
    return pd.DataFrame({"node": np.array(stage.nodes, np.int64), "distance": distances})


def identity_of(network: Network) -> dict[str, Any]:
    """A folder keeps the routes of one network."""
    return {"scenario": "routes", "source": f"a network of {len(network.ids):,} nodes and {network.roads:,} roads"}
