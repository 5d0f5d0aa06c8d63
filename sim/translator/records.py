"""Dicts that are used as records: string keys, and values of different types. Each key is a field."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sim.translator import objects, operators
from sim.translator.kinds import NONE, STR, Ref
from sim.translator.runtime.dicts import Record
from sim.translator.shapes import Shape
from sim.translator.translator import NOTHING, VARIES, Translator, Value, tuple_of

FIELD = "[{}]".format


def is_record(items: list[tuple[Value, Value]]) -> bool:
    kinds = {Ref if isinstance(value.kind, Ref) else value.kind for _, value in items if value.kind != NONE}
    return len(kinds) > 1 and all(isinstance(key.const, str) for key, _ in items)


def make(t: Translator, items: list[tuple[Value, Value]], shape: Shape | None = None) -> Value:
    shape = shape or objects.shape_here(t, Record)
    shape.code = tuple(dict.fromkeys(key.const for key, _ in items))
    record = objects.allocate(t, shape)
    for key, value in items:
        objects.write_field(t, record, FIELD(key.const), value)
    return record


def _keys(record: Value) -> tuple[str, ...]:
    assert isinstance(record.kind, Ref)
    return tuple(record.kind.shapes[0].code)


def spread(t: Translator, record: Value) -> dict[str, Value]:
    """`**record` in a call."""
    if not isinstance(record.kind, Ref) or [shape.cls for shape in record.kind.shapes] != [Record]:
        t.refuse("compiled code can use ** only to pass on its own **kwargs; name the arguments")
    return {key: _get(t, t.present(record), t.literal(key)) for key in _keys(record)}


def _find(
    t: Translator, keys: tuple[str, ...], key: Value, found: Callable[[str], Value], absent: Callable[[], Value]
) -> Value:
    if not keys or t.present(key).kind is not STR:
        return absent()
    if key.const is not VARIES:
        return found(FIELD(key.const)) if key.const in keys else absent()
    is_first = operators.equal(t, key, t.literal(keys[0]))
    return t.either(is_first, lambda: found(FIELD(keys[0])), lambda: _find(t, keys[1:], key, found, absent))


def _get(t: Translator, record: Value, key: Value, default: Value | None = NOTHING) -> Value:
    def absent() -> Value:
        return default or t.fail(KeyError, "this dict has no such key" if key.const is VARIES else key.const)

    return _find(t, _keys(record), key, lambda field: objects.read_field(t, record, field), absent)


def _set(t: Translator, record: Value, key: Value, value: Value) -> Value:
    def absent() -> Value:
        sentence = "a compiled dict with values of several types cannot gain a key; give it all its keys at first"
        return t.fail(KeyError, sentence) if key.const is VARIES else t.refuse(sentence)

    def write(field: str) -> Value:
        objects.write_field(t, record, field, value)
        return NOTHING

    return _find(t, _keys(record), key, write, absent)


def _items(t: Translator, record: Value) -> list[Value]:
    return [tuple_of([t.literal(key), _get(t, record, t.literal(key))]) for key in _keys(record)]


HANDLERS: dict[Any, Callable[..., Value]] = {
    Record.__getitem__: lambda t, record, key: _get(t, record, key, None),
    Record.get: _get,
    Record.__setitem__: _set,
    Record.__contains__: lambda t, record, key: _find(
        t, _keys(record), key, lambda field: t.literal(True), lambda: t.literal(False)
    ),
    Record.__len__: lambda t, record: t.literal(len(_keys(record))),
    Record.keys: lambda t, record: tuple_of([t.literal(key) for key in _keys(record)]),
    Record.values: lambda t, record: tuple_of([item.items()[1] for item in _items(t, record)]),
    Record.items: lambda t, record: tuple_of(_items(t, record)),
}
