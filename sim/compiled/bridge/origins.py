"""Whose code a class or a function is, and what it stands for while the native engine is in SimPy's place."""

import enum
import functools
import sys
import types
from collections.abc import Callable
from typing import Any

from sim.compiled.ir.layouts import RUNTIME
from sim.native import install
from sim.native.events import COUNTERPARTS, Event
from sim.support.code.origins import OUR_PACKAGES, is_users, package_of


class Author(enum.IntEnum):
    """Code that is `CLOSED` is not read: compiled code can call it only where the runtime has a stand-in."""

    CLOSED, RUNTIME, LIBRARY, SOJOURN, USER = range(5)


_CLOSED = {"numpy", "scipy", "pandas", "torch", "numba", "matplotlib", "gymnasium", "sklearn", "networkx", "polars"}
_CLOSED |= {"pyarrow", "statsmodels", "tensorflow", "jax", "tqdm", "rich", "pydantic", "plotly", "streamlit", "loguru"}
# What runs and stores models changes from run to run, so a model that seemed to reach it would miss the cache.
_MACHINERY = (
    "sim.compiled",
    "sim.native",
    "sim.running",
    "sim.storage",
    "sim.support.code",
    "sim.testing.engines",
    "analysis",
)
_USED_IN_MODELS = {"sim.storage.policies", "sim.running.studies.optimisation"}
_USED_IN_MODELS |= {"sim.running.training.branches", "sim.running.training.outcome"}
_EMPTY_BASES = {"typing", "abc", "contextlib", "collections.abc", "_collections_abc"}
_NATIVE = {original: cls for cls, original in COUNTERPARTS.items()}


def author_in(namespace: dict[str, Any]) -> Author:
    return _author(namespace.get("__name__") or "", namespace.get("__file__"))


def author_of(cls: type) -> Author:
    if not cls.__flags__ & 512 or isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType):  # written in C
        return Author.CLOSED
    return _author(cls.__module__, getattr(sys.modules.get(cls.__module__), "__file__", None))


@functools.cache
def _author(module: str, file: str | None) -> Author:
    package = package_of(module)
    if is_users(file):
        return Author.USER
    if package in ("simpy", "random"):
        return Author.LIBRARY
    if package in OUR_PACKAGES:
        is_closed = module.startswith(_MACHINERY) and module not in _USED_IN_MODELS
        return Author.RUNTIME if module.startswith(RUNTIME) else Author.CLOSED if is_closed else Author.SOJOURN
    return Author.CLOSED if package in _CLOSED or package in sys.stdlib_module_names else Author.USER


def original(thing: Any) -> Any:
    """SimPy's class for a native one, and SimPy's or Python's method for a native one."""
    return COUNTERPARTS.get(thing, thing) if isinstance(thing, type) else install.replaced(thing)


def native(cls: type) -> type:
    return _NATIVE.get(cls, cls)


def _bases_of(cls: type) -> tuple[type, ...]:
    """Its `__mro__`, as it would be on SimPy."""
    bases = [original(base) for base in cls.__mro__]
    kept = [base for base in reversed(bases) if not base.__module__.startswith("sim.native") and not _is_empty(base)]
    return tuple(reversed(dict.fromkeys(kept)))


bases_of: Callable[[Any], tuple[type, ...]] = functools.lru_cache(1024)(_bases_of)


def _is_empty(base: type) -> bool:
    """Such as `Generic`, which only marks a class."""
    is_marker = base.__name__ in ("Generic", "Protocol", "ABC", "AbstractContextManager")
    return (is_marker and base.__module__ in _EMPTY_BASES) or "_is_kernel" in vars(base)


def is_event(cls: type) -> bool:
    return original(Event) in bases_of(cls)


def derives(cls: type, classes: Any) -> bool:
    """`issubclass`, where a native class is SimPy's."""
    if isinstance(classes, tuple):
        return any(derives(cls, each) for each in classes)
    return issubclass(cls, classes) or (isinstance(classes, type) and original(classes) in bases_of(cls))
