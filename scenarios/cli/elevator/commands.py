"""`sojourn elevator`."""

import dataclasses
import time
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sim
from scenarios import elevator
from scenarios.cli.elevator.options import numbers_in, running, scenario
from scenarios.cli.elevator.size import size
from scenarios.cli.terminal import (
    AsJson,
    Options,
    Out,
    Plot,
    option,
    show,
    training,
    training_progress,
    with_options,
)
from scenarios.elevator import capacity, study
from scenarios.elevator.controllers import CONTROLLERS
from scenarios.elevator.controllers.learning import paper_learner
from scenarios.elevator.model import Elevators
from scenarios.elevator.results import means, service, tables
from scenarios.elevator.results.wording import SATURATED, replication_noun
from scenarios.elevator.simulation.objectives import OBJECTIVES
from scenarios.elevator.training import usual_hours, with_suitable_inputs
from sim.support.text_tables import cell

app = typer.Typer(help="Train and test controllers for a group of elevator cars.")

Hours = Annotated[int, option("Simulated hours.", min=1)]
CONTROLLER_HELP = f"{', '.join(CONTROLLERS)}, or a folder from `train`."
Learner = Literal["paper", "best", "destination"]
Start = Literal["shipped", "untrained", "nothing"]
ControllerName = Annotated[str, option(CONTROLLER_HELP)]
CAPACITY = (
    "Up-peak handling capacity, with every entrance in use: {passengers:.0f} people in five minutes, or "
    "{percent:.1f}% of the population, with a round trip of {round_trip_time:.1f} s and an interval of "
    "{interval:.1f} s."
)


@app.command()
@with_options(scenario, training)
def train(
    model: Elevators,
    options: Options,
    out: Annotated[Path, option("The folder for the policy and its checkpoint.", file_okay=False)],
    hours: Annotated[int | None, option("Simulated hours. The default takes minutes.", min=1)] = None,
    learner: Annotated[Learner, option("Jain's Q-learning, our look-ahead, or destination dispatch.")] = "paper",
    start: Annotated[Start, option("The first weights of best or destination.")] = "shipped",
    everywhere: Annotated[bool, option("Practise in generated buildings too.", "--everywhere")] = False,
    objective: Annotated[str, option(f"What to minimise: {', '.join(OBJECTIVES)}.")] = "squared-wait",
    reinforcement: Annotated[Literal["omniscient", "online"], option("Online sees only the buttons.")] = "omniscient",
    networks: Annotated[Literal["shared", "per-car"], option("One, or one each.")] = "shared",
    as_json: AsJson = False,
) -> None:
    """Train a controller. Ctrl-C keeps the policy so far, and the same command then goes on."""
    objective = objective.lower().replace("_", "-")
    if learner == "destination":
        if objective not in ("squared-wait", "system-time"):
            raise sim.InputError(f"destination dispatch learns to shorten the time to destination, and not {objective}")
        objective = "system-time"
    model = dataclasses.replace(model, reinforcement=reinforcement, objective=objective, agents=learner)
    hours, chosen, started = hours or usual_hours(model), None, time.perf_counter()
    if learner == "paper":
        model = with_suitable_inputs(model)
        chosen = paper_learner(model.building, shared=networks == "shared")
    elif networks == "per-car":
        raise sim.InputError(f"--networks is for the paper's learner: {learner} has one set of weights for the group")
    with training_progress("training hours", hours, out) as progress:
        elevator.train(model, hours, chosen, start=start, everywhere=everywhere, out=out, progress=progress, **options)
    seconds = time.perf_counter() - started
    settings = {"hours": hours, "learner": learner, "reinforcement": reinforcement, "objective": objective}
    is_testbed = (model.building, model.traffic) == (Elevators().building, Elevators().traffic)
    test = "Test it" if is_testbed else "Test it, adding the same building and traffic options,"
    rival = "destination" if learner == "destination" else "eta"
    text = f"Trained for {hours:,} hours in {seconds:.0f} s. {test} with: sojourn elevator compare {out} {rival}"
    show(as_json, settings | {"seconds": seconds, "out": str(out)}, text)


