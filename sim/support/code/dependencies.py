"""Walk over all that a model or a policy depends on in memory: the user's own code, and the values that it names."""

import contextlib
import dis
import enum
import functools
import importlib
import os
import re
import sys
import types
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping
from importlib.util import find_spec
from typing import Any

from sim.support.code.neighbours import PACKAGE, real_name
from sim.support.code.origins import OUR_PACKAGES, is_users, package_of

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
MISSING: Any = object()

# Storing into one of these runs none of the user's code.
_PLAIN_TYPES = {"list", "dict", "set", "deque", "defaultdict", "Counter", "OrderedDict", "ndarray", "float64", "int64"}
_PLAIN_TYPES |= {"DataFrame", "Series"}

Opened = tuple[object, Iterable[Any]]  # what a thing is, and its parts


class Walk:
    """Subclasses say what to do with each thing that is met.

    Variables whose names are `write_only` are left out. The code of libraries is not read, except that of `packages`.
    """

    def __init__(self, write_only: Container[str] = (), packages: Container[str] = ()) -> None:
        self.write_only, self.packages = write_only, packages
        self.functions: list[types.FunctionType] = []
        self._seen: dict[int, tuple[int, Any]] = {}

    def over(self, root: Any) -> Iterator[tuple[object, int]]:
        """Yield what each thing is, and how many parts it has."""
        pending = [root]
        while pending:
            label, parts = self._open(pending.pop())
            count = len(pending)
            pending += parts
            yield label, len(pending) - count

    def leave_out(self, things: Iterable[Any]) -> None:
        self._seen |= {id(thing): (-1, thing) for thing in things}

    def objects(self) -> list[Any]:
        """Those that have been met and could be changed, apart from code."""
        code = type, types.FunctionType, types.BuiltinFunctionType, types.ModuleType
        return [thing for place, thing in self._seen.values() if place >= 0 and not isinstance(thing, code)]

    def follows(self, module: str | None, file: str | None) -> bool:
        return is_users(file) or package_of(module) in self.packages

    def is_namespace(self, thing: Any, attribute: str) -> bool:
        """Whether code that takes `attribute` from `thing` depends on nothing else in it."""
        return isinstance(thing, types.ModuleType) and self._follows_module(thing)

    def variable(self, holder: Any, name: str, value: Any) -> None:
        """Called for each global (held by a namespace), enclosed variable (by a cell) and attribute of a class."""

    def collection(self, thing: Any) -> Opened:
        return type(thing).__name__, thing.items() if isinstance(thing, Mapping) else thing

    def instance(self, thing: Any) -> Opened:
        raise NotImplementedError

    def read_values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that can bear on a result."""
        return {
            name: value
            for name, value in values.items()
            if name not in self.write_only or not (type(value) in ATOMS or type(value).__name__ in _PLAIN_TYPES)
        }

    def _open(self, thing: Any) -> Opened:
        cls = type(thing)
        if cls in ATOMS:
            return thing, ()
        if cls in (tuple, frozenset):
            return self.collection(thing)
        if cls is types.CodeType:
            return essence_of(thing), ()
        if cls is types.MethodType:
            return "method", [thing.__func__, thing.__self__]
        if id(thing) in self._seen:
            return ("again", self._seen[id(thing)][0]), ()
        self._seen[id(thing)] = len(self._seen), thing
        if cls in (list, deque, set, dict, types.MappingProxyType):
            return self.collection(thing)
        if cls is types.FunctionType:
            return self.function(thing)
        if isinstance(thing, type):
            return self._class(thing)
        if isinstance(thing, types.ModuleType):  # used by itself, so any of its names may be read
            names = [name for name in vars(thing) if not name.startswith("__")] if self._follows_module(thing) else []
            return thing.__name__, self._globals(vars(thing), [(name,) for name in names])
        if isinstance(thing, classmethod | staticmethod):
            return cls.__name__, [thing.__func__]
        if isinstance(thing, property | functools.cached_property):
            return "property", [getattr(thing, name, None) for name in ("fget", "fset", "func")]
        if isinstance(thing, enum.Enum):
            return thing.name, [cls, thing.value]
        if cls is functools.partial:
            return "partial", [thing.func, thing.args, *self.arguments(thing.keywords)]
        return ("environment variables", ()) if thing is os.environ else self.instance(thing)

    def arguments(self, keywords: dict[str, Any]) -> Iterable[Any]:
        return self.read_values(keywords).items()

    def function(self, function: types.FunctionType) -> Opened:
        code, enclosed = function.__code__, []
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            enclosed += self._variables(cell, {name: content_of(cell)})
        if not self.follows(function.__module__, code.co_filename):
            return (package_of(function.__module__), function.__qualname__), enclosed
        self.functions.append(function)
        names = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
        own = [*self.read_values(defaults).items(), *self.arguments(function.__kwdefaults__ or {}), vars(function)]
        paths, imports = _mentions(code)
        modules = filter(None, (_own_module(real_name(name, code.co_filename)) for name in imports))
        return essence_of(code), [*own, *enclosed, *modules, *self._globals(function.__globals__, paths)]

    def _globals(self, namespace: dict[str, Any], paths: Iterable[tuple[str, ...]]) -> list[Any]:
        """A path is a name, and the attributes that are taken from it."""
        found = []
        for name, *attributes in paths:
            holder: Any = namespace
            value = namespace.get(name, MISSING)
            while attributes and self.is_namespace(value, attributes[0]):
                holder, name = value if isinstance(value, type) else vars(value), attributes.pop(0)
                value = getattr(value, name, MISSING)
            found += [sys.argv] if value is sys and attributes[:1] == ["argv"] else []
            found += self._variables(holder, {name: value}) if not name.startswith("__") else []
        return found

    def _variables(self, holder: Any, values: dict[str, Any]) -> list[Any]:
        values = self.read_values(values)
        for name, value in values.items():
            self.variable(holder, name, value)
        return [value for value in values.values() if value is not MISSING]

    def _class(self, cls: type) -> Opened:
        if not self.follows_class(cls):
            return (package_of(cls.__module__), cls.__qualname__), ()
        hidden = "_" if issubclass(cls, enum.Enum) else ("__", "_abc_")  # caches, which fill up with use
        members = {
            name: value
            for name, value in vars(cls).items()
            if not name.startswith(hidden) or isinstance(value, types.FunctionType) or name == "__pydantic_fields__"
        }
        return (cls.__qualname__, list(members)), [*cls.__bases__, *self._variables(cls, members)]

    def follows_class(self, cls: type) -> bool:
        """One from a notebook has a module with no file, and one from a script that has been run may have no module."""
        home = sys.modules.get(cls.__module__)
        if home is None or cls.__module__ == "__main__":
            return True
        return self._follows_module(home)

    def _follows_module(self, module: types.ModuleType) -> bool:
        return self.follows(module.__name__, vars(module).get("__file__"))


def packages_of(model: Any) -> set[str]:
    """A model is the user's own code even if it has been installed as a package."""
    while isinstance(model, functools.partial | types.MethodType):
        model = model.func if isinstance(model, functools.partial) else model.__func__
    return {package_of(getattr(model, "__module__", None))} - {*OUR_PACKAGES, *sys.stdlib_module_names, ""}


