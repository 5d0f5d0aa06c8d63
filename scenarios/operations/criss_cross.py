"""The criss-cross network (Harrison & Wein, 1989), with the cases of Dai & Gluzman (2022)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import simpy
from simpy.events import ProcessGenerator

import sim
from scenarios.operations.chains import Chain, Solved, check_load, grid

RATE_A = 2.0
REGIMES = {"IL": (0.3, 1.5), "BL": (0.3, 1.0), "IM": (0.6, 1.5), "BM": (0.6, 1.0), "IH": (0.9, 1.5), "BH": (0.9, 1.0)}


@dataclass(frozen=True)
class CrissCross(Solved):
    """Class 1 visits station A, and then B as class 2. Class 3 visits only A, which chooses between 1 and 3, and may
    change its mind at any event. Each job costs 1 for a unit of time."""

    arrival_rate: float = 0.6
    rate_b: float = 1.5

    def __post_init__(self) -> None:
        check_load(self.load)

    @classmethod
    def regime(cls, name: str) -> "CrissCross":
        """Imbalanced or balanced, in light, medium or heavy traffic: IL, BL, IM, BM, IH or BH."""
        if name not in REGIMES:
            raise sim.InputError(f"the regimes are {', '.join(REGIMES)}, not {name!r}")
        return cls(*REGIMES[name])

    @property
    def load(self) -> float:
        return max(2 * self.arrival_rate / RATE_A, self.arrival_rate / self.rate_b if self.rate_b > 0 else math.inf)

    def __call__(self, env: sim.Environment) -> None:
        network = Network(env)
        agent = env.agent("A", features=["class 1", "class 2", "class 3"], actions=["serve class 1", "serve class 3"])
        env.process(network.arrivals(0, self.arrival_rate))
        env.process(network.arrivals(2, self.arrival_rate))
        env.process(network.station_a(agent))
        env.process(network.station_b(self.rate_b))

    def heuristic(self, threshold: int | None = None) -> Any:
        """Feed B while it has fewer jobs than a threshold, and otherwise clear class 3."""
        least = round(-0.6 / math.log(self.arrival_rate / self.rate_b)) if threshold is None else threshold
        return sim.compilable(lambda jobs, allowed: int(not allowed[0] or (allowed[1] and jobs[1] >= least)))

    def chain(self) -> Chain:
        """Each queue is cut off where it is seldom met. Service of class 1 waits while B is full."""
        loads = self.arrival_rate, self.arrival_rate / self.rate_b
        size_a, size_b = (int(8 - 6.6 / math.log(load)) for load in loads)
        states, total = grid(size_a, size_b + 5, size_a), 2 * self.arrival_rate + RATE_A + self.rate_b
        (i, j, k), arrives = states.T, self.arrival_rate / total
        common = [(arrives, (i + 1, j, k)), (arrives, (i, j, k + 1)), (self.rate_b / total, (i, j - 1, k))]
        passes = (i > 0) & (j < j.max())
        moves = [[*common, (RATE_A / total, to)] for to in ((i - passes, j + passes, k), (i, j, k - 1))]
        return Chain(states, moves, states.sum(axis=1), np.column_stack([(i > 0) | (k == 0), k > 0]))


class Network:
    def __init__(self, env: sim.Environment) -> None:
        self.env, self.jobs, self.changed, self.work_for_b = env, [0, 0, 0], env.event(), simpy.Container(env)

    def move(self, place: int, change: int) -> None:
        self.jobs[place] += change
        self.env.cost.add_rate(change)
        if not self.changed.triggered:
            self.changed.succeed()

    def arrivals(self, place: int, rate: float) -> ProcessGenerator:
        while True:
            yield self.env.timeout(self.env.stream("arrivals", place).exponential(1 / rate))
            self.move(place, 1)

    def station_a(self, agent: sim.Agent) -> ProcessGenerator:
        env, jobs = self.env, self.jobs
        work = env.stream("A").exponential(1 / RATE_A)  # service is memoryless, so one draw does for either class
        while True:
            self.changed = env.event()
            if jobs[0] + jobs[2] == 0:
                yield self.changed
                continue
            place = 2 * agent.decide(jobs, (jobs[0] > 0, jobs[2] > 0))
            began, done = env.now, env.timeout(work)
            if done not in (yield done | self.changed):
                work = max(work - (env.now - began), 0.0)
                continue
            work = env.stream("A").exponential(1 / RATE_A)
            self.move(place, -1)
            if place == 0:
                self.move(1, 1)
                self.work_for_b.put(1)

    def station_b(self, rate: float) -> ProcessGenerator:
        while True:
            yield self.work_for_b.get(1)
            yield self.env.timeout(self.env.stream("B").exponential(1 / rate))
            self.move(1, -1)
