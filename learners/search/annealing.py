"""Adaptive simulated annealing (Ingber, 1989)."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from learners.search.optimiser import Points
from sim import InputError, check_count, kernel

FIRST_SAMPLES = 5  # whose mean |f| is the first cost temperature
MAX_INDEX = 50_000.0
COLDEST = 1e-18  # below this a parameter's temperature only wastes draws on steps too small to change it
TINY = 1e-300
BLOCK = 256  # points whose random numbers are drawn together


@dataclass(frozen=True)
class Annealing:
    """Each of the D parameters, and the cost, has a temperature T = T0 exp(-c k^(Q/D)), with c = m exp(-nQ/D).

    For a parameter k counts the points generated, and for the cost those taken. m = -ln(`ratio`) and n = ln(`scale`),
    so that T falls to `ratio` × T0 after `scale` steps. Q is `quench`: above 1 it cools faster, and gives up the proof
    of convergence.

    After every `reanneal` acceptances, or 100 times as many points, the parameters to which the cost is least sensitive
    are warmed, and the cost's temperature is rescaled to the costs at hand. 0 turns that off.
    """

    quench: float = 1.0
    reanneal: int = 100
    ratio: float = 1e-5
    scale: float = 100.0

    def __post_init__(self) -> None:
        check_count("reanneal", self.reanneal, least=0)
        if not (0 < self.quench < math.inf and 0 < self.ratio < 1 <= self.scale < math.inf):
            raise InputError(f"quench must be positive, ratio between 0 and 1, and scale at least 1, not {self}")

    def points(self, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator) -> Points:
        power = self.quench / len(start)
        rate = -math.log(self.ratio) * self.scale**-power
        first = np.vstack([start, rng.uniform(low, high, (FIRST_SAMPLES, len(start)))])
        costs = []
        for point in first:
            costs.append((yield point))
        cost = least = min(costs)
        current = best = first[costs.index(cost)]
        sizes = [abs(value) for value in costs[1:] if math.isfinite(value)]
        steps = Cooling(np.ones(len(start)), rate, power)
        acceptance = Cooling(np.array([sum(sizes) / len(sizes) if any(sizes) else 1.0]), rate, power)
        propose, temperature = _propose, acceptance.temperatures()[0]
        generated = accepted = 0  # since the last reannealing
        while True:
            # Accepting when Δf ≤ T × an exponential draw is accepting with probability exp(-Δf / T).
            for point, slack in zip(rng.random((BLOCK, len(start))), rng.exponential(size=BLOCK).tolist(), strict=True):
                propose(point, current, low, high, steps.initial, steps.index, generated, rate, power)
                value = yield point
                generated += 1
                if value <= cost + temperature * slack:
                    current, cost, accepted = point, value, accepted + 1
                    temperature = _temperature(acceptance.initial[0], acceptance.index[0] + accepted, rate, power)
                    if cost < least:
                        best, least = current, cost
                if self.reanneal and (accepted == self.reanneal or generated == 100 * self.reanneal):
                    steps.index += generated
                    generated = accepted = 0
                    if math.isfinite(least):
                        _warm(steps, (yield from _sensitivities(best, least, low, high)))
                        temperature = _rescale(acceptance, temperature, cost, least)


class Cooling:
    """Temperatures that fall as their indices rise."""

    def __init__(self, initial: np.ndarray, rate: float, power: float) -> None:
        self.initial, self.index, self.rate, self.power = initial, np.ones(len(initial)), rate, power

    def temperatures(self) -> list[float]:
        pairs = zip(self.initial, self.index, strict=True)
        return [_temperature(initial, index, self.rate, self.power) for initial, index in pairs]

    def restart(self, place: int, temperature: float) -> None:
        """Go on from the index at which one schedule has this temperature, or from its start if it never has."""
        fall = math.log(self.initial[place]) - math.log(max(temperature, TINY))
        if fall <= 0:
            self.index[place] = 1.0
        elif math.log(fall / self.rate) / self.power <= math.log(MAX_INDEX):
            self.index[place] = (fall / self.rate) ** (1 / self.power)
        else:  # cooling would all but stop at so high an index, so take a lower one and lower T0 to match
            self.index[place] = MAX_INDEX / 10
            self.initial[place] *= math.exp(self.rate * self.index[place] ** self.power - fall)


def _sensitivities(
    best: np.ndarray, least: float, low: np.ndarray, high: np.ndarray
) -> Generator[np.ndarray, float, list[float]]:
    """|∂f/∂x| at the best point, for each parameter in units of its range, by a step toward the middle of the box."""
    slopes = []
    for i, width in enumerate(high - low):
        step = 1e-3 * min(max(abs(best[i]), 1e-6 * width), width)
        point = best.copy()
        point[i] += math.copysign(step, low[i] + width / 2 - best[i])
        slope = abs((yield point) - least) / float(step / width)
        slopes.append(slope if math.isfinite(slope) else 0.0)
    return slopes


def _warm(steps: Cooling, slopes: list[float]) -> None:
    steepest = max(slopes)
    for i, (temperature, slope) in enumerate(zip(steps.temperatures(), slopes, strict=True)):
        if slope > 0:
            steps.restart(i, temperature * steepest / slope)


def _rescale(acceptance: Cooling, temperature: float, cost: float, least: float) -> float:
    acceptance.initial[0] = min(acceptance.initial[0], max(abs(cost), abs(least), cost - least, TINY))
    acceptance.restart(0, temperature)
    return acceptance.temperatures()[0]


@kernel()
def _temperature(initial: float, index: float, rate: float, power: float) -> float:
    return initial * math.exp(-rate * index**power)


@kernel()
def _propose(
    draws: np.ndarray,
    current: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    initial: np.ndarray,
    index: np.ndarray,
    generated: int,
    rate: float,
    power: float,
) -> None:
    """Turn uniform `draws` into a point near `current`.

    A step is y = sgn(v) T ((1 + 1/T)^|v| - 1) of the range, for v uniform on (-1, 1). Drawing v only from the part that
    stays in the box gives the same distribution as drawing again until it does.
    """
    for i in range(len(draws)):
        temperature = max(_temperature(initial[i], index[i] + generated, rate, power), COLDEST)
        unit = temperature * (high[i] - low[i])
        down, up = math.log1p((current[i] - low[i]) / unit), math.log1p((high[i] - current[i]) / unit)
        reach = draws[i] * (down + up) - down  # v ln(1 + 1/T)
        draws[i] = min(max(current[i] + math.copysign(unit * math.expm1(abs(reach)), reach), low[i]), high[i])
