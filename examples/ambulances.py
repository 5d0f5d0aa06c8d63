"""Ambulance dispatch: which one answers a call, or should it wait? And where does the crew stand by next?"""

import dataclasses
import math

import numpy as np

import analysis
import sim
from learners import Sarsa

# The region is 25 squares of 4 km, with a town in one corner. Times are in minutes.
SQUARES = [(4 * x, 4 * y) for y in range(5) for x in range(5)]
DRIVE = np.array([[1 + math.dist(start, end) for end in SQUARES] for start in SQUARES])
PEOPLE = 1 + 6 * (DRIVE[6] < 7)
DEMAND = PEOPLE / PEOPLE.sum()
STATIONS, HOSPITALS = (6, 18, 8, 16, 12), (7, 17)
HOMES = (6, 18, 8, 16, 12, 6)
TARGET, PRICE = (25, 8), (1, 10)  # for a routine call and an urgent one: the time allowed, and each minute more
FUEL = 0.1  # for a minute of driving. It also settles the choices that lateness hardly depends on
WEEK = 7 * 24 * 60
HOLD = 20  # the longest that a routine call is held by choice
LATENESS, MINUTES, HELD, EXPOSURE, SCARCITY, QUEUE = range(6)  # the dispatcher's features
AT_HOME = 0  # the first of a crew's


@dataclasses.dataclass(eq=False)
class Call:
    number: int
    time: float
    square: int
    urgent: bool
    work: float

    def lateness(self, reached):
        return PRICE[self.urgent] * max(reached - self.time - TARGET[self.urgent], 0)


@dataclasses.dataclass(eq=False)
class Ambulance:
    home: int
    square: int
    free: bool = True
    returning: bool = False


def exposure(squares):
    """How late the next urgent call would be on average, with ambulances only in these squares."""
    nearest = DRIVE[squares].min(axis=0) if squares else np.full(len(SQUARES), 20.0)
    return (DEMAND * np.maximum(nearest - TARGET[True], 0)).sum()


class Service:
    def __init__(self, env, calls_an_hour=4.0):
        self.env, self.waiting = env, []
        self.fleet = [Ambulance(home, home) for home in HOMES]
        self.dispatcher = env.agent("dispatcher", features=6)
        self.crews = env.agent("crews", features=4)
        env.process(self.calls(60 / calls_an_hour))

    def calls(self, gap):
        env, rng = self.env, self.env.stream("calls")
        for number in range(10**9):
            yield env.timeout(rng.exponential(gap))
            call = Call(number, env.now, rng.choice(len(SQUARES), p=DEMAND), rng.random() < 0.4, rng.gamma(4, 6))
            env.emit("call", number, urgent=call.urgent, square=call.square)
            self.waiting.append(call)
            env.process(self.remind())
            self.dispatch()

    def remind(self):
        yield self.env.timeout(HOLD)
        self.dispatch()

    def dispatch(self):
        while self.waiting and (free := [ambulance for ambulance in self.fleet if ambulance.free]):
            call = max(self.waiting, key=lambda call: call.urgent)  # the oldest of the most urgent
            options = free if call.urgent or self.env.now >= call.time + HOLD else [*free, None]
            ambulance = options[self.dispatcher.choose([self.describe(call, sent, free) for sent in options])]
            if ambulance is None:
                return
            self.waiting.remove(call)
            ambulance.free = False
            self.env.process(self.answer(ambulance, call))

    def describe(self, call, sent, free):
        """What it costs now to send this ambulance, or None, and what that leaves for the calls to come."""
        left = [ambulance.square for ambulance in free if ambulance is not sent]
        drive = DRIVE[sent.square, call.square] if sent else 0
        lateness = call.lateness(self.env.now + drive)
        return lateness / 10, drive / 10, sent is None, exposure(left), 1 / (1 + len(left)), len(self.waiting) - 1

    def answer(self, ambulance, call):
        env = self.env
        lateness = call.lateness(env.now + DRIVE[ambulance.square, call.square])
        env.cost.charge(lateness)  # as soon as it is known, so that the decision behind it gets the blame
        env.tally("lateness", lateness)
        yield self.drive(ambulance.square, call.square)
        env.emit("reached", call.number)
        hospital = min(HOSPITALS, key=lambda square: DRIVE[call.square, square])
        yield env.timeout(call.work + DRIVE[call.square, hospital])
        ambulance.square, ambulance.returning = self.next_station(ambulance, hospital), True
        yield self.drive(hospital, ambulance.square)
        ambulance.free, ambulance.returning = True, False
        self.dispatch()

    def drive(self, start, end):
        self.env.cost.charge(FUEL * DRIVE[start, end])
        return self.env.timeout(DRIVE[start, end])

    def next_station(self, ambulance, hospital):
        covered = [other.square for other in self.fleet if other.free or other.returning]

        def candidate(station):
            drive = DRIVE[hospital, station]
            return station == ambulance.home, drive / 10, exposure([*covered, station]), 1 / (1 + len(covered))

        return STATIONS[self.crews.choose([candidate(station) for station in STATIONS])]


NEAREST = {  # send the nearest at once, and go home afterwards
    "dispatcher": lambda rows: np.where(rows[:, HELD], np.inf, rows[:, MINUTES]).argmin(),
    "crews": lambda rows: rows[:, AT_HOME].argmax(),
}


def train(learner=Sarsa, episodes=200, seed=1):
    team = {"dispatcher": learner(), "crews": learner()}
    trained = sim.train(Service, team, discount_rate=0.05, until=WEEK, episodes=episodes, seed=seed, engine="compiled")
    return trained.policy


if __name__ == "__main__":
    policies = {"nearest": NEAREST, "learned": train()}
    result = sim.experiment(Service, policies, until=WEEK, replications=40, seed=2, engine="compiled", log="events")
    responses = analysis.durations(result.events, "call", "reached", fields=["urgent"])
    print(analysis.percentiles(responses, percents=[90], by=["policy", "urgent"]).round(1))
    for column in ("cost", "lateness"):
        change = analysis.differences(result.summary, column, baseline="nearest").iloc[0]
        print(f"{column}: {change.difference:.0f} ± {change.half_width:.0f} a week, or {change.percent:.0f}%")
