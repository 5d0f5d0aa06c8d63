"""`sojourn experiment`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.models.model_options import (
    AnyWorkers,
    DiscountRate,
    Target,
    Until,
    WarmUp,
    assignments,
    literal,
    literals,
    model_output,
)
from scenarios.cli.models.user_files import find, find_policy
from scenarios.cli.terminal import (
    AsJson,
    Engine,
    Seed,
    option,
    show,
    with_options,
)


@with_options()
def experiment(
    target: Target,
    until: Until = 1000.0,
    warm_up: WarmUp = "0",
    replications: Annotated[int, option("Of each combination; or, with --within, the least.", min=1)] = 30,
    policy: Annotated[
        list[str] | None, option("A saved policy, or the name of one in the file. Give one or more.")
    ] = None,
    vary: Annotated[
        list[str] | None, option("A parameter of the model, and its values.", metavar="NAME=A,B,...")
    ] = None,
    measure: Annotated[str, option("The column of the summary to compare.")] = "cost",
    within: Annotated[str | None, option("Go on until each interval is this narrow: 0.5, or 1%.")] = None,
    log: Annotated[bool, option("Save the events and decisions too.")] = False,
    discount_rate: DiscountRate = None,
    out: Annotated[Path | None, option("Save here; the same command goes on.", file_okay=False)] = None,
    engine: Engine = "auto",
    workers: AnyWorkers = "1",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Compare policies and parameters of your own model, on the same random numbers."""
    import analysis

    if log and not out:
        raise sim.InputError("--log needs --out")
    grid = {name: literals(text) for name, text in assignments(vary).items()}
    with model_output(as_json), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?!In the pilot)", module=__name__)  # the result says the same
        module, model = find(target)
        result = sim.experiment(
            model,
            {name: find_policy(module, name) for name in policy} if policy else None,
            grid=grid,
            until=until,
            warm_up=literal(warm_up),
            replications=replications,
            precision=_precision(measure, within) if within else None,
            seed=seed,
            engine=engine,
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
        print(result)  # now, in case there turns out to be nothing to compare
    paired: Any = between and analysis.differences(summary, measure, between=between, baseline=summary[between].iloc[0])
    if as_json:
        frames = {"means": analysis.intervals(summary), "differences": paired if between else []}
        show(
            True,
            {
                "replications": result.replications,
                "precise": result.precise,
                "warm_up": result.warm_up,
                **frames,
                "failures": result.failures,
            },
        )
    elif between:
        print(f"\nDifferences in {measure}, with intervals that all hold together at 95%:")
        print(sim.text_table(analysis.differences_table(paired)))
    if len(result.failures):
        raise typer.Exit(1)


def _precision(measure: str, within: str) -> sim.Precision:
    width = literal(within.removesuffix("%").strip())
    if not isinstance(width, int | float):
        raise sim.InputError(f"--within takes a half-width, such as 0.5, or a percentage, such as 1%, not '{within}'")
    return sim.Precision(measure, relative=width / 100) if within.endswith("%") else sim.Precision(measure, width)
