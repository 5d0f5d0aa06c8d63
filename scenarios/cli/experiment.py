"""`sojourn experiment`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.model_options import AnyWorkers, DiscountRate, Target, Until, assignments, literal, model_output
from scenarios.cli.terminal import AsJson, Engine, EngineOption, Seed, print_json, strict_records
from scenarios.cli.user_files import find, find_policy


def experiment(
    target: Target,
    until: Until = 1000.0,
    replications: Annotated[int, typer.Option(min=1, help="Of each combination; or, with --within, the least.")] = 30,
    policy: Annotated[
        list[str] | None, typer.Option(help="A saved policy, or the name of one in the file. Give one or more.")
    ] = None,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B,...", help="A parameter of the model, and its values.")
    ] = None,
    measure: Annotated[str, typer.Option(help="The column of the summary to compare.")] = "cost",
    within: Annotated[str | None, typer.Option(help="Go on until each interval is this narrow: 0.5, or 1%.")] = None,
    log: Annotated[bool, typer.Option(help="Save the events and decisions too.")] = False,
    discount_rate: DiscountRate = None,
    out: Annotated[Path | None, typer.Option(file_okay=False, help="Save here; the same command goes on.")] = None,
    engine: EngineOption = Engine.simpy,
    workers: AnyWorkers = "1",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Compare policies and parameters of your own model, on the same random numbers."""
    import analysis

    if log and not out:
        raise sim.InputError("--log needs --out")
    grid = {name: _values(text) for name, text in assignments(vary).items()}
    with model_output(as_json), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=__name__)  # the result says the same
        module, model = find(target)
        result = sim.experiment(
            model,
            {name: find_policy(module, name) for name in policy} if policy else None,
            grid=grid,
            until=until,
            replications=replications,
            precision=_precision(measure, within) if within else None,
            seed=seed,
            engine=engine.value,
            workers=literal(workers),
            discount_rate=discount_rate,
            log=log,
            out=out,
        )
    if result.folder:
        result.folder.add({"model": target, "measure": measure})
    summary = result.summary
    between = next((name for name in result.factors if summary[name].nunique() > 1), None)
    if not as_json:
        print(result)
    paired: Any = between and analysis.differences(summary, measure, between=between, baseline=summary[between].iloc[0])
    if as_json:
        frames = {"means": analysis.intervals(summary), "differences": paired, "failures": result.failures}
        tables = {name: [] if frame is None else strict_records(frame) for name, frame in frames.items()}
        print_json({"replications": result.replications, "precise": result.precise, **tables})
    elif between:
        print(f"\nDifferences in {measure}, with intervals that all hold together at 95%:")
        print(analysis.differences_table(paired).to_string(index=False))
    if len(result.failures):
        raise typer.Exit(1)


def _values(text: str) -> list[Any]:
    whole = literal(f"[{text}]")
    return whole if isinstance(whole, list) else [literal(part.strip()) for part in text.split(",")]


def _precision(measure: str, within: str) -> sim.Precision:
    width = literal(within.removesuffix("%").strip())
    if not isinstance(width, int | float):
        raise sim.InputError(f"--within takes a half-width, such as 0.5, or a percentage, such as 1%, not '{within}'")
    return sim.Precision(measure, relative=width / 100) if within.endswith("%") else sim.Precision(measure, width)
