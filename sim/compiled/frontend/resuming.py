"""Turn a generator's blocks back into Python, so that a process that waited in compiled code can go on outside it."""

import ast
import atexit
import functools
import operator
import types
from collections.abc import Callable, Iterator
from typing import Any

from sim.compiled.frontend.functions import function_of
from sim.compiled.frontend.statements import TRACEBACK
from sim.compiled.ir import steps
from sim.compiled.ir.forms import ERROR, Block, Function, Inner, Operation
from sim.compiled.ir.layouts import RUNTIME

_DISPLAYS = {"list": "[{}]", "set": "set([{}])", "slice": "slice({})", "cell": "_.Cell({})", "copy": "{}"}
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "or": "|"}
# The commonest steps are written out, which is much quicker than a call.
_WRITTEN = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=", **_SIGNS}
_WRITTEN = {name: f"{{0}} {sign} {{1}}" for name, sign in _WRITTEN.items()}
_WRITTEN |= {"i" + name: f"{{0}}; {{result}} {sign}= {{1}}" for name, sign in _SIGNS.items()}
_WRITTEN |= {"getitem": "{0}[{1}]", "contains": "{1} in {0}", "following": "{0} + 1"}


def resumed(code: types.CodeType, namespace: dict[str, Any], place: int, variables: dict[str, Any]) -> Any:
    """A generator that waits at `place`, with these variables."""
    return resumption(code, namespace)(place, variables)


def resumption(code: types.CodeType, namespace: dict[str, Any]) -> Callable[[int, dict[str, Any]], Any]:
    resumable = _resumable(code, _Namespace(namespace))

    def resume(place: int, variables: dict[str, Any]) -> Any:
        generator = resumable(place, variables)
        generator.__name__, generator.__qualname__ = code.co_name, code.co_qualname
        if place:
            next(generator)
        return generator

    return resume


class _Namespace:
    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names

    def __hash__(self) -> int:
        return id(self.names)

    def __eq__(self, other: Any) -> bool:
        return self.names is other.names


@functools.lru_cache(256)
def _resumable(code: types.CodeType, namespace: _Namespace) -> Callable[..., Any]:
    function = function_of(code, namespace.names, is_trusted=namespace.names.get("__name__", "").startswith(RUNTIME))
    writer = _Writer(function)
    lines = list(writer.lines())
    tree = ast.parse("\n".join(line for line, _ in lines))
    node: Any
    for node in ast.walk(tree):  # so that tracebacks and log records name the user's lines
        if hasattr(node, "lineno"):
            node.lineno = node.end_lineno = lines[node.lineno - 1][1] or code.co_firstlineno
            node.col_offset = node.end_col_offset = -1
    (resumable,) = (c for c in compile(tree, code.co_filename, "exec").co_consts if isinstance(c, types.CodeType))
    helpers = types.SimpleNamespace(**vars(operator) | vars(steps), Cell=types.CellType, constants=writer.constants)
    vars(helpers).update(
        inner=functools.partial(inner_function, namespace.names), unpack=_unpack, delegating=_delegating
    )
    return types.FunctionType(resumable.replace(co_name=code.co_name), namespace.names, None, (helpers,))


atexit.register(_resumable.cache_clear)  # so that the program's globals can go


