"""The engineer's tables and the sweep of demand, as views for `sojourn report`."""

import re
from collections.abc import Iterator

import pandas as pd

import analysis
import sim
from analysis import View
from scenarios.cli.elevator import printing
from scenarios.elevator import capacity
from scenarios.elevator.results import service


def engineers_views(folder: sim.Folder) -> list[View]:
    return [*_cars(folder), *_service(folder), *_sweep(folder)]


def _cars(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("summary") or "round_trips" not in (summary := folder.frame("summary")):
        return
    model, table = folder.description.get("model"), {"": [*service.CAR_FIGURES.values(), "saturated"]}
    if isinstance(model, dict):
        cars = model["building"]["cars"]
    elif folder.kind == "run" and (found := re.search(r"\bcars=(\d+)", str(folder.description.get("parameters")))):
        cars = int(found[1])  # `sim.run` saves the building as text
    else:
        return
    for name, rows in summary.groupby("controller", sort=False) if "controller" in summary else [("mean", summary)]:
        figures = [*service.car_figures(rows, cars).values(), service.is_saturated(rows)]
        table[str(name)] = [printing.cell(figure) for figure in figures]
    yield View("Cars", pd.DataFrame(table), "Means for one replication. A round trip starts at the main entrance.")


def _service(folder: sim.Folder) -> Iterator[View]:
    if not (folder.has("events") and folder.has("summary")) or "passengers" not in (summary := folder.frame("summary")):
        return
    if summary["replication"].duplicated().any():  # an experiment, whose settings must not be pooled
        return
    hours = service.hours_within_limit(summary["passengers"])
    wanted = {"replication": summary["replication"][:hours], "event": ["arrive", "board", "alight"]}
    passengers = service.passenger_table(folder.frame("events", **wanted))  # type: ignore[arg-type]
    tables = printing.service_tables(printing.service_records(passengers))
    note = "In seconds" + (f", over the first {hours:,} hours." if hours < len(summary) else ".")
    for title, (header, *rows) in tables.items():
        yield View(title, pd.DataFrame(rows, columns=header), note)


def _sweep(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("sweep"):
        return
    table, ax = folder.frame("sweep"), analysis.new_axes()
    for column in ("mean_wait", "mean_system_time"):
        ax.plot(table["demand"], table[column], marker="o", label=printing.SWEEP_COLUMNS[column])
    if (limit := capacity.saturation(table)) is not None:
        ax.axvline(limit, color="grey", linestyle=":", label="saturated")
    ax.set(xlabel="demand (% of the population in five minutes)", ylabel="seconds", xlim=(0, None), ylim=(0, None))
    ax.legend(frameon=False)
    header, *rows = printing.sweep_table(table)
    yield View("Waits against demand", ax, printing.sweep_note(table))
    yield View("Demand", pd.DataFrame(rows, columns=header))
