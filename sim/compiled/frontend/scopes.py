"""Which names a function's body binds, and which of those its inner functions have to share through a cell."""

import ast
import builtins
import itertools
import types
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sim.compiled.frontend.source import Definition, children_of, code_of, walk

_LEAVES = {ast.Name, ast.Constant, ast.ClassDef}
_NAMING = ast.ExceptHandler, ast.FunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar  # these bind with no `ast.Name`
_CONSUMERS = {"min", "max", "sorted", "sum", "any", "all", "list", "tuple", "set", "dict", "next"}
_REDUCING = {"sum", "mean", "min", "max", "argmin", "argmax", "any", "all", "copy", "tolist", "count_nonzero"}
_READING = {"get", "keys", "values", "items"}


class Scope:
    def __init__(self, body: list[Any], parameters: tuple[str, ...], code: types.CodeType, namespace: Any) -> None:
        self.code, self.namespace = code, namespace
        self.parents = _own_nodes(body)
        self.kinds = set(map(type, self.parents))
        lazy = self._all(ast.GeneratorExp)
        walruses = [part.target for part in walk(*lazy) if isinstance(part, ast.NamedExpr)]
        outer = {name for node in self._all(ast.Global, ast.Nonlocal) for name in node.names}
        binders = self._all(ast.Name, ast.alias, *_NAMING)
        self.bindings = [(name, node) for node in binders if (name := _bound_by(node)) and name not in outer]
        own = [name for name, node in self.bindings if not self._is_comprehension_target(node)]
        self.locals = {self.private(name) for name in (*parameters, *own)}
        self.locals |= {target.id for target in walruses} & {*code.co_cellvars}
        counts = Counter([*parameters, *(self.private(name) for name, _ in self.bindings)])
        self.reassigned = {name for name, count in counts.items() if count > 1}
        self.inner = {node: found for node in self._all(*Definition.__args__) if (found := code_of(node, code))}
        self.cells = {
            name for node, found in self.inner.items() for name in found.co_freevars if self._shares(name, node)
        }

    def _all(self, *kinds: type) -> list[Any]:
        return [] if self.kinds.isdisjoint(kinds) else [node for node in self.parents if type(node) in kinds]

    def private(self, name: str) -> str:
        """Python renames `__x` inside a class."""
        if name[:2] != "__" or name[-2:] == "__":
            return name
        steps = itertools.pairwise(self.code.co_qualname.split("."))
        owners = [part for part, following in steps if part[0] != "<" and following != "<locals>"]
        return f"_{owners[-1].lstrip('_')}{name}" if owners else name

    def is_builtin(self, node: ast.AST, *names: str) -> bool:
        if not isinstance(node, ast.Name) or node.id not in names or node.id in self.namespace:
            return False
        is_own = node.id in self.locals or node.id in self.code.co_freevars
        return not is_own and isinstance(getattr(builtins, node.id), type | types.BuiltinFunctionType)

    def named_by(self, node: ast.AST) -> Any:
        """What a global name, or a name in a module, stands for now."""
        if isinstance(node, ast.Attribute):
            module = self.named_by(node.value)
            return vars(module).get(node.attr) if type(module) is types.ModuleType else None
        is_global = isinstance(node, ast.Name) and node.id not in self.locals | {*self.code.co_freevars}
        return self.namespace.get(node.id) if is_global else None  # type: ignore[attr-defined]

    def needs_as_dict(self, name: str) -> tuple[bool, bool]:
        """Whether a `**` parameter is used for more than passing on, and whether that only reads it."""
        uses = [
            parent
            for node, parent in self.parents.items()
            if getattr(node, "id", None) == name and not (isinstance(parent, ast.keyword) and parent.arg is None)
        ]
        only_reads = name not in self.reassigned and all(
            isinstance(use, ast.Compare | ast.For | ast.comprehension | ast.If | ast.FormattedValue)
            or (isinstance(use, ast.Subscript) and isinstance(use.ctx, ast.Load))
            or getattr(use, "attr", None) in _READING
            for use in uses
        )
        return bool(uses), only_reads

    def is_read_at_once(self, node: ast.AST) -> bool:
        """Whether a copy of the dict would do as well as the dict itself."""
        parent: Any = self.parents.get(node)
        if isinstance(parent, ast.Attribute) and isinstance(call := self.parents[parent], ast.Call):
            is_gathered = isinstance(clause := self.parents[call], ast.comprehension) and not isinstance(
                self.parents[clause], ast.GeneratorExp
            )
            return parent.attr in ("copy", "get") or (parent.attr in _READING and is_gathered)
        if isinstance(parent, ast.Call):
            return self.is_builtin(parent.func, "dict", "str", "repr", "len") or (
                self.is_builtin(parent.func, "print") and parent.args[-1] is node
            )
        if isinstance(parent, ast.Dict):
            return parent.keys[parent.values.index(node)] is None if node in parent.values else False
        return isinstance(parent, ast.FormattedValue) or (isinstance(parent, ast.keyword) and parent.arg is None)

    def is_reduced_at_once(self, node: ast.AST) -> bool:
        """Whether a copy of the array would do as well as a view."""
        parent: Any = self.parents.get(node)
        if isinstance(parent, ast.Call) and parent.args == [node] and not parent.keywords:
            is_numpys = getattr(self.named_by(parent.func), "__module__", None) == "numpy"
            return self.is_builtin(parent.func, *_CONSUMERS) or (
                is_numpys and getattr(parent.func, "attr", 0) in _REDUCING
            )
        if isinstance(parent, ast.BinOp | ast.Compare):
            return not any(
                isinstance(part, ast.Call | ast.Yield | ast.MatMult)
                for part in [*walk(parent), getattr(parent, "op", 0)]
            )
        return isinstance(parent, ast.Attribute) and parent.attr in _REDUCING

    def _shares(self, name: str, inner: ast.AST) -> bool:
        """Whether the variable could change, or get its first value, while the inner function may still run."""
        if name in self.code.co_freevars and name not in self.locals:
            return False
        for other in self.inner:
            for part in walk(other):
                walrus = isinstance(part, ast.NamedExpr) and part.target.id == name
                if walrus or (isinstance(part, ast.Nonlocal) and name in part.names):
                    return True
        if self._is_used_at_once(inner):
            return False
        bindings = [node for bound, node in self.bindings if self.private(bound) == name]
        if name in self.reassigned or not bindings:
            return bool(bindings)
        statement = next((node for node in self._around(bindings[0]) if self.parents[node] is None), None)
        is_plain = isinstance(statement, ast.Assign | ast.AnnAssign) and not self._is_comprehension_target(bindings[0])
        return not (is_plain and statement.end_lineno < inner.lineno)  # type: ignore[attr-defined, union-attr]

    def _is_used_at_once(self, inner: ast.AST) -> bool:
        parent = self.parents[inner]
        if isinstance(inner, ast.Lambda) and isinstance(parent, ast.keyword) and parent.arg == "key":
            parent, consumers = self.parents[parent], {"min", "max", "sorted"}
        elif isinstance(inner, ast.GeneratorExp) and isinstance(parent, ast.Call) and parent.args[:1] == [inner]:
            consumers = _CONSUMERS
        else:
            return False
        if not (isinstance(parent, ast.Call) and self.is_builtin(parent.func, *consumers)):
            return False
        given = getattr(inner, "elt", None)  # a function that it gives out may be called at any time
        gives_functions = given and any(
            isinstance(part, Definition) and not self._is_consumed(part, given) for part in walk(given)
        )
        return not gives_functions and not any(isinstance(part, ast.NamedExpr | ast.Yield) for part in walk(parent))

    def _is_consumed(self, inner: ast.AST, within: ast.AST) -> bool:
        calls = [part for part in walk(within) if isinstance(part, ast.Call) and part.args[:1] == [inner]]
        return any(self.is_builtin(call.func, *_CONSUMERS) for call in calls)

    def _is_comprehension_target(self, node: ast.AST) -> bool:
        for outer in self._around(node) if ast.comprehension in self.kinds else ():
            if isinstance(outer, ast.NamedExpr | ast.comprehension):
                return isinstance(outer, ast.comprehension)
        return False

    def _around(self, node: Any) -> Iterator[ast.AST]:
        while node is not None:
            yield node
            node = self.parents[node]


def _own_nodes(body: list[Any]) -> dict[ast.AST, ast.AST | None]:
    """Each with its parent. Of an inner function, only what is evaluated out here."""
    parents, pending = dict.fromkeys(body), list(body)
    for node in pending:
        if (kind := type(node)) in _LEAVES:
            continue
        if kind is ast.FunctionDef or kind is ast.Lambda:
            parts = [*node.args.defaults, *filter(None, node.args.kw_defaults), *getattr(node, "decorator_list", ())]
        else:
            parts = [node.generators[0].iter] if kind is ast.GeneratorExp else children_of(node)
        for part in parts:
            parents[part] = node
        pending += parts
    return parents


def _bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return (node.asname or node.name).partition(".")[0]
    return node.name if isinstance(node, _NAMING) else None
