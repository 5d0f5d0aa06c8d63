"""What is the same in every episode, worked out once for each group of cars."""

from collections.abc import Sequence

import numpy as np

from scenarios.elevator.building.building import DOWN, LOBBY, UP, Building
from scenarios.elevator.simulation.passengers import SLOWEST


class Plant:
    """Some of the `whole` building's cars, which serve the same floors. They see a `building` of those floors alone.

    `floor_numbers` gives each of its floors in the whole building, and `own_floors` the reverse, or 0 for one that is
    not served. `occupants` and `entering` are shares, by its own floors. `peers` are all the cars of that zone.
    """

    def __init__(self, whole: Building, cars: Sequence[int], *, reports_buttons: bool, reports_cars: bool) -> None:
        building = whole.part(cars)
        self.building, self.shaft = building, building.shaft
        self.car_numbers, self.floor_numbers = np.array(cars), np.array([0, *whole.zones[cars[0]]])
        self.own_floors = np.zeros(whole.floors + 1, np.int64)
        self.own_floors[self.floor_numbers[LOBBY:]] = range(LOBBY, building.floors + 1)
        self.peers = np.array(next(group for group in whole.groups if cars[0] in group))
        # As numbers, since the compiled engine would compile the model again for True in place of False.
        self.reports_buttons, self.reports_cars = int(reports_buttons), int(reports_cars)
        self.capacities, self.main_entrance = np.array(building.capacities), building.entrances[0]
        self.room, self.unit = sum(building.capacities), building.typical_answer
        self.outward = UP if max(building.occupants) > self.main_entrance else DOWN
        self.occupants, self.entering = (
            np.bincount(list(weights), list(weights.values()), building.floors + 1) / sum(weights.values())
            for weights in (building.occupants, building.entrance_weights)
        )
        longest_stop = self.shaft.lost + building.dwell_time + building.turn_time + 2 * SLOWEST * building.load_time
        slowest_round = 2 * (self.shaft.cruise[-1] + building.floors * longest_stop)
        slowest_round += 2 * max(building.capacities) * building.load_time
        self.patience = float(max(3600.0, 10 * slowest_round))