@app.command()
@with_options(scenario, running)
def run(
    model: Elevators,
    options: Options,
    controller: ControllerName,
    hours: Hours = 1,
    out: Out = None,
    details: Annotated[bool, option("Add percentiles, tables by floor and period, and the cars.")] = False,
    trace: Annotated[bool, option("Log the cars and the buttons too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run one controller on fresh traffic. Each hour, day or list of passengers is a replication."""
    model, seed, engine = dataclasses.replace(model, trace=trace), options["seed"], options["engine"]
    with sim.progress_bar("hours", hours) as progress:
        runs = study.run(model, controller, hours, log=bool(out) and "events", out=out, progress=progress, **options)
    figures = _result(runs)
    if runs.folder:
        description = study.describe(model, seed, engine) | {"controller": controller, "hours": hours, **figures}
        runs.folder.add(description, trace=study.first_hour(model, controller, seed, engine))
    row = {heading: cell(figures[name], 2) for name, heading in means.ALL_HEADINGS.items()}
    parts: list[Any] = [[{"controller": controller, "passengers": figures["passengers"], **row}], means.WAITS_NOTE]
    parts += [f"The group is {SATURATED}."] * figures["saturated"]
    if details:
        logged = service.hours_within_limit(means.tallies(runs.columns, "passengers"))
        passengers = service.passenger_table(study.run(model, controller, logged, **options).events)
        is_keyed, cars = study.resolve(model, controller)[0].has_destination_dispatch, model.building.cars
        limit = capacity.handling_capacity(model.building, controller if is_keyed else "collective", engine=engine)
        figures |= {
            make.__name__: make(passengers) for make in (service.percentiles, service.by_floor, service.by_period)
        }
        figures |= {
            "cars": means.car_figures(runs.columns, cars),
            "handling_capacity": limit,
            "hours_in_details": logged,
        }
        for table in *tables.service_tables(passengers).values(), tables.cars_table({"mean": runs.columns}, cars):
            parts += ["", table]
        parts += ["", CAPACITY.format(**limit)]
        parts += [f"The percentiles, floors and periods are of the first {_counted(model, logged)}."] * (logged < hours)
    show(as_json, figures, *parts)


@app.command()
@with_options(scenario, running)
def compare(
    model: Elevators,
    options: Options,
    controllers: Annotated[list[str], typer.Argument(help=CONTROLLER_HELP, show_default=False)],
    hours: Hours = 100,
    plot: Plot = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Run several controllers on the same passengers."""
    for name in controllers:  # a mistake in the last should not wait for the first to finish
        study.resolve(model, name)
    results = {}
    for name in dict.fromkeys(controllers):
        with sim.progress_bar(name, hours) as progress:
            results[name] = study.run(model, name, hours, log=False, progress=progress, **options)
    if out:
        study.save_comparison(out, model, results, options["seed"], options["engine"])
    if plot:
        from scenarios.elevator.plots import save_picture

        save_picture(results, plot)
    note = f"Means over {_counted(model, hours)}, with 95% intervals. {means.WAITS_NOTE}" + (
        f" The plot is in {plot}." if plot else ""
    )
    if saturated := [name for name, runs in results.items() if means.is_saturated(runs)]:
        note += f" Under {', '.join(saturated)} the group is {SATURATED}."
    table = tables.waits_table({name: runs.columns for name, runs in results.items()})
    show(as_json, {"controllers": {name: _result(runs) for name, runs in results.items()}}, table, note)


@app.command()
@with_options(scenario, running)
def sweep(
    model: Elevators,
    options: Options,
    controller: ControllerName = "eta",
    demands: Annotated[str | None, option("Such as 8,12,16. By default, up to saturation.")] = None,
    hours: Annotated[int, option("Simulated hours at each demand.", min=1)] = 20,
    out: Annotated[Path | None, option("Save the table in this folder.", file_okay=False)] = None,
    as_json: AsJson = False,
) -> None:
    """Raise the demand, to find where the group saturates."""
    levels = None if demands is None else numbers_in(demands)
    table = capacity.sweep(model, controller, levels, hours, **options)
    found = {"controller": controller, "hours": hours, "saturates_at": tables.saturation(table)}
    if out:
        sim.save_folder(out, "sweep", study.describe(model, options["seed"], options["engine"]) | found, sweep=table)
    show(as_json, found | {"demands": table}, tables.sweep_table(table), tables.sweep_note(table))


app.command()(size)


def _counted(model: Elevators, replications: int) -> str:
    return f"{replications:,} {replication_noun(model.traffic)}{'s' * (replications != 1)}"


def _result(runs: sim.Runs) -> dict[str, Any]:
    return means.figures(runs) | {"saturated": means.is_saturated(runs)}
