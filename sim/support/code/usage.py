"""Find the variables that code only writes to, such as a list of results. What they hold cannot bear on a run.

Variables are told apart by name alone, so one that shares its name with another that is read counts as read.
"""

import ast
import dis
import functools
import inspect
import itertools
import linecache
import sys
import types
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sim.support.code.dependencies import codes_in, names_in_text

_ADDERS = {"append", "appendleft", "extend", "add", "update", "clear"}
_INDEXERS = {"loc", "iloc", "at", "iat", "setdefault"}
_READS_ATTRIBUTES = {"getattr", "vars", "__dict__", "asdict", "astuple", "attrgetter"}
_READS_ANYTHING = {"globals", "locals", "eval", "exec"}


def write_only_names(functions: Iterable[types.FunctionType]) -> frozenset[str]:
    usage = _Usage([function for function in functions if not _is_generated(function)])
    # An attribute that the user's code sets and never uses is for a library to read, as `resource._capacity` is.
    handed_over = (usage.copied_from[name] for name in usage.attributes - usage.loaded)
    read = usage.read.union(*handed_over, usage.attributes if usage.read & _READS_ATTRIBUTES else ())
    pending = list(read)
    while pending:
        sources = usage.copied_from[pending.pop()] - read
        read |= sources
        pending += sources
    return frozenset(() if read & _READS_ANYTHING else usage.mentioned - read)


class _Usage:
    def __init__(self, functions: list[types.FunctionType]) -> None:
        self.mentioned, self.attributes, self.loaded, self.read = set[str](), set[str](), set[str](), set[str]()
        self.copied_from: defaultdict[str, set[str]] = defaultdict(set)
        self._parameters: defaultdict[str, list[list[str]]] = defaultdict(list)
        definitions = []
        for code in {function.__code__ for function in functions}:
            definitions += (found := _definitions_at(code))
            for inner in codes_in(code):
                self._note_parameters(inner)
                self.read.update(names_in_text(inner))
                if not found:
                    self._note_instructions(inner)
        for definition in definitions:
            parents = {child: node for node in ast.walk(definition) for child in ast.iter_child_nodes(node)}
            for node in parents:
                if isinstance(node, ast.Name | ast.Attribute):
                    self.mentioned.add(_name(node))
                    self.attributes.update([node.attr] if isinstance(node, ast.Attribute) else [])
                    if isinstance(node.ctx, ast.Load):
                        self.loaded.add(_name(node))
                        self._note_use(node, parents)

    def _note_instructions(self, code: types.CodeType) -> None:
        """For code that has no source, such as that typed at Python's prompt."""
        starting_at = defaultdict(list)
        for step in dis.get_instructions(code):
            starting_at[step.positions and (step.positions.lineno, step.positions.col_offset)].append(step)
        for steps in starting_at.values():
            for step in steps:
                if step.opcode in (*dis.hasname, *dis.haslocal, *dis.hasfree):
                    names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
                    self.mentioned.update(names)
                    self.attributes.update(names if step.opname.endswith("_ATTR") else ())
                    if step.opname.startswith("LOAD_") and step.opname != "LOAD_CLOSURE":
                        self.loaded.update(names)
                        self.read.update(names if len(names) > 1 or not _leads_to_store(step, steps) else ())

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
        # In `wards[name].add(patient)`, the method may be the user's own.
        adders = _ADDERS - self._parameters.keys() if isinstance(parents[node], ast.Subscript) else _ADDERS
        if not aliases and not _is_stored_into(node, parents, adders):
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


def _is_stored_into(node: ast.AST, parents: dict[Any, Any], adders: set[str]) -> bool:
    """As `results` is in `results[key] += 1`, or in `results["wait"].append(wait)`."""
    parent = parents[node]
    if isinstance(parent, ast.Subscript) and parent.value is node:
        is_newest = ast.unparse(parent.slice) == "-1" and _follows_append(node, parents)
        return is_newest or not isinstance(parent.ctx, ast.Load) or _is_stored_into(parent, parents, adders)
    if isinstance(parent, ast.Attribute):
        return parent.attr in adders | _INDEXERS and _is_stored_into(parent, parents, adders)
    if isinstance(parent, ast.Call) and parent.func is node and isinstance(node, ast.Attribute):
        return node.attr in adders or (node.attr == "setdefault" and _is_stored_into(parent, parents, adders))
    return False


def _leads_to_store(load: dis.Instruction, steps: list[dis.Instruction]) -> bool:
    """`steps` begin where `load` does in the text, so they are those of the expressions that it is the start of."""
    if not load.positions or load.positions.col_offset is None:
        return False
    for step in steps[steps.index(load) + 1 :]:
        is_same_variable = step.opname.startswith("STORE_") and step.positions == load.positions  # as in `total += 1`
        if is_same_variable or step.opname == "STORE_SUBSCR":
            return True
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            return bool(step.argval == "append")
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
    text = "".join(linecache.getlines(code.co_filename))
    if code.co_filename == "<string>":  # from `python -c`, or else from `exec`
        text = next((command for command in _commands() if code in codes_in(compile(command, "", "exec", 0, True))), "")
    return _definitions(text).get((code.co_firstlineno, code.co_name), [])


def _commands() -> Iterator[str]:
    return (text for option, text in itertools.pairwise(sys.orig_argv) if option == "-c" and _definitions(text))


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
