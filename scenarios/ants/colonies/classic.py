"""A colony on a tour: each ant is a process, and takes as long as its tour."""

import numpy as np
from simpy.events import ProcessGenerator

import sim
from learners.colonies.rules import RULES
from learners.colonies.trails import NO_EDGE, Manner
from scenarios.ants.colonies.construction import (
    Ant,
    Ground,
    build_tour,
    keep_best,
    new_ant,
    new_ground,
    set_out,
    take_step,
    trace,
)
from scenarios.ants.colonies.options import Options
from scenarios.ants.colonies.stopping import Tracker
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import tour_length
from scenarios.ants.search.candidates import Candidates, by_length, typical
from scenarios.ants.search.local_search import PLAIN_WIDTH, Search, improve, new_search, new_stack
from scenarios.ants.search.moves import Editor, link_up, new_editor
from scenarios.ants.search.neighbours import candidate_edges, promising_edges

CITIES_BETWEEN_LOOKS = 20_000  # at the clock, within an iteration


class Worker:
    """One ant of the colony."""

    def __init__(self, number: int, ant: Ant) -> None:
        self.number, self.ant = number, ant

    def polish(self, length: float) -> float:
        """Improve the tour that it has built, and return the new length."""
        return length


class SearchingWorker(Worker):
    """Ants search one at a time, so they share an editor, each with its own tour's order in it.

    Most of a tour's edges are `settled`: they are in the best tour too, and so have been searched from already.
    """

    def __init__(self, number: int, ant: Ant, editor: Editor, search: Search, settled: np.ndarray) -> None:
        super().__init__(number, ant)
        self.search, self.stack, self.settled = search, new_stack(), settled
        self.editor = editor._replace(tour=editor.tour._replace(order=ant.order))

    def polish(self, length: float) -> float:
        link_up(self.editor, self.search.costs)
        improve(self.editor, self.stack, self.search, self.settled)
        return tour_length(self.search.costs.distances, self.ant.order)


class Nest:
    """Set it up in an environment, and run that. `best` is then the shortest tour, and `tours` counts them all."""

    def __init__(self, env: sim.Environment, circuit: Circuit, tracker: Tracker, options: Options) -> None:
        self.env, self.tracker, self.size, colony = env, tracker, circuit.size, options.learner
        candidates = by_length(circuit, candidate_edges(circuit, options.candidates))
        appeal = appeal_of(circuit, candidates, colony.beta)
        self.ground = new_ground(circuit, candidates.trails(circuit, appeal, colony.alpha))
        self.workers = new_workers(env, circuit, self.ground, colony.ants, options, tracker)
        greedy = new_ant(circuit.size, env.stream("greedy ant"))
        self.shortest, self.best = build_tour(greedy, self.ground, Manner(1.0, 0.0, 0.0, 0.0)), greedy.order
        self.least = 1e-9 * typical(candidates.badness, circuit)  # trails need a length above 0
        self.learner, colony.progress = colony, 0.0
        colony.lay(self.ground.trails, max(self.shortest, self.least), circuit.size)
        self.edges, self.tours, self.built = np.zeros(circuit.size, np.int64), 0, 0
        self.positions, self.walks = circuit.labels, options.walk
        self.has_schedule = options.colony not in RULES
        tracker.trails = self.ground.trails
        tracker.note(self.shortest)
        env.process(self._queen())

    def _queen(self) -> ProcessGenerator:
        going = self.tracker.goes_on()
        while going:
            yield self.env.all_of([self.env.process(self._ant(worker)) for worker in self.workers])
            if self.has_schedule:
                self.learner.progress = self.tracker.progress()
            self.learner.update()
            self.env.emit("iteration", value=self.shortest)
            going = self.tracker.goes_on_after(self.shortest)

    def _ant(self, worker: Worker) -> ProcessGenerator:
        if self._is_late():
            return
        if self.walks:
            length = yield from self._walk(worker)
        else:
            length = build_tour(worker.ant, self.ground, self.learner.manner)
            yield self.env.timeout(length)
        length = length if self.tours > 0 and self._is_late() else worker.polish(length)
        self.tours += 1
        self.env.emit("tour", worker.number, length)
        if length < self.shortest:
            self.shortest = length
            keep_best(worker.ant.order, self.best, self.ground)
        if self.learner.wants(length):
            trace(self.ground.trails, worker.ant.order, self.edges)
            self.learner.observe_path(self.edges, max(length, self.least))

    def _walk(self, worker: Worker) -> ProcessGenerator:
        length, city = 0.0, set_out(worker.ant, self.ground)
        for visited in range(1, self.size + 1):
            onward, leg = take_step(worker.ant, self.ground, self.learner.manner, city, visited, NO_EDGE)
            yield self.env.timeout(leg)
            self.env.emit("step", worker.number, leg, origin=self.positions[city], destination=self.positions[onward])
            length, city = length + leg, onward
        return length

    def _is_late(self) -> bool:
        self.built += self.size
        if self.built < CITIES_BETWEEN_LOOKS:
            return False
        late = not self.tracker.goes_on()
        self.built *= late
        return late


def appeal_of(circuit: Circuit, candidates: Candidates, beta: float) -> np.ndarray:
    """η^β, which is 1 for a usual edge."""
    usual = typical(candidates.badness, circuit)
    return (usual / candidates.badness.clip(usual / 1000, usual * 1e9)) ** beta


def new_workers(
    env: sim.Environment, circuit: Circuit, ground: Ground, count: int, options: Options, tracker: Tracker
) -> list[Worker]:
    ants = [new_ant(circuit.size, env.stream("ant", number)) for number in range(count)]
    if options.local_search == "none":
        return [Worker(number, ant) for number, ant in enumerate(ants)]
    candidates, editor = (
        by_length(circuit, promising_edges(circuit, tracker.has_time_for(circuit.size))),
        new_editor(circuit.size),
    )
    search = new_search(circuit, candidates, options.local_search, PLAIN_WIDTH, tracker.halt)
    return [SearchingWorker(number, ant, editor, search, ground.beaten) for number, ant in enumerate(ants)]
