"""The default colony, and iterated local search, which is what is left of it with no node penalties or population.

At first every party refines the one best tour, each in its own region. Then scouts build a population of tours, which
take edges from each other. An edge's trail is the number of them that use it. Trails repel: a tour is paid for keeping
a rare edge, so the edges that the best tour will need are not lost early. That price falls to nothing, the best tour
takes what it can from the population and is refined again, and a larger population follows. The trails also
choose the edges that the local search tries.
"""

import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from simpy.events import ProcessGenerator

import sim
from learners.colonies.trails import NO_EDGE
from scenarios.ants.colonies.construction import keep_best, new_ground
from scenarios.ants.colonies.focused_ant import Outing
from scenarios.ants.colonies.options import Options
from scenarios.ants.colonies.party import Party, Territory, batch_of
from scenarios.ants.colonies.stopping import Tracker
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import measure
from scenarios.ants.search.candidates import Candidates, by_length, by_nearness, by_use
from scenarios.ants.search.census import count_tour, new_census
from scenarios.ants.search.crossover import combine
from scenarios.ants.search.greedy import greedy_tour
from scenarios.ants.search.local_search import PLAIN_WIDTH, neighbour_lists, new_search
from scenarios.ants.search.moves import link_up, new_editor
from scenarios.ants.search.neighbours import promising_edges
from scenarios.ants.search.tours import Tour, copy_of, copy_tour

