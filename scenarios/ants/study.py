"""Tables 9.1 to 9.9 of the Jain report: its settings, its means, and the call that runs them again.

Its rho is read as the share of a trail that stays, as its own discussion has it, so `evaporation` is 1 - rho. Where it
is silent there are 50 ants, 2,000 iterations and 20 candidates.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import sim
from scenarios.ants.problem import Problem
from scenarios.ants.solving import solve


class Row(NamedTuple):
    problem: str
    label: str
    settings: dict[str, Any]
    mean: float  # as printed, of 15 runs, in unrounded lengths
    variance: float
    optimum: float  # as printed


_ACS = {"colony": "acs", "ants": 50, "greed": 0.9, "alpha": 1, "beta": 2, "evaporation": 0.1, "candidates": 20}
_ST70 = _ACS | {"iterations": 1500, "candidates": 10, "initial_trail": 0.00002}
_MMAS = _ACS | {"colony": "mmas", "greed": 0, "iterations": 2000, "local_search": "3opt"}
_OPTIMA = {"st70": 677, "berlin52": 7542, "bays29": 9076, "rd100": 7910, "ch150": 6528, "d198": 15780}
_OPTIMA |= {"pr299": 48191, "pcb442": 50772, "rat783": 8806}


def _sweep(setting: str, *rows: tuple[float, float, float]) -> list[Row]:
    return [
        Row("st70", f"{setting} {value:g}", _ST70 | {setting: value}, mean, variance, _OPTIMA["st70"])
        for value, mean, variance in rows
    ]


def _problems(settings: dict[str, Any], *rows: tuple[str, int, float, float]) -> list[Row]:
    return [
        Row(name, name, settings | {"iterations": iterations}, mean, variance, _OPTIMA[name])
        for name, iterations, mean, variance in rows
    ]


# fmt: off
TABLES = {
    "9.1": _sweep(
        "initial_trail", (5e-6, 690.66, 86.6914), (1e-5, 688.901, 92.3596), (2e-5, 685.822, 27.0133),
        (3e-5, 687.31, 53.3965), (5e-5, 688.674, 52.7406), (1e-4, 696.294, 58.1373), (1e-3, 713.701, 27.4605),
    ),
    "9.2": _sweep(
        "greed", (0.95, 690.668, 78.3872), (0.9, 684.807, 29.6723), (0.8, 684.092, 36.4745), (0.7, 683.541, 30.8436),
        (0.6, 686.715, 51.5705), (0.5, 690.904, 85.0386), (0.4, 705.102, 137.622), (0.3, 722.136, 224.512),
    ),
    "9.3": _sweep(
        "ants", (10, 721.101, 117.472), (20, 701.038, 111.236), (30, 691.233, 86.9454), (50, 684.171, 48.2336),
        (70, 683.927, 57.4518), (100, 682.768, 43.7627),
    ),
    "9.4": _sweep(
        "candidates", (7, 696.517, 45.4973), (10, 683.601, 38.5414), (20, 685.94, 20.9813), (30, 689.478, 55.9769),
        (40, 688.96, 40.2249), (50, 687.803, 61.5907), (70, 687.062, 42.9344),
    ),
    "9.5": _sweep(
        "evaporation", (0.01, 682.033, 41.7969), (0.02, 680.682, 37.3487), (0.05, 683.426, 43.6835),
        (0.08, 684.802, 60.0056), (0.1, 684.171, 48.2336), (0.15, 691.304, 59.7964), (0.2, 693.126, 75.0588),
        (0.3, 689.329, 32.1685), (0.4, 704.766, 214.164),
    ),
    "9.6": _sweep(
        "beta", (0.5, 686.373, 49.3661), (1, 684.615, 33.8028), (2, 684.171, 48.2336), (2.5, 689.095, 56.7334),
        (3, 687.497, 45.2908), (4, 695.475, 89.9429), (5, 696.234, 76.5872),
    ),
    "9.7": _problems(
        _ACS, ("st70", 1500, 684.615, 33.8028), ("berlin52", 1000, 7798.64, 29597.3), ("bays29", 800, 9147.63, 1676.4),
        ("rd100", 4000, 8045.19, 15968.8), ("ch150", 5000, 6585.83, 1502.41), ("d198", 6000, 16122.4, 27885.78),
    ),
    "9.8": _problems(
        _ACS | {"local_search": "3opt"}, ("st70", 50, 678.04, 2.608), ("rd100", 200, 7993.519, 3005.14),
        ("ch150", 300, 6539.4, 85.89), ("d198", 400, 15812.6, 1788.78), ("pr299", 600, 48346.72, 11983.69),
        ("pcb442", 1200, 50943.78, 21653.25),
    ),
    # The means printed for ch150 and d198 are below any tour, so they are left out.
    "9.9": _problems(
        _MMAS, ("rd100", 2000, 7914.22, 35.14), ("pr299", 2000, 48216.72, 576.36), ("pcb442", 2000, 50825.54, 3969.43),
        ("rat783", 2000, 8878.29, 9876.34),
    ),
}
# fmt: on

# The shortest tours known with distances unrounded, as the report measures them; bays29 is on its display coordinates.
BEST_UNROUNDED = {"st70": 677.110, "berlin52": 7544.366, "bays29": 9074.148, "rd100": 7910.396, "ch150": 6530.903}
BEST_UNROUNDED |= {"d198": 15808.652, "pr299": 48194.920, "pcb442": 50783.548, "rat783": 8842.995}


def rerun(
    table: str,
    problems: Mapping[str, Problem],
    runs: int = 15,
    seed: int = 0,
    progress: Callable[[int], object] | None = None,
    **changes: Any,
) -> pd.DataFrame:
    """A row for each of the table's whose problem is given by name, with distances unrounded.

    `gap` is the mean percent above the best tour known, and `report_gap` that above the report's own optimum. Each has
    its standard `error`. A run ends early if it finds the best tour known. `changes` replace the table's settings.
    """
    if table not in TABLES:
        raise sim.InputError(f"the table must be one of {', '.join(TABLES)}, not {table!r}")
    results: list[dict[str, Any]] = []
    for row in (row for row in TABLES[table] if row.problem in problems):
        cities, best = Problem.from_points(problems[row.problem].points), BEST_UNROUNDED[row.problem]
        lengths = np.zeros(sim.check_count("runs", runs, least=2))
        for run in range(runs):
            found = solve(cities, **{"target": best + 0.001, **row.settings, **changes}, seed=seed * runs + run)
            if found.stopped == "interrupted":
                raise KeyboardInterrupt
            lengths[run] = found.length
            if progress:
                progress(len(results) * runs + run + 1)
        ours = {"best": lengths.min(), "mean": lengths.mean(), "variance": lengths.var(ddof=1)}
        ours |= {"gap": 100 * (lengths.mean() / best - 1), "error": 100 * (ours["variance"] / runs) ** 0.5 / best}
        theirs = {"report_mean": row.mean, "report_gap": 100 * (row.mean / row.optimum - 1)}
        theirs["report_error"] = 100 * (row.variance / 15) ** 0.5 / row.optimum
        results.append({"row": row.label, **ours, **theirs})
    return pd.DataFrame(results)
