"""Sources of random numbers, and a picker who may take one number from each."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from simpy.events import ProcessGenerator

import sim

TAKE, WAIT = 0, 1
MAX_MEAN, MAX_DEVIATION = 1.0, 0.5
DISCOUNT = 0.98


class Source:
    """Normal numbers, and the statistics of those so far. Only `true_mean` and `true_deviation` are secret."""

    def __init__(self, stream: np.random.Generator) -> None:
        self.stream = stream
        self.true_mean, self.true_deviation = stream.uniform(0.0, MAX_MEAN), stream.uniform(0.0, MAX_DEVIATION)
        self.count, self.mean, self.deviation, self.highest = 0, 0.0, 0.0, -math.inf
        self._squares = 0.0  # about the mean

    def draw(self) -> float:
        number = self.stream.normal(self.true_mean, self.true_deviation)
        surprise = number - self.mean
        self.count += 1
        self.mean += surprise / self.count
        self._squares += surprise * (number - self.mean)
        self.deviation = math.sqrt(self._squares / self.count)
        self.highest = max(self.highest, number)
        return number


class Features(Protocol):
    """What the picker knows of a source."""

    size: int

    def describe(self, source: Source, into: np.ndarray) -> None: ...


@dataclass(frozen=True)
class NumberPicking:
    """An episode is `sources` sources, one after another. Each gives a number in each unit of time, up to `length`.

    The picker chooses between two candidates: `TAKE`, which is the number followed by zeros, and `WAIT`, which is a
    zero followed by the `features`. So a linear function of a candidate compares the number with the value of waiting.
    The tally `score` is the mean of the numbers taken, each discounted by `discount` for every one passed over.
    """

    features: Features
    sources: int = 100
    length: int = 1000
    discount: float = DISCOUNT

    def __post_init__(self) -> None:
        sim.check_count("sources", self.sources)
        sim.check_count("length", self.length)
        check_discount(self.discount)

    @property
    def discount_rate(self) -> float:
        return -math.log(self.discount)

    def __call__(self, env: sim.Environment) -> None:
        picker = env.agent("picker", features=1 + self.features.size, meaning=type(self.features).__name__)
        env.process(self._in_turn(env, picker))

    def _in_turn(self, env: sim.Environment, picker: sim.Agent) -> ProcessGenerator:
        for index in range(self.sources):
            yield env.process(self._offer(env, picker, index))

    def _offer(self, env: sim.Environment, picker: sim.Agent, index: int) -> ProcessGenerator:
        # With a stream of its own, a source gives the same numbers however long the others were kept waiting.
        source = Source(env.stream("source", index))
        candidates = np.zeros((2, 1 + self.features.size))
        seen = candidates[WAIT][1:]
        while True:
            number = candidates[TAKE, 0] = source.draw()
            self.features.describe(source, seen)
            if picker.choose(candidates, (True, source.count < self.length)) == TAKE:
                break
            yield env.timeout(1.0)
        env.cost.charge(-number)
        picker.finish()
        score = number * self.discount ** (source.count - 1)
        env.tally("score", score / self.sources)
        env.emit("take", index, number, count=source.count, score=score)


def check_discount(discount: float) -> None:
    if not 0 < discount < 1:
        raise sim.InputError(f"discount must be a factor between 0 and 1, not {discount}")
