"""The pages of an optimisation, a sensitivity study, a fitted distribution and a profile of arrivals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.inputs.arrival_rates import ArrivalRates, clock_text
from analysis.inputs.fitting import Fits
from analysis.plots.designs import plot_designs, plot_profile, plot_search
from analysis.plots.drawing import label_of, number_text
from analysis.plots.inputs import plot_arrival_rates, plot_fit
from analysis.plots.studies import MOST_INPUTS, plot_sensitivity
from analysis.reports.subject import Subject
from analysis.reports.views import Answer, View
from analysis.reports.wording import REAL, amount, counted, heading, listing, p_clause, p_text, spoken, unit_of
from analysis.stats.comparing import paired
from analysis.stats.estimates import by_replication

MOST_AXES = 8
CLEAR_LEAD = 6  # in the Bayesian information criterion, which is strong evidence (Kass & Raftery, 1995)


def study_views(subject: Subject) -> list[View]:
    """None for any other folder, such as a user's own that happens to have one of these kinds."""
    pages = {
        ("optimisation", "designs"): _optimisation,
        ("sensitivity", "table"): _sensitivity,
        ("fit", "fits"): _fit,
        ("arrivals", "rates"): _arrivals,
    }
    folder = subject.folder
    return next((list(page(subject)) for (kind, x), page in pages.items() if folder.kind == kind and folder.has(x)), [])


def _optimisation(subject: Subject) -> Iterator[View]:
    result, units = sim.Optimisation.read(subject.folder.path), subject.units
    designs, factors = result.designs, result.factors
    columns = {f"{name}_logged" if name in factors else name: name for name in (result.objective, *result.limits)}
    objective = next(iter(columns))
    recommendation, stop, cautions = result.verdict().partition("fresh replications.")
    yield Answer(f"{recommendation}{stop} {_lead(result, unit_of(result.objective, units))}".strip() + cautions)
    yield View("The best design", pd.DataFrame(result.best.items(), columns=["parameter", "value"]))
    figures = {heading(name, units): value for name, value in result.intervals.items() if name != "finished"}
    note = f"Means with 95% intervals, over {counted(result.facts['confirmations'], 'fresh replication')}."
    yield View("Its results", pd.DataFrame(figures.items(), columns=["measure", "mean"]), note)
    for column, name in list(columns.items())[1:]:
        ax = plot_designs(designs, column, objective, limits=result.limits[name])
        yield View(
            f"{spoken(result.objective)} against {spoken(name)}", ax, "A point for each design. The line is the limit."
        )
    if len(result.history) > 1:
        ax = plot_search(result.history, objective, result.replications)
        yield View("The search", ax, "The design that led at each stage, by its final estimate, with a 95% interval.")
    varied = [name for name in factors if designs[name].nunique() > 1]
    for name, parts in _lists(result).items():
        if all(designs[part].dtype.kind in "if" for part in parts):
            yield View(
                f"The best {name}", plot_profile(designs, parts, name), "With any that could not be told from it."
            )
            varied = [factor for factor in varied if factor not in parts]
    varied = [name for name in varied if name != result.objective or result.is_measured]
    for name in varied[:MOST_AXES]:
        note = "A point for each design" + ", in which the other parameters vary too" * (len(factors) > 1) + "."
        yield View(f"{spoken(result.objective)} against {name}", plot_designs(designs, name, objective), note)
    means: dict[str, Any] = {heading(x, units): _intervals(designs, x) for x in list(columns)[not result.is_measured :]}
    table = designs[[*factors, "status"]].assign(**means).join(designs[["difference", "replications", "confirmed"]])
    note = "From the best down, with 95% intervals. The difference is from the best, on the same random numbers."
    note += f" There is no room to draw {listing(varied[MOST_AXES:])}." * (len(varied) > MOST_AXES)
    yield View("Designs", table.set_index(factors), note)


def _lead(result: sim.Optimisation, unit: str) -> str:
    rivals = result.designs[result.designs["status"].isin(["tied", "worse"])].dropna(subset="difference")
    if not result.feasible or not result.is_measured or not len(rivals):
        return ""
    second, column = rivals.head(1), result.designs.columns[len(result.factors) + 1]
    sums = [by_replication(result.summary.merge(x[result.factors]), column, None) for x in (second, result.designs[:1])]
    gap, values = paired(sums[0], sums[1], 0.95), second.to_dict("records")[0]
    lists = {name: [values[part] for part in parts] for name, parts in _lists(result).items()}
    name = label_of({name: lists.get(name, values.get(name)) for name in result.best})
    size, is_real = amount(sim.Interval(abs(gap["difference"]), gap["half_width"]), unit), gap["p_value"] < REAL
    test = f" ({p_clause(gap['p_value'])}, paired over {counted(gap['pairs'], 'replication')})" * (gap["pairs"] > 1)
    if not gap["difference"]:
        return f"The runner-up, {name}, has the same {spoken(result.objective)}."
    if (gap["difference"] < 0) == result.facts["maximise"]:
        verdict = "and that lead is real" if is_real else "but that lead may be chance"
        return f"It leads the runner-up, {name}, by {size}, {verdict}{test}."
    doubt = "it is not sure to meet the limits" if result.limits and is_real else f"that may be chance{test}"
    return f"The runner-up, {name}, did better by {size}, but {doubt}."


