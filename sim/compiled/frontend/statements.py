"""Statements. A `finally` or the exit of a `with` is written out again on each way out of its block."""

import ast
import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from sim.compiled.frontend.expressions import OPERATORS, Expressions, first_of, holds, is_column
from sim.compiled.ir.forms import ERROR, Block

TRACEBACK = type("traceback", (), {})()  # what `__exit__` is given; compiled code can do nothing with it


_MATCHED_WHOLE = "bool", "int", "float", "str", "list", "tuple", "dict", "set"  # by a pattern such as `int(n)`


class _Loop(NamedTuple):
    again: Block
    after: Block


class _Guard(NamedTuple):
    """A `try` or a `with`: what to do on leaving it, and how things stood outside it."""

    leave: Callable[[], object]
    handler: Block | None
    cleanups: tuple[str, ...]


class Statements(Expressions):
    enclosing: tuple[_Loop | _Guard, ...] = ()
    handling: str | None = None  # the error that a bare `raise` raises again

    def body(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.line = statement.lineno
            if visit := getattr(self, f"_{type(statement).__name__}", None):
                visit(statement)
            elif not isinstance(statement, ast.Pass | ast.Global | ast.Nonlocal):
                self.refuse(f"compiled code has no `{ast.unparse(statement).splitlines()[0]}`")

    def _ClassDef(self, node: ast.ClassDef) -> None:
        self.refuse(f"move `class {node.name}` to the top of the file")

    def _Import(self, node: ast.Import | ast.ImportFrom) -> None:
        """Only where it has nothing to do but to give a name to a part of Python's library."""
        for alias in node.names:
            home = alias.name if isinstance(node, ast.Import) else "" if node.level else node.module or ""
            name = alias.asname or alias.name.partition(".")[0]
            numbers, self._numbers = self._numbers, itertools.count(-9)  # the rest must not depend on what is imported
            if home in sys.stdlib_module_names and home in sys.modules:
                module = self.constant(sys.modules[home])
                value = module if isinstance(node, ast.Import) else self.emit("attribute", module, detail=alias.name)
            else:
                refused = self.refuse(f"move `{ast.unparse(node)}` to the top of the file", is_written_out=True)
                value = self.operate("imported", self.constant(ast.unparse(node)), self.constant(name), refused)
            self._numbers = numbers
            self.assign_name(name, value)

    _ImportFrom = _Import

    def _Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.emit("copy", value) if (value := self.value(node.value)) and value[0] != "%" else None

    def _Assign(self, node: ast.Assign) -> None:
        if len(node.targets) == 1 and _pair_off(node.targets[0], node.value):
            values = [value if value[0] == "%" else self.emit("copy", value) for value in self.values(node.value.elts)]  # type: ignore[attr-defined]
            for target, value in zip(node.targets[0].elts, values, strict=True):  # type: ignore[attr-defined]
                self.assign(target, value)
            return
        value = self.value(node.value)
        value = self.emit("copy", value) if len(node.targets) > 1 else value
        for target in node.targets:
            self.assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        def updated(old: str) -> str:
            return self.operate("i" + OPERATORS[type(node.op)], old, self.value(node.value))

        target = node.target
        if isinstance(target, ast.Attribute):
            owner, name = self.value(target.value), self.attribute_name(target)
            self.emit("set_attribute", owner, updated(self.emit("attribute", owner, detail=name)), detail=name)
        elif isinstance(target, ast.Subscript):
            place = self.values([target.value, target.slice])
            may_copy = is_column(target) and not holds([node.value], ast.Call | ast.Yield | ast.YieldFrom)
            self.operate("setitem", *place, updated(self.operate("glance" if may_copy else "getitem", *place)))
        else:
            self.assign(target, updated(self.value(target)))

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.operate("delitem", *self.values([target.value, target.slice]))
            elif isinstance(target, ast.Name) and self.variable(target.id) and not self.is_cell(target.id):
                self.emit("copy", target.id)
                self.emit("unbind", target=target.id)
            else:
                reason = f"compiled code cannot delete {ast.unparse(target)}; set it to None instead"
                refused = self.refuse(reason, is_written_out=isinstance(target, ast.Attribute))
                if isinstance(target, ast.Attribute):
                    self.operate(
                        "deleted", self.value(target.value), self.constant(self.attribute_name(target)), refused
                    )

    def _FunctionDef(self, node: ast.FunctionDef) -> None:
        decorators = self.values(node.decorator_list)
        function = self.inner_function(node)
        for decorator in reversed(decorators):
            function = self.call(decorator, function)
        self.assign_name(node.name, function)

    def _If(self, node: ast.If) -> None:
        starts, after = (self.new_block(), self.new_block()), self.new_block()
        self.test(node.test, *starts)
        for self.block, body in zip(starts, (node.body, node.orelse), strict=True):
            self.body(body)
            self.jump(after)
        self.block = after

    def _While(self, node: ast.While) -> None:
        head, body, exhausted = self.new_block(), self.new_block(), self.new_block()
        self.go_on_in(head)
        self.test(node.test, body, exhausted)
        self.block = body
        if not any(isinstance(part, ast.Expr) and isinstance(part.value, ast.Yield) for part in node.body):
            self.emit("poll")
        self._finish_loop(node, head, exhausted)

    def _For(self, node: ast.For) -> None:
        exhausted = self.new_block()
        self._finish_loop(node, self.loop(self.cursor(node.iter), node.target, exhausted), exhausted)

    def _finish_loop(self, node: ast.For | ast.While, head: Block, exhausted: Block) -> None:
        outside, after = self.enclosing, self.new_block()
        self.enclosing += (_Loop(head, after),)
        self.body(node.body)
        self.jump(head)
        self.block, self.enclosing = exhausted, outside
        self.body(node.orelse)
        self.go_on_in(after)

    def _Break(self, node: ast.Break | ast.Continue) -> None:
        with self._leaving(to_loop=True) as loop:
            self.jump(loop.after if isinstance(node, ast.Break) else loop.again)

    _Continue = _Break

    def _Return(self, node: ast.Return) -> None:
        value = self.value(node.value or ast.Constant(None))
        value = self.emit("copy", value) if self.enclosing else value
        with self._leaving(to_loop=False):
            self.end("return", [value])

    @contextlib.contextmanager
    def _leaving(self, *, to_loop: bool) -> Iterator[Any]:
        inside = self.enclosing, self.handler, self.cleanups
        innermost = None
        while self.enclosing and not (to_loop and isinstance(innermost, _Loop)):
            *outer, innermost = self.enclosing
            self.enclosing = tuple(outer)
            if isinstance(innermost, _Guard):
                self._leave(innermost)
        yield innermost
        self.enclosing, self.handler, self.cleanups = inside

    def _leave(self, guard: _Guard) -> None:
        self.handler, self.cleanups = guard.handler, guard.cleanups
        self.go_on_in(self.new_block())
        guard.leave()

    def _guarded(self, body: Callable[[], object], leave: Callable[[], object], *cleanups: str) -> Block:
        """Return the block to which an error in the `body` leads."""
        outside, guard, handler = self.enclosing, _Guard(leave, self.handler, self.cleanups), self.new_block()
        self.enclosing, self.handler, self.cleanups = (*outside, guard), handler, (*self.cleanups, *cleanups)
        self.go_on_in(self.new_block())
        body()
        self.enclosing = outside
        self._leave(guard)
        return handler

    @contextlib.contextmanager
    def _handling(self, handler: Block) -> Iterator[str]:
        """What is not dealt with in the body of this goes on up."""
        onward, outer, self.block = self.block, self.handling, handler
        error = self.handling = self.emit("copy", ERROR)
        yield error
        self.end("raise", [error], detail=False)
        self.block, self.handling = onward, outer

    def _Try(self, node: ast.Try) -> None:
        if not node.finalbody:
            self._except(node)
            return
        handler = self._guarded(lambda: self._except(node), lambda: self.body(node.finalbody), "")
        with self._handling(handler):
            self.body(node.finalbody)

    def _except(self, node: ast.Try) -> None:
        if not node.handlers:
            self.body(node.body)
            return
        texts = [ast.unparse(clause.type) if clause.type else "BaseException" for clause in node.handlers]
        for clause, text in zip(node.handlers, texts, strict=True):
            is_plain = clause.type and "(" not in text[1:]
            self.emit("catching", self.value(clause.type) if is_plain else self.constant(BaseException))  # type: ignore[arg-type]
        sees_closing = any("BaseException" in text or "GeneratorExit" in text for text in texts)
        handler, after = self._guarded(lambda: self.body(node.body), object, *[""] * sees_closing), self.new_block()
        self.body(node.orelse)
        self.go_on_in(after)
        with self._handling(handler) as error:
            for clause in node.handlers:
                matched, onward = self.new_block(), self.new_block()
                self.end("isinstance", [error, self.value(clause.type or ast.Constant(BaseException))], matched, onward)  # type: ignore[arg-type]
                self.block = matched
                if clause.name:
                    self.assign_name(clause.name, error)
                outside, unbind = self.enclosing, functools.partial(self._unbind, clause.name)
                self.enclosing += (_Guard(unbind, self.handler, self.cleanups),)
                self.body(clause.body)
                self.enclosing = outside
                unbind()
                self.jump(after)
                self.block = onward

    def _unbind(self, name: str | None) -> None:
        if name and not self.is_cell(name):
            self.emit("unbind", target=name)

    def _With(self, node: ast.With, place: int = 0) -> None:
        item, line = node.items[place], self.line
        call = item.context_expr
        if (
            isinstance(call, ast.Call)
            and self.scope.named_by(call.func) is contextlib.suppress
            and not item.optional_vars
        ):
            inner = ast.copy_location(ast.With(node.items[place + 1 :], node.body), node)
            clause = ast.ExceptHandler(ast.Tuple(call.args), None, [])
            self._except(ast.Try([inner] if inner.items else node.body, [clause], [], []))
            return
        manager = self.emit("copy", self.value(call))
        entered = self.call(manager, method="__enter__")

        def body() -> None:
            if item.optional_vars:
                self.assign(item.optional_vars, entered)
            self._With(node, place + 1) if place + 1 < len(node.items) else self.body(node.body)

        def leave() -> None:
            self.line = line
            self.call(manager, *[self.constant(None)] * 3, method="__exit__")

        handler = self._guarded(body, leave, manager)
        self.go_on_in(after := self.new_block())
        with self._handling(handler) as error:
            details = self.call(self.constant(type), error), error, self.constant(TRACEBACK)
            self.end("branch", [self.call(manager, *details, method="__exit__")], after, onward := self.new_block())
            self.block = onward

    def _Raise(self, node: ast.Raise) -> None:
        if node.exc is None:
            self.end("raise", [self.handling or self.refuse("a bare `raise` must be in its `except`")], detail=False)
            return
        named = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        if isinstance(named, ast.Name):
            self.emit("raising", self.value(named))
        error = self.operate("exception", self.value(node.exc))
        if node.cause:
            self.emit("set_attribute", error, self.operate("exception", self.value(node.cause)), detail="__cause__")
        self.end("raise", [error], detail=True)

    def _Assert(self, node: ast.Assert) -> None:
        if not sys.flags.optimize:
            self.test(node.test, after := self.new_block(), failed := self.new_block())
            self.block = failed
            self.emit("raising", error := self.constant(AssertionError), detail=True)
            self.end("raise", [self.call(error, *self.values(filter(None, [node.msg])))], detail=True)
            self.block = after

    def _Match(self, node: ast.Match) -> None:
        subject, after = self.emit("copy", self.value(node.subject)), self.new_block()
        for case in node.cases:
            otherwise, captures = self.new_block(), dict[str, str]()
            self._pattern(case.pattern, subject, otherwise, captures)
            for name, value in captures.items():
                self.assign_name(name, value)
            if case.guard:
                self.test(case.guard, onward := self.new_block(), otherwise)
                self.block = onward
            self.body(case.body)
            self.jump(after)
            self.block = otherwise
        self.go_on_in(after)

    def _pattern(self, node: ast.pattern, subject: str, otherwise: Block, captures: dict[str, str]) -> None:
        def only_if(test: str, *arguments: str) -> None:
            self.end(test, arguments, onward := self.new_block(), otherwise)
            self.block = onward

        if isinstance(node, ast.MatchValue):
            only_if("branch", self.operate("eq", subject, self.value(node.value)))
        elif isinstance(node, ast.MatchSingleton):
            only_if("is", subject, self.constant(node.value))
        elif isinstance(node, ast.MatchAs):
            if node.pattern:
                self._pattern(node.pattern, subject, otherwise, captures)
            if node.name:
                captures[node.name] = self.emit("copy", subject, target=captures.get(node.name))
        elif isinstance(node, ast.MatchOr):
            matched = self.new_block()
            for alternative in node.patterns:
                self._pattern(alternative, subject, onward := self.new_block(), captures)
                self.jump(matched)
                self.block = onward
            self.jump(otherwise)
            self.block = matched
        elif isinstance(node, ast.MatchSequence):
            count, star = len(node.patterns), first_of(node.patterns, ast.MatchStar)
            fits = self.constant(count - (star is not None)), self.constant(star is not None)
            only_if("branch", self.operate("is_sequence_of", subject, *fits))
            parts = subject if star is None else self.emit("unpack", subject, detail=(star, count - star - 1))
            for place, part in enumerate(node.patterns):
                part = ast.MatchAs(None, part.name) if isinstance(part, ast.MatchStar) else part
                self._pattern(part, self.operate("getitem", parts, self.constant(place)), otherwise, captures)
        elif isinstance(node, ast.MatchMapping) and not node.rest:
            only_if("isinstance", subject, self.constant(Mapping))
            for key, part in zip(self.values(node.keys), node.patterns, strict=True):
                only_if("branch", self.operate("contains", subject, key))
                self._pattern(part, self.operate("getitem", subject, key), otherwise, captures)
        elif isinstance(node, ast.MatchClass):
            only_if("isinstance", subject, self.value(node.cls))
            if len(node.patterns) == 1 and self.scope.is_builtin(node.cls, *_MATCHED_WHOLE):
                self._pattern(node.patterns[0], subject, otherwise, captures)
                return
            listed = ast.Attribute(node.cls, "__match_args__")
            names = [ast.Subscript(listed, ast.Constant(place)) for place in range(len(node.patterns))]
            for name, part in zip(
                [*names, *map(ast.Constant, node.kwd_attrs)], node.patterns + node.kwd_patterns, strict=True
            ):
                only_if("branch", self.call(self.constant(hasattr), subject, self.value(name)))
                self._pattern(part, self.call(self.constant(getattr), subject, self.value(name)), otherwise, captures)
        else:
            self.refuse(f"compiled code cannot match `{ast.unparse(node)}`; leave out the **")


def _pair_off(targets: ast.expr, values: ast.expr) -> bool:
    """As in `a, b = b, a`, which needs no tuple."""
    if not (isinstance(targets, ast.Tuple) and isinstance(values, ast.Tuple)):
        return False
    return len(targets.elts) == len(values.elts) and first_of(targets.elts + values.elts, ast.Starred) is None
