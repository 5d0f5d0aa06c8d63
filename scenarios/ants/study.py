"""Tables 9.1 to 9.9 of Jain's paper: its settings, its means, and the call that runs them again.

Its rho is read as the share of a trail that stays, as its own discussion has it, so `evaporation` is 1 - rho. Its ACS
is `JainsColonySystem`. Where it is silent there are 50 ants, 2,000 iterations and 20 candidates.
"""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

import learners
import sim
from scenarios.ants.problem.problem import Problem
from scenarios.ants.solving import solve

RUNS = 15


class JainsColonySystem(learners.AntColonySystem):
    """Equation 9.5 on every edge: τ ← rho τ, and then the best tour adds α / L, with Dorigo's α of 0.1.

    In the usual ACS only the best tour's edges evaporate. That has tables 9.3 and 9.5 the other way round: more ants,
    or a higher rho, only let wear outweigh the deposit.
    """

    def reinforce(self) -> None:
        self.evaporate()
        self.deposit(self.best, 0.1 / self.best.length)


class Row(NamedTuple):
    problem: str
    label: str
    settings: dict[str, Any]
    best: float  # as printed, in unrounded lengths
    mean: float
    variance: float
    optimum: float  # as printed


_ACS = {
    "colony": "jain",
    "engine": sim.long_run_engine(),
    "ants": 50,
    "greed": 0.9,
    "alpha": 1,
    "beta": 2,
    "evaporation": 0.1,
    "candidates": 20,
}
_ST70 = _ACS | {"iterations": 1500, "candidates": 10, "initial_trail": 0.00002}
_MMAS = _ACS | {"colony": "mmas", "greed": 0, "iterations": 2000, "local_search": "3opt"}
_OPTIMA = {"st70": 677, "berlin52": 7542, "bays29": 9076, "rd100": 7910, "ch150": 6528, "d198": 15780}
_OPTIMA |= {"pr299": 48191, "pcb442": 50772, "rat783": 8806}


def _sweep(setting: str, *rows: tuple[float, float, float, float]) -> list[Row]:
    return [
        Row("st70", f"{setting} {value:g}", _ST70 | {setting: value}, best, mean, variance, _OPTIMA["st70"])
        for value, best, mean, variance in rows
    ]


def _problems(settings: dict[str, Any], *rows: tuple[str, int, float, float, float]) -> list[Row]:
    return [
        Row(name, name, settings | {"iterations": iterations}, best, mean, variance, _OPTIMA[name])
        for name, iterations, best, mean, variance in rows
    ]


# fmt: off
TABLES = {
    "9.1": _sweep(
        "initial_trail", (5e-6, 680.229, 690.66, 86.6914), (1e-5, 680.79, 688.901, 92.3596),
        (2e-5, 678.95, 685.822, 27.0133), (3e-5, 677.11, 687.31, 53.3965), (5e-5, 680.829, 688.674, 52.7406),
        (1e-4, 680.87, 696.294, 58.1373), (1e-3, 701.957, 713.701, 27.4605),
    ),
    "9.2": _sweep(
        "greed", (0.95, 682.323, 690.668, 78.3872), (0.9, 678.412, 684.807, 29.6723), (0.8, 677.11, 684.092, 36.4745),
        (0.7, 677.11, 683.541, 30.8436), (0.6, 677.11, 686.715, 51.5705), (0.5, 677.11, 690.904, 85.0386),
        (0.4, 687.212, 705.102, 137.622), (0.3, 702.497, 722.136, 224.512),
    ),
    "9.3": _sweep(
        "ants", (10, 699.413, 721.101, 117.472), (20, 686.16, 701.038, 111.236), (30, 684.545, 691.233, 86.9454),
        (50, 677.71, 684.171, 48.2336), (70, 677.11, 683.927, 57.4518), (100, 677.11, 682.768, 43.7627),
    ),
    "9.4": _sweep(
        "candidates", (7, 687.405, 696.517, 45.4973), (10, 677.11, 683.601, 38.5414), (20, 680.58, 685.94, 20.9813),
        (30, 680.251, 689.478, 55.9769), (40, 680.659, 688.96, 40.2249), (50, 680.582, 687.803, 61.5907),
        (70, 680.295, 687.062, 42.9344),
    ),
    "9.5": _sweep(
        "evaporation", (0.01, 677.11, 682.033, 41.7969), (0.02, 677.11, 680.682, 37.3487),
        (0.05, 677.11, 683.426, 43.6835), (0.08, 677.11, 684.802, 60.0056), (0.1, 677.71, 684.171, 48.2336),
        (0.15, 681.715, 691.304, 59.7964), (0.2, 682.511, 693.126, 75.0588), (0.3, 689.058, 689.329, 32.1685),
        (0.4, 685.448, 704.766, 214.164),
    ),
    "9.6": _sweep(
        "beta", (0.5, 677.438, 686.373, 49.3661), (1, 677.11, 684.615, 33.8028), (2, 677.11, 684.171, 48.2336),
        (2.5, 677.11, 689.095, 56.7334), (3, 677.11, 687.497, 45.2908), (4, 682.965, 695.475, 89.9429),
        (5, 686.679, 696.234, 76.5872),
    ),
    "9.7": _problems(
        _ACS, ("st70", 1500, 677.11, 684.615, 33.8028), ("berlin52", 1000, 7542.79, 7798.64, 29597.3),
        ("bays29", 800, 9076, 9147.63, 1676.4), ("rd100", 4000, 7917.99, 8045.19, 15968.8),
        ("ch150", 5000, 6540.34, 6585.83, 1502.41), ("d198", 6000, 15885.84, 16122.4, 27885.78),
    ),
    "9.8": _problems(
        _ACS | {"local_search": "3opt"}, ("st70", 50, 677.11, 678.04, 2.608),
        ("rd100", 200, 7910.39, 7993.519, 3005.14), ("ch150", 300, 6528.9, 6539.4, 85.89),
        ("d198", 400, 15780.79, 15812.6, 1788.78), ("pr299", 600, 48217.25, 48346.72, 11983.69),
        ("pcb442", 1200, 50810.62, 50943.78, 21653.25),
    ),
    "9.9": _problems(
        _MMAS, ("rd100", 2000, 7910.39, 7914.22, 35.14), ("ch150", 2000, 6528.9, 6529.4, 8.89),
        ("d198", 2000, 15780.43, 15790.11, 265.74), ("pr299", 2000, 48192.45, 48216.72, 576.36),
        ("pcb442", 2000, 50772.48, 50825.54, 3969.43), ("rat783", 2000, 8815.25, 8878.29, 9876.34),
    ),
}
# fmt: on

