"""Decorators that tell the compiled engine how to treat a function. SimPy needs none of them."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def in_python(function: Function) -> Function:
    """Let compiled processes call back into Python for this function, if it cannot be compiled.

    It must be annotated to return `int`, `float`, `bool`, `str` or `None`. It may change the contents of arrays, and
    nothing else of the model's. If it is given any of the model's objects, or names one that changes, the run
    is native.
    """
    vars(function)["in_python"] = True
    return function


def in_python_apart(function: Function) -> Function:
    """As `in_python`, for a function that shares only arrays with compiled code. It is quicker, and unchecked."""
    vars(function)["apart"] = True
    return in_python(function)


def undoable(method: Function) -> Function:
    """As `in_python_apart`, for a method of ours whose calls are undone by its object's `_rewind(_mark())`."""
    vars(method)["undoable"] = True
    return in_python_apart(method)


def seldom(function: Function) -> Function:
    """Have the compiled engine keep this out of its callers' way."""
    vars(function)["inlining"] = "noinline cold"
    return function


def compilable(function: Function) -> Function:
    """Have the compiled engine refuse this policy function if it cannot compile it, and not call it in Python."""
    vars(function)["compilable"] = True
    return function


class Kernel:
    """A Numba function that is compiled at its first call and cached on disk by content."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function, self.options = function, options
        functools.update_wrapper(self, function)

    @functools.cached_property
    def dispatcher(self) -> Any:
        from sim.support.numba_dispatch import cached_dispatcher

        return cached_dispatcher(self.function, self.options)

    @functools.cached_property
    def _callee(self) -> Any:
        from sim.support.numba_dispatch import inner_dispatcher

        return inner_dispatcher(self.function, self.options)

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self._callee._numba_type_

    def __call__(self, *args: Any) -> Any:
        return self.dispatcher(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.function, self.options)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Like `numba.njit(**options)`, for number-crunching that processes call on either engine.

    Unlike `njit(cache=True)`, its cache notices edits to callees and constants.
    """
    options.pop("whole", None)  # an option of version 0.1, which changed no result

    def decorate(function: Function) -> Function:
        return cast(Function, Kernel(function, options))

    return decorate
