"""`sojourn run`."""

import contextlib
from typing import Annotated, Any, Literal

import numpy as np

import learners
import sim
from scenarios.cli.models.model_options import (
    AnyWorkers,
    DiscountRate,
    Settings,
    Target,
    Until,
    WarmUp,
    literal,
    model_output,
    with_settings,
)
from scenarios.cli.models.user_files import find, find_policy
from scenarios.cli.terminal import (
    AsJson,
    Engine,
    Out,
    Seed,
    option,
    show,
    with_options,
)
from scenarios.training import POLICY_FILE


@with_options()
def run(
    target: Target,
    until: Until = 1000.0,
    warm_up: WarmUp = "0",
    replications: Annotated[int, option("Independent runs.", min=1)] = 1,
    settings: Settings = None,
    policy: Annotated[str | None, option("A saved policy, or the name of one in the file.")] = None,
    train: Annotated[int, option("First train a learner for this many episodes.", min=0)] = 0,
    learner: Annotated[
        Literal["auto", "q", "sarsa", "dqn", "ppo"] | None,
        option("For --train. By default q with a discount rate, and auto without."),
    ] = None,
    discount_rate: DiscountRate = None,
    check: Annotated[bool, option("Also check that every engine gives the same events.")] = False,
    out: Out = None,
    engine: Engine = "auto",
    workers: AnyWorkers = "1",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run a model of your own, and show the means of its summary."""
    if train and policy:
        raise sim.InputError("--train takes the place of --policy")
    learner = learner or ("auto" if discount_rate is None else "q")
    common: dict[str, Any] = {"until": until, "seed": seed}
    with model_output(as_json):
        module, model = find(target)
        model = with_settings(model, settings)
        chosen: Any = policy and find_policy(module, policy)
        if train and out and callable(model):
            sim.prepare_folder(out, "run", ["summary", "events", "decisions", "curve", POLICY_FILE], model)
        if check:
            sim.check(model, _first_allowed if train else chosen, **common)
        common |= {"discount_rate": discount_rate, "engine": engine}
        if train:
            trained = sim.train(model, _learners(model, learner), episodes=train, **common)
            chosen = trained.policy
        runs = sim.run(
            model,
            chosen,
            warm_up=literal(warm_up),
            replications=replications,
            workers=literal(workers),
            log=bool(out),
            out=out,
            **common,
        )
    if runs.folder:
        runs.folder.add(
            {"model": target, "policy": policy, "train": train, "learner": learner if train else None},
            **({"curve": trained.curve} if train else {}),
        )
        if train:
            chosen.save(runs.folder.path / POLICY_FILE)
    means = {name: _mean(values) for name, values in runs.columns.items() if name != "replication"}
    means |= {"warm_up": runs.warm_up} if warm_up != "0" else {}
    show(as_json, means | {"replications": replications}, "" if as_json else str(runs))  # intervals wait for SciPy


def _learners(model: Any, name: str) -> Any:
    """Agents that see and do the same share a learner."""
    if name == "auto":
        return learners.Auto()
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
