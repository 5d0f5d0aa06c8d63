"""A call centre, as a language model writes it: dataclasses, enums, loggers, calendar times and ** arguments."""
# ruff: noqa

import itertools
import logging
import random
import statistics
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Generator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto

import simpy

logging.basicConfig(level=logging.WARNING, stream=sys.stdout, format="%(name)s %(levelname)s %(message)s")
OPENING = datetime(2024, 3, 4, 8, 0)


class Topic(Enum):
    BILLING = auto()
    TECHNICAL = auto()
    SALES = auto()


@dataclass(frozen=True)
class Config:
    agents: int = 8
    minutes: float = 150_000 * (float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)
    arrival_rate: float = 1.1
    patience: dict[str, float] = field(default_factory=lambda: {"low": 2.0, "high": 12.0, "mode": 5.0})
    mix: dict[Topic, float] = field(default_factory=lambda: {Topic.BILLING: 5, Topic.TECHNICAL: 3, Topic.SALES: 2})


@dataclass
class Call:
    id: int
    topic: Topic
    arrived: float
    priority: int = 1
    answered: float | None = None
    attempt: int = 1

    @property
    def wait(self) -> float:
        return 0.0 if self.answered is None else self.answered - self.arrived


@dataclass
class Metrics:
    served: int = 0
    abandoned: int = 0
    waits: dict[Topic, list[float]] = field(default_factory=lambda: defaultdict(list))
    by_hour: Counter = field(default_factory=Counter)
    recent: deque = field(default_factory=lambda: deque(maxlen=50))
    lost: list[dict] = field(default_factory=list)

    def increment(self, name: str, amount: int = 1) -> None:
        setattr(self, name, getattr(self, name) + amount)


class CallCentre:
    def __init__(self, env: simpy.Environment, config: Config, seed: int = 42):
        self.env, self.config, self.rng = env, config, random.Random(seed)
        self.agents = simpy.PriorityResource(env, capacity=config.agents)
        self.teams = itertools.cycle(["north", "south", "east"])
        self.ids = itertools.count(1)
        self.metrics = Metrics()

    def clock(self) -> datetime:
        return OPENING + timedelta(minutes=self.env.now)

    def log(self, message: str, level: int = logging.DEBUG) -> None:
        logging.getLogger(__name__).log(level, f"[{self.clock():%a %H:%M}] {message}")

    def arrivals(self) -> Generator:
        topics, weights = zip(*self.config.mix.items())
        while True:
            yield self.env.timeout(self.rng.expovariate(self.config.arrival_rate))
            topic = self.rng.choices(topics, weights=weights, k=1)[0]
            self.env.process(self.handle(Call(id=next(self.ids), topic=topic, arrived=self.env.now)))

    def handle(self, call: Call) -> Generator:
        self.metrics.by_hour[self.clock().hour] += 1
        with self.agents.request(priority=call.priority) as request:
            outcome = yield request | self.env.timeout(self.rng.triangular(**self.config.patience))
            if request not in outcome:
                self.metrics.increment("abandoned")
                self.metrics.lost.append(asdict(call))
                if call.attempt > 1:
                    self.log(f"call {call.id} lost twice after {timedelta(minutes=round(call.arrived))}", logging.ERROR)
                elif self.rng.random() < 0.5:
                    self.env.process(self.redial(call))
                return
            call.answered = self.env.now
            self.log(f"{next(self.teams)} answers call {call.id} ({call.topic.name.lower()}) after {call.wait:.1f} min")
            yield self.env.timeout(max(0.5, self.rng.gauss(9 if call.topic is Topic.TECHNICAL else 5, 1.5)))
        self.metrics.increment("served")
        self.metrics.waits[call.topic].append(call.wait)
        self.metrics.recent.append(call.wait)

    def redial(self, call: Call) -> Generator:
        yield self.env.timeout(15)
        yield from self.handle(replace(call, arrived=self.env.now, attempt=call.attempt + 1))


def main() -> None:
    env, config = simpy.Environment(), Config()
    centre = CallCentre(env, config)
    env.process(centre.arrivals())
    env.run(until=config.minutes)
    metrics = centre.metrics
    print(f"served {metrics.served:,}, abandoned {metrics.abandoned:,}; next team {next(centre.teams)}")
    for topic, waits in metrics.waits.items():
        print(f"{topic.name:<10} {statistics.fmean(waits):6.3f} {max(waits):6.2f}")
    print(metrics.by_hour.most_common(3), metrics.lost[-2:], sum(metrics.recent))


if __name__ == "__main__":
    main()
