"""What the learners see. None of it comes from a source's true mean and deviation."""

import math

import numpy as np

import sim
from learners import GaussianBases
from scenarios.number_picking.model import Source

# The paper says only that the centres are scattered. These are the first points of the Halton sequence, over a box that
# reaches beyond the usual states, so that the bases can form slopes there.
BASES, WIDTH = 10, 0.8
CORNER, SIDES = np.array([-0.5, -0.5, 0.0, -0.5]), np.array([2.0, 2.0, 1.0, 1.0])


def _halton(index: int, base: int) -> float:
    """The digits of `index`, mirrored about the point."""
    return (index % base + _halton(index // base, base)) / base if index else 0.0


CENTRES = CORNER + SIDES * [[_halton(index + 1, base) for base in (2, 3, 5, 7)] for index in range(BASES)]

MEAN_KNOTS, DEVIATION_KNOTS, COUNT_KNOTS = 5, 5, 6


class PaperFeatures:
    """Ten Gaussian bases over the running mean, deviation and maximum, and the time, each scaled to about 0 to 1."""

    size = BASES

    def __init__(self) -> None:
        self.bases, self._state = GaussianBases(CENTRES, WIDTH), np.zeros(4)

    def describe(self, source: Source, into: np.ndarray) -> None:
        self._state[0] = source.mean
        self._state[1] = 2.0 * source.deviation
        self._state[2] = source.highest / 1.5
        self._state[3] = (math.sqrt(source.count) - 1.0) / 5.0
        self.bases.expand(self._state, into)


class GridFeatures:
    """Interpolates in a grid over the running mean, the running deviation and the counts 1, 2, 4 ... 32."""

    size = MEAN_KNOTS * DEVIATION_KNOTS * COUNT_KNOTS

    def describe(self, source: Source, into: np.ndarray) -> None:
        _corner_weights((source.mean + 0.25) / 1.5, source.deviation / 0.6, math.log(source.count) / math.log(32), into)


@sim.kernel()
def _corner_weights(mean: float, deviation: float, count: float, into: np.ndarray) -> None:
    into[:] = 0.0
    x, y, z = _place(mean, MEAN_KNOTS), _place(deviation, DEVIATION_KNOTS), _place(count, COUNT_KNOTS)
    for i in range(int(x), int(x) + 2):
        for j in range(int(y), int(y) + 2):
            for k in range(int(z), int(z) + 2):
                weight = (1 - abs(x - i)) * (1 - abs(y - j)) * (1 - abs(z - k))
                into[(i * DEVIATION_KNOTS + j) * COUNT_KNOTS + k] = weight


@sim.kernel()
def _place(share: float, knots: int) -> float:
    """A state beyond the grid counts as just inside its edge."""
    return min(max(share, 0.0), 1 - 1e-9) * (knots - 1)
