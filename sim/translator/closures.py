"""Functions that are made during the run: a `def`, a lambda that is kept, a partial, and `operator`'s getters."""

from __future__ import annotations

import ast
import functools
import keyword
import operator
import types
from typing import Any

from sim.translator import calls, expressions, objects, variables
from sim.translator.definitions import Definition
from sim.translator.shapes import Shape
from sim.translator.source import Source
from sim.translator.translator import VARIES, Translator, Value, tuple_of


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


def make_getter(t: Translator, maker: type, args: list[Value]) -> Value:
    """It is the lambda that one would otherwise write."""
    keys = [argument.const for argument in args]
    is_item = maker is operator.itemgetter
    if not keys or VARIES in keys or not (is_item or all(map(_is_dotted_name, keys))):
        t.refuse(f"in compiled code, {maker.__name__} takes constants; use a lambda")
    text = "lambda x: ({})".format(", ".join(f"x[{key!r}]" if is_item else f"x.{key}" for key in keys))

    def source() -> Source:
        node: Any = ast.increment_lineno(ast.parse(text, mode="eval").body, getattr(t.node, "lineno", 1) - 1)
        return Source(node, t.source.file, maker.__name__, t.source.namespace)

    return tuple_of([], t.program.lambda_source((t.node, text), source))


def _is_dotted_name(key: Any) -> bool:
    return isinstance(key, str) and all(part.isidentifier() and not keyword.iskeyword(part) for part in key.split("."))


def _filled(t: Translator, shape: Shape, fields: dict[str, Value]) -> Value:
    thing = objects.allocate(t, shape)
    for name, value in fields.items():
        objects.write_field(t, thing, name, value)
    return thing
