"""Put the native engine in SimPy's place: for good, or for as long as Sojourn runs a model."""

import atexit
import contextlib
import gc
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
    import random

    import simpy

    from sim.native import core, events

    _installed.enter_context(native_methods())
    _installed.callback(setattr, install, "done", False)
    vars(install)["done"] = True
    originals = dict(events.ORIGINALS)
    draws = [patch for patch in _method_patches if patch.owner is random and patch.original]
    replacements = {id(patch.original): vars(random)[patch.name] for patch in draws}
    _installed.callback(setattr, simpy.Environment, "__new__", lambda cls, *_, **__: object.__new__(cls))
    simpy.Environment.__new__ = _making(core.Environment)  # type: ignore[method-assign]
    if _are_in_use({*originals.values(), simpy.rt.RealtimeEnvironment}):  # so they stay, and ours pass for them
        _rebind(replacements)
        return
    _installed.callback(events.ORIGINALS.update, originals)
    events.ORIGINALS.clear()
    _rebind(replacements | {id(original): cls for cls, original in originals.items()})
    real_time = simpy.RealtimeEnvironment
    _rebind({id(real_time): importlib.reload(simpy.rt).RealtimeEnvironment})
    _installed.callback(setattr, simpy.rt, "RealtimeEnvironment", real_time)


def _are_in_use(classes: set[type]) -> bool:
    """Whether any of SimPy's classes has been derived from or changed, or there is an environment already."""
    environments = [cls for cls in classes if hasattr(cls, "run")]
    return (
        not all(classes.issuperset(cls.__subclasses__()) for cls in classes)
        or patched_class() is not None
        or any(type(thing) in environments for thing in gc.get_referrers(*environments))
    )


def uninstall() -> None:
    _installed.close()


def is_installed() -> bool:
    return bool(vars(install).get("done"))


@contextlib.contextmanager
def native_methods() -> Iterator[None]:
    """Meanwhile `random` is native, and so are SimPy's resources, in native environments."""
    import random

    from sim.native import agenda, distributions, resources

    agenda._MOST_CHANGES += 2  # these patches and their removal are no sign of a class that keeps changing
    if not _method_patches:
        methods: dict[tuple[Any, str], Any] = dict(resources.METHODS)
        if sys.version_info < (3, 15):  # a later Python may draw differently
            for name, method in distributions.METHODS.items():
                methods[random.Random, name] = method
                methods |= {} if name[0] == "_" else {(random, name): types.MethodType(method, vars(random)["_inst"])}
        _method_patches.extend(Patch(*place, _unless_patched(method)) for place, method in methods.items())
    with contextlib.ExitStack() as stack:
        for patch in _method_patches:
            if patch.owner is not random or "numba" not in sys.modules:  # which knows those functions by identity
                stack.enter_context(patch)
        yield


@atexit.register
def _let_files_be_flushed() -> None:
    """An extension never lets go of SimPy's classes, so a function patched into one keeps its globals for ever.

    Python would then not close the files among them, unless their module is alive too.
    """
    for name, module in list(sys.modules.items()):
        if type(module) is types.ModuleType and package_of(name) not in sys.stdlib_module_names:
            is_installed_package = "-packages" in str(vars(module).get("__file__"))
            if not is_installed_package and sys.getrefcount(vars(module)) > 2:
                vars(module)["__this_module__"] = module


def replaced(member: Any) -> Any:
    """The method of SimPy's or of Python's whose place a native one has taken; or else the member itself."""
    return next((patch.original for patch in _method_patches if patch.replacement is member), member)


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


def _rebind(replacements: dict[int, Any]) -> None:
    """Wherever the classes and functions have been imported by name."""
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {}) if type(module) is types.ModuleType else {}
        if not replacements.keys().isdisjoint(map(id, names.values())) and not module.__name__.startswith("sim.native"):
            for name, value in [(name, value) for name, value in names.items() if id(value) in replacements]:
                _installed.callback(_bind, module.__name__, name, value)
                names[name] = replacements[id(value)]


def _bind(module: str, name: str, value: Any) -> None:
    if module in sys.modules:
        setattr(sys.modules[module], name, value)
