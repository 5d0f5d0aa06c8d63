"""Functions whose calls the translator emits itself: conversions, `math`, and the runtime's primitives."""

from __future__ import annotations

import functools
import inspect
import math
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.support import names
from sim.translator import arrays, calls, closures, objects, operators, records, sequences, standins, variables
from sim.translator.kinds import BOOL, FLOAT, INT, NONE, NUMBERS, SCALARS, STR, Array, Const, Ref, Tuple
from sim.translator.runtime import arrays as array_runtime
from sim.translator.runtime import memory, numbers, selections, streams
from sim.translator.runtime import primitives as p
from sim.translator.runtime.events import Signal
from sim.translator.shapes import Shape
from sim.translator.translator import NOTHING, VARIES, Translator, Value, tuple_of, unwrapped

_HANDLERS: dict[Any, Callable[..., Value]] = {}

# Python's `math` hands these to the C library, and so does compiled code. Others in `_PYTHON_MATH` call back.
_C_MATH = "exp expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc pow fmod".split()  # noqa: SIM905
_LOGGING = "debug", "info", "warning", "error", "critical", "log"
_EXACT_MATH = {math.sqrt: "llvm.sqrt.f64", np.sqrt: "llvm.sqrt.f64"}
_ON_ARRAYS = {abs: selections.absolute, np.sqrt: selections.square_root}
_PYTHON_MATH: dict[Any, Any] = {
    **dict.fromkeys((math.gamma, math.lgamma, math.fsum, math.radians, math.degrees), FLOAT),
    **dict.fromkeys((math.comb, math.factorial, math.gcd, math.isqrt), INT),
    math.isclose: BOOL,
    **dict.fromkeys((str, repr, format), STR),
    print: NONE,
}
_DRAWS = {draw for name, draw in vars(streams.Generator).items() if name[0] != "_"}


def call(t: Translator, function: Any, args: list[Value], kwargs: dict[str, Value]) -> Value | None:
    """Return None if `function` is not one of these."""
    if function in _PYTHON_MATH:
        return python_call(t, function, args, kwargs, _PYTHON_MATH[function])
    if getattr(function, "__module__", None) == "logging" and function.__name__ in _LOGGING:
        return python_call(t, function, args, kwargs, NONE)
    if function in standins.ARRAY_METHODS and args:
        array = calls.call_runtime(t, array_runtime.as_array, t.present(args[0]))
        return objects.call_method(t, array, standins.ARRAY_METHODS[function], *args[1:], **kwargs)
    if function in _ON_ARRAYS and args and isinstance(args[0].kind, Array):
        return calls.call_runtime(t, _ON_ARRAYS[function], *args)
    if function in (operator.attrgetter, operator.itemgetter):
        return closures.make_getter(t, function, args)
    if function is functools.partial and args:
        return closures.make_partial(t, *args, **kwargs)
    if function in _DRAWS and ("size" in kwargs or len(args) == function.__code__.co_argcount + 1):
        return _several(t, function, [*args], {**kwargs})
    handler = _HANDLERS.get(function) or records.HANDLERS.get(function)
    if handler is None:
        return None
    if not t.source.in_runtime:
        try:
            inspect.signature(handler).bind(t, *args, **kwargs)
        except TypeError:
            t.refuse(f"compiled code cannot call {Const(function)}() with these arguments")
    return handler(t, *args, **kwargs)


def _several(t: Translator, draw: Any, args: list[Value], kwargs: dict[str, Value]) -> Value:
    size = kwargs.pop("size") if "size" in kwargs else args.pop()
    if size.kind == NONE:
        return calls.call(t, Value(Const(draw)), args, kwargs)
    one = closures.make_partial(t, Value(Const(draw)), *args, **kwargs)
    return calls.call_runtime(t, streams.several, one, t.present(size))


def python_call(t: Translator, function: Any, args: list[Value], kwargs: dict[str, Value], result: Any) -> Value:
    return t.call_python(calls.by_position(function, list(kwargs)), [*args, *kwargs.values()], result, inspects=True)


def _handles(*functions: Any) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    def register(handler: Callable[..., Value]) -> Callable[..., Value]:
        _HANDLERS.update(dict.fromkeys(functions, handler))
        return handler

    return register


