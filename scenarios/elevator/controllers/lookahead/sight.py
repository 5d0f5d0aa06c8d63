"""What a real controller sees: the buttons, and each car's position and load.

The rest of this package is given a `Sight`, which holds copies and no way back to the group. So it cannot learn how
many are waiting, where they are going, or who will come.
"""

from scenarios.elevator.building.building import DOWN, LOBBY, UP
from scenarios.elevator.simulation.group import Group


class Button:
    """`boarded` and `alighted` are the totals that the cars' load sensors have told of."""

    def __init__(self, floor: int, direction: int) -> None:
        self.floor, self.direction = floor, direction
        self.lit, self.pressed_at, self.overflowed = False, 0.0, False
        self.boarded = self.alighted = 0


class Cab:
    def __init__(self, capacity: int) -> None:
        self.capacity, self.load, self.floor, self.origin, self.direction = capacity, 0, LOBBY, LOBBY, UP
        self.stopped, self.parked, self.departed_at = True, False, 0.0
        self.buttons: list[int] = []


class Sight:
    """`buttons` are in the order of `ring`."""

    def __init__(self, group: Group) -> None:
        self.floors, self.now, self.plant = group.floors, 0.0, group.plant
        self.buttons = [Button(floor, UP) for floor in range(LOBBY, self.floors + 1)]
        self.buttons.extend([Button(floor, DOWN) for floor in range(self.floors, LOBBY - 1, -1)])
        self.cabs = [Cab(car.capacity) for car in group.cars]

    def look(self, group: Group) -> None:
        self.now = float(group.env.now)
        for button in self.buttons:
            landing = group.landing(button.floor, button.direction)
            button.lit, button.pressed_at, button.overflowed = landing.lit, landing.pressed_at, landing.overflowed
            button.boarded, button.alighted = landing.boarded, landing.alighted
        for car in group.cars:
            cab = self.cabs[car.number]
            cab.load, cab.floor, cab.origin, cab.direction = len(car.riders), car.floor, car.origin, car.direction
            cab.stopped, cab.parked, cab.departed_at = car.stopped, car.parked, car.departed_at
            cab.buttons.clear()
            for floor in car.buttons:
                cab.buttons.append(floor)
