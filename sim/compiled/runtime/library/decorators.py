"""What `functools.cache` and `contextlib.contextmanager` make of a function."""

from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import resume, stands_for, trap


def cached(cache: Any, function: Any, *arguments: Any) -> Any:
    is_own_key = len(arguments) == 1 and (type(arguments[0]) is int or type(arguments[0]) is str)
    key = arguments[0] if is_own_key else arguments
    if (place := cache._find(key)) >= 0:
        return cache._entries[place][2]
    cache[key] = result = function(*arguments)
    return result


@stands_for(steps.Managed)
class Managed:
    def __enter__(self: Any) -> Any:
        frame = self.generator
        frame._is_process = None  # it is sure to be gone on with, though it is no process
        return frame._yielded if resume(frame) else trap("a context manager does not yield")

    def __exit__(self: Any, cls: Any, error: Any, traceback: Any) -> bool:
        frame = self.generator
        frame._is_process, frame._thrown = None, error
        return trap("a context manager yields twice") if resume(frame) else error is not None
