"""The options for the building and the traffic, which every `sojourn elevator` command takes."""

import dataclasses
import math
import re
from pathlib import Path
from typing import Annotated, Any

import sim
from scenarios.cli.terminal import Engine, Options, Seed, Workers, option
from scenarios.elevator.building.building import Building
from scenarios.elevator.capacity import demand_of
from scenarios.elevator.model import Elevators
from scenarios.elevator.traffic.batches import Batches
from scenarios.elevator.traffic.flows import Traffic
from scenarios.elevator.traffic.patterns import PATTERNS, DownPeak, pattern
from scenarios.elevator.traffic.trips import OriginDestination, Trips

Count = int | None
Amount = float | None
BATCH_HELP = "The mean number who arrive together."


def _building(text: str, name: str = "") -> Any:
    return option(text, panel="Building", default=bool(name) and str(getattr(Building, name)))


def _traffic(text: str) -> Any:
    return option(text, panel="Traffic", default=False)


def scenario(
    building: Annotated[Path | None, _building("A TOML file. The options below override it.")] = None,
    floors: Annotated[Count, _building("The lowest is floor 1.", "floors")] = None,
    cars: Annotated[Count, _building("The number of cars.", "cars")] = None,
    capacity: Annotated[Count, _building("Passengers in a full car.", "capacity")] = None,
    population: Annotated[Count, _building("People on each floor.", "population")] = None,
    floor_time: Annotated[Amount, _building("Seconds to pass a floor.", "floor_time")] = None,
    stop_time: Annotated[Amount, _building("Seconds for a stop, less the transfers.", "stop_time")] = None,
    turn_time: Annotated[Amount, _building("Seconds to change direction.", "turn_time")] = None,
    load_time: Annotated[Amount, _building("Mean seconds for one person to enter or leave.", "load_time")] = None,
    dwell_time: Annotated[Amount, _building("Seconds that the doors wait after use.", "dwell_time")] = None,
    stop_includes_floor: Annotated[bool | None, _building("Whether the stop time covers the last floor.")] = None,
    speed: Annotated[Amount, _building("In m/s, in place of the floor and stop times.")] = None,
    traffic: Annotated[str | None, _traffic(f"{', '.join(PATTERNS)}, or in/out/inter-floor, as 45/45/10.")] = None,
    demand: Annotated[Amount, _traffic("The per cent of the population in the busiest five minutes.")] = None,
    scale: Annotated[float, _traffic("Multiply the traffic by this.")] = 1.0,
    batch: Annotated[float, _traffic(BATCH_HELP)] = 1.0,
    up_per_minute: Annotated[float, _traffic("Passengers from the lobby, on top of the down-peak.")] = 0.0,
    inter_floor: Annotated[float, _traffic("Trips between upper floors, as a share of the down-peak.")] = 0.0,
    od: Annotated[Path | None, _traffic("A CSV file with origin, destination and rate, per hour.")] = None,
    passengers: Annotated[Path | None, _traffic("Replay a CSV file with time, origin and destination.")] = None,
) -> Elevators:
    given = {name: value for name, value in locals().items() if hasattr(Building, name) and value is not None}
    model = Elevators(
        Building.read(building, **given) if building else Building(**given),
        in_batches(_traffic_of(traffic, od, passengers, up_per_minute, inter_floor), batch),
    )
    for name, value in (("demand", demand or 0), ("scale", scale)):
        if not 0 <= value < math.inf:
            raise sim.InputError(f"--{name} must be finite and not negative, not {value}")
    if demand is not None:
        scale *= demand / (demand_of(model) or math.inf)
    return model if scale == 1 else dataclasses.replace(model, traffic=model.traffic.scaled(scale))


def running(engine: Engine = "auto", workers: Workers = 1, seed: Seed = 0) -> Options:
    return locals()


def in_batches(traffic: Traffic, mean: float) -> Traffic:
    return traffic if mean == 1 else Batches(traffic, mean)


def numbers_in(text: str) -> list[float]:
    try:
        return [float(part.rstrip("%")) for part in re.split(r"[,;\s]+", text.strip())]
    except ValueError:
        raise sim.InputError(f"'{text}' must be a list of numbers, such as 8,12,16") from None


def _traffic_of(name: str | None, od: Path | None, passengers: Path | None, up: float, inter_floor: float) -> Traffic:
    if sum(choice is not None for choice in (name, od, passengers)) > 1:
        raise sim.InputError("give only one of --traffic, --od and --passengers")
    traffic = (
        Trips.read(passengers) if passengers else OriginDestination.read(od) if od else pattern(name or "down-peak")
    )
    if isinstance(traffic, DownPeak):
        return DownPeak(up_per_minute=up, inter_floor=inter_floor)
    if up or inter_floor:
        raise sim.InputError(
            "--up-per-minute and --inter-floor add to the down-peak, so leave them out of other traffic"
        )
    return traffic
