"""The ant colonies against published figures and `fast-tsp`: `python -m benchmarks.scenarios.ants`.

Time limits are wall time, so use an idle machine. `--tsplib` is a folder of TSPLIB's files, which every part needs
but `generated` and `large`. The `peer` and `generated` parts need `pip install fast-tsp`.
"""

import argparse
import functools
import math
from pathlib import Path

import numpy as np

from benchmarks.command import answer
from benchmarks.timing import best_seconds, report
from scenarios import ants
from scenarios.ants.problem.distances import measure

SYMMETRIC = ("pcb442", "rat783", "pr2392", "rl11849")
GENERATED = ("uniform:2000:2", "clustered:3000:2", "lattice:1500:2")  # tuning used other seeds
ASYMMETRIC = {"br17": 39, "ry48p": 14422, "ft70": 38673, "kro124p": 36230, "ftv170": 2755, "rbg323": 1326}
LARGE = {"d2103": 80450, "u2152": 64253, "pr2392": 378032, "pcb3038": 137694, "fl3795": 28772, "fnl4461": 182566}
LARGE |= {"rl5915": 565530, "rl11849": 923288}
OPTIMA = {"pcb442": 50778, "rat783": 8806, **LARGE, **ASYMMETRIC}


@functools.cache
def problem(name):
    if ":" in name:
        return ants.read(name)
    for path in TSPLIB.glob(f"{name}.*") if TSPLIB else ():
        if ".tour" not in path.suffixes:
            return ants.read(path)
    raise SystemExit(f"this part needs TSPLIB's {name}: give its folder as --tsplib")


def lengths(name, seconds, seeds, **settings):
    target = OPTIMA.get(name)
    settings = {"seconds": seconds, "workers": 1, "target": target, **settings}
    return np.array([ants.solve(problem(name), seed=seed, **settings).length for seed in range(seeds)])


def gap(found, best):
    gaps = 100 * (np.asarray(found) / best - 1)
    return f"{gaps.mean():.3f}" + (f" ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.3f}" if len(gaps) > 1 else "")


def peer_length(name, seconds):
    """It takes only a matrix of 16-bit lengths, which is built before its clock starts."""
    import fast_tsp

    cities, distances = np.arange(len(problem(name))), problem(name).distances()
    scale = min(1, 65_535 / math.hypot(*np.ptp(problem(name).points, axis=0)))
    matrix = np.array([np.rint(scale * measure(distances, city, cities)).astype(np.uint16) for city in cities])
    return problem(name).legs(np.array(fast_tsp.find_tour(matrix, seconds))).sum()


def quality(seeds):
    """4 minutes."""
    for seconds in (1, 10):
        for name in SYMMETRIC:
            found = lengths(name, seconds, seeds)
            report(f"{name}, {seconds} s, % above the optimum", gap(found, OPTIMA[name]))


def generated(seeds):
    """6 minutes."""
    for name in GENERATED:
        ours, peer = lengths(name, 10, seeds), peer_length(name, 10)
        best = min(*ours, peer)
        report(f"{name}, 10 s, % above the best of all, {best:.0f}", gap(ours, best))
        report("    fast-tsp", gap([peer], best))


def peer(seeds):
    """90 seconds, and a minute a seed."""
    for name, best in LARGE.items():
        theirs = gap([peer_length(name, 10)], best)
        report(f"{name}, 10 s, % above the optimum", gap(lengths(name, 10, seeds), best), f"fast-tsp: {theirs}")


def trails(seeds):
    """A minute a seed: the default colony with its trails ignored."""
    for name, best in LARGE.items():
        report(f"{name}, 10 s, no learning", gap(lengths(name, 10, seeds, learning=False), best))


def speed(seeds):
    """15 seconds."""
    for name, iterations in (("d198", 4000), ("rat783", 1000)):
        run = functools.partial(ants.solve, problem(name), "acs", ants=10, candidates=20, iterations=iterations)
        run(iterations=1)
        rate = 10 * iterations / best_seconds(run, repeats=3)[0]
        report(f"ACS on {name}, tours a second", f"{rate:,.0f}")


def other(seeds):
    """20 seconds: asymmetric problems, and a Hamiltonian cycle."""
    for name in ASYMMETRIC:
        report(f"{name}, 10 s, % above the optimum", gap(lengths(name, 10, seeds), OPTIMA[name]))
    runs = [ants.solve(problem("alb1000"), seconds=10, workers=1, seed=seed) for seed in range(seeds)]
    report("alb1000, most seconds to find its cycle", f"{max(run.seconds for run in runs):.2f}")


def large(seeds):
    """1 minute, on every core."""
    result = answer("tsp", "solve", "uniform:100000", "--seconds", 60)
    expected = 0.7124 * math.sqrt(100_000) * 1e6
    report("100,000 cities, 60 s, % above the expected optimum", gap([result["length"]], expected))
    report("    peak memory, MB", f"{result['megabytes']:.0f}")
    report("    seconds used", f"{result['seconds']:.2f}")


PARTS = (quality, generated, peer, trails, speed, other, large)
TSPLIB = None

if __name__ == "__main__":
    by_name = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=" ".join(f"{name}: {part.__doc__}" for name, part in by_name.items()))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--tsplib", type=Path)
    arguments = parser.parse_args()
    TSPLIB = arguments.tsplib
    for name in arguments.parts or by_name:
        by_name[name](arguments.seeds)