ASCENT_STEPS, ASCENT_SHARE = 200, 0.15  # the most steps, and the most of the time limit
WIDTH, DEEPER_WIDTH = 8, 6  # of the neighbour lists
BETA = 0.5
PRICE, SLACK = 0.12, 0.5  # in mean legs: of a unit of crowding at first, and what a change may add on its way
GENERATIONS, IDLE_GENERATIONS = 60, 3  # until the price is 0, and then with no change
CHOOSING_GENERATION = 8  # by then the tours have lost their worst edges, and still differ
FEWEST_TOURS, FIRST_TOURS, MOST_TOURS, GROWTH = 10, 25, 400, 4
MOST_KEPT_CITIES, CITIES_AN_ITERATION = 5_000_000, 8000  # in a whole population, and in what one party scouts
# Shares of what is left of the limit.
FIRST_REFINING, SCOUTING, LITTLE_SCOUTING, LAST_REFINING = 0.05, 0.3, 0.02, 0.05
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
        self.best, self.tours, self.has_evolved = self.editor.tour.order, 0, False
        self.best[:] = greedy_tour(circuit, candidates)
        tracker.note(circuit.length(self.best))
        if not tracker.goes_on():
            return
        link_up(self.editor, search.costs)
        self.trails = candidates.trails(circuit, _appeal(circuit, candidates), 1.0)
        self.census = new_census(self.trails, MOST_TOURS + 1, circuit.directed)
        tracker.trails = self.trails._replace(level=self.census.users) if options.learning else self.trails
        tracker.trails = None if plain else tracker.trails
        deeper = search
        if options.local_search == "lk" and not plain:
            deeper = new_search(circuit, candidates, "lk", DEEPER_WIDTH, tracker.halt)
            deeper = deeper._replace(reach=deeper.reach._replace(full=deeper.reach.full + 1))
        self.ground = new_ground(circuit, self.trails)
        territory = Territory(circuit, self.ground, candidates, search, deeper, self.editor.tour, plain)
        self.parties = [Party(territory, env.stream("party", number)) for number in range(options.workers)]
        self.lengths = np.append(candidates.length, 0.0)  # the last is that of NO_EDGE
        env.process(self._queen())

    def _queen(self) -> ProcessGenerator:
        tracker, first, began = self.tracker, self.parties[0], self.tracker.share_used()
        self.pool.submit(first.descend_from, self.best).result()
        copy_tour(first.tour, self.editor.tour)
        tracker.note(self.circuit.length(self.best))
        each = 2 * (tracker.share_used() - began) / len(self.parties)  # a scout's tour needs more repair than this one
        most, size = min(MOST_TOURS, MOST_KEPT_CITIES // self.circuit.size), FIRST_TOURS
        if (
            self.options.colony != "ils"
            and most >= FEWEST_TOURS
            and each * FEWEST_TOURS < self._after(SCOUTING) - began
        ):
            yield from self._refine(self._after(FIRST_REFINING) if each else math.inf)
            while tracker.goes_on() and (tracker.spent() < 1 - LAST_REFINING):
                yield from self._evolve(min(size, most), most)
                yield from self._refine(self._after(FIRST_REFINING))
                size *= GROWTH
        while tracker.goes_on():
            yield from self._refine(math.inf)

    def _after(self, share: float) -> float:
        """How much of the limit will be spent after this share of the rest."""
        return share + (1 - share) * self.tracker.spent()

    def _refine(self, until: float) -> ProcessGenerator:
        """Go on until that much of the limit is spent, or until an iteration gains nothing."""
        size, tracker = self.circuit.size, self.tracker
        sharing = self.parties[: min(max(size // 100, 1), MOST_SHARING)]
        bounds, ants, before = np.linspace(0, size, len(sharing) + 1).astype(int), batch_of(size), np.inf
        jobs = [partial(party.refine, ants, np.arange(*bounds[at : at + 2])) for at, party in enumerate(sharing)]
        while tracker.goes_on() and tracker.best < before and tracker.spent() < until:
            before = tracker.best
            yield from self._iterate(jobs)
            copy_tour(sharing[0].tour, self.editor.tour)
            for party in sharing[1:]:
                combine(self.editor, party.tour, self.circuit.directed)
            if not self.has_evolved:
                self._count([self.editor.tour])
            self._report()

    def _evolve(self, size: int, most: int) -> ProcessGenerator:
        tracker, tours = self.tracker, list[Tour]()
        tracker.may_settle, self.has_evolved = False, True
        yield from self._scout(tours, size, most)
        legs = measure(self.circuit.distances, self.best, np.roll(self.best, 1))
        leg = legs[self.circuit.ordinary(legs)].sum() / len(legs)
        began, generation, idle = tracker.spent(), 0, 0
        while tracker.goes_on() and idle < IDLE_GENERATIONS and tracker.spent() < 1 - LAST_REFINING:
            generation += 1
            if generation == CHOOSING_GENERATION and self.options.learning:
                self._choose_neighbours(tours)
            done = max(generation / GENERATIONS, (tracker.spent() - began) / (1 - LAST_REFINING - began) / 0.9)
            price = PRICE * leg * max(1 - done, 0.0) * self.options.learning
            changed = yield from self._cross(tours, price, SLACK * leg)
            idle = 0 if changed or price else idle + 1
            self._report(tours)
        if tours:
            self.pool.submit(self._harvest, tours, SLACK * leg).result()
        tracker.note(self.circuit.length(self.best))
        tracker.may_settle = True

    def _choose_neighbours(self, tours: list[Tour]) -> None:
        """The searches' lists become the edges that the most tours use, even those that were not candidates."""
        territory, neighbours = self.parties[0].territory, [tour.links.neighbour for tour in (*tours, self.editor.tour)]
        chosen = by_use(self.circuit, territory.candidates, neighbours)
        for search in territory.deeper, territory.search:
            search.near[:], search.near_cost[:] = neighbour_lists(self.circuit, chosen, search.near.shape[1] - 1)

    def _scout(self, tours: list[Tour], size: int, most: int) -> ProcessGenerator:
        """If this size takes more than a little of the limit, build the largest population that there is time for."""
        tracker, soon, late = self.tracker, self._after(LITTLE_SCOUTING), self._after(SCOUTING)
        keep_best(self.best, self.best, self.ground)
        count = min(max(CITIES_AN_ITERATION // self.circuit.size, 1), math.ceil(size / len(self.parties)))
        while tracker.goes_on() and len(tours) < size and (tracker.spent() < late or len(tours) < 2):
            yield from self._iterate([partial(party.scout, count) for party in self.parties[: size - len(tours)]])
            known = len(tours)
            for party in self.parties:
                tours += party.found[: most - len(tours)]
                party.found = []
            self._count(tours[known:], afresh=not known)
            size = most if tracker.share_used() > soon else size
            self._report(tours[known:])

    def _cross(self, tours: list[Tour], price: float, slack: float) -> Generator[Any, Any, bool]:
        """One generation. Each party sees only its own changes to the trails, so no thread's speed matters."""
        self.env.stream("pairs").shuffle(tours)
        parties, users = self.parties[: len(tours)], self.census.users
        bounds, jobs, copies = np.linspace(0, len(tours), len(parties) + 1).astype(int), [], []
        for party, (first, last) in zip(parties, pairwise(bounds), strict=True):
            copies.append(self.census._replace(users=users.copy()))
            jobs.append(
                partial(party.cross, tours[first:last], copy_of(tours[first - 1]).links, copies[-1], price, slack)
            )
        yield from self._iterate(jobs)
        users += sum(copy.users - users for copy in copies)
        return any(party.changes for party in parties)

    def _harvest(self, tours: list[Tour], slack: float) -> None:
        """The best tour takes from the shortest of the population, which have met it only now."""
        party, census = self.parties[0], self.census._replace(users=self.census.users.copy())
        for tour in sorted(tours, key=lambda tour: self.circuit.length(tour.order))[:FIRST_TOURS]:
            if self.tracker.stopped in ("seconds", "target"):
                break
            combine(self.editor, tour, self.circuit.directed)
            copy_tour(self.editor.tour, party.tour)
            census.users[:] = 1  # at no price they are only tallied
            party.cross([party.tour], tour.links, census, 0.0, slack)
            combine(self.editor, party.tour, self.circuit.directed)

    def _count(self, tours: list[Tour], afresh: bool = True) -> None:
        self.census.users[:] *= not afresh
        for tour in tours:
            count_tour(self.census, tour.order)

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

    def _report(self, tours: Sequence[Tour] = ()) -> None:
        lengths = [self.circuit.length(tour.order) for tour in tours]
        if tours and min(lengths) < self.circuit.length(self.best):
            combine(self.editor, tours[lengths.index(min(lengths))], self.circuit.directed)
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
