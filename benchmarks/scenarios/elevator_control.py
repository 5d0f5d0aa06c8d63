"""The elevator controllers: their waits, their speed, and how that grows with the building.

Run `python -m benchmarks.scenarios.elevator_control PART ...`, with the parts `formula` (10 s), `speed` (1 minute),
`scaling` (1 minute), `rivals` (4 minutes, or 2 with a folder from training the paper's learner after it),
`buildings` (2 minutes), `learning` (2 minutes), `destination` (1 minute) and `boost` (20 s).
"""

import dataclasses
import sys
from pathlib import Path

import numpy as np

import analysis
from benchmarks.scenarios.elevator import TEST_SEED
from benchmarks.timing import best_seconds, report
from scenarios import elevator
from scenarios.elevator import Building, DownPeak, Elevators
from scenarios.elevator.generated import generated_model
from scenarios.elevator.traffic.flows import total_counts

SEARCHING = ("fim", "esa", "best-untrained", "best")
DISPATCHERS = ("destination", "best-destination")
SIMPLE = [name for name in elevator.CONTROLLERS if name not in SEARCHING + DISPATCHERS]
RIVAL_HOURS, LEARNING_HOURS = 300, 200
UNSEEN = range(700, 730)  # the seeds of generated buildings that no training or tuning meets
OFFICE = Building(
    21, 8, 17, turn_time=0, load_time=1.2, heights=[3.5, 5, 4.5, *[4] * 17],
    population=[0, 0, 0, *[67] * 12, *[66] * 6], entrances=[2, 1], entrance_shares=[85, 15], speed=3.5,
    jerk=1.2, door_open_time=1.8, door_close_time=2.9, start_delay=0.5,
)  # fmt: skip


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
    hours = {name: 300 if name in SIMPLE else 20 for name in elevator.CONTROLLERS}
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
        _compare(Elevators(traffic=DownPeak(up_per_minute=up)), controllers, RIVAL_HOURS)


def _runs(model, controller, hours):
    return elevator.run(model, controller, hours, seed=TEST_SEED, log=False, progress=False).columns


def _ratio(mine, theirs, tally):
    return analysis.mean_interval(mine[tally], theirs[tally])


def _describe(model):
    building, mix = model.building, model.traffic
    return f"{building.floors} floors, {building.cars} cars, {len(building.entrances)} in, {mix.incoming}% incoming"


def _hours_for(model, passengers):
    return max(round(passengers / total_counts(model.sources).sum()), 5)


def buildings():
    """The squared wait of `best`, over that of whichever rival does best in that building."""
    ratios = []
    for model in map(generated_model, UNSEEN):
        runs = {name: _runs(model, name, _hours_for(model, 10_000)) for name in ("best", "eta", "nearest", "fim")}
        best = runs.pop("best")
        rival = min(runs, key=lambda name: runs[name]["squared_wait"].sum())
        ratios.append(_ratio(best, runs[rival], "squared_wait"))
        over_eta = best["squared_wait"].sum() / runs["eta"]["squared_wait"].sum()
        report(_describe(model), str(ratios[-1]), f"of {rival}; {over_eta:.2f} of eta")
    report("mean, and highest", f"{np.mean([x.mean for x in ratios]):.3f}", str(max(ratios)))


def learning():
    """From weights that are all 0, with either kind of reinforcement."""
    for reinforcement in ("omniscient", "online"):
        for seed in range(3):
            model = Elevators(reinforcement=reinforcement)
            policy = elevator.train(model, LEARNING_HOURS, "best", start="nothing", seed=seed).policy
            runs = _runs(Elevators(), policy, 100)
            squared = analysis.mean_interval(runs["squared_wait"], runs["passengers"])
            report(f"{reinforcement}, seed {seed}", str(squared))


def destination():
    """The time to destination under the learned dispatcher, over that under the hand-written one."""
    for name, traffic in (("up-peak", elevator.UP_PEAK), ("lunch", elevator.LUNCH)):
        report(f"the office, {name}", "", "wait to doors / time to destination")
        runs = {name: _runs(Elevators(OFFICE, traffic), name, 30) for name in ("eta", "best", *DISPATCHERS)}
        for name, own in runs.items():
            means = (analysis.mean_interval(own[x], own["passengers"]) for x in ("wait_to_doors", "system_time"))
            report(f"  {name}", "", " / ".join(map(str, means)))
    ratios = []
    for model in map(generated_model, UNSEEN):
        written, learned = (_runs(model, name, _hours_for(model, 8000)) for name in DISPATCHERS)
        ratios.append(_ratio(learned, written, "system_time"))
        report(_describe(model), str(ratios[-1]))
    report("mean, and highest", f"{np.mean([x.mean for x in ratios]):.3f}", str(max(ratios)))


def boost():
    """If k carloads are sorted by floor, a car makes (N / k)(1 - (1 - 1/N)^(kP)) stops, and may turn lower down."""
    building, floors, riders = Building(13, 4, 10), 12, 10
    highest = floors - np.sum((np.arange(floors) / floors) ** riders)

    def round_trip(k, highest):
        return 2 * highest * 1.45 + (floors / k * (1 - (1 - 1 / floors) ** (k * riders)) + 1) * 5.74 + 2 * riders + 2

    for k in (2, 3, 4):
        gains = (round_trip(1, highest) / round_trip(k, top) for top in (highest, floors * (k + 1) / (2 * k)))
        report(f"formula, k = {k}: same highest floor, and floors in bands", " ".join(f"{x:.2f}" for x in gains))
    plain = elevator.handling_capacity(building)["percent"]
    for name in DISPATCHERS:
        report(name, f"{elevator.handling_capacity(building, name)['percent'] / plain:.2f}", f"times {plain:.1f}%")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (formula, speed, scaling, rivals, buildings, learning, destination, boost)}
    saved = [word for word in sys.argv[1:] if word not in parts and Path(word).is_dir()]
    for word in [word for word in sys.argv[1:] if word not in saved] or parts:
        parts[word](*saved if word == "rivals" else ())
