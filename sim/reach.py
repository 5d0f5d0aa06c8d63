"""All that a model or a policy depends on in memory: the user's own code, and the values that this code names.

Its digest tells whether saved results came from the same thing. Its bindings bring a worker's imports up to date.
"""

import dataclasses
import enum
import functools
import hashlib
import inspect
import site
import sys
import sysconfig
import types
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sim.policies import TrainedPolicy

_OURS = ("sim", "learners", "analysis", "scenarios")
_Opened = tuple[object, Iterable[Any]]  # what a thing is, and its parts


class Reach:
    """`bindings` lists (owner, attribute) for globals, class attributes and code. A `shallow` reach skips those."""

    def __init__(self, thing: Any, *, shallow: bool = False) -> None:
        self.shallow = shallow
        self.bindings: dict[tuple[Any, str], None] = {}
        self.files: set[str] = set()
        self._seen: dict[int, tuple[int, Any]] = {}
        total, pending = hashlib.blake2b(digest_size=8), [thing]
        while pending:
            label, parts = self._open(pending.pop())
            parts = list(parts)
            total.update(f"{label!r}/{len(parts)};".encode(errors="surrogatepass"))
            pending += parts
        self.digest = total.hexdigest()

    def _open(self, thing: Any) -> _Opened:
        if thing is None or type(thing) in (bool, int, float, complex, str, bytes, range):
            return thing, ()
        if isinstance(thing, np.ndarray | np.generic):
            content = thing.tolist() if thing.dtype.hasobject else hashlib.sha256(thing.tobytes()).digest()
            return (str(thing.dtype), thing.shape), [content]
        if type(thing) is tuple:
            return "tuple", thing
        if type(thing) in (set, frozenset):
            return "set", sorted(Reach(item, shallow=True).digest for item in thing)
        if id(thing) in self._seen:
            return ("again", self._seen[id(thing)][0]), ()
        self._seen[id(thing)] = len(self._seen), thing
        if type(thing) in (list, deque):
            return "list", thing
        if type(thing) in (dict, types.MappingProxyType):
            return "dict", thing.items()
        return self._code(thing) or _instance(thing)

    def _code(self, thing: Any) -> _Opened | None:
        if isinstance(thing, types.CodeType):
            return (thing.co_code, thing.co_names), thing.co_consts
        if isinstance(thing, types.FunctionType):
            return self._function(thing)
        if isinstance(thing, type):
            return self._class(thing)
        if isinstance(thing, types.ModuleType):
            return thing.__name__, ()
        return None

    def _function(self, function: types.FunctionType) -> _Opened:
        enclosed = [_content(cell) for cell in function.__closure__ or ()]
        if not is_users(function.__code__.co_filename):
            return (function.__module__, function.__qualname__), enclosed
        own = [function.__code__, function.__defaults__, function.__kwdefaults__, *enclosed]
        if self.shallow:
            return "function", own
        self.files.add(function.__code__.co_filename)
        self.bindings[function, "__code__"] = None
        names = list(dict.fromkeys(_names_in(function.__code__)))
        modules = [value for value in enclosed if isinstance(value, types.ModuleType)]
        named = self._named(function.__globals__, names, modules)
        for module in modules:  # it grows, for `package.module.RATE`
            if is_users(getattr(module, "__file__", None)):
                named += self._named(vars(module), names, modules)
        return "function", [*own, *named]

    def _named(self, namespace: Mapping[str, Any], names: list[str], modules: list[types.ModuleType]) -> list[Any]:
        home = sys.modules.get(namespace.get("__name__", ""))
        found = {name: namespace[name] for name in names if name in namespace and not name.startswith("__")}
        for name, value in found.items():
            if isinstance(value, types.ModuleType):
                modules += [] if value in modules else [value]
            elif home and vars(home) is namespace and home.__name__ != "__main__":
                self.bindings[home, name] = None
        return list(found.values())

    def _class(self, cls: type) -> _Opened:
        home = sys.modules.get(cls.__module__)
        if self.shallow or cls.__module__ == "builtins" or (home and not is_users(getattr(home, "__file__", "<cell>"))):
            return cls.__qualname__, ()
        members = {
            name: value
            for name, value in vars(cls).items()
            if not name.startswith(("__", "_abc_")) or isinstance(value, types.FunctionType)
        }
        if not issubclass(cls, enum.Enum):
            self.bindings |= {(cls, name): None for name, value in members.items() if not hasattr(value, "__get__")}
        return cls.__qualname__, [*cls.__bases__, *members.items()]


def _instance(thing: Any) -> _Opened:
    cls = type(thing)
    if isinstance(thing, types.MethodType):
        return "method", [thing.__func__, thing.__self__]
    if isinstance(thing, property | functools.cached_property):
        return "property", [getattr(thing, name, None) for name in ("fget", "fset", "func")]
    if isinstance(thing, TrainedPolicy) and hasattr(thing.rule, "to_dict"):  # without its working memory
        return "policy", [thing.to_dict()]
    if cls.__module__.split(".")[0] in _OURS and dataclasses.is_dataclass(thing):  # without what it has cached
        return cls.__qualname__, [getattr(thing, field.name) for field in dataclasses.fields(thing)]
    if cls.__module__.startswith("torch") and hasattr(thing, "detach"):  # its pickle holds an address
        return "tensor", [thing.detach().cpu().numpy()]
    if callable(thing) and (wrapped := inspect.getattr_static(thing, "__wrapped__", None)) is not None:
        return cls.__qualname__, [thing.__wrapped__ if hasattr(wrapped, "__set__") else wrapped]
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:  # a file, a lock or a connection: it has no value to compare
        return cls.__qualname__, ()
    if isinstance(reduced, str):
        return reduced, ()
    return "object", [cls, *(list(part) if isinstance(part, Iterator) else part for part in reduced)]


@functools.cache
def is_users(file: str | None) -> bool:
    """Whether code from `file` is neither Python's, nor an installed package's, nor Sojourn's."""
    if not file or file.startswith("<frozen"):
        return False
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    ours = [str(Path(__file__).parents[1] / package) for package in _OURS]
    return not any(Path(file).resolve().is_relative_to(Path(folder).resolve()) for folder in [*libraries, *ours])


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _content(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return None
