"""What a search needs of an optimiser, and the box that it searches."""

from collections.abc import Generator
from typing import Any, Protocol

import numpy as np

from sim import InputError

Points = Generator[np.ndarray, float, None]
Generations = Generator[np.ndarray, list[float], None]  # a row for each point, and then their values


class Optimiser(Protocol):
    """A generator, and not a function that calls the objective, so that `sim.train` can stay in charge of the loop.

    One that draws several points at once may also have `generations`, with the arguments of `points`. Then those can be
    tried side by side.
    """

    def points(self, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator) -> Points:
        """Yield points of the box for ever, and be sent the value of each. `start` is a first guess."""


class Generational:
    """Gives `points` to an optimiser that has `generations`."""

    generations: Any

    def points(self, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator) -> Points:
        generations = self.generations(start, low, high, rng)
        drawn = next(generations)
        while True:
            values = []
            for point in drawn:
                values.append((yield point))
            drawn = generations.send(values)


def read_bounds(bounds: Any, size: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper limits, from one (low, high) pair, a pair for each parameter, or SciPy's `Bounds`."""
    try:
        pairs = np.array(np.column_stack([bounds.lb, bounds.ub]) if hasattr(bounds, "lb") else bounds, float, ndmin=2)
        if pairs.ndim != 2 or pairs.shape[1] != 2 or len(pairs) == 0:
            raise ValueError
    except (TypeError, ValueError):
        raise InputError(f"bounds must be a (low, high) pair, or one for each parameter, not {bounds!r}") from None
    if size is not None and len(pairs) not in (1, size):
        raise InputError(f"there are {size} parameters, but bounds has {len(pairs)} pairs")
    low, high = np.broadcast_to(pairs, (size or len(pairs), 2)).T.copy()
    if not (np.isfinite(pairs).all() and (low <= high).all()):
        raise InputError(f"bounds must be finite, with each low at most its high, not {pairs.tolist()}")
    if (low == high).all():
        raise InputError("the bounds fix every parameter, so there is nothing to search")
    return low, high


def search_points(
    optimiser: Optimiser, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator
) -> Points:
    """The optimiser's points. It never sees the parameters that equal bounds fix."""
    if isinstance(optimiser, type) or not hasattr(optimiser, "points"):
        raise InputError(f"an optimiser is an object such as Annealing(), with a method points, not {optimiser!r}")
    return _among_free(optimiser.points, start, low, high, rng)


def search_generations(
    optimiser: Optimiser, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator
) -> Generations:
    """The same points, as many at a time as the optimiser allows."""
    if hasattr(optimiser, "generations") and not isinstance(optimiser, type):
        return _among_free(optimiser.generations, start, low, high, rng)
    return _each_alone(search_points(optimiser, start, low, high, rng))


def _each_alone(points: Points) -> Generations:
    point = next(points)
    while True:
        point = points.send((yield np.array([point]))[0])


def _among_free(search: Any, start: np.ndarray, low: np.ndarray, high: np.ndarray, rng: np.random.Generator) -> Any:
    free = low < high
    draws = search(np.clip(start, low, high)[free], low[free], high[free], rng)
    return draws if free.all() else _with_fixed(draws, free, low)


def _with_fixed(draws: Any, free: np.ndarray, fixed: np.ndarray) -> Generator[np.ndarray, Any, None]:
    varied = next(draws)
    while True:
        whole = np.empty((*np.shape(varied)[:-1], len(fixed)))
        whole[...] = fixed
        whole[..., free] = varied
        varied = draws.send((yield whole))
