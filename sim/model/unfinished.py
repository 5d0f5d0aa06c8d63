"""Close the processes that are still waiting when an episode ends on SimPy.

Python would close them whenever it next collects garbage, so their `finally` blocks would run in the middle of some
later episode, and change whatever the two share.
"""

import contextlib
import dis
import functools
import gc
import itertools
import types
import weakref
from collections.abc import Iterable
from typing import Any

from simpy.resources.base import Get, Put

from sim.model.cost import Holding


class Leftovers:
    def __init__(self) -> None:
        self.started: list[weakref.ref[Any]] = []
        self.limit = 64
        self.harmless: dict[int, Any] = {}  # by id, which is quicker to hash than code

    def add(self, generator: Any) -> None:
        code = getattr(generator, "gi_code", None)
        if code is None or not _may_clean_up(code):
            self.harmless[id(code)] = code
            return
        self.started.append(weakref.ref(generator))
        if len(self.started) > self.limit:
            self.started = [reference for reference in self.started if getattr(reference(), "gi_frame", None)]
            self.limit = 2 * len(self.started) + 64

    def close(self, compiled: Iterable[Any]) -> None:
        """Those that would only leave a queue are left alone, so that queues can still be inspected."""
        started = [reference() for reference in self.started]
        for generator in [*filter(_cleans_up, started), *compiled]:
            with contextlib.suppress(RuntimeError):  # it yielded again, and is closed no further
                generator.close()  # type: ignore[union-attr]


def _cleans_up(generator: Any) -> bool:
    if not getattr(generator, "gi_suspended", False):
        return False
    managers = [
        held.__self__
        for held in gc.get_referents(generator)
        if isinstance(held, types.MethodType) and held.__name__ == "__exit__"
    ]
    return (
        _has_finally(generator.gi_code)
        or any(not isinstance(manager, Put | Get | Holding) for manager in managers)
        or _cleans_up(generator.gi_yieldfrom)
    )


@functools.lru_cache(1024)
def _may_clean_up(code: types.CodeType) -> bool:
    """False if it delegates to nothing, and its `with` blocks are just its requests and holdings."""
    steps = list(dis.get_instructions(code))
    blocks = sum(step.opname == "WITH_EXCEPT_START" for step in steps)
    claims = sum(step.argval in ("request", "holding") for step in steps if step.opname in ("LOAD_METHOD", "LOAD_ATTR"))
    return _has_finally(code) or blocks not in (0, claims) or any(step.opname == "SEND" for step in steps)


@functools.lru_cache(1024)
def _has_finally(code: types.CodeType) -> bool:
    """Or any other handler that closing would run: one that is neither a `with` nor a test for a class."""
    naming_classes = "LOAD_", "BUILD_TUPLE", "EXTENDED_ARG"
    names = [step.opname for step in dis.get_instructions(code) if not step.opname.startswith(naming_classes)]
    return bool({"GeneratorExit", "BaseException"} & {*code.co_names}) or any(
        name == "PUSH_EXC_INFO" and after not in ("WITH_EXCEPT_START", "CHECK_EXC_MATCH")
        for name, after in itertools.pairwise(names)
    )
