"""The views that any folder's summary, learning curve and settings give."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.plots.charts import plot_comparison, plot_curve, plot_distribution, plot_sweep
from analysis.reports.logs import log_views
from analysis.reports.views import View
from analysis.stats.columns import tidy
from analysis.stats.comparing import differences
from analysis.stats.estimates import intervals, measures_of
from analysis.stats.grouping import groups_of

MOST_PLOTTED, MOST_BARS, MOST_LINES, MOST_CELLS = 3, 24, 10, 300


def standard_views(folder: sim.Folder, *, pictures: bool) -> Iterator[View]:
    if folder.has("failures") and len(failures := folder.frame("failures")):
        note = "These raised an error, and are left out of every figure, which may bias it."
        yield View("Failed replications", failures.drop(columns="traceback"), note)
    if folder.description.get("precise") is False:
        yield View("Precision not reached", None, "Some intervals are missing, or wider than was asked for.")
    if pictures and folder.has("curve") and {"episode", "discounted_cost"} <= set(curve := folder.frame("curve")):
        yield View(
            "Learning", plot_curve(curve), "A running mean with its 95% band. It includes the cost of exploring."
        )
    if folder.has("summary") and "replication" in (summary := tidy(folder.frame("summary"))):
        yield from _summary_views(summary, folder.description.get("measure"), pictures)
    yield from log_views(folder, pictures)


def settings_view(folder: sim.Folder) -> View:
    shown = {
        name: value
        for name, value in folder.description.items()
        if name not in ("format", "version", "frames", "title", "notes")
    }
    rows = [(name, str(value)) for name, value in _flat(shown) if value is not None]
    return View("Settings", pd.DataFrame(rows, columns=["setting", "value"]))


def means_table(summary: pd.DataFrame, measures: list[str] | None = None) -> pd.DataFrame:
    """Means with their intervals as text: a row for each combination of an experiment, or for each measure of a run."""
    table, factors = intervals(summary, measures), groups_of(tidy(summary), None, *measures or ())
    cells = [
        f"{sim.Interval(mean, half_width)}" + f" ({missing:,} missing)" * bool(missing)
        for mean, half_width, missing in table[["mean", "half_width", "missing"]].itertuples(index=False)
    ]
    if not factors:
        return pd.DataFrame({"measure": table["measure"], "mean": cells})
    names = list(table["measure"].unique())
    rows = table.iloc[:: len(names), : len(factors)].set_axis(factors, axis="columns").reset_index(drop=True)
    return rows.assign(**{name: cells[place :: len(names)] for place, name in enumerate(names)})


def differences_table(table: pd.DataFrame) -> pd.DataFrame:
    """What `differences` gave, for reading."""
    table = tidy(table)
    pairs = zip(table["difference"], table["half_width"], strict=True)
    shown = table.assign(difference=[str(sim.Interval(*pair)) for pair in pairs]).drop(
        columns=["half_width", "low", "high"]
    )
    shown = shown.round({"percent": 2, "narrowing": 2})
    shown["p_value"] = ["<0.001" if p < 0.001 else "" if pd.isna(p) else f"{p:.3f}" for p in table["p_value"]]
    return shown if table["unpaired"].any() else shown.drop(columns="unpaired")


def _summary_views(summary: pd.DataFrame, foremost: str | None, pictures: bool) -> Iterator[View]:
    factors, count = groups_of(summary, None), summary["replication"].nunique()
    if {"cost", "discounted_cost"} <= set(summary) and np.allclose(summary["cost"], summary["discounted_cost"], atol=0):
        summary = summary.drop(columns="discounted_cost")
    varying = [name for name in measures_of(summary) if summary[name].nunique() > 1]
    note = (
        f"Means over {count:,} replications, with 95% intervals." if count > 1 else "One replication, so no intervals."
    )
    cells = summary.groupby(factors, observed=True, sort=False).ngroup() if factors else pd.Series([0])
    if cells.max() >= MOST_CELLS:
        note += f" These are the first {MOST_CELLS} of {cells.max() + 1:,} combinations."
    first = summary[cells < MOST_CELLS] if factors else summary
    yield View("Summary", means_table(first, (factors and varying) or None), note)
    if not pictures:
        return
    plotted = sorted(varying, key=lambda name: (name != foremost, name in ("time", "finished")))[:MOST_PLOTTED]
    if plotted and count > 1 and 0 < cells.max() < MOST_CELLS:
        yield from _differences_views(summary, factors, plotted[0])
    for name in plotted:
        yield from _measure_views(summary, factors, name, cells.max() + 1)


def _differences_views(summary: pd.DataFrame, factors: list[str], measure: str) -> Iterator[View]:
    between = next(name for name in factors if summary[name].nunique() > 1)
    baseline, others = summary[between].iloc[0], [name for name in factors if name != between]
    if (
        others
        and summary.groupby(others, observed=True)[between].transform("nunique")[summary[between] == baseline].max() < 2
    ):
        return  # a list of points, in which no two differ in that alone
    table = differences(summary, measure, between=between, baseline=baseline)
    note = (
        f"Each {between} less {baseline}, replication by replication. The intervals all hold together with 95% "
        "confidence. Narrowing is how many times wider they would be without pairing."
    )
    yield View(f"Differences in {measure}", differences_table(table), note)
    if len(table) <= MOST_BARS:
        yield View(f"Differences in {measure}, drawn", plot_comparison(table))


def _measure_views(summary: pd.DataFrame, factors: list[str], measure: str, cells: int) -> Iterator[View]:
    swept = [name for name in factors if summary[name].dtype.kind in "if" and summary[name].nunique() > 1]
    swept = [name for name in swept if cells / summary[name].nunique() <= MOST_LINES]
    if swept:
        x = max(swept, key=lambda name: summary[name].nunique())
        yield View(f"{measure} against {x}", plot_sweep(summary, x, measure), "Means with 95% intervals.")
    elif 1 < cells <= MOST_BARS:
        yield View(measure, plot_comparison(intervals(summary, measure)), "Means with 95% intervals.")
    elif cells == 1 and len(summary) >= 10:
        yield View(f"{measure}, by replication", plot_distribution(summary, measure))


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name} / ")
        else:
            yield f"{prefix}{name}", ", ".join(map(str, value)) if isinstance(value, list) else value
