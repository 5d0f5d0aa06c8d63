"""The default learner's exact gap to the optimum. Run `python -m benchmarks.learning.operations [CASE ...]`.

By default each case is trained with five seeds, for 60 seconds on two workers, which takes over an hour in all.
"""

import argparse
import math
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
    model, gaps, methods, seconds = CASES[name], [], set(), 0.0
    optimum = model.optimum()

    def gap(policy):
        return 100 * (model.exact_cost(policy) - optimum) / abs(optimum)

    for seed in range(1, seeds + 1):
        started = time.perf_counter()
        trained = sim.train(model, until=math.inf if name == "pricing" else 5000, seed=seed, progress=False, **budget)
        seconds += time.perf_counter() - started
        gaps.append(gap(trained.policy))
        methods.add(trained.method)
    found = (
        f"{np.mean(gaps):.3f}% | {max(gaps):.3f}% | {', '.join(sorted(methods))} | {seconds / seeds:.1f}"
        if seeds
        else ""
    )
    return f"| {name} | {optimum:.3f} | {gap(model.heuristic()):.2f}% | {found} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--episodes", type=int, help="in place of seconds, for a result that repeats")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    print("| Case | Optimum | Heuristic | Mean gap | Worst gap | Chosen | Seconds |\n" + "|---" * 7 + "|")
    for case in given.cases or CASES:
        print(
            row(case, given.seeds, {key: getattr(given, key) for key in ("seconds", "episodes", "workers")}), flush=True
        )
