"""What a run folder says of a model and a policy, so that the run can be repeated."""

import contextlib
import dataclasses
import functools
import inspect
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sim.support.code.origins import is_ours, is_users

LONGEST_TEXT = 2000


def identity_of(model: Any, out: str | os.PathLike[str]) -> dict[str, str]:
    """What tells one model from another, whatever its parameters and however it has been edited.

    A shipped model may name its `scenario`, so that a report adds the views from there.
    """
    scenario = {"scenario": model.scenario} if is_ours(model) and hasattr(model, "scenario") else {}
    return {**scenario, "model": name_of(model), "source": _source_of(model, out)}


def _source_of(model: Any, out: str | os.PathLike[str]) -> str:
    if isinstance(model, functools.partial):
        return _source_of(model.func, out)
    name = getattr(model, "__qualname__", type(model).__qualname__)
    entry = model if inspect.isroutine(model) else model.__init__ if inspect.isclass(model) else type(model).__call__
    function = inspect.unwrap(getattr(entry, "__func__", entry))
    if not inspect.isfunction(function):
        return name
    if function.__name__ == "<lambda>":  # it has no name, so what it calls must do
        name += f"({', '.join((*function.__code__.co_freevars, *function.__code__.co_names))})"
    if is_users(file := function.__globals__.get("__file__")):
        with contextlib.suppress(ValueError):  # on another drive
            return f"{Path(os.path.relpath(str(file), out)).as_posix()}:{name}"
    return name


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
    text = value.__qualname__ if inspect.isfunction(value) or inspect.isclass(value) else repr(value)
    return without_addresses(text)[:LONGEST_TEXT]


def without_addresses(text: str) -> str:
    """They change from one process to the next."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)
