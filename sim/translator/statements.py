"""Statements, and whole functions."""

from __future__ import annotations

import ast
import functools
from typing import Any

from sim.translator import (
    calls,
    closures,
    expressions,
    generators,
    loops,
    objects,
    operands,
    operators,
    patterns,
    sequences,
    variables,
)
from sim.translator.expressions import evaluate
from sim.translator.runtime import memory
from sim.translator.runtime.primitives import STACK_LIMIT
from sim.translator.source import has_yield, names_read, parameters
from sim.translator.translator import NOTHING, Label, Translator, Unreachable, Value, tuple_of

_ADVICE: dict[type, str] = {
    ast.ClassDef: "a compiled process cannot define a class; define it outside",
    ast.Import: "a compiled process cannot import; import at the top of the file",
}
_ADVICE[ast.ImportFrom] = _ADVICE[ast.Import]


def translate(t: Translator) -> None:
    def function() -> None:
        if t.final and not t.source.in_runtime and t.specialization.is_recursive():
            has_room = t.e.compare(">", t.e.stack_address(), t.e.register(STACK_LIMIT))
            t.require(has_room, RecursionError, "maximum recursion depth exceeded")
        if t.specialization.frame:
            generators.begin(t)
            own = [parameter.arg for parameter in parameters(t.source.node)]
            t.assigned = frozenset([variables.CLOSURE, *own])
        else:
            words = iter(t.e.arguments) if t.final else iter(lambda: None, ...)
            for name, kind in t.specialization.arguments.items():
                variables.write_local(t, name, Value(kind, [next(words) for _ in kind.words]))
        closures.open_cells(t)
        block(t, t.source.body)
        if t.live:
            give(t, NOTHING)

    t.attempt(None, function)
    t.e.finish()


def block(t: Translator, body: list[ast.stmt]) -> None:
    def run() -> None:
        for statement in body:
            t.node = statement
            _execute(statement, t)
            t.stop_if_dead()

    t.attempt(None, run)


def assign(t: Translator, target: ast.expr, value: Value) -> None:
    operands.refuse_waits(t, target)
    if isinstance(target, ast.Name):
        if target.id != "_" or t.source.loads("_"):  # it takes values of any type, and is seldom read
            variables.write(t, target.id, value)
    elif isinstance(target, ast.Attribute):
        objects.set_attribute(t, evaluate(t, target.value), t.source.private(target.attr), value)
    elif isinstance(target, ast.Subscript):
        container = evaluate(t, target.value)
        if isinstance(target.slice, ast.Slice):
            sequences.put_slice(t, container, *expressions.slice_bounds(t, target.slice), value)
        else:
            sequences.put(t, container, evaluate(t, target.slice), value)
    elif isinstance(target, ast.Tuple | ast.List):
        for part, item in zip(target.elts, sequences.unpack(t, t.present(value), len(target.elts)), strict=True):
            assign(t, part, item)
    else:
        t.refuse("compiled code has no * among targets; index the items instead")


def give(t: Translator, value: Value) -> None:
    """Return from the function, through any `with` and `finally`."""
    if t.specialization.frame:
        generators.finish(t, value)
        return
    generators.leave_blocks(t, 0)
    result = t.specialization.result
    result.widen(value.kind)
    kind = t.usable_kind(result)
    if t.final and kind is not None:
        t.e.give(t.widened(value, kind).words)
    t.live = False


@functools.singledispatch
def _execute(node: ast.stmt, t: Translator) -> None:
    if not isinstance(node, ast.Pass | ast.Global | ast.Nonlocal):
        t.refuse(_ADVICE.get(type(node), f"compiled code has no `{ast.unparse(node).splitlines()[0]}`"))


@_execute.register
def _expression(node: ast.Expr, t: Translator) -> None:
    if isinstance(node.value, ast.Yield | ast.YieldFrom):
        generators.wait(t, node.value, wanted=False)
    elif not isinstance(node.value, ast.Constant):
        evaluate(t, node.value)


@_execute.register
def _assignment(node: ast.Assign, t: Translator) -> None:
    value = evaluate(t, node.value)
    for target in node.targets:
        assign(t, target, value)


@_execute.register
def _annotated(node: ast.AnnAssign, t: Translator) -> None:
    if node.value:
        assign(t, node.target, evaluate(t, node.value))


@_execute.register
def _augmented(node: ast.AugAssign, t: Translator) -> None:
    def updated(old: Value, *place: Value) -> list[Value]:
        """The parts of the place, which must outlive any wait, and then its new value."""
        held = tuple_of([*place, old])
        kept = operands.keep(t, node, held) if node.value in t.source.waiting else None
        change = evaluate(t, node.value)
        *parts, old = kept().items() if kept else (*place, old)
        return [*parts, operators.apply(t, expressions.OPERATIONS[type(node.op)], old, change, in_place=True)]

    target = node.target
    operands.refuse_waits(t, target)
    if isinstance(target, ast.Name):
        assign(t, target, *updated(variables.read(t, target.id)))
    elif isinstance(target, ast.Attribute):
        owner, name = evaluate(t, target.value), t.source.private(target.attr)
        owner, value = updated(objects.attribute(t, owner, name), owner)
        objects.set_attribute(t, owner, name, value)
    elif isinstance(target.slice, ast.Slice):
        place = evaluate(t, target.value), *expressions.slice_bounds(t, target.slice)
        sequences.put_slice(t, *updated(sequences.get_slice(t, *place), *place))
    else:
        container, index = evaluate(t, target.value), evaluate(t, target.slice)
        sequences.put(t, *updated(sequences.get(t, container, index), container, index))


