"""Cars that serve the same floors, with their landings."""

from typing import Any

from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.landings import Landings
from scenarios.elevator.simulation.plant import Plant


class Group(Landings):
    cars: list[Car]

    def __init__(self, hall: Any, plant: Plant) -> None:
        super().__init__(hall, plant)
        self.cars = [Car(self, number, int(capacity)) for number, capacity in enumerate(plant.capacities)]