def content_of(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return MISSING


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes_in(constant)


def essence_of(code: types.CodeType) -> tuple[Any, ...]:
    """What the code does, apart from where it stands in which file."""
    constants = [
        essence_of(item) if isinstance(item, types.CodeType) else sorted(map(repr, item)) if is_set else repr(item)
        for item in code.co_consts
        for is_set in [isinstance(item, frozenset)]
    ]
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return code.co_code, code.co_exceptiontable, code.co_names, parameters, constants


@functools.lru_cache(4096)
def _mentions(code: types.CodeType) -> tuple[list[tuple[str, ...]], list[str]]:
    """The globals that the code uses, each with the attributes that it takes from them; and the modules it imports."""
    paths: list[list[str]] = []
    imports, following = [], False
    for step in (step for inner in codes_in(code) for step in dis.get_instructions(inner)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL"):
            paths.append([step.argval])
            following = step.opname != "STORE_GLOBAL"
        elif following and step.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"):
            paths[-1].append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            following = False
            imports += [step.argval] if step.opname == "IMPORT_NAME" else []
    paths += [[name] for inner in codes_in(code) for name in names_in_text(inner)]
    return list(dict.fromkeys(map(tuple, paths))), imports


def names_in_text(code: types.CodeType) -> list[str]:
    """The variables that the code may name in strings, as in `eval("rate")` or `frame.query("age > @limit")`."""
    names = set(code.co_names)
    pattern = r"\w+" if names & {"eval", "exec", "globals"} else r"(?<=@)\w+" if "query" in names else None
    return re.findall(pattern, " ".join(x for x in code.co_consts if isinstance(x, str))) if pattern else []


def _own_module(name: str) -> types.ModuleType | None:
    """What an import inside a function will find, if it is the user's."""
    top = package_of(name)
    found = top and (getattr(sys.modules.get(top), "__spec__", None) or (top not in sys.modules and find_spec(top)))
    if top == PACKAGE or (found and found.has_location and is_users(found.origin)):
        with contextlib.suppress(ImportError):
            return importlib.import_module(name)
    return None
