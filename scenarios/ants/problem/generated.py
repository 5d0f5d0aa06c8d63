"""Seeded problems, so that nothing needs a file."""

import math

import numpy as np

import sim
from scenarios.ants.problem.problem import Problem, check_size

KINDS = ("uniform", "clustered", "lattice")
SIDE = 1_000_000


def generate(kind: str, cities: int, seed: int = 0) -> Problem:
    """Cities in a square of side a million, with ids from 1 and distances rounded as TSPLIB's are.

    `clustered` has about a hundred cities round each centre. `lattice` has them in rows, like holes in a circuit board.
    """
    if kind not in KINDS:
        raise sim.InputError(f"a generated problem is one of {', '.join(KINDS)}, not {kind!r}")
    check_size(sim.check_count("cities", cities))
    random = np.random.default_rng(sim.check_count("seed", seed, least=0))
    if kind == "uniform":
        points = random.uniform(0, SIDE, (cities, 2))
    elif kind == "clustered":
        centres = random.uniform(0, SIDE, (math.ceil(cities / 100), 2))
        points = random.normal(centres[random.integers(len(centres), size=cities)], SIDE / math.sqrt(cities))
    else:
        points = _rows(cities, random)
    return Problem.from_points(points.round(), range(1, cities + 1), "euc", f"{kind}:{cities}")


def _rows(cities: int, random: np.random.Generator) -> np.ndarray:
    side = math.ceil(math.sqrt(8 * cities)) + 20
    holes: dict[tuple[int, int], None] = {}
    while len(holes) < cities:
        count = int(random.integers(4, 20))
        x, y = random.integers((side - count, side)).tolist()
        holes |= dict.fromkeys((x + step, y) for step in range(count))
    return np.array(list(holes)[:cities], float) * (SIDE // side)