def _number(t: Translator, value: Value) -> Value:
    value = t.present(value)
    return value if value.kind in NUMBERS else t.refuse(f"a number is needed here, not {value.kind}")


# Python's built-ins


@_handles(float, np.float64)
def _float(t: Translator, value: Value | None = None) -> Value:
    value = value or t.literal(0)
    return t.literal(float(value.const)) if isinstance(value.const, str) else t.widened(_number(t, value), FLOAT)


@_handles(int, math.trunc, np.int64)
def _int(t: Translator, value: Value | None = None) -> Value:
    value = _number(t, value or t.literal(0))
    if value.kind is not FLOAT:
        return t.widened(value, INT)
    t.require(t.e.compare("==", value.word, value.word), ValueError, "cannot convert float NaN to integer")
    fits = t.e.compare("<", _fabs(t, value).word, t.e.constant("f", 2.0**63))
    t.require(fits, OverflowError, operators.OVERFLOW)
    return Value(INT, [t.e.convert("fptosi", value.word, "i")])


@_handles(round)
def _round(t: Translator, number: Value, ndigits: Value = NOTHING) -> Value:
    number = _number(t, number)
    if ndigits.kind != NONE:
        return t.call_python(round, [number, ndigits], FLOAT if number.kind is FLOAT else INT)
    if number.kind is FLOAT:
        number = Value(FLOAT, [t.e.call_c("llvm.roundeven.f64", "f", "f", number.words)])
    return _int(t, number)


@_handles(isinstance)
def _isinstance(t: Translator, value: Value, classes: Value) -> Value:
    choices = classes.items() if isinstance(classes.kind, Tuple) else [classes]
    if not all(isinstance(choice.kind, Const) for choice in choices):
        t.refuse("in compiled code, isinstance takes a class or a tuple of classes")
    wanted = tuple(choice.kind.value for choice in choices)  # type: ignore[attr-defined]

    def of_shape(thing: Value, shape: Shape) -> Value:
        return t.literal(issubclass(standins.ORIGINALS.get(shape.cls, shape.cls), wanted) or shape.cls in wanted)

    def of_kind(there: Value) -> Value:
        if isinstance(there.kind, Ref):
            answers = {of_shape(there, shape).const for shape in there.kind.shapes}
            return t.literal(*answers) if len(answers) == 1 else objects.for_each_shape(t, there, of_shape)
        plain = {kind: cls for cls, kind in SCALARS.items()}.get(there.kind)  # type: ignore[call-overload]
        cls = plain or (np.ndarray if isinstance(there.kind, Array) else getattr(there.kind, "cls", object))
        return t.literal(isinstance(cls, type) and issubclass(cls, wanted))

    if t.source.trusted and value.kind != NONE:  # Sojourn's own code needs the answer now, and lets None fail later
        return of_kind(t.present(value))
    return t.either(t.is_there(value), lambda: of_kind(unwrapped(value)), lambda: t.literal(False))


@_handles(hasattr)
def _hasattr(t: Translator, value: Value, name: Value) -> Value:
    if not t.source.in_runtime:
        t.refuse("compiled code has no hasattr; set the attribute to None at first, and test for that")
    value = t.present(value)
    return t.literal(objects.has_method(value, name.const) or (isinstance(value.kind, Array) and name.const == "ndim"))


@_handles(next)
def _next(t: Translator, source: Value) -> Value:
    if not objects.has_method(t.present(source), "__next__"):
        t.refuse("in compiled code, next() takes an itertools.count or a generator expression; use a loop")
    return objects.call_method(t, source, "__next__")


@_handles(map)
def _map(t: Translator, function: Value, source: Value) -> Value:
    if not t.source.trusted:
        t.refuse("compiled code has no map; use a list comprehension")
    return tuple_of([calls.call(t, function, [item]) for item in _tuple(t, source).items()])


@_handles(tuple)
def _tuple(t: Translator, source: Value) -> Value:
    source = t.present(source)
    if not isinstance(source.kind, Tuple) or objects.has_method(source, "_at"):
        t.refuse(f"compiled code cannot tell how many items {source.kind} has; write them out, or use a list: [a, *b]")
    return tuple_of(source.items())


