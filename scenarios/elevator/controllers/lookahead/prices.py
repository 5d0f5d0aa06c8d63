"""What a plan is judged by: a weighted sum of terms. It guides the search for plans to choose from."""

from collections.abc import Mapping

import numpy as np

from scenarios.elevator.controllers.choices import Conditions
from scenarios.elevator.controllers.lookahead.demand import ENTERING, OUTWARD, Demand

# Each term, and the power of `Prices.unit` by which its weight is multiplied.
TERMS = {
    # Of a lit button, by when it is answered.
    "squared_wait": 0,
    "wait": 1,
    "long_wait": 2,
    "hidden": 0,  # those who have come since the press, as a share of the number expected
    "coming": 0,  # those who will come before the car does
    "entrance": 0,  # how much more the terms above count at an entrance
    "rate": 2,
    "patience": -1,  # how much sooner than planned a distant answer comes, since plans are revised
    "after_turning": 1,  # and how much later, if a run has to be finished first
    "young": 2,  # for answering a call that was only just made, before others can join it
    # Of a car's route.
    "busy": 1,
    "busy_squared": 0,
    "stop": 2,
    "riding": 1,
    "drag": 1,  # how much the calls that are yet to come slow a loaded car
    "overflow": 1,  # how long those whom a full car leaves will wait
    "reserve": 2,  # for giving calls to a car that would be idle
    "reserve_at_entrance": 2,
    # Of a dark button, by when the first and the second car could be there.
    "first": 2,
    "first_squared": 1,
    "second": 2,
    "second_squared": 1,
    # Of a lit button, by how long after its answer they could.
    "next": 2,
    "next_squared": 1,
    "next_but_one": 2,
    "entrance_cover": 0,  # how much more both count at an entrance
    "detour": 1,  # how much later a car counts as being there, for each call that it would keep waiting
    "loaded": 1,  # and if it has riders
    # Of a decision to stop.
    "stopping": 2,
    "turning": 2,
    "stopping_by_load": 2,
    "stopping_by_height": 2,
    "stopping_by_calls": 2,
    "stopping_upward": 2,
    "latitude": 2,  # how much dearer a plan may be, and still be offered for an empty car
    # Of a floor to park at.
    "lead": 1,  # how much sooner than planned the busy cars count as being at each landing
    "taken": 0,  # the chance that the nearest car has gone by the time of a call
    "taken_at_entrance": 0,
    "travel": 1,
    "height": 2,
    "entrance_pull": 1,
    "entrance_floor": 2,
}
# A weight is a constant, plus parts that go with the intensity of all traffic and of the incoming, and with scarcity.
CONDITIONS = 4


def weight_table(weights: Mapping[str, float], sparing: Mapping[str, float] | None = None) -> np.ndarray:
    """A row for each term. `weights` are the same in all traffic, and `sparing` ones grow as cars become scarce."""
    table = np.zeros((len(TERMS), CONDITIONS))
    for column, given in ((0, weights), (-1, sparing or {})):
        for term, weight in given.items():
            table[list(TERMS).index(term), column] = weight
    return table


_NAMES, _POWERS = tuple(TERMS), np.array([float(power) for power in TERMS.values()])


class Prices:
    """The weights for the traffic of the moment, such that costs are in seconds squared.

    `unit` is a typical time to answer a call in this building, by which one table of weights suits any building.
    """

    def __init__(self, table: np.ndarray, demand: Demand) -> None:
        plant, self.floors = demand.sight.plant, demand.sight.floors
        self.table, self.demand, self.names = table, demand, list(_NAMES)
        self.unit = plant.unit
        self.conditions = Conditions(plant, len(demand.sight.cabs))
        self.scales = [self.unit ** float(power) for power in _POWERS]
        self.weights = {name: 0.0 for name in self.names}
        self.update()

    def update(self) -> None:
        streams, unit, table, w = self.demand.streams, self.unit, self.table, self.weights
        rate, entering = streams[0].rate + streams[1].rate + streams[2].rate, streams[ENTERING].rate * unit
        load = rate * unit / len(self.demand.sight.cabs)
        intensity, incoming = 4 * load / (load + 2) - 1.8, 2.5 * entering / (entering + 1) - 1
        self._update_conditions(rate)
        for row, name in enumerate(self.names):
            own = table[row]
            weight = own[0] + own[1] * intensity + own[2] * incoming + own[3] * self.conditions.scarcity
            w[name] = self.scales[row] * float(weight)
        self._price_calls(w)
        self._price_routes(w, load)
        self._price_cover(w)
        self._price_parking(w)

    def _update_conditions(self, rate: float) -> None:
        sight, self.arrivals, calls, fill = self.demand.sight, rate, 0, 0.0
        for button in sight.buttons:
            calls += button.lit
        for cab in sight.cabs:
            fill += cab.load * cab.load / (cab.capacity * cab.capacity)
        streams = self.demand.streams
        self.conditions.update(sight.now, rate, streams[ENTERING].rate, streams[OUTWARD].rate, calls, fill)

    def _price_calls(self, w: dict[str, float]) -> None:
        self.squared_wait, self.wait, self.long_wait = w["squared_wait"], w["wait"], w["long_wait"]
        self.hidden, self.coming, self.rate = max(w["hidden"], 0.0), max(w["coming"], 0.0), w["rate"]
        self.entrance, self.young = max(1 + w["entrance"], 0.1), w["young"]
        self.patience, self.after_turning = min(w["patience"], 0.2 / self.unit), w["after_turning"]

    def _price_routes(self, w: dict[str, float], load: float) -> None:
        self.busy, self.busy_squared, self.stop, self.riding = w["busy"], w["busy_squared"], w["stop"], w["riding"]
        self.drag = max(w["drag"] * min(load, 4.0), -0.3 * self.unit) / self.floors
        self.overflow = max(w["overflow"], 0.2 * self.unit)
        self.reserve, self.reserve_at_entrance = w["reserve"], w["reserve_at_entrance"]
        self.stopping, self.turning, self.stopping_upward = w["stopping"], w["turning"], w["stopping_upward"]
        self.stopping_by_load, self.stopping_by_height = w["stopping_by_load"], w["stopping_by_height"]
        self.stopping_by_calls, self.latitude = w["stopping_by_calls"], w["latitude"]

    def _price_cover(self, w: dict[str, float]) -> None:
        self.first, self.first_squared = w["first"], w["first_squared"]
        self.second, self.second_squared = w["second"], w["second_squared"]
        self.next, self.next_squared, self.next_but_one = w["next"], w["next_squared"], w["next_but_one"]
        self.entrance_cover, self.detour, self.loaded = 1 + w["entrance_cover"], w["detour"], w["loaded"]

    def _price_parking(self, w: dict[str, float]) -> None:
        self.lead, self.travel = w["lead"], max(w["travel"], 0.01 * self.unit)
        self.height, self.entrance_pull = w["height"] / self.floors, w["entrance_pull"]
        self.taken, self.taken_at_entrance = w["taken"], w["taken_at_entrance"]
        self.entrance_floor = w["entrance_floor"]
