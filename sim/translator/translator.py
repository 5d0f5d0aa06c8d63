"""The state of translating one function: values, labels, slots, and calls out to Python."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from sim.errors import Unsupported
from sim.support.names import code_of
from sim.translator.kinds import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    SCALARS,
    STR,
    Clash,
    Kind,
    Maybe,
    Ref,
    Scalar,
    Tuple,
    join,
    shapes_in,
    without_none,
)
from sim.translator.runtime.primitives import ARGUMENTS, LINE

if TYPE_CHECKING:
    from sim.translator.emitter import Word
    from sim.translator.program import Program, Specialization
    from sim.translator.shapes import Slot

VARIES: Any = object()


class Value(NamedTuple):
    kind: Kind
    words: Sequence[Word] = ()
    const: Any = VARIES  # the Python value, if it is known while translating

    @property
    def word(self) -> Word:
        return self.words[0]

    def items(self) -> list[Value]:
        """The parts of a tuple."""
        assert isinstance(self.kind, Tuple)
        parts, start = [], 0
        for index, kind in enumerate(self.kind.items):
            end = start + len(kind.words)
            parts.append(Value(kind, self.words[start:end], VARIES if self.const is VARIES else self.const[index]))
            start = end
        return parts


NOTHING = Value(NONE, (), None)


def tuple_of(items: Sequence[Value], cls: Any = tuple) -> Value:
    words = [word for item in items for word in item.words]
    known = cls is tuple and all(item.const is not VARIES for item in items)
    const = tuple(item.const for item in items) if known else VARIES
    return Value(Tuple(tuple(item.kind for item in items), cls), words, const)


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Unreachable(Exception):
    """What follows in this block can never run, so there is nothing to translate."""


class Label:
    def __init__(self) -> None:
        self.block: Any = None
        self.assigned: frozenset[str] | None = None  # the variables set on every path here; None if there is no path


class Translator:
    def __init__(self, program: Program, specialization: Specialization, emitter: Any) -> None:
        self.program, self.specialization, self.e = program, specialization, emitter
        self.source = specialization.source
        self.final = program.module is not None
        self.node: ast.AST = self.source.node  # what is being translated
        self.live = True
        self.assigned: frozenset[str] = frozenset()
        self.renamed: dict[str, str] = {}  # the variables of comprehensions
        self.kept: dict[ast.AST, Callable[[], Value]] = {}  # operands that were evaluated before a wait
        self.stack_spaces: dict[str, Word] = {}
        self.blocks: list[Any] = []  # enclosing loops, `with` and `try`, innermost last
        self.frame: Word = None
        self.thrown: Word = None
        self.resumptions: Any = None
        self.yields = 0

    # Errors

    @property
    def location(self) -> Location | None:
        """The place in the user's code that this is, or that it was called from."""
        if self.source.trusted:
            return self.specialization.called_from
        return Location(self.source.file, getattr(self.node, "lineno", 0))

    def refuse(self, sentence: str) -> NoReturn:
        raise Unsupported(sentence)

    def fail(self, error: type[BaseException], message: str) -> NoReturn:
        """Raise a Python exception, if the model ever gets here."""

        def throw() -> None:
            raise error(message)

        self.call_python(throw, [], None)
        raise Unreachable

    def require(self, condition: Word, error: type[BaseException], message: str) -> None:
        fine, broken = Label(), Label()
        self.fork(condition, fine, broken)
        self.attempt(broken, lambda: self.fail(error, message))
        self.enter(fine)

    def call_python(
        self,
        function: Callable[..., Any],
        arguments: Sequence[Value],
        result: Kind | None,
        *,
        inspects: bool = False,
        always: bool = False,
    ) -> Value:
        """Call `function` with copies of the arguments. It must raise if `result` is None."""
        from sim.translator.program import Site

        packed = tuple_of(arguments)
        if self.final:
            for index, (word, value) in enumerate(zip(packed.kind.words, packed.words, strict=True)):
                self.e.set_register(ARGUMENTS + index, value, word)
            kinds = tuple(argument.kind for argument in arguments)
            location = None if self.source.trusted else self.location
            up_to_date = always or (inspects and bool(shapes_in(packed.kind)))
            self.program.sites.append(Site(function, kinds, result, location, up_to_date))
            self.e.call_python(len(self.program.sites) - 1, returns=result is not None)
        if result is None:
            self.e.unreachable()
            self.live = False
            return NOTHING
        return Value(result, [self.e.register(ARGUMENTS, word) for word in result.words])

    def note_line(self) -> None:
        """Record where the user's code is, for an error that is raised inside Sojourn's."""
        if self.final and not self.source.trusted and (location := self.location):
            if location not in self.program.locations:
                self.program.locations.append(location)
            self.e.set_register(LINE, self.e.constant("i", self.program.locations.index(location) + 1))

    # Control flow

    def reach(self, label: Label) -> Any:
        """Note that there is a path from here to `label`, and return its block."""
        if label.assigned is None:
            label.block, label.assigned = self.e.new_block(), self.assigned
        label.assigned &= self.assigned
        return label.block

    def jump(self, label: Label) -> None:
        if self.live:
            self.e.jump(self.reach(label))
            self.live = False

    def fork(self, condition: Word, yes: Label, no: Label) -> None:
        self.e.branch(condition, self.reach(yes), self.reach(no))
        self.live = False

    def enter(self, label: Label) -> bool:
        """Go on at `label`. Return whether anything leads there."""
        self.live = label.assigned is not None
        if label.assigned is not None:
            self.assigned = label.assigned
            self.e.move_to(label.block)
        return self.live

    def stop_if_dead(self) -> None:
        if not self.live:
            raise Unreachable

    def attempt(self, label: Label | None, action: Callable[[], Any]) -> Any:
        """Translate one arm of a construct. Afterwards `live` tells whether its end can be reached."""
        if not (self.live if label is None else self.enter(label)):
            return None
        saved = self.node, list(self.blocks), self.renamed
        try:
            return action()
        except Unreachable:
            self.live = False
        except Unsupported as problem:
            # During inference the kinds are not final yet, so this may still come right.
            if self.final or self.program.survey.problem:
                raise self._located(problem) from None
            self.live = False
        finally:
            self.node, self.blocks, self.renamed = saved
        return None

    def _located(self, problem: Unsupported) -> Unsupported:
        if not hasattr(problem, "location") and self.location:
            problem = Unsupported(f"{self.location}: {problem}")
        vars(problem)["location"] = self.location
        return problem

    def merge(self, arms: Iterable[tuple[Label, Callable[[], Value]]]) -> Value:
        """Translate arms that each give a value, and go on with whichever ran."""
        ends = []
        for label, action in arms:
            value = self.attempt(label, action)
            if self.live:
                ends.append((value, self.e.block(), self.assigned))
        if not ends:
            raise Unreachable
        if len(ends) == 1:
            value, block, self.assigned = ends[0]
            self.e.move_to(block)
            self.live = True
            return value
        kind = self.common_kind(value.kind for value, _, _ in ends)
        after, arrivals = Label(), []
        for value, block, self.assigned in ends:
            self.e.move_to(block)
            self.live = True
            arrivals.append([(word, block) for word in self.widened(value, kind).words])
            self.jump(after)
        self.enter(after)
        return Value(kind, [self.e.phi(word, sources) for word, *sources in zip(kind.words, *arrivals, strict=True)])

    def either(self, condition: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        if condition.const is not VARIES:
            return if_true() if condition.const else if_false()
        yes, no = Label(), Label()
        self.fork(condition.word, yes, no)
        return self.merge([(yes, if_true), (no, if_false)])

    def cases(self, selector: Word, arms: Sequence[tuple[int, Callable[[], Value]]]) -> Value:
        """`selector` is sure to be one of the arms' numbers."""
        labels = [Label() for _ in arms]
        switch = self.e.switch(selector, self.reach(labels[-1]))
        for label, (number, _) in zip(labels[:-1], arms, strict=False):
            self.e.add_case(switch, number, self.reach(label))
        return self.merge((label, action) for label, (_, action) in zip(labels, arms, strict=True))

    # Values

    def literal(self, value: Any, kind: Scalar | None = None) -> Value:
        kind = kind or SCALARS[type(value)]
        return Value(kind, [self.e.constant(kind.word, code_of(value) if kind is STR else value)], value)

    def common_kind(self, kinds: Iterable[Kind]) -> Kind:
        common = None
        for kind in kinds:
            common = join(common, kind)
        if isinstance(common, Clash):
            self.refuse(f"this value {common}")
        assert common is not None
        return common

    def widened(self, value: Value, kind: Kind) -> Value:
        """`value` as a kind that includes its own."""
        if value.kind == kind:
            return value
        if value.kind == NONE:
            return Value(kind, [self.e.constant(word) for word in kind.words])
        if isinstance(kind, Maybe):
            if isinstance(value.kind, Maybe):
                is_there, inner = value.word, Value(value.kind.inner, value.words[1:])
            else:
                is_there, inner = self.e.constant("b", True), value
            return Value(kind, [is_there, *self.widened(inner, kind.inner).words])
        if isinstance(kind, Tuple):
            return tuple_of(list(map(self.widened, value.items(), kind.items)), kind.cls)
        if kind in (INT, FLOAT):
            name = "zext" if kind is INT else "uitofp" if value.kind is BOOL else "sitofp"
            const = value.const if value.const is VARIES else (int if kind is INT else float)(value.const)
            return Value(kind, [self.e.convert(name, value.word, kind.words)], const)
        return Value(kind, value.words)

    def is_there(self, value: Value) -> Value:
        """`value is not None`."""
        if isinstance(value.kind, Maybe):
            return Value(BOOL, value.words[:1])
        if isinstance(value.kind, Ref) and value.kind.nullable and value.kind.shapes:
            return Value(BOOL, [self.e.compare("!=", value.word, self.e.constant("r"))])
        return self.literal(value.kind != NONE)

    def present(self, value: Value, error: type[BaseException] = TypeError, message: str = "") -> Value:
        """`value` where None will not do."""
        message = message or "this value is None, which cannot be used here"
        is_there = self.is_there(value)
        if is_there.const is VARIES:
            self.require(is_there.word, error, message)
            return unwrapped(value)
        return value if is_there.const else self.fail(error, message)

    # Slots

    def kind_in(self, slot: Slot) -> Kind | None:
        slot.readers[self.specialization] = None
        return self.usable_kind(slot)

    def usable_kind(self, slot: Slot) -> Kind | None:
        if isinstance(slot.kind, Clash):
            name = slot.name.lstrip("$").partition("#")[0]
            own = name in ("item", "_value", "returned") or "@" in name or (self.source.trusted and " " not in name)
            name = "a variable that an inner function uses" if name == "cell_contents" else name
            self.refuse(f"{'a list, dict, store, event or result here' if own else name} {slot.kind}")
        return slot.kind

    def load(self, slot: Slot, pointer: Word, offset: int, tag: str = "") -> Value:
        """Read a slot that is known to be set. If no value can reach it, then neither can the program get here."""
        kind = self.kind_in(slot)
        if kind is None:
            self.fail(RuntimeError, f"{slot.name} was used, but nothing ever sets it")
        return Value(kind, [self.e.load(pointer, offset + i, word, tag) for i, word in enumerate(kind.words)])

    def is_set(self, slot: Slot, pointer: Word, offset: int, tag: str = "") -> Value:
        kind = self.kind_in(slot)
        if kind is None or not slot.flagged:
            return self.literal(kind is not None)
        return Value(BOOL, [self.e.load(pointer, offset + len(kind.words), "b", tag)])

    def store(self, slot: Slot, pointer: Word, offset: int, value: Value, tag: str = "") -> None:
        slot.written = True
        slot.widen(value.kind)
        kind = self.usable_kind(slot)
        if self.final and kind is not None:
            words = [*self.widened(value, kind).words, self.e.constant("b", True)]
            for index, word in enumerate(slot.words):
                self.e.store(pointer, offset + index, word, words[index], tag)


def unwrapped(value: Value) -> Value:
    """`value`, once it is known not to be None."""
    return Value(without_none(value.kind), value.words[1:] if isinstance(value.kind, Maybe) else value.words)
