"""The views of a folder's summary and settings."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.plots.charts import plot_comparison, plot_distribution, plot_sweep
from analysis.plots.heat_maps import plot_heat_map
from analysis.reports.ranking import NOTE as RANKING_NOTE
from analysis.reports.sections import MOST_ROWS
from analysis.reports.subject import Subject
from analysis.reports.views import View
from analysis.reports.wording import amount, counted, heading, listing, p_text, spoken, text_of, unit_of
from analysis.stats.columns import tidy
from analysis.stats.comparing import differences
from analysis.stats.estimates import intervals, measures_of
from analysis.stats.grouping import grouped, groups_of
from sim.model.monitors import COLUMN_ENDINGS

MOST_PLOTTED, MOST_BARS, MOST_LINES, MOST_MAPS, MOST_CELLS = 3, 24, 10, 6, 300
MOST_TURNED = 6  # so few combinations get a column each, if the measures are many
NOT_SETTINGS = ("format", "version", "frames", "checksums", "title", "notes", "best", "ties", "intervals")


def summary_answer(subject: Subject) -> str:
    summary, units = subject.summary, subject.units
    if subject.ranking:
        return f"{subject.ranking.sentences()} {_by_setting(subject)}".strip()
    if subject.varying:
        return "All the combinations gave the same summary, so none is better than another."
    if not len(summary):
        return ""
    is_of_one_length = "time" in summary and summary["time"].nunique() == 1
    length = f" of {amount(summary['time'].iloc[0], unit_of('time', units))}" if is_of_one_length else ""
    said = [f"The run has {counted(len(summary), 'replication')}{length}."]
    named = [str(name) for name in summary if name not in ("replication", "time", "finished", *subject.factors)]
    named = subject.measures or [name for name in named if summary[name].dtype.kind in "if" and summary[name].any()]
    means = {row["measure"]: sim.Interval(row["mean"], row["half_width"]) for row in _rows(summary, named)}
    is_foremost = bool(named) and (bool(subject.minimise or subject.maximise) or not named[0].endswith(COLUMN_ENDINGS))
    if is_foremost or (named and not any(name.endswith("_mean_wait") and means[name].mean > 0 for name in named)):
        mean = "mean " * (len(summary) > 1 and "mean" not in named[0])
        value = amount(means[named[0]], unit_of(named[0], units))
        said = [f"The {mean}{spoken(named[0])} is {value}, over {counted(len(summary), 'replication')}{length}."]
    if waits := [name for name in named if name.endswith("_mean_wait") and means[name].mean > 0]:
        worst = max(waits, key=lambda name: means[name].mean)
        place, wait = worst.removesuffix("_mean_wait"), amount(means[worst], unit_of(worst, units))
        busy = float(summary[f"{place}_utilisation"].mean()) if f"{place}_utilisation" in summary else math.nan
        where = f"The longest mean wait, {wait}, is for" if len(waits) > 1 else f"The mean wait is {wait} for"
        sentence = f"{where} {place}" + f", at a utilisation of {busy:.0%}" * (busy >= 0) + "."
        said.insert(int(is_foremost), sentence)
    return " ".join(said)


def _by_setting(subject: Subject) -> str:
    """A parameter may be a scenario and no choice, and then the question is which policy wins in each."""
    others, summary = [name for name in subject.varying if name != "policy"], subject.summary
    if not subject.ranking or not subject.ranking.is_goal or not others or "policy" not in subject.varying:
        return ""
    values = summary.groupby([*others, "replication", "policy"], observed=True)[subject.measures[0]].mean()
    means = values.unstack().dropna().groupby(others, observed=True).mean()  # over the replications that all have
    leads = (means := means * subject.ranking.sign).eq(means.min(axis="columns"), axis="index")
    wins = leads[leads.sum(axis="columns") == 1].sum()
    if len(means) < 2 or not wins.any():
        return ""
    winner = subject.names(pd.DataFrame({"policy": [wins.idxmax()]}))[0]
    return (
        f"Of the policies, “{winner}” is ahead in {wins.max():,} of the {len(means):,} settings of {listing(others)}."
    )


def caveats(folder: sim.Folder) -> str:
    """What a reader of the answer must be told with it."""
    said = ["Some intervals are wider than was asked for."] * (folder.description.get("precise") is False)
    if isinstance(warm_up := folder.description.get("warm_up"), float | int) and warm_up and folder.has("summary"):
        said += [f"The means leave out a warm-up of {text_of(warm_up)}."]
    if folder.kind == "experiment" and folder.has("failures") and (count := len(folder.frame("failures"))):
        said += [f"{counted(count, 'replication')} failed, which may bias these figures."]
    return " ".join(said)


def failure_views(folder: sim.Folder) -> Iterator[View]:
    if folder.has("failures") and len(failures := folder.frame("failures")):
        note = "These raised an error, and are left out of every figure, which may bias it."
        yield View("Failed replications", failures.drop(columns="traceback", errors="ignore"), note)


def summary_views(subject: Subject, pictures: bool) -> Iterator[View]:
    summary, factors, ranking = subject.summary, subject.factors, subject.ranking
    if not len(summary):
        return
    if pictures and ranking:
        yield View("Ranking", ranking.table(", ".join(subject.varying)), RANKING_NOTE)
    plotted = subject.measures[:MOST_PLOTTED] if pictures else []
    for name in plotted:
        yield from _measure_views(subject, name)
    yield _summary_view(subject, plotted)
    if plotted and ranking and summary["replication"].nunique() > 1 and len(ranking.names) <= MOST_ROWS:
        yield from _differences_views(summary, factors, plotted[0])


def settings_view(folder: sim.Folder) -> View:
    shown = {name: value for name, value in folder.description.items() if name not in NOT_SETTINGS}
    rows = [(name, re.sub(r"(?<![\w./])inf(?![\w./])", "∞", str(x))) for name, x in _flat(shown) if x not in (None, "")]
    rows = [(name, re.sub(r"(?<![\w./])nan(?![\w./])", text_of(None), text)) for name, text in rows]
    return View("Settings", pd.DataFrame(rows, columns=["setting", "value"]))


def means_table(summary: pd.DataFrame, measures: list[str] | None = None) -> pd.DataFrame:
    """Means with their intervals as text: a row for each combination of an experiment, or for each measure of a run."""
    table, factors = intervals(summary, measures), groups_of(tidy(summary), None, *measures or ())
    cells = [
        text_of(sim.Interval(mean, half_width)) + f" ({missing:,} missing)" * bool(missing and mean == mean)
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
    shown = table.assign(difference=[text_of(sim.Interval(*pair)) for pair in pairs]).drop(
        columns=["half_width", "low", "high"]
    )
    shown = shown.round({"percent": 2, "narrowing": 2})
    shown["p_value"] = list(map(p_text, table["p_value"]))
    return shown if table["unpaired"].any() else shown.drop(columns="unpaired")


def _rows(summary: pd.DataFrame, measures: list[str]) -> list[Any]:
    return intervals(summary, measures, by=[]).to_dict("records") if measures else []


def _summary_view(subject: Subject, plotted: list[str]) -> View:
    summary, factors, names = subject.summary, subject.factors, subject.names(subject.summary)
    counts = pd.Series(names).value_counts(sort=False)
    least, most = counts.min(), counts.max()
    note = f"Means over {f'{least:,} to ' * int(least < most)}{counted(most, 'replication')}, with 95% intervals."
    note = note if most > 1 else "One replication, so no intervals."
    if not factors:
        table = means_table(summary)
        return View("Summary", table.assign(measure=[heading(name, subject.units) for name in table["measure"]]), note)
    if len(counts) > MOST_CELLS:
        kept = subject.ranking.names if subject.ranking else counts.index
        summary = summary[pd.Index(names).isin(kept[:MOST_CELLS])]
        note += f" These are the first {MOST_CELLS} of {len(counts):,} combinations in the ranking."
    table = means_table(summary, list(dict.fromkeys([*subject.measures, *measures_of(summary, factors)])))
    if least < most:
        table.insert(len(factors), "replications", counts[subject.names(table)].to_numpy(), allow_duplicates=True)
    note += f" Only the first {len(plotted)} measures are drawn." * (0 < len(plotted) < len(subject.measures))
    labels, table = subject.names(table), table.set_index(factors).rename(columns=lambda x: heading(x, subject.units))
    is_turned = len(table) <= MOST_TURNED < table.shape[1] / 2
    return View(
        "Summary",
        table.set_axis(table.index if len(factors) == 1 and "policy" in factors else labels).T.rename_axis("measure")
        if is_turned
        else table,
        note,
    )


def _differences_views(summary: pd.DataFrame, factors: list[str], measure: str) -> Iterator[View]:
    between = next(name for name in factors if summary[name].nunique() > 1)
    baseline, others = summary[between].iloc[0], [name for name in factors if name != between]
    rivals = summary.groupby(others, observed=True)[between].transform("nunique") if others else None
    if rivals is not None and rivals[summary[between] == baseline].max() < 2:
        return  # a list of points, in which no two differ in that alone
    table = differences(summary, measure, between=between, baseline=baseline)
    note = (
        f"Each {between} less {baseline}, replication by replication. The intervals all hold together with 95% "
        "confidence. Narrowing is how many times wider they would be without pairing."
    )
    shown = differences_table(table).set_index([name for name in table if name in factors])
    yield View(f"Differences in {spoken(measure)}", shown, note)
    if len(table) <= MOST_BARS:
        yield View(f"Differences in {spoken(measure)}, drawn", plot_comparison(table))


def _measure_views(subject: Subject, measure: str) -> Iterator[View]:
    summary, title = subject.summary, spoken(measure)
    if not subject.ranking:
        if len(summary) >= 10:
            yield View(f"{title}, by replication", plot_distribution(summary, measure))
        return
    cells, sizes = len(subject.ranking.names), {name: summary[name].nunique(dropna=False) for name in subject.varying}
    by_size = sorted(sizes, key=lambda name: (summary[name].dtype.kind not in "if", -sizes[name]))
    across, swept = by_size[0], summary[by_size[0]].dtype.kind in "if"
    is_grid = len(sizes) > 1 and cells >= sizes[across] * sizes[by_size[1]] / 2
    shown = summary.drop(columns=[name for name in subject.factors if name not in sizes])
    if is_grid and (cells / sizes[across] > MOST_LINES or min(sizes[across], sizes[by_size[1]]) > 4):
        yield from _heat_maps(subject, measure, *by_size)
    elif swept and len(shown.drop_duplicates(by_size[1:] or [across])) <= (MOST_LINES if by_size[1:] else math.inf):
        ax = plot_sweep(shown, across, measure, by=[name for name in sizes if name != across])
        ax.set_ylabel(heading(measure, subject.units), parse_math=False)
        yield View(f"{title} against {across}", ax, "Means with 95% intervals.")
    else:
        means = intervals(summary.assign(_name=subject.names(summary)), measure, by="_name").set_index("_name")
        bars = {x: sim.Interval(*means.loc[x, ["mean", "half_width"]]) for x in subject.ranking.names[:MOST_BARS]}
        note = f" These are the first {MOST_BARS} of {cells:,} in the ranking." * (cells > MOST_BARS)
        ax = plot_comparison(bars, heading(measure, subject.units))
        yield View(title, ax, f"Means with 95% intervals.{note}")


def _heat_maps(subject: Subject, measure: str, x: str, y: str, *others: str) -> Iterator[View]:
    """One for each setting of the other factors, in the order of the ranking, and on one scale."""
    assert subject.ranking
    summary, places = subject.summary, {name: place for place, name in enumerate(subject.ranking.names)}
    names = subject.names(summary)
    means = summary[measure].astype(float).groupby(names).mean()
    limits = (finite.min(), finite.max()) if len(finite := means[np.isfinite(means)]) else None
    panels = list(grouped(summary.iloc[np.argsort([places[name] for name in names], kind="stable")], list(others)))
    most = MOST_MAPS if measure == subject.measures[0] else 2
    note = f" Of {len(panels):,} such maps, the {most} with the leaders are drawn." * (len(panels) > most)
    for labels, rows in panels[:most]:
        title = f"{spoken(measure)} against {x} and {y}" + f": {subject.names(rows[list(others)])[0]}" * bool(labels)
        yield View(title, plot_heat_map(rows, x, y, measure, limits=limits), f"Means.{note}")


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name} / ")
        else:
            yield f"{prefix}{name}", ", ".join(map(str, value)) if isinstance(value, list) else value
