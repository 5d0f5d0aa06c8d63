"""The best route that a search knows at one moment."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenarios.routes import exact
from scenarios.routes.colonies.signposts import Signposts, signposted
from scenarios.routes.problem.itinerary import Itinerary, Leg
from scenarios.routes.problem.network import Network, Node


@dataclass(eq=False)
class Stage:
    """The best route known at one `time`. With no route, `length` is infinite and `path` is empty."""

    network: Network
    itinerary: Itinerary
    time: float
    legs: list[Leg]
    edges: np.ndarray
    length: float
    closed: np.ndarray  # edges
    after: str = "start"  # the changes that began this stage
    stopped: str = ""  # why the colony was resting, if it was

    @property
    def nodes(self) -> list[int]:
        return [self.itinerary.sources[0], *self.network.head[self.edges].tolist()] if self.length < math.inf else []

    @property
    def path(self) -> list[Node]:
        return [self.network.ids[node] for node in self.nodes]

    @property
    def stops(self) -> list[Node]:
        """In the order of the calls, without the start and the goal."""
        return [self.network.ids[self.itinerary.sources[source]] for source, _ in self.legs[1:]]

    @functools.cached_property
    def dijkstra(self) -> float:
        """The length with SciPy's shortest legs, in the best order found for those."""
        lengths = exact.dijkstra(self.network, self.itinerary, self.closed)
        return min(float(sum(lengths[leg] for leg in legs)) for legs in (self.legs, self.itinerary.best_legs(lengths)))

    @property
    def percent_over(self) -> float:
        if self.length < math.inf and math.isclose(self.length, self.dijkstra, rel_tol=1e-10):
            return 0.0
        return 100 * (self.length / self.dijkstra - 1) if self.dijkstra else math.inf

    def figures(self) -> dict[str, Any]:
        """For JSON, in which a length that does not exist is null."""
        lengths = {"length": self.length, "dijkstra": self.dijkstra, "percent_over": self.percent_over}
        shown = {name: value if math.isfinite(value) else None for name, value in lengths.items()}
        return {"after": self.after, "time": self.time, **shown, "stopped": self.stopped or "change"}


def stage_of(network: Network, itinerary: Itinerary, signs: Signposts, time: float) -> Stage:
    legs = itinerary.best_legs(signs.shortest)
    closed = np.flatnonzero(signs.length > network.length)
    if any(signs.shortest[leg] == math.inf for leg in legs):
        return Stage(network, itinerary, time, legs, np.zeros(0, np.int64), math.inf, closed)
    edges = np.concatenate([signposted(signs, leg) for leg in legs])
    return Stage(network, itinerary, time, legs, edges, math.fsum(signs.length[edges]), closed)
