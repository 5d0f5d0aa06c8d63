"""A passenger's trip."""

import numpy as np

import sim
from scenarios.elevator.simulation.counts import Counts

ERLANG_ORDER, QUICKEST, SLOWEST = 20, 0.6, 6.0  # of a transfer, as multiples of its mean


class Passenger:
    """Transfer times are drawn on arrival, so that every controller meets the very same people."""

    def __init__(
        self, number: int, now: float, origin: int, destination: int, load_time: float, stream: np.random.Generator
    ) -> None:
        self.origin, self.destination = origin, destination
        self.time_to_enter = load_time * _transfer(stream)
        self.time_to_leave = load_time * _transfer(stream)
        self.number, self.arrived_at, self.wait = number, now, 0.0

    def board(self, env: sim.Environment, counts: Counts, car: int) -> None:
        self.wait = env.now - self.arrived_at
        env.emit("board", self.number, self.wait, floor=self.origin, car=car)
        counts.note_boarding(self.wait)

    def alight(self, env: sim.Environment, counts: Counts, car: int) -> None:
        system_time = env.now - self.arrived_at
        env.emit("alight", self.number, system_time, floor=self.destination, car=car)
        counts.note_delivery(self.wait, system_time)


def _transfer(stream: np.random.Generator) -> float:
    return min(max(stream.gamma(ERLANG_ORDER, 1 / ERLANG_ORDER), QUICKEST), SLOWEST)
