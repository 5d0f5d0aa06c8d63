"""Take a native environment's run over, if its processes can be compiled."""

import atexit
import contextlib
import functools
import os
import sys
import types
from collections.abc import Iterator
from typing import Any

from sim.compiled.bridge import output
from sim.compiled.bridge.mirrors import Misfit
from sim.compiled.infer.observation import Observation
from sim.compiled.infer.summary import Summary
from sim.compiled.lower.linking import target
from sim.compiled.machine import ONE_AT_A_TIME, Machine
from sim.compiled.run import Run, Trapped
from sim.errors import Unsupported
from sim.native import agenda, events, install
from sim.support import code_cache as cache
from sim.support.code.origins import HOME
from sim.support.imports import own_packages

MOST_MACHINES, TRIED = 80, 12
FAIR_TRIAL, MOST_LOSS = 100, 0.05  # runs of one environment, and seconds
_RUNNING = os.path.join(HOME, "sim", "running", "")  # `sim.run` notes the environments that a model makes
_REFUSED = b"refused: "
_CLASSES = [*events.COUNTERPARTS, *events.COUNTERPARTS.values()]
_checked: list[int] = []  # their versions
_machines: list[Machine] = []  # the last to be used comes last
atexit.register(_machines.clear)  # or they would keep the program's globals, whose processes and files must be closed


class Cold(Exception):
    """It would have to be compiled first."""


def opened(env: Any, last: Any, copied: Any = None, *, may_compile: bool, may_last: bool = False) -> Run:
    """A run of the events before `last`. `copied` is what the environment's previous run copied out.

    After `Unsupported` or `Cold`, the environment is as it was. Unless it `may_last`, a program is refused if it could
    come to a point from which it can neither go on nor be replayed. With that, which `auto` never allows, nobody else
    is watching whether many short runs pay, so that is done here.
    """
    if may_last and copied and copied.runs >= FAIR_TRIAL and copied.loss > MOST_LOSS:
        raise Unsupported("each is too short to pay for copying the model in and out")
    run = _opened(env, last, copied, may_compile, may_last)
    if copied:
        run.follow(copied)
    return run


def _opened(env: Any, last: Any, copied: Any, may_compile: bool, may_last: bool) -> Run:
    _check_classes()
    for machine in [machine for machine in reversed(_machines) if may_last or not machine.lasts][:TRIED]:
        try:
            run = Run(machine, env, last, copied.hints(machine.plan) if copied else {})
        except Misfit:
            continue
        with ONE_AT_A_TIME:
            _machines[:] = [*(other for other in _machines if other is not machine), machine]
        return run
    try:
        machine, hints = _machine_for(env, last, may_compile)
        if machine.lasts and not may_last:
            raise Unsupported("a policy, a logging handler or a function that it calls has to run in Python")
        return Run(machine, env, last, hints)
    except Misfit as misfit:
        raise Unsupported(str(misfit)) from None


def prepare(env: Any, last: Any) -> None:
    """Put the machine code in the cache. Raises `Unsupported`."""
    check_surroundings()
    _check_classes()
    try:
        _machine_for(env, last, True)
    except Misfit as misfit:
        raise Unsupported(str(misfit)) from None


@contextlib.contextmanager
def _compilers_turn() -> Iterator[None]:
    """One thread at a time, with Sojourn's own packages.

    Nothing has been changed yet, so a fault of the compiler's own need not stop the program, and becomes a refusal.
    """
    try:
        with ONE_AT_A_TIME, own_packages():
            yield
    except (Unsupported, Misfit, Cold):
        raise
    except Exception as fault:
        raise Unsupported(f"the compiler has a fault, which you may like to report: {fault!r}") from fault


@_compilers_turn()
def _machine_for(env: Any, last: Any, may_compile: bool) -> tuple[Machine, dict[int, int]]:
    if "numpy" in sys.modules:
        from sim.compiled.bridge import numpy_mirrors  # noqa: F401
    observation = Observation(env, last)
    summary = Summary(observation)
    key = cache.key_of(
        summary.text, _compiler(), target(), getattr(sys.modules.get("numpy"), "__version__", ""), sys.flags.optimize
    )
    if (saved := cache.load(key)) is None:
        if not may_compile:
            raise Cold
        from sim.compiled.compiling import compiled

        try:
            saved = compiled(observation, summary)
        except Unsupported as refusal:
            saved = _REFUSED + str(refusal).encode()
        cache.save(key, saved)
    if saved.startswith(_REFUSED):
        raise Unsupported(saved.removeprefix(_REFUSED).decode())
    _machines.append(machine := Machine(saved, summary.things))
    del _machines[:-MOST_MACHINES]
    shapes = {shape.node: shape.number for shape in machine.plan.shapes}
    return machine, {place: shapes.get(summary.nodes.get(node.find())) for place, (node, _) in observation.seen.items()}  # type: ignore[misc]


@functools.cache
def _compiler() -> object:
    """All that machine code depends on, beside the model."""
    folders = os.walk(os.path.join(HOME, "sim", "compiled"))
    files = [os.path.join(folder, name) for folder, _, names in folders for name in names if name.endswith(".py")]
    changes = sorted((file, os.stat(file).st_mtime_ns) for file in files)
    return changes, sys.version


def _check_classes() -> None:
    versions = agenda.versions_of(_CLASSES)
    if versions == _checked and all(versions):
        return
    with own_packages():
        patched = install.patched_class()
    if patched:
        raise Unsupported(f"SimPy's {patched} has been replaced")
    for cls, members in events.STOCK.items():
        for name, member in vars(cls).items():
            is_patched = isinstance(member, types.FunctionType) and not member.__code__.co_filename.startswith(_RUNNING)
            if (is_patched and name != "run") or (type(member) is property and name in members):
                raise Unsupported(f"{cls.__name__}.{name} has been replaced")
    _checked[:] = versions


def check_surroundings() -> None:
    """For a run that was not asked to be compiled. One that was gives way only when it comes to print."""
    if sys.gettrace() or sys.getprofile():
        raise Unsupported("a debugger or a profiler is watching")
    output.check_stream()


def replay(env: Any, last: Any, trapped: Trapped) -> Any:
    with output.skipping(trapped.effects):
        return env._step_to(last)
