"""Which runtime class or function takes the place of each of Python's, NumPy's and SimPy's."""

import collections
import functools
import heapq
import itertools
import math
import sys
import sysconfig
import types
from typing import Any

import numpy as np
import simpy
from simpy.resources import base, container, resource, store

from sim.model import cost, environment, monitors, streams
from sim.translator.origins import Origin, origin_of
from sim.translator.runtime import arrays, dicts, events, iteration, lists, numbers, resources, scheduler, selections
from sim.translator.runtime import streams as generators


def _namesakes(runtime: types.ModuleType, *originals: types.ModuleType) -> dict[Any, Any]:
    return {
        cls: getattr(runtime, name)
        for module in originals
        for name, cls in vars(module).items()
        if isinstance(cls, type) and cls.__module__ == module.__name__ and hasattr(runtime, name)
    }


CLASSES: dict[Any, Any] = {
    list: lists.List,
    resource.SortedQueue: lists.List,
    collections.deque: lists.Deque,
    dict: dicts.Dict,
    collections.defaultdict: dicts.DefaultDict,
    collections.Counter: dicts.Counter,
    set: dicts.Set,
    itertools.count: iteration.Count,
    np.random.Generator: generators.Generator,
    simpy.Environment: scheduler.Environment,
    simpy.Interrupt: events.Interrupt,
    simpy.events.Initialize: events.Event,
    **_namesakes(events, simpy.events),
    **_namesakes(resources, base, resource, container, store),
}
del CLASSES[simpy.events.Condition], CLASSES[simpy.events.Interruption]  # their constructors differ
_BASES = CLASSES | {simpy.events.Condition: events.Condition}

ORIGINALS = {standin: cls for cls, standin in reversed(_BASES.items())} | {
    dicts.Record: dict,
    events.Event: simpy.Event,
}

FUNCTIONS: dict[Any, Any] = {
    range: iteration.make_range,
    enumerate: iteration.make_enumerate,
    zip: iteration.make_zip,
    reversed: iteration.make_reversed,
    any: iteration.any_true,
    all: iteration.all_true,
    sum: iteration.total,
    min: iteration.smallest,
    max: iteration.largest,
    sorted: lists.sorted_list,
    heapq.heappush: lists.heappush,
    heapq.heappop: lists.heappop,
    abs: numbers.absolute,
    divmod: numbers.divide,
    math.floor: numbers.floor,
    math.ceil: numbers.ceil,
    math.isnan: numbers.is_nan,
    math.isinf: numbers.is_inf,
    math.isfinite: numbers.is_finite,
    np.zeros: arrays.zeros,
    np.empty: arrays.zeros,
    np.ones: arrays.ones,
    np.full: arrays.full,
    np.zeros_like: arrays.zeros_like,
    np.array: arrays.array,
    np.isfinite: arrays.is_finite,
    np.abs: selections.absolute,
    np.append: selections.append,
    np.arange: selections.arange,
    np.clip: selections.clip,
    np.count_nonzero: selections.count_nonzero,
    np.flatnonzero: selections.flatnonzero,
    np.maximum: selections.maximum,
    np.minimum: selections.minimum,
    np.where: selections.where,
    streams.open_stream: generators.open_stream,
    environment.Environment.process: scheduler.Environment.process,
    environment.Environment.timeout: scheduler.checked_timeout,
    environment.Environment._halt: scheduler.halt,
}

# np.argmin(x) and its like are the array's method of that name.
ARRAY_METHODS = {getattr(np, name): name for name in ("any", "all", "sum", "mean", "min", "max", "argmin", "argmax")}

SET_UP_ONLY = {environment.Environment.agent, cost.Account.__init__, monitors.watch, simpy.Environment}

# Their first argument is a constant at most calls, which makes their lookups cheap once they are put in line.
IN_LINE = {environment.Environment.stream, environment.Environment.emit, environment.Environment.tally}

_LIBRARIES = {"numpy", "scipy", "pandas", "torch", "numba", "matplotlib", "gymnasium"}


@functools.lru_cache(256)
def resolution_order(cls: type) -> tuple[type, ...]:
    """The classes in which compiled code looks for a method."""
    if origin_of(cls.__module__) >= Origin.COMPILER:
        return cls.__mro__
    own = [base for base in cls.__mro__ if base in _BASES or not base.__module__.startswith(("typing", "contextlib"))]
    order = [step for base in own for step in (_BASES[base].__mro__[:-1] if base in _BASES else [base])]
    return tuple(reversed(dict.fromkeys(reversed(order))))


def lacks_standin(cls: type) -> bool:
    """Whether it keeps its state where compiled code cannot follow: in C, or in SimPy's internals."""
    if origin_of(cls.__module__) is Origin.SIMPY:
        return cls not in _BASES
    return cls not in _BASES and cls.__module__ == "collections"


def is_trusted(cls: type) -> bool:
    return origin_of(cls.__module__) is not Origin.USER or cls in CLASSES or cls is types.GeneratorType


def is_runtime(cls: type) -> bool:
    return origin_of(cls.__module__) is Origin.RUNTIME


def is_library(function: types.FunctionType) -> bool:
    module = function.__globals__.get("__name__", "")
    package = module.partition(".")[0]
    file = function.__code__.co_filename
    standard = package in sys.stdlib_module_names and file.startswith((sysconfig.get_path("stdlib"), "<frozen"))
    return standard or package in _LIBRARIES or module == "simpy.util"


def declaration(mro: tuple[type, ...], name: str) -> str | None:
    """The annotation that a runtime class gives to a field."""
    return next((cls.__annotations__[name] for cls in mro if is_runtime(cls) and name in cls.__annotations__), None)
