"""A `yield` inside an expression. Only the frame outlives a wait, so the operands so far are kept there."""

from __future__ import annotations

import ast
from collections.abc import Callable

from sim.translator import expressions, variables
from sim.translator.source import is_super
from sim.translator.translator import Translator, Value

MISPLACED = "a compiled yield cannot stand here; give it a line of its own"


def keep(t: Translator, node: ast.AST, value: Value) -> Callable[[], Value]:
    """Put `value` in the frame, and return what reads it back."""
    name = variables.hidden(node, "operand")
    variables.write_local(t, name, value)

    def read() -> Value:
        kept = variables.read_local(t, name)
        return kept._replace(const=value.const) if kept.kind == value.kind else kept

    return read


def evaluate_early(t: Translator, node: ast.expr) -> None:
    """Evaluate the operands of `node`, in Python's order, as far as the last one that waits."""
    operands = _operands(t, node)
    while operands and operands[-1] not in t.source.waiting:
        operands.pop()
    opened = [part.value for part in getattr(node, "elts", ()) if isinstance(part, ast.Starred)]
    if isinstance(node, ast.List) and any(part in operands[:-1] for part in opened):
        t.refuse(MISPLACED)  # the list that * opens could change during the wait
    for operand in operands:
        t.kept.pop(operand, None)  # a `finally` is translated more than once
        t.kept[operand] = keep(t, operand, expressions.evaluate(t, operand))


def refuse_waits(t: Translator, *nodes: ast.AST | None) -> None:
    if not t.source.waiting.isdisjoint(nodes):
        t.refuse(MISPLACED)


def _operands(t: Translator, node: ast.AST) -> list[ast.expr]:
    """`and`, `or`, `if` and the forms with one operand have nothing in hand while they wait, and so list none."""
    parts: list[ast.expr | None] = []
    if isinstance(node, ast.BinOp | ast.Subscript | ast.Tuple | ast.List | ast.Set):
        parts += [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    elif isinstance(node, ast.Dict):
        parts += [part for pair in zip(node.keys, node.values, strict=True) for part in pair]
    elif isinstance(node, ast.Compare):
        refuse_waits(t, *node.comparators[1:])
        parts += [node.left, node.comparators[0]]
    elif isinstance(node, ast.Call):
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        parts += [] if isinstance(owner, ast.Constant) or is_super(owner) else [node.func]
        parts += [*node.args, *(keyword.value for keyword in node.keywords)]
    elif isinstance(node, ast.JoinedStr):
        first, *others = (part for part in node.values if isinstance(part, ast.FormattedValue))
        refuse_waits(t, first.format_spec, *others)
        parts += [first.value]
    elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
        parts += [node.generators[0].iter]
    return [operand for part in parts if part for operand in _opened(t, part)]


def _opened(t: Translator, part: ast.expr) -> list[ast.expr]:
    """What is evaluated in place of syntax that has no value of its own."""
    if isinstance(part, ast.Starred):
        return [part.value]
    if isinstance(part, ast.Slice):
        return [bound for bound in (part.lower, part.upper) if bound]
    if isinstance(part, ast.GeneratorExp):
        return [part.generators[0].iter]
    return [] if isinstance(part, ast.Lambda) and part not in t.source.inner else [part]
