"""How long a car takes between any two floors: by fixed times, or from its speed, acceleration and jerk."""

from collections.abc import Sequence

import numpy as np


class Shaft:
    """Tables by floor number, and by [floor of departure, floor]. A departure is when the doors begin to close.

    On its way, a car reaches a floor at the last moment at which it could still stop there. `step` is the time to that
    from the floor before, `brake` is from then until its doors are open, and `flight` is the whole of such a trip.
    `levels` are in metres and `cruise` in seconds at full speed, both from floor 1. A stop adds `lost` seconds.
    """

    def __init__(
        self,
        heights: np.ndarray,
        opening: float,
        closing: float,
        limits: Sequence[float],
        floor_time: float,
        lost: float,
    ) -> None:
        """`limits` are the speed, acceleration and jerk. With no speed, `floor_time` and `lost` are the fixed times."""
        self.levels, self.opening = np.concatenate([[0.0, 0.0], np.cumsum(heights)]), opening
        if speed := limits[0]:
            self.cruise = self.levels / speed
            reach, moving = motion(np.abs(self.levels[:, None] - self.levels), *limits)
            self.step, self.brake = _from_floor_before(reach), moving - reach + opening
            self.lost = float(_time_to_speed(*limits)) + opening + closing
        else:
            storeys = np.concatenate([[0.0, 0.0], floor_time * (heights / np.median(heights)), [0.0]])
            self.cruise = np.cumsum(storeys[:-1])
            floors = np.arange(len(self.levels))
            self.step = np.where(floors > floors[:, None], storeys[:-1], storeys[1:])
            self.brake = np.full_like(self.step, lost / 2 + opening)
            self.lost, closing = lost + opening + closing, lost / 2 + closing
        self.step += closing * (np.eye(len(self.step), k=1) + np.eye(len(self.step), k=-1))
        rising, falling = np.triu(self.step, 1), np.tril(self.step, -1)
        self.flight = rising.cumsum(axis=1) + falling[:, ::-1].cumsum(axis=1)[:, ::-1] + self.brake
        np.fill_diagonal(self.flight, 0.0)


def motion(distance: np.ndarray, speed: float, acceleration: float, jerk: float) -> tuple[np.ndarray, np.ndarray]:
    """For the quickest trip from rest to rest: when it parts from every longer trip, and how long it takes.

    A trip that peaks at the speed v takes t(v) to get there and as long to stop, and so covers v t(v) without cruising.
    """
    ramp = acceleration / jerk
    gentle = np.cbrt(jerk * distance**2 / 4)  # the peak speed, if the acceleration never reaches its limit
    firm = acceleration / 2 * (np.sqrt(ramp**2 + 4 * distance / acceleration) - ramp)
    peak = np.where(gentle < acceleration * ramp, gentle, firm)
    rise = _time_to_speed(np.minimum(peak, speed), acceleration, jerk)
    cruises = peak >= speed
    parting = np.where(cruises, distance / speed, np.maximum(peak / acceleration, np.minimum(rise / 2, ramp)))
    return parting, np.where(cruises, distance / speed + rise, 2 * rise)


def _time_to_speed(speed: np.ndarray | float, acceleration: float, jerk: float) -> np.ndarray:
    return np.where(
        speed < acceleration**2 / jerk, 2 * np.sqrt(speed / jerk), speed / acceleration + acceleration / jerk
    )


def _from_floor_before(reach: np.ndarray) -> np.ndarray:
    return np.triu(reach - np.roll(reach, 1, axis=1), 1) + np.tril(reach - np.roll(reach, -1, axis=1), -1)