@_execute.register
def _definition(node: ast.FunctionDef, t: Translator) -> None:
    variables.write(t, node.name, closures.define(t, node))


@_execute.register
def _match(node: ast.Match, t: Translator) -> None:
    patterns.match(t, node)


@_execute.register
def _delete(node: ast.Delete, t: Translator) -> None:
    operands.refuse_waits(t, node)
    for target in node.targets:
        if not isinstance(target, ast.Subscript):
            t.refuse("compiled code can delete only an item of a list or a dict; assign None instead")
        objects.call_method(t, evaluate(t, target.value), "__delitem__", evaluate(t, target.slice))


@_execute.register
def _return(node: ast.Return, t: Translator) -> None:
    give(t, evaluate(t, node.value) if node.value else NOTHING)


@_execute.register
def _if(node: ast.If, t: Translator) -> None:
    yes, no, after = Label(), Label(), Label()
    expressions.test(t, node.test, yes, no)
    for label, body in ((yes, node.body), (no, node.orelse)):
        t.enter(label)
        block(t, body)
        t.jump(after)
    t.enter(after)


def _loop_body(t: Translator, node: ast.While | ast.For, again: Label, after: Label) -> None:
    t.blocks.append(loops.Loop(again, after))
    block(t, node.body)
    t.blocks.pop()


def _loop_end(t: Translator, node: ast.While | ast.For, after: Label) -> None:
    block(t, node.orelse)
    t.jump(after)
    t.enter(after)


@_execute.register
def _while(node: ast.While, t: Translator) -> None:
    head, step, exhausted, after = Label(), Label(), Label(), Label()
    t.jump(head)
    t.enter(head)
    always_waits = any(isinstance(getattr(statement, "value", None), ast.Yield) for statement in node.body[:1])
    if not t.source.trusted and not always_waits:
        calls.call_runtime(t, memory.poll)  # so that Ctrl-C can stop a loop that never ends
    expressions.test(t, node.test, step, exhausted)
    t.enter(step)
    _loop_body(t, node, head, after)
    t.jump(head)
    t.enter(exhausted)
    _loop_end(t, node, after)


@_execute.register
def _for(node: ast.For, t: Translator) -> None:
    source, after = evaluate(t, node.iter), Label()
    waits = t.source.is_generator and has_yield(node.body)
    loops.iterate(t, node.target, source, lambda head: _loop_body(t, node, head, after), across_yields=waits)
    _loop_end(t, node, after)


@_execute.register(ast.Break)
@_execute.register(ast.Continue)
def _leave(node: ast.stmt, t: Translator) -> None:
    depth = max(index for index, enclosing in enumerate(t.blocks) if isinstance(enclosing, loops.Loop))
    generators.leave_blocks(t, depth + 1)
    t.jump(t.blocks[depth].after if isinstance(node, ast.Break) else t.blocks[depth].again)


@_execute.register
def _with(node: ast.With, t: Translator) -> None:
    generators.with_block(t, node, 0)


@_execute.register
def _try(node: ast.Try, t: Translator) -> None:
    generators.try_block(t, node)


@_execute.register
def _raise(node: ast.Raise, t: Translator) -> None:
    if not generators.raise_interrupt(t, node):
        assert node.exc is not None
        _raise_in_python(t, node.exc)


@_execute.register
def _assert(node: ast.Assert, t: Translator) -> None:
    holds, broken = Label(), Label()
    expressions.test(t, node.test, holds, broken)
    error = ast.Call(ast.Name("AssertionError", ast.Load()), [node.msg] if node.msg else [], [])
    t.attempt(broken, lambda: _raise_in_python(t, ast.fix_missing_locations(ast.copy_location(error, node))))
    t.enter(holds)


def _raise_in_python(t: Translator, error: ast.expr) -> None:
    """Only interrupts can be caught, so any other error ends the run. Python builds it, from the variables it names."""
    operands.refuse_waits(t, *ast.walk(error))
    names = [name for name in names_read(error) if variables.is_variable(t, name)]
    file, namespace = t.source.file, t.source.namespace

    def throw(*values: Any) -> None:
        raise eval(compile(ast.Expression(error), file, "eval"), namespace | dict(zip(names, values, strict=True)))

    t.call_python(throw, [variables.read(t, name) for name in names], None, inspects=True)
    raise Unreachable
