"""Expressions and assignment targets, as operations in the order in which Python takes them."""

import ast
import itertools
from collections.abc import Callable, Iterable
from typing import Any

from sim.compiled.frontend.scopes import Scope
from sim.compiled.frontend.source import walk
from sim.compiled.ir.forms import Block, Call, Function, Inner, Operation, Resumption
from sim.compiled.ir.layouts import RUNTIME

OPERATORS: dict[Any, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or"},
    **{ast.BitXor: "xor", ast.MatMult: "matmul", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
}
_TESTS = ast.Is, ast.IsNot, ast.NotIn
_OF_PRINT = {"", "*", "sep", "end", "flush"}


class Expressions:
    """Each method for a node returns the variable that holds its value. `rename` gives an attribute its own name."""

    def __init__(self, function: Function, scope: Scope, rename: Callable[[str], str], is_users: bool) -> None:
        self.function, self.scope, self.rename, self.is_users = function, scope, rename, is_users
        self.line = function.code.co_firstlineno
        self.handler: Block | None = None
        self.cleanups: tuple[str, ...] = ()
        self.hidden: dict[str, str] = {}  # the variables of the comprehensions in hand
        self.passed_on: dict[str, str] = {}  # a `**` parameter as it came, if its own name holds a dict
        self.has_walrus = ast.NamedExpr in scope.kinds
        self._numbers = itertools.count()
        self.block = self.new_block()

    # Blocks

    def new_block(self) -> Block:
        self.function.blocks.append(Block(len(self.function.blocks), self.handler))
        return self.function.blocks[-1]

    def temporary(self) -> str:
        return f"%{next(self._numbers)}"

    def emit(self, name: str, *arguments: str, detail: Any = None, target: str | None = None) -> str:
        self.block.operations.append(
            Operation(name, target := target or self.temporary(), arguments, detail, self.line)
        )
        return target

    def end(self, name: str, arguments: Iterable[str] = (), *successors: Block, detail: Any = None) -> Operation:
        """What is emitted next cannot be reached, unless a block is entered."""
        self.block.operations.append(last := Operation(name, None, tuple(arguments), detail, self.line, successors))
        self.block = Block(-1, self.handler)
        return last

    def jump(self, block: Block) -> None:
        self.end("jump", (), block)

    def go_on_in(self, block: Block) -> None:
        self.jump(block)
        self.block = block

    def constant(self, value: Any) -> str:
        return self.emit("constant", detail=value)

    def operate(self, name: str, *operands: str) -> str:
        return self.emit("operate", *operands, detail=name)

    def call(self, callee: str, *arguments: str, method: str = "") -> str:
        return self.emit(
            "method" if method else "call", callee, *arguments, detail=Call(("",) * len(arguments), method)
        )

    def refuse(self, what: str, *, is_written_out: bool = False) -> str:
        """A generator may go on in Python, from its blocks. Unless they say how, it is refused wherever this stands.

        In Python, the result is the function's globals. Inference passes over whatever is given it.
        """
        result = self.emit("refuse", detail=what)
        if self.function.resumptions and not is_written_out and self.block.number >= 0:
            self.function.blocks[0].operations.insert(0, self.block.operations[-1])
        return result

    # Variables

    def variable(self, name: str) -> str | None:
        """That which holds the value or the cell of a name; or None for a global."""
        is_own = name in self.scope.locals or name in self.function.captured
        return self.hidden.get(name, name if is_own else None)

    def is_builtin(self, node: ast.expr, name: str) -> bool:
        """If it is, it is looked up all the same, so that the program no longer fits once a global hides it."""
        return self.scope.is_builtin(node, name) and bool(self.value(node))

    def is_cell(self, name: str) -> bool:
        return name in self.scope.cells or (name in self.function.captured and name not in self.hidden)

    def take_keywords(self, name: str) -> None:
        """A `**` parameter costs nothing while it is only passed on. For any other use it is made a dict."""
        is_needed, only_reads = self.scope.needs_as_dict(name)
        if is_needed:
            self.passed_on = {name: self.emit("copy", name)} if only_reads else {}
            self.emit("call", self.constant(dict), name, detail=Call(("**",)), target=name)

    def assign_name(self, name: str, value: str) -> None:
        name = self.scope.private(name)
        if (variable := self.variable(name)) is None:
            self.emit("set_global", value, detail=name)
        elif self.is_cell(name):
            self.emit("set_cell", variable, value)
        else:
            self.emit("copy", value, target=variable)

    def assign(self, target: ast.expr, value: str) -> None:
        if isinstance(target, ast.Name):
            self.assign_name(target.id, value)
        elif isinstance(target, ast.Attribute):
            self.emit("set_attribute", self.value(target.value), value, detail=self.attribute_name(target))
        elif isinstance(target, ast.Subscript):
            self.operate("setitem", *self.values([target.value, target.slice]), value)
        elif isinstance(target, ast.Tuple | ast.List):
            count, star = len(target.elts), first_of(target.elts, ast.Starred)
            parts = self.emit("unpack", value, detail=(count, None) if star is None else (star, count - star - 1))
            for place, part in enumerate(target.elts):
                part = part.value if isinstance(part, ast.Starred) else part
                self.assign(part, self.emit("part", parts, detail=place))

    def attribute_name(self, node: ast.Attribute) -> str:
        return self.rename(self.scope.private(node.attr))

    # Values

    def value(self, node: ast.expr) -> str:
        outer, self.line = self.line, getattr(node, "lineno", self.line)
        visit = getattr(self, f"_{type(node).__name__}", None)
        result = visit(node) if visit else self.refuse(f"compiled code has no `{ast.unparse(node)[:40]}`")
        self.line = outer
        return str(result)

    def values(self, nodes: Iterable[ast.expr]) -> list[str]:
        return [self.value(node.value if isinstance(node, ast.Starred) else node) for node in nodes]

    def spread(self, nodes: list[ast.expr]) -> list[str]:
        """Python goes over what has a star at once, so a later call cannot change that."""
        found = []
        for place, node in enumerate(nodes):
            value = self.value(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and holds(nodes[place + 1 :], ast.Call | ast.Yield | ast.YieldFrom):
                value = self.call(self.constant(tuple), value)
            found.append(value)
        return found

    def test(self, node: ast.expr, yes: Block, no: Block) -> None:
        """Go to one of two blocks. Testing a variable itself lets inference narrow its type in each."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            self.test(node.operand, no, yes)
        elif isinstance(node, ast.BoolOp):
            for part in node.values[:-1]:
                onward = self.new_block()
                self.test(part, *((onward, no) if isinstance(node.op, ast.And) else (yes, onward)))
                self.block = onward
            self.test(node.values[-1], yes, no)
        elif isinstance(node, ast.Compare) and len(node.ops) == 1 and isinstance(node.ops[0], _TESTS):
            left, right = self.values([node.left, node.comparators[0]])
            self._compare_and_go(node.ops[0], left, right, yes, no)
        elif isinstance(node, ast.Call) and self._is_runtimes(node.func, "is_number"):
            self.end("is_number", self.values(node.args), yes, no)
        elif self._is_isinstance(node):
            self.end("isinstance", self.values(node.args), yes, no)  # type: ignore[attr-defined]
        else:
            self.end("branch", [self.value(node)], yes, no)

    def either(self, go: Callable[[Block, Block], object], *arms: Callable[[], str]) -> str:
        result, starts, after = self.temporary(), (self.new_block(), self.new_block()), self.new_block()
        go(*starts)
        arms = arms or (lambda: self.constant(True), lambda: self.constant(False))
        for start, arm in zip(starts, arms, strict=True):
            self.block = start
            self.emit("copy", arm(), target=result)
            self.jump(after)
        self.block = after
        return result

    def loop(self, cursor: str, target: ast.expr, exhausted: Block) -> Block:
        """Begin a round of a `for`, and return the block that begins the next."""
        count = self.operate("following", self.constant(-1))
        self.go_on_in(head := self.new_block())
        self.end("branch", [self.operate("has_item", cursor, count)], body := self.new_block(), exhausted)
        self.block = body
        item = self.operate("item", cursor, count)
        self.emit("operate", count, detail="following", target=count)
        self.assign(target, item)
        return head

    def cursor(self, source: ast.expr) -> str:
        """An `enumerate` or a `zip` that only a loop can see needs no object."""
        if isinstance(source, ast.Call) and not any(isinstance(part, ast.Starred) for part in source.args):
            extra = [keyword.value for keyword in source.keywords]
            if self.is_builtin(source.func, "enumerate") and len(source.args) in (1, 2 - len(extra)):
                return self.operate("enumerated", *self.values([*source.args, *extra, ast.Constant(0)][:2]))
            if self.is_builtin(source.func, "zip") and len(source.args) == 2 and not extra:
                return self.operate("zipped", *self.values(source.args))
        return self.operate("cursor", self.value(source))

    def comprehension(self, clauses: list[ast.comprehension], first: str, body: Callable[[], object]) -> None:
        outer, done = self.hidden, self.new_block()
        names = {part.id for clause in clauses for part in ast.walk(clause.target) if isinstance(part, ast.Name)}
        self.hidden = outer | {name: self.temporary() for name in names}
        for name in sorted(names & self.scope.cells):
            self.emit("cell", target=self.hidden[name])
        again = done
        for clause in clauses:
            again = self.loop(first if clause is clauses[0] else self.cursor(clause.iter), clause.target, again)
            for condition in clause.ifs:
                self.test(condition, onward := self.new_block(), again)
                self.block = onward
        body()
        self.jump(again)
        self.block, self.hidden = done, outer

    def wait(self, name: str, value: str, *, is_used: bool) -> str:
        block, after, resumptions = self.block, self.new_block(), self.function.resumptions
        operation = self.end(name, [self.emit("copy", value)], after, detail=len(resumptions))
        operation.target = self.temporary() if is_used else None
        if block.number >= 0:
            resumptions.append(Resumption(block, operation, (), self.cleanups))
        self.block = after
        return operation.target or ""

    def inner_function(self, node: Any) -> str:
        if (code := self.scope.inner.get(node)) is None:
            return self.refuse("this function's code cannot be found", is_written_out=True)  # Python cannot get here
        defaults: dict[str, Any] = {}
        if not isinstance(node, ast.GeneratorExp):
            given = node.args
            positional = [*given.posonlyargs, *given.args]
            pairs = [*zip(positional[len(positional) - len(given.defaults) :], given.defaults, strict=True)]
            pairs += zip(given.kwonlyargs, given.kw_defaults, strict=True)
            defaults = {self.scope.private(parameter.arg): default for parameter, default in pairs if default}
        captured = [self.variable(name) or name for name in code.co_freevars]
        return self.emit("function", *captured, *self.values(defaults.values()), detail=Inner(code, tuple(defaults)))

    def _Constant(self, node: ast.Constant) -> str:
        return self.constant(node.value)

    def _Name(self, node: ast.Name) -> str:
        name = self.scope.private(node.id)
        if (variable := self.variable(name)) is None:
            return self.emit("global", detail=name)
        if self.is_cell(name):
            return self.emit("read_cell", variable)
        return self.emit("copy", variable) if self.has_walrus else variable

    def _NamedExpr(self, node: ast.NamedExpr) -> str:
        self.assign(node.target, value := self.value(node.value))
        return value

    def _Attribute(self, node: ast.Attribute) -> str:
        if node.attr == "__dict__" and self.scope.is_read_at_once(node):
            return self.operate("attributes", self.value(node.value))
        return self.emit("attribute", self.value(node.value), detail=self.attribute_name(node))

    def _Subscript(self, node: ast.Subscript) -> str:
        name = "glance" if is_column(node) and self.scope.is_reduced_at_once(node) else "getitem"
        return self.operate(name, *self.values([node.value, node.slice]))

    def _Slice(self, node: ast.Slice) -> str:
        return self.emit(
            "slice", *self.values(part or ast.Constant(None) for part in (node.lower, node.upper, node.step))
        )

    def _BinOp(self, node: ast.BinOp) -> str:
        return self.operate(OPERATORS[type(node.op)], *self.values([node.left, node.right]))

    def _UnaryOp(self, node: ast.UnaryOp) -> str:
        if isinstance(node.op, ast.Not):
            return self.either(lambda yes, no: self.test(node, yes, no))
        return self.operate(OPERATORS[type(node.op)], self.value(node.operand))

    def _BoolOp(self, node: ast.BoolOp) -> str:
        result, after = self.temporary(), self.new_block()
        for part in node.values[:-1]:
            self.emit("copy", self.value(part), target=result)
            onward = self.new_block()
            self.end("branch", [result], *((onward, after) if isinstance(node.op, ast.And) else (after, onward)))
            self.block = onward
        self.emit("copy", self.value(node.values[-1]), target=result)
        self.go_on_in(after)
        return result

    def _IfExp(self, node: ast.IfExp) -> str:
        return self.either(
            lambda yes, no: self.test(node.test, yes, no),
            lambda: self.value(node.body),
            lambda: self.value(node.orelse),
        )

    def _Compare(self, node: ast.Compare) -> str:
        left = self.value(node.left)
        if len(node.ops) == 1:
            return self._compare(node.ops[0], left, self.value(node.comparators[0]))
        result, after = self.temporary(), self.new_block()
        for relation, comparator in zip(node.ops, node.comparators, strict=True):
            self.emit("copy", self._compare(relation, left, left := self.value(comparator)), target=result)
            if comparator is not node.comparators[-1]:
                self.end("branch", [result], onward := self.new_block(), after)
                self.block = onward
        self.go_on_in(after)
        return result

    def _compare(self, relation: ast.cmpop, left: str, right: str) -> str:
        if isinstance(relation, _TESTS):
            return self.either(lambda yes, no: self._compare_and_go(relation, left, right, yes, no))
        if isinstance(relation, ast.In):
            return self.operate("contains", right, left)
        return self.operate(OPERATORS[type(relation)], left, right)

    def _compare_and_go(self, relation: ast.cmpop, left: str, right: str, yes: Block, no: Block) -> None:
        if isinstance(relation, ast.NotIn):
            self.end("branch", [self.operate("contains", right, left)], no, yes)
        else:
            self.end("is", [left, right], *((yes, no) if isinstance(relation, ast.Is) else (no, yes)))

    def _is_runtimes(self, node: ast.expr, name: str) -> bool:
        return getattr(node, "id", "") == name and self.scope.namespace.get("__name__", "").startswith(RUNTIME)

    def _is_isinstance(self, node: ast.expr) -> bool:
        if not (isinstance(node, ast.Call) and self.is_builtin(node.func, "isinstance")):
            return False
        return len(node.args) == 2 and not any(isinstance(part, ast.Starred) for part in node.args)

    def _Call(self, node: ast.Call) -> str:
        if self._is_isinstance(node):
            return self.either(lambda yes, no: self.test(node, yes, no))
        if isinstance(node.func, ast.Name) and (special := self._special_call(node)):
            return special
        # Python finds a method before it works out the arguments. A wait or a call could change it.
        may_wait = self.function.resumptions and holds([*node.args, *node.keywords], ast.Yield | ast.YieldFrom)
        if isinstance(node.func, ast.Attribute) and not may_wait:
            callee, method = self.value(node.func.value), self.attribute_name(node.func)
        else:
            callee, method = self.value(node.func), ""
        may_change = method and self.is_users and holds([*node.args, *node.keywords], ast.Call)
        early = self.emit("early", callee, detail=method) if may_change else None
        arguments = [*self.spread(node.args), *map(self._keyword, node.keywords)]
        if early:
            return self.emit("late", early, callee, *arguments, detail=Call(_passing(node), method))
        return self.emit("method" if method else "call", callee, *arguments, detail=Call(_passing(node), method))

    def _special_call(self, node: ast.Call) -> str | None:
        inner: Any = node.args[0] if self.scope.is_builtin(node.func, "tuple") and len(node.args) == 1 else None
        is_mapped = isinstance(inner, ast.Call) and self.scope.is_builtin(inner.func, "map") and len(inner.args) == 2
        if is_mapped and not any(isinstance(part, ast.Starred) for part in inner.args):
            return self.operate("mapped", *self.values(inner.args))  # so that a tuple's length stays known
        if _passing(node) == ("*",) and self.is_builtin(node.func, "zip"):
            return self.operate("transposed", *self.values(node.args))
        if len(node.args) == 1 and self.is_builtin(node.func, "vars") and self.scope.is_read_at_once(node):
            return self.operate("attributes", self.value(node.args[0]))
        if self.scope.is_builtin(node.func, "super") and not node.args and "__class__" in self.function.captured:
            own = [ast.Name("__class__"), ast.Name(self.function.parameters[0])]
            return self.call(self.constant(super), *self.values(own))
        if self.is_builtin(node.func, "print") and {"*"} <= {*_passing(node)} <= _OF_PRINT:
            values, named = self._List(ast.List(node.args)), {k.arg: self.value(k.value) for k in node.keywords}
            return self.operate("print_all", values, *(named.get(k) or self.constant(None) for k in ("sep", "end")))
        return None

    def _keyword(self, node: ast.keyword) -> str:
        return (not node.arg and self.passed_on.get(getattr(node.value, "id", ""))) or self.value(node.value)

    def _Tuple(self, node: ast.Tuple) -> str:
        starred = tuple(isinstance(part, ast.Starred) for part in node.elts)
        return self.emit("tuple", *self.spread(node.elts), detail=starred)

    def _List(self, node: ast.List | ast.Set) -> str:
        kind, add, extend = ("list", "append", "extend") if isinstance(node, ast.List) else ("set", "add", "update")
        plain = list(itertools.takewhile(lambda part: not isinstance(part, ast.Starred), node.elts))
        is_gone_over = isinstance(self.scope.parents.get(node), ast.For | ast.comprehension | ast.GeneratorExp)
        result = self.emit(kind, *self.values(plain), detail=is_gone_over or None)
        for part in node.elts[len(plain) :]:
            self.call(result, *self.values([part]), method=extend if isinstance(part, ast.Starred) else add)
        return result

    _Set = _List

    def _Dict(self, node: ast.Dict) -> str:
        pairs = list(zip(node.keys, node.values, strict=True))
        plain = list(itertools.takewhile(lambda pair: pair[0], pairs))
        result = self.emit("dict", *self.values(part for pair in plain for part in pair if part))
        for key, value in pairs[len(plain) :]:
            if key:
                self.operate("setitem", result, *self.values([key, value]))
            else:
                self.call(result, self.value(value), method="update")
        return result

    def _ListComp(self, node: ast.ListComp | ast.SetComp) -> str:
        kind, add = ("list", "append") if isinstance(node, ast.ListComp) else ("set", "add")
        first, result = self.cursor(node.generators[0].iter), self.emit(kind)
        self.comprehension(node.generators, first, lambda: self.call(result, self.value(node.elt), method=add))
        return result

    _SetComp = _ListComp

    def _DictComp(self, node: ast.DictComp) -> str:
        first, result = self.cursor(node.generators[0].iter), self.emit("dict")
        self.comprehension(
            node.generators, first, lambda: self.operate("setitem", result, *self.values([node.key, node.value]))
        )
        return result

    def _GeneratorExp(self, node: ast.GeneratorExp) -> str:
        first = self.cursor(node.generators[0].iter)
        return self.call(self.inner_function(node), first)

    def _Lambda(self, node: ast.Lambda) -> str:
        return self.inner_function(node)

    def _JoinedStr(self, node: ast.JoinedStr) -> str:
        parts = self.values(node.values) or [self.constant("")]
        return parts[0] if len(parts) == 1 else self.operate("joined", *parts)

    def _FormattedValue(self, node: ast.FormattedValue) -> str:
        conversion = ast.Constant(chr(node.conversion) if node.conversion > 0 else "")
        return self.operate("formatted", *self.values([node.value, conversion, node.format_spec or ast.Constant("")]))

    def _Yield(self, node: ast.Yield) -> str:
        is_used = not isinstance(self.scope.parents.get(node), ast.Expr)
        return self.wait("yield", self.value(node.value or ast.Constant(None)), is_used=is_used)

    def _YieldFrom(self, node: ast.YieldFrom) -> str:
        return self.wait("yield_from", self.operate("delegate", self.value(node.value)), is_used=True)


def _passing(node: ast.Call) -> tuple[str, ...]:
    return (*["*" * (type(part) is ast.Starred) for part in node.args], *[part.arg or "**" for part in node.keywords])


def is_column(node: ast.Subscript) -> bool:
    return isinstance(node.slice, ast.Tuple) and first_of(node.slice.elts, ast.Slice) == 0


def holds(nodes: Iterable[ast.AST], kinds: Any) -> bool:
    return any(isinstance(part, kinds) for part in walk(*nodes))


def first_of(nodes: Iterable[ast.AST], kind: type) -> int | None:
    return next((place for place, node in enumerate(nodes) if isinstance(node, kind)), None)
