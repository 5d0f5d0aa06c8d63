"""Tables 9.1 to 9.9 of Jain's paper."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase

import sim
from scenarios import ants
from scenarios.ants import study
from scenarios.reproduce.tables import Figure, PaperTable, Settings

TSPLIB = "http://comopt.ifi.uni-heidelberg.de/software/TSPLIB95/"
QUICK_RUNS, QUICK_SEARCHED_ITERATIONS = 3, 50
SUBJECTS = {
    "9.1": "ACS on st70, by the first level of the trails",
    "9.2": "ACS on st70, by greed (q₀)",
    "9.3": "ACS on st70, by the number of ants",
    "9.4": "ACS on st70, by the number of candidates",
    "9.5": "ACS on st70, by evaporation (1 − its rho)",
    "9.6": "ACS on st70, by the weight of distance (β)",
    "9.7": "ACS",
    "9.8": "ACS with 3-opt",
    "9.9": "MAX-MIN with 3-opt",
}


def find_problems(names: list[str], folder: Path | None) -> tuple[dict[str, ants.Problem], list[str]]:
    """The problems that the tables `names` use and the folder has, and the files that it lacks."""
    wanted = list(dict.fromkeys(row.problem for name in names for row in study.TABLES[name]))
    files = {path.name.lower().removesuffix(".gz"): path for path in folder.iterdir()} if folder else {}
    found = {name: ants.read(files[f"{name}.tsp"]) for name in wanted if f"{name}.tsp" in files}
    for name, problem in found.items():
        if problem.points is None or name.lstrip(ascii_lowercase) != str(len(problem)):
            raise sim.InputError(f"{files[f'{name}.tsp']} is not TSPLIB's {name}, with its coordinates")
    return found, [f"{name}.tsp" for name in wanted if name not in found]


def tables(settings: Settings, names: list[str], problems: dict[str, ants.Problem]) -> Iterator[PaperTable]:
    for name in names:
        rows = [row for row in study.TABLES[name] if row.problem in problems]
        if not rows:
            continue
        print(f"table {name}", file=sys.stderr)
        runs, cut = QUICK_RUNS if settings.quick else study.RUNS, settings.quick and "local_search" in rows[0].settings
        changes = {"iterations": QUICK_SEARCHED_ITERATIONS} if cut else {}
        found = study.rerun(
            name, problems, runs, settings.seed, workers=settings.workers, out=settings.work / name, **changes
        )
        figures = []
        for row in found.to_dict("records"):
            gaps = [round(row[column], 3) + 0.0 for column in ("report_gap", "report_half_width", "gap", "half_width")]
            figures.append(Figure(row["row"], "% above the optimum", *gaps))
            for length in ("mean", "best"):
                printed, ours = row[f"report_{length}"], round(row[length], 2)
                figures.append(Figure(row["row"], f"{length} length", printed, math.nan, ours, math.nan))
        note = (
            f"Means of {runs} runs (theirs, 15), in unrounded lengths. Theirs is above the optimum that it prints, and "
            "ours above the shortest unrounded tour known."
        )
        note += f" Ours were cut to {QUICK_SEARCHED_ITERATIONS} iterations, so they fall short of a full run." * cut
        impossible = [row.label for row in rows if row.mean < study.BEST_UNROUNDED[row.problem]]
        note += f" Its means for {' and '.join(impossible)} are below any known tour." * bool(impossible)
        yield PaperTable(f"Jain, table {name}: {SUBJECTS[name]}", note, figures)
