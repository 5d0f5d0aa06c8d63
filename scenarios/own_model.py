"""`sojourn run`: a model from the user's own file."""

import contextlib
import importlib.util
import math
import sys
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import numpy as np
import typer

import learners
import sim
from scenarios.terminal import AsJson, Engine, EngineOption, Out, Seed, Workers, print_json, print_table, progress_bar


def run(
    target: Annotated[str, typer.Argument(metavar="FILE.py:MODEL", help="A file, and its set-up function.")],
    until: Annotated[float, typer.Option(help="The time limit; inf for a model that ends by itself.")] = 1000.0,
    replications: Annotated[int, typer.Option(min=1, help="Independent runs.")] = 1,
    policy: Annotated[str | None, typer.Option(help="A saved policy, or the name of one in the file.")] = None,
    train: Annotated[int, typer.Option(min=0, help="First train Q-learning for this many episodes.")] = 0,
    discount_rate: Annotated[float | None, typer.Option(help="By default the policy's own, or 0.")] = None,
    check: Annotated[bool, typer.Option(help="Also check that both engines give the same events.")] = False,
    out: Out = None,
    engine: EngineOption = Engine.simpy,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run a model of your own, and show the means of its summary."""
    file, _, name = target.rpartition(":")
    if not file or not name.isidentifier():
        raise sim.InputError(f"give a file and a model, as in clinic.py:clinic, not '{target}'")
    if train and (policy or discount_rate is None):
        raise sim.InputError("--train needs --discount-rate, and takes the place of --policy")
    common: dict[str, Any] = {"until": until, "seed": seed}
    # What the model prints must not end up in the JSON.
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        module = _import(Path(file))
        if not hasattr(module, name):
            raise sim.InputError(f"{file} has nothing called '{name}'")
        model = getattr(module, name)
        chosen: Any = policy and _policy(module, policy)
        if check:
            sim.check(model, _first_allowed if train else chosen, **common)
        common |= {"discount_rate": discount_rate, "engine": engine.value}
        if train:
            with progress_bar("training episodes", train) as progress:
                chosen = sim.train(model, learners.QLearning(), episodes=train, progress=progress, **common).policy
        with progress_bar("replications", replications) as progress:
            runs = sim.run(
                model, chosen, replications=replications, workers=workers, log=bool(out), progress=progress, **common
            )
    if out:
        settings = {"model": target, "policy": policy, "train": train, "replications": replications, **common}
        settings["until"] = until if math.isfinite(until) else "inf"
        sim.save_folder(out, "run", settings, events=runs.events, decisions=runs.decisions, summary=runs.summary)
        if train:
            chosen.save(out / "policy.npz")
    _report(runs, as_json)


def _import(path: Path) -> ModuleType:
    """Import it with its neighbours on the path, but not as `__main__`."""
    name = f"{path.stem}_model"
    specification = importlib.util.spec_from_file_location(name, path.resolve())
    if not path.is_file() or specification is None or specification.loader is None:
        raise sim.InputError(f"{path} is not a Python file")
    sys.path.append(str(path.resolve().parent))
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    try:
        specification.loader.exec_module(module)
    except SyntaxError as error:
        raise sim.InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    del sys.modules[name]  # a worker could not import it by that name, so its functions must be sent whole
    return module


def _policy(module: ModuleType, name: str) -> Any:
    if hasattr(module, name):
        return getattr(module, name)
    if not Path(name).exists():
        raise sim.InputError(f"'{name}' is neither a policy file nor a name in {module.__file__}")
    return learners.load(Path(name, "policy.npz") if Path(name).is_dir() else name)


def _first_allowed(state: Any, allowed: Any) -> int:
    return int(allowed.argmax())


def _report(runs: sim.Runs, as_json: bool) -> None:
    columns = {name: values for name, values in runs.columns.items() if name != "replication"}
    # A replication with no requests has no mean wait, and is left out of that mean.
    known = {name: values[~np.isnan(values)] for name, values in columns.items()}
    means = {
        name: float(values.mean()) if len(values) and np.isfinite(values).all() else None
        for name, values in known.items()
    }
    if as_json:
        print_json({"replications": len(runs.rows), **{k: v for k, v in means.items() if k != "replications"}})
    elif len(runs.rows) == 1:
        print_table(["", "value"], [[name, "-" if mean is None else f"{mean:.6g}"] for name, mean in means.items()])
    else:
        from analysis import mean_interval

        rows = [[name, *(f"{part:.5g}" for part in mean_interval(values))] for name, values in known.items()]
        print_table(["", "mean", "±"], rows, f"Means over {len(runs.rows):,} replications, with 95% intervals.")
