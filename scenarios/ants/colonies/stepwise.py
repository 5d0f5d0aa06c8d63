"""Ants whose every step is an agent's decision, so that any learner can lead them."""

import math
from functools import partial

import numpy as np
from simpy.events import ProcessGenerator

import sim
from learners.colonies.kernels import kernel, signed
from learners.colonies.trails import NO_EDGE, Manner
from scenarios.ants.colonies.classic import appeal_of, new_workers
from scenarios.ants.colonies.construction import Ant, Ground, keep_best, led_to, new_ground, set_out, take_step
from scenarios.ants.colonies.options import Options
from scenarios.ants.colonies.stopping import Tracker
from scenarios.ants.problem.circuit import Circuit
from scenarios.ants.problem.distances import NO_CITY, distance
from scenarios.ants.search.candidates import by_length, typical
from scenarios.ants.search.neighbours import candidate_edges
from scenarios.walking import Walker

FEATURES = ("length", "onward", "crowd", "homeward", "left")
FARTHEST = 20.0  # usual legs; a longer or a forbidden edge looks and costs the same
# For each step. No state says which cities are left, so far-off costs would only be noise.
DISCOUNT_RATES = {"nodes": 1.0, "edges": 0.1}
UNMARKED = Manner(0.0, 0.0, 0.0, 0.0)


class AgentNest:
    """Set it up in an environment, and run that. `best` is then the shortest tour, and `tours` counts them all."""

    def __init__(self, env: sim.Environment, circuit: Circuit, tracker: Tracker, options: Options) -> None:
        self.env, self.circuit, self.tracker, self.options = env, circuit, tracker, options
        candidates = by_length(circuit, candidate_edges(circuit, options.candidates))
        self.ground = new_ground(circuit, candidates.trails(circuit, np.ones(len(candidates.tail)), 1.0))
        first = self.ground.trails.first
        (self.worker,) = new_workers(env, circuit, self.ground, 1, options, tracker)
        nearest = np.append(candidates.length, 0.0)[first[:-1]]
        self.unit = 2 * typical(nearest, circuit)
        self.lengths = np.minimum(candidates.length / self.unit, FARTHEST)
        # Every tour pays this much at each city. Without it, what is still to pay hardly depends on how many are left.
        self.unavoidable = np.minimum(nearest / self.unit, FARTHEST)
        width = max(int(np.diff(first).max()), 1)
        self.slots, self.rows = np.zeros(width, np.int64), np.zeros((width, len(FEATURES)))
        self.cities = np.where(circuit.labels == NO_CITY, len(circuit.problem), circuit.labels).tolist()
        nodes = (len(circuit.problem) + (not circuit.problem.closed),)
        number, appeal = {city: at for at, city in enumerate(self.cities)}, appeal_of(circuit, candidates, 1.0)

        def nearness(state: tuple[int]) -> np.ndarray:
            own = appeal[first[number[state[0]]] : first[number[state[0]] + 1]]
            return np.pad(own, (0, width - len(own)))

        sees = str(options.sees)
        self.walker = Walker(env, options.learner, sees, nodes, width, FEATURES, nearness, DISCOUNT_RATES[sees])
        self.shortest, self.best, self.tours = math.inf, self.worker.ant.order.copy(), 0
        env.process(self._queen())

    def _queen(self) -> ProcessGenerator:
        tracker, ants, going = self.tracker, self.options.ants, True
        while going:
            for ant in range(ants):
                if self.tours and not tracker.goes_on():
                    return
                self.walker.set_out(
                    max(self.tours / max(ants * tracker.limits.iterations - 1, 1), tracker.share_used())
                )
                yield from self._walk(ant)
            self._emit("iteration", -1, self.shortest)
            going = tracker.goes_on_after(self.shortest)

    def _walk(self, number: int) -> ProcessGenerator:
        ant, ground, walker, labels = self.worker.ant, self.ground, self.walker, self.circuit.labels
        length, city = 0.0, set_out(ant, ground)
        for visited in range(1, self.circuit.size + 1):
            count, edge = _look(ant, ground, city, visited, self.slots), NO_EDGE
            if count:
                describe = partial(self._describe, city, visited, count)
                edge = ground.trails.first[city] + walker.choose((self.cities[city],), self.slots[:count], describe)
            onward, leg = take_step(ant, ground, UNMARKED, city, visited, edge)
            walker.pay(min(leg / self.unit, FARTHEST) - self.unavoidable[city])
            yield self.env.timeout(leg)
            ends = {"origin": labels[city], "destination": labels[onward]}
            (self._emit if self.options.walk else walker.emit)("step", number, leg, **ends)
            length, city = length + leg, onward
        polished, self.tours = self.worker.polish(length), self.tours + 1
        self._emit("tour", number, polished)
        walker.arrive(polished)
        if polished < self.shortest:
            self.shortest = polished
            keep_best(ant.order, self.best, ground)
            self.tracker.note(polished)

    def _describe(self, city: int, visited: int, count: int) -> np.ndarray:
        rows = self.rows[:count]
        _describe(self.worker.ant, self.ground, self.lengths, self.unit, city, visited, self.slots, rows)
        return rows

    def _emit(self, event: str, entity: int, value: float, **fields: float) -> None:
        self.env.emit(event, entity, value, **fields)
        self.walker.emit(event, entity, value, **fields)


@kernel
def _look(ant: Ant, ground: Ground, city: int, visited: int, slots: np.ndarray) -> int:
    """Write out which of the city's candidates are open, and count them. None is if the ant has no choice."""
    trails, count = ground.trails, 0
    if visited < len(ant.order) and led_to(ant, ground, city, visited) == NO_CITY:
        for edge in range(trails.first[city], trails.first[city + 1]):
            if not ant.barred[trails.head[edge]]:
                slots[count], count = edge - trails.first[city], count + 1
    return count


@kernel
def _describe(
    ant: Ant,
    ground: Ground,
    lengths: np.ndarray,
    unit: float,
    city: int,
    visited: int,
    slots: np.ndarray,
    rows: np.ndarray,
) -> None:
    trails, home, left = ground.trails, signed(ant.order[0]), 1 - visited / len(ant.order)
    for row in range(len(rows)):
        edge = trails.first[city] + slots[row]
        there, onward, crowd = trails.head[edge], 0.0, 0
        for further in range(trails.first[there], trails.first[there + 1]):
            if not ant.barred[trails.head[further]]:
                onward, crowd = onward if crowd else lengths[further], crowd + 1
        nearer = (distance(ground.distances, city, home) - distance(ground.distances, there, home)) / unit
        rows[row, 0], rows[row, 1], rows[row, 4] = lengths[edge], onward, left
        rows[row, 2] = crowd / max(trails.first[there + 1] - trails.first[there], 1)
        rows[row, 3] = min(max(nearer, -FARTHEST), FARTHEST)
