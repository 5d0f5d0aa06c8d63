"""`sojourn optimise` and `sojourn sensitivity`."""

import re
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.models.model_options import (
    AnyWorkers,
    DiscountRate,
    Settings,
    Target,
    Until,
    WarmUp,
    assignments,
    literal,
    literals,
    model_output,
    with_settings,
)
from scenarios.cli.models.user_files import find, find_policy
from scenarios.cli.terminal import AsJson, Engine, Plot, Seed, option, show, with_options

Over = Annotated[
    list[str],
    option(
        "A keyword's whole numbers 1..9, reals 0.5:2, or choices a,b,c. 8x1..9 is a list of 8.", metavar="NAME=VALUES"
    ),
]
Rule = Annotated[str | None, option("A saved policy, or the name of one in the file. Its keywords can vary too.")]
Out = Annotated[Path | None, option("Save here; the same command goes on.", file_okay=False)]


def _running(
    until: Until = 1000.0,
    warm_up: WarmUp = "0",
    discount_rate: DiscountRate = None,
    engine: Engine = "auto",
    workers: AnyWorkers = "1",
    seed: Seed = 0,
) -> dict[str, Any]:
    return locals() | {"warm_up": literal(warm_up), "workers": literal(workers)}


@with_options(_running)
def optimise(
    running: dict[str, Any],
    target: Target,
    over: Over,
    minimise: Annotated[str, option("The column of the summary to make least.")] = "cost",
    maximise: Annotated[str | None, option("Or the column to make greatest.")] = None,
    subject_to: Annotated[
        list[str] | None, option("A limit on a mean, with >= or <=.", metavar="'COLUMN>=0.8'")
    ] = None,
    seconds: Annotated[float | None, option("Stop after this long.")] = None,
    replications: Annotated[int | None, option("Stop after this many in all.", default="5,000")] = None,
    tolerance: Annotated[float | None, option("A difference in the objective that does not matter.")] = None,
    policy: Rule = None,
    settings: Settings = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Find the best keywords for your own model or rule. If no design meets the limits, the status is 1."""
    goal: dict[str, Any] = {"minimise": minimise, "maximise": maximise, "subject_to": _limits(subject_to or [])}
    goal |= {"seconds": seconds, "replications": replications, "tolerance": tolerance}
    with model_output(as_json), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No design that was tried")  # the result says the same
        model, rule = _found(target, policy, settings)
        result = sim.optimise(model, rule, over=_space(over), out=out, **goal, **running)
    if result.folder:
        result.folder.add({"model": target})
    facts = {name: result.facts[name] for name in ("best", "feasible", "settled", "ties", "replications")}
    intervals = {
        name: dict(zip(("mean", "half_width"), (None if isinstance(x, str) else x for x in pair), strict=True))
        for name, pair in result.facts["intervals"].items()
    }
    show(as_json, facts | {"verdict": result.verdict(), "intervals": intervals, "designs": result.designs}, str(result))
    if not result.feasible:
        raise typer.Exit(1)


@with_options(_running)
def sensitivity(
    running: dict[str, Any],
    target: Target,
    over: Over,
    measure: Annotated[str, option("The column of the summary to explain.")] = "cost",
    sobol: Annotated[bool, option("Vary all at once, for Sobol indices.", "--sobol")] = False,
    samples: Annotated[int, option("For --sobol: a power of 2.")] = 128,
    replications: Annotated[int | None, option("Of each design.", default="30, or 2 with --sobol")] = None,
    policy: Rule = None,
    settings: Settings = None,
    plot: Plot = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Find which keywords of your own model matter most. For one that varies, --set gives its base."""
    running |= {"method": "sobol" if sobol else "one at a time", "samples": samples, "replications": replications}
    with model_output(as_json):
        result = sim.sensitivity(
            *_found(target, policy, settings), over=_space(over), measure=measure, out=out, **running
        )
    if result.folder:
        result.folder.add({"model": target})
    if plot:
        import analysis
        from analysis.plots.drawing import image_file

        with image_file(plot, 7, 1.6 + 0.4 * min(len(result.table), 20)) as figure:
            analysis.plot_sensitivity(result, ax=figure.subplots())
    show(as_json, {"method": result.method, "verdict": result.verdict(), "inputs": result.table}, str(result))


def _found(target: str, policy: str | None, settings: list[str] | None) -> tuple[Any, Any]:
    module, model = find(target)
    return with_settings(model, settings), find_policy(module, policy) if policy else None


def _space(given: list[str]) -> dict[str, Any]:
    return {name: _values(name, text) for name, text in assignments(given).items()}


def _values(name: str, text: str) -> Any:
    if several := re.fullmatch(r"(\d{1,4})\s*x\s*(-?[\d.]+\s*(?:\.\.|:)\s*-?[\d.]+)", text):
        return [_values(name, several[2])] * int(several[1])
    if whole := re.fullmatch(r"(-?\d+)\s*\.\.\s*(-?\d+)", text):
        return range(int(whole[1]), int(whole[2]) + 1)
    ends = tuple(literal(end.strip()) for end in text.split(":"))
    if len(ends) == 2 and all(isinstance(end, int | float) for end in ends):
        return ends
    choices = literals(text)
    if len(choices) < 2:
        raise sim.InputError(f"give '{name}' whole numbers as 1..9, reals as 0.5:2, or choices as a,b, not '{text}'")
    return choices


def _limits(given: list[str]) -> dict[str, Any]:
    limits: dict[str, list[Any]] = {}
    for text in given:
        parts = re.fullmatch(r"\s*(.+?)\s*([<>])=\s*(\S+)\s*", text)
        if not parts or not isinstance(bound := literal(parts[3]), int | float):
            raise sim.InputError(f"--subject-to takes such as 'wait_mean<=2', in quotes for the shell, not '{text}'")
        pair, is_high = limits.setdefault(parts[1], [None, None]), parts[2] == "<"
        pair[is_high] = bound if pair[is_high] is None else (min if is_high else max)(pair[is_high], bound)
    return limits
