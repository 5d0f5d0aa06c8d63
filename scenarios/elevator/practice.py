"""What `best` and the destination dispatcher practise on, and the learners that they use."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

import sim
from learners import NaturalActorCritic
from scenarios.elevator.controllers.choices import CONDITIONS
from scenarios.elevator.controllers.destination import dispatcher
from scenarios.elevator.controllers.lookahead.controller import SIZES
from scenarios.elevator.controllers.shipped import shipped
from scenarios.elevator.generated import generated_model
from scenarios.elevator.model import Elevators
from scenarios.elevator.traffic.batches import Batches
from scenarios.elevator.traffic.flows import Traffic, total_counts
from scenarios.elevator.traffic.patterns import DownPeak, Mix

STARTS = ("shipped", "untrained", "nothing")
DISCOUNT_RATE = 0.0  # the learner has a horizon of its own
TESTBED_HOURS = 4000
BUILDINGS, FIRST_BUILDING = 1000, 10**6  # the seeds are far from any that a test would use


class Settings(NamedTuple):
    """Of an agent's learner. `trust` is the first weight of the hand-written cost. `horizon` is in `TIME_UNIT`s."""

    measures: int
    trust: float
    horizon: float
    temperature: float
    spread: float


SETTINGS = {
    "best": {
        "stop": Settings(SIZES["stop"][0], 0.5, 3.0, 0.5, 0.1),
        "answer": Settings(SIZES["answer"][0], 0.3, 3.0, 0.5, 0.06),
        "park": Settings(SIZES["park"][0], 0.5, 3.0, 0.55, 0.07),
    },
    "destination": {dispatcher.AGENT: Settings(dispatcher.MEASURES, 1.0, 3.0, 0.1, 0.3)},
}
DOUBT = {"shipped": 0.3, "untrained": 1.0, "nothing": 1.0}  # by which the spread is multiplied
TIME_UNIT = "typical_answer"


@dataclass(frozen=True)
class Practice:
    """`hours` episodes, which go round the model's traffic and others like it, or generated buildings too."""

    model: Elevators
    hours: int
    everywhere: bool
    models: list[Elevators] = field(init=False, repr=False)
    length = 1  # of an episode, in hours

    def __post_init__(self) -> None:
        models = [dataclasses.replace(self.model, traffic=traffic) for traffic in training_traffic(self.model)]
        if self.everywhere:
            own, models = [model for model in models if not isinstance(model.traffic, Mix)] or models, []
            for number in range(min(BUILDINGS, self.hours)):
                models += [practice_model(self.model, number), own[number % len(own)]]
        object.__setattr__(self, "models", models)

    def hours_in(self, episodes: int) -> int:
        return episodes

    def __call__(self, env: sim.Environment) -> None:
        model = self.models[env.replication % len(self.models)]
        env.tally(TIME_UNIT, model.plants[0].unit)
        model.play(env, 1)


def practice_model(model: Elevators, number: int) -> Elevators:
    """In a generated building, where some of the traffic is very light, and some comes in batches."""
    other = generated_model(FIRST_BUILDING + number, 40 if number % 5 else 100)  # tall ones take long
    traffic = other.traffic.scaled(0.3 if number % 9 == 1 else 1.0)
    if model.agents == "destination" and number % 3 == 0:  # it can carry more than buttons can
        traffic = traffic.scaled(1.4)
    traffic = Batches(traffic, 1.6) if number % 11 == 2 else traffic
    return dataclasses.replace(model, building=other.building, traffic=traffic)


def training_traffic(model: Elevators) -> list[Traffic]:
    """Mostly the model's own. The designers' mixes are as busy as its typical passenger finds it."""
    own, counts, building = model.traffic, total_counts(model.sources), model.building
    if not counts.sum():
        raise sim.InputError("there is no traffic to train on")
    demand = float(100 * (counts**2).sum() / counts.sum() / sum(building.occupants.values()))
    between = 10 if len(building.occupants) > 1 else 0
    mixes = [Mix(45, 45, between, demand), Mix(100, 0, 0, demand)]
    if isinstance(own, DownPeak):
        more_up = [dataclasses.replace(own, up_per_minute=own.up_per_minute + extra) for extra in (2, 4)]
        return [own, *more_up, own, mixes[0], own, *more_up, own, mixes[1]]
    return [own, own, own, mixes[0], own, own, Mix(10, 85, between / 2, demand), mixes[1]]


def default_hours(model: Elevators) -> int:
    """About as much work as `TESTBED_HOURS` are in the testbed, since an hour of a large building takes longer."""

    def work(model: Elevators) -> float:
        return max(total_counts(model.sources).sum(), 200) * dataclasses.replace(model, agents="best").effort

    hours = TESTBED_HOURS * min(work(Elevators()) / work(model), 1.0)
    return max(int(float(f"{hours:.2g}")), 20)


def learner_for(model: Elevators, start: str) -> dict[str, Any]:
    """The shipped weights are a start only for the objective that they were trained for."""
    if start not in STARTS:
        raise sim.InputError(f"start must be one of {', '.join(STARTS)}, not '{start}'")
    if start == "shipped" and model.agents == "best" and model.objective != "squared-wait":
        start = "untrained"
    learners, luck = {}, "arrive" if model.reinforcement == "omniscient" or model.agents == "destination" else None
    for agent, (measures, trust, horizon, temperature, spread) in SETTINGS[model.agents].items():
        weights, spreads = np.zeros((1 + CONDITIONS, measures)), np.full((1 + CONDITIONS, measures), spread / 4)
        spreads[0] = spread
        if start == "shipped":
            weights = shipped(model.agents)[agent].rule.weights
        elif start == "untrained":
            weights[0, 0] = trust
        else:
            spreads[0, 0] = 1.0
        learners[agent] = NaturalActorCritic(
            horizon,
            weights=weights,
            spread=DOUBT[start] * spreads,
            temperature=temperature,
            time_unit=TIME_UNIT,
            luck=luck,
        )
    return learners
