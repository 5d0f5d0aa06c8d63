"""A passenger's trip."""

import numpy as np

ERLANG_ORDER, QUICKEST, SLOWEST = 20, 0.6, 6.0  # of a transfer, as multiples of its mean


class Passenger:
    """`origin` and `destination` are floors of the group that takes them. `onward` is where they go after a change.

    `wait` ends when they start to board, and `wait_to_doors` when the doors of their car begin to open.
    """

    def __init__(self, number: int, now: float, time_to_enter: float, time_to_leave: float) -> None:
        self.number, self.arrived_at = number, now
        self.time_to_enter, self.time_to_leave = time_to_enter, time_to_leave
        self.origin = self.destination = self.onward = 0
        self.wait = self.wait_to_doors = 0.0


def transfer_time(stream: np.random.Generator) -> float:
    """As a multiple of its mean."""
    return min(max(stream.gamma(ERLANG_ORDER, 1 / ERLANG_ORDER), QUICKEST), SLOWEST)
