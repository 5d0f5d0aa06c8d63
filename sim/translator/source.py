"""Find the syntax tree of a live function, and prove that it is the one that Python is running."""

from __future__ import annotations

import ast
import functools
import itertools
import linecache
import types
from collections.abc import Iterator
from typing import Any

from sim.errors import Unsupported
from sim.translator.definitions import Definition, first_line, inner_functions, is_inside, starts_as
from sim.translator.origins import Origin, origin_of
from sim.translator.renaming import NAMING, separated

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
        code: types.CodeType | None = None,
    ) -> None:
        self.node, self.file, self.name, self.namespace = node, file, name, namespace
        self.free = tuple(name for name in free if name != "__class__")
        self.captured = captured
        self.body: list[ast.stmt] = (
            node.body if isinstance(node.body, list) else [ast.copy_location(ast.Return(node.body), node)]
        )
        origin = origin_of(namespace.get("__name__"))
        self.trusted, self.in_runtime = origin >= Origin.SOJOURN, origin is Origin.RUNTIME
        scope = list(_in_scope(self.body))
        self.is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in scope)
        self.locals = {*captured, *(argument.arg for argument in parameters(node)), *_assigned(scope)}
        stores = [part.id for part in scope if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
        stores += [argument.arg for argument in parameters(node)]
        self.inner = inner_functions(scope, code) if code and not self.trusted else {}
        self.cells = sorted(self.locals & {name for inner in self.inner.values() for name in inner.co_freevars})
        self.reassigns = {name for name in self.locals if stores.count(name) > 1} - {*self.cells}
        self.waiting = _waiting(scope) if self.is_generator else set()

    def loads(self, name: str) -> bool:
        return any(
            isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Load) for n in ast.walk(self.node)
        )

    def private(self, name: str) -> str:
        """Python renames `__x` inside a class."""
        steps = itertools.pairwise(self.name.split("."))
        owners = [part for part, following in steps if part[0] != "<" and following != "<locals>"]
        return f"_{owners[-1].lstrip('_')}{name}" if owners and name[:2] == "__" and name[-2:] != "__" else name


def parameters(node: Definition) -> list[ast.arg]:
    given = node.args
    return [*given.posonlyargs, *given.args, *filter(None, [given.vararg, *given.kwonlyargs, given.kwarg])]


def has_yield(body: list[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _in_scope(body))


def names_read(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(name.id for name in ast.walk(node) if isinstance(name, ast.Name)))


def is_super(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "super"


def _waiting(scope: list[ast.AST]) -> set[ast.AST]:
    """The yields, and all that has one inside it. A node comes before its parts in `scope`."""
    waiting: set[ast.AST] = set()
    for node in reversed(scope):
        if isinstance(node, ast.Yield | ast.YieldFrom) or not waiting.isdisjoint(ast.iter_child_nodes(node)):
            waiting.add(node)
    return waiting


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
        elif isinstance(node, NAMING) and node.name:
            assigned.add(node.name)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            outer.update(node.names)
    return assigned - outer


def find_source(code: types.CodeType, namespace: dict[str, Any]) -> Source:
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, namespace))
    for node, statement in reversed(list(_definitions(text, code))):  # a lambda inside another comes first
        if _is_running(node, statement, text, code, namespace):
            source = Source(node, code.co_filename, code.co_qualname, namespace, free=code.co_freevars, code=code)
            if source.reassigns and not source.trusted and isinstance(node, ast.FunctionDef):
                node = separated(node, parameters(node), source.reassigns)
                return Source(node, source.file, source.name, namespace, free=code.co_freevars, code=code)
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
        if first_line(node, line) <= line <= getattr(node, "end_lineno", line):
            if isinstance(node, Definition) and starts_as(node, code):
                yield node, statement
            pending += [(child, statement) for child in ast.iter_child_nodes(node)]


def _is_running(
    node: Definition, statement: ast.stmt, text: str, code: types.CodeType, namespace: dict[str, Any]
) -> bool:
    if not is_inside(node, code):
        return False
    if "@pytest_ar" in namespace and any(isinstance(part, ast.Assert) for part in ast.walk(node)):
        return True  # pytest rewrites asserts as it imports, so there is nothing to compare with
    if origin_of(namespace.get("__name__")) >= Origin.SOJOURN:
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
