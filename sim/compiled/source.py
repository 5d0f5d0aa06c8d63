"""Find the syntax tree of a live function, and prove that it is the one that Python is running."""

from __future__ import annotations

import ast
import functools
import linecache
import types
from collections.abc import Iterator
from typing import Any

from sim.compiled.renaming import separated
from sim.errors import Unsupported

Definition = ast.FunctionDef | ast.Lambda

_OWN_SCOPE = (ast.Lambda, ast.FunctionDef, ast.ClassDef)


class Source:
    """A function's definition, and where its names are found. `captured` are a lambda's hidden first parameters."""

    def __init__(
        self,
        node: Definition,
        file: str,
        name: str,
        namespace: dict[str, Any],
        *,
        free: tuple[str, ...] = (),
        captured: tuple[str, ...] = (),
    ) -> None:
        self.node, self.file, self.name, self.namespace = node, file, name, namespace
        self.free = tuple(name for name in free if name != "__class__")
        self.captured = captured
        self.body: list[ast.stmt] = (
            node.body if isinstance(node.body, list) else [ast.copy_location(ast.Return(node.body), node)]
        )
        module = namespace.get("__name__", "")
        self.trusted = module.startswith("sim.")
        self.in_runtime = module.startswith("sim.compiled.runtime.")
        scope = list(_in_scope(self.body))
        self.is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in scope)
        self.locals = {*captured, *(argument.arg for argument in parameters(node)), *_assigned(scope)}
        stores = [part.id for part in scope if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
        stores += [argument.arg for argument in parameters(node)]
        self.reassigns = {name for name in self.locals if stores.count(name) > 1}

    def loads(self, name: str) -> bool:
        return any(
            isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Load) for n in ast.walk(self.node)
        )

    def private(self, name: str) -> str:
        """Python renames `__x` inside a class."""
        owners = [part for part in self.name.split(".")[:-1] if part != "<locals>"]
        return f"_{owners[-1].lstrip('_')}{name}" if owners and name[:2] == "__" and name[-2:] != "__" else name


def parameters(node: Definition) -> list[ast.arg]:
    given = node.args
    return [*given.posonlyargs, *given.args, *filter(None, [given.vararg, *given.kwonlyargs, given.kwarg])]


def has_yield(body: list[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _in_scope(body))


def names_read(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(name.id for name in ast.walk(node) if isinstance(name, ast.Name)))


def _in_scope(nodes: list[Any]) -> Iterator[ast.AST]:
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, _OWN_SCOPE):
            pending += ast.iter_child_nodes(node)


def _assigned(scope: list[ast.AST]) -> set[str]:
    assigned: set[str] = set()
    outer: set[str] = set()
    for node in scope:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            assigned.add(node.id)
        elif isinstance(node, ast.ExceptHandler) and node.name:
            assigned.add(node.name)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            outer.update(node.names)
    return assigned - outer


def find_source(code: types.CodeType, namespace: dict[str, Any]) -> Source:
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, namespace))
    for node, statement in _definitions(text, code):
        if _is_running(node, statement, text, code, namespace):
            source = Source(node, code.co_filename, code.co_qualname, namespace, free=code.co_freevars)
            if source.reassigns and not source.trusted and isinstance(node, ast.FunctionDef):
                node = separated(node, parameters(node), source.reassigns)
                return Source(node, source.file, source.name, namespace, free=code.co_freevars)
            return source
    if not text:
        raise Unsupported(f"the source of {code.co_qualname} is not available; define it in a file or a notebook cell")
    raise Unsupported(f"{code.co_filename} was edited after {code.co_qualname} was imported; import it again")


@functools.lru_cache(128)
def _statements(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except SyntaxError:  # edited since it was imported
        return []


def _definitions(text: str, code: types.CodeType) -> Iterator[tuple[Definition, ast.stmt]]:
    """The functions with the name and first line of `code`, each with the top-level statement that it is in."""
    line = code.co_firstlineno
    pending: list[tuple[ast.AST, ast.stmt]] = [(statement, statement) for statement in _statements(text)]
    while pending:
        node, statement = pending.pop()
        first = min(getattr(part, "lineno", line) for part in [node, *getattr(node, "decorator_list", ())])
        if first <= line <= getattr(node, "end_lineno", line):
            if isinstance(node, Definition) and (first, getattr(node, "name", "<lambda>")) == (line, code.co_name):
                yield node, statement
            pending += [(child, statement) for child in ast.iter_child_nodes(node)]


def _is_running(
    node: Definition, statement: ast.stmt, text: str, code: types.CodeType, namespace: dict[str, Any]
) -> bool:
    if isinstance(node, ast.Lambda):  # several may share a line
        body = node.body
        starts = {(line, column) for line, _, column, end in code.co_positions() if end and line and column is not None}
        inside = all(
            (body.lineno, body.col_offset) <= start < (body.end_lineno, body.end_col_offset) for start in starts
        )
        if not inside:
            return False
    if "@pytest_ar" in namespace and any(isinstance(part, ast.Assert) for part in ast.walk(node)):
        return True  # pytest rewrites asserts as it imports, so there is nothing to compare with
    if namespace.get("__name__", "").startswith("sim."):
        return True
    # A notebook compiles one statement at a time, which gives slightly different bytecode.
    return _holds(_compiled(text), code) or _holds(
        compile(ast.Module([statement], []), "", "exec", dont_inherit=True), code
    )


@functools.lru_cache(128)
def _compiled(text: str) -> types.CodeType:
    return compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)


def _holds(outer: types.CodeType, code: types.CodeType) -> bool:
    if outer.co_firstlineno == code.co_firstlineno and _essence(outer) == _essence(code):
        return True
    return any(_holds(inner, code) for inner in outer.co_consts if isinstance(inner, types.CodeType))


def _essence(code: types.CodeType) -> tuple[Any, ...]:
    constants = [_essence(item) if isinstance(item, types.CodeType) else repr(item) for item in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, code.co_freevars, constants
