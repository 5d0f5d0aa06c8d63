"""Results as the command line prints them."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any

import sim
from scenarios.elevator import capacity, service, study
from scenarios.elevator.building import Building
from scenarios.terminal import print_table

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
SERVICE_HEADER = ["passengers", "wait", "p50", "p90", "p99", "over 60 s (%)", "to destination", "p50", "p90", "p99"]


def result(runs: sim.Runs) -> dict[str, Any]:
    return study.figures(runs) | {"saturated": study.is_saturated(runs)}


def details(events: pd.DataFrame, runs: sim.Runs, building: Building, engine: str) -> dict[str, Any]:
    passengers = service.passenger_table(events)
    tables = {table.__name__: table(passengers) for table in (service.percentiles, service.by_floor, service.by_period)}
    return {name: records(table) for name, table in tables.items()} | {
        "cars": service.car_figures(runs.columns, building.cars),
        "handling_capacity": capacity.handling_capacity(building, engine=engine),
    }


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for NaN, as JSON needs."""
    return list(json.loads(table.to_json(orient="records", double_precision=15)))


def print_result(controller: str, figures: dict[str, Any]) -> None:
    row = [controller, cell(figures["passengers"]), *(cell(figures[name], 2) for name in study.FIGURES)]
    print_table(HEADER, [row], f"The group is {SATURATED}." if figures["saturated"] else "")


def print_details(found: dict[str, Any]) -> None:
    def show(header: list[str], rows: list[list[Any]]) -> None:
        print()
        print_table(header, [[cell(value) for value in row] for row in rows])

    percentiles = [[row["time"].replace("_", " "), *list(row.values())[1:]] for row in found["percentiles"]]
    show(["seconds", *list(found["percentiles"][0])[1:]], percentiles)
    show(["from floor", *SERVICE_HEADER], [list(row.values()) for row in found["by_floor"]])
    show(["from time", *SERVICE_HEADER], [[clock(row["start"]), *list(row.values())[1:]] for row in found["by_period"]])
    show(["cars", "mean"], [[service.CAR_FIGURES[name], value] for name, value in found["cars"].items()])
    print(
        "\nUp-peak handling capacity: {passengers:.0f} people in five minutes, or {percent:.1f}% of the population, "
        "with a round trip of {round_trip_time:.1f} s and an interval of {interval:.1f} s.".format(
            **found["handling_capacity"]
        )
    )


def print_sweep(table: pd.DataFrame) -> None:
    limit = capacity.saturation(table)
    verdict = "It is not saturated at any of these." if limit is None else f"The group is saturated at {limit:g}%."
    rows = [[f"{row['demand']:g}", *(cell(row[name]) for name in list(SWEEP_COLUMNS)[1:])] for row in records(table)]
    note = f"Demand is the share of the population who come in the busiest five minutes. {verdict}"
    print_table(list(SWEEP_COLUMNS.values()), rows, note)


def clock(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours}:{minutes:02}"


def cell(value: Any, digits: int = 1) -> str:
    if isinstance(value, bool | str):
        return {True: "yes", False: "no"}.get(value, value)  # type: ignore[arg-type]
    if value is None or math.isnan(value):
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.{digits}f}"