# The shortest tours known with distances unrounded, as Jain measures them; bays29 is on its display coordinates.
BEST_UNROUNDED = {"st70": 677.110, "berlin52": 7544.366, "bays29": 9074.148, "rd100": 7910.396, "ch150": 6530.903}
BEST_UNROUNDED |= {"d198": 15808.652, "pr299": 48194.920, "pcb442": 50783.548, "rat783": 8842.995}


def rerun(
    table: str,
    problems: Mapping[str, Problem],
    runs: int = RUNS,
    seed: int = 0,
    *,
    workers: int = 1,
    out: str | os.PathLike[str] | None = None,
    **changes: Any,
) -> pd.DataFrame:
    """A row for each of the table's whose problem is given by name, with distances unrounded.

    `gap` is the mean percent above the best tour known, and `report_gap` that above Jain's own optimum. Each has
    the `half_width` of its 95% interval. A run ends early if it finds the best tour known. `changes` replace the
    table's settings. `workers` and `out` are those of `sim.experiment`.
    """
    if table not in TABLES:
        raise sim.InputError(f"the table must be one of {', '.join(TABLES)}, not {table!r}")
    rows = [row for row in TABLES[table] if row.problem in problems]
    cases = {
        row.label: (
            problems[row.problem].points,
            {"target": BEST_UNROUNDED[row.problem] + 0.001} | row.settings | changes,
        )
        for row in rows
    }
    options: dict[str, Any] = {"replications": sim.check_count("runs", runs, least=2), "workers": workers, "out": out}
    summary = sim.experiment(_run, grid={"row": cases, "first_seed": seed * runs}, until=1, **options).summary
    return pd.DataFrame([_figures(row, summary["cost"][summary["row"] == row.label]) for row in rows])


def _run(env: sim.Environment, row: tuple[np.ndarray, dict[str, Any]], first_seed: int) -> None:
    points, settings = row
    if settings["colony"] == "jain":
        settings = settings | {"colony": JainsColonySystem()}
    found = solve(Problem.from_points(points), **settings, seed=first_seed + env.replication)
    if found.stopped == "interrupted":
        raise KeyboardInterrupt
    env.cost.charge(found.length)


def _figures(row: Row, lengths: pd.Series) -> dict[str, Any]:
    gap, half_width = sim.mean_interval(100 * (lengths / BEST_UNROUNDED[row.problem] - 1))
    ours = {"best": lengths.min(), "mean": lengths.mean(), "variance": lengths.var(), "gap": gap}
    theirs = {"report_best": row.best, "report_mean": row.mean, "report_gap": 100 * (row.mean / row.optimum - 1)}
    theirs["report_half_width"] = 100 * stdtrit(RUNS - 1, 0.975) * (row.variance / RUNS) ** 0.5 / row.optimum
    return {"row": row.label, **ours, "half_width": half_width, **theirs}
