"""`sojourn export`."""

from pathlib import Path
from typing import Annotated

import typer

import sim
from scenarios.cli.terminal import AsJson, Saved, UnusedSeed, option, show


def export(
    saved: Saved,
    out: Annotated[Path, typer.Argument(metavar="FILE.csv", dir_okay=False, help="The file to write.")],
    frame: Annotated[str, option("Which table: summary, events, decisions, curve ...")] = "summary",
    seed: UnusedSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Write one of a folder's tables as CSV, in which no text can act as a spreadsheet formula."""
    if out.suffix.lower() != ".csv":
        raise sim.InputError(f"{out}: the name of the file must end in .csv")
    sim.write_csv(sim.read_folder(saved).batches(frame), out)
    show(as_json, {"file": str(out)}, f"The {frame} table is in {out}")
