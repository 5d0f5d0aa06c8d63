"""Poisson arrivals whose rate changes over time."""

import math
from collections.abc import Sequence

import numpy as np

from sim.errors import InputError
from sim.model.distributions import first_above


class PoissonArrivals:
    """Arrivals at `rates[i]` per unit of time during period i. The periods follow one another from time 0.

    `durations` is one length for all periods, or a length for each. After the last period nobody arrives, unless
    `repeat` starts the profile again.

        gap = arrivals.gap(env.now, env.stream("arrivals"))
    """

    def __init__(self, rates: Sequence[float], durations: float | Sequence[float], *, repeat: bool = False) -> None:
        self.rates = np.array(rates, float)
        lengths = np.array(durations, float)
        if self.rates.ndim != 1 or not self.rates.size or not np.all(np.isfinite(self.rates) & (self.rates >= 0)):
            raise InputError("rates must be a list of finite numbers, none of them negative")
        if lengths.shape not in ((), self.rates.shape) or not np.all(np.isfinite(lengths) & (lengths > 0)):
            raise InputError("durations must be one positive number, or one for each rate")
        lengths = np.broadcast_to(lengths, self.rates.shape)
        self.starts = np.concatenate([[0.0], np.cumsum(lengths)])
        self.counts = np.concatenate([[0.0], np.cumsum(lengths * self.rates)])
        self.length, self.count, self.repeat = float(self.starts[-1]), float(self.counts[-1]), repeat

    def expected(self, time: float) -> float:
        """The mean number of arrivals before `time`: the integral of the rate."""
        cycles = math.floor(time / self.length) if self.repeat else 0
        within = min(time - cycles * self.length, self.length)
        period = self._period(self.starts, within)
        return float(cycles * self.count + self.counts[period] + self.rates[period] * (within - self.starts[period]))

    def gap(self, now: float, stream: np.random.Generator) -> float:
        """The time from `now` to the next arrival, or infinity if there will be none. Takes one draw."""
        target = self.expected(now) + stream.exponential(1.0)
        if self.count == 0 or (target >= self.count and not self.repeat):
            return math.inf
        cycles, within = divmod(target, self.count)
        period = self._period(self.counts, within)
        time = cycles * self.length + self.starts[period] + (within - self.counts[period]) / self.rates[period]
        return max(float(time) - now, 0.0)

    def _period(self, bounds: np.ndarray, value: float) -> int:
        """The last period whose lower bound is at most `value`."""
        return first_above(bounds, value, 1, len(self.rates)) - 1