def _lists(result: sim.Optimisation) -> dict[str, list[str]]:
    """The parameters that are lists, such as the staff in each hour, with the factor for each of their items."""
    found = {
        name: [f"{name}_{place}" for place in range(len(x))] for name, x in result.best.items() if isinstance(x, list)
    }
    return {name: parts for name, parts in found.items() if parts and set(parts) <= set(result.factors)}


def _intervals(table: pd.DataFrame, column: str) -> list[sim.Interval]:
    return list(map(sim.Interval, table[column], table[f"{column}_half_width"]))


def _sensitivity(subject: Subject) -> Iterator[View]:
    result = sim.Sensitivity.read(subject.folder.path)
    table, is_sobol = result.table, result.method == "sobol"
    finding, stop, cost = result.verdict().rpartition(" It took")
    if len(table) > 1 and (figure := table[column := "total" if is_sobol else "swing"].iloc[1]):
        size = f"{figure:.0%}" if is_sobol else amount(figure, unit_of(result.measure, subject.units))
        lead, margin = table[column].iloc[0] - figure, np.hypot(*table[f"{column}_half_width"].iloc[:2])
        finding += f" Next is {table['input'].iloc[1]}, with {size}"
        finding += ", which is clearly less." if lead > margin else ", but the intervals are too wide to rank the two."
    yield Answer(finding + stop + cost)
    about = "Each input moves by itself. The 95% intervals are those of the change from the base, which is the line."
    about = "The share of the variance that each input explains, with 95% intervals." if is_sobol else about
    about += f" The first {MOST_INPUTS} of {len(table):,} inputs are drawn." * (len(table) > MOST_INPUTS)
    yield View("Sobol indices" if is_sobol else "Tornado", plot_sensitivity(result), about)
    means: dict[str, Any] = {name: _intervals(table, name) for name in table.columns if f"{name}_half_width" in table}
    yield View("Inputs", table.assign(**means).drop(columns=[f"{name}_half_width" for name in means]))


def _fit(subject: Subject) -> Iterator[View]:
    fits = Fits.read(subject.folder.path)
    table, lead = fits.table, ""
    if len(table) > 1:
        name, gap = table[["name", "bic"]].iloc[1]
        judgement = "a clear lead" if gap >= CLEAR_LEAD else "too little to tell them apart"
        lead = f" It leads the runner-up, {name}, by {gap:,.1f} in BIC, which is {judgement}."
    yield Answer(fits.verdict() + lead)
    note = "The sample, and the best three fits. The axis leaves out the highest 0.5% of the values."
    yield View("The sample and its fits", plot_fit(fits), note)
    yield View("Quantiles", plot_fit(fits, "quantiles"), "A good fit keeps to the line, in the tail too.")
    shown = table[["name", "bic", "distance", "p_value", "mean", "deviation"]].assign(
        p_value=table["p_value"].map(p_text),
        parameters=[", ".join(f"{name} = {number_text(x)}" for name, x in own.items()) for own in table["parameters"]],
    )
    note = (
        "BIC is the Bayesian information criterion, less that of the best. Distance is the widest gap between the "
        "shares of the sample and the fit. A small p-value says that they differ by more than chance."
    )
    yield View("Fits", shown.rename(columns={"name": "distribution", "bic": "BIC"}), note)


def _arrivals(subject: Subject) -> Iterator[View]:
    rates = ArrivalRates.read(subject.folder.path)
    table = rates.table
    peak = table.iloc[int(np.nanargmax(table["rate"]))]
    busiest = (
        f"The busiest time is {peak['day']} at {clock_text(peak['hour'])}, with {number_text(peak['rate'])} an hour."
    )
    yield Answer(f"{busiest} {rates.verdict()}")
    yield View("Arrival rates", plot_arrival_rates(rates), "With 95% bands.")
    by_day = table.pivot(index="hour", columns="day", values="rate").round(1)
    yield View("Arrivals an hour", by_day.rename(index=clock_text).rename_axis("from"))
