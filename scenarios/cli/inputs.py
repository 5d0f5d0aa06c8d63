"""`sojourn fit` and `sojourn arrivals`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import analysis
import sim
from analysis.plots.drawing import image_file
from scenarios.cli.terminal import AsJson, Plot, UnusedSeed, option, show, with_options

Records = Annotated[Path, typer.Argument(metavar="FILE.csv", help="A table with a row for each thing that happened.")]
Column = Annotated[str, typer.Argument(metavar="COLUMN", help="Its heading.")]
Out = Annotated[Path | None, option("Save the result in this folder.", file_okay=False)]


@with_options()
def fit(
    file: Records,
    column: Column,
    since: Annotated[str | None, option("Fit the seconds from this column of times to COLUMN.")] = None,
    unfinished: Annotated[
        str | None, option("In these rows the value is only a lower bound.", metavar="COLUMN=TEXT")
    ] = None,
    among: Annotated[str | None, option("SciPy's names of the distributions to try.", metavar="A,B,...")] = None,
    plot: Plot = None,
    out: Out = None,
    seed: UnusedSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Fit distributions to a column, and rank them."""
    marker, equals, mark = (part.strip() for part in (unfinished or "").partition("="))
    if unfinished and not equals:
        raise sim.InputError(f"--unfinished takes a column and its text, as in outcome=answered, not '{unfinished}'")
    wanted = {"times": [column, since]} if since else {"numbers": [column]}
    records = analysis.read_records(file, texts=marker or (), **wanted)  # type: ignore[arg-type]
    if since and records[column].dtype.kind != records[since].dtype.kind:
        raise sim.InputError(f"'{column}' and '{since}' must hold the same kind of time")
    values = (records[column] - records[since]).rename(f"{column} since {since}") if since else records[column]
    if since and (values < values * 0).any():
        raise sim.InputError(f"'{column}' is earlier than '{since}' in {(values < values * 0).sum():,} of the rows")
    marked = records[marker].str.lower() == mark.lower() if marker else None
    if marked is not None and not marked.any():
        raise sim.InputError(f"no row has '{mark}' in the column '{marker}'")
    names = [name.strip() for name in among.split(",")] if among else None
    fits = analysis.fit(values, among=names, unfinished=marked, out=out)
    if plot:
        with image_file(plot, 10, 3.8) as figure:
            left, right = figure.subplots(1, 2)
            analysis.plot_fit(fits, ax=left)
            analysis.plot_fit(fits, "quantiles", ax=right)
    best = {"best": fits.best.name, "parameters": fits.best.parameters}
    show(as_json, best | {"verdict": fits.verdict(), "fits": fits.table}, str(fits))


@with_options()
def arrivals(
    file: Records,
    column: Column,
    period: Annotated[str, option("The length of each period, such as 15min.")] = "1h",
    cycle: Annotated[Literal["week", "day"], option("With day, all weekdays are pooled.")] = "week",
    plot: Plot = None,
    out: Out = None,
    seed: UnusedSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Estimate the rate of arrivals through the week, from a column of timestamps."""
    times = analysis.read_records(file, times=column, local=True)[column]
    rates = analysis.arrival_rates(times, period=period, cycle=cycle, out=out)
    if plot:
        with image_file(plot, 7, 4) as figure:
            analysis.plot_arrival_rates(rates, ax=figure.subplots())
    show(as_json, {"verdict": rates.verdict(), "closed": rates.closed, "rates": rates.table}, str(rates))
