"""The elevator controllers: their waits, their speed, and how that grows with the building.

Run `python -m benchmarks.elevator_control PART ...`, where the parts are `formula` (10 s), `speed` (1 minute),
`scaling` (1 minute), `rivals` (6 minutes, or 4 with a folder from training the paper's learner after it),
`training` (4 minutes) and `buildings` (7 minutes).
"""

import dataclasses
import sys
import tempfile
from pathlib import Path

import numpy as np

import analysis
from benchmarks.command import sojourn
from benchmarks.elevator import TEST_HOURS, TEST_SEED
from benchmarks.timing import best_seconds, report
from scenarios import elevator
from scenarios.elevator import Building, DownPeak, Elevators

SEARCHING = ("fim", "esa", "best-untrained", "best")
SIMPLE = [name for name in elevator.CONTROLLERS if name not in SEARCHING]
OTHER_BUILDINGS = {
    "low": Building(7, 3, [10, 13, 13], heights=3.8, population=[0, 0, 90, 110, 80, 60, 40], entrances=[2, 1],
                    entrance_shares=[4, 1], speed=1.6),
    "tall": Building(16, 6, 17, heights=[6, *[3.9] * 14], population=65, speed=3.5, start_delay=0.5),
}  # fmt: skip


def formula():
    tall = Building(21, 6, 16, heights=4, speed=1.6)
    for name, building, floor_time, lost in (
        ("11 floors, 4 cars of 10", Building(11, 4, 10, 2, 10, stop_includes_floor=False), 2, 10),
        ("the testbed", Building(), 1.45, 5.74),
        ("21 floors, 6 cars of 16 at 1.6 m/s", tall, 2.5, 1.6 + 1 / 1.5 + 5),
    ):
        floors, riders = building.floors - 1, building.capacity
        stops = floors * (1 - (1 - 1 / floors) ** riders)
        highest = floors - np.sum((np.arange(floors) / floors) ** riders)
        expected = 2 * highest * floor_time + (stops + 1) * lost + 2 * riders + 2 * building.turn_time
        found = elevator.handling_capacity(building)["round_trip_time"]
        report(
            f"round trip, {name}", f"{found:.2f} s", f"the formula gives {expected:.2f} s: {found / expected - 1:+.2%}"
        )


def _job(model, name, hours):
    elevator.run(model, name, 1, log=False)
    return lambda: elevator.run(model, name, hours, log=False, progress=False)


def speed():
    hours = {name: 20 if name in SEARCHING else 300 for name in elevator.CONTROLLERS}
    jobs = [_job(Elevators(), name, count) for name, count in hours.items()]
    seconds = best_seconds(*jobs, repeats=3)
    for (name, count), took in zip(hours.items(), seconds, strict=True):
        report(f"hours a second, {name}", f"{count / took:,.0f}")


def scaling():
    """Each building is about as busy for its cars: they carry a little over half of what they could."""
    models = []
    for floors, cars in ((10, 4), (25, 8), (50, 8), (100, 16)):
        building = Building(floors, cars)
        demand = 0.6 * elevator.handling_capacity(building)["percent"]
        models.append(Elevators(building, dataclasses.replace(elevator.LUNCH, demand=demand), hours=10))
    report("microseconds a passenger, at floors × cars of", "40 200 400 1600")
    for name in SIMPLE:
        seconds = best_seconds(*(_job(model, name, 1) for model in models), repeats=3)
        counts = [elevator.figures(elevator.run(model, name, 1, log=False))["passengers"] for model in models]
        each = 1e6 * np.array(seconds) / counts
        report(f"  {name}", " ".join(f"{cost:.1f}" for cost in each), f"{each[-1] / each[0]:.1f}-fold")


def _compare(model, controllers, hours):
    """The first is the one that the others are paired with."""
    first = None
    for name, controller in controllers.items():
        runs = elevator.run(model, controller, hours, seed=TEST_SEED, log=False, progress=False)
        squared, passengers = runs.columns["squared_wait"], runs.columns["passengers"]
        first, figures = squared if first is None else first, elevator.figures(runs)
        more = analysis.mean_interval(squared - first, passengers)
        means = "{mean_wait:.2f} / {mean_squared_wait:.1f} / {mean_system_time:.1f} / {percent_over_60:.2f}"
        report(f"  {name}", means.format(**figures), f"squared wait {more.mean:+.1f} ± {more.half_width:.1f}")


def rivals(paper=None):
    paper = paper or elevator.train(Elevators(), seed=1).policy
    controllers = {"best": "best", "paper": paper} | {name: name for name in elevator.CONTROLLERS}
    for up in (0, 2, 4):
        report(f"{up} up a minute", "")
        _compare(Elevators(traffic=DownPeak(up_per_minute=up)), controllers, TEST_HOURS)


def training():
    with tempfile.TemporaryDirectory() as folder:
        seconds = sojourn("elevator", "train", "--learner", "best", "--out", folder).seconds
        report("training best", f"{seconds:.0f} s")
        _compare(Elevators(), {"trained now": folder, "shipped": "best"}, 100)


def buildings(workers=2):
    for name, building in OTHER_BUILDINGS.items():
        model = Elevators(building, elevator.LUNCH)
        trained = elevator.train(model, learner="best", workers=int(workers))
        report(f"the {name} building at lunch, trained for {trained.rows[-1]['hours']:,} hours", "")
        others = ("best", "best-untrained", "eta", "collective")
        _compare(model, {"trained for it": trained.policy} | {other: other for other in others}, 200)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (formula, speed, scaling, rivals, training, buildings)}
    saved = [word for word in sys.argv[1:] if word not in parts and Path(word).is_dir()]
    for word in [word for word in sys.argv[1:] if word not in saved] or parts:
        parts[word](*saved if word == "rivals" else ())
