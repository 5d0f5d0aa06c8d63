"""All that a model or a policy depends on in memory: the user's own code, and the values that this code names.

Its digest tells whether saved results came from the same thing. Its bindings bring a worker's imports up to date.
"""

import contextlib
import dataclasses
import dis
import enum
import functools
import hashlib
import importlib
import inspect
import site
import sys
import sysconfig
import types
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

_OURS = ("sim", "learners", "analysis", "scenarios")
_Opened = tuple[object, Iterable[Any]]  # what a thing is, and its parts


class Fingerprint:
    """`bindings` lists (owner, attribute) for globals, class attributes and code. A `shallow` reach skips those."""

    def __init__(self, thing: Any, *, shallow: bool = False) -> None:
        self.shallow = shallow
        self.bindings: dict[tuple[Any, str], None] = {}
        self.named: dict[str, Any] = {}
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
            return "set", sorted(Fingerprint(item, shallow=True).digest for item in thing)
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
        if isinstance(thing, types.ModuleType):  # any of its names may be read, by getattr or through another name
            whole = not self.shallow and is_users(getattr(thing, "__file__", None))
            return thing.__name__, self._globals(vars(thing), list(vars(thing))) if whole else ()
        return None

    def _function(self, function: types.FunctionType) -> _Opened:
        enclosed = [_content(cell) for cell in function.__closure__ or ()]
        if not is_users(function.__code__.co_filename):
            return (function.__module__, function.__qualname__), enclosed
        own = [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), *enclosed]
        if self.shallow:
            return "function", own
        self.files.add(function.__code__.co_filename)
        self.named[function.__qualname__] = function
        self.bindings |= {(function, name): None for name in ("__code__", *vars(function))}
        steps = list(_instructions(function.__code__))
        names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        imported = [_own_module(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        return "function", [*own, *imported, *self._globals(function.__globals__, names)]

    def _globals(self, namespace: Mapping[str, Any], names: list[str]) -> list[Any]:
        home = sys.modules.get(namespace.get("__name__", ""))
        found = {name: namespace[name] for name in names if name in namespace and not name.startswith("__")}
        values = {name: value for name, value in found.items() if not isinstance(value, types.ModuleType)}
        self.named |= values
        if home and vars(home) is namespace and home.__name__ != "__main__":
            self.bindings |= {(home, name): None for name in values}
        return list(found.values())

    def _class(self, cls: type) -> _Opened:
        home = sys.modules.get(cls.__module__)
        if self.shallow or cls.__module__ == "builtins" or (home and not is_users(getattr(home, "__file__", "<cell>"))):
            return cls.__qualname__, ()
        hidden = "_" if issubclass(cls, enum.Enum) else ("__", "_abc_")  # caches, which fill up with use
        members = {
            name: value
            for name, value in vars(cls).items()
            if not name.startswith(hidden) or isinstance(value, types.FunctionType)
        }
        values = {name: value for name, value in members.items() if not hasattr(value, "__get__")}
        self.named |= {f"{cls.__qualname__}.{name}": value for name, value in values.items()}
        if not issubclass(cls, enum.Enum):
            self.bindings |= {(cls, name): None for name in values}
        return cls.__qualname__, [*cls.__bases__, *members.items()]


def _instance(thing: Any) -> _Opened:
    cls = type(thing)
    if isinstance(thing, types.MethodType):
        return "method", [thing.__func__, thing.__self__]
    if isinstance(thing, enum.Enum):
        return thing.name, [cls, thing.value]
    if isinstance(thing, classmethod | staticmethod):
        return cls.__name__, [thing.__func__]
    if isinstance(thing, weakref.WeakKeyDictionary | weakref.WeakValueDictionary | weakref.WeakSet):
        return "cache", ()
    if thing is np.random.mtrand._rand:  # every SciPy distribution holds it
        return "NumPy's global generator", ()
    if isinstance(thing, property | functools.cached_property):
        return "property", [getattr(thing, name, None) for name in ("fget", "fset", "func")]
    if cls.__name__ == "TrainedPolicy" and hasattr(thing.rule, "to_dict"):  # without its working memory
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
    ours = [str(Path(__file__).parents[2] / package) for package in _OURS]
    return not any(Path(file).resolve().is_relative_to(Path(folder).resolve()) for folder in [*libraries, *ours])


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _own_module(name: str) -> types.ModuleType | None:
    """What an import inside a function will find, if it is the user's."""
    top = name.partition(".")[0]
    found = top and (getattr(sys.modules.get(top), "__spec__", None) or (top not in sys.modules and find_spec(top)))
    if found and found.has_location and is_users(found.origin):
        with contextlib.suppress(ImportError):
            return importlib.import_module(name)
    return None


def _content(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return None
