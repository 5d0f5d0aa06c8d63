"""What a plan is judged by: a weighted sum of terms. Training changes only the weights."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from scenarios.elevator.lookahead.demand import ENTERING, Demand

# Each term, and how far training varies its weight at first. Times are in units of `Prices.unit`.
STEPS = {
    # of a lit button, by when it is answered
    "squared_wait": 0.0,
    "wait": 0.3,
    "long_wait": 0.0,
    "hidden": 0.3,  # those who have come since the press, as a share of the number expected
    "coming": 0.3,  # those who will come before the car does
    "rate": 0.5,
    "entrance": 0.2,  # how much more the terms above count at an entrance
    "high": 0.12,  # and at the top floor
    "patience": 0.04,  # how much sooner than planned a distant answer comes, since plans are revised
    "doubt": 0.06,  # how much later it counts as being, after each call whose riders are unknown
    "after_turning": 0.08,  # and after a run that has to be finished first
    "young": 0.15,  # a cost of answering a call that was only just made, which lets others join it
    # of a car's route
    "busy": 0.3,
    "busy_squared": 0.08,
    "stop": 0.15,
    "riding": 0.03,
    "drag": 0.1,  # how much calls that are yet to come slow a loaded car
    "joiners": 0.4,  # the stops for those who will have come to the main entrance by the time that a car leaves it
    "overshoot": 0.4,  # and how far they will take it past its next call
    "overflow": 0.2,  # how long those whom a full car leaves will wait
    # of a dark button, by when the first and the second car could be there
    "first": 0.3,
    "first_squared": 0.2,
    "second": 0.2,
    "second_squared": 0.08,
    # of a lit button, by how long after its answer the same will be so
    "next": 0.3,
    "next_squared": 0.2,
    "next_but_one": 0.2,
    "entrance_cover": 0.3,  # how much more those count at an entrance
    "detour": 0.1,  # how much later a car counts as being there, for each call that it would keep waiting
    "loaded": 0.1,  # and if it has riders
    # of a decision
    "stopping": 0.15,
    "turning": 0.15,
    "stopping_by_load": 0.15,
    "stopping_by_height": 0.15,
    "stopping_by_calls": 0.15,
    "stopping_upward": 0.2,
    "rising": 0.15,
    # of a floor to park at
    "lead": 0.25,  # how much sooner than planned the busy cars count as being at each landing
    "travel": 0.08,
    "height": 0.15,
    "entrance_pull": 0.3,
    "entrance_floor": 0.15,
}
TERMS = tuple(STEPS)
CONDITIONS = 3  # a weight is a constant, plus one part for the intensity of the traffic and one for its incoming share


def weight_table(weights: Mapping[str, float]) -> np.ndarray:
    """A row for each term. These weights are the same in all traffic."""
    table = np.zeros((len(TERMS), CONDITIONS))
    for term, weight in weights.items():
        table[TERMS.index(term), 0] = weight
    return table


class Prices:
    """The weights for the traffic of the moment, in seconds squared.

    `unit` is a typical time to answer a call in this building, by which one table of weights suits any building.
    """

    def __init__(self, table: np.ndarray, demand: Demand) -> None:
        shaft, floors = demand.sight.plant.shaft, demand.sight.floors
        self.table, self.demand, self.terms = table, demand, list(TERMS)
        self.unit = float(shaft.cruise[floors]) / 2 + 2 * shaft.lost + 2 * demand.sight.plant.building.load_time
        self.weights = {term: 0.0 for term in self.terms}
        self.update()

    def update(self) -> None:
        streams, unit, w = self.demand.streams, self.unit, self.weights
        rate = streams[0].rate + streams[1].rate + streams[2].rate
        load = rate * unit / len(self.demand.sight.cabs)
        entering = streams[ENTERING].rate * unit
        intensity, incoming = 4 * load / (load + 2) - 2, 2.5 * entering / (entering + 1) - 1
        for row, term in enumerate(self.terms):
            w[term] = float(self.table[row, 0] + self.table[row, 1] * intensity + self.table[row, 2] * incoming)
        self.squared_wait, self.wait, self.long_wait = w["squared_wait"], w["wait"] * unit, w["long_wait"] * unit * unit
        self.hidden, self.coming, self.rate = max(w["hidden"], 0.0), max(w["coming"], 0.0), w["rate"] * unit * unit
        self.entrance, self.entrance_cover = max(1 + w["entrance"], 0.1), 1 + w["entrance_cover"]
        self.busy, self.busy_squared, self.stop = w["busy"] * unit, w["busy_squared"], w["stop"] * unit * unit
        self.riding, self.overflow = w["riding"] * unit, max(w["overflow"], 0.2) * unit
        self.drag = max(w["drag"] * load, -0.5) * unit / self.demand.sight.floors
        self.first, self.first_squared = w["first"] * unit * unit, w["first_squared"] * unit
        self.second, self.second_squared = w["second"] * unit * unit, w["second_squared"] * unit
        self.next, self.next_squared = w["next"] * unit * unit, w["next_squared"] * unit
        self.next_but_one = w["next_but_one"] * unit * unit
        self.detour, self.loaded = w["detour"] * unit, w["loaded"] * unit
        self.stopping, self.turning = w["stopping"] * unit * unit, w["turning"] * unit * unit
        self.stopping_by_load, self.stopping_by_height = (
            w["stopping_by_load"] * unit * unit,
            w["stopping_by_height"] * unit * unit,
        )
        self.stopping_by_calls, self.stopping_upward = (
            w["stopping_by_calls"] * unit * unit,
            w["stopping_upward"] * unit * unit,
        )
        self.patience, self.doubt, self.after_turning = (
            max(w["patience"], -0.1) / unit,
            w["doubt"] * unit,
            w["after_turning"] * unit,
        )
        self.young, self.entrance_floor = w["young"] * unit * unit, w["entrance_floor"] * unit * unit * rate
        self.high, self.joiners, self.overshoot = w["high"], w["joiners"], w["overshoot"]
        self.rising = w["rising"] * unit * unit
        self.lead, self.travel = w["lead"] * unit, max(w["travel"], 0.01) * unit * rate
        self.height = w["height"] * unit * unit * rate / self.demand.sight.floors
        self.entrance_pull = w["entrance_pull"] * unit
