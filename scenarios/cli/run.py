"""`sojourn run` and `sojourn experiment`: a model from the user's own file."""

import ast
import contextlib
import functools
import math
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import learners
import sim
from scenarios.cli.terminal import AsJson, Engine, EngineOption, Out, Seed, print_json, progress_bar, strict_records
from scenarios.cli.user_files import find, find_policy

Target = Annotated[str, typer.Argument(metavar="FILE.py:MODEL", help="A file, and its set-up function.")]
Until = Annotated[float, typer.Option(help="The time limit; inf for a model that ends by itself.")]
DiscountRate = Annotated[float | None, typer.Option(help="By default the policy's own, or 0.")]
AnyWorkers = Annotated[
    str, typer.Option(help="Processes to use, or the address of a Dask scheduler. It changes no result.")
]


class Learner(StrEnum):
    q = "q"
    sarsa = "sarsa"
    dqn = "dqn"
    ppo = "ppo"


def run(
    target: Target,
    until: Until = 1000.0,
    replications: Annotated[int, typer.Option(min=1, help="Independent runs.")] = 1,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the model.")
    ] = None,
    policy: Annotated[str | None, typer.Option(help="A saved policy, or the name of one in the file.")] = None,
    train: Annotated[int, typer.Option(min=0, help="First train a learner for this many episodes.")] = 0,
    learner: Annotated[Learner, typer.Option(case_sensitive=False, help="For --train.")] = Learner.q,
    discount_rate: DiscountRate = None,
    check: Annotated[bool, typer.Option(help="Also check that both engines give the same events.")] = False,
    out: Out = None,
    engine: EngineOption = Engine.simpy,
    workers: AnyWorkers = "1",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run a model of your own, and show the means of its summary."""
    if train and (policy or discount_rate is None):
        raise sim.InputError("--train needs --discount-rate, and takes the place of --policy")
    parameters = {name: _value(text) for name, text in _assignments(settings).items()}
    common: dict[str, Any] = {"until": until, "seed": seed}
    with _model_output(as_json):
        module, model = find(target)
        model = functools.partial(model, **parameters) if parameters and callable(model) else model
        chosen: Any = policy and find_policy(module, policy)
        if check:
            sim.check(model, _first_allowed if train else chosen, **common)
        common |= {"discount_rate": discount_rate, "engine": engine.value}
        if train:
            with progress_bar("training episodes", train) as progress:
                trained = sim.train(model, _learners(model, learner), episodes=train, progress=progress, **common)
            chosen = trained.policy
        with progress_bar("replications", replications) as progress:
            common |= {"replications": replications, "workers": _value(workers), "log": bool(out), "out": out}
            runs = sim.run(model, chosen, progress=progress, **common)
    if runs.folder:
        runs.folder.add(
            {"model": target, "policy": policy, "train": train, "learner": learner if train else None},
            **({"curve": trained.curve} if train else {}),
        )
        if train:
            chosen.save(runs.folder.path / "policy.npz")
    if as_json:
        means = {name: _mean(values) for name, values in runs.columns.items() if name != "replication"}
        print_json(means | {"replications": replications})
    else:
        print(runs)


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
    grid = {name: _values(text) for name, text in _assignments(vary).items()}
    with _model_output(as_json), warnings.catch_warnings():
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
            workers=_value(workers),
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


def _model_output(as_json: bool) -> contextlib.AbstractContextManager[Any]:
    """What the model prints must not end up in the JSON."""
    return contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout)


def _assignments(given: list[str] | None) -> dict[str, str]:
    found = {}
    for text in given or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not value or name in found:
            raise sim.InputError(f"give each parameter once, as in servers=3, unlike '{text}'")
        found[name] = value
    return found


def _value(text: str) -> Any:
    """As Python would read it, or else as text."""
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return math.inf if text.lower() == "inf" else text


def _values(text: str) -> list[Any]:
    whole = _value(f"[{text}]")
    return whole if isinstance(whole, list) else [_value(part.strip()) for part in text.split(",")]


def _precision(measure: str, within: str) -> sim.Precision:
    width = _value(within.removesuffix("%").strip())
    if not isinstance(width, int | float):
        raise sim.InputError(f"--within takes a half-width, such as 0.5, or a percentage, such as 1%, not '{within}'")
    return sim.Precision(measure, relative=width / 100) if within.endswith("%") else sim.Precision(measure, width)


def _learners(model: Any, name: Learner) -> Any:
    """Agents that see and do the same share a learner."""
    make = {"q": learners.QLearning, "sarsa": learners.Sarsa, "dqn": learners.DQN, "ppo": learners.PPO}[name]
    spaces: dict[str, sim.Space] = {}

    def set_up_only(env: sim.Environment) -> Any:
        with contextlib.redirect_stdout(None):
            model(env)
        spaces.update({name: agent.space for name, agent in env.agents.items()})
        env.stop()

    sim.run(set_up_only, _first_allowed, until=1, log=False)
    by_space = {space: make() for space in spaces.values()}
    return {name: by_space[space] for name, space in spaces.items()} if len(by_space) > 1 else make()


def _first_allowed(state: Any, allowed: Any) -> int:
    return int(allowed.argmax())


def _mean(values: np.ndarray) -> float | None:
    """A replication with no requests has no mean wait, and is left out of that mean."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) and np.isfinite(known).all() else None
