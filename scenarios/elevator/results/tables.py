"""Results under their headings, for the terminal and for reports alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scenarios.elevator.results import means, service
from sim.support.text_tables import cell

if TYPE_CHECKING:
    import pandas as pd

SERVICE_HEADINGS = [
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
SWEEP_HEADINGS = {"demand": "demand (%)", "carried": "carried (%)", **means.ALL_HEADINGS}
SWEEP_HEADINGS |= {"interval": "interval (s)", "car_load_percent": "load (%)", "saturated": "saturated"}


def waits_table(summaries: Mapping[str, means.Summary]) -> list[dict[str, Any]]:
    is_counted = all("wait_to_doors" in summary for summary in summaries.values())  # which earlier releases did not
    headings = means.ALL_HEADINGS if is_counted else means.HEADINGS
    return [
        {"controller": name, "passengers": round(means.tallies(summary, "passengers").sum())}
        | {heading: cell(means.interval(summary, figure), 2) for figure, heading in headings.items()}
        for name, summary in summaries.items()
    ]


def cars_table(summaries: Mapping[str, means.Summary], cars: int) -> list[dict[str, str]]:
    found = {name: means.car_figures(summary, cars) for name, summary in summaries.items()}
    return [
        {"cars": heading} | {name: cell(figures[figure], 1) for name, figures in found.items()}
        for figure, heading in means.CAR_FIGURES.items()
    ]


def service_tables(passengers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    times, floors, periods = (
        service.percentiles(passengers),
        service.by_floor(passengers),
        service.by_period(passengers),
    )
    times["time"], periods["start"] = times["time"].str.replace("_", " "), periods["start"].map(clock)
    tables = {
        "Percentiles": times.rename(columns={"time": "seconds"}),
        "By floor": floors.set_axis(["from floor", *SERVICE_HEADINGS], axis="columns"),
        "By period": periods.set_axis(["from time", *SERVICE_HEADINGS], axis="columns"),
    }
    return {title: table.map(cell, decimals=1) for title, table in tables.items()}


def sweep_table(sweep: pd.DataFrame) -> pd.DataFrame:
    shown = sweep.filter(list(SWEEP_HEADINGS)).drop(columns="mean_squared_wait").map(cell, decimals=1)
    return shown.assign(demand=sweep["demand"]).rename(columns=SWEEP_HEADINGS)


def sweep_note(sweep: pd.DataFrame) -> str:
    limit = saturation(sweep)
    verdict = "not saturated at any of these" if limit is None else f"saturated at {limit:g}%"
    return f"Demand is the share of the population who come in the busiest five minutes. The group is {verdict}."


def saturation(sweep: pd.DataFrame) -> float | None:
    """The least demand of a sweep at which the group is saturated."""
    return float(sweep["demand"][sweep["saturated"]].min()) if sweep["saturated"].any() else None


def clock(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours}:{minutes:02}"
