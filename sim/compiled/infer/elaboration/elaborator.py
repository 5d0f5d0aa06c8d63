"""From a block of untyped operations, and the types of its variables, to typed instructions."""

from __future__ import annotations

import types
from typing import Any, NoReturn

from sim.compiled.bridge.mirrors import MOST_ITEMS, Code, mirror_of
from sim.compiled.bridge.origins import Author, author_in, author_of, derives
from sim.compiled.infer.elaboration.builder import Dead, Obstacle, literal_in
from sim.compiled.infer.elaboration.generators import Generators
from sim.compiled.infer.elaboration.operators import is_number
from sim.compiled.infer.program import Program, Visit, joined
from sim.compiled.ir import forms
from sim.compiled.ir import types as t
from sim.compiled.ir.forms import Operation
from sim.compiled.ir.operators import ARITHMETIC, MIRRORED
from sim.compiled.ir.typed import Block, Value
from sim.compiled.ir.types import Constant, Shape, Tuple, is_fixed
from sim.errors import Unsupported

_UNKNOWN = object()  # the result of what cannot be compiled, so that further obstacles can be found
_ENDINGS = {"jump", "branch", "is", "is_number", "isinstance", "return", "raise", "yield", "yield_from"}
_SLIGHT = "copy", "constant", "return"


def elaborate(program: Program, visit: Visit) -> None:
    program.blocked.pop(visit, None)
    try:
        Elaborator(program, visit).run()
    except Dead:
        pass


