"""From a code object to its blocks."""

import ast
import inspect
import types
from typing import Any

from sim.compiled.frontend.scopes import Scope
from sim.compiled.frontend.source import Definition, definition_of, walk
from sim.compiled.frontend.statements import Statements
from sim.compiled.ir.forms import Block, Function, Operation, Resumption
from sim.compiled.ir.layouts import RUNTIME

# The runtime's other private names become `$name`, so that a subclass of the user's cannot clash with them.
SHARED_NAMES = {"_now", "_active_proc", "_ok", "_value", "_defused", "_delay", "_generator", "_events", "_count"}
SHARED_NAMES |= {"_evaluate", "_env", "_trigger_put", "_trigger_get", "_do_get", "_randbelow", "_replace", "_fields"}
SHARED_NAMES |= {"_streams", "_dormant", "_open_stream"}

_functions: dict[tuple[types.CodeType, str], Function] = {}
_inner: dict[tuple[types.CodeType, str], Any] = {}  # the definitions inside those, which are parsed already


def runtime_name(name: str) -> str:
    return "$" + name[1:] if name[0] == "_" and name[1] != "_" and name not in SHARED_NAMES else name


def function_of(code: types.CodeType, namespace: dict[str, Any], *, is_trusted: bool = False) -> Function:
    """Raises `Unsupported` if there is no source. What cannot be compiled inside it becomes a `refuse`."""
    if not is_trusted:
        return _reduced(definition_of(code, namespace, is_trusted=False), code, namespace, True)[0]
    if (key := (code, code.co_filename)) not in _functions:
        node = _inner.pop(key, None) or definition_of(code, namespace, is_trusted=True)
        _functions[key], scope = _reduced(node, code, namespace, False)
        _inner.update({(inner, code.co_filename): node for node, inner in scope.inner.items()})
    return _functions[key]


def _reduced(
    node: Definition, code: types.CodeType, namespace: dict[str, Any], is_users: bool
) -> tuple[Function, Scope]:
    count = (
        code.co_argcount
        + code.co_kwonlyargcount
        + bin(code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).count("1")
    )
    function = Function(code, code.co_freevars, code.co_varnames[:count])
    body: Any
    if isinstance(node, ast.GeneratorExp):
        first, *rest = node.generators
        body = [node.elt, ast.comprehension(first.target, ast.Constant(None), first.ifs, 0), *rest]
    else:
        body = [ast.copy_location(ast.Return(node.body), node.body)] if isinstance(node, ast.Lambda) else node.body
    scope = Scope(body, function.parameters, code, namespace)
    is_runtime = namespace.get("__name__", "").startswith(RUNTIME)
    writer = Statements(function, scope, runtime_name if is_runtime else str, is_users)
    if code.co_flags & inspect.CO_GENERATOR:
        function.resumptions.append(Resumption(writer.block, None, (), ()))
    if code.co_flags & inspect.CO_VARKEYWORDS and not is_runtime:
        writer.take_keywords(function.parameters[-1])
    for name in sorted(scope.cells & scope.locals):
        writer.emit("cell", *[name] * (name in function.parameters), target=name)
    if isinstance(node, ast.GeneratorExp):
        writer.comprehension(body[1:], ".0", lambda: writer.wait("yield", writer.value(node.elt), is_used=False))
    else:
        writer.body(body)
    writer.end("return", [writer.constant(None)])
    for block in function.blocks:
        _straighten(block)
    function.reassigned = frozenset(scope.reassigned)
    function.initialised = _initialised(node, scope) if code.co_name == "__init__" else ()
    function.count_entries()
    function.find_live_variables()
    return function, scope


def _straighten(block: Block) -> None:
    """Jump straight to where a chain of jumps leads."""
    if not block.operations:  # nothing leads here
        block.operations.append(Operation("jump", None, (), None, 0, (block,)))

    if (last := block.operations[-1]).successors:
        last.successors = tuple(map(_destination, last.successors))


def _destination(after: Block, hops: int = 0) -> Block:
    is_jump = len(after.operations) == 1 and after.operations[0].name == "jump"
    return _destination(after.operations[0].successors[0], hops + 1) if is_jump and hops < 9 else after


def _initialised(node: Any, scope: Scope) -> tuple[str, ...]:
    """Those that its first statements set, while nothing else has the object."""
    own, names = node.args.args[0].arg if node.args.args else "", list[str]()
    for statement in node.body:
        targets = getattr(statement, "targets", [getattr(statement, "target", None)])
        targets = [part for target in targets for part in getattr(target, "elts", [target])]
        is_plain = isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value
        for part in (parts := walk(statement)):
            if isinstance(part, ast.Name) and part.id in (own, "super"):
                parent: Any = scope.parents.get(part)
                if not (is_plain and (parent in targets or getattr(parent, "attr", None) in names)):
                    return tuple(names)
        if any(isinstance(part, ast.Return) for part in parts):
            break
        names += [t.attr for t in targets if isinstance(t, ast.Attribute) and getattr(t.value, "id", "") == own]
    return tuple(map(scope.private, names))
