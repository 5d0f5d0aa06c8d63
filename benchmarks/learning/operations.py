"""The default learner's exact gap to the optimum. Run `python -m benchmarks.learning.operations [CASE ...]`.

By default each case is trained with five seeds, for 60 seconds on two workers, which takes over an hour in all.
Each training is reported on standard error as it ends.
"""

import argparse
import math
import sys
import time

import numpy as np

import sim
from scenarios.operations import CrissCross, LostSales, NModel, Pricing
from scenarios.operations.criss_cross import REGIMES

CASES = {
    **{name: CrissCross.regime(name) for name in REGIMES},
    **{f"p{penalty}L{lead}": LostSales(penalty, lead) for penalty in (4, 9, 19, 39) for lead in (2, 3, 4)},
    "N": NModel(),
    "pricing": Pricing(),
}


def row(name, seeds, budget):
    model, gaps, methods, times = CASES[name], [], set(), []
    optimum = model.optimum()

    def gap(policy):
        return 100 * (model.exact_cost(policy) - optimum) / abs(optimum)

    for seed in seeds:
        started = time.perf_counter()
        trained = sim.train(model, until=math.inf if name == "pricing" else 5000, seed=seed, progress=False, **budget)
        times.append(time.perf_counter() - started)
        gaps.append(gap(trained.policy))
        methods.add(trained.method)
        print(f"{name}, seed {seed}: {gaps[-1]:.3f}% in {times[-1]:.1f} s, {trained}", file=sys.stderr)
    found = [f"{np.mean(gaps):.3f}%", f"{max(gaps):.3f}%", ", ".join(sorted(methods)), f"{np.mean(times):.0f}"]
    return f"| {name} | {optimum:.3f} | {gap(model.heuristic()):.2f}% | {' | '.join(found)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--episodes", type=int, help="in place of seconds, for a result that repeats")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    budget = {key: getattr(given, key) for key in ("seconds", "episodes", "workers")}
    print("| Case | Optimum | Heuristic | Mean gap | Worst gap | Chosen | Seconds |\n" + "|---" * 7 + "|")
    for case in given.cases or CASES:
        print(row(case, range(given.first_seed, given.first_seed + given.seeds), budget), flush=True)