_HANDLERS.update({bool: operators.truth, len: sequences.length, operator.index: arrays.integer, type: objects.type_of})
for _operation in (*operators.RELATIONS, operator.add, operator.sub, operator.mul, operator.truediv):
    _HANDLERS[_operation] = lambda t, left, right, _operation=_operation: operators.apply(t, _operation, left, right)
for _operation in (operator.and_, operator.or_, operator.xor):
    _HANDLERS[_operation] = lambda t, left, right, _operation=_operation: operators.apply(t, _operation, left, right)


@_handles(names.code_of)
def _code_of(t: Translator, name: Value) -> Value:
    name = t.present(name)
    return Value(INT, name.words) if name.kind is STR else t.refuse(f"a name must be a string, not {name.kind}")


# math


@_handles(math.fabs)
def _fabs(t: Translator, value: Value) -> Value:
    return Value(FLOAT, [t.e.call_c("llvm.fabs.f64", "f", "f", _float(t, value).words)])


@_handles(math.copysign)
def _copysign(t: Translator, size: Value, sign: Value) -> Value:
    return Value(FLOAT, [t.e.call_c("llvm.copysign.f64", "ff", "f", [_float(t, size).word, _float(t, sign).word])])


@_handles(math.hypot)
def _hypot(t: Translator, *sides: Value) -> Value:
    return _dist(t, tuple_of(sides), tuple_of([t.literal(0.0)] * len(sides)))


@_handles(math.dist)
def _dist(t: Translator, start: Value, end: Value) -> Value:
    result = calls.call_runtime(t, numbers.distance, start, end)
    is_sure = calls.call_runtime(t, numbers.is_finite, result)
    return t.either(is_sure, lambda: result, lambda: python_call(t, math.dist, [start, end], {}, FLOAT))


def _math_handler(function: Any, symbol: str) -> Callable[..., Value]:
    def handler(t: Translator, *args: Value) -> Value:
        if function is math.log and len(args) == 2:
            return operators.apply(t, operator.truediv, handler(t, args[0]), handler(t, args[1]))
        if len(args) != 1 + (symbol in ("atan2", "pow", "fmod")):
            t.refuse(f"{function.__name__}() has the wrong number of arguments")
        floats = [_float(t, argument) for argument in args]
        result = Value(FLOAT, [t.e.call_c(symbol, "f" * len(args), "f", [argument.word for argument in floats])])
        # Python decides whether a result that is not finite is an error.
        is_finite = calls.call_runtime(t, numbers.is_finite, result)
        return t.either(is_finite, lambda: result, lambda: t.call_python(function, floats, FLOAT))

    return handler


for _function, _symbol in ({getattr(math, name): name for name in _C_MATH} | _EXACT_MATH).items():
    _HANDLERS[_function] = _math_handler(_function, _symbol)


# The runtime's primitives

_HANDLERS.update(
    {
        p.Buffer: lambda t, length: arrays.new_buffer(t, objects.shape_here(t, p.Buffer), length),
        p.another: lambda t, like, length: objects.for_each_shape(
            t, like, lambda _, shape: arrays.new_buffer(t, shape, length)
        ),
        p.Buffer.__len__: arrays.buffer_length,
        p.Buffer.__getitem__: arrays.buffer_item,
        p.Buffer.__setitem__: arrays.buffer_item,
        p.move_items: arrays.move_items,
        p.refuse: lambda t, sentence: t.refuse(sentence.const),
        p.new_array: arrays.new,
        p.flat: arrays.flat,
        p.rows: arrays.rows,
        p.dtype_of: lambda t, number: Value(Const(arrays.DTYPES[_number(t, number).kind])),
        # Forgetting that an index is constant gives a tuple's items their common kind.
        p.item_at: lambda t, sequence, index: sequences.item_at(t, sequence, Value(INT, index.words)),
        p.present: lambda t, value: t.present(value),
        p.environment: lambda t: objects.read_field(t, variables.root(t), "env"),
        p.register: lambda t, number: Value(INT, [t.e.register(number.const)]),
        p.set_register: lambda t, number, value: t.e.set_register(number.const, value.word) or NOTHING,
        p.peek: lambda t, address: Value(INT, [t.e.load(_pointer(t, address), 0, "i")]),
        p.poke: lambda t, address, value: t.e.store(_pointer(t, address), 0, "i", value.word) or NOTHING,
        p.address_of: lambda t, thing: Value(INT, [t.e.convert("ptrtoint", t.present(thing).word, "i")]),
        p.float_bits: lambda t, number: Value(INT, [t.e.convert("bitcast", number.word, "i")]),
        p.truncated_quotient: lambda t, left, right: Value(INT, [t.e.op("sdiv", left.word, right.word)]),
        p.checked_product: lambda t, left, right: operators.checked(t, "mul", left, right),
        p.more_memory: lambda t, size: t.call_python(p.more_memory, [size], NONE),
    }
)


