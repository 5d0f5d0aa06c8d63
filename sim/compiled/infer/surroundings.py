"""The program around the processes, which stays in Python, and may look at what a compiled run does not keep."""

import dis
import sys
import types
from collections.abc import Container, Iterable, Iterator
from typing import Any

from sim.errors import Unsupported
from sim.support.code.dependencies import codes_in
from sim.support.code.origins import is_users

OF_GENERATORS = {"gi_frame", "gi_yieldfrom", "gi_suspended", "getgeneratorlocals", "getgeneratorstate", "GeneratorType"}
OF_ERRORS = {"__traceback__", "__context__", "__suppress_context__", "format_exception", "print_exception"}
OF_ERRORS |= {"TracebackException"}
OF_CACHES = {"cache_info"}
_TELLING = OF_GENERATORS | OF_ERRORS | OF_CACHES | {"vars", "__dict__", "setlocale"}


def mentions_in(namespaces: Iterable[dict[str, Any]]) -> dict[str, tuple[str, int, str]]:
    """A file, a line and a function for each telling name in these modules, or in the user's code that is running."""
    codes, frame = [code for namespace in namespaces for code in _codes_of(namespace)], sys._getframe()
    while frame := frame.f_back:  # type: ignore[assignment]
        codes += [frame.f_code] * is_users(frame.f_code.co_filename)
    found = {}
    for code in (inner for outer in codes for inner in codes_in(outer)):
        for step in () if _TELLING.isdisjoint(code.co_names) else dis.get_instructions(code):
            if step.opcode in dis.hasname and step.argval in _TELLING:
                found[step.argval] = code.co_filename, getattr(step.positions, "lineno", 0) or 0, code.co_name
    return found


def _codes_of(namespace: dict[str, Any]) -> Iterator[types.CodeType]:
    for value in list(namespace.values()) if is_users(namespace.get("__file__")) else ():
        for member in vars(value).values() if type(value) is type else [value]:
            if type(member) is types.FunctionType and member.__globals__ is namespace:
                yield member.__code__


def check_signal_handlers(holders: dict[int, Any], objects: Container[int]) -> None:
    """A handler would see the model as it was when the run began, and the processes would not see what it does."""
    signal = sys.modules.get("_signal")
    pending: list[Any] = [signal.getsignal(number) for number in range(1, signal.NSIG)] if signal else []
    seen = set()
    while pending:
        if id(thing := pending.pop()) in seen:
            continue
        seen.add(id(thing))
        is_shared = id(thing) in objects
        if type(thing) is types.MethodType:
            pending += thing.__self__, thing.__func__
        elif type(thing) is types.FunctionType and is_users(thing.__code__.co_filename):
            names = {name for code in codes_in(thing.__code__) for name in code.co_names}
            named = [thing.__globals__[name] for name in names & thing.__globals__.keys()]
            pending += [*named, *(thing.__closure__ or ())]
            for holder in filter(None, map(holders.get, map(id, [thing.__globals__, *named]))):
                is_shared |= any(_is_variable(holder.fields[name]) for name in names & holder.fields.keys())
        if is_shared:
            raise Unsupported("a signal handler uses a variable or an object that the processes use too")


def _is_variable(place: Any) -> bool:
    return bool(place.scalars or place.nodes or any(value in (None, True, False) for value in place.constants.values()))