class _Writer:
    """Variables are renamed, so that none can hide a global. `_` holds the helpers."""

    def __init__(self, function: Function) -> None:
        self.function, self.constants, self.names = function, list[Any](), dict[str, str]()

    def name(self, variable: str) -> str:
        return self.names.setdefault(variable, f"_{len(self.names)}_")

    def constant(self, value: Any) -> str:
        if value is None or type(value) in (bool, int):
            return repr(value)
        self.constants.append(value)
        return f"_.constants[{len(self.constants) - 1}]"

    def lines(self) -> Iterator[tuple[str, int]]:
        """The place at which it waits is a block too, whose number is minus that of the place."""
        arms = [(block.number, block, list(self._block(block))) for block in self.function.blocks]
        for place, (block, operation, _, _) in enumerate(self.function.resumptions):
            arms += [(-place, block, list(self._wait(operation, is_waiting=True)))] if operation else []
        error = self.name(ERROR)
        yield "def resumable(_block_, _given_, _):", 0
        for variable, name in self.names.items():
            yield f" if {variable!r} in _given_: {name} = _given_.pop({variable!r})", 0
        yield from ((line, 0) for line in (" _block_ = -_block_", " while True:"))
        for number, block, body in arms:
            yield f"  if _block_ == {number}:", 0
            if block.handler:
                on_error = f"except BaseException as _error_: {error}, _block_ = _error_, {block.handler.number}"
                body = [("try:", 0), *((f" {text}", line) for text, line in body), (on_error, 0)]
            yield from ((f"   {text}", line) for text, line in body)

    def _block(self, block: Block) -> Iterator[tuple[str, int]]:
        *operations, last = block.operations
        for operation in operations:
            if (text := self._value(operation)) is not None:
                yield f"{self.name(operation.target or '')} = {text}", operation.line
        given, after = list(map(self.name, last.arguments)), [successor.number for successor in last.successors]
        if last.name == "raise" and not last.detail:  # it is raised again, which adds nothing to its traceback
            yield f"try: raise {given[0]}", last.line
            yield f"except BaseException: {given[0]}.__traceback__ = {given[0]}.__traceback__.tb_next; raise", last.line
        elif last.name in ("return", "raise"):
            yield f"{last.name} {given[0]}", last.line
        elif last.name.startswith("yield"):
            yield from self._wait(last, is_waiting=False)
        else:
            test = {"jump": "True", "branch": "{}", "is": "{} is {}", "isinstance": "isinstance({}, {})"}[last.name]
            yield f"_block_ = {after[0]} if {test.format(*given)} else {after[-1]}", last.line

    def _wait(self, operation: Operation, *, is_waiting: bool) -> Iterator[tuple[str, int]]:
        value = self.name(operation.arguments[0])
        waits = f"yield from _.delegating({value})" if operation.name == "yield_from" else "yield"
        waits = waits if is_waiting else f"{operation.name.replace('_', ' ')} {value}"
        yield f"{self.name(operation.target or '')} = {waits}", operation.line
        yield f"_block_ = {operation.successors[0].number}", operation.line

    def _value(self, operation: Operation) -> str | None:
        name, detail, given = operation.name, operation.detail, list(map(self.name, operation.arguments))
        if name in _DISPLAYS:
            return _DISPLAYS[name].format(", ".join(given))
        if name == "operate" and detail in _WRITTEN:
            return _WRITTEN[detail].format(*given, result=self.name(operation.target or ""))
        if name == "late":
            name, detail, given = "call", detail._replace(method=""), [given[0], *given[2:]]
        if name in ("call", "method"):
            passed = [
                f"{how}{'=' * how.isidentifier()}{value}" for how, value in zip(detail.passing, given[1:], strict=True)
            ]
            return f"{given[0]}{'.' * bool(detail.method)}{detail.method}({', '.join(passed)})"
        if name == "tuple":
            return f"({''.join('*' * star + value + ', ' for star, value in zip(detail, given, strict=True))})"
        texts: dict[str, Callable[[], str]] = {
            "constant": lambda: f"{self.name(ERROR)}.__traceback__" if detail is TRACEBACK else self.constant(detail),
            "global": lambda: detail,
            "set_global": lambda: f"globals()[{detail!r}] = {given[0]}",
            "read_cell": lambda: f"_.content({given[0]})",
            "set_cell": lambda: f"{given[0]}.cell_contents = {given[1]}",
            "early": lambda: f"{given[0]}.{detail}",
            "attribute": lambda: f"{given[0]}.{detail}",
            "set_attribute": lambda: f"{given[0]}.{detail} = {given[1]}",
            "operate": lambda: f"_.{detail}{'_' * (detail in ('and', 'or'))}({', '.join(given)})",
            "dict": lambda: "{" + ", ".join(map("{}: {}".format, given[::2], given[1::2])) + "}",
            "unpack": lambda: f"_.unpack({given[0]}, *{detail})",
            "part": lambda: f"{given[0]}[{detail}]",
            "function": lambda: f"_.inner({self.constant(detail)}, [{', '.join(given)}])",
            "refuse": lambda: "globals()",
            "unbind": lambda: f"None; del {self.name(operation.target or '')}",
        }
        return texts[name]() if name in texts else None


def inner_function(namespace: dict[str, Any], inner: Inner, values: list[Any]) -> Any:
    """From what it captured, and then its defaults."""
    code, names = inner
    captured, defaults = values[: len(code.co_freevars)], dict(zip(names, values[len(code.co_freevars) :], strict=True))
    if code.co_name == "<genexpr>":  # it is given a cursor, and not the iterator that Python's own code expects
        return lambda first: resumed(
            code, namespace, 0, dict(zip(code.co_freevars, captured, strict=True)) | {".0": first}
        )
    return steps.closure(code, namespace, captured, defaults)


def _unpack(source: Any, before: int, after: int | None) -> tuple[Any, ...]:
    names = [
        *(f"_{place}" for place in range(before)),
        *([] if after is None else ["*rest"]),
        *(f"__{n}" for n in range(after or 0)),
    ]
    exec(f"[{', '.join(names)}] = source", {"source": source}, found := dict[str, Any]())
    return tuple(found.values())


def _delegating(inner: Any) -> Iterator[Any]:
    """The rest of a `yield from`, whose `inner` generator is waiting already."""
    event = None
    while True:
        try:
            try:
                sent = yield event
            except GeneratorExit:
                inner.close()
                raise
            except BaseException as error:
                event = inner.throw(error)
            else:
                event = inner.send(sent)
        except StopIteration as stop:
            return stop.value
