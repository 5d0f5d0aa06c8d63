"""Where passengers arrive, and are sent to the group of cars that will take them."""

import numpy as np

import sim
from scenarios.elevator.simulation.counts import Counts
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.passengers import Passenger, transfer_time
from scenarios.elevator.simulation.plant import Plant

GOLDEN = 0.6180339887498949  # its multiples spread evenly over (0, 1)


class Hall:
    """Each group has its own buttons. One whom no group can take all the way changes at the main entrance."""

    def __init__(self, env: sim.Environment, plants: list[Plant], counts: Counts) -> None:
        self.env, self.counts, self.load_time = env, counts, plants[0].building.load_time
        self.main_entrance = int(plants[0].floor_numbers[plants[0].main_entrance])
        self.groups = [Group(self, plant) for plant in plants]
        self._able: list[Group] = []

    def admit(self, origin: int, destination: int, stream: np.random.Generator) -> None:
        """Transfer times are drawn on arrival, so that every controller meets the very same people."""
        self.start_trip(
            origin, destination, self.load_time * transfer_time(stream), self.load_time * transfer_time(stream)
        )

    def start_trip(self, origin: int, destination: int, time_to_enter: float, time_to_leave: float) -> None:
        passenger = Passenger(self.counts.arrived, float(self.env.now), time_to_enter, time_to_leave)
        if not self._find_groups(origin, destination):
            passenger.onward, destination = destination, self.main_entrance
            self._find_groups(origin, destination)
        self.env.emit("arrive", passenger.number, floor=origin, destination=destination)
        self.counts.note_arrival()
        self.choose(self._able, passenger, origin, destination).receive(passenger, origin, destination)

    def choose(self, groups: list[Group], passenger: Passenger, origin: int, destination: int) -> Group:
        """People divide themselves in proportion to the room in the cars."""
        if len(groups) > 1:
            place = passenger.number * GOLDEN % 1.0 * sum(group.plant.room for group in groups)
            for group in groups:
                place -= group.plant.room
                if place < 0:
                    return group
        return groups[0]

    def _find_groups(self, origin: int, destination: int) -> bool:
        self._able.clear()
        for group in self.groups:
            if group.plant.own_floors[origin] > 0 and group.plant.own_floors[destination] > 0:
                self._able.append(group)
        return len(self._able) > 0
