"""How much a group can carry: in a saturated up-peak, and as the demand of any traffic rises."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from scenarios.elevator import study
from scenarios.elevator.building.building import Building
from scenarios.elevator.model import Elevators
from scenarios.elevator.results import means
from scenarios.elevator.traffic.flows import FIVE_MINUTES, HOUR, total_counts
from scenarios.elevator.traffic.trips import Trips

if TYPE_CHECKING:
    import pandas as pd

LOADS_EACH, MOST_PASSENGERS = 2000, 400_000
MOST_STEPS = 60


def handling_capacity(building: Building, *, seed: int = 0, engine: str = "compiled") -> dict[str, float]:
    """Simulate a queue at the main entrance that never runs out, under collective control.

    Gives the `round_trip_time`, the `interval`, and those carried in five minutes, as `passengers` and as a `percent`
    of the population.
    """
    room, floors = sum(building.capacities), building.occupants
    count = max(min(LOADS_EACH * room, MOST_PASSENGERS), 4 * room)
    shares = np.array(list(floors.values())) / sum(floors.values())
    destinations = np.random.default_rng(seed % 2**64).choice(list(floors), count, p=shares)
    queue: Any = np.zeros(count), np.full(count, building.entrances[0]), destinations
    runs = study.run(Elevators(building, Trips(*queue)), "collective", 1, seed=seed, engine=engine, log=False)
    round_trip = runs.rows[0]["round_trip_time"] / runs.rows[0]["round_trips"]
    carried = FIVE_MINUTES * count / runs.rows[0]["time"]
    return {
        "round_trip_time": round_trip,
        "interval": round_trip / building.cars,
        "passengers": carried,
        "percent": 100 * carried / sum(floors.values()),
    }


def demand_of(model: Elevators) -> float:
    """The per cent of the population who come in the busiest five minutes."""
    return float(100 * total_counts(model.sources).max() / sum(model.building.occupants.values()))


def sweep(
    model: Elevators,
    controller: Any,
    demands: Iterable[float] | None = None,
    hours: int = 20,
    **options: Any,
) -> pd.DataFrame:
    """A row for the model's traffic at each demand, as `demand_of` gives it. `options` go to `run`.

    By default the demand rises in even steps until two in a row are saturated. `carried` is what the cars took of it
    while the traffic lasted, which only a steady traffic has.
    """
    import pandas as pd

    own, counts = demand_of(model), total_counts(model.sources)
    if not own:
        raise sim.InputError("there is no traffic to scale")
    is_steady, rows = np.allclose(counts, counts[0]) and len(counts) * FIVE_MINUTES == HOUR, []
    model.traffic.scaled(1.0)  # refuses a list of passengers before any work is done
    for demand in _rising(model.building) if demands is None else _checked(demands):
        scaled = dataclasses.replace(model, traffic=model.traffic.scaled(demand / own))
        runs = study.run(scaled, controller, hours, log=False, **options)
        figures, backlog = means.figures(runs), means.tallies(runs.columns, "backlog").sum()
        carried = demand * (1 - backlog / max(figures["passengers"], 1)) if is_steady else None
        cars = means.car_figures(runs.columns, model.building.cars)
        rows.append({"demand": demand, "carried": carried, **figures, **cars, "saturated": means.is_saturated(runs)})
        if demands is None and len(rows) > 1 and rows[-2]["saturated"] and rows[-1]["saturated"]:
            break
    return pd.DataFrame(rows)


def _checked(demands: Iterable[float]) -> list[float]:
    demands = [float(demand) for demand in demands]
    if not demands or not all(0 < demand < math.inf for demand in demands):
        raise sim.InputError(f"demands must be positive percentages, not {demands}")
    return demands


def _rising(building: Building) -> Iterable[float]:
    """Round steps of about a sixth of a rough up-peak capacity, in which every rider makes a stop."""
    riders, shaft = sum(building.capacities) / building.cars, building.shaft
    stops = min(riders, len(building.occupants)) + 1
    round_trip = 2 * shaft.cruise[-1] + stops * shaft.lost + 2 * riders * building.load_time
    sixth = 100 * FIVE_MINUTES * riders * building.cars / round_trip / sum(building.occupants.values()) / 6
    scale = 10.0 ** math.floor(math.log10(sixth))
    step = scale * max(round_step for round_step in (1, 2, 5) if round_step * scale <= sixth * 1.001)
    return (round(step * count, 10) for count in range(1, MOST_STEPS + 1))
