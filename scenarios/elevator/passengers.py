"""A passenger's trip."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from simpy.events import ProcessGenerator

from scenarios.elevator.building import DOWN, UP

if TYPE_CHECKING:
    from scenarios.elevator.group import Group

LONG_WAIT = 60.0
ERLANG_ORDER, QUICKEST, SLOWEST = 20, 0.6, 6.0  # of a transfer, as multiples of its mean


class Passenger:
    """Transfer times are drawn on arrival, so that every controller meets the very same people."""

    def __init__(self, group: Group, origin: int, destination: int, stream: np.random.Generator) -> None:
        self.number, self.origin, self.destination = group.arrived, origin, destination
        self.time_to_enter = group.building.load_time * _transfer(stream)
        self.time_to_leave = group.building.load_time * _transfer(stream)
        self.called, self.delivered = group.env.event(), group.env.event()
        group.arrived += 1

    def travel(self, group: Group) -> ProcessGenerator:
        env, arrived_at = group.env, group.env.now
        env.emit("arrive", self.number, floor=self.origin, destination=self.destination)
        group.landing(self.origin, UP if self.destination > self.origin else DOWN).join(self)

        car = yield self.called
        wait = env.now - arrived_at
        env.emit("board", self.number, wait, floor=self.origin, car=car)

        yield self.delivered
        env.emit("alight", self.number, env.now - arrived_at, floor=self.destination, car=car)
        env.tally("passengers")
        env.tally("wait", wait)
        env.tally("squared_wait", wait * wait)
        env.tally("system_time", env.now - arrived_at)
        env.tally("long_waits", wait > LONG_WAIT)
        group.delivered += 1
        group.finish_if_empty()


def _transfer(stream: np.random.Generator) -> float:
    return min(max(stream.gamma(ERLANG_ORDER, 1 / ERLANG_ORDER), QUICKEST), SLOWEST)
