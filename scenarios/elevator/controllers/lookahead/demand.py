"""Estimates of how fast people arrive at each landing, and of where they go, from what has been seen so far."""

import math

from scenarios.elevator.building.building import UP
from scenarios.elevator.controllers.lookahead.sight import Button, Sight

ENTERING, INWARD, OUTWARD = 0, 1, 2  # landings at an entrance, and others towards the main one and away from it
SHORT_MEMORY, LONG_MEMORY = 75.0, 900.0
TRUST_IN_LONG_MEMORY, TRUST_IN_POPULATIONS = 3.0, 10.0  # in passengers; the second is for each floor


class Stream:
    """The arrivals at one kind of landing. A short memory follows the peaks, and a long one steadies it."""

    def __init__(self) -> None:
        self.recent = self.recent_time = self.earlier = self.earlier_time = 0.0
        self.seen = self.prior = self.rate = 0.0

    def forget(self, short: float, long: float) -> None:
        self.recent, self.recent_time = self.recent * short, self.recent_time * short
        self.earlier, self.earlier_time = self.earlier * long, self.earlier_time * long

    def add(self, people: int, seconds: float) -> None:
        self.recent, self.recent_time = self.recent + people, self.recent_time + seconds
        self.earlier, self.earlier_time = self.earlier + people, self.earlier_time + seconds
        self.seen += people

    def estimate(self) -> None:
        usual = (self.earlier + 0.2) / (self.earlier_time + 30.0)
        self.rate = (self.recent + TRUST_IN_LONG_MEMORY) / (self.recent_time + TRUST_IN_LONG_MEMORY / usual)


class Estimate:
    """For one landing: its arrival `rate`, and the weights of it and of the floors `beyond` it as destinations."""

    def __init__(self, button: Button, sight: Sight) -> None:
        plant, floor = sight.plant, button.floor
        occupants, entering = float(plant.occupants[floor]), float(plant.entering[floor])
        is_inward = (plant.main_entrance - floor) * button.direction >= 0
        further = plant.occupants[floor + 1 :] if button.direction == UP else plant.occupants[:floor]
        self.button, self.kind = button, ENTERING if entering else INWARD if is_inward else OUTWARD
        self.prior = occupants if self.kind == INWARD else (entering + occupants) * float(further.sum())
        self.prior_as_destination = 5 * entering + (0.2 if is_inward else 5.0) * occupants + 1e-6
        self.seen = self.alighted = 0
        self.seen_until = self.share = self.rate = self.as_destination = self.beyond = self.leavers = 0.0


class Demand:
    """`estimates` are in the order of the sight's buttons."""

    def __init__(self, sight: Sight) -> None:
        self.sight, self.updated_at = sight, 0.0
        self.estimates = [Estimate(button, sight) for button in sight.buttons]
        self.streams = [Stream() for _ in range(3)]
        for estimate in self.estimates:
            self.streams[estimate.kind].prior += estimate.prior
        self.update()

    def update(self) -> None:
        elapsed, self.updated_at = self.sight.now - self.updated_at, self.sight.now
        long = math.exp(-elapsed / LONG_MEMORY)
        for stream in self.streams:
            stream.forget(math.exp(-elapsed / SHORT_MEMORY), long)
        for estimate in self.estimates:
            self._count(estimate, long)
        for stream in self.streams:
            stream.estimate()
        trust, beyond = TRUST_IN_POPULATIONS * self.sight.floors, 0.0
        for place in range(len(self.estimates) - 1, -1, -1):
            estimate = self.estimates[place]
            stream = self.streams[estimate.kind]
            estimate.share = (estimate.seen + trust * estimate.prior / (stream.prior + 1e-9)) / (stream.seen + trust)
            estimate.rate = stream.rate * estimate.share
            beyond = 0.0 if place == self.sight.floors - 1 else beyond
            estimate.as_destination, estimate.beyond = estimate.leavers + estimate.prior_as_destination, beyond
            beyond += estimate.as_destination

    def furthest(self, place: int, riders: float) -> int:
        """The floor where the last of those who board at this place of the ring will probably leave."""
        rest = self.estimates[place].beyond / (riders + 1)
        while self.estimates[place].beyond > rest:
            place += 1
        return self.estimates[place].button.floor

    def _count(self, estimate: Estimate, long: float) -> None:
        """Behind a lit button, nobody is known of but the one who pressed it."""
        button = estimate.button
        seen, until = button.boarded + button.lit, button.pressed_at if button.lit else self.sight.now
        self.streams[estimate.kind].add(seen - estimate.seen, estimate.share * (until - estimate.seen_until))
        estimate.leavers = estimate.leavers * long + button.alighted - estimate.alighted
        estimate.seen, estimate.seen_until, estimate.alighted = seen, until, button.alighted
