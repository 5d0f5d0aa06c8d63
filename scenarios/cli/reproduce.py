"""`sojourn reproduce`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.terminal import (
    AsJson,
    Seed,
    option,
    show,
    with_options,
)
from scenarios.training import default_workers

ANT_TABLES = [f"9.{number}" for number in range(1, 10)]
CLAIMS = ["9.12", "ils", "bridges", "tetris", "routes"]
NAMES = f"all, tsp, one of 9.1 to 9.9, {', '.join(CLAIMS)}, numbers, or elevator"
CHOICES = {
    "all": [*ANT_TABLES, *CLAIMS, "numbers", "elevator"],
    "tsp": ANT_TABLES,
    "ants": ANT_TABLES,
    "elevators": ["elevator"],
}


@with_options()
def reproduce(
    name: Annotated[str, typer.Argument(help=f"{NAMES}.")] = "all",
    quick: Annotated[bool, option("A few minutes, with fewer and shorter runs.", "--quick")] = False,
    tsplib: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A folder of TSPLIB files, for the ants.")
    ] = None,
    out: Annotated[Path, option("The same command goes on here.", file_okay=False)] = Path("runs/reproduce"),
    workers: Annotated[
        int | None, option("Processes to use. It changes no result.", default="every core", min=1)
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run the results tables of the papers again, and show ours beside theirs in one HTML page."""
    chosen = CHOICES.get(name.lower(), [name.lower()])
    if not set(chosen) <= set(CHOICES["all"]):
        raise sim.InputError(f"there is no table '{name}'; give {NAMES}")

    import pandas as pd

    import analysis
    from scenarios.reproduce import claims, colonies, elevators, picking
    from scenarios.reproduce.report import side_by_side
    from scenarios.reproduce.tables import Settings

    settings = Settings(
        quick, seed, workers or default_workers(math.inf), out / "work" / f"{'quick' if quick else 'full'}-{seed}"
    )
    ant_tables = [table for table in chosen if table in ANT_TABLES]
    problems, missing = colonies.find_problems(ant_tables, tsplib)
    advice = (
        f"The ants' tables lack {', '.join(missing)}. Get them from {colonies.TSPLIB} and give their folder as --tsplib"
    )
    if missing and not problems and chosen == ant_tables:
        raise sim.InputError(advice)
    if missing:
        typer.echo(advice, err=True)
    tables = [
        *colonies.tables(settings, ant_tables, problems),
        *(claims.CLAIMS[claim](settings) for claim in CLAIMS if claim in chosen),
        *(picking.tables(settings) if "numbers" in chosen else ()),
        *(elevators.tables(settings) if "elevator" in chosen else ()),
    ]
    results = pd.DataFrame([{"table": table.title, **figure._asdict()} for table in tables for figure in table.figures])
    description: dict[str, Any] = {"scenario": "reproduce", "title": "The papers' tables, and ours"}
    description |= {"quick": quick, "seed": seed, "missing": missing}
    description |= {"advice": advice if missing else None, "notes": {table.title: table.note for table in tables}}
    page = analysis.report(sim.save_folder(out, "reproduction", description, results=results).path)
    parts = [part for title, rows in results.groupby("table", sort=False) for part in (title, side_by_side(rows), "")]
    show(as_json, {"report": str(page), "missing": missing, "results": results}, *parts, f"The report is in {page}")
