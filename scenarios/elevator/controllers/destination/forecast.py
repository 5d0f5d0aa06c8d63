"""Play one car forward until it has delivered everyone whom it has been given, with no new arrivals."""

from scenarios.elevator.building.building import DOWN, UP
from scenarios.elevator.simulation.car import Car

WAITING, RIDING, DONE = 0, 1, 2


class Trip:
    def __init__(self) -> None:
        self.origin = self.destination = self.direction = self.stage = 0
        self.boards_in = self.arrives_in = self.company = self.load = 0.0


class Forecast:
    """It uses only the floors that people have keyed in, and mean transfer times. All times count from now.

    `waits` and `arrivals` are sums over the passengers. `last` is the trip that was added last.
    """

    def __init__(self) -> None:
        self.trips, self.count = [Trip()], 0
        self.last = self.trips[0]
        self.floor = self.edge = self.direction = self.load = self.stops = 0
        self.time = self.waits = self.arrivals = 0.0

    def read(self, car: Car) -> None:
        self.count = 0
        for rider in car.riders:
            self.add(0, rider.destination)
        for landing in car.group.landings:
            for passenger in landing.queue:
                self.add(passenger.origin, passenger.destination)

    def add(self, origin: int, destination: int) -> None:
        """A rider has no origin."""
        if self.count == len(self.trips):
            self.trips.append(Trip())
        trip = self.last = self.trips[self.count]
        trip.origin, trip.destination, trip.direction = origin, destination, UP if destination > origin else DOWN
        self.count += 1

    def play(self, car: Car) -> None:
        since, flight = car.departed_at - car.env.now, car.group.shaft.flight
        self.direction, self.load, self.stops, self.waits, self.arrivals = car.direction, len(car.riders), 0, 0.0, 0.0
        if car.stopped:
            self.floor, self.edge = car.floor, car.floor
            self.time = max(since + float(flight[car.origin, car.floor]), 0.0)
        else:
            self.floor, self.edge, self.time = car.origin, car.floor + car.direction, since
        for place in range(self.count):
            self.trips[place].stage = WAITING if self.trips[place].origin else RIDING
        left = self.count
        while left:
            if floor := self._next_stop(car.capacity):
                self._move(car, floor)
                left -= self._transfer(car)
            else:
                self._move(car, self.edge)
                self.direction, self.time = -self.direction, self.time + car.building.turn_time

    def gap_to_others(self, origin: int) -> float:
        """The mean number of floors between the last trip's destination and those of the others who wait there."""
        total = others = 0
        for place in range(self.count - 1):
            if self.trips[place].origin == origin:
                total, others = total + abs(self.trips[place].destination - self.last.destination), others + 1
        return total / max(others, 1)

    def _next_stop(self, capacity: int) -> int:
        """The nearest floor at which someone gets in or out, or 0. With none, `edge` goes to where the car turns."""
        nearest, furthest, way = 0, self.edge, self.direction
        for place in range(self.count):
            trip = self.trips[place]
            floor = trip.origin if trip.stage == WAITING else trip.destination
            if trip.stage == DONE or (floor - self.edge) * way < 0:
                continue
            if trip.stage == RIDING or (trip.direction == way and self.load < capacity):
                nearest = floor if not nearest or (floor - nearest) * way < 0 else nearest
            elif (floor - furthest) * way > 0:
                furthest = floor
        if not nearest:
            self.edge = furthest
        return nearest

    def _move(self, car: Car, floor: int) -> None:
        if floor != self.floor:
            self.time += float(car.group.shaft.flight[self.floor, floor]) + car.building.dwell_time * (self.time > 0)
            self.floor, self.edge, self.stops = floor, floor, self.stops + 1

    def _transfer(self, car: Car) -> int:
        """Return how many get out."""
        leaving = entering = 0
        for place in range(self.count):
            trip = self.trips[place]
            if trip.stage == RIDING and trip.destination == self.floor:
                self.time += car.group.load_time
                trip.stage, trip.arrives_in, leaving = DONE, self.time, leaving + 1
                self.arrivals += self.time
        self.load -= leaving
        for place in range(self.count):
            trip = self.trips[place]
            is_here = trip.stage == WAITING and trip.origin == self.floor and trip.direction == self.direction
            if is_here and self.load < car.capacity:
                trip.stage, trip.boards_in, trip.company, trip.load = RIDING, self.time, entering, self.load
                self.waits += self.time
                self.time += car.group.load_time
                self.load, entering = self.load + 1, entering + 1
        return leaving