class Elaborator(Generators):
    is_raising = False

    def run(self) -> None:
        form, parameters = self.visit.form, self.specialization.parameters
        if self.source.build:
            self.finish(self.source.build(self, *parameters))
        function = self.source.function
        if form is None and function.resumptions:
            self.each(self.get(parameters[0], "$state"), self.go_on_from)
        if form is None:
            self.variables = dict(zip(function.captured + function.parameters, parameters, strict=True))
            form = function.blocks[0]
        else:
            self.variables = dict(zip(form.live, self.block.parameters, strict=True))
        while True:
            form = self._run_block(form)
            self.handler, self.is_raising = form.handler, False

    def _run_block(self, form: forms.Block) -> Any:
        """Return the block that must come next, if that is to be a part of this visit."""
        for operation in form.operations:
            self.operation, variables = operation, self.variables
            arguments = []
            for name in operation.arguments:
                value = variables.get(name)
                arguments.append(self._variable(name) if value is None or t.UNSET in value.type.atoms else value)
            try:
                if self.program.obstacles and any(t.constant(_UNKNOWN) in value.type.atoms for value in arguments):
                    raise Obstacle("")
                result = _HANDLERS[operation.name](self, operation, *arguments)
            except (Obstacle, Unsupported) as obstacle:
                result = self._past(obstacle)
            except Dead:
                if not self.program.is_refused or operation.name in _ENDINGS or self.source.author != Author.USER:
                    raise
                self.block, result = Block(), self.constant(_UNKNOWN)  # an obstacle may be what ended it
            if operation.target and result:
                self.variables[operation.target] = result
        return result

    def _past(self, obstacle: Exception) -> Value:
        if self.is_raising and not self.has_ended():  # it is only the message of an error
            self.trap(f"an error is raised, and {obstacle}")
        if not self.program.is_refused:  # wider types may yet get past it, or lead elsewhere
            self.program.blocked[self.visit] = self.place, str(obstacle)
            if self.has_ended():
                raise Dead from None
            self.trap(str(obstacle))
        self.program.obstacles.update({(self.place, str(obstacle)): None} if str(obstacle) else {})
        self.block = Block()
        if self.operation.name in _ENDINGS:
            self._go_anywhere(self.operation, self.constant(_UNKNOWN))
        return self.constant(_UNKNOWN)

    def _go_anywhere(self, operation: Operation, unknown: Value) -> NoReturn:
        if operation.name == "return" and not self.source.function.resumptions:
            self.finish(unknown)
        for successor in operation.successors:
            try:
                self.jump(successor, {operation.target or "": unknown})
            except Dead:
                continue
        raise Dead

    def _variable(self, name: str) -> Value:
        value = self.variables.get(name)
        if value is None:
            self.trap(f"{name} is read before it has a value")
        if t.UNSET in value.type.atoms and name[0] != "%" and self.operation.name not in ("yield", "yield_from"):
            value = self.variables[name] = self.each(
                value,
                lambda one: self.trap(f"{name} is read before it has a value") if one.type.atom is t.UNSET else one,
                lambda atom: atom is t.UNSET,
            )
        return value

    # Variables and attributes

    def _do_constant(self, operation: Operation) -> Value:
        return self.constant(operation.detail)

    def _do_copy(self, operation: Operation, value: Value) -> Value:
        return value

    def _do_unbind(self, operation: Operation) -> None:
        self.variables.pop(operation.target or "", None)

    def _do_refuse(self, operation: Operation) -> None:
        raise Obstacle(operation.detail)

    def _do_poll(self, operation: Operation) -> None:
        if self.source.author == Author.USER:
            self.runtime("memory.poll")

    def _do_global(self, operation: Operation) -> Value:
        return self.global_named(operation.detail)

    def _do_set_global(self, operation: Operation, value: Value) -> None:
        self.store(None, self.held(self.source.code.namespace, operation.detail), value)

    def _do_cell(self, operation: Operation, *first: Value) -> Value:
        cell = self.allocate(types.CellType)
        for value in first:
            self.put(cell, "cell_contents", value)
        return cell

    def _do_read_cell(self, operation: Operation, captured: Value) -> Value:
        def content(one: Value) -> Value:
            if one.type.atoms[0].cls is not types.CellType:
                return one
            field = self.program.field(one.type.atom, "cell_contents")
            return self.load_or(one, field, lambda: self.trap("a variable is read before it has a value"))

        return self.each(captured, content, lambda atom: atom.cls is types.CellType and atom)

    def _do_set_cell(self, operation: Operation, cell: Value, value: Value) -> None:
        self.each(cell, lambda one: self.put(one, "cell_contents", value))

    def _do_attribute(self, operation: Operation, owner: Value) -> Value:
        return self.attribute(owner, operation.detail)

    def _do_set_attribute(self, operation: Operation, owner: Value, value: Value) -> None:
        self.set_attribute(owner, operation.detail, value)

    # Calls

    def _do_call(self, operation: Operation, callee: Value, *arguments: Value) -> Value:
        if not any(operation.detail.passing):
            return self.call(callee, arguments)
        given = list(zip(operation.detail.passing, arguments, strict=True))
        return self.spreading(given, lambda positional, keywords: self.call(callee, positional, keywords))

    def _do_method(self, operation: Operation, owner: Value, *arguments: Value) -> Value:
        if not any(operation.detail.passing):
            return self.call_method(owner, operation.detail.method, *arguments)
        given, name = list(zip(operation.detail.passing, arguments, strict=True)), operation.detail.method
        return self.spreading(
            given, lambda positional, keywords: self.call_method(owner, name, *positional, keywords=keywords)
        )

    def _do_early(self, operation: Operation, owner: Value) -> Value:
        """The attribute, if it is more than a method that stays the same."""
        name = operation.detail

        def may_change(atom: Any) -> bool:
            holder = (
                atom.value if isinstance(atom, Constant) and isinstance(atom.value, type | types.ModuleType) else None
            )
            if isinstance(getattr(atom.cls, name, None), property) and author_of(atom.cls) == Author.USER:
                return True
            if not self.read(self.program.assigned.setdefault(name, t.Slot())):
                return False
            if holder:
                return (author_of(holder) if isinstance(holder, type) else author_in(vars(holder))) == Author.USER
            is_open = isinstance(atom, Shape) and not atom.is_buffer and mirror_of(atom.cls).is_open
            return is_open and (bool(self.read(self.program.field(atom, name))) or self._is_shadowed(atom.cls, name))

        if not any(map(may_change, owner.type.atoms)):
            return self.constant(...)
        return self.each(
            owner, lambda one: self.attribute(one, name) if may_change(one.type.atom) else self.constant(...)
        )

    def _is_shadowed(self, cls: type, name: str) -> bool:
        """Whether a process gives one of the user's classes a new value for that member."""
        fields = [
            self.held(base, name) for base in cls.__mro__ if author_of(base) == Author.USER and name in vars(base)
        ]
        return any(self.read(field) and field.is_written for field in fields)

    def _do_late(self, operation: Operation, early: Value, owner: Value, *arguments: Value) -> Value:
        def call(one: Value) -> Value:
            is_found = literal_in(one) is not ...
            return (
                self._do_call(operation, one, *arguments) if is_found else self._do_method(operation, owner, *arguments)
            )

        return self.each(early, call, lambda atom: atom.cls is type(...))

    def _do_function(self, operation: Operation, *values: Value) -> Value:
        code, defaults = operation.detail
        self.program.paths.setdefault(id(code), (self.source.code.code, "inner", code))
        serial = self.runtime("memory.serial") if self.source.author > Author.RUNTIME else self.constant(0)
        return self.pack(
            [*values, serial], t.Closure(self.program.source_of(Code(code, self.source.code.namespace)), defaults)
        )

    def _do_operate(self, operation: Operation, *operands: Value) -> Value:
        return self.operate(operation.detail, *operands)

    def operate(self, name: str, *operands: Value) -> Value:
        if name in MIRRORED or name in ARITHMETIC or (name[0] == "i" and name[1:] in ARITHMETIC):
            return self.binary(name, *operands)
        if name in ("getitem", "setitem", "delitem", "contains"):
            return self.subscript(name, *operands)
        if name in ("neg", "pos", "invert"):
            return self.unary(name, *operands)
        if name == "following":
            return self.primitive("add", t.INT.alone, operands[0], self.constant(1))
        if name == "has_item" and is_fixed(operands[0].type.atom) and not operands[0].type.atom.items:
            return self.constant(False)
        if name in ("has_item", "item"):
            return self.call_method(operands[0], "$" + name, operands[1])
        if name == "transposed":
            return self.each(operands[0], self._transposed)
        if name == "attributes":
            return self.each(operands[0], self.attributes_of)
        if name == "mapped":
            return self.each(operands[1], lambda source: self._mapped(operands[0], source))
        if name == "formatted":
            return self.formatted(operands[0], literal_in(operands[1]), operands[2])
        if name in ("joined", "cursor"):
            return self.joined(list(operands)) if name == "joined" else self.cursor(*operands)
        if name in ("exception", "delegate") and all(_needs_no_step(name, atom) for atom in operands[0].type.atoms):
            return operands[0]
        return self.runtime(f"iteration.{name}", *operands)

    def _transposed(self, rows: Value) -> Value:
        if is_fixed(rows.type.atom) and rows.type.atom.items:
            return self.call(self.constant(zip), self.parts(rows))
        return self.runtime("iteration.transposed", rows)

    def _mapped(self, function: Value, source: Value) -> Value:
        if is_fixed(source.type.atom) and source.type.atom.cls is tuple:
            return self.pack([self.call(function, [part]) for part in self.parts(source)])
        return self.call(self.constant(tuple), [self.call(self.constant(map), [function, source])])

    # Displays

    def _do_tuple(self, operation: Operation, *items: Value) -> Value:
        spread = [item.type.atom for item, is_starred in zip(items, operation.detail, strict=True) if is_starred]
        if all(is_fixed(atom) and len(atom.items) < MOST_ITEMS for atom in spread):
            given = [("*" * is_starred, item) for item, is_starred in zip(items, operation.detail, strict=True)]
            return self.spreading(given, lambda positional, _: self.pack(positional))
        made = self.new_container(list)
        for item, is_starred in zip(items, operation.detail, strict=True):
            self.call_method(made, "extend" if is_starred else "append", item)
        return self.call(self.constant(tuple), [made])

    def _do_slice(self, operation: Operation, *bounds: Value) -> Value:
        return self.pack(bounds, slice)

    def _do_list(self, operation: Operation, *items: Value) -> Value:
        made = self.new_container(list, len(items))
        for item in items:
            self.call_method(made, "$add", item)
        return made

    def _do_set(self, operation: Operation, *items: Value) -> Value:
        made = self.new_container(set, len(items))
        classes = {item.type.atom.cls if not item.type.words else object for item in items}
        is_constant = (len(items) > 2 or operation.detail) and classes <= {int, float, str, bool, tuple, type(None)}
        for item in items:  # Python builds a constant one another way, which gives another order
            self.call_method(made, "$add_in_any_order" if is_constant else "add", item)
        return made

    def _do_dict(self, operation: Operation, *items: Value) -> Value:
        keys, made = [literal_in(key) for key in items[::2]], self.new_container(dict, len(items) // 2)
        are_distinct = all(type(key) is str for key in keys) and len(set(keys)) == len(keys)
        for key, value in zip(items[::2], items[1::2], strict=True):
            self.call_method(made, "$begin_with" if are_distinct else "$set", key, value)
        return made

    def _do_unpack(self, operation: Operation, source: Value) -> Value:
        before, after = operation.detail

        def unpack(one: Value) -> Value:
            if (
                is_fixed(one.type.atom)
                and after is None
                and not self.is_users(self.member(one.type.atom.cls, "__iter__"))
            ):
                return (
                    self.pack(self.parts(one))
                    if len(one.type.atom.items) == before
                    else self.trap("too few or too many values are unpacked")
                )
            items = self.runtime(
                "iteration.unpacked", one, self.constant(before + (after or 0)), self.constant(after is not None)
            )
            places = [self.constant(place) for place in range(before)]
            if after is not None:
                places += [self.pack([self.constant(bound) for bound in (before, -after or None, None)], slice)]
                places += [self.constant(place - after) for place in range(after)]
            return self.pack([self.operate("getitem", items, place) for place in places])

        return self.each(source, unpack)

    def _do_part(self, operation: Operation, items: Value) -> Value:
        return self.part(items, operation.detail)

    # Errors

    def _do_catching(self, operation: Operation, classes: Value) -> None:
        if self.source.author >= Author.SOJOURN or literal_in(classes) is StopIteration:
            atoms = [atom for type_ in _items_of(classes.type) for atom in type_.atoms]
            named = joined(atom.alone for atom in atoms if isinstance(atom, Constant))
            self.program.widen(self.program.caught, named)
            self.program.widen(self.program.named_in_except, named if self.source.author == Author.USER else t.NEVER)

    def _do_raising(self, operation: Operation, raised: Value) -> None:
        """An error that no `except` names is left to a replay, which also gives it Python's own traceback."""
        cls, self.is_raising = literal_in(raised), True
        if isinstance(cls, type) and issubclass(cls, BaseException):
            caught = [atom.value for atom in self.read(self.program.caught).atoms if isinstance(atom.value, type)]
            may_be_defused = self.source.author == Author.USER and self._mentions_defused()
            if not issubclass(cls, tuple(caught)) and not may_be_defused:
                self.trap(f"{cls.__name__} is raised")

    def _mentions_defused(self) -> bool:
        return any(self.read(self.program.assigned.setdefault(name, t.Slot())) for name in ("defused", "_defused"))

    def _do_raise(self, operation: Operation, error: Value) -> None:
        def throw(one: Value) -> Value:
            if not isinstance(one.type.atoms[0], Shape):
                self.trap("what is raised is not an exception")
            self.throw(one)

        self.each(error, throw, lambda atom: isinstance(atom, Shape))

    # Control

    def _do_jump(self, operation: Operation) -> forms.Block:
        return self._onward(operation.successors[0])

    def _onward(self, form: forms.Block) -> forms.Block:
        """A block that nothing else leads to needs no visit of its own, and nor does a bare `return`."""
        if form.entries > 1 and not (len(form.operations) < 3 and all(o.name in _SLIGHT for o in form.operations)):
            self.jump(form)
        return form

    def _decide(self, operation: Operation, value: Value, test: Any, group: Any) -> forms.Block:
        """The first argument keeps, in each successor, only the atoms that can lead there."""
        yes, no = operation.successors

        def decide(one: Value, outcome: Value) -> Value:
            changes = {operation.arguments[0]: one}
            return self.branch(outcome, lambda: self.jump(yes, changes), lambda: self.jump(no, changes))

        if not value.type.atom and len(set(map(group, value.type.atoms))) > 1:
            self.each(value, lambda one: decide(one, test(one)), group)
        if not (outcome := test(value)).type.atom:
            decide(value, outcome)
        return self._onward(yes if outcome.type.atom is t.TRUE else no)

    def _do_branch(self, operation: Operation, value: Value) -> forms.Block:
        return self._decide(operation, value, self.truth, lambda atom: isinstance(atom, Constant) and atom)

    def _do_is_number(self, operation: Operation, value: Value) -> forms.Block:
        return self._decide(operation, value, lambda one: self.tested(one, is_number), is_number)

    def _do_is(self, operation: Operation, left: Value, right: Value) -> forms.Block:
        wanted = right.type.atom
        return self._decide(
            operation,
            left,
            lambda one: self.identical(one, right),
            lambda atom: atom is wanted and isinstance(atom, Constant),
        )

    def _do_isinstance(self, operation: Operation, value: Value, classes: Value) -> forms.Block:
        wanted = self.classes_in(classes) if classes.type.atom else ()
        return self._decide(
            operation, value, lambda one: self.is_instance(one, classes), lambda atom: derives(atom.cls, wanted)
        )

    def _do_return(self, operation: Operation, value: Value) -> None:
        if self.source.function.resumptions:
            self.put(self.specialization.parameters[0], "$returned", value)
            self.leave()
            value = self.constant(False)
        self.finish(value)


_HANDLERS = {name[4:]: getattr(Elaborator, name) for name in dir(Elaborator) if name.startswith("_do_")}


def _items_of(type_: t.Type) -> list[t.Type]:
    return [
        type_,
        *(inner for atom in type_.atoms if isinstance(atom, Tuple) for item in atom.items for inner in _items_of(item)),
    ]


def _needs_no_step(name: str, atom: Any) -> bool:
    return issubclass(atom.cls, BaseException) if name == "exception" else atom.cls is types.GeneratorType
