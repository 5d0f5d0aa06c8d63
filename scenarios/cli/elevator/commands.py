"""`sojourn elevator`."""

import dataclasses
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.elevator import printing
from scenarios.cli.elevator.options import numbers_in, scenario
from scenarios.cli.terminal import (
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
from scenarios.elevator import capacity, study
from scenarios.elevator.controllers import CONTROLLERS
from scenarios.elevator.controllers.learning import paper_learner
from scenarios.elevator.model import Elevators
from scenarios.elevator.results import saving, service
from scenarios.elevator.simulation.objectives import OBJECTIVES

app = typer.Typer(help="Train and test controllers for a group of elevator cars.")

Hours = Annotated[int, typer.Option(min=1, help="Simulated hours.")]
CONTROLLER_HELP = f"{', '.join(CONTROLLERS)}, or a folder from `train`."
ControllerName = Annotated[str, typer.Option(help=CONTROLLER_HELP)]
MOST_WORKERS, SHORT_TRAINING = 8, 1 / 20  # of the usual length, below which starting workers would not pay


class LearnerName(StrEnum):
    paper = "paper"
    best = "best"


class Reinforcement(StrEnum):
    omniscient = "omniscient"
    online = "online"


class Networks(StrEnum):
    shared = "shared"
    per_car = "per-car"


@app.command()
@with_options(scenario)
def train(
    model: Elevators,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the policy and its checkpoint.")],
    hours: Annotated[int | None, typer.Option(min=1, help="Simulated hours. The default takes minutes.")] = None,
    learner: Annotated[
        LearnerName, typer.Option(case_sensitive=False, help="Jain's Q-learning, or our look-ahead.")
    ] = LearnerName.paper,
    objective: Annotated[str, typer.Option(help=f"What to minimise: {', '.join(OBJECTIVES)}.")] = "squared-wait",
    reinforcement: Annotated[
        Reinforcement, typer.Option(case_sensitive=False, help="Online learns from the buttons alone.")
    ] = Reinforcement.omniscient,
    networks: Annotated[Networks, typer.Option(case_sensitive=False, help="One, or one each.")] = Networks.shared,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes for `best`; by default one a core.")] = None,
    engine: EngineOption = Engine.compiled,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train a controller. Ctrl-C keeps the policy so far, and the same command then goes on."""
    objective, is_best = objective.lower().replace("_", "-"), learner is LearnerName.best
    model = dataclasses.replace(model, reinforcement=reinforcement.value, objective=objective)
    usual, started = study.usual_hours(model, is_best), time.perf_counter()
    hours, chosen = hours or usual, "best"
    if not is_best:
        model = study.with_suitable_inputs(model)
        chosen = paper_learner(model.building, shared=networks is Networks.shared)
    elif networks is Networks.per_car:
        raise sim.InputError("--networks is for the paper's learner: best has one set of weights for the group")
    workers = workers or (_cores() if is_best and hours > SHORT_TRAINING * usual else 1)
    with progress_bar("training hours", hours) as progress:
        try:
            study.train(
                model, hours, chosen, seed=seed, engine=engine.value, out=out, workers=workers, progress=progress
            )
        except KeyboardInterrupt:
            typer.echo(f"Stopped. The policy so far is in {out}; run the same command to go on.", err=True)
            raise
    seconds = time.perf_counter() - started
    if as_json:
        settings = {"hours": hours, "learner": learner, "reinforcement": reinforcement, "objective": objective}
        print_json(settings | {"seconds": seconds, "out": str(out)})
    else:
        is_testbed = (model.building, model.traffic) == (Elevators().building, Elevators().traffic)
        test = "Test it" if is_testbed else "Test it, adding the same building and traffic options,"
        print(f"Trained for {hours:,} hours in {seconds:.0f} s. {test} with: sojourn elevator compare {out} eta")


def _cores() -> int:
    import joblib

    return min(int(joblib.cpu_count()), MOST_WORKERS)


@app.command()
@with_options(scenario)
def run(
    model: Elevators,
    controller: ControllerName,
    hours: Hours = 1,
    out: Out = None,
    details: Annotated[bool, typer.Option(help="Add percentiles, tables by floor and period, and the cars.")] = False,
    trace: Annotated[bool, typer.Option(help="Log the cars and the buttons too.")] = False,
    engine: EngineOption = Engine.compiled,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run one controller on fresh traffic. Each hour, day or list of passengers is a replication."""
    model = dataclasses.replace(model, trace=trace)
    options: dict[str, Any] = {"seed": seed, "engine": engine.value, "workers": workers}
    with progress_bar("hours", hours) as progress:
        runs = study.run(
            model, controller, hours, log="events" if out else False, out=out, progress=progress, **options
        )
    figures, more = printing.result(runs), {}
    if runs.folder:
        description = study.describe(model, seed, engine.value) | {"controller": controller, "hours": hours, **figures}
        runs.folder.add(description, trace=saving.first_hour(model, controller, seed, engine.value))
    if details:
        logged = service.hours_within_limit(study.tallies(runs, "passengers"))
        events = study.run(model, controller, logged, **options).events
        more = printing.details(events, runs, model.building, engine.value) | {"hours_in_details": logged}
    if as_json:
        print_json(figures | more)
        return
    printing.print_result(controller, figures)
    if details:
        printing.print_details(more)
        if logged < hours:
            print(f"The percentiles, floors and periods are of the first {logged:,} hours.")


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
    from scenarios.elevator.results import plots as views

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
        print_json({"controllers": {name: printing.result(runs) for name, runs in results.items()}})
        return
    note = f"Means over {hours:,} hours, with 95% intervals." + (f" The plot is in {plot}." if plot else "")
    if saturated := [name for name, runs in results.items() if study.is_saturated(runs)]:
        note += f" Under {', '.join(saturated)} the group is {printing.SATURATED}."
    print_table(printing.HEADER, views.comparison_rows(results), note)


@app.command()
@with_options(scenario)
def sweep(
    model: Elevators,
    controller: ControllerName = "eta",
    demands: Annotated[str | None, typer.Option(help="Such as 8,12,16. By default, up to saturation.")] = None,
    hours: Annotated[int, typer.Option(min=1, help="Simulated hours at each demand.")] = 20,
    out: Annotated[Path | None, typer.Option(file_okay=False, help="Save the table in this folder.")] = None,
    engine: EngineOption = Engine.compiled,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Raise the demand, to find where the group saturates."""
    levels = None if demands is None else numbers_in(demands)
    table = capacity.sweep(model, controller, levels, hours, seed=seed, engine=engine.value, workers=workers)
    found = {"controller": controller, "hours": hours, "saturates_at": capacity.saturation(table)}
    if out:
        sim.save_folder(out, "sweep", study.describe(model, seed, engine.value) | found, sweep=table)
    if as_json:
        print_json(found | {"demands": printing.records(table)})
    else:
        header, *rows = printing.sweep_table(table)
        print_table(header, rows, printing.sweep_note(table))
