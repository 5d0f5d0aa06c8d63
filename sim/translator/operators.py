"""Arithmetic, comparison and truth, with Python's results or Python's errors."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable
from typing import Any

from sim.translator import calls, objects, variables
from sim.translator.kinds import BOOL, FLOAT, INT, NONE, NUMBERS, STR, Array, Const, Kind, Maybe, Ref, Tuple
from sim.translator.runtime import arrays, iteration, numbers, selections
from sim.translator.shapes import Shape
from sim.translator.translator import VARIES, Translator, Value, tuple_of, unwrapped

Operation = Callable[[Any, Any], Any]

OVERFLOW = "this integer needs more than 64 bits, which is all that compiled code has; use floats"
RELATIONS: dict[Any, str] = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
    operator.ne: "!=",
}
_REFLECTED: dict[Any, Any] = {
    operator.lt: "__gt__",
    operator.gt: "__lt__",
    operator.le: "__ge__",
    operator.ge: "__le__",
}
_BASIC: dict[Any, str] = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_BITWISE: dict[Any, str] = {operator.and_: "and", operator.or_: "or", operator.xor: "xor"}
_SHIFTS: dict[Any, Any] = {operator.lshift: ("shl", numbers.shift_left), operator.rshift: ("ashr", numbers.shift_right)}
_EXACT_ON_ARRAYS = {*_BASIC, *_BITWISE, *RELATIONS, operator.truediv}


def apply(t: Translator, operation: Operation, left: Value, right: Value, *, in_place: bool = False) -> Value:
    """Any binary operator or comparison from the `operator` module."""
    if isinstance(left.kind, Array) or isinstance(right.kind, Array):
        return _on_arrays(t, operation, left, right, in_place)
    if left.const is not VARIES and right.const is not VARIES and (folded := _fold(t, operation, left, right)):
        return folded
    if operation in (operator.eq, operator.ne):
        same = equal(t, left, right)
        return same if operation is operator.eq else negated(t, same)
    left, right = t.present(left), t.present(right)
    if left.kind in NUMBERS and right.kind in NUMBERS:
        return _on_numbers(t, operation, left, right)
    name = operation.__name__.rstrip("_")
    if operation in RELATIONS and isinstance(left.kind, Ref) and isinstance(right.kind, Ref):
        owners = {shape.lookup(f"__{name}__") for shape in left.kind.shapes}
        if len(owners) == 1 and _is_generated(owner := owners.pop(), f"__{name}__"):
            return _compare_fields(t, operation, left, right, owner)
    for method, first, second in (
        (f"__i{name}__" if in_place else "", left, right),
        (f"__{name}__", left, right),
        (_REFLECTED.get(operation, f"__r{name}__"), right, left),
    ):
        if objects.has_method(first, method):
            return objects.call_method(t, first, method, second)
    if left.kind is STR and operation not in RELATIONS:
        return t.call_python(operation, [left, right], STR, inspects=True)
    if isinstance(left.kind, Tuple) and isinstance(right.kind, Tuple):
        if operation is operator.add:
            return tuple_of(left.items() + right.items())
        if operation in RELATIONS:
            return _order(t, operation, left.items(), right.items())
    t.refuse(f"compiled code has no '{name}' for {left.kind} and {right.kind}")


def _fold(t: Translator, operation: Operation, left: Value, right: Value) -> Value | None:
    if operation in (operator.pow, operator.lshift) and left.kind is INT and right.kind is INT and right.const > 64:
        return None
    try:
        return variables.constant(t, operation(left.const, right.const))
    except (ArithmeticError, TypeError, ValueError):  # the compiled code will raise it, if it gets there
        return None


def _on_arrays(t: Translator, operation: Operation, left: Value, right: Value, in_place: bool) -> Value:
    if operation is operator.pow and right.kind is INT and right.const == 2 and not _is_mask(left):
        operation, right = operator.mul, left  # as NumPy does
    if operation not in _EXACT_ON_ARRAYS:
        t.refuse(
            f"compiled code has no '{operation.__name__}' for whole arrays; use a loop or a @sim.kernel() function"
        )
    result = calls.call_runtime(t, arrays.elementwise, Value(Const(operation)), t.present(left), t.present(right))
    if not (in_place and isinstance(left.kind, Array)):
        return result
    assert isinstance(result.kind, Array)
    if result.kind.dtype != left.kind.dtype:
        t.refuse(f"the result, {result.kind}, does not fit into {left.kind}")
    calls.call_runtime(t, arrays.assign, left, result)
    return left


def _is_mask(value: Value) -> bool:
    return isinstance(value.kind, Array) and value.kind.dtype.kind == "b"


def _on_numbers(t: Translator, operation: Operation, left: Value, right: Value) -> Value:
    e, both_bool = t.e, left.kind is BOOL and right.kind is BOOL
    if both_bool and operation in _BITWISE:
        return Value(BOOL, [e.op(_BITWISE[operation], left.word, right.word)])
    if both_bool and operation is operator.add:
        t.refuse("Python adds two bools as numbers, but NumPy's give `or`; write int(...) round one of them")
    kind = FLOAT if FLOAT in (left.kind, right.kind) or operation is operator.truediv else INT
    left, right = t.widened(left, kind), t.widened(right, kind)
    if operation in RELATIONS:
        return Value(BOOL, [e.compare(RELATIONS[operation], left.word, right.word)])
    if operation in _BASIC:
        if kind is INT and not t.source.in_runtime:
            return checked(t, _BASIC[operation], left, right)
        return Value(kind, [e.op(("f" if kind is FLOAT else "") + _BASIC[operation], left.word, right.word)])
    if operation is operator.truediv:
        objects.insist(t, truth(t, right), ZeroDivisionError, "division by zero")
        return Value(FLOAT, [e.op("fdiv", left.word, right.word)])
    if operation in (operator.floordiv, operator.mod):
        return calls.call_runtime(t, numbers.divide, left, right).items()[operation is operator.mod]
    if operation is operator.pow:
        if kind is INT and (right.const is VARIES or right.const >= 0):
            return calls.call_runtime(t, numbers.int_power, left, right)
        return calls.call_runtime(t, numbers.float_power, t.widened(left, FLOAT), t.widened(right, FLOAT))
    if kind is FLOAT:
        t.refuse("an int is needed here, but this value can be a float; use int(...), or a new variable")
    if operation in _SHIFTS and not t.source.in_runtime:
        return calls.call_runtime(t, _SHIFTS[operation][1], left, right)
    if operation in _SHIFTS or operation in _BITWISE:
        return Value(INT, [e.op(_BITWISE.get(operation) or _SHIFTS[operation][0], left.word, right.word)])
    t.refuse(f"compiled code has no '{operation.__name__}' for numbers")


def checked(t: Translator, name: str, left: Value, right: Value) -> Value:
    result, overflowed = t.e.with_overflow(name, left.word, right.word)
    t.require(t.e.op("not", overflowed), OverflowError, OVERFLOW)
    return Value(INT, [result])


def unary(t: Translator, operation: Callable[[Any], Any], value: Value) -> Value:
    """`-`, `+` or `~`."""
    value = t.present(value)
    if (
        value.kind in NUMBERS
        and value.const is not VARIES
        and (folded := variables.constant(t, operation(value.const)))
    ):
        return folded
    if operation is operator.invert and isinstance(value.kind, Array):
        return calls.call_runtime(t, selections.inverted, value)
    if operation is operator.invert:
        if value.kind is not INT:
            t.refuse(f"compiled code has no ~ for {value.kind}; use `not`")
        return Value(INT, [t.e.op("not", value.word)])
    if value.kind is FLOAT and operation is operator.neg:
        return Value(FLOAT, [t.e.op("fneg", value.word)])
    return apply(t, operator.mul, value, t.literal(-1 if operation is operator.neg else 1))


def negated(t: Translator, condition: Value) -> Value:
    if condition.const is not VARIES:
        return t.literal(not condition.const)
    return Value(BOOL, [t.e.op("not", condition.word)])


def truth(t: Translator, value: Value) -> Value:
    kind = value.kind
    if value.const is not VARIES:
        return t.literal(bool(value.const))
    if kind is BOOL:
        return value
    if kind in (INT, FLOAT, STR):
        empty = t.literal("") if kind is STR else t.widened(t.literal(0), kind)
        return Value(BOOL, [t.e.compare("!=", value.word, empty.word)])
    if _may_be_none(kind):
        return t.either(t.is_there(value), lambda: truth(t, unwrapped(value)), lambda: t.literal(False))
    if isinstance(kind, Array):
        t.refuse("the truth of an array is ambiguous; use len(), .any() or .all()")
    if isinstance(kind, Ref):
        return objects.for_each_shape(t, value, lambda thing, shape: _truth_of_object(t, thing))
    if isinstance(kind, Tuple) and kind.cls is tuple:
        return t.literal(bool(kind.items))
    return _truth_of_object(t, value)


def _truth_of_object(t: Translator, thing: Value) -> Value:
    method = next((name for name in ("__bool__", "__len__") if objects.has_method(thing, name)), None)
    return truth(t, objects.call_method(t, thing, method)) if method else t.literal(True)


def _may_be_none(kind: Kind) -> bool:
    return isinstance(kind, Maybe) or (isinstance(kind, Ref) and kind.nullable)


def identical(t: Translator, left: Value, right: Value) -> Value:
    if NONE in (left.kind, right.kind):
        return negated(t, t.is_there(left if right.kind == NONE else right))
    if isinstance(left.kind, Ref) and isinstance(right.kind, Ref):
        return Value(BOOL, [t.e.compare("==", left.word, right.word)])
    if isinstance(left.kind, Ref | Const) or isinstance(right.kind, Ref | Const):
        if not t.source.trusted and not (isinstance(left.kind, Const) and isinstance(right.kind, Const)):
            t.refuse(f"compiled code cannot tell whether {left.kind} is {right.kind}; compare with ==")
        return t.literal(left.kind == right.kind)
    if left.kind is BOOL and right.kind is BOOL:
        return equal(t, left, right)
    t.refuse(f"`is` means nothing definite for {left.kind}, or an enum that is one; compare with ==")


def equal(t: Translator, left: Value, right: Value) -> Value:
    if NONE in (left.kind, right.kind) or (_by_identity(left.kind) and _by_identity(right.kind)):
        return identical(t, left, right)
    for first, second in ((left, right), (right, left)):
        if _may_be_none(first.kind):
            return t.either(
                t.is_there(first),
                lambda: equal(t, unwrapped(first), second),  # noqa: B023
                lambda: negated(t, t.is_there(second)),  # noqa: B023
            )
    if left.kind in NUMBERS and right.kind in NUMBERS:
        return _on_numbers(t, operator.eq, left, right)
    if left.kind is STR and right.kind is STR:
        return Value(BOOL, [t.e.compare("==", left.word, right.word)])
    for first, second in ((left, right), (right, left)):
        if isinstance(first.kind, Array):
            t.refuse("compiled code cannot search for an array; keep an index instead")
        if isinstance(first.kind, Ref) and not _by_identity(first.kind):
            return objects.for_each_shape(t, first, lambda thing, shape: _equal_object(t, thing, shape, second))  # noqa: B023
    if isinstance(left.kind, Tuple) and isinstance(right.kind, Tuple) and len(left.kind.items) == len(right.kind.items):
        return _all_equal(t, left.items(), right.items())
    if {type(left.kind), type(right.kind)} == {Ref, Const}:
        return identical(t, variables.as_object(t, left), variables.as_object(t, right))
    return t.literal(isinstance(left.kind, Const) and left.kind == right.kind)


def _by_identity(kind: Kind) -> bool:
    return isinstance(kind, Ref) and not any(shape.lookup("__eq__") for shape in kind.shapes)


def _equal_object(t: Translator, thing: Value, shape: Shape, other: Value) -> Value:
    owner = shape.lookup("__eq__")
    if owner is None:
        return equal(t, thing, other) if _by_identity(other.kind) else identical(t, thing, other)
    if _is_generated(owner, "__eq__"):
        return _compare_fields(t, operator.eq, thing, other, owner)
    return truth(t, objects.call_method(t, thing, "__eq__", other))


def _is_generated(owner: type | None, method: str) -> bool:
    """Whether `dataclass` wrote it, so that it has no source."""
    return dataclasses.is_dataclass(owner) and vars(owner)[method].__code__.co_filename == "<string>"


def _compare_fields(t: Translator, operation: Operation, left: Value, right: Value, cls: Any) -> Value:
    if t.blocks.count(cls) > 1:
        t.refuse(f"{cls.__name__} compares by fields that refer to others; declare it @dataclass(eq=False)")

    def fields(thing: Value) -> Value:
        return tuple_of([objects.attribute(t, thing, f.name) for f in dataclasses.fields(cls) if f.compare])

    def with_shape(other: Value, shape: Shape) -> Value:
        if objects.type_of(t, left).kind == Const(shape.cls):
            return apply(t, operation, fields(left), fields(other))
        return t.literal(False) if operation is operator.eq else t.fail(TypeError, "these classes have no order")

    t.blocks.append(cls)  # to notice a class that contains itself
    result = objects.for_each_shape(t, right, with_shape) if isinstance(right.kind, Ref) else t.literal(False)
    t.blocks.pop()
    return result


def _all_equal(t: Translator, left: list[Value], right: list[Value]) -> Value:
    if not left:
        return t.literal(True)
    return t.either(equal(t, left[0], right[0]), lambda: _all_equal(t, left[1:], right[1:]), lambda: t.literal(False))


def _order(t: Translator, operation: Operation, left: list[Value], right: list[Value]) -> Value:
    """Tuples are ordered by their first items that differ."""
    if not (left and right):
        return t.literal(operation(len(left), len(right)))

    def by_first() -> Value:
        if _by_identity(left[0].kind) and not objects.has_method(left[0], "__lt__"):
            t.fail(TypeError, f"'{RELATIONS[operation]}' is not supported between {left[0].kind} and {right[0].kind}")
        return truth(t, apply(t, operation, left[0], right[0]))

    return t.either(equal(t, left[0], right[0]), lambda: _order(t, operation, left[1:], right[1:]), by_first)


def contains(t: Translator, container: Value, wanted: Value) -> Value:
    container = t.present(container)
    if objects.has_method(container, "__contains__"):
        return truth(t, objects.call_method(t, container, "__contains__", wanted))
    if container.kind is STR:
        return t.call_python(operator.contains, [container, wanted], BOOL)
    return calls.call_runtime(t, iteration.contains, container, wanted)
