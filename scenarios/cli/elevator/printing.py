"""Results as the command line prints them."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import sim
from scenarios.cli.terminal import print_table
from scenarios.elevator import capacity, study
from scenarios.elevator.building.building import Building
from scenarios.elevator.results import service

if TYPE_CHECKING:
    import pandas as pd

HEADER = ["controller", "passengers", "wait (s)", "squared (s²)", "in system (s)", "over 60 s (%)"]
SATURATED = "saturated: the queues outgrow the cars, so the waits depend on how long the traffic lasts"
SWEEP_COLUMNS = {
    "demand": "demand (%)",
    "carried": "carried (%)",
    "mean_wait": "wait (s)",
    "mean_system_time": "in system (s)",
    "percent_over_60": "over 60 s (%)",
    "interval": "interval (s)",
    "car_load_percent": "load (%)",
    "saturated": "saturated",
}
SERVICE_HEADER = [
    "passengers",
    "wait",
    "p50",
    "p90",
    "p99",
    "over 60 s (%)",
    "trip",
    "trip p50",
    "trip p90",
    "trip p99",
]


def result(runs: sim.Runs) -> dict[str, Any]:
    return study.figures(runs) | {"saturated": study.is_saturated(runs)}


def details(events: pd.DataFrame, runs: sim.Runs, building: Building, engine: str) -> dict[str, Any]:
    return service_records(service.passenger_table(events)) | {
        "cars": service.car_figures(runs.columns, building.cars),
        "handling_capacity": capacity.handling_capacity(building, engine=engine),
    }


def service_records(passengers: pd.DataFrame) -> dict[str, Any]:
    tables = service.percentiles, service.by_floor, service.by_period
    return {table.__name__: records(table(passengers)) for table in tables}


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for NaN, as JSON needs."""
    return list(json.loads(table.to_json(orient="records", double_precision=15)))


def print_result(controller: str, figures: dict[str, Any]) -> None:
    row = [controller, cell(figures["passengers"]), *(cell(figures[name], 2) for name in study.FIGURES)]
    print_table(HEADER, [row], f"The group is {SATURATED}." if figures["saturated"] else "")


def service_tables(found: dict[str, Any]) -> dict[str, list[list[str]]]:
    """Each as text, with its header first."""

    def table(header: list[str], rows: list[dict[str, Any]], label: Callable[[Any], str]) -> list[list[str]]:
        return [header, *([label(first), *map(cell, rest)] for first, *rest in map(dict.values, rows))]

    levels = ["seconds", *list(found["percentiles"][0])[1:]]
    return {
        "Percentiles": table(levels, found["percentiles"], lambda name: name.replace("_", " ")),
        "By floor": table(["from floor", *SERVICE_HEADER], found["by_floor"], str),
        "By period": table(["from time", *SERVICE_HEADER], found["by_period"], clock),
    }


def print_details(found: dict[str, Any]) -> None:
    cars = [["cars", "mean"], *([service.CAR_FIGURES[name], cell(value)] for name, value in found["cars"].items())]
    for header, *rows in [*service_tables(found).values(), cars]:
        print()
        print_table(header, rows)
    print(
        "\nUp-peak handling capacity: {passengers:.0f} people in five minutes, or {percent:.1f}% of the population, "
        "with a round trip of {round_trip_time:.1f} s and an interval of {interval:.1f} s.".format(
            **found["handling_capacity"]
        )
    )


def sweep_table(table: pd.DataFrame) -> list[list[str]]:
    rows = [[f"{row['demand']:g}", *(cell(row[name]) for name in list(SWEEP_COLUMNS)[1:])] for row in records(table)]
    return [list(SWEEP_COLUMNS.values()), *rows]


def sweep_note(table: pd.DataFrame) -> str:
    limit = capacity.saturation(table)
    verdict = (
        "The group is not saturated at any of these." if limit is None else f"The group is saturated at {limit:g}%."
    )
    return f"Demand is the share of the population who come in the busiest five minutes. {verdict}"


def clock(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours}:{minutes:02}"


def cell(value: Any, digits: int = 1) -> str:
    if isinstance(value, bool | str):
        return {True: "yes", False: "no"}.get(value, value)  # type: ignore[arg-type]
    if value is None or math.isnan(value):
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.{digits}f}"
