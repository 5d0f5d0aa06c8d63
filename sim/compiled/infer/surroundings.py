"""The program around the processes, which stays in Python, and may look at what a compiled run does not keep."""

import dis
import enum
import inspect
import sys
import types
from collections.abc import Container, Iterable, Iterator
from typing import Any

from sim.errors import Unsupported
from sim.support.code.dependencies import codes_in
from sim.support.code.origins import is_users

OF_GENERATORS = {"gi_frame", "gi_yieldfrom", "gi_suspended", "getgeneratorlocals", "getgeneratorstate", "GeneratorType"}
OF_GENERATORS |= {"_generator"}  # only beside `type`
OF_ERRORS = {"__traceback__", "__context__", "__suppress_context__", "format_exception", "print_exception"}
OF_ERRORS |= {"TracebackException"}
OF_CACHES = {"cache_info"}
_TELLING = OF_GENERATORS | OF_ERRORS | OF_CACHES | {"vars", "__dict__", "setlocale"}
_IS, _LOADS_GLOBAL = dis.opmap["IS_OP"], ("LOAD_GLOBAL", "LOAD_NAME")


def mentions_in(namespaces: Iterable[dict[str, Any]]) -> dict[str, tuple[str, int, str]]:
    """A file, a line and a function for each telling name in these modules, or in the user's code that is running.

    One of those is `is`, where it may compare numbers, strings or tuples.
    """
    codes, frame = {code: namespace for namespace in namespaces for code in _codes_of(namespace)}, sys._getframe()
    while frame := frame.f_back:  # type: ignore[assignment]
        if is_users(frame.f_code.co_filename):
            codes[frame.f_code] = frame.f_globals
    found = {}
    for code, namespace in {inner: codes[outer] for outer in codes for inner in codes_in(outer)}.items():
        telling = _TELLING.intersection(code.co_names) - (set() if "type" in code.co_names else {"_generator"})
        is_process = code.co_flags & inspect.CO_GENERATOR and code.co_name != "<genexpr>"  # there it is a trap
        may_compare = not is_process and "is" not in found and _IS in code.co_code[::2]
        steps = list(dis.get_instructions(code)) if may_compare or telling else []
        for place, step in enumerate(steps):
            if step.opcode in dis.hasname and step.argval in telling:
                found[step.argval] = code.co_filename, getattr(step.positions, "lineno", 0) or 0, code.co_name
            elif may_compare and step.opcode == _IS and _may_be_value(steps[place - 2 : place], namespace):
                found["is"] = "", 0, ""
    return found


def _may_be_value(steps: list[dis.Instruction], namespace: dict[str, Any]) -> bool:
    """Of what the last of two instructions loads."""
    first, last = steps[0], steps[-1]
    if last.argval == "self":
        return False
    if last.opname == "LOAD_ATTR" and first.opname in _LOADS_GLOBAL:
        owner = namespace.get(first.argval)
        value = None if isinstance(owner, enum.EnumType) else getattr(owner, "__dict__", {}).get(last.argval, 0)
    else:
        value = (
            namespace.get(last.argval, 0)
            if last.opname in _LOADS_GLOBAL
            else last.argval
            if "CONST" in last.opname
            else 0
        )
    return isinstance(value, int | float | str | tuple) and not isinstance(value, bool | enum.Enum)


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
