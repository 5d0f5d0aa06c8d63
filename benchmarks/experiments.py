"""Logs, analysis and workers. Give the names of parts to run only those."""

import os
import sys
import tempfile
import time

import numpy as np

import analysis
import sim
from benchmarks.command import python, sojourn
from benchmarks.timing import best_seconds, report
from examples import staffing
from scenarios import elevator


def visits(env):
    """A hundred people are inside at any time, and each is logged coming and going, with extra fields."""
    number, gaps = 0, env.stream("gaps")
    while True:
        yield env.timeout(gaps.exponential(2.0))
        env.emit("in", number, gaps.random(), door=number % 4, party=2)
        env.emit("out", number - 100, door=1)
        number += 1


def door(env):
    env.process(visits(env))


def logging():
    def frame(until):
        return sim.run(door, until=until, engine="compiled").events

    events = frame(1e7)
    seconds = best_seconds(
        lambda: frame(1e7),
        lambda: analysis.durations(events, "in", "out"),
        lambda: analysis.time_average(analysis.levels(events, "in", "out"), 1e7),
        lambda: analysis.throughput(events, "out", 1e7, window=1e3),
        repeats=3,
    )
    report("events a second, from the model to a frame", f"{len(events) / seconds[0]:,.0f}")
    report(f"durations of {len(events):,} events (s)", f"{seconds[1]:.2f}")
    report("their levels and time average (s)", f"{seconds[2]:.2f}")
    report("their throughput in 10,000 windows (s)", f"{seconds[3]:.2f}")


def disk():
    with tempfile.TemporaryDirectory(dir=".") as folder:
        run = sojourn("run", f"{__file__}:door", "--until", 1e8, "--engine", "compiled", "--out", folder)
        rows = sum(map(len, sim.read_folder(folder).batches("events", ["event"])))
        report(f"{rows:,} events to disk: peak MB", f"{run.megabytes:.0f}")
        report("  seconds; MB on disk", f"{run.seconds:.1f}; {os.path.getsize(f'{folder}/events.parquet') / 1e6:,.0f}")
        page = sojourn("report", folder)
        report("  its report: seconds; peak MB", f"{page.seconds:.1f}; {page.megabytes:.0f}")
        window = python("-c", f"import sim; sim.read_folder({folder!r}).frame('events', time=slice(5e7, 5e7 + 1000))")
        report(
            "  a window of it, from a new process: seconds; peak MB", f"{window.seconds:.1f}; {window.megabytes:.0f}"
        )


def workers():
    """In wall time, which includes starting the workers."""
    policies, seconds, frames = {"all": staffing.take_all, "cap": staffing.cap_queue}, [], []
    for count in (1, 2):
        started = time.perf_counter()
        options = {"grid": {"staff": [4, 5, 6]}, "until": 1000, "replications": 2500, "progress": False}
        frames.append(sim.experiment(staffing.centre, policies, workers=count, **options).summary)
        seconds.append(time.perf_counter() - started)
    assert frames[0].equals(frames[1])
    report(f"two workers over one, on {seconds[0]:.0f} s of work", f"{seconds[0] / seconds[1]:.2f}")


def pairing():
    grid = {"controller": ["lqf", "huff"]}
    summary = sim.experiment(
        elevator.Elevators(), grid=grid, until=np.inf, replications=1000, engine="compiled"
    ).summary
    for name, column, per in [
        ("mean wait", "wait", "passengers"),
        ("mean squared wait", "squared_wait", "passengers"),
        ("mean time in the system", "system_time", "passengers"),
        ("total time in the system", "system_time", None),
    ]:
        narrowing = analysis.differences(summary, column, per=per).narrowing[0]
        report(f"pairing narrows huff less lqf, in {name}, by", f"{narrowing:.2f}")


if __name__ == "__main__":
    # The disk comes first, since a child inherits the peak memory of its parent.
    for part in sys.argv[1:] or ["disk", "logging", "workers", "pairing"]:
        globals()[part]()
