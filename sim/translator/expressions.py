"""Expressions."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from sim.translator import (
    call_expressions,
    calls,
    clock,
    closures,
    generators,
    loops,
    objects,
    operands,
    operators,
    records,
    sequences,
    variables,
)
from sim.translator.kinds import STR
from sim.translator.runtime.dicts import Dict, Set
from sim.translator.runtime.lists import List
from sim.translator.translator import NOTHING, VARIES, Label, Translator, Value, tuple_of

OPERATIONS: dict[type, Any] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
}  # fmt: skip

_ADVICE: dict[type, str] = {
    ast.GeneratorExp: "a generator expression must go straight into sum, min, max, any, all, next, list or sorted",
    ast.Slice: "compiled code can slice only the first axis, with no step; use a loop",
}


def evaluate(t: Translator, node: ast.expr) -> Value:
    if node in t.kept:
        return t.kept[node]()
    outer, t.node = t.node, node
    if node in t.source.waiting:
        operands.evaluate_early(t, node)
    value = _evaluate(node, t)
    t.node = outer
    return value


def test(t: Translator, node: ast.expr, yes: Label, no: Label) -> None:
    """Go to one of two labels. The sides of `and` and `or` need not have one type here."""
    if isinstance(node, ast.BoolOp):
        for part in node.values[:-1]:
            following = Label()
            test(t, part, *((following, no) if isinstance(node.op, ast.And) else (yes, following)))
            t.enter(following)
        test(t, node.values[-1], yes, no)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        test(t, node.operand, no, yes)
    else:
        t.attempt(None, lambda: _fork(t, node, yes, no))


def _fork(t: Translator, node: ast.expr, yes: Label, no: Label) -> None:
    t.node = node
    condition = operators.truth(t, evaluate(t, node))
    if condition.const is VARIES:
        t.fork(condition.word, yes, no)
    else:
        t.jump(yes if condition.const else no)


@functools.singledispatch
def _evaluate(node: ast.expr, t: Translator) -> Value:
    t.refuse(_ADVICE.get(type(node), f"compiled code has no `{ast.unparse(node)}`"))


@_evaluate.register
def _constant(node: ast.Constant, t: Translator) -> Value:
    return variables.constant(t, node.value) or t.refuse(f"compiled code cannot hold {node.value!r}; use a float")


@_evaluate.register
def _name(node: ast.Name, t: Translator) -> Value:
    return variables.read(t, node.id)


@_evaluate.register
def _named(node: ast.NamedExpr, t: Translator) -> Value:
    value = evaluate(t, node.value)
    variables.write(t, node.target.id, value)
    return value


@_evaluate.register(ast.Yield)
@_evaluate.register(ast.YieldFrom)
def _wait(node: ast.Yield | ast.YieldFrom, t: Translator) -> Value:
    if node not in t.source.waiting:
        t.refuse(operands.MISPLACED)
    return generators.wait(t, node, wanted=True)


@_evaluate.register
def _lambda(node: ast.Lambda, t: Translator) -> Value:
    return closures.define(t, node)


@_evaluate.register
def _attribute(node: ast.Attribute, t: Translator) -> Value:
    return objects.attribute(t, evaluate(t, node.value), t.source.private(node.attr))


@_evaluate.register
def _subscript(node: ast.Subscript, t: Translator) -> Value:
    container = evaluate(t, node.value)
    if isinstance(node.slice, ast.Slice):
        return sequences.get_slice(t, container, *slice_bounds(t, node.slice))
    return sequences.get(t, container, evaluate(t, node.slice))


def slice_bounds(t: Translator, node: ast.Slice) -> tuple[Value, Value]:
    if node.step:
        t.refuse(_ADVICE[ast.Slice])
    return evaluate(t, node.lower) if node.lower else NOTHING, evaluate(t, node.upper) if node.upper else NOTHING


@_evaluate.register
def _binary(node: ast.BinOp, t: Translator) -> Value:
    return operators.apply(t, OPERATIONS[type(node.op)], evaluate(t, node.left), evaluate(t, node.right))


@_evaluate.register
def _unary(node: ast.UnaryOp, t: Translator) -> Value:
    if isinstance(node.op, ast.Not):
        return _choice(t, node.operand, lambda: t.literal(False), lambda: t.literal(True))
    return operators.unary(t, OPERATIONS[type(node.op)], evaluate(t, node.operand))


@_evaluate.register
def _conditional(node: ast.IfExp, t: Translator) -> Value:
    return _choice(t, node.test, lambda: evaluate(t, node.body), lambda: evaluate(t, node.orelse))


def _choice(t: Translator, condition: ast.expr, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
    yes, no = Label(), Label()
    test(t, condition, yes, no)
    return t.merge([(yes, if_true), (no, if_false)])


@_evaluate.register
def _boolean(node: ast.BoolOp, t: Translator) -> Value:
    def from_part(index: int) -> Value:
        value = evaluate(t, node.values[index])
        if index == len(node.values) - 1:
            return value
        if isinstance(node.op, ast.And):
            return t.either(operators.truth(t, value), lambda: from_part(index + 1), lambda: value)
        return t.either(operators.truth(t, value), lambda: t.present(value), lambda: from_part(index + 1))

    return from_part(0)


@_evaluate.register
def _comparison(node: ast.Compare, t: Translator) -> Value:
    def from_link(index: int, left: Value) -> Value:
        right = evaluate(t, node.comparators[index])
        result = _relate(t, node.ops[index], left, right)
        if index == len(node.ops) - 1:
            return result
        return t.either(operators.truth(t, result), lambda: from_link(index + 1, right), lambda: t.literal(False))

    return from_link(0, evaluate(t, node.left))


def _relate(t: Translator, relation: ast.cmpop, left: Value, right: Value) -> Value:
    if type(relation) in OPERATIONS:
        return operators.apply(t, OPERATIONS[type(relation)], left, right)
    is_identity = isinstance(relation, ast.Is | ast.IsNot)
    result = operators.identical(t, left, right) if is_identity else operators.contains(t, right, left)
    return operators.negated(t, result) if isinstance(relation, ast.IsNot | ast.NotIn) else result


def spread(t: Translator, nodes: list[ast.expr], single: Callable[[ast.expr], Value] | None = None) -> list[Value]:
    values = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += calls.call_runtime(t, tuple, evaluate(t, node.value)).items()
        else:
            values.append(single(node) if single else evaluate(t, node))
    return values


@_evaluate.register
def _tuple(node: ast.Tuple, t: Translator) -> Value:
    return tuple_of(spread(t, node.elts))


@_evaluate.register
def _list(node: ast.List, t: Translator) -> Value:
    starred = [place for place, part in enumerate(node.elts) if isinstance(part, ast.Starred)]
    items = spread(t, node.elts[: min(starred, default=None)])
    result = calls.construct(t, List, [NOTHING, t.literal(len(node.elts))], {})
    for item in items:
        objects.call_method(t, result, "append", item)
    for part in node.elts[len(items) :]:
        method, source = ("extend", part.value) if isinstance(part, ast.Starred) else ("append", part)
        objects.call_method(t, result, method, evaluate(t, source))
    return result


@_evaluate.register
def _set(node: ast.Set, t: Translator) -> Value:
    items = spread(t, node.elts)
    result = calls.construct(t, Set, [], {})
    for item in items:
        objects.call_method(t, result, "add", item)
    return result


@_evaluate.register
def _set_comprehension(node: ast.SetComp, t: Translator) -> Value:
    result = calls.construct(t, Set, [], {})
    loops.comprehension(t, node.generators, lambda: objects.call_method(t, result, "add", evaluate(t, node.elt)))
    return result


@_evaluate.register
def _dict(node: ast.Dict, t: Translator) -> Value:
    if None in node.keys:
        t.refuse("compiled code has no ** in a dict; copy the items in a loop")
    items = [(evaluate(t, key), evaluate(t, value)) for key, value in zip(node.keys, node.values, strict=True) if key]
    if records.is_record(items):
        return records.make(t, items)
    result = calls.construct(t, Dict, [], {})
    for key, value in items:
        sequences.put(t, result, key, value)
    return result


@_evaluate.register(ast.ListComp)
def list_comprehension(node: ast.ListComp | ast.GeneratorExp, t: Translator) -> Value:
    result = calls.construct(t, List, [], {})
    loops.comprehension(t, node.generators, lambda: objects.call_method(t, result, "append", evaluate(t, node.elt)))
    return result


@_evaluate.register
def _dict_comprehension(node: ast.DictComp, t: Translator) -> Value:
    result = calls.construct(t, Dict, [], {})
    loops.comprehension(
        t, node.generators, lambda: sequences.put(t, result, evaluate(t, node.key), evaluate(t, node.value))
    )
    return result


@_evaluate.register
def _formatted(node: ast.JoinedStr, t: Translator) -> Value:
    template, values = "", []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            clock.refuse_if_shown(t, [] if part.format_spec else [part.value])
            values += [evaluate(t, part.value), evaluate(t, part.format_spec or ast.Constant(""))]
            template += "{" + (f"!{chr(part.conversion)}" if part.conversion > 0 else "") + ":{}}"
        else:
            template += str(ast.literal_eval(part)).replace("{", "{{").replace("}", "}}")
    return t.call_python(template.format, values, STR, inspects=True) if values else t.literal(template.format())


@_evaluate.register
def _call(node: ast.Call, t: Translator) -> Value:
    return call_expressions.call(t, node)
