"""Names: local variables, closures, globals, and the constants that are folded into the code."""

from __future__ import annotations

import ast
import builtins
import inspect
from typing import Any

from sim.translator import objects
from sim.translator.emitter import Word
from sim.translator.kinds import NONE, Array, Const, Ref, Scalar
from sim.translator.origins import Origin, origin_of
from sim.translator.places import MISSING, Place
from sim.translator.runtime.primitives import ROOT
from sim.translator.shapes import Slot
from sim.translator.survey import plain_kind
from sim.translator.translator import NOTHING, VARIES, Translator, Value, tuple_of

CLOSURE = ""  # the hidden variable that holds a function with its cells
CELL = "{}@cell".format  # the one that holds the cell of a variable which an inner function shares
_PYTHON_TYPES = {"a bool": bool, "an int": int, "a float": float, "a string": str.__str__}


def hidden(node: ast.AST, purpose: str, *, across_yields: bool = True) -> str:
    """The name of a variable of the translator's own. One that starts with `~` need not be in a generator's frame."""
    where = ":".join(str(getattr(node, part)) for part in ("lineno", "col_offset", "end_col_offset"))
    return f"{'' if across_yields else '~'}{purpose}@{where}"


def _locate(t: Translator, name: str) -> tuple[Slot, Word, int, str]:
    frame = t.specialization.frame
    if frame is not None and not name.startswith("~"):
        slot = frame.slot("$" + name)
        return slot, t.frame, frame.offsets.get(slot.name, 0), slot.name
    if name not in t.specialization.variables:
        t.specialization.variables[name] = Slot(t.program, name)
    slot = t.specialization.variables[name]
    if t.final and name not in t.stack_spaces:
        t.stack_spaces[name] = t.e.stack_space(len(slot.words))
    return slot, t.stack_spaces.get(name), 0, ""


def read_local(t: Translator, name: str) -> Value:
    slot, pointer, offset, tag = _locate(t, name)
    if name not in t.assigned:
        slot.flag()
        message = f"cannot access local variable '{name.partition('#')[0]}' where it is not associated with a value"
        objects.insist(t, t.is_set(slot, pointer, offset, tag), UnboundLocalError, message)
    return t.load(slot, pointer, offset, tag)


def write_local(t: Translator, name: str, value: Value) -> None:
    slot, pointer, offset, tag = _locate(t, name)
    t.store(slot, pointer, offset, value, tag)
    t.assigned |= {name}


def is_variable(t: Translator, name: str) -> bool:
    """Whether `name` belongs to this function or to one around it."""
    return name in t.renamed or name in t.source.locals or name in t.source.free


def _is_shared(t: Translator, name: str) -> bool:
    return name not in t.renamed and (name in t.source.cells or name in t.source.free)


def read(t: Translator, name: str) -> Value:
    if _is_shared(t, name):
        error = NameError if name in t.source.free else UnboundLocalError
        message = f"cannot access variable '{name}' where it is not associated with a value"
        return objects.read_field(t, cell(t, name), "cell_contents", lambda: t.fail(error, message))
    if is_variable(t, name):
        return read_local(t, t.renamed.get(name, name))
    if name not in t.source.namespace and hasattr(builtins, name):
        if not t.source.trusted:
            t.program.assumptions[id(t.source.namespace), name] = Place(t.source.namespace, name), MISSING
        return constant(t, getattr(builtins, name)) or t.refuse(f"compiled code cannot use {name}")
    return read_global(t, Place(t.source.namespace, name))


def write(t: Translator, name: str, value: Value) -> None:
    if _is_shared(t, name):
        objects.write_field(t, cell(t, name), "cell_contents", value)
    elif is_variable(t, name):
        write_local(t, t.renamed.get(name, name), value)
    else:
        write_global(t, Place(t.source.namespace, name), value)


def cell(t: Translator, name: str) -> Value:
    if name in t.source.cells:
        return read_local(t, CELL(name))
    return objects.read_field(t, read_local(t, CLOSURE), "$" + name)


def constant(t: Translator, thing: Any) -> Value | None:
    """The value of `thing`, if it cannot change and so can be folded into the code."""
    if isinstance(thing, tuple):
        items = [constant(t, item) for item in thing]
        return None if any(item is None for item in items) else tuple_of(list(filter(None, items)), type(thing))
    kind = Const(thing) if inspect.isroutine(thing) and not inspect.ismethod(thing) else plain_kind(thing)
    if isinstance(kind, Scalar):
        return t.literal(_PYTHON_TYPES[kind.name](thing), kind)  # type: ignore[operator]
    if kind is None or isinstance(kind, Array):
        return Value(Const(thing)) if hasattr(thing, "_implementation") else None  # such as np.sum
    return NOTHING if kind == NONE else Value(kind)


def read_global(t: Translator, place: Place) -> Value:
    """A constant is folded, on the assumption that it is unchanged, which is checked before each episode."""
    writes = t.program.writes_to(place)
    if t.kind_in(writes) is None:
        thing = place.read()
        value = NOTHING if thing is MISSING else constant(t, thing)
        if value is not None and t.final and not _is_sojourns(place.owner):
            t.program.assumptions[place.key] = place, thing
        if thing is MISSING:
            t.fail(NameError, f"name '{place.name}' is not defined")
        if value is not None:
            return value
    return objects.read_field(t, root(t), t.program.global_slot(place).name)


def write_global(t: Translator, place: Place, value: Value) -> None:
    t.program.writes_to(place).widen(NONE)
    objects.write_field(t, root(t), t.program.global_slot(place).name, value)


def as_object(t: Translator, value: Value) -> Value:
    """A function that is known while translating becomes an object when it is stored, or needs its closure."""
    if isinstance(value.kind, Const) and inspect.isfunction(value.kind.value):
        return objects.read_field(t, root(t), t.program.global_slot(Place(value.kind.value, "function", _itself)).name)
    return value


def root(t: Translator) -> Value:
    return Value(Ref((t.program.root,)), [t.e.register(ROOT, "r")], VARIES)


def _itself(thing: Any, name: str) -> Any:
    return thing


def _is_sojourns(owner: Any) -> bool:
    module = owner.get("__name__") if isinstance(owner, dict) else getattr(owner, "__module__", "")
    return origin_of(module) >= Origin.SOJOURN
