"""Act when a program imports a module, and keep Sojourn's names out of the way of the program's own."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from importlib.machinery import PathFinder

from sim.support.code.origins import HOME, OUR_PACKAGES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_hidden: dict[str, ModuleType] = {}  # ours, while the program has its own under those names
_taken: list[str] = []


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
    """Forget those of Sojourn's packages whose names would find something else on the path, such as a `sim.py`."""
    for package in OUR_PACKAGES:
        found = PathFinder.find_spec(package)
        places = [found.origin] if found and found.origin else found and found.submodule_search_locations
        if places and not any(place.startswith(os.path.join(HOME, package) + os.sep) for place in places):
            _taken.append(package)
    _hidden.update(_take_out())


@contextlib.contextmanager
def own_packages() -> Iterator[None]:
    """For running Sojourn's code, which may import more of itself, inside such a program."""
    if "sim" not in _hidden:
        yield
        return
    programs = _take_out()
    sys.modules.update(_hidden)
    _hidden.clear()
    try:
        yield
    finally:
        _hidden.update(_take_out())
        sys.modules.update(programs)


def _take_out() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in _taken}
