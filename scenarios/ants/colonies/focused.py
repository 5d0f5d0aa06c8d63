"""The default colony, and iterated local search, which is what is left of it with no trails, node penalties or scouts.

At first every party refines the one best tour, each in its own region. Once that stalls, each has scouts rebuild
regions of it from the trails. Between iterations the queen takes the best parts of what the parties offer.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
from simpy.events import ProcessGenerator

import sim
from learners.colonies.trails import NO_EDGE, deposit, rescale
from scenarios.ants.colonies.construction import trace
from scenarios.ants.colonies.focused_ant import Outing
from scenarios.ants.colonies.options import Options
from scenarios.ants.colonies.party import Party, Territory, batch_of
from scenarios.ants.colonies.stopping import Tracker
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.search.candidates import Candidates, by_length, by_nearness
from scenarios.ants.search.crossover import combine
from scenarios.ants.search.greedy import greedy_tour
from scenarios.ants.search.local_search import PLAIN_WIDTH, new_search
from scenarios.ants.search.moves import link_up, new_editor
from scenarios.ants.search.neighbours import promising_edges
from scenarios.ants.search.tours import Tour, copy_tour

ASCENT_STEPS, ASCENT_SHARE = 200, 0.15  # the most steps, and the most of the time limit
WIDTH, DEEPER_WIDTH = 8, 6  # of the neighbour lists
EVAPORATION, LOWEST_TRAIL = 0.15, 0.3
ALPHA, BETA = 1.0, 0.5
DEPOT_CITIES = 100  # in a larger problem, the depot has the pull that it would have in one of this size
MOST_SHARING = 16  # parties that refine one tour; putting more together would take longer than their work


class FocusedNest:
    """Set it up in an environment, and run that. `best` is then the shortest tour, and `tours` counts the ants."""

    def __init__(
        self, env: sim.Environment, circuit: Circuit, tracker: Tracker, options: Options, pool: Executor
    ) -> None:
        self.env, self.circuit, self.tracker, self.options, self.pool = env, circuit, tracker, options, pool
        plain = options.colony == "ils"
        candidates = _candidates(circuit, tracker, plain)
        width = PLAIN_WIDTH if plain else WIDTH
        search = new_search(circuit, candidates, options.local_search, width, tracker.halt)
        self.editor = new_editor(circuit.size)
        self.best, self.tours = self.editor.tour.order, 0
        self.best[:] = greedy_tour(circuit, candidates)
        tracker.note(circuit.length(self.best))
        if not tracker.goes_on():
            return
        link_up(self.editor, search.costs)
        self.trails = candidates.trails(circuit, _appeal(circuit, candidates), ALPHA)
        rescale(self.trails, 1.0, LOWEST_TRAIL, LOWEST_TRAIL)
        tracker.trails = None if plain else self.trails
        deeper = search
        if options.local_search == "lk" and not plain:
            deeper = new_search(circuit, candidates, "lk", DEEPER_WIDTH, tracker.halt)
            deeper = deeper._replace(reach=deeper.reach._replace(full=deeper.reach.full + 1))
        territory = Territory(circuit, self.trails, candidates, search, deeper, self.editor.tour, plain)
        self.parties = [Party(territory, env.stream("party", number)) for number in range(options.workers)]
        self.lengths = np.append(candidates.length, 0.0)  # the last is that of NO_EDGE
        env.process(self._queen())

    def _queen(self) -> ProcessGenerator:
        first = self.parties[0]
        self.pool.submit(first.descend_from, self.best, first.tour.links.neighbour[:0]).result()
        copy_tour(first.tour, self.editor.tour)
        self.tracker.note(self.circuit.length(self.best))
        yield from self._refine()
        if self.tracker.goes_on():
            yield from self._explore()

    def _refine(self) -> ProcessGenerator:
        size, tracker = self.circuit.size, self.tracker
        sharing = self.parties[: min(max(size // 100, 1), MOST_SHARING)]
        bounds, ants, before = np.linspace(0, size, len(sharing) + 1).astype(int), batch_of(size), np.inf
        jobs = [partial(party.refine, ants, np.arange(*bounds[at : at + 2])) for at, party in enumerate(sharing)]
        while tracker.goes_on() and (tracker.best < before or self.options.colony == "ils"):
            before = tracker.best
            yield from self._iterate(jobs)
            copy_tour(sharing[0].tour, self.editor.tour)
            self._take([party.tour for party in sharing[1:]])
            self._learn_from(self.best)
            self._report()

    def _explore(self) -> ProcessGenerator:
        ants = min(self.circuit.size, 500)  # enough to be worth waking the threads
        while self.tracker.goes_on():
            yield from self._iterate([partial(party.explore, ants) for party in self.parties])
            for party in self.parties:
                for order in party.discoveries:
                    self._learn_from(order)
                self._take(party.offers)
                party.discoveries, party.offers = [], []
            self._report()
        self._take([party.tour for party in self.parties if party.tour.order.any()])  # those that were cut short
        self.tracker.note(self.circuit.length(self.best))

    def _take(self, tours: list[Tour]) -> None:
        for tour in tours:
            combine(self.editor, tour, self.circuit.directed)

    def _iterate(self, jobs: Sequence[Callable[[], None]]) -> ProcessGenerator:
        for future in [self.pool.submit(job) for job in jobs]:
            future.result()
        yield self.env.all_of([self.env.process(self._party(number)) for number in range(len(jobs))])

    def _party(self, number: int) -> ProcessGenerator:
        """A party's ants have been out in one kernel call. This takes the simulated time that they walked for."""
        outings, self.parties[number].outings = self.parties[number].outings, []
        for outing in outings:
            self.tours += int(np.isfinite(outing.changes).sum())
            if self.options.walk:
                yield from self._walk(number, outing)
            else:
                yield self.env.timeout(self.lengths[outing.steps].sum())

    def _walk(self, number: int, outing: Outing) -> ProcessGenerator:
        labels, trails = self.circuit.labels, self.trails
        for steps, change in zip(outing.steps, outing.changes, strict=True):
            for edge in steps[steps != NO_EDGE]:
                origin, destination = labels[trails.tail[edge]], labels[trails.head[edge]]
                yield self.env.timeout(self.lengths[edge])
                self.env.emit("step", number, self.lengths[edge], origin=origin, destination=destination)
            if np.isfinite(change):
                self.env.emit("edit", number, change)

    def _learn_from(self, order: np.ndarray) -> None:
        """A trail is a running mean of whether its edge is in such tours, with a floor."""
        if self.options.learning:
            edges = np.empty(len(order), np.int64)
            trace(self.trails, order, edges)
            rescale(self.trails, 1 - EVAPORATION, LOWEST_TRAIL, 1.0)
            deposit(self.trails, edges, 1.0, EVAPORATION)

    def _report(self) -> None:
        length = self.circuit.length(self.best)
        self.env.emit("iteration", value=length)
        self.tracker.goes_on_after(length)


def _candidates(circuit: Circuit, tracker: Tracker, plain: bool) -> Candidates:
    edges = promising_edges(circuit, tracker.has_time_for(circuit.size))
    if plain or not len(edges[0]):
        return by_length(circuit, edges)
    began = min(tracker.share_used(), 1.0)
    return by_nearness(circuit, edges, ASCENT_STEPS, lambda: (tracker.share_used() - began) / ASCENT_SHARE)


def _appeal(circuit: Circuit, candidates: Candidates) -> np.ndarray:
    """η falls as an edge's nearness rises, against the usual nearness of the edges at its city."""
    totals, counts = (np.bincount(candidates.tail, weights) for weights in (candidates.badness, None))
    usual = (totals / counts.clip(1))[candidates.tail]
    appeal = (np.divide(candidates.badness, usual, out=np.zeros(len(usual)), where=usual > 0) + 0.2) ** -BETA
    # Every city leads to an open path's depot, and a step out of it weighs them all, so few ants must go that way.
    return np.where(candidates.head == circuit.depot, appeal * min(DEPOT_CITIES / circuit.size, 1), appeal)
