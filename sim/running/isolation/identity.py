"""Fingerprints of models, policies and learners, by which saved work is known to be theirs."""

import contextlib
import dis
import inspect
import io
import os
import types
from collections.abc import Container, Iterable, Mapping
from pathlib import PurePath
from typing import Any

from sim.running.isolation.inputs import Inputs
from sim.support.code.dependencies import ATOMS, MISSING, Opened, codes_in, packages_of
from sim.support.code.fingerprint import Fingerprint, Shallow
from sim.support.code.origins import is_ours, package_of

LONGEST_PATH, MOST_PATHS = 1000, 1000


class Identity(Fingerprint):
    """It also gathers the text that could name `files`, and the `names` by which to say what has changed."""

    def __init__(self, model: Any, write_only: Container[str], learners: Iterable[Any] = ()) -> None:
        super().__init__(write_only, packages_of(model))
        self.files: set[str] = set()
        self._learners, self._known = list(learners), dict[Any, tuple[str, Any]]()

    def of(self, thing: Any) -> str:
        """An experiment asks for the same model's again at each point of its grid."""
        key = tuple(map(id, thing)) if type(thing) is tuple else id(thing)
        if key not in self._known:
            self._seen = {}
            self.leave_out(self._learners)
            self._known[key] = super().of(thing), thing
        return self._known[key][0]

    def inputs(self, out: str | os.PathLike[str]) -> Inputs:
        """For the work that is to be saved in `out`."""
        for cache in self.caches:
            cache.cache_clear()  # or the files behind it would go unnoticed
        return Inputs(out, self.files)

    def names(self) -> dict[str, str]:
        named: dict[str, Any] = {function.__qualname__: function for function in self.functions}
        for holder, name, value in self.variables:
            if value is not MISSING and not (isinstance(holder, type) and hasattr(value, "__get__")):
                named[f"{holder.__qualname__}.{name}" if isinstance(holder, type) else name] = value
        return {name: Shallow(self.write_only).of(value) for name, value in named.items()}

    def function(self, function: types.FunctionType) -> Opened:
        if self.follows(function.__module__, function.__code__.co_filename):
            for constant in (constant for code in codes_in(function.__code__) for constant in code.co_consts):
                self._note_path(constant)
        return super().function(function)

    def is_namespace(self, thing: Any, attribute: str) -> bool:
        """A class of parameters often holds settings that the model does not read, such as the number of runs."""
        if isinstance(thing, types.ModuleType) or is_ours(thing):
            return super().is_namespace(thing, attribute)
        cls = type(thing)
        is_plain = self.follows_class(thing) if cls is type else cls.__getattribute__ is object.__getattribute__
        value = (
            getattr(thing, "__dict__", {}).get(attribute, MISSING)
            if is_plain and all(thing is not x for x in self._learners)
            else MISSING
        )
        is_computed = hasattr(value, "__get__") or hasattr(inspect.getattr_static(cls, attribute, None), "__get__")
        return value is not MISSING and not is_computed and not attribute.startswith("__")

    def instance(self, thing: Any) -> Opened:
        """A file or a database that was opened before the run is an input too."""
        with contextlib.suppress(Exception):  # it has been closed, or has no name
            if isinstance(thing, io.IOBase) and not thing.writable():
                self.files.add(os.fsdecode(getattr(thing, "name", "")))
            elif package_of(type(thing).__module__) == "sqlite3":
                self.files.update(
                    path for _, _, path in getattr(thing, "connection", thing).execute("pragma database_list")
                )
        return super().instance(thing)

    def _open(self, thing: Any) -> Opened:
        self._note_path(thing)
        return (str(thing), ()) if isinstance(thing, PurePath) else super()._open(thing)

    def _note_path(self, thing: Any) -> None:
        if isinstance(thing, str | PurePath) and len(self.files) < MOST_PATHS:
            text = str(thing)
            if len(text) < LONGEST_PATH and os.path.splitext(text)[1][1:2].isalpha() and not text.endswith(".py"):
                self.files.update([text] if text.isprintable() else [])


class LearnerIdentity(Fingerprint):
    """Of a learner's settings and of the user's code in it, and not of what it has learned."""

    def of(self, thing: Any) -> str:
        return super().of(sorted(set(self._settings(thing, set()))))

    def _settings(self, thing: Any, seen: set[int]) -> Iterable[str]:
        """Sojourn's own learners show their settings in their reprs."""
        if type(thing) in ATOMS or id(thing) in seen:
            return
        seen.add(id(thing))
        cls, parts = type(thing), getattr(thing, "__dict__", {})
        if isinstance(thing, types.FunctionType):
            yield from [] if is_ours(thing) else [Fingerprint(self.write_only).of(thing)]
        elif isinstance(thing, Mapping | list | tuple) and len(thing) < 100:
            parts = dict(enumerate(thing.values() if isinstance(thing, Mapping) else thing))
        elif self.follows_class(cls):
            fixed = {name: parts[name] for name in parts.keys() - _reassigned(cls) if _is_constant(parts[name])}
            yield Fingerprint(self.write_only).of((cls, sorted(fixed.items())))
        elif not is_ours(thing):
            return
        for part in parts.values():
            yield from self._settings(part, seen)


def _is_constant(value: Any) -> bool:
    return all(map(_is_constant, value)) if type(value) is tuple else type(value) in ATOMS and value is not None


def _reassigned(cls: type) -> set[str]:
    methods = [x for base in cls.__mro__ for name, x in vars(base).items() if name not in ("__init__", "__post_init__")]
    codes = [code for method in methods if hasattr(method, "__code__") for code in codes_in(method.__code__)]
    return {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"}
