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
def unwarned() -> Iterator[None]:
    """`catch_warnings` would have the program's other warnings shown anew."""
    filters: Any = warnings.filters
    filters.insert(0, ignoring := ("ignore", None, Warning, None, 0))
    try:
        yield
    finally:
        filters.remove(ignoring)


def definition_of(code: types.CodeType, namespace: dict[str, Any], *, is_trusted: bool) -> Definition:
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise Unsupported(f"{code.co_qualname} is async, which compiled code cannot be")
    if not is_trusted:
        linecache.checkcache(code.co_filename)
    if not (lines := linecache.getlines(code.co_filename, namespace)):
        raise Unsupported(f"the source of {code.co_qualname} is not available; define it in a file or a notebook cell")
    with unwarned():  # Python has warned of this source already
        if is_trusted and (node := _parsed_alone(lines, code)):
            return node
        text = "".join(lines)
        candidates = [(node, statement) for node, statement in _candidates(text, code) if _encloses(node, code)]
        for node, statement in sorted(candidates, key=lambda pair: (-pair[0].lineno, -pair[0].col_offset)):
            if is_trusted or _is_running(node, statement, text, code, namespace):
                return node
    raise Unsupported(f"{code.co_filename} was edited after {code.co_qualname} was imported; import it again")


def _parsed_alone(lines: list[str], code: types.CodeType) -> Definition | None:
    """A model uses few of a library's functions, and parsing whole files would take longer than compiling those."""
    first = code.co_firstlineno - 1
    if code.co_name[0] == "<" or first >= len(lines):
        return None
    margin = len(lines[first]) - len(lines[first].lstrip())
    end = max(line or 0 for _, _, line in code.co_lines())
    while end < len(lines) and not lines[end][: margin + 1].strip():
        end += 1
    try:
        node: Any = ast.parse("if 1:" * bool(margin) + "\n" * first + "".join(lines[first:end])).body[0]
    except (SyntaxError, IndexError):
        return None
    node = node.body[0] if isinstance(node, ast.If) else node
    return node if isinstance(node, ast.FunctionDef) and _starts_as(node, code) else None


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
    pending: list[tuple[ast.AST, ast.stmt]] = [
        (each, each) for each in _statements(text) if line <= (each.end_lineno or 0)
    ]
    while pending:
        node, statement = pending.pop()
        if getattr(node, "end_lineno", line) >= line >= _first_line(node, line):
            if isinstance(node, Definition) and _starts_as(node, code):
                yield node, statement
            pending += [(child, statement) for child in children_of(node)]


def children_of(node: ast.AST) -> list[Any]:
    """As `ast.iter_child_nodes` gives them, but sooner, and with no operators or contexts."""
    found = []
    for name in _fields_of(node._fields):
        if type(part := getattr(node, name, None)) is list:
            found += [item for item in part if isinstance(item, ast.AST)]
        elif isinstance(part, ast.AST):
            found.append(part)
    return found


@functools.cache
def _fields_of(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name not in ("ctx", "op", "ops", "id", "attr", "kind", "type_comment")]


def walk(*nodes: ast.AST) -> list[Any]:
    found = list(nodes)
    for node in found:
        found += children_of(node)
    return found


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
        _by_line(compile(ast.Module([statement], []), "", "exec", dont_inherit=True)), code
    )


@functools.lru_cache(128)
def _compiled(text: str) -> dict[int, list[types.CodeType]]:
    return _by_line(compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True))


def _by_line(outer: types.CodeType) -> dict[int, list[types.CodeType]]:
    found: dict[int, list[types.CodeType]] = {}
    for inner in codes_in(outer):
        found.setdefault(inner.co_firstlineno, []).append(inner)
    return found


def _holds(codes: dict[int, list[types.CodeType]], code: types.CodeType) -> bool:
    return any(inner == code or essence_of(inner) == essence_of(code) for inner in codes.get(code.co_firstlineno, ()))
