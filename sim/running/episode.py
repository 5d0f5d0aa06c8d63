"""Play one episode on either engine."""

import inspect
import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.errors import InputError, ModelError, Unsupported
from sim.model.environment import Environment, Logging, native_environment
from sim.model.monitors import COLUMN_ENDINGS
from sim.model.recorder import Log
from sim.native import is_built
from sim.running.scripts import choosing
from sim.running.scripts.acceleration import CAN_COMPILE, check_engine

_TAKERS = {
    "auto": choosing.run_episode if CAN_COMPILE else choosing.run_native,
    "native": choosing.run_native,
    "compiled": choosing.run_compiled,
}


@dataclass(frozen=True)
class Record:
    """What is left of an episode."""

    summary: dict[str, Any]
    events: Log | None
    decisions: Log | None


def check_settings(model: Any, until: float, discount_rate: float, engine: str) -> None:
    if not callable(model):
        raise InputError(f"a model is a function that takes the environment, not {model!r}")
    try:
        inspect.signature(model).bind(None)
    except TypeError as error:
        raise InputError(f"a model must take just the environment, but calling this one so fails: {error}") from None
    check_engine(engine)
    if not isinstance(until, int | float | np.number) or not until > 0:
        raise InputError(f"until must be a positive time, not {until!r}")
    if not 0 <= discount_rate < math.inf:
        raise InputError(f"discount_rate must be a finite rate, at least 0, not {discount_rate!r}")


def long_run_engine() -> Any:
    """The engine for a run that is known to be long: "compiled" where this machine has it, and else "auto"."""
    return "compiled" if CAN_COMPILE and is_built() else "auto"


def is_native(engine: str, names: Container[str] = ()) -> bool:
    """Whether episodes are set up on the native engine. `names` are those that the model's code mentions."""
    if engine == "simpy" or not is_built():
        return False
    from sim.native.events import ORIGINALS
    from sim.native.install import patched_class

    obstacle = (patched := patched_class()) and f"SimPy's {patched} has been replaced"
    if "type" in names and any(cls.__name__ in names for cls in ORIGINALS if cls.__name__ != "Environment"):
        obstacle = "the model may compare type(event) with one of SimPy's classes: use isinstance"
    if obstacle and engine != "auto":
        raise Unsupported(f"the {engine} engine could give another result, because {obstacle}")
    return not obstacle


def environment_class(engine: str, names: Container[str]) -> type[Environment]:
    return native_environment() if is_native(engine, names) else Environment


def set_up(model: Any, env: Environment) -> None:
    try:
        if hasattr(model(env), "throw"):
            raise InputError("the model is a process; pass a function that starts it with env.process(...)")
    except Exception:
        if not env.now > 0:  # otherwise the error is likely to come of running too soon
            raise
    if env.now > 0:
        raise InputError("the model called env.run(); it should only start its processes, and leave the run to Sojourn")


def choose_engine(env: Environment, engine: str) -> None:
    if hasattr(env, "_taker"):
        env._taker = _TAKERS[engine]
    if engine == "compiled" and "step" in vars(env):
        raise Unsupported("the compiled engine cannot run a patched env.step; use env.emit or sim.watch instead")


def play(env: Environment, until: float, engine: str) -> Record:
    """Run an environment that has been set up, and close it."""
    try:
        choose_engine(env, engine)
        vars(env)["_plays_once"] = True
        env._run_to(until)
        # With no time limit, the episode stopped because nothing more could happen: that is an end too.
        env.finished = env.finished or (until == math.inf and not env._stopped)
        if env.finished:
            for agent in env.agents.values():
                agent.finish()
        _check_accounts(env)
        summary = summary_of(env)
        return Record(summary, *(recorder.close() if recorder else None for recorder in (env._events, env._decisions)))
    finally:
        silence(env)


def logged_kinds(log: Logging) -> list[str]:
    return [] if not log else ["events"] if log == "events" else ["events", "decisions"]


def summary_columns(rows: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    names = {name: None for row in rows for name in row}
    return {name: np.array([value_in(row, name) for row in rows]) for name in names}


def value_in(summary: Mapping[str, Any], name: str) -> Any:
    """A tally that an episode never added to is zero, but something that it did not watch has no mean."""
    return summary[name] if name in summary else math.nan if name.endswith(COLUMN_ENDINGS) else 0.0


def is_same_summary(one: Mapping[str, Any], other: Mapping[str, Any], names: Iterable[str] | None = None) -> bool:
    """Up to the rounding in which two processors may differ."""
    names = list(names or {*one, *other})
    first, second = ([value_in(summary, name) for name in names] for summary in (one, other))
    return bool(np.allclose(first, second, rtol=1e-6, atol=0, equal_nan=True))


def summary_of(env: Environment) -> dict[str, Any]:
    if env.now <= env._warm_up and env._warm_up:
        raise ModelError(f"the episode ended at time {env.now:g}, within the warm-up of {env._warm_up:g}")
    summary: dict[str, Any] = {"replication": env.replication}
    summary["cost"], summary["discounted_cost"] = env._costs()
    summary["time"], summary["finished"] = float(env.now) - env._warm_up, env.finished
    for name, account in list(env.accounts.items())[1:]:
        summary[f"{name}_cost"], summary[f"{name}_discounted_cost"] = account._after_warm_up()
    for monitor in env._monitors:
        summary |= monitor.summary()
    for observations in env._observations:
        summary |= observations.summary()
    for name in env._tallies.keys() & summary.keys():
        raise ModelError(f"a tally cannot be called '{name}': the summary has that column")
    return summary | env._tallies


def silence(env: Environment) -> None:
    """Closing the waiting processes runs their `finally` blocks, which must change no result."""
    env._events = env._decisions = None
    env._subscribers = {}
    for agent in env.agents.values():
        agent._learning = None
    for account in env.accounts.values():  # the adapters read an agent's last cost afterwards
        account.settle()
        account._meters = []
    _, copied = getattr(env, "_copied_out", None) or (None, None)
    env._leftovers.close(copied.cleaning if copied else ())


def _check_accounts(env: Environment) -> None:
    """Making an account and forgetting to give it to the agent would train it on no cost at all."""
    learners = [agent for agent in env.agents.values() if agent._learning and not agent.named_account]
    if learners and len(env.accounts) > 1 and env.cost.total == 0:
        for account in env.accounts.values():
            if account.total and all(agent.account is not account for agent in env.agents.values()):
                raise ModelError(
                    f"agent '{learners[0].name}' minimises env.cost, which was never charged, and no agent minimises "
                    f"the account '{account.name}': pass account= to env.agent (account=env.cost if this is intended)"
                )
