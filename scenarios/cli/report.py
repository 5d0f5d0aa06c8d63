"""`sojourn report`."""

from pathlib import Path
from typing import Annotated

import typer

import sim
from scenarios.cli.terminal import AsJson, Saved, UnusedSeed, option, show
from scenarios.cli.user_files import find


def report(
    saved: Saved,
    out: Annotated[Path | None, typer.Option(dir_okay=False, show_default="DIR/report.html", help="The page.")] = None,
    views: Annotated[
        str | None, option("A function of the folder that gives further views.", metavar="FILE.py:NAME")
    ] = None,
    seed: UnusedSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Make one HTML page, which works offline, from a run, a training or an experiment."""
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise sim.InputError(f"{out}: the name of a page must end in .html")
    from scenarios.reports import write_report

    page = write_report(saved, out, find(views, "clinic.py:views")[1] if views else None)
    show(as_json, {"report": str(page)}, f"The report is in {page}")
