"""Buildings made up at random, for training a controller and for testing it."""

import math

import numpy as np

from scenarios.elevator.building.building import Building
from scenarios.elevator.model import Elevators
from scenarios.elevator.traffic.patterns import Mix


def generated_building(rng: np.random.Generator, most_floors: int = 100) -> Building:
    """From 5 floors, with 2 to 16 cars, up to 3 basements and up to 3 entrances. Taller ones have more, faster cars."""
    floors = round(5 * (most_floors / 5) ** rng.random())
    cars = int(np.clip(round(1.15 * math.sqrt(floors) * rng.uniform(0.7, 1.5)), 2, 16))
    lobby = 1 + int(min(rng.choice([0, 0, 0, 1, 1, 2, 3]), floors - 4))
    others = [floor for floor in range(1, lobby + 2) if floor != lobby and rng.random() < 0.35][:2]
    people = rng.uniform(0.4, 1.6, floors) ** rng.integers(0, 3) * rng.uniform(130, 200) * cars / (floors - lobby)
    return Building(
        floors,
        cars,
        int(rng.choice([8, 10, 13, 17, 21])),
        turn_time=float(rng.integers(0, 2)),
        load_time=round(rng.uniform(0.8, 1.3), 1),
        heights=round(rng.uniform(3, 4.2), 1),
        population=[0] * lobby + np.ceil(people[lobby:]).astype(int).tolist(),
        entrances=[lobby, *others],
        entrance_shares=[1.0, *rng.uniform(0.1, 0.6, len(others)).round(2)],
        speed=round(min(0.36 * floors**0.72 * rng.uniform(0.8, 1.3), 10), 1),
        door_open_time=round(rng.uniform(1.5, 2.5), 1),
        dwell_time=float(rng.choice([0, 0, 1, 2])),
    )


def generated_model(seed: int, most_floors: int = 100) -> Elevators:
    """A building, with steady traffic that is 0 to 100% incoming, and from light to nearly all that it can carry."""
    rng = np.random.default_rng(seed)
    building = generated_building(rng, most_floors)
    incoming = round(float(np.clip(rng.uniform(-15, 115), 0, 100)))
    between = round((100 - incoming) * rng.uniform(0, 0.7) ** 2) * (len(building.occupants) > 1)
    demand = round(rng.uniform(0.3, 1.0) * building.rough_capacity, 1)
    return Elevators(building, Mix(incoming, 100 - incoming - between, between, demand))
