"""`sojourn export`."""

from pathlib import Path
from typing import Annotated

import typer

import sim
from scenarios.cli.terminal import AsJson, Saved, UnusedSeed, print_json


def export(
    saved: Saved,
    out: Annotated[Path, typer.Argument(metavar="FILE.csv", dir_okay=False, help="The file to write.")],
    frame: Annotated[str, typer.Option(help="Which table: summary, events, decisions, curve ...")] = "summary",
    seed: UnusedSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Write one of a folder's tables as CSV, in which no text can act as a spreadsheet formula."""
    if out.suffix.lower() != ".csv":
        raise sim.InputError(f"{out}: the name of the file must end in .csv")
    sim.write_csv(sim.read_folder(saved).batches(frame), out)
    if as_json:
        print_json({"file": str(out)})
    else:
        print(f"The {frame} table is in {out}")
