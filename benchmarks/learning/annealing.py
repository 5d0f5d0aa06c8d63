"""Adaptive simulated annealing on Corana's function, and its overhead beside SciPy's `dual_annealing`."""

import math
import statistics

import numpy as np
from scipy.optimize import dual_annealing

from benchmarks.timing import best_seconds, report
from learners.search import minimize

BOUNDS = [(-10_000, 10_000)] * 4
SOLVED = 1e-6


def corana(x):
    """A steep bowl, pitted with 10^20 flat pockets. The one at the origin has the value 0."""
    total = 0.0
    for value, weight in zip(x.tolist(), (1, 1000, 10, 100), strict=True):
        pocket = 0.2 * round(value / 0.2)
        if abs(value - pocket) < 0.05:
            total += 0.15 * weight * (pocket - math.copysign(0.05, pocket)) ** 2 if pocket else 0.0
        else:
            total += weight * value * value
    return total


def solve_corana(seed, **options):
    """The middle of the box is the answer, so it starts from the far point of Ingber's own test."""
    return minimize(corana, [999, -1007, 1001, -903], bounds=BOUNDS, target=SOLVED, rng=seed, **options)


def overheads(size, evaluations=20_000):
    """Microseconds for each evaluation, less those of the function itself."""
    bounds, calls = [(-10, 10)] * size, {}

    def bowl(x):
        return x.dot(x)

    def ours():
        calls["ours"] = minimize(bowl, [5] * size, bounds=bounds, maxfev=evaluations, patience=evaluations, rng=1).nfev

    def theirs():
        options = {"maxfun": evaluations, "maxiter": evaluations, "no_local_search": True}
        calls["theirs"] = dual_annealing(bowl, bounds, seed=1, **options).nfev

    def bare():
        point = np.ones(size)
        for _ in range(evaluations):
            bowl(point)

    our_time, their_time, bare_time = best_seconds(ours, theirs, bare)
    each = bare_time / evaluations
    return 1e6 * (our_time / calls["ours"] - each), 1e6 * (their_time / calls["theirs"] - each)


def main():
    results = [solve_corana(seed) for seed in range(100)]
    report("Corana, seeds solved of 100", sum(result.fun <= SOLVED for result in results))
    report("Corana, median evaluations", f"{statistics.median(r.nfev for r in results):,.0f}")
    for size in 4, 30:
        ours, theirs = overheads(size)
        report(f"{size} parameters: overhead per evaluation, µs", f"{ours:.1f}")
        report(f"{size} parameters: dual_annealing's, µs", f"{theirs:.1f}")
        report(f"{size} parameters: ratio", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()
