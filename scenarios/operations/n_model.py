"""The N-model (Harrison, 1998), with the rates of Dai & Gluzman (2022)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from simpy.events import ProcessGenerator

import sim
from scenarios.operations.chains import Chain, Solved, check_load, grid

ARRIVALS, HOLDING, HELPING_RATE = (1.3, 0.4), (3.0, 1.0), 0.5


@dataclass(frozen=True)
class NModel(Solved):
    """Each of two classes has a server of rate 1. Class 1 needs help from server 2, which serves it at half that rate.

    Helping whenever it can, as the cμ rule says, leaves class 2 to grow without limit.
    """

    load: float = 0.95

    def __post_init__(self) -> None:
        check_load(self.load)

    def __call__(self, env: sim.Environment) -> None:
        agent = env.agent("server 2", features=["class 1", "class 2"], actions=["serve class 2", "help"])
        env.process(self._events(env, agent))

    def _events(self, env: sim.Environment, agent: sim.Agent) -> ProcessGenerator:
        one, two, stream = 0, 0, env.stream("events")
        first, second = self.load * ARRIVALS[0], self.load * ARRIVALS[1]
        while True:
            helps = agent.decide((one, two), (two > 0 or one < 2, one > 1)) == 1
            rate_one, rate_two = (one > 0) + HELPING_RATE * helps, float(two > 0 and not helps)
            total = first + second + rate_one + rate_two
            with env.cost.holding(HOLDING[0] * one + HOLDING[1] * two):
                yield env.timeout(stream.exponential(1 / total))
            draw = stream.random() * total
            if draw < first:
                one += 1
            elif draw < first + second:
                two += 1
            elif draw < first + second + rate_one:
                one -= 1
            else:
                two -= 1

    def heuristic(self, threshold: int | None = None) -> Any:
        """Help when class 1 has more jobs than a threshold (Bell & Williams, 2001)."""
        most = round(-3.5 * math.log(1 - self.load)) if threshold is None else threshold
        return sim.compilable(lambda jobs, allowed: int(not allowed[0] or (allowed[1] and jobs[0] > most)))

    def chain(self) -> Chain:
        """Each queue is cut off where it is seldom met."""
        size = int(20 - 9.25 / math.log(self.load))
        states, (first, second) = grid(size, size), self.load * np.array(ARRIVALS)
        (i, j), step = states.T, 1 / (first + second + 2)
        common = [(first * step, (i + 1, j)), (second * step, (i, j + 1)), (step, (i - 1, j))]
        helping = [(HELPING_RATE * step, (i - 1, j)), ((1 - HELPING_RATE) * step, (i, j))]
        moves = [[*common, (step, (i, j - 1))], common + helping]
        return Chain(states, moves, states @ HOLDING, np.column_stack([(j > 0) | (i < 2), i > 1]))
