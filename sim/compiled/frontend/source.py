"""Find the syntax tree of a code object, and prove that it is the one that Python is running."""

import ast
import contextlib
import functools
import inspect
import linecache
import types
import warnings
from collections.abc import Iterator
from typing import Any

from sim.errors import Unsupported
from sim.support.code.dependencies import codes_in, essence_of

Definition = ast.FunctionDef | ast.Lambda | ast.GeneratorExp

_NAMES = {ast.Lambda: "<lambda>", ast.GeneratorExp: "<genexpr>"}


@contextlib.contextmanager
def _unwarned() -> Iterator[None]:
    """Python has warned of this source already. `catch_warnings` would have the program's other warnings shown anew."""
    filters: Any = warnings.filters
    filters.insert(0, ignoring := ("ignore", None, Warning, None, 0))
    try:
        yield
    finally:
        filters.remove(ignoring)


@_unwarned()
def definition_of(code: types.CodeType, namespace: dict[str, Any], *, is_trusted: bool) -> Definition:
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise Unsupported(f"{code.co_qualname} is async, which compiled code cannot be")
    if not is_trusted:
        linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, namespace))
    if not text:
        raise Unsupported(f"the source of {code.co_qualname} is not available; define it in a file or a notebook cell")
    candidates = [(node, statement) for node, statement in _candidates(text, code) if _encloses(node, code)]
    for node, statement in sorted(candidates, key=lambda pair: (-pair[0].lineno, -pair[0].col_offset)):
        if is_trusted or _is_running(node, statement, text, code, namespace):
            return node
    raise Unsupported(f"{code.co_filename} was edited after {code.co_qualname} was imported; import it again")


def code_of(node: Definition, outer: types.CodeType) -> types.CodeType | None:
    """There is none if Python saw that it can never be reached."""
    found = [code for code in codes_in(outer) if code is not outer and _starts_as(node, code) and _encloses(node, code)]
    return found[0] if found else None  # one that is inside it comes later


@functools.lru_cache(128)
def _statements(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except SyntaxError:  # edited since it was imported
        return []


def _candidates(text: str, code: types.CodeType) -> Iterator[tuple[Definition, ast.stmt]]:
    """Those with the name and first line of `code`, each with the top-level statement that it is in."""
    line = code.co_firstlineno
    pending: list[tuple[ast.AST, ast.stmt]] = [(statement, statement) for statement in _statements(text)]
    while pending:
        node, statement = pending.pop()
        if _first_line(node, line) <= line <= getattr(node, "end_lineno", line):
            if isinstance(node, Definition) and _starts_as(node, code):
                yield node, statement
            pending += [(child, statement) for child in ast.iter_child_nodes(node)]


def _starts_as(node: Definition, code: types.CodeType) -> bool:
    return (_first_line(node, 0), getattr(node, "name", _NAMES.get(type(node)))) == (code.co_firstlineno, code.co_name)


def _first_line(node: ast.AST, default: int) -> int:
    decorators = getattr(node, "decorator_list", None)
    return int(getattr(decorators[0] if decorators else node, "lineno", default))


def _encloses(node: Definition, code: types.CodeType) -> bool:
    """Several lambdas may share a line."""
    if isinstance(node, ast.FunctionDef):
        return True
    body = node.body if isinstance(node, ast.Lambda) else node
    starts = {(line, column) for line, _, column, end in code.co_positions() if end and line and column is not None}
    return all((body.lineno, body.col_offset) <= start < (body.end_lineno, body.end_col_offset) for start in starts)


def _is_running(node: ast.AST, statement: ast.stmt, text: str, code: types.CodeType, namespace: dict[str, Any]) -> bool:
    if "@pytest_ar" in namespace and any(isinstance(part, ast.Assert) for part in ast.walk(node)):
        return True  # pytest rewrites asserts as it imports, so there is nothing to compare with
    # A notebook compiles one statement at a time, which gives slightly different bytecode.
    return _holds(_compiled(text), code) or _holds(
        compile(ast.Module([statement], []), "", "exec", dont_inherit=True), code
    )


@functools.lru_cache(128)
def _compiled(text: str) -> types.CodeType:
    return compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)


def _holds(outer: types.CodeType, code: types.CodeType) -> bool:
    alike = (inner for inner in codes_in(outer) if inner.co_firstlineno == code.co_firstlineno)
    return any(essence_of(inner) == essence_of(code) for inner in alike)
