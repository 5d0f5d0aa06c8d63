"""The syntax of a call: its arguments, `super()`, and the lambdas and generator expressions that it uses at once."""

from __future__ import annotations

import ast
from typing import Any

from sim.translator import calls, clock, expressions, intrinsics, loops, objects, records, standins, variables
from sim.translator.kinds import STR, Const, Ref
from sim.translator.shapes import Shape
from sim.translator.source import Source, is_super, names_read, parameters
from sim.translator.translator import NOTHING, Label, Translator, Value, tuple_of

_CONSUMERS = (sum, min, max, list, sorted)


def _lambda(t: Translator, node: ast.Lambda) -> Value:
    """It captures values, not variables, which is the same while it is used at once."""
    own = {parameter.arg for parameter in parameters(node)}
    captured = tuple(name for name in names_read(node.body) if name not in own and variables.is_variable(t, name))
    source = t.program.lambda_source(
        node,
        lambda: Source(
            node, t.source.file, f"{t.source.name}.<locals>.<lambda>", t.source.namespace, captured=captured
        ),
    )
    return tuple_of([variables.read(t, name) for name in captured], source)


def call(t: Translator, node: ast.Call) -> Value:
    function = node.func
    if not isinstance(function, ast.Attribute) or function in t.kept:
        return _call_value(t, node, expressions.evaluate(t, function), None)
    name = t.source.private(function.attr)
    if is_super(function.value):
        return _call_super(t, node, name)
    owner = expressions.evaluate(t, function.value)
    if owner.kind is STR:
        if name not in ("format", "upper", "lower", "join"):
            t.refuse(f"compiled code has no .{name} for a string")
        args, kwargs = _arguments(t, node, None)
        return intrinsics.python_call(t, getattr(str, name), [owner, *args], kwargs, STR)
    if isinstance(owner.kind, Const):
        return objects.member(t, owner, name, lambda callee, receiver: _call_value(t, node, callee, receiver))
    # The arguments are translated once, not once for each shape that the owner may have.
    return objects.member(t, owner, name, calls.with_arguments(t, *_arguments(t, node, None)))


def _call_value(t: Translator, node: ast.Call, callee: Value, receiver: Value | None) -> Value:
    known = callee.kind.value if isinstance(callee.kind, Const) else None
    if any(known is shower for shower in (print, str, repr)):
        clock.refuse_if_shown(t, node.args)
    elif known is isinstance:
        clock.refuse_if_shown(t, node.args[:1])
    if (known is any or known is all) and len(node.args) == 1 and isinstance(node.args[0], ast.GeneratorExp):
        return _search(t, node.args[0], known is any)
    if known is next and node.args and isinstance(node.args[0], ast.GeneratorExp):
        return _first(t, node.args[0], *expressions.spread(t, node.args[1:2]))
    return calls.with_arguments(t, *_arguments(t, node, known))(callee, receiver)


def _arguments(t: Translator, node: ast.Call, known: Any) -> tuple[list[Value], dict[str, Value]]:
    def argument(part: ast.expr) -> Value:
        if isinstance(part, ast.Lambda) and part not in t.source.inner:
            return _lambda(t, part)
        if isinstance(part, ast.GeneratorExp) and any(known is consumer for consumer in _CONSUMERS):
            outer, t.node = t.node, part
            items, t.node = expressions.list_comprehension(part, t), outer
            return items
        return expressions.evaluate(t, part)

    args = expressions.spread(t, node.args, argument)
    kwargs: dict[str, Value] = {}
    for keyword in node.keywords:
        if keyword.arg is None:
            kwargs |= records.spread(t, expressions.evaluate(t, keyword.value))
        else:
            kwargs[keyword.arg] = argument(keyword.value)
    return args, kwargs


def _call_super(t: Translator, node: ast.Call, name: str) -> Value:
    receiver = variables.read(t, parameters(t.source.node)[0].arg)
    use = calls.with_arguments(t, *_arguments(t, node, None))
    defined_in = t.source.name.rpartition(".")[0]

    def call_next(thing: Value, shape: Shape) -> Value:
        module = t.source.namespace["__name__"]
        originals = {standins.ORIGINALS.get(cls, cls): cls for cls in reversed(shape.mro)} | {
            cls: cls for cls in shape.mro
        }
        here = next(own for cls, own in originals.items() if (cls.__qualname__, cls.__module__) == (defined_in, module))
        if name == "__init__" and shape.lookup(name, here) is None:
            return NOTHING
        return objects.member(t, thing, name, use, here)

    if not isinstance(receiver.kind, Ref):
        t.refuse("compiled code has super() only in ordinary methods")
    return objects.for_each_shape(t, receiver, call_next)


def _search(t: Translator, node: ast.GeneratorExp, wanted: bool) -> Value:
    """`any` stops at the first true item, and `all` at the first false one."""
    found, exhausted = Label(), Label()

    def look() -> None:
        onward = Label()
        expressions.test(t, node.elt, *((found, onward) if wanted else (onward, found)))
        t.enter(onward)

    t.attempt(None, lambda: loops.comprehension(t, node.generators, look))
    t.jump(exhausted)
    return t.merge([(found, lambda: t.literal(wanted)), (exhausted, lambda: t.literal(not wanted))])


def _first(t: Translator, node: ast.GeneratorExp, default: Value | None = None) -> Value:
    found, exhausted, held = Label(), Label(), variables.hidden(node, "<first>", across_yields=False)

    def take() -> None:
        variables.write_local(t, held, expressions.evaluate(t, node.elt))
        t.jump(found)

    def nothing() -> Value:
        return default or t.fail(RuntimeError, "next() found no item, and has no default")

    t.attempt(None, lambda: loops.comprehension(t, node.generators, take))
    t.jump(exhausted)
    return t.merge([(found, lambda: variables.read_local(t, held)), (exhausted, nothing)])
