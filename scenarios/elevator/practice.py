"""What `best` and the destination dispatcher practise on, and the learners that they use."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

import sim
from learners import NaturalActorCritic
from scenarios.elevator.controllers.choices import CONDITIONS, weights_of
from scenarios.elevator.controllers.destination import dispatcher
from scenarios.elevator.controllers.lookahead.controller import FIRST_WEIGHTS
from scenarios.elevator.controllers.shipped import shipped
from scenarios.elevator.generated import generated_model
from scenarios.elevator.model import Elevators
from scenarios.elevator.traffic.flows import Traffic, total_counts
from scenarios.elevator.traffic.patterns import DownPeak, Mix

STARTS = ("shipped", "untrained", "nothing")
DISCOUNT_RATE = 0.003
TESTBED_HOURS, EPISODES, MOST_IN_A_ROW = 4000, 500, 2
BUILDINGS, FIRST_BUILDING = 1000, 10**6  # the seeds are far from any that a test would use


class Settings(NamedTuple):
    """Of an agent's learner. `spread` is that of the weights that always apply, when it starts untrained."""

    untrained: np.ndarray
    horizon: float
    temperature: float
    spread: float


# With a wider spread, `stop` learns short-sighted weights that do harm in up-peaks.
SETTINGS = {
    "best": {
        "stop": Settings(0.5 * FIRST_WEIGHTS["stop"], 35.0, 0.7, 0.025),
        "answer": Settings(0.3 * FIRST_WEIGHTS["answer"], 35.0, 0.7, 0.05),
        "park": Settings(0.5 * FIRST_WEIGHTS["park"], 40.0, 0.5, 0.05),
    },
    "destination": {dispatcher.AGENT: Settings(dispatcher.LEAST_TIME, 90.0, 0.1, 0.5)},
}
DOUBT = {"shipped": 0.3, "untrained": 1.0, "nothing": 1.0}  # by which the spread is multiplied


@dataclass(frozen=True)
class Practice:
    """`hours` of episodes, which go round the model's traffic and others like it, or generated buildings too."""

    model: Elevators
    hours: int
    everywhere: bool
    models: list[Elevators] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        models = [dataclasses.replace(self.model, traffic=traffic) for traffic in training_traffic(self.model)]
        if self.everywhere:
            own, models = models, []
            for number in range(min(BUILDINGS, self.hours)):
                other = generated_model(FIRST_BUILDING + number, 40 if number % 5 else 100)  # tall ones take long
                models.append(dataclasses.replace(self.model, building=other.building, traffic=other.traffic))
                models.append(own[number % len(own)])
        object.__setattr__(self, "models", models)

    @property
    def length(self) -> int:
        return min(max(self.hours // EPISODES, 1), MOST_IN_A_ROW) if self.model.traffic.repeats else 1

    def hours_in(self, episodes: int) -> int:
        return min(episodes * self.length, self.hours)

    def __call__(self, env: sim.Environment) -> None:
        model = self.models[env.replication % len(self.models)]
        model.play(env, self.hours_in(env.replication + 1) - self.hours_in(env.replication))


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
        building = model.building
        return max(total_counts(model.sources).sum(), 200) * (building.cars + 2) * (building.floors + 10)

    hours = TESTBED_HOURS * min(work(Elevators()) / work(model), 1.0)
    return max(int(float(f"{hours:.2g}")), 20)


def learner_for(model: Elevators, start: str) -> dict[str, Any]:
    """The shipped weights are a start only for the objective that they were trained for."""
    if start not in STARTS:
        raise sim.InputError(f"start must be one of {', '.join(STARTS)}, not '{start}'")
    if start == "shipped" and model.agents == "best" and model.objective != "squared-wait":
        start = "untrained"
    learners = {}
    for agent, (weights, horizon, temperature, spread) in SETTINGS[model.agents].items():
        spreads = np.full((len(CONDITIONS), len(weights) // len(CONDITIONS)), spread / 2)
        spreads[0] = spread
        if start == "nothing":
            weights, spreads[0, 0] = 0 * weights, 1.0
        first: Any = weights_of(shipped(model.agents)[agent]) if start == "shipped" else weights
        learners[agent] = NaturalActorCritic(
            horizon, weights=first, spread=DOUBT[start] * spreads, temperature=temperature
        )
    return learners
