"""Match each `def` and lambda with its code object, and find those that share a function's variables."""

from __future__ import annotations

import ast
import types

Definition = ast.FunctionDef | ast.Lambda

_TAKE_KEYS = "min", "max", "sorted", "sort"


def inner_functions(scope: list[ast.AST], code: types.CodeType) -> dict[Definition, types.CodeType]:
    """Those that become objects, and so share variables. A lambda that is used at once takes copies instead."""
    inner = {node: found for node in scope if isinstance(node, Definition) and (found := _code_of(node, code))}
    keys = [part for node in scope for part in _keys(node)]
    inner = {node: found for node, found in inner.items() if node not in keys}
    filters = [part for node in scope if isinstance(node, ast.Yield) for part in _filters(node.value)]
    others = [found for node, found in inner.items() if node not in filters]
    shared = {name for found in (code, *others) for name in found.co_freevars}
    # While a process waits for its own get, only a variable that it shares can change.
    return {node: found for node, found in inner.items() if node not in filters or shared & {*found.co_freevars}}


def _keys(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in _TAKE_KEYS:
        return [keyword.value for keyword in node.keywords if keyword.arg == "key"]
    return []


def _filters(node: ast.AST | None) -> list[ast.expr]:
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "get":
        return [*node.args, *(keyword.value for keyword in node.keywords)]
    return []


def _code_of(node: Definition, outer: types.CodeType) -> types.CodeType | None:
    """There is none if Python saw that it can never be reached."""
    pending = [outer]
    for around in pending:
        for code in (item for item in around.co_consts if isinstance(item, types.CodeType)):
            if starts_as(node, code) and is_inside(node, code):
                return code
            pending.append(code)
    return None


def starts_as(node: Definition, code: types.CodeType) -> bool:
    return (first_line(node, 0), getattr(node, "name", "<lambda>")) == (code.co_firstlineno, code.co_name)


def first_line(node: ast.AST, default: int) -> int:
    return min(getattr(part, "lineno", default) for part in [node, *getattr(node, "decorator_list", ())])


def is_inside(node: Definition, code: types.CodeType) -> bool:
    """Several lambdas may share a line."""
    if not isinstance(node, ast.Lambda):
        return True
    body = node.body
    starts = {(line, column) for line, _, column, end in code.co_positions() if end and line and column is not None}
    return all((body.lineno, body.col_offset) <= start < (body.end_lineno, body.end_col_offset) for start in starts)
