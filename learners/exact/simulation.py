"""A finite model as a process, for either engine."""

from collections.abc import Generator
from typing import Any, Protocol

import numpy as np

import sim


class Arrays(Protocol):
    """What a simulation reads of a `FiniteModel`."""

    states: int
    actions: int
    exponential: bool
    start: np.ndarray
    allowed: np.ndarray
    costs: np.ndarray
    cost_rates: np.ndarray
    durations: np.ndarray


class Lottery:
    """Draws an entry of a sparse matrix's row, by its probability."""

    def __init__(self, starts: np.ndarray, chances: np.ndarray) -> None:
        self.starts = starts.astype(np.int64)
        self.bounds = _running_shares(self.starts, chances)

    def draw(self, row: int, stream: np.random.Generator) -> int:
        low, high = self.starts[row], self.starts[row + 1] - 1
        if low < high:
            ticket = stream.random()
            while low < high:
                middle = (low + high) // 2
                if ticket < self.bounds[middle]:
                    high = middle
                else:
                    low = middle + 1
        return low


@sim.kernel()
def _running_shares(starts: np.ndarray, chances: np.ndarray) -> np.ndarray:
    bounds = np.empty(len(chances))
    for row in range(len(starts) - 1):
        part = chances[starts[row] : starts[row + 1]]
        bounds[starts[row] : starts[row + 1]] = np.cumsum(part) / part.sum()
    return bounds


class Simulation:
    """A set-up function with one agent, called "agent". `costs` has a number for each entry of `matrix`, if given."""

    def __init__(self, model: Arrays, matrix: Any, costs: np.ndarray | None, restart: bool) -> None:
        self.states, self.actions, self.restart = model.states, model.actions, restart
        self.allowed, self.masked = model.allowed, not model.allowed.all()
        self.durations, self.exponential = model.durations.ravel(), model.exponential
        self.cost_rates = model.cost_rates.ravel()
        self.firsts = np.flatnonzero(model.start)
        self.beginnings = Lottery(np.array([0, len(self.firsts)]), model.start[self.firsts])
        self.outcomes, self.targets = Lottery(matrix.indptr, matrix.data), matrix.indices.astype(np.int64)
        self.costs = np.repeat(model.costs.ravel(), np.diff(matrix.indptr)) if costs is None else costs

    def __call__(self, env: sim.Environment) -> None:
        env.process(self._walk(env, env.agent("agent", states=(self.states,), actions=self.actions)))

    def _walk(self, env: sim.Environment, agent: sim.Agent) -> Generator[Any, Any, None]:
        starts, moves, times = env.stream("starts"), env.stream("moves"), env.stream("durations")
        while True:
            state = self.firsts[self.beginnings.draw(0, starts)]
            while state < self.states:
                action = agent.decide(state, self.allowed[state]) if self.masked else agent.decide(state)
                row = state * self.actions + action
                outcome = self.outcomes.draw(row, moves)
                env.cost.charge(self.costs[outcome])
                duration = times.exponential(self.durations[row]) if self.exponential else self.durations[row]
                if self.cost_rates[row] == 0.0:
                    yield env.timeout(duration)
                else:
                    with env.cost.holding(self.cost_rates[row]):
                        yield env.timeout(duration)
                state = self.targets[outcome]
            env.tally("ends")
            if not self.restart:
                env.finish()
                return
            agent.finish()
