"""Write typed instructions for one visit. An operation on a value of several atoms is written once for `each`."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from sim.compiled.bridge.mirrors import is_constant
from sim.compiled.bridge.origins import Author, native
from sim.compiled.infer.observation import Holder
from sim.compiled.infer.program import Program, Source, Visit, joined
from sim.compiled.ir import forms
from sim.compiled.ir import types as t
from sim.compiled.ir.layouts import Mark
from sim.compiled.ir.typed import ENDINGS, Block, Instruction, Place, Specialization, Trap, Value
from sim.compiled.ir.types import BOOL, NEVER, Constant, Field, Shape, Slot, Type


class Dead(Exception):
    """The path in hand has ended."""


class Obstacle(Exception):
    """Python can do this, and compiled code cannot."""


class Builder:
    call: Callable[..., Value]  # these come from the classes that build on this one
    operate: Callable[..., Value]
    truth: Callable[[Value], Value]
    percent: Callable[[Value, Value], Value]

    def __init__(self, program: Program, visit: Visit) -> None:
        self.program, self.visit, self.specialization = program, visit, visit.specialization
        self.source: Source = visit.specialization.source
        self.block, self.handler = visit.block, visit.form and visit.form.handler
        self.operation: Any = None
        self.variables: dict[str, Value] = {}
        self.pieces: dict[Value, list[Value]] = {}  # of the strings that have been joined
        self.block.instructions = []

    @property
    def place(self) -> Place | None:
        if self.source.author != Author.USER or (
            self.source.code.code.co_filename[0] == "<" and self.specialization.called_from
        ):
            return self.specialization.called_from
        code = self.source.code.code
        return Place(code.co_filename, self.operation.line if self.operation else code.co_firstlineno, code.co_name)

    def read(self, slot: Slot) -> Type:
        slot.readers[self.visit] = None
        return slot.type

    # Values

    def emit(self, name: str, type_: Type = NEVER, arguments: Sequence[Value] = (), detail: Any = None) -> Value:
        self.block.instructions.append(instruction := Instruction(name, type_, arguments, detail))
        return instruction

    def constant(self, value: Any) -> Value:
        if (found := self.program.constants.get(id(value))) is not None:
            return found[0]
        if type(value) is int and not -(2**63) <= value < 2**63:
            raise Obstacle(f"{value} needs over 64 bits; write it as a float")
        if type(value) is str and not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
            raise Obstacle("a string is not valid Unicode")
        made = Value("constant", t.constant(native(value) if isinstance(value, type) else value).alone)
        self.program.constants[id(value)] = made, value
        return made

    def known(self, value: Any, *path: Any) -> Value:
        """Something that is found while compiling, in a place that the set-up does not change."""
        if type(value) is tuple:
            return self.pack([self.known(item, value, "item", place) for place, item in enumerate(value)])
        if not (type(value) in (int, float, str, object, types.FunctionType) or is_constant(value)):
            raise Obstacle(f"compiled code cannot use {path[-1] if path else 'this'}, a {type(value).__name__}")
        if path:
            self.program.paths.setdefault(id(value), path)
        return self.constant(value)

    def pack(self, items: Sequence[Value], kind: Any = tuple) -> Value:
        try:
            return self.emit("pack", t.tuple_of(tuple(item.type for item in items), kind).alone, items)
        except t.TooDeep:
            raise Obstacle("tuples or functions are nested without end; use a list or a class") from None

    def parts(self, value: Value) -> list[Value]:
        if value.name == "pack":
            return list(value.arguments)
        return [self.emit("part", item, [value], place) for place, item in enumerate(value.type.atom.items)]

    def part(self, value: Value, place: int) -> Value:
        if value.name == "pack":
            return value.arguments[place]
        return self.emit("part", value.type.atom.items[place], [value], place)

    def convert(self, value: Value, type_: Type) -> Value:
        return value if value.type is type_ else self.emit("convert", type_, [value])

    def widened(self, value: Value) -> Value:
        return value if value.type.wide is value.type else self.convert(value, t.widened(value.type))

    def primitive(self, operation: str, type_: Type, *operands: Value) -> Value:
        detail: Any = (operation, self.place) if operation.endswith("_checked") else (operation, None)
        return self.emit("primitive", type_, [self.widened(operand) for operand in operands], detail)

    # Fields

    def load(self, owner: Value | None, field: Field, *index: Value) -> Value:
        if not self.read(field):
            self.trap(f"{field.name} is read before it has a value")
        return self.emit("load", field.type, [owner, *index] if owner else [], field)

    def store(self, owner: Value | None, field: Field, value: Value, *index: Value) -> Value:
        field.is_written = True
        self.program.widen(field, t.widened(value.type))
        self.emit("store", NEVER, [owner, *index, value] if owner else [value], field)
        return self.constant(None)

    def load_or(self, owner: Value | None, field: Field, otherwise: Callable[[], Value]) -> Value:
        if not self.read(field):
            return otherwise()
        if not field.may_be_unset:
            return self.load(owner, field)
        is_set = self.emit("is_set", BOOL, [owner] if owner else [], field)
        return self.branch(is_set, lambda: self.load(owner, field), otherwise)

    def get(self, owner: Value, name: str) -> Value:
        return self.load(owner, self.program.field(owner.type.atom, name))

    def put(self, owner: Value, name: str, value: Value) -> Value:
        return self.store(owner, self.program.field(owner.type.atom, name), value)

    def held(self, thing: Any, name: str) -> Field:
        return self.program.field(self.program.holder(thing), name)

    def is_observed(self, thing: Any, name: str) -> bool:
        holder: Any = self.program.holder(thing)
        assert holder.cls is Holder
        return name in holder.node.fields

    # Control

    def end(self, name: str, arguments: Sequence[Value] = (), detail: Any = None, *successors: Block) -> NoReturn:
        self.emit(name, NEVER, arguments, detail).successors = successors
        raise Dead

    def has_ended(self) -> bool:
        return bool(self.block.instructions) and self.block.instructions[-1].name in ENDINGS

    def trap(self, reason: str) -> NoReturn:
        self.end("trap", (), Trap(reason, self.place))

    def each(self, value: Value, action: Callable[[Value], Any], group: Callable[[Any], Any] | None = None) -> Value:
        """`action` gets the value narrowed to one atom, or to those with one `group`."""
        if value.type.atom:
            return action(value)
        groups: dict[Any, list[Any]] = {}
        for atom in value.type.atoms:
            groups.setdefault(group(atom) if group else atom, []).append(atom)
        if len(groups) == 1:
            return action(value)
        arms = [Block() for _ in groups]
        self.emit("switch", NEVER, [value], list(groups.values())).successors = arms
        ends, obstacles = [], []
        for self.block, atoms in zip(arms, groups.values(), strict=True):
            try:
                result = action(self.convert(value, t.union(atoms)))
                ends.append((self.block, result))
            except Dead:
                pass
            except Obstacle as obstacle:  # the types are only an upper bound, so it may never come to this
                obstacles.append(obstacle)
                if not self.has_ended():
                    self.emit("trap", NEVER, (), Trap(str(obstacle), self.place))
        if not ends:
            raise obstacles[0] if obstacles else Dead
        if len(ends) == 1:
            self.block, result = ends[0]
            return result
        self.block = Block()
        self.block.parameters = [Value("parameter", joined(result.type for _, result in ends))]
        for block, result in ends:
            block.instructions.append(jump := Instruction("jump", NEVER, [result]))
            jump.successors = [self.block]
        return self.block.parameters[0]

    def branch(self, condition: Value, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        """Unlike an arm of `each`, either may be reached."""
        obstacles = []

        def arm(outcome: Value) -> Value:
            try:
                return yes() if outcome.type.atom is t.TRUE else no()
            except Obstacle as obstacle:
                obstacles.append(obstacle)
                raise

        result = self.each(condition, arm)
        if obstacles:
            raise obstacles[0]
        return result

    def tested(self, value: Value, test: Callable[[Any], Any]) -> Value:
        return self.each(value, lambda one: self.constant(test(one.type.atoms[0])), test)

    def negated(self, condition: Value) -> Value:
        atom = condition.type.atom
        return self.constant(not atom.value) if atom else self.primitive("not", BOOL, condition)

    def jump(self, form: forms.Block, changes: dict[str, Value] | None = None) -> NoReturn:
        variables, unset = self.variables | changes if changes else self.variables, self.constant(Mark.UNSET)
        arguments = [variables.get(name, unset) for name in form.live]
        if (visit := self.specialization.visits.get(form)) is None:
            visit = self.specialization.visits[form] = Visit(self.specialization, form, Block())
            visit.block.parameters = [Value("parameter", argument.type) for argument in arguments]
            self.program.enqueue(visit)
        for place, argument in enumerate(arguments):
            parameter = visit.block.parameters[place]
            if (
                argument.type is not parameter.type
                and (wider := t.join(parameter.type, argument.type)) is not parameter.type
            ):
                visit.block.parameters[place] = Value("parameter", wider)  # its instructions may be in hand
                self.program.enqueue(visit)
        self.end("jump", arguments, None, visit.block)

    def throw(self, error: Value) -> NoReturn:
        if self.handler:
            self.jump(self.handler, {forms.ERROR: error})
        self.leave()
        self.program.widen(self.specialization.raises, error.type)
        self.end("raise", [error])

    def finish(self, result: Value) -> NoReturn:
        self.program.widen(self.specialization.result, result.type)
        self.end("return", [result])

    def leave(self) -> None:
        """What a function does as it ends."""

    def invoke(self, source: Source, arguments: Sequence[Value]) -> Value:
        if not source.keeps_literals:
            arguments = [self.widened(argument) for argument in arguments]
        caller, types_ = self.specialization, tuple([argument.type for argument in arguments])
        site = (caller.context, self.operation) if source.is_per_site else ()

        def prepare(new: Specialization) -> None:
            new.called_from = self.place
            new.sites = sites_in(types_) | (caller.sites if site else frozenset())
            new.context = site or (signature(types_) if source.author != Author.USER else ())

        callee = self.program.specialize(source, types_, site, prepare)
        result = self.emit("call", self.read(callee.result), arguments, callee)
        result.is_pure = source.is_pure
        if raised := self.read(callee.raises):
            failed = self.emit("has_failed", BOOL)
            self.branch(failed, lambda: self.throw(self.emit("take_error", raised)), lambda: result)
        if not result.type:
            self.trap("a function that never returns has returned")
        return result

    def outlined(self, name: str, build: Callable[..., Value], *arguments: Value) -> Value:
        """What `build(elaborator, *arguments)` writes, as a function that is shared by all who have the same types."""
        sources = self.program.sources
        source = sources.get(name) or sources.setdefault(name, Source(None, {"name": name}, build))
        return self.invoke(source, arguments)


def literal_in(value: Value) -> Any:
    """The value itself if that is known, or else `NotImplemented`."""
    return value.type.atom.value if type(value.type.atom) is Constant else NotImplemented


def signature(types_: Iterable[Type]) -> tuple[Any, ...]:
    """Numbers are left out, so that a type that gains one makes no new shapes."""
    found: list[Any] = []
    for type_ in types_:
        for atom in type_.atoms:
            if isinstance(atom, t.Tuple):
                found += [atom.kind, *signature(atom.items)]
            elif (isinstance(atom, Shape) and atom is not t.STR) or callable(getattr(atom, "value", None)):
                found.append(atom)
    return tuple(found)


def sites_in(types_: Iterable[Type]) -> frozenset[Any]:
    return frozenset().union(*(shape.sites for type_ in types_ for shape in t.shapes_in(type_)))
