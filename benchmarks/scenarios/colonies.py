"""`learners.AntColony` on three classic problems: `python -m benchmarks.scenarios.colonies [PART ...] [--seeds N]`.

Each seed is another random problem. The part `job_shop` needs `pip install ortools`.
"""

import argparse
import itertools
import math

import numpy as np

import sim
from benchmarks.timing import report
from examples import makespan, quadratic_assignment, transportation
from learners import AntColony

FIRST_SEED = 100  # the colony's settings were chosen on assignments with seeds below this


def show(label, costs, references):
    gaps = 100 * (np.array(costs) / references - 1)
    report(label, f"{gaps.mean():.2f}", "each: " + ", ".join(f"{gap:.1f}" for gap in gaps))


def compare(label, problems, references, episodes):
    for trails, alpha in ("learned", 1), ("level", 0):
        settings = {"discount_rate": 0, "until": math.inf, "episodes": episodes, "progress": False}
        policies = [sim.train(problem, AntColony(alpha=alpha), **settings).policy for problem in problems]
        show(f"{label}, {trails} trails", list(map(cost_of, problems, policies)), references)


def cost_of(problem, policy):
    return sim.run(problem, policy, until=math.inf, log=False).summary.cost[0]


def assignment(seeds):
    """A minute a seed."""
    problems = [transportation.assignment(25, seed) for seed in seeds]
    compare("25 x 25, % above the optimum", problems, [problem.optimum() for problem in problems], 50_000)


def loads(seeds):
    """5 seconds a seed."""
    supply, demand = transportation.PROBLEM.supply, transportation.PROBLEM.demand
    costs = [np.random.default_rng(seed).integers(1, 100, (5, 7)) for seed in seeds]
    problems = [transportation.Transportation(each, supply, demand) for each in costs]
    compare("25 loads, % above the optimum", problems, [problem.optimum() for problem in problems], 3000)


def quadratic(seeds):
    """15 seconds a seed."""
    small, large = ([quadratic_assignment.offices(size, seed) for seed in seeds] for size in (8, 20))
    compare("8 rooms, % above brute force", small, [problem.brute_force() for problem in small], 1000)
    best = [problem.scipy(100) for problem in large]
    show("20 rooms, % above SciPy's best of 100, SciPy once", [problem.scipy() for problem in large], best)
    compare("20 rooms, % above SciPy's best of 100", large, best, 10_000)


def job_shop(seeds):
    """30 seconds a seed."""
    shops = [makespan.random_shop(10, 10, seed) for seed in seeds]
    optima = [shortest_makespan(shop.machines, shop.times) for shop in shops]
    for name, rule in makespan.RULES.items():
        show(f"10 x 10, % above CP-SAT's optimum, {name}", [cost_of(shop, rule) for shop in shops], optima)
    compare("10 x 10, % above CP-SAT's optimum", shops, optima, 5000)


def shortest_makespan(machines, times):
    from ortools.sat.python import cp_model

    model, horizon, solver = cp_model.CpModel(), sum(map(sum, times)), cp_model.CpSolver()
    end, work = model.new_int_var(0, horizon, ""), {machine: [] for machine in machines[0]}
    for route, durations in zip(machines, times, strict=True):
        starts = [model.new_int_var(0, horizon, "") for _ in route]
        for machine, duration, (start, then) in zip(route, durations, itertools.pairwise([*starts, end]), strict=True):
            work[machine].append(model.new_fixed_size_interval_var(start, duration, ""))
            model.add(start + duration <= then)
    for intervals in work.values():
        model.add_no_overlap(intervals)
    model.minimize(end)
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value


if __name__ == "__main__":
    parts = {part.__name__: part for part in (assignment, loads, quadratic, job_shop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=" ".join(f"{name}: {part.__doc__}" for name, part in parts.items()))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](range(FIRST_SEED, FIRST_SEED + arguments.seeds))
