"""Find the variables that code only writes to, such as a list of results. What they hold cannot bear on a run.

Variables are told apart by name alone, so one that shares its name with another that is read counts as read.
"""

import ast
import functools
import inspect
import linecache
import types
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sim.support.code.dependencies import codes_in

_ADDERS = {"append", "appendleft", "extend", "add", "update", "clear"}
_INDEXERS = {"loc", "iloc", "at", "iat", "setdefault"}
_READS_ANYTHING = {
    "getattr",
    "vars",
    "globals",
    "locals",
    "eval",
    "exec",
    "__dict__",
    "asdict",
    "astuple",
    "attrgetter",
}


def write_only_names(functions: Iterable[types.FunctionType]) -> frozenset[str]:
    usage = _Usage([function for function in functions if not _is_generated(function)])
    read, pending = set(usage.read), list(usage.read)
    while pending:
        sources = usage.copied_from[pending.pop()] - read
        read |= sources
        pending += sources
    return frozenset(() if read & _READS_ANYTHING else usage.mentioned - read)


class _Usage:
    def __init__(self, functions: list[types.FunctionType]) -> None:
        self.mentioned, self.read = set[str](), set[str]()
        self.copied_from: defaultdict[str, set[str]] = defaultdict(set)
        self._parameters: defaultdict[str, list[list[str]]] = defaultdict(list)
        definitions = []
        for code in {function.__code__ for function in functions}:
            definitions += (found := _definitions_at(code))
            for inner in codes_in(code):
                self._note_parameters(inner)
                self.read.update(() if found else (*inner.co_names, *inner.co_freevars, *inner.co_varnames))
        for definition in definitions:
            parents = {child: node for node in ast.walk(definition) for child in ast.iter_child_nodes(node)}
            for node in parents:
                if isinstance(node, ast.Name | ast.Attribute):
                    self.mentioned.add(_name(node))
                    if isinstance(node.ctx, ast.Load):
                        self._note_use(node, parents)

    def _note_parameters(self, code: types.CodeType) -> None:
        names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        *owners, own = code.co_qualname.split(".")
        if not code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            called_as = owners[-1] if own == "__init__" and owners else own
            self._parameters[called_as].append(names[1:] if names[:1] in (["self"], ["cls"]) else names)

    def _note_use(self, node: ast.expr, parents: dict[Any, Any]) -> None:
        aliases = self._aliases(node, parents)
        for alias in aliases:
            self.copied_from[alias].add(_name(node))
        if not aliases and not _is_stored_into(node, parents):
            self.read.add(_name(node))

    def _aliases(self, node: ast.expr, parents: dict[Any, Any]) -> list[str]:
        """The other names that the value gets here, by assignment or as an argument of one of the user's functions."""
        parent = parents[node]
        if isinstance(parent, ast.Assign) and all(map(_name, parent.targets)):
            return [_name(target) for target in parent.targets]
        if isinstance(parent, ast.keyword) and parent.arg and isinstance(call := parents[parent], ast.Call):
            return [parent.arg] if _name(call.func) in self._parameters else []
        if isinstance(parent, ast.Call) and node in parent.args:
            place, candidates = parent.args.index(node), self._parameters.get(_name(parent.func), [])
            if not any(isinstance(argument, ast.Starred) for argument in parent.args):
                return [names[place] for names in candidates if place < len(names)]
        return []


def _is_stored_into(node: ast.AST, parents: dict[Any, Any]) -> bool:
    """As `results` is in `results[key] += 1`, or in `results["wait"].append(wait)`."""
    parent = parents[node]
    if isinstance(parent, ast.Subscript) and parent.value is node:
        is_newest = ast.unparse(parent.slice) == "-1" and _follows_append(node, parents)
        return is_newest or not isinstance(parent.ctx, ast.Load) or _is_stored_into(parent, parents)
    if isinstance(parent, ast.Attribute):
        return parent.attr in _ADDERS | _INDEXERS and _is_stored_into(parent, parents)
    if isinstance(parent, ast.Call) and parent.func is node and isinstance(node, ast.Attribute):
        return node.attr in _ADDERS or (node.attr == "setdefault" and _is_stored_into(parent, parents))
    return False


def _follows_append(node: ast.AST, parents: dict[Any, Any]) -> bool:
    """Then the list's last item is this run's own."""
    append, inner = f"{ast.unparse(node)}.append(", node
    while outer := parents.get(inner):
        body = outer.body if isinstance(getattr(outer, "body", None), list) else []
        if inner in body and any(ast.unparse(earlier).startswith(append) for earlier in body[: body.index(inner)]):
            return True
        inner = outer
    return False


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _is_generated(function: types.FunctionType) -> bool:
    """Such as a dataclass's `__repr__`, which reads every field."""
    return function.__name__.startswith("__") and function.__code__.co_qualname.startswith("__create_fn__")


def _definitions_at(code: types.CodeType) -> list[ast.AST]:
    return _definitions("".join(linecache.getlines(code.co_filename))).get((code.co_firstlineno, code.co_name), [])


@functools.lru_cache(64)
def _definitions(text: str) -> dict[tuple[int, str], list[ast.AST]]:
    found = defaultdict(list)
    try:
        tree = ast.parse(text)
    except SyntaxError:  # edited since it was imported
        return {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            found[first, getattr(node, "name", "<lambda>")].append(node)
    return dict(found)
