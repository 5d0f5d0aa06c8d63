"""Numba's functions, which compiled code calls by Numba's own convention.

An argument is described by a class for a number, a class with dimensions and writability for an array, or else a tuple
that begins with the class of a tuple.
"""

import inspect
from typing import Any

from sim.compiled.bridge.mirrors import Misfit
from sim.support.decorators import Kernel


def function_in(kernel: Any) -> Any:
    return getattr(kernel, "dispatcher", kernel).py_func


def compiled_for(kernel: Any, arguments: Any) -> Any:
    """Numba's record of it, with its `signature`."""
    from numba.core.errors import NumbaError

    dispatcher, signature = getattr(kernel, "dispatcher", kernel), tuple(map(_numba_type, arguments))
    name = dispatcher.py_func.__name__
    if _prints(dispatcher.py_func, set()):
        raise Misfit(f"the kernel {name} prints, which would come out of order; print in the process instead")
    if dispatcher._can_compile:
        try:
            dispatcher.compile(signature)
        except NumbaError:
            raise Misfit(f"Numba cannot compile {name} for {signature}; call it from Python to see why") from None
        return dispatcher.overloads[signature]
    for declared, compiled in dispatcher.overloads.items():
        if len(declared) == len(signature) and all(map(_accepts, declared, signature)):
            return compiled
    raise Misfit(f"{name} has no signature for {signature}; leave its signature out")


def address_of(kernel: Any, arguments: Any, result: str) -> int:
    compiled = compiled_for(kernel, arguments)
    if str(compiled.signature.return_type) != result:
        raise Misfit(f"{function_in(kernel).__name__} no longer returns {result}")
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _prints(function: Any, seen: set[Any]) -> bool:
    from numba.extending import is_jitted

    seen.add(function)
    names = function.__code__.co_names
    named = [*map(function.__globals__.get, names), *(cell.cell_contents for cell in function.__closure__ or ())]
    named += [vars(module).get(name) for module in named if inspect.ismodule(module) for name in names]
    callees = {one.function for one in named if isinstance(one, Kernel)}
    callees |= {one.py_func for one in named if is_jitted(one)}
    return "print" in names or any(_prints(callee, seen) for callee in callees - seen)


def _accepts(declared: Any, given: Any) -> bool:
    if hasattr(declared, "ndim") and hasattr(given, "ndim"):
        return (declared.dtype, declared.ndim) == (given.dtype, given.ndim) and declared.layout != "F"
    return bool(declared == given) or (str(declared), str(given)) == ("float64", "int64")


def _numba_type(argument: Any) -> Any:
    import numba
    import numpy as np

    if isinstance(argument, type):
        return numba.from_dtype(np.dtype(argument))
    first, *rest = argument
    if issubclass(first, tuple):
        return numba.types.BaseTuple.from_types(list(map(_numba_type, rest)), first)
    return numba.types.Array(_numba_type(first), rest[0], "C", readonly=not rest[1])
