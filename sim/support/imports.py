"""Act when a program imports a module, and keep Sojourn's names out of the way of the program's own."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

from sim.support.code.origins import OUR_PACKAGES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator
    from types import ModuleType
    from typing import Any

_hidden: dict[str, ModuleType] = {}  # ours, until the program asks for them


class AfterImport:
    """A finder that calls `action` with the module `name` as soon as that has been imported."""

    def __init__(self, name: str, action: Callable[[ModuleType], object]) -> None:
        self.name, self.action = name, action
        if name in sys.modules:
            action(sys.modules[name])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self.name:
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if not isinstance(finder, AfterImport))
        found = next(filter(None, others), None)
        if found and found.loader:
            self.loader, found.loader = found.loader, self  # type: ignore[assignment]
        return found

    def create_module(self, specification: ModuleSpec) -> None:
        """The default will do."""

    def exec_module(self, module: Any) -> None:
        sys.meta_path.remove(self)
        module.__loader__ = module.__spec__.loader = self.loader
        with _without_metadata(module) if self.name == "simpy" else contextlib.nullcontext():
            self.loader.exec_module(module)
        self.action(module)

    def __getattr__(self, name: str) -> Any:
        if "loader" not in vars(self):
            raise AttributeError(name)
        return getattr(self.loader, name)


@contextlib.contextmanager
def _without_metadata(simpy: ModuleType) -> Iterator[None]:
    """SimPy spends most of its import on looking up its own version. That can wait until somebody asks."""
    if "importlib.metadata" in sys.modules:
        yield
        return

    def version(name: str) -> str:
        if name != "__version__":
            raise AttributeError(f"module 'simpy' has no attribute {name!r}")
        return str(importlib.import_module("importlib.metadata").version("simpy"))

    blank: Any = type(sys)("importlib.metadata")
    blank.version = str
    sys.modules[blank.__name__] = vars(importlib)["metadata"] = blank
    try:
        yield
    finally:
        del sys.modules[blank.__name__], vars(importlib)["metadata"]
    vars(simpy).pop("__version__", None)
    vars(simpy).setdefault("__getattr__", version)


def give_way() -> None:
    """Put Sojourn's packages aside, so that a program which imports `sim`, say, gets its own if it has one."""
    _hidden.update(_take_out(sys.modules, OUR_PACKAGES))
    sys.meta_path.insert(0, _PutBack())


class _PutBack:
    """A finder that brings a package back if the program turns out to mean Sojourn's."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in OUR_PACKAGES or name not in _hidden:
            return None
        found, ours = PathFinder.find_spec(name), str(_hidden[name].__file__)
        if found and not (found.origin and os.path.samefile(found.origin, ours)):
            return None
        return ModuleSpec(name, self, origin=ours)  # type: ignore[arg-type]

    def create_module(self, specification: ModuleSpec) -> None:
        """The default will do, since it is replaced."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules.update(_take_out(_hidden, [module.__name__]))


def forget_modules_named_in(folder: str) -> None:
    """Sojourn may have imported `signal`, say, where the program has a `signal.py`."""
    for name, module in list(sys.modules.items()):
        is_from_a_file = getattr(getattr(module, "__spec__", None), "has_location", False)
        if is_from_a_file and name != "__main__" and os.path.isfile(os.path.join(folder, f"{name}.py")):
            del sys.modules[name]


@contextlib.contextmanager
def own_packages() -> Iterator[None]:
    """For running Sojourn's code, which may import more of itself, inside a program that it has given way to."""
    aside = [package for package in OUR_PACKAGES if package in _hidden]
    if not aside:
        yield
        return
    programs = {} if sys.modules.keys().isdisjoint(aside) else _take_out(sys.modules, aside)
    sys.modules.update(_take_out(_hidden, aside))
    try:
        yield
    finally:
        _hidden.update(_take_out(sys.modules, aside))
        sys.modules.update(programs)


def _take_out(modules: dict[str, ModuleType], packages: Container[str]) -> dict[str, ModuleType]:
    return {name: modules.pop(name) for name in list(modules) if name.partition(".")[0] in packages}
