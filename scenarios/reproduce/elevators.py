"""The elevator tables of Crites & Barto (1996, 1998)."""

import functools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib

import sim
from scenarios import elevator
from scenarios.elevator.results.means import HEADINGS, interval
from scenarios.elevator.training import PAPER_HOURS
from scenarios.reproduce.tables import Figure, PaperTable, Settings

UP_PER_MINUTE = (0, 2, 4)
UNPUBLISHED = [(math.nan,) * 4] * 3
# The row, our controller, and the published measures at each rate of up traffic.
ROWS: list[tuple[str, str, Any]] = [
    ("SECTOR", "sector", [(21.4, 674, 47.7, 1.12), (27.3, 1252, 54.8, 9.24), (30.3, 1643, 59.5, 13.50)]),
    ("DLB", "dlb", [(19.4, 658, 53.2, 2.74), (21.7, 826, 54.4, 4.74), (22.6, 880, 55.8, 5.18)]),
    ("BASIC HUFF", "huff", [(19.9, 580, 47.2, 0.76), (22.0, 756, 51.1, 3.46), (23.2, 875, 54.7, 4.94)]),
    ("LQF", "lqf", [(19.1, 534, 46.6, 0.89), (21.9, 732, 50.7, 2.87), (23.5, 877, 53.5, 4.92)]),
    ("HUFF", "huff", [(16.8, 396, 48.6, 0.16), (19.6, 608, 50.5, 1.99), (22.8, 884, 55.3, 5.10)]),
    ("FIM", "fim", [(16.0, 359, 47.9, 0.11), (17.9, 476, 48.9, 0.50), (20.8, 685, 53.4, 3.10)]),
    ("ESA", "esa", [(15.1, 338, 47.1, 0.25), (18.0, 524, 50.0, 1.56), (20.1, 667, 52.3, 3.12)]),
    ("RL, one network", "shared", [(14.8, 320, 41.8, 0.09), (16.9, 476, 42.7, 1.53), (18.6, 585, 45.7, 2.49)]),
    ("RL, one for each car", "each", [(14.7, 313, 41.7, 0.07), (16.9, 468, 42.7, 1.40), (18.8, 593, 45.4, 2.40)]),
    ("Sojourn's best", "best", UNPUBLISHED),
]
REINFORCEMENTS = [("omniscient", "shared", (15.2, 332)), ("online", "online", (15.3, 342))]
SQUARED_WAIT_AFTER = {950: 581, 3750: 376, 7500: 353, 30_000: 335}
QUICK_HOURS = 7500, 30  # of training, and of testing


def tables(settings: Settings) -> Iterator[PaperTable]:
    training, testing = QUICK_HOURS if settings.quick else (PAPER_HOURS, 300)
    shorter = {hours: printed for hours, printed in SQUARED_WAIT_AFTER.items() if hours < training}
    trainings = [(kind, training) for kind in ("shared", "each", "online")] + [("shared", hours) for hours in shorter]
    folders = {}
    with sim.progress_bar("elevator trainings", len(trainings)) as progress:
        parallel = joblib.Parallel(settings.workers, return_as="generator")
        for key, folder in zip(
            trainings, parallel(joblib.delayed(_train)(settings, *key) for key in trainings), strict=True
        ):
            folders[key] = folder
            progress(len(folders))

    @functools.cache
    def runs_of(controller: Any, up: int) -> sim.Runs:
        model = elevator.Elevators(traffic=elevator.DownPeak(up_per_minute=up))
        return elevator.run(
            model, folders.get((controller, training), controller), testing, seed=settings.seed, log=False
        )

    def tested(row: str, controller: Any, published: dict[str, float], up: int = 0) -> list[Figure]:
        summary = runs_of(controller, up).columns
        return [Figure(row, HEADINGS[name], x, math.nan, *interval(summary, name)) for name, x in published.items()]

    hours = (
        f"Our learners trained for {training:,} hours of down traffic (theirs, 60,000), and met {testing} fresh hours."
    )
    for place, up in enumerate(UP_PER_MINUTE):
        rows = [tested(row, name, dict(zip(HEADINGS, own[place], strict=True)), up) for row, name, own in ROWS]
        traffic = f"{up} up passengers a minute" if up else "down traffic only"
        note = f"{hours} Our hand-written controllers are reconstructions, and one stands for both HUFFs."
        yield PaperTable(f"Crites & Barto: {traffic}", note, [figure for row in rows for figure in row])
    rows = [tested(row, name, dict(zip(HEADINGS, own, strict=False))) for row, name, own in REINFORCEMENTS]
    yield PaperTable("Crites & Barto: reinforcement", hours, [figure for row in rows for figure in row])
    rows = [tested(f"{n:,} hours", folders["shared", n], {"mean_squared_wait": x}) for n, x in shorter.items()]
    note = "Each is a training of its own, with the whole schedule of temperatures."
    yield PaperTable("Crites & Barto: shorter training", note, [figure for row in rows for figure in row])


def _train(settings: Settings, kind: str, hours: int) -> Path:
    model = elevator.Elevators(reinforcement="online" if kind == "online" else "omniscient")
    folder, learner = settings.work / f"{kind}-{hours}", elevator.paper_learner(model.building, shared=kind != "each")
    elevator.train(model, hours, learner, seed=settings.seed, out=folder)
    return folder
