"""Length, indexing, slicing and unpacking, for tuples, arrays and objects alike."""

from __future__ import annotations

import operator

from sim.translator import arrays, calls, objects, operators
from sim.translator.kinds import BOOL, INT, STR, Array, Ref, Tuple
from sim.translator.runtime import arrays as array_runtime
from sim.translator.runtime import iteration, lists, selections
from sim.translator.translator import VARIES, Translator, Value, tuple_of


def _is_plain_tuple(value: Value) -> bool:
    return isinstance(value.kind, Tuple) and not objects.has_method(value, "_at")


def length(t: Translator, sequence: Value) -> Value:
    sequence = t.present(sequence)
    if _is_plain_tuple(sequence):
        return t.literal(len(sequence.items()))
    if isinstance(sequence.kind, Array):
        return Value(INT, sequence.words[2:3])
    if sequence.kind is STR:
        return t.call_python(len, [sequence], INT)
    if not objects.has_method(sequence, "__len__"):
        t.refuse(f"compiled code cannot measure or iterate over {sequence.kind}; use a list, tuple, range or array")
    return objects.call_method(t, sequence, "__len__")


def item_at(t: Translator, sequence: Value, index: Value) -> Value:
    """The item at an index that is known to be in range."""
    sequence = t.present(sequence)
    if isinstance(sequence.kind, Array):
        return arrays.item(t, sequence, index)
    if not _is_plain_tuple(sequence):
        if not objects.has_method(sequence, "_at"):
            t.refuse(f"compiled code cannot iterate over {sequence.kind}; use a list, tuple, range or array")
        return objects.call_method(t, sequence, "_at", index)
    items = sequence.items()
    if not items:
        t.fail(IndexError, "tuple index out of range")
    if index.const is not VARIES or len(items) == 1:
        return items[0 if len(items) == 1 else index.const]
    return t.cases(index.word, [(place, lambda item=item: item) for place, item in enumerate(items)])


def _checked_index(t: Translator, sequence: Value, index: Value) -> Value:
    if index.kind is BOOL and isinstance(sequence.kind, Array):
        t.refuse("NumPy takes a bool index as a mask; write int(...) round it")
    if isinstance(index.kind, Array):
        t.refuse("in compiled code, an array may be only the last index, and only for reading; use a loop")
    index, size = arrays.integer(t, index), length(t, sequence)
    if index.const is not VARIES and size.const is not VARIES and -size.const <= index.const < size.const:
        return t.literal(index.const % size.const)
    return calls.call_runtime(t, lists.wrap_index, index, size)


def get(t: Translator, container: Value, index: Value) -> Value:
    container = t.present(container, TypeError, "'NoneType' object is not subscriptable")
    if isinstance(container.kind, Ref):
        return objects.call_method(t, container, "__getitem__", index)
    if not isinstance(container.kind, Array | Tuple):
        t.refuse(f"compiled code cannot index {container.kind}")
    container, index = _last_axis(t, container, index)
    if isinstance(container.kind, Array) and isinstance(t.present(index).kind, Array | Ref):
        return calls.call_runtime(t, selections.take, container, t.present(index))
    return item_at(t, container, _checked_index(t, container, index))


def put(t: Translator, container: Value, index: Value, value: Value) -> None:
    container = t.present(container, TypeError, "'NoneType' object does not support item assignment")
    if isinstance(container.kind, Array):
        container, index = _last_axis(t, container, index)
        arrays.set_item(t, container, _checked_index(t, container, index), value)
    else:
        objects.call_method(t, container, "__setitem__", index, value)


def _last_axis(t: Translator, container: Value, index: Value) -> tuple[Value, Value]:
    """Turn `a[i, j]` into `a[i]` and `j`."""
    if not (isinstance(container.kind, Array) and isinstance(index.kind, Tuple)):
        return container, index
    if not 0 < len(index.items()) <= container.kind.ndim:
        t.refuse(f"{container.kind} cannot take {len(index.items())} indices")
    *leading, last = index.items()
    for part in leading:
        container = item_at(t, container, _checked_index(t, container, part))
    return container, last


def get_slice(t: Translator, container: Value, start: Value, stop: Value) -> Value:
    container = t.present(container)
    if not _is_plain_tuple(container):
        return objects.call_method(t, container, "_slice", start, stop)
    if VARIES in (start.const, stop.const):
        t.refuse("a tuple can be sliced only at constant places; use a list")
    return tuple_of(container.items()[start.const : stop.const])


def put_slice(t: Translator, container: Value, start: Value, stop: Value, value: Value) -> None:
    if not isinstance(t.present(container).kind, Array):
        t.refuse("compiled code can assign to a slice only of an array; assign the items one by one")
    calls.call_runtime(t, array_runtime.assign_safely, get_slice(t, container, start, stop), t.present(value))


def unpack(t: Translator, value: Value, count: int) -> list[Value]:
    sequence = value if _is_plain_tuple(value) else calls.call_runtime(t, iteration.iterable, value)
    fits = operators.apply(t, operator.eq, length(t, sequence), t.literal(count))
    objects.insist(t, fits, ValueError, f"wrong number of values to unpack (expected {count})")
    return [item_at(t, sequence, t.literal(index)) for index in range(count)]
