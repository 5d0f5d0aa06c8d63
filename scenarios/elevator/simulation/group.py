"""The landings and cars of a building, as one group."""

import sim
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.simulation.landings import Landings, Plant


class Group(Landings):
    cars: list[Car]

    def __init__(self, env: sim.Environment, plant: Plant, counts: Counts) -> None:
        super().__init__(env, plant, counts)
        self.cars = [Car(self, number, int(capacity)) for number, capacity in enumerate(plant.capacities)]
