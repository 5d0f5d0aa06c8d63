"""Have the SimPy environments of this process, and of the processes that it starts, run on a faster engine."""

from __future__ import annotations

import gc
import os
import sys

from sim.errors import InputError, Unsupported
from sim.native import is_built
from sim.support.code.origins import HOME
from sim.support.imports import AfterImport, own_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

ENGINES = ("auto", "simpy", "native", "compiled")
NOT_BUILT = "the native engine was not built, because there was no C compiler when Sojourn was installed"
CAN_COMPILE = os.name == "posix"  # Windows has no `fork`, and hides the C functions that compiled code calls
_SPAWNERS = ("multiprocessing.spawn", "joblib.externals.loky.backend.spawn", "loky.backend.spawn")

_chosen: list[str] = []


def accelerate(engine: str = "auto") -> None:
    """Run every SimPy environment that is made from now on sooner, with the same results.

    Call it at the top of a script or a notebook. `engine="simpy"` goes back to SimPy itself.
    """
    check_engine(engine)
    is_first = not _chosen
    _chosen[:] = [engine]
    if is_first:
        AfterImport("simpy", _take_over)
        for name in _SPAWNERS:
            AfterImport(name, _pass_on)
    elif "simpy" in sys.modules:
        _take_over(sys.modules["simpy"])


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise InputError(f"engine must be 'auto', 'simpy', 'native' or 'compiled', not {engine!r}")
    if engine in ("native", "compiled") and not is_built():
        raise Unsupported(NOT_BUILT)
    if engine == "compiled" and not CAN_COMPILE:
        raise Unsupported("models can be compiled only on Linux and macOS; leave the engine as 'auto'")


def _take_over(simpy: ModuleType) -> None:
    if not (reason := obstacle(simpy)):
        with own_packages():
            from sim.native import core, install
            from sim.running.scripts import choosing

            takers: Any = {"auto": [choosing.run_either], "compiled": [choosing.run_compiled]}
            core.TAKE_OVER[:] = takers.get(_chosen[0], []) if CAN_COMPILE else []
            install.uninstall() if _chosen == ["simpy"] else install.install()
        gc.collect(0)  # a collection in a short run would change the order in which its processes are closed at exit
    elif _chosen[0] in ("native", "compiled"):
        raise Unsupported(reason)


def obstacle(simpy: ModuleType) -> str | None:
    """Why the native engine cannot stand in for what was imported, such as a project's own copy of an old SimPy."""
    if not is_built():
        return NOT_BUILT
    folder = os.path.dirname(os.path.dirname(simpy.__file__ or ""))
    beside = os.listdir(folder) if os.path.isdir(folder) else []
    if any(name.startswith("simpy-4.1.") and name[10:12] not in ("0.", "1.") for name in beside):
        return None
    return f"the native engine follows SimPy 4.1.2, and {simpy.__file__} is another version, or a copy"


def _pass_on(spawner: Any) -> None:
    """A worker that is not forked begins by unpickling what this function of its parent's gives."""
    prepare = spawner.get_preparation_data
    spawner.get_preparation_data = lambda *given, **named: prepare(*given, **named) | {"sojourn": _InWorker()}


class _InWorker:
    def __reduce__(self) -> tuple[Any, ...]:
        path = [entry or os.getcwd() for entry in sys.path]
        start = f"""if True:
            import sys
            sys.path.insert(0, {HOME!r})
            from sim.running.scripts import acceleration
            from sim.support import imports
            sys.path[:] = {path!r}
            imports.give_way()
            acceleration.accelerate({_chosen[0]!r})"""
        return exec, (start, {})
