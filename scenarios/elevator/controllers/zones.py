"""Controllers that give each car a run of floors. Calls at an entrance go to the car that would be there first."""

from scenarios.elevator.building.building import LOBBY
from scenarios.elevator.controllers.allocation import Allocator
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.group import Group
from scenarios.elevator.simulation.landings import Landing


class Sectors(Allocator):
    """Each car owns a fixed run of floors with about the same population, and waits at their top."""

    shares_calls = False

    def __init__(self, group: Group) -> None:
        super().__init__(group)
        cars, above = len(group.cars), 0.0
        self.owners, self.tops = [0 for _ in range(group.floors + 1)], [group.main_entrance for _ in group.cars]
        for floor in range(group.floors, LOBBY - 1, -1):
            share = float(group.plant.occupants[floor])
            owner = self.owners[floor] = min(int((above + share * 0.9) * cars), cars - 1)
            if share and self.tops[owner] == group.main_entrance:
                self.tops[owner] = floor
            above += share

    def home(self, car: Car) -> int:
        return self.group.main_entrance if super().home(car) == self.group.main_entrance else self.tops[car.number]

    def allocate(self) -> None:
        for call in self.group.calls:
            self.own[self._quickest(call).number if call.is_entrance else self.owners[call.floor]].append(call)


class LoadBalancing(Allocator):
    """The calls are cut into runs of floors of even size, one for each car that is able to take them.

    From the top down, each run goes to the car that would be at its highest call first.
    """

    def __init__(self, group: Group) -> None:
        super().__init__(group)
        self.upper: list[Landing] = []

    def allocate(self) -> None:
        group, upper = self.group, self.upper
        upper.clear()
        for call in group.calls:
            if call.is_entrance:
                self.own[self._quickest(call).number].append(call)
            else:
                place = len(upper)
                upper.append(call)
                while place and upper[place - 1].floor < call.floor:
                    upper[place] = upper[place - 1]
                    place -= 1
                upper[place] = call
        cars, first = len(group.cars), 0
        while first < len(upper):
            size = (len(upper) - first + cars - 1) // cars
            own = self.own[self._quickest(upper[first]).number]
            for place in range(first, first + size):
                own.append(upper[place])
            cars, first = cars - 1, first + size
