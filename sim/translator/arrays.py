"""The memory of arrays and buffers."""

from __future__ import annotations

import numpy as np

from sim.translator import calls, objects, operators, variables
from sim.translator.emitter import Word
from sim.translator.kinds import BOOL, FLOAT, INT, Array, Const, Kind
from sim.translator.runtime import arrays as runtime
from sim.translator.runtime.primitives import EXTRA_SHIFT, WORD, Buffer
from sim.translator.shapes import BUFFER_ITEM, Shape
from sim.translator.translator import NOTHING, Translator, Value, tuple_of

DTYPES: dict[Kind, np.dtype] = {BOOL: np.dtype(bool), INT: np.dtype(np.int64), FLOAT: np.dtype(float)}
_ELEMENTS = {dtype: kind for kind, dtype in DTYPES.items()}
_MAX_BYTES = 1 << 42


def _parts(array: Value) -> tuple[Array, Word, Word, list[Word]]:
    assert isinstance(array.kind, Array)
    owner, offset, *extents = array.words
    return array.kind, owner, offset, extents


def attribute(t: Translator, array: Value, name: str) -> Value | None:
    kind, _, _, extents = _parts(array)
    if name == "shape":
        return tuple_of([Value(INT, [extent]) for extent in extents])
    return (
        t.literal(kind.ndim) if name == "ndim" else Value(Const(np.dtype(kind.dtype.name))) if name == "dtype" else None
    )


def data(t: Translator, array: Value) -> Word:
    _, owner, offset, _ = _parts(array)
    return t.e.convert("inttoptr", t.e.op("add", t.e.convert("ptrtoint", owner, "i"), offset), "r")


def product(t: Translator, first: int, extents: list[Word]) -> Word:
    result = t.e.constant("i", first)
    for extent in extents:
        result = t.e.op("mul", result, extent)
    return result


def new(t: Translator, shape: Value, dtype: Value) -> Value:
    if not isinstance(dtype.kind, Const) and not isinstance(dtype.const, str):
        t.refuse("in compiled code a dtype must be a constant, such as float or np.int64")
    element = np.dtype(dtype.kind.value if isinstance(dtype.kind, Const) else dtype.const)
    shape = tuple_of([integer(t, extent) for extent in shape.items()])
    count = calls.call_runtime(t, runtime.element_count, shape)
    size = operators.checked(t, "mul", count, t.literal(element.itemsize))
    words = t.e.op("ashr", t.e.op("add", size.word, t.e.constant("i", WORD - 1)), t.e.constant("i", 3))
    storage = t.program.born(Buffer, "arrays")
    storage.slot(BUFFER_ITEM).widen(INT)
    owner = new_buffer(t, storage, Value(INT, [words]))
    return Value(Array(element, len(shape.words)), [owner.word, t.e.constant("i", WORD), *shape.words])


def integer(t: Translator, value: Value) -> Value:
    value = t.present(value)
    if value.kind not in (BOOL, INT):
        t.refuse(f"an int is needed here, but this value can be {value.kind}; use int(...), or a new variable")
    return t.widened(value, INT)


def flat(t: Translator, array: Value) -> Value:
    kind, owner, offset, extents = _parts(t.present(array))
    return Value(Array(kind.dtype, 1, kind.writable), [owner, offset, product(t, 1, extents)])


def rows(t: Translator, array: Value, start: Value, count: Value) -> Value:
    kind, owner, offset, extents = _parts(array)
    skipped = product(t, kind.dtype.itemsize, [start.word, *extents[1:]])
    return Value(kind, [owner, t.e.op("add", offset, skipped), count.word, *extents[1:]])


def _element(t: Translator, kind: Array) -> Kind:
    if kind.dtype not in _ELEMENTS:
        t.refuse(f"NumPy's {kind.dtype} arithmetic is not Python's; use an array of float64, int64 or bool")
    return _ELEMENTS[kind.dtype]


def item(t: Translator, array: Value, index: Value) -> Value:
    """An element, or a row. The index has been checked."""
    kind, owner, _, extents = _parts(array)
    if kind.ndim > 1:
        offset = rows(t, array, index, index).words[1]
        return Value(Array(kind.dtype, kind.ndim - 1, kind.writable), [owner, offset, *extents[1:]])
    element = _element(t, kind)
    word = t.e.load(data(t, array), index.word, "8" if element is BOOL else element.words, f"array {kind.dtype}")
    return Value(element, [t.e.compare("!=", word, t.e.constant("8")) if element is BOOL else word])


def set_item(t: Translator, array: Value, index: Value, value: Value) -> None:
    kind = _parts(array)[0]
    if not kind.writable:
        t.refuse("this array can be read-only; write to a copy of it")
    if kind.ndim > 1:
        calls.call_runtime(t, runtime.assign_safely, item(t, array, index), value)
        return
    element = _element(t, kind)
    word = calls.call_runtime(t, {BOOL: bool, INT: int, FLOAT: float}[element], value).word  # type: ignore[index]
    if element is BOOL:
        word = t.e.convert("zext", word, "8")
    t.e.store(data(t, array), index.word, "8" if element is BOOL else element.words, word, f"array {kind.dtype}")


def new_buffer(t: Translator, shape: Shape, length: Value) -> Value:
    fits = t.e.compare("<", length.word, t.e.constant("i", _MAX_BYTES // WORD // max(len(shape.words), 1)))
    t.require(fits, MemoryError, "this list or array is too large")
    size = t.e.op("add", product(t, WORD * len(shape.words), [length.word]), t.e.constant("i", WORD))
    return objects.allocate(t, shape, size, length.word)


def buffer_length(t: Translator, buffer: Value) -> Value:
    return Value(INT, [t.e.op("lshr", t.e.load(buffer.word, 0, "i", "header"), t.e.constant("i", EXTRA_SHIFT))])


def buffer_item(t: Translator, buffer: Value, index: Value, value: Value | None = None) -> Value:
    """Read an item, or write `value` to it."""
    position = integer(t, index).word

    def access(thing: Value, shape: Shape) -> Value:
        slot = shape.slot(BUFFER_ITEM)
        pointer = t.e.offset(thing.word, product(t, len(slot.words), [position]))
        tag = f"buffer {shape.number}"
        if value is None:
            return t.load(slot, pointer, 1, tag)
        t.store(slot, pointer, 1, variables.as_object(t, value), tag)
        return NOTHING

    return objects.for_each_shape(t, buffer, access)


def move_items(t: Translator, target: Value, to: Value, source: Value, start: Value, count: Value) -> Value:
    def move(thing: Value, shape: Shape) -> Value:
        shape.slot(BUFFER_ITEM).written = True
        e, words = t.e, len(shape.words)
        ends = [e.offset(e.offset(b.word, product(t, words, [i.word])), 1) for b, i in ((thing, to), (source, start))]
        e.call_c(
            "llvm.memmove.p0.p0.i64", "rrib", "v", [*ends, product(t, WORD * words, [count.word]), e.constant("b")]
        )
        return NOTHING

    return objects.for_each_shape(t, target, move)
