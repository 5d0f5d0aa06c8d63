"""Put the native engine in SimPy's place: for good, or for as long as Sojourn runs a model."""

import contextlib
import importlib
import sys
import types
from collections.abc import Iterator
from typing import Any

from sim.support.code.origins import package_of
from sim.support.patches import Patch

_method_patches: list[Patch] = []
_installed = contextlib.ExitStack()


def install() -> None:
    """Make every environment that is created from now on a native one."""
    if is_installed():
        return
    import simpy

    from sim.native import core, events

    _installed.enter_context(native_methods())
    _installed.callback(setattr, install, "done", False)
    vars(install)["done"] = True
    originals = dict(events.ORIGINALS)
    ours = {*originals.values(), simpy.rt.RealtimeEnvironment}
    if not all(ours.issuperset(cls.__subclasses__()) for cls in ours):
        # Classes that were derived from SimPy's cannot be moved, so SimPy's stay, and the native ones pass for them.
        _installed.callback(setattr, simpy.Environment, "__new__", lambda cls, *_, **__: object.__new__(cls))
        simpy.Environment.__new__ = _making(core.Environment)  # type: ignore[method-assign]
        return
    _installed.callback(events.ORIGINALS.update, originals)
    events.ORIGINALS.clear()
    replacements = {id(original): cls for cls, original in originals.items()}
    _rebind(replacements)
    real_time = simpy.RealtimeEnvironment
    _rebind({id(real_time): importlib.reload(simpy.rt).RealtimeEnvironment})
    _installed.callback(setattr, simpy.rt, "RealtimeEnvironment", real_time)


def uninstall() -> None:
    _installed.close()


def is_installed() -> bool:
    return bool(vars(install).get("done"))


@contextlib.contextmanager
def native_methods() -> Iterator[None]:
    """Meanwhile `random` is native, and so are SimPy's resources, in native environments."""
    import random

    from sim.native import distributions, resources

    if not _method_patches:
        methods: dict[tuple[Any, str], Any] = dict(resources.METHODS)
        if sys.version_info < (3, 15):  # a later Python may draw differently
            for name, method in distributions.METHODS.items():
                methods[random.Random, name] = method
                methods |= {} if name[0] == "_" else {(random, name): types.MethodType(method, vars(random)["_inst"])}
        _method_patches.extend(Patch(*place, _unless_patched(method)) for place, method in methods.items())
    with contextlib.ExitStack() as stack:
        for patch in _method_patches:
            stack.enter_context(patch)
        yield


def _unless_patched(ours: Any) -> Any:
    def replacement(present: Any) -> Any:
        """What a program has put there itself stays."""
        home = getattr(getattr(present, "cls", getattr(present, "fget", present)), "__module__", None) or ""
        return ours if home == "random" or home.startswith("simpy.") else present

    return replacement


def _making(native: type) -> Any:
    def __new__(cls: type, *arguments: Any, **keywords: Any) -> Any:
        is_stock = cls.__module__ == "simpy.core" and not patched_class()
        return native(*arguments, **keywords) if is_stock else object.__new__(cls)

    return __new__


def patched_class() -> str | None:
    """One of SimPy's own classes that has been changed, so that the native one cannot pass for it."""
    from sim.native.events import ORIGINALS

    for cls in ORIGINALS.values():
        for name, member in vars(cls).items():
            if not _is_simpys(name, member):
                return f"{cls.__name__}.{name}"
    return None


def _is_simpys(name: str, member: Any) -> bool:
    """Sojourn's own patches count as SimPy's, and so do the methods that `typing` gives to a class."""
    code = getattr(member, "fget", None) or getattr(member, "cls", None) or getattr(member, "__func__", member)
    if hasattr(code, "__globals__") or isinstance(code, type):
        home = code.__module__ if isinstance(code, type) else code.__globals__.get("__name__")
        return package_of(home) in ("simpy", "sim", "typing")
    return name in ("_value", "usage_since", "_abc_impl", "_is_protocol") or name.startswith("__")


def _rebind(replacements: dict[int, type]) -> None:
    """Wherever the classes have been imported by name."""
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {}) if type(module) is types.ModuleType else {}
        if not replacements.keys().isdisjoint(map(id, names.values())) and not module.__name__.startswith("sim.native"):
            for name, value in [(name, value) for name, value in names.items() if id(value) in replacements]:
                _installed.callback(names.__setitem__, name, value)
                names[name] = replacements[id(value)]
