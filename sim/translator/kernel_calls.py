"""Calls from compiled processes to Numba functions, by Numba's own calling convention."""

from __future__ import annotations

import ctypes
import functools
import inspect
import pickle
from typing import Any

from sim.support.decorators import Kernel
from sim.translator import arrays, variables
from sim.translator.emitter import Word
from sim.translator.kinds import BOOL, FLOAT, INT, NONE, NUMBERS, Array, Kind, Tuple
from sim.translator.translator import NOTHING, Translator, Value, tuple_of

_RETURNED_NONE = -2


def is_kernel(callee: Any) -> bool:
    return isinstance(callee, Kernel) or (hasattr(type(callee), "_numba_type_") and hasattr(callee, "py_func"))


def call(t: Translator, kernel: Any, args: list[Value], kwargs: dict[str, Value]) -> Value:
    dispatcher = kernel.dispatcher if isinstance(kernel, Kernel) else kernel
    arguments = [t.present(argument) for argument in _in_order(t, dispatcher.py_func, args, kwargs)]
    compiled = _compile(t, dispatcher, tuple(_numba_type(t, argument.kind) for argument in arguments))
    e, words, values = t.e, "rr", []
    for argument, declared in zip(arguments, compiled.signature.args, strict=True):
        if str(declared) == "float64":  # a kernel with a fixed signature may want an int widened
            argument = t.widened(argument, FLOAT)
        for word, value in _flattened(t, argument):
            words += word
            values.append(value)
    returned, failure = e.stack_space(len(getattr(compiled.signature.return_type, "types", [0]))), e.stack_space(1)
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    symbols = {known: name for name, known in t.program.kernels.items()}
    symbol = symbols.get(address, f"kernel{len(symbols)}")
    if t.final:
        t.program.kernels[symbol] = address
    status = e.call_c(symbol, words, "w", [returned, failure, *values])
    fine = e.op("or", *(e.compare("==", status, e.constant("w", code)) for code in (0, _RETURNED_NONE)))

    def raise_error() -> Value:
        report = functools.partial(_raise_error, dispatcher.py_func.__name__)
        return t.call_python(report, [Value(INT, [e.load(failure, 0, "i")])], None)

    t.either(Value(BOOL, [fine]), lambda: NOTHING, raise_error)
    return _result(t, compiled.signature.return_type, returned)


def _in_order(t: Translator, function: Any, args: list[Value], kwargs: dict[str, Value]) -> list[Value]:
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        t.refuse(f"{function.__name__}(): {error}")
    bound.apply_defaults()
    return [
        value if isinstance(value, Value) else variables.constant(t, value) or t.refuse(f"pass '{name}' explicitly")
        for name, value in bound.arguments.items()
    ]


def _compile(t: Translator, dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    from numba.core.errors import NumbaError

    name = dispatcher.py_func.__name__
    if dispatcher._can_compile:
        try:
            dispatcher.compile(signature)
        except NumbaError:
            t.refuse(f"Numba cannot compile {name} for {signature}; call it from Python to see why")
        return dispatcher.overloads[signature]
    for declared, compiled in dispatcher.overloads.items():
        if len(declared) == len(signature) and all(map(_accepts, declared, signature)):
            return compiled
    t.refuse(f"{name} has no signature for {signature}; leave its signature out")


def _accepts(declared: Any, given: Any) -> bool:
    if hasattr(declared, "ndim") and hasattr(given, "ndim"):
        return (declared.dtype, declared.ndim) == (given.dtype, given.ndim) and declared.layout != "F"
    return bool(declared == given) or (str(declared), str(given)) == ("float64", "int64")


def _numba_type(t: Translator, kind: Kind) -> Any:
    import numba
    from numba import types

    if kind in NUMBERS:
        return numba.from_dtype(arrays.DTYPES[kind])
    if isinstance(kind, Array):
        return types.Array(numba.from_dtype(kind.dtype), kind.ndim, "C", readonly=not kind.writable)
    if isinstance(kind, Tuple) and kind.items and isinstance(kind.cls, type):
        return types.BaseTuple.from_types([_numba_type(t, item) for item in kind.items], kind.cls)
    t.refuse(f"a Numba function can be given numbers, arrays and tuples of those, but not {kind}")


def _flattened(t: Translator, value: Value) -> list[tuple[str, Word]]:
    kind = value.kind
    if isinstance(kind, Tuple):
        return [part for item in value.items() for part in _flattened(t, item)]
    if kind is BOOL:
        return [("8", t.e.convert("zext", value.word, "8"))]
    if not isinstance(kind, Array):
        return [(kind.words, value.word)]
    extents, unowned = list(value.words[2:]), ("r", t.e.constant("r"))
    strides = [arrays.product(t, kind.dtype.itemsize, extents[axis + 1 :]) for axis in range(kind.ndim)]
    sizes = [("i", arrays.product(t, 1, extents)), ("i", t.e.constant("i", kind.dtype.itemsize))]
    return [unowned, unowned, *sizes, ("r", arrays.data(t, value)), *(("i", word) for word in extents + strides)]


def _result(t: Translator, declared: Any, pointer: Word) -> Value:
    """Every part is one word, so a tuple is laid out as ours are, unless it has a bool in it."""
    kinds: dict[str, Kind] = {"int64": INT, "float64": FLOAT, "none": NONE}
    from numba import types

    parts = [types.unliteral(part) for part in getattr(declared, "types", [declared])]
    if str(types.unliteral(declared)) == "bool":
        return Value(BOOL, [t.e.compare("!=", t.e.load(pointer, 0, "8"), t.e.constant("8"))])
    if any(str(part) not in kinds for part in parts) or (len(parts) > 1 and types.none in parts):
        t.refuse(f"a Numba function may return a number or a tuple of them, not {declared}; fill an argument instead")
    values = [
        Value(kinds[str(part)], [t.e.load(pointer, index, word) for word in kinds[str(part)].words])
        for index, part in enumerate(parts)
    ]
    return tuple_of(values, getattr(declared, "instance_class", tuple)) if hasattr(declared, "types") else values[0]


class _Failure(ctypes.Structure):
    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))


def _raise_error(name: str, address: int) -> None:
    """Numba keeps the class and the constant arguments of an exception as a pickle in the kernel's own code."""
    if not address:
        raise RuntimeError(f"{name} failed")
    failure = _Failure.from_address(address)
    cls, args, _ = pickle.loads(ctypes.string_at(failure.pickled, failure.size))
    raise cls(*[argument for argument in args or () if isinstance(argument, str | int | float)])
