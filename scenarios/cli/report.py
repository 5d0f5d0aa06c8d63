"""`sojourn report` and `sojourn export`: what to do with a saved folder."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import learners
import sim
from scenarios.cli.terminal import AsJson, print_json
from scenarios.cli.user_files import find

if TYPE_CHECKING:
    import analysis

MOST_STATES_MAPPED = 20_000

Saved = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that --out, or out= in Python, made.")]
UnusedSeed = Annotated[int, typer.Option(hidden=True)]  # every command takes one, and these draw nothing


def report(
    saved: Saved,
    out: Annotated[Path | None, typer.Option(dir_okay=False, show_default="DIR/report.html", help="The page.")] = None,
    views: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="A function of the folder that gives further views.")
    ] = None,
    seed: UnusedSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Make one HTML page, which works offline, from a run, a training or an experiment."""
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise sim.InputError(f"{out}: the name of a page must end in .html")
    page = write_report(saved, out, find(views, "clinic.py:views")[1] if views else None)
    if as_json:
        print_json({"report": str(page)})
    else:
        print(f"The report is in {page}")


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


def write_report(saved: Path, out: Path | None = None, views: Callable[[sim.Folder], Any] | None = None) -> Path:
    import analysis

    def all_views(folder: sim.Folder) -> list[analysis.View]:
        own = views(folder) if views else []
        return [*(own if isinstance(own, Iterable) else [own]), *_scenario_views(folder)]

    return analysis.report(saved, out, views=all_views)


def _scenario_views(folder: sim.Folder) -> list[analysis.View]:
    """A folder's description only picks among our own packages: it never names code to run."""
    shipped = {path.parent.name for path in Path(__file__).parents[1].glob("*/report.py")}
    scenario = folder.description.get("scenario")
    if not isinstance(scenario, str) or scenario not in shipped:
        return list(_policy_map(folder))
    return list(importlib.import_module(f"scenarios.{scenario}.report").views(folder))


def _policy_map(folder: sim.Folder) -> Iterator[analysis.View]:
    import analysis

    if folder.description.get("train") and (file := folder.path / "policy.npz").exists():
        policy = learners.load(file)
        sizes = isinstance(policy, sim.TrainedPolicy) and policy.space.states
        if sizes and len(sizes) <= 2 and math.prod(sizes) <= MOST_STATES_MAPPED:
            note = (
                "The action in each state, where all are allowed. It means nothing in a state that training never met."
            )
            yield analysis.View("Policy", analysis.plot_policy(policy), note)
