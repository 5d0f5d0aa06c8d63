"""SciPy's answer, to show beside the ants' and to say when there is no route. No ant ever sees it."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from scenarios.routes.problem.itinerary import Itinerary
from scenarios.routes.problem.network import Network


def dijkstra(network: Network, itinerary: Itinerary, closed: np.ndarray) -> np.ndarray:
    """The shortest length from each source to each target, without the `closed` edges."""
    usable = network.length < math.inf
    usable[closed] = False
    ends = network.tail[usable].astype(np.int32), network.head[usable].astype(np.int32)
    graph = sparse.csr_array((network.length[usable], ends), (len(network.ids), len(network.ids)))
    return csgraph.dijkstra(graph, indices=itinerary.sources)[:, itinerary.targets]
