"""Find what stands in for a class or a function."""

import functools
import importlib
import sys
import types
from typing import Any

from sim.compiled.bridge.origins import Author, author_in, bases_of, original
from sim.compiled.frontend.functions import runtime_name
from sim.compiled.ir.layouts import RUNTIME
from sim.compiled.runtime.primitives import members_for

_ALWAYS = "simulation.scheduler simulation.resources errors sequences lists dicts sets iteration numbers strings"
_ALWAYS += " library.decorators library.files library.iterators library.times"
_IF_IMPORTED = {
    "bisect": "library.bisection",
    "_csv": "library.tables",
    "copy": "library.copying",
    "datetime": "library.dates",
    "heapq": "library.heaps",
    "queue": "library.queues",
    "logging": "library.loggers",
    "random": "library.randoms",
    "uuid": "library.identifiers",
    "numpy": "numpy",
    "sim.model.environment": "simulation.episodes",
}
ABSENT: Any = object()


def load_runtime() -> None:
    for name in [*_ALWAYS.split(), *(ours for theirs, ours in _IF_IMPORTED.items() if theirs in sys.modules)]:
        runtime(name)
    runtime("library.texts").register()
    order_of.cache_clear()


def runtime(name: str) -> Any:
    return sys.modules.get(RUNTIME + name) or importlib.import_module(RUNTIME + name)


@functools.cache
def order_of(cls: type) -> tuple[tuple[type, Any], ...]:
    """The classes in which a member is looked for, each with its stand-in or None."""
    return tuple((base, members_for(base)) for base in bases_of(cls))


def own_member(cls: type, name: str) -> Any:
    """Of one of the runtime's classes, with those of its bases that stand for nothing themselves."""
    written = "_" + name[1:] if name[0] == "$" else name
    if runtime_name(written) == name:
        for base in cls.__mro__[:-1]:
            if written in vars(base) and not (written == "__hash__" and vars(base)[written] is None):
                return ABSENT if written in ("__dict__", "__doc__", "originals", "shaped_by") else vars(base)[written]
    return ABSENT


def shaping_parameters(cls: type) -> tuple[tuple[int, str], ...] | None:
    """Events of some classes have a shape for each type of these arguments, wherever they are made."""
    return next((stand_in.shaped_by for _, stand_in in order_of(cls) if hasattr(stand_in, "shaped_by")), None)


def owner_of(function: Any) -> tuple[type, str] | None:
    """The class that a method of Python's or of SimPy's is defined in, and its name there."""
    if isinstance(function, types.MethodDescriptorType | types.WrapperDescriptorType):
        return function.__objclass__, function.__name__
    is_native = type(function).__name__ == "cython_function_or_method"
    if is_native or (type(function) is types.FunctionType and author_in(function.__globals__) == Author.LIBRARY):
        name, _, member = function.__qualname__.partition(".")
        cls = getattr(sys.modules.get(function.__module__), name, None)
        if isinstance(cls, type) and (is_native or original(vars(original(cls)).get(member)) is function):
            return cls, member
    return None
