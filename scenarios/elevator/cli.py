"""`sojourn elevator`."""

import dataclasses
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.elevator import saving, study
from scenarios.elevator.building import Building
from scenarios.elevator.learning import paper_learner
from scenarios.elevator.model import Elevators
from scenarios.elevator.traffic import DownPeak, Trips
from scenarios.terminal import (
    AsJson,
    Engine,
    EngineOption,
    Out,
    Seed,
    Workers,
    print_json,
    print_table,
    progress_bar,
    with_options,
)

app = typer.Typer(help="Train and test controllers for a group of elevator cars.")

Hours = Annotated[int, typer.Option(min=1, help="Simulated hours.")]
CONTROLLER_HELP = "collective, lqf, huff, or a folder from `train`."
HEADER = ["controller", "passengers", "wait (s)", "squared (s²)", "in system (s)", "over 60 s (%)"]


class LearnerName(StrEnum):
    paper = "paper"


class Reinforcement(StrEnum):
    omniscient = "omniscient"
    online = "online"


class Networks(StrEnum):
    shared = "shared"
    per_car = "per-car"


def _option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Building and traffic")


def scenario(
    floors: Annotated[int, _option("The lobby is floor 1.")] = Building.floors,
    cars: Annotated[int, _option("The number of cars.")] = Building.cars,
    capacity: Annotated[int, _option("Passengers in a full car.")] = Building.capacity,
    floor_time: Annotated[float, _option("Seconds to pass a floor.")] = Building.floor_time,
    stop_time: Annotated[float, _option("Seconds for a stop, less the transfers.")] = Building.stop_time,
    turn_time: Annotated[float, _option("Seconds to change direction.")] = Building.turn_time,
    load_time: Annotated[float, _option("Mean seconds for one person to enter or leave.")] = Building.load_time,
    stop_includes_floor: Annotated[bool, _option("Whether the stop time covers the last floor.")] = True,
    up_per_minute: Annotated[float, _option("Passengers from the lobby, on top of the down-peak.")] = 0.0,
    inter_floor: Annotated[float, _option("Trips between upper floors, as a share of those to the lobby.")] = 0.0,
    passengers: Annotated[Path | None, _option("Replay a CSV file with time, origin and destination.")] = None,
) -> Elevators:
    building = Building(floors, cars, capacity, floor_time, stop_time, turn_time, load_time, stop_includes_floor)
    if passengers and (up_per_minute or inter_floor):
        raise sim.InputError("--passengers lists all the traffic, so leave out --up-per-minute and --inter-floor")
    traffic = Trips.read(passengers) if passengers else DownPeak(up_per_minute=up_per_minute, inter_floor=inter_floor)
    return Elevators(building, traffic)


@app.command()
@with_options(scenario)
def train(
    model: Elevators,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the policy and its checkpoint.")],
    hours: Hours = 60_000,
    learner: Annotated[LearnerName, typer.Option(case_sensitive=False, help="How to learn.")] = LearnerName.paper,
    reinforcement: Annotated[
        Reinforcement, typer.Option(case_sensitive=False, help="Online sees only the buttons.")
    ] = Reinforcement.omniscient,
    networks: Annotated[Networks, typer.Option(case_sensitive=False, help="One, or one each.")] = Networks.shared,
    engine: EngineOption = Engine.compiled,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train the cars by Q-learning. Ctrl-C keeps the policy so far, and the same command then goes on."""
    model = dataclasses.replace(model, reinforcement=reinforcement.value)
    cars, started = paper_learner(model.building, shared=networks is Networks.shared), time.perf_counter()
    with progress_bar("training hours", hours) as progress:
        try:
            study.train(model, hours, cars, seed=seed, engine=engine.value, out=out, progress=progress)
        except sim.Interrupted:
            typer.echo(f"Stopped. The policy so far is in {out}; run the same command to go on.", err=True)
            raise
    seconds = time.perf_counter() - started
    if as_json:
        print_json(
            {"hours": hours, "learner": learner, "reinforcement": reinforcement, "seconds": seconds, "out": str(out)}
        )
    else:
        print(f"Trained for {hours:,} hours in {seconds:.0f} s. Test it with: sojourn elevator compare {out} huff")


@app.command()
@with_options(scenario)
def run(
    model: Elevators,
    controller: Annotated[str, typer.Option(help=CONTROLLER_HELP)],
    hours: Hours = 1,
    out: Out = None,
    trace: Annotated[bool, typer.Option(help="Log the cars and the buttons too.")] = False,
    engine: EngineOption = Engine.compiled,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run one controller on fresh traffic. Each hour is a replication."""
    model, log = dataclasses.replace(model, trace=trace), "events" if out else False
    with progress_bar("hours", hours) as progress:
        runs = study.run(
            model, controller, hours, seed=seed, engine=engine.value, log=log, workers=workers, progress=progress
        )
    figures = study.figures(runs)
    if out:
        description = study.describe(model, seed, engine.value) | {"controller": controller, "hours": hours, **figures}
        first_hour = saving.first_hour(model, controller, seed, engine.value)
        sim.save_folder(out, "run", description, events=runs.events, summary=runs.summary, trace=first_hour)
    if as_json:
        print_json(figures)
    else:
        cells = ["-" if figures[name] is None else f"{figures[name]:.2f}" for name in study.FIGURES]
        print_table(HEADER, [[controller, f"{figures['passengers']:,}", *cells]])


@app.command()
@with_options(scenario)
def compare(
    model: Elevators,
    controllers: Annotated[list[str], typer.Argument(help=CONTROLLER_HELP, show_default=False)],
    hours: Hours = 100,
    plot: Annotated[Path | None, typer.Option(dir_okay=False, help="Draw the comparison in this image file.")] = None,
    out: Out = None,
    engine: EngineOption = Engine.compiled,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run several controllers on the same passengers."""
    from scenarios.elevator import views

    for name in controllers:  # a mistake in the last should not wait for the first to finish
        study.resolve(model, name)
    if plot:
        views.image_format(plot)
    results = {}
    for name in dict.fromkeys(controllers):
        with progress_bar(name, hours) as progress:
            results[name] = study.run(
                model, name, hours, seed=seed, engine=engine.value, log=False, workers=workers, progress=progress
            )
    if out:
        saving.save_comparison(out, model, results, seed, engine.value)
    if plot:
        views.save_comparison(results, plot)
    if as_json:
        print_json({"controllers": {name: study.figures(runs) for name, runs in results.items()}})
    else:
        note = f"Means over {hours:,} hours, with 95% intervals." + (f" The plot is in {plot}." if plot else "")
        print_table(HEADER, views.comparison_rows(results), note)
