"""`sojourn report`."""

from pathlib import Path
from typing import Annotated

import typer

import sim
from scenarios.cli.models.model_options import assignments, literal
from scenarios.cli.models.user_files import find
from scenarios.cli.terminal import AsJson, UnusedSeed, option, show


def report(
    saved: Annotated[list[Path], typer.Argument(metavar="DIR...", help="One or more folders that --out made.")],
    out: Annotated[Path | None, typer.Option(dir_okay=False, show_default="DIR/report.html", help="The page.")] = None,
    views: Annotated[
        str | None, option("A function of the folder that gives further views.", metavar="FILE.py:NAME")
    ] = None,
    minimise: Annotated[str | None, option("The column whose least mean is best.", default="cost")] = None,
    maximise: Annotated[str | None, option("The column whose greatest mean is best.")] = None,
    unit: Annotated[list[str] | None, option("Of time, or of a column: time=min.", metavar="NAME=UNIT")] = None,
    place: Annotated[list[str] | None, option("Its position in the animation.", metavar="NAME=COLUMN,ROW")] = None,
    seed: UnusedSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Make one HTML page, which works offline, from saved results."""
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise sim.InputError(f"{out}: the name of a page must end in .html")
    import analysis

    page = analysis.report(
        saved,
        out,
        views=find(views, "clinic.py:views")[1] if views else (),
        minimise=minimise,
        maximise=maximise,
        units=assignments(unit),
        layout={name: literal(text) for name, text in assignments(place).items()},
    )
    show(as_json, {"report": str(page)}, f"The report is in {page}")
