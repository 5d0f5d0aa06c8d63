"""Routes: `python -m benchmarks.scenarios.routes [PART ...]`, with the parts that `PARTS` lists."""

import itertools
import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sim
from benchmarks.timing import best_seconds, report
from scenarios import routes
from scenarios.routes import exact
from scenarios.routes.problem.generated import KINDS

FIRST_SEED = 50_000  # the colony's settings were chosen on seeds below 2,000


def networks(count, kinds=tuple(KINDS)):
    sizes = np.linspace(200, 2000, count).astype(int).tolist()
    return [routes.generate(kinds[k % len(kinds)], size, FIRST_SEED + k) for k, size in enumerate(sizes)]


def timed(network, *ends, **settings):
    started = time.process_time()
    route = routes.solve(network, *ends, **settings)
    return route, time.process_time() - started


def check(network, route, closed=()):
    nodes = [network.number(node) for node in route.path]
    edges = [network.edge(*step) for step in itertools.pairwise(nodes)]
    assert (route.path[0], route.path[-1]) == (network.start, network.goal) and min(edges) >= 0
    assert math.isclose(network.length[edges].sum(), route.length) and not set(closed) & set(edges)


def show(label, results):
    over, seconds = np.transpose([(route.percent_over, seconds) for route, seconds in results])
    report(f"{label}: % over, mean / most", f"{over.mean():.3f} / {over.max():.3f}")
    report(f"{label}: CPU s, median / most", f"{np.median(seconds):.3f} / {seconds.max():.3f}")


def from_edge_list(network, folder):
    """With its rows shuffled, and no coordinates."""
    edges = np.random.default_rng(0).permutation(np.flatnonzero(network.length < math.inf))
    rows = zip(*(column[edges].tolist() for column in (network.tail, network.head, network.length)), strict=True)
    path = Path(folder, "roads.csv")
    path.write_text("from,to,length\n" + "".join(f"{a},{b},{length!r}\n" for a, b, length in rows))
    return path


def after_a_closure(network, route):
    """Of the road nearest the middle of the route that leaves a way round."""
    roads = list(itertools.pairwise(route.path))
    for place in sorted(range(len(roads)), key=lambda place: abs(place - len(roads) / 2)):
        closure = routes.Close(*roads[place])
        if exact.dijkstra(network, route.stages[0].itinerary, np.array(closure.edges(network))).max() < math.inf:
            again, seconds = timed(network, changes=[closure])
            check(network, again, closure.edges(network))
            return [(again, seconds)]
    return []


def accuracy():
    for label, kinds in (("obstacles", ("obstacles",)), ("all kinds", tuple(KINDS))):
        plain, listed, closed, work = [], [], [], []
        for network in networks(100, kinds):
            plain.append(timed(network))
            with tempfile.TemporaryDirectory() as folder:
                read = routes.read(from_edge_list(network, folder), one_way=network.one_way)
            listed.append(timed(read, network.start, network.goal))
            for route, _ in (plain[-1], listed[-1]):
                check(network, route)
            for again, seconds in after_a_closure(network, plain[-1][0]):
                closed.append((again, seconds))
                work.append(again.steps / plain[-1][0].steps - 1)
        show(f"100 networks, {label}", plain)
        show("  from edge lists", listed)
        show(f"  {len(closed)} after a closure", closed)
        report("  steps after the closure, against those before", f"{np.mean(work):.2f}")


def colonies():
    some = networks(18)
    for colony in ("scouts", "as", "acs", "antq", "mmas", "immas"):
        routes.solve("grid:20", colony=colony, iterations=1, patience=1)
        show(colony, [timed(network, colony=colony) for network in some])


def held_karp(lengths):
    best = {(1, 0): 0.0}
    for _ in range(len(lengths) - 1):
        earlier, best = best, {}
        for ((seen, last), length), stop in itertools.product(earlier.items(), range(len(lengths))):
            if not seen >> stop & 1:
                key = seen | 1 << stop, stop
                best[key] = min(best.get(key, math.inf), length + lengths[last][stop])
    return min(length + lengths[last][0] for (_, last), length in best.items())


def trips():
    results, over = [], []
    routes.solve("untidy:100", 0, stops=range(1, 13))
    for network in networks(12, ("untidy", "hubs")):
        start, *stops = np.random.default_rng(0).choice(len(network.ids), 13, replace=False).tolist()
        results.append(timed(network, start, stops=stops))
        last = results[-1][0].stages[-1]
        over.append(100 * (last.length / held_karp(exact.dijkstra(network, last.itinerary, last.closed).tolist()) - 1))
    show("12 round trips of 12 stops", results)
    report("  most % over the best order, by Held-Karp", f"{max(over):.3f}")


def large():
    for kind in ("obstacles", "grid", "maze", "sparse", "thin"):
        network = routes.generate(kind, 100_000, FIRST_SEED)
        route, seconds = timed(network)
        (scipy,) = best_seconds(lambda: exact.dijkstra(route.network, route.stages[0].itinerary, []))  # noqa: B023
        note = f"{route.percent_over:.3f}% over, {route.stopped}; Dijkstra {scipy:.3f} s"
        report(f"{kind}, 100,000 nodes: CPU s", f"{seconds:.1f}", note)


PARTS = {part.__name__: part for part in (accuracy, colonies, trips, large)}

if __name__ == "__main__":
    for name in set(sys.argv[1:]) - set(PARTS):
        raise sim.InputError(f"the parts are {', '.join(PARTS)}, not {name}")
    routes.solve("obstacles:100")  # loads its kernels
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