def _pointer(t: Translator, address: Value) -> Any:
    return t.e.convert("inttoptr", address.word, "r")


@_handles(p.prefetch)
def _prefetch(t: Translator, address: Value) -> Value:
    for_reading, keep_close, is_data = (t.e.constant("w", flag) for flag in (0, 3, 1))
    t.e.call_c("llvm.prefetch.p0", "rwww", "v", [_pointer(t, address), for_reading, keep_close, is_data])
    return NOTHING


@_handles(p.check_signals)
def _check_signals(t: Translator) -> Value:
    t.e.unwind_if(t.e.compare("!=", t.e.call_c("PyErr_CheckSignals", "", "w", []), t.e.constant("w")))
    return NOTHING


@_handles(p.c_call)
def _c_call(t: Translator, function: Value, result: Value, *args: Value) -> Value:
    assert isinstance(result.kind, Const)
    kind, packed = SCALARS[result.kind.value], tuple_of(args)
    target = function.word if function.const is VARIES else function.const
    return Value(kind, [t.e.call_c(target, packed.kind.words, kind.word, packed.words)])


@_handles(p.as_signal)
def as_signal(t: Translator, event: Value) -> Value:
    event = t.present(event, RuntimeError, "an event is needed here, not None")
    if not isinstance(event.kind, Ref) or not all(Signal in shape.mro for shape in event.kind.shapes):
        is_generator = isinstance(event.kind, Ref) and "generator" in str(event.kind)
        advice = "start it with env.process(...), or use yield from" if is_generator else "try env.timeout(...)"
        t.refuse(f"an event is needed here, not {event.kind}; {advice}")
    return Value(Ref((t.program.signal,)), event.words)


@_handles(p.resume)
def resume(t: Translator, frame: Value, thrown: Value) -> Value:
    def run(generator: Value, shape: Shape) -> Value:
        if shape.cls is not types.GeneratorType:
            t.refuse(f"a process must be a generator, not {generator.kind}")
        shape.code.thrown.widen(thrown.kind)
        error = thrown.word if thrown.words else t.e.constant("r")
        return Value(Ref((t.program.signal,), True), calls.emit_call(t, shape.code, [generator.word, error]) or [None])

    frame = t.present(frame, ValueError, "a process must be a generator: its function has no yield")
    if not isinstance(frame.kind, Ref):
        t.refuse(f"a process must be a generator, not {frame.kind}")
    return objects.for_each_shape(t, frame, run)


@_handles(p.hash_of)
def _hash_of(t: Translator, key: Value) -> Value:
    if t.is_there(key).const is not True:
        return t.either(t.is_there(key), lambda: _hash_of(t, unwrapped(key)), lambda: t.literal(0))
    if isinstance(key.kind, Tuple):
        mixed = t.literal(0)
        for item in key.items():
            mixed = operators.apply(
                t, operator.add, operators.apply(t, operator.mul, mixed, t.literal(1_000_003)), _hash_of(t, item)
            )
        return mixed
    if isinstance(key.kind, Ref) and not objects.has_method(key, "__eq__"):
        return calls.call_runtime(t, memory.identity, key)
    if key.kind is FLOAT:
        return calls.call_runtime(t, numbers.hash_float, key)
    if key.kind not in (BOOL, INT, STR):
        t.refuse(f"in compiled code {key.kind} cannot be a key; use numbers, strings, or tuples of those")
    return Value(INT, key.words) if key.kind is STR else t.widened(key, INT)
