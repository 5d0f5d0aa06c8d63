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
from scenarios.elevator.traffic.patterns import Mix
from scenarios.elevator.traffic.trips import Trips

if TYPE_CHECKING:
    import pandas as pd

LOADS_EACH, MOST_PASSENGERS = 2000, 400_000
MOST_STEPS = 60
LONG_RUN_LOADS, LOADS_LEFT = 200, 2  # of all the cars: those who come, and the most who may still be waiting at the end
PRECISION = 0.01


def handling_capacity(
    building: Building, controller: Any = "collective", *, seed: int = 0, engine: str = sim.long_run_engine()
) -> dict[str, float]:
    """The most incoming traffic that the cars can carry, with every entrance used in its share.

    Gives the `round_trip_time`, the `interval`, and those carried in five minutes, as `passengers` and as a `percent`
    of the population. With one entrance and no zones, collective control is given a queue that never runs out.
    Otherwise the demand is bisected, since a car that fills at one entrance would never serve the next.
    """
    options: dict[str, Any] = {"seed": seed, "engine": engine, "log": False, "progress": False}
    population = sum(building.occupants.values())
    if controller == "collective" and len(building.entrance_weights) == len(building.groups) == 1:
        queue = _endless_queue(building, seed)
        runs = study.run(Elevators(building, queue), controller, 1, **options)
        carried = FIVE_MINUTES * len(queue.times) / runs.rows[0]["time"]
    else:
        percent, runs = _most_carried(building, controller, options)
        carried = percent * population / 100
    rounds = max(runs.rows[0]["round_trips"], 1)
    return {
        "round_trip_time": runs.rows[0]["round_trip_time"] / rounds,
        "interval": runs.rows[0]["intervals"] / rounds,
        "passengers": carried,
        "percent": 100 * carried / population,
    }


def _endless_queue(building: Building, seed: int) -> Trips:
    room, floors = sum(building.capacities), building.occupants
    count = max(min(LOADS_EACH * room, MOST_PASSENGERS), 4 * room)
    shares = np.array(list(floors.values())) / sum(floors.values())
    destinations = np.random.default_rng(seed % 2**64).choice(list(floors), count, p=shares)
    queue: Any = np.zeros(count), np.full(count, next(iter(building.entrance_weights))), destinations
    return Trips(*queue)


def _most_carried(building: Building, controller: Any, options: dict[str, Any]) -> tuple[float, sim.Runs]:
    """The highest demand that is carried, to within `PRECISION`, with its run."""
    low, high, demand, best = 0.0, math.inf, building.rough_capacity, None
    while best is None or high > low * (1 + PRECISION):
        runs = _long_run(Elevators(building, Mix(100, 0, 0, demand)), controller, options)
        if _is_carried(runs, building):
            low, best = demand, runs
        else:
            high = demand
        demand = 1.3 * low if high == math.inf else (low + high) / 2 if low else high / 1.3
    return low, best


def _long_run(model: Elevators, controller: Any, options: dict[str, Any]) -> sim.Runs:
    """Steady traffic for so long that a queue which grows cannot be taken for one that wanders."""
    hours = math.ceil(LONG_RUN_LOADS * sum(model.building.capacities) / total_counts(model.sources).sum())
    return study.run(dataclasses.replace(model, hours=min(hours, LONG_RUN_LOADS)), controller, 1, **options)


def _is_carried(runs: sim.Runs, building: Building) -> bool:
    return bool(runs.rows[0]["backlog"] <= LOADS_LEFT * sum(building.capacities))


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
    while the traffic lasted, which only a steady traffic has. Such a demand is also saturated if it is not carried in
    a long run, since an hour is too short for a small excess to show.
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
        saturated = means.is_saturated(runs)
        if not saturated and carried is not None and carried < (1 - PRECISION) * demand:
            saturated = not _is_carried(_long_run(scaled, controller, options | {"log": False}), model.building)
        rows.append({"demand": demand, "carried": carried, **figures, **cars, "saturated": saturated})
        if demands is None and len(rows) > 1 and rows[-2]["saturated"] and rows[-1]["saturated"]:
            break
    return pd.DataFrame(rows)


def _checked(demands: Iterable[float]) -> list[float]:
    demands = [float(demand) for demand in demands]
    if not demands or not all(0 < demand < math.inf for demand in demands):
        raise sim.InputError(f"demands must be positive percentages, not {demands}")
    return demands


def _rising(building: Building) -> Iterable[float]:
    """Round steps of about a sixth of the capacity."""
    sixth = building.rough_capacity / 6
    scale = 10.0 ** math.floor(math.log10(sixth))
    step = scale * max(round_step for round_step in (1, 2, 5) if round_step * scale <= sixth * 1.001)
    return (round(step * count, 10) for count in range(1, MOST_STEPS + 1))
