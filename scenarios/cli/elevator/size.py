"""`sojourn elevator size`."""

import re
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.elevator.options import BATCH_HELP, in_batches, numbers_in
from scenarios.cli.terminal import AsJson, Options, option, running, show, with_options
from scenarios.elevator import sizing
from scenarios.elevator.building.building import Building
from scenarios.elevator.results import sizes
from scenarios.elevator.traffic.patterns import LUNCH, UP_PEAK

LIMITS = sizing.LIMITS


def _listed(values: Any) -> str:
    return ",".join(f"{value:g}" for value in values)


@with_options(running)
def size(
    options: Options,
    building: Annotated[Path, option("A TOML file. Its cars, capacity and speed are what is chosen.")],
    controller: Annotated[str, option("A name, or a folder from `train`.")] = "eta",
    up_peak_wait: Annotated[float, option("The longest mean wait, to the doors.")] = LIMITS["up_peak_wait"],
    lunch_wait: Annotated[float, option("The same at lunch.")] = LIMITS["lunch_wait"],
    up_peak_trip: Annotated[float, option("The longest mean time to destination.")] = LIMITS["up_peak_trip"],
    lunch_trip: Annotated[float, option("The same at lunch.")] = LIMITS["lunch_trip"],
    up_peak_demand: Annotated[float, option("Per cent of the population in five minutes.")] = UP_PEAK.demand,
    lunch_demand: Annotated[float, option("The same at lunch.")] = LUNCH.demand,
    batch: Annotated[float, option(BATCH_HELP)] = 1.0,
    cars: Annotated[str, option("The numbers to try, as a range or a list.")] = f"1-{sizing.CARS[-1]}",
    capacities: Annotated[str, option("The sizes to try, in people.")] = _listed(sizing.CAPACITIES),
    speeds: Annotated[str, option("The speeds to try, in m/s.")] = _listed(sizing.SPEEDS),
    seconds: Annotated[float | None, option("Stop by then, even if the choice is not settled.")] = None,
    out: Annotated[Path | None, option("Save the study and its report in this folder.", file_okay=False)] = None,
    as_json: AsJson = False,
) -> None:
    """Find the fewest cars, and their size and speed, that meet the limits in up-peak and at lunch."""
    limits = dict(zip(sizes.MEANINGS, (up_peak_wait, lunch_wait, up_peak_trip, lunch_trip), strict=True))
    ends = re.fullmatch(r"\s*(\d{1,3})\s*-\s*(\d{1,3})\s*", cars)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No design")  # the answer says so
        found = sizing.size(
            Building.read(building, speed=max(numbers_in(speeds))),  # so that the file need not give one
            controller,
            limits=limits,
            up_peak=in_batches(UP_PEAK.scaled(up_peak_demand / UP_PEAK.demand), batch),
            lunch=in_batches(LUNCH.scaled(lunch_demand / LUNCH.demand), batch),
            cars=range(int(ends[1]), int(ends[2]) + 1) if ends else _whole(cars),
            capacities=_whole(capacities),
            speeds=numbers_in(speeds),
            seconds=seconds,
            out=out,
            **options,
        )
    parts: list[Any] = [
        sizes.choice(found),
        sizes.service_table(found),
        f"Means over {found.facts['confirmations']} fresh hours under {controller}, with 95% intervals.",
        *sizes.cautions(found),
    ]
    content = found.best | {"feasible": found.feasible, "settled": found.settled, "limits": limits}
    content |= {name: found.intervals[name].mean for name in limits}
    if out:
        import analysis

        content["report"] = str(analysis.report(out))
        parts.append(f"The report is in {content['report']}.")
    show(as_json, content, *parts)
    if not found.feasible:
        raise typer.Exit(1)


def _whole(text: str) -> list[int]:
    numbers = numbers_in(text)
    if not all(number.is_integer() for number in numbers):
        raise sim.InputError(f"'{text}' must be a list of whole numbers")
    return [int(number) for number in numbers]
