"""What a run folder says of a model and a policy, so that the run can be repeated."""

import dataclasses
import functools
import inspect
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from sim.running.job import Job
from sim.support.fingerprint import Fingerprint

LONGEST_TEXT = 2000


def describe_job(job: Job) -> dict[str, Any]:
    """The digests change with the code, and with any value that it names."""
    return {
        **scenario_of(job.model),
        "model": name_of(job.model),
        "parameters": {name: plain(value) for name, value in parameters_of(job.model).items()},
        "policy": None if job.policy is None else name_of(job.policy),
        "until": plain(job.until),
        "seed": int(job.seed),
        "engine": job.engine,
        "discount_rate": float(job.rate),
        "digests": {"model": Fingerprint(job.model).digest, "policy": Fingerprint(job.policy).digest},
    }


def scenario_of(model: Any) -> dict[str, str]:
    """A shipped model may name its package, so that a report adds the views from there."""
    shipped = type(model).__module__.startswith("scenarios.") and hasattr(model, "scenario")
    return {"scenario": model.scenario} if shipped else {}


def name_of(thing: Any) -> str:
    if isinstance(thing, functools.partial):
        return name_of(thing.func)
    if isinstance(thing, Mapping):
        return ", ".join(f"{agent}: {name_of(policy)}" for agent, policy in thing.items())
    if hasattr(thing, "__qualname__"):
        return f"{thing.__module__}:{thing.__qualname__}"
    return name_of(type(thing)) if dataclasses.is_dataclass(thing) else text_of(thing)


def parameters_of(model: Any) -> dict[str, Any]:
    """The fields of a dataclass; or a function's defaults, the arguments bound to it, and the numbers it encloses."""
    if dataclasses.is_dataclass(model) and not isinstance(model, type):
        return {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
    enclosed = inspect.getclosurevars(model).nonlocals if inspect.isfunction(model) else {}
    given = inspect.signature(model).parameters.values()
    defaults = {parameter.name: parameter.default for parameter in given if parameter.default is not parameter.empty}
    return {name: value for name, value in enclosed.items() if isinstance(value, int | float | str)} | defaults


def plain(value: Any) -> Any:
    """As strict JSON holds it: a finite number, or else text."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
        return value
    return text_of(value)


def text_of(value: Any) -> str:
    """Less the addresses, which change from one process to the next."""
    text = value.__qualname__ if inspect.isfunction(value) or inspect.isclass(value) else repr(value)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)[:LONGEST_TEXT]
