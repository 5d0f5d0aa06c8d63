"""The counts of an episode, which become its tallies, and which tell when it is over."""

import math

from simpy.events import ProcessGenerator

import sim

LONG_WAIT = 60.0
OVERDUE = 600.0  # seconds after which a call is no longer a choice, so that an hour ends under any policy
COST_SCALE = 1e-6


class Stranded(sim.ModelError):
    """A controller has left someone waiting, and shows no sign of coming."""


class Counts:
    """`account`, if there is one, is charged the squared waits. That is quicker than having it listen for events.

    `room` is the capacity of all the cars together, and `batch` the mean number who arrive together.
    """

    def __init__(
        self, env: sim.Environment, account: sim.Account | None, sources: int, room: int, batch: float = 1.0
    ) -> None:
        self.env, self.account, self.open_sources, self.room = env, account, sources, room
        self.dispersion = 2 * batch - 1  # the variance of the number who come, over its mean
        self.arrived = self.waiting = self.most_waiting = self.backlog = self.delivered = 0
        self.stops = self.round_trip_load = self.round_trips = 0
        self.distance = self.round_trip_fill = self.round_trip_time = self.intervals = 0.0

    def note_arrival(self) -> None:
        self.arrived += 1
        self.waiting += 1
        self.most_waiting = max(self.most_waiting, self.waiting)
        if self.account is not None:
            self.account.add_rate(COST_SCALE, 2)

    def note_boarding(self, wait: float) -> None:
        self.waiting -= 1
        if self.account is not None:
            self.account.add_rate(-COST_SCALE, 2, wait)
            if not self.waiting:
                self.account.clear_rate()

    def note_delivery(self, wait: float, wait_to_doors: float, system_time: float) -> None:
        self.tally_trip(wait, wait_to_doors, system_time)
        self.delivered += 1
        self._finish_if_empty()

    def tally_trip(self, wait: float, wait_to_doors: float, system_time: float) -> None:
        env = self.env
        env.tally("passengers")
        env.tally("wait", wait)
        env.tally("squared_wait", wait * wait)
        env.tally("system_time", system_time)
        env.tally("long_waits", wait > LONG_WAIT)
        env.tally("wait_to_doors", wait_to_doors)

    def note_round_trip(self, seconds: float, cars_in_zone: int, peak_load: int, capacity: int) -> None:
        self.round_trips += 1
        self.round_trip_time += seconds
        self.intervals += seconds / cars_in_zone
        self.round_trip_load += peak_load
        self.round_trip_fill += peak_load / capacity

    def close_source(self) -> None:
        self.open_sources -= 1
        self.backlog = self.waiting
        self._finish_if_empty()

    def check_deliveries(self, patience: float) -> ProcessGenerator:
        """Raise `Stranded` once people have been in the building for `patience` seconds, with none delivered."""
        self._finish_if_empty()  # there may be no traffic at all
        while True:
            arrived, delivered = self.arrived, self.delivered
            yield self.env.timeout(patience)
            if self.delivered == delivered < arrived:
                raise Stranded(
                    f"the controller stranded {self.arrived - delivered} passengers in replication "
                    f"{self.env.replication}: nobody was delivered in the {patience:.0f} s up to {self.env.now:.0f} s"
                )

    def _is_saturated(self) -> bool:
        """Whether more were ever waiting than the cars can hold, by more than chance would explain.

        Where the cars just keep up, the queue wanders by about the standard deviation of the number who come.
        """
        in_an_hour = self.arrived * min(1.0, 3600 / (self.env.now + 1))
        return self.most_waiting > self.room + 2 * math.sqrt(self.dispersion * in_an_hour)

    def _finish_if_empty(self) -> None:
        if not self.open_sources and self.delivered == self.arrived:
            self.finish()

    def finish(self) -> None:
        env = self.env
        env.tally("most_waiting", self.most_waiting)
        env.tally("backlog", self.backlog)
        env.tally("saturated", self._is_saturated())
        env.tally("stops", self.stops)
        env.tally("distance", self.distance)
        env.tally("round_trip_load", self.round_trip_load)
        env.tally("round_trip_fill", self.round_trip_fill)
        env.tally("round_trips", self.round_trips)
        env.tally("round_trip_time", self.round_trip_time)
        env.tally("intervals", self.intervals)
        env.finish()
