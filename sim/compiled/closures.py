"""Functions that are made during the run: a `def`, a lambda that is kept, and `functools.partial`."""

from __future__ import annotations

import functools
import types

from sim.compiled import calls, expressions, objects, variables
from sim.compiled.definitions import Definition
from sim.compiled.shapes import Shape
from sim.compiled.translator import Translator, Value, tuple_of


def open_cells(t: Translator) -> None:
    """Give a cell to each variable that an inner function shares. A parameter's value moves into it."""
    for name in t.source.cells:
        cell = objects.allocate(t, t.program.born(types.CellType, (t.source, name)))
        variables.write_local(t, variables.CELL(name), cell)
        if name in t.assigned:
            variables.write(t, name, variables.read_local(t, name))


def define(t: Translator, node: Definition) -> Value:
    """A function object, laid out like one from the set-up."""
    code = t.source.inner.get(node)
    if code is None or any(name in t.renamed or not variables.is_variable(t, name) for name in code.co_freevars):
        t.refuse("a compiled function cannot use the variables of a comprehension or a key=; give it a default: x=x")
    if getattr(node, "decorator_list", None):
        t.refuse("a function that a compiled process defines cannot have a decorator; define it outside")
    declared = node.args
    positional = [*declared.posonlyargs, *declared.args]
    optional = [*positional[len(positional) - len(declared.defaults) :], *declared.kwonlyargs]
    fields = {
        "=" + parameter.arg: expressions.evaluate(t, default)
        for parameter, default in zip(optional, [*declared.defaults, *declared.kw_defaults], strict=True)
        if default
    }
    fields |= {"$" + name: variables.cell(t, name) for name in code.co_freevars}
    shape = t.program.born(types.FunctionType, node)
    cells = tuple(types.CellType() for _ in code.co_freevars)
    shape.code = shape.code or types.FunctionType(code, t.source.namespace, closure=cells)
    return _filled(t, shape, fields)


def make_partial(t: Translator, function: Value, /, *args: Value, **kwargs: Value) -> Value:
    shape = t.program.born(functools.partial, (t.node, len(args), *kwargs))
    shape.code = tuple(kwargs)
    fields = {"func": function, "args": tuple_of([variables.as_object(t, value) for value in args])}
    return _filled(t, shape, fields | {"=" + name: value for name, value in kwargs.items()})


def call_partial(t: Translator, partial: Value, shape: Shape, args: list[Value], kwargs: calls.Keywords) -> Value:
    function, leading = (objects.read_field(t, partial, name) for name in ("func", "args"))
    bound = {name: objects.read_field(t, partial, "=" + name) for name in shape.code}
    return calls.call(t, function, [*leading.items(), *args], bound | kwargs)


def _filled(t: Translator, shape: Shape, fields: dict[str, Value]) -> Value:
    thing = objects.allocate(t, shape)
    for name, value in fields.items():
        objects.write_field(t, thing, name, value)
    return thing
