"""The one call that finds a route."""

import functools
import math
import os
import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import sim
from scenarios.routes import exact
from scenarios.routes.colonies.options import SCOUTS
from scenarios.routes.colonies.scouts import Process
from scenarios.routes.model import Search
from scenarios.routes.problem.closures import Change, Close, Open
from scenarios.routes.problem.inputs import as_network
from scenarios.routes.problem.itinerary import Itinerary
from scenarios.routes.problem.network import Network, Node, name_of
from scenarios.routes.result import Route
from scenarios.routes.stage import Stage
from scenarios.walking import catching_interrupts

MOST_UNPACKED = 10_000  # nodes; with more, ants spend half of their time waiting for memory


def solve(
    network: Network | str | os.PathLike[str] | Iterable[Sequence],
    start: Node = None,
    goal: Node = None,
    *,
    stops: Sequence[Node] = (),
    in_order: bool = False,
    changes: Iterable[Change] = (),
    colony: Any = SCOUTS,
    seed: int = 0,
    **settings: Any,
) -> Route:
    """Find a short route through a `Network`, a file, or (from, to, length) triples. Ctrl-C gives the best so far.

    With `stops` and no `goal` it is a round trip. `colony` is a name, a `learners.Colony`, any other learner, or a
    torch module. An object is trained in place. The `settings` are `seconds`, `iterations`, `ants`, `patience`, `sees`
    and the colony's own.
    """
    network, changes = as_network(network), list(changes)
    network = network.packed() if len(network.ids) > MOST_UNPACKED else network
    _check_changes(network, changes)
    _check_reachable(network, Itinerary(network, start, goal, stops, in_order))
    _warm_up(SCOUTS if colony in (SCOUTS, "focused") else "acs")
    settings |= {"stops": stops, "in_order": in_order, "colony": colony}
    runs, halt, started = [], np.zeros(1, bool), time.monotonic()

    def model(env: sim.Environment) -> None:
        runs.append(_Run(Search(env, network, start, goal, halt=halt, **settings), changes))

    with catching_interrupts(lambda: halt.fill(True)):
        sim.run(model, until=math.inf, seed=seed, log=False, progress=False)
    run, seconds = runs[0], time.monotonic() - started
    run.end_stage()
    _check_found(run.stages[-1])
    return Route(run.search, run.stages, seconds, seed)


class _Run:
    """Makes the changes, and keeps the best route before each."""

    def __init__(self, search: Search, changes: list[Change]) -> None:
        self.search, self.env = search, search.env
        self.made, self.steps = ["start"], 0  # the changes that began this stage, and the ants' steps before it
        self.stages: list[Stage] = []
        timed = [change for change in changes if change.at is not None]
        self.env.process(self._make(sorted(timed, key=lambda change: change.at or 0)))
        self.env.process(self._make([change for change in changes if change.at is None]))

    def _make(self, changes: list[Change]) -> Process:
        for change in changes:
            if change.at != 0:
                yield self.search.settled() if change.at is None else self.env.timeout(max(change.at - self.env.now, 0))
            if self.search.stopped == "interrupted":
                return
            if self.search.stopped or self.search.party.steps > self.steps:
                self.end_stage()
            self.search.change(change)
            self.made.append(str(change))

    def end_stage(self) -> None:
        self.stages.append(self.search.best())
        self.stages[-1].after, self.stages[-1].stopped = ", ".join(self.made), self.search.stopped
        self.made, self.steps = [], self.search.party.steps


@functools.cache
def _warm_up(colony: str) -> None:
    """Compile what this colony needs, or load it, before the clock starts."""
    network = Network.from_roads([(0, 1, 1)])
    sim.run(lambda env: Search(env, network, 0, 1, colony=colony, iterations=2), until=math.inf, progress=False)


def _check_changes(network: Network, changes: list[Change]) -> None:
    for change in changes:
        if not isinstance(change, Close | Open):
            raise sim.InputError(f"a change must be a Close or an Open, not {change!r}")
    closures = {change.edges(network) for change in changes if isinstance(change, Close)}
    for change in changes:
        if change.edges(network) not in closures:
            raise sim.InputError(f"cannot {change}, which never closes; to start with it shut, close it at time 0")


def _check_reachable(network: Network, itinerary: Itinerary, closed: Any = (), when: str = "") -> None:
    """Say at once that there is no route, and not after a search that cannot succeed."""
    lengths = exact.dijkstra(network, itinerary, np.array(closed, np.int64))
    if np.isinf(lengths[itinerary.wanted]).any():
        for leg in itinerary.best_legs(lengths):
            if lengths[leg] == math.inf:
                source, target = (name_of(network.ids[end]) for end in itinerary.ends(leg))
                raise sim.InputError(f"no route: {target} is unreachable from {source}{when}")


def _check_found(stage: Stage) -> None:
    if stage.length == math.inf:
        _check_reachable(stage.network, stage.itinerary, stage.closed, " with those roads closed")
        raise sim.InputError("a route exists, but the ants had found none when they stopped; give them longer")
