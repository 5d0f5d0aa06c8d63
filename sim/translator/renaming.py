"""Give unrelated uses of one local name a variable each, so that they need not have one type.

Two assignments belong to one variable if some read can see both. The second variable called `x` is renamed `x#2`.
"""

import ast
import copy
from collections.abc import Iterable
from typing import Any

Reaching = dict[str, frozenset[ast.AST]]  # for each name, the assignments whose value it may have

_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
NAMING = ast.ExceptHandler, ast.FunctionDef, ast.MatchAs  # these assign with no `ast.Name`


def separated(function: ast.FunctionDef, parameters: Iterable[ast.arg], names: set[str]) -> ast.FunctionDef:
    """A copy of `function` in which the locals `names` are split; or the function itself, if none of them is."""
    named = {node.name for statement in function.body for node in ast.walk(statement) if isinstance(node, NAMING)}
    flow = _Flow(names - named)
    start = {parameter.arg: frozenset[ast.AST]([parameter]) for parameter in parameters}
    flow.block(function.body, start)
    numbers = {name: {flow.root(*given): 1} for name, given in start.items()}
    renamed = {}
    for node in sorted(flow.occurrences, key=lambda node: (node.lineno, node.col_offset)):
        known = numbers.setdefault(node.id, {})
        if (number := known.setdefault(flow.root(node), len(known) + 1)) > 1:
            renamed[id(node)] = ast.copy_location(ast.Name(f"{node.id}#{number}", node.ctx), node)
    return copy.deepcopy(function, renamed) if renamed else function


def _either(*states: Reaching) -> Reaching:
    names = {name for state in states for name in state}
    return {name: frozenset().union(*(state.get(name, ()) for state in states)) for name in names}


class _Flow:
    """It errs toward joining: any assignment inside a `try` is taken to reach the rest of it, and what follows."""

    def __init__(self, names: set[str]) -> None:
        self.names = names
        self.occurrences: dict[ast.Name, None] = {}
        self._parents: dict[ast.AST, ast.AST] = {}
        self._exits: list[list[Reaching]] = []  # every state inside each enclosing `try`
        self._jumps: list[list[Reaching]] = []  # the states at each enclosing loop's `break` and `continue`

    def root(self, node: ast.AST) -> ast.AST:
        while node in self._parents:
            node = self._parents[node]
        return node

    def block(self, nodes: Iterable[Any], state: Reaching) -> Reaching:
        for node in nodes:
            state = self.visit(node, state) if node else state
        return state

    def visit(self, node: ast.AST, state: Reaching) -> Reaching:
        if isinstance(node, ast.Name):
            return self._assign(node, state) if isinstance(node.ctx, ast.Store) else self._read(node, state)
        if isinstance(node, ast.Assign):
            return self.block([node.value, *node.targets], state)
        if isinstance(node, ast.AnnAssign):
            return self.block([node.value, node.target], state) if node.value else state
        if isinstance(node, ast.NamedExpr):  # it may be in a part of an expression that is skipped
            state = self.visit(node.value, state)
            return _either(state, self.visit(node.target, state))
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            return self.block([node.value, node.target], self._read(node.target, state))
        if isinstance(node, ast.If):
            state = self.visit(node.test, state)
            return _either(self.block(node.body, state), self.block(node.orelse, state))
        if isinstance(node, ast.Match):
            return self._match(node, state)
        if isinstance(node, ast.FunctionDef):  # what its body shares is never split
            return self.block([*node.args.defaults, *node.args.kw_defaults], state)
        if isinstance(node, ast.For | ast.While):
            return self._loop(node, state)
        if isinstance(node, ast.Try):
            return self._try(node, state)
        if isinstance(node, (ast.Lambda, *_COMPREHENSIONS)):
            return self._inner_scope(node, state)
        if isinstance(node, ast.Break | ast.Continue):
            self._jumps[-1].append(state)
        return self.block(ast.iter_child_nodes(node), state)

    def _assign(self, node: ast.Name, state: Reaching) -> Reaching:
        if node.id not in self.names:
            return state
        self.occurrences[node] = None
        state = state | {node.id: frozenset[ast.AST]([node])}
        for states in self._exits:
            states.append(state)
        return state

    def _read(self, node: ast.Name, state: Reaching) -> Reaching:
        if node.id in self.names:
            self.occurrences[node] = None
            for assignment in state.get(node.id, ()):
                if self.root(assignment) is not self.root(node):
                    self._parents[self.root(assignment)] = self.root(node)
        return state

    def _loop(self, node: ast.For | ast.While, state: Reaching) -> Reaching:
        head = node.test if isinstance(node, ast.While) else node.target
        state = self.visit(node.iter, state) if isinstance(node, ast.For) else state
        self._jumps.append([])
        for _ in range(2):  # the second pass sees what the first assigned
            entered = self.visit(head, state)
            state = _either(state, entered, self.block(node.body, entered), *self._jumps[-1])
        self._jumps.pop()
        return _either(state, self.block(node.orelse, state))

    def _match(self, node: ast.Match, state: Reaching) -> Reaching:
        state, ends = self.visit(node.subject, state), []
        for case in node.cases:
            state = self.block([case.pattern, case.guard], state)
            ends.append(self.block(case.body, state))
        return _either(state, *ends)

    def _try(self, node: ast.Try, state: Reaching) -> Reaching:
        self._exits.append([state])
        parts: list[Any] = [node.body, node.orelse, *([handler] for handler in node.handlers)]
        for part in parts:
            self.block(part, _either(*self._exits[-1]))
        state = self.block(node.finalbody, _either(*self._exits.pop()))
        if self._jumps:  # the `finally` may have run on the way to a `break` or a `continue`
            self._jumps[-1].append(state)
        return state

    def _inner_scope(self, node: Any, state: Reaching) -> Reaching:
        """Its own names hide ours, except in a lambda's defaults and a comprehension's first iterable."""
        if isinstance(node, ast.Lambda):
            state = self.block([*node.args.defaults, *node.args.kw_defaults], state)
            own = {part.arg for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)}
        else:
            targets = [part for clause in node.generators for part in ast.walk(clause.target)]
            own = {part.id for part in targets if isinstance(part, ast.Name)}
            state = self.visit(node.generators[0].iter, state)
        names, self.names = self.names, self.names - own
        for _ in range(2):
            state = self.block(ast.iter_child_nodes(node), state)
        self.names = names
        return state
