"""A passenger's trip."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from scenarios.elevator.building.building import DOWN, UP

if TYPE_CHECKING:
    from scenarios.elevator.simulation.group import Group

ERLANG_ORDER, QUICKEST, SLOWEST = 20, 0.6, 6.0  # of a transfer, as multiples of its mean


class Passenger:
    """Transfer times are drawn on arrival, so that every controller meets the very same people."""

    def __init__(self, group: Group, origin: int, destination: int, stream: np.random.Generator) -> None:
        self.origin, self.destination = origin, destination
        self.time_to_enter = group.load_time * _transfer(stream)
        self.time_to_leave = group.load_time * _transfer(stream)
        self.number, self.arrived_at, self.wait = group.ledger.arrived, group.env.now, 0.0

    def arrive(self, group: Group) -> None:
        group.env.emit("arrive", self.number, floor=self.origin, destination=self.destination)
        group.ledger.note_arrival()
        group.landing(self.origin, UP if self.destination > self.origin else DOWN).join(self)

    def board(self, group: Group, car: int) -> None:
        self.wait = group.env.now - self.arrived_at
        group.env.emit("board", self.number, self.wait, floor=self.origin, car=car)
        group.ledger.note_boarding(self.wait)

    def alight(self, group: Group, car: int) -> None:
        system_time = group.env.now - self.arrived_at
        group.env.emit("alight", self.number, system_time, floor=self.destination, car=car)
        group.ledger.note_delivery(self.wait, system_time)


def _transfer(stream: np.random.Generator) -> float:
    return min(max(stream.gamma(ERLANG_ORDER, 1 / ERLANG_ORDER), QUICKEST), SLOWEST)
