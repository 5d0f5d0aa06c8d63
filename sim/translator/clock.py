"""SimPy's clock is an integer until a delay is a float, but here it is always a float. Text would show that."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from sim.translator.translator import Translator


def refuse_if_shown(t: Translator, shown: Iterable[ast.expr]) -> None:
    for node in shown:
        if not t.source.trusted and _may_be_whole_time(node, t.source.node, frozenset()):
            text = ast.unparse(node)
            t.refuse(f"the compiled clock is a float where SimPy's may be an int; show float({text}), or give a format")


def _may_be_whole_time(node: ast.expr, function: ast.AST, followed: frozenset[str]) -> bool:
    parts: list[ast.expr] = []
    match node:
        case ast.Attribute(attr="now"):
            return True
        case ast.BinOp(left, operation, right) if not isinstance(operation, ast.Div):
            constants = [side.value for side in (left, right) if isinstance(side, ast.Constant)]
            if not any(isinstance(value, float | str) for value in constants):
                parts = [left, right]
        case ast.Call(ast.Name("min" | "max" | "abs"), parts) | ast.Call(ast.Name("round"), [*parts, _]):
            pass
        case ast.Tuple(parts) | ast.List(parts):
            pass
        case ast.Name(name) if name not in followed:
            followed |= {name}
            for step in ast.walk(function):
                if isinstance(step, ast.Assign) and name in map(ast.unparse, step.targets):
                    parts.append(step.value)
    return any(_may_be_whole_time(part, function, followed) for part in parts)
