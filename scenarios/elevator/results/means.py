"""The figures that a run's tallies give: the waits that the papers report, and the work of the cars."""

import math
from typing import Any

import numpy as np

import sim

Summary = Any  # a frame, or the `columns` of some runs

# Each figure, the tally that it is the mean of, and its factor.
FIGURES = {
    "mean_wait": ("wait", 1),
    "mean_squared_wait": ("squared_wait", 1),
    "mean_system_time": ("system_time", 1),
    "percent_over_60": ("long_waits", 100),
    "mean_wait_to_doors": ("wait_to_doors", 1),
}
# The papers' measures, in which a wait ends when the person starts to board.
HEADINGS = {
    "mean_wait": "wait (s)",
    "mean_squared_wait": "squared wait (s²)",
    "mean_system_time": "in system (s)",
    "percent_over_60": "over 60 s (%)",
}
ALL_HEADINGS = HEADINGS | {"mean_wait_to_doors": "wait to doors (s)"}
WAITS_NOTE = "A wait ends when the person starts to board, and a wait to doors when the doors begin to open."
CAR_FIGURES = {
    "round_trip_time": "round-trip time (s)",
    "interval": "interval (s)",
    "car_load": "car load (people)",
    "car_load_percent": "car load (% of capacity)",
    "stops": "stops, each car",
    "distance": "distance, each car (km)",
    "most_waiting": "most people waiting at once",
}


def figures(runs: sim.Runs) -> dict[str, Any]:
    """Means over all passengers, in seconds. They are None if there were no passengers."""
    means = {name: _ratio(runs.columns, tally, "passengers", factor) for name, (tally, factor) in FIGURES.items()}
    return {"passengers": round(sum(tallies(runs.columns, "passengers")))} | means


def interval(summary: Summary, figure: str) -> sim.Interval:
    tally, factor = FIGURES[figure]
    return sim.mean_interval(factor * tallies(summary, tally), tallies(summary, "passengers"))


def is_saturated(runs: sim.Runs) -> bool:
    """Whether, in at least half the hours, the queues grew well past what all the cars can hold."""
    return mostly_saturated(runs.columns)


def mostly_saturated(summary: Summary) -> bool:
    return bool(np.mean(summary["saturated"]) >= 0.5)


def car_figures(summary: Summary, cars: int) -> dict[str, float | None]:
    """Means for one replication, from the columns of a run's summary. `CAR_FIGURES` says what they are.

    A round trip is from one departure from the main entrance to the car's next. Its load is the most that the car
    holds on the way. The interval is between cars that serve the same floors.
    """
    intervals, factor = ("intervals", 1.0) if "intervals" in summary else ("round_trip_time", 1 / cars)  # old runs
    return {
        "round_trip_time": _ratio(summary, "round_trip_time", "round_trips"),
        "interval": _ratio(summary, intervals, "round_trips", factor),
        "car_load": _ratio(summary, "round_trip_load", "round_trips"),
        "car_load_percent": _ratio(summary, "round_trip_fill", "round_trips", 100),
        "stops": _ratio(summary, "stops", "finished", 1 / cars),
        "distance": _ratio(summary, "distance", "finished", 1 / 1000 / cars),
        "most_waiting": _ratio(summary, "most_waiting", "finished"),
    }


def tallies(summary: Summary, name: str) -> np.ndarray:
    """A run with no passengers has no column for them."""
    return np.asarray(summary.get(name, np.zeros(len(summary["replication"]))))


def _ratio(summary: Summary, tally: str, count: str, factor: float = 1.0) -> float | None:
    total = math.fsum(tallies(summary, count))
    return factor * math.fsum(tallies(summary, tally)) / total if total else None
