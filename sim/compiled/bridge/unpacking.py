"""Copy the heap back into Python's objects. Nothing that Python already had is changed until all has been read."""

import operator
import types
import weakref
from typing import Any

import cython
from cython.cimports.cpython.object import PyObject_GenericSetAttr
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.string import memcpy

from sim.compiled.bridge.event_mirrors import Environment
from sim.compiled.bridge.library.values import Values
from sim.compiled.bridge.mirrors import FIELDS, PLAIN, Mapping, Misfit, Named
from sim.compiled.bridge.suspended import Suspended
from sim.compiled.ir import layouts, steps
from sim.compiled.ir.layouts import CLEANUPS, GLOBALS

_LENGTH, _HASH = cython.declare(Word, 1 + layouts.LENGTH), cython.declare(Word, 1 + layouts.HASH)
_TEXT, _OBJECT_TAG = cython.declare(Word, 1 + layouts.TEXT), cython.declare(Word, layouts.OBJECT_TAG)
_PLAIN = cython.declare(object, PLAIN)
_closures: Any = weakref.WeakValueDictionary()


class Unpacker:
    """`things` are the origins, to which it adds what it makes. If it `is_copying`, the run can go on afterwards."""

    def __init__(self, heap: Any, plan: Any, things: list[Any], is_copying: bool) -> None:
        self.heap, self.plan, self.things, self.is_copying = heap, plan, things, is_copying
        self.origins, self.loose, self.literals, self.cleaning = len(things), [], {}, []
        if not is_copying:
            self.pending, self.shapes, self.strings, self.writes = Addresses(), Addresses(), [], []

    def arguments(self, types_: list[Any], address: int) -> list[Any]:
        words, found = cython.cast(Address, cython.cast(Word, address)), []
        self.origins, self.loose, self.literals = len(self.things), [], {}
        for type_ in types_:
            found.append(self.read(type_, words))
            words += cython.cast(Type, type_).size
        return found

    def put_back(self) -> None:
        """Python may have changed the contents of the arrays that it was given."""
        for address, data in self.literals.items():
            if type(data) is bytearray:
                memcpy(
                    cython.cast(Address, cython.cast(Word, address)) + 1, cython.cast(cython.p_char, data), len(data)
                )

    def bytes_at(self, address: int) -> Any:
        if address and address not in self.literals:
            start = cython.cast(Address, address)
            self.literals[address] = bytearray(cython.cast(cython.p_char, start + 1)[: 8 * (start[0] >> EXTRA_SHIFT)])
        return self.literals.get(address)

    def read_all(self) -> None:
        if self.plan.shares_values:
            self.values = Values([cython.cast(Shape, holder).kind for holder in self.plan.holders], self.things)
        for place in range(self.origins):
            start = cython.cast(Address, self.heap.origins.items[place])
            self.shapes.add(shape_in(start[0]))
            if cython.cast(Shape, self.plan.shapes[shape_in(start[0])]).is_changed:
                self.pending.add(cython.cast(Word, start))
                if type(self.things[place]) is types.GeneratorType:
                    self.writes.append((3, _close, self.things[place], None))
                    self.things[place] = Suspended(self.things[place].gi_code, self.things[place].gi_frame.f_globals)
        for holder in self.plan.holders:
            if cython.cast(Shape, holder).is_changed:
                state = self.state(holder, self.heap.registers + cython.cast(Word, GLOBALS), False)
                self.writes.append((1, _write_globals, holder.kind, state))
        while self.pending.size:
            self.pending.size -= 1
            self.fill(cython.cast(Address, self.pending.items[self.pending.size]))
        if self.cleanups != self.heap.registers[cython.cast(Word, CLEANUPS)]:
            raise Misfit("a generator that nothing refers to has a `finally`, or the like, still to run")

    def write_all(self) -> None:
        """The parts of events come first, then objects, and then what hashes those."""
        self.writes.sort(key=operator.itemgetter(0))
        for _, write, thing, state in self.writes:
            if write is None:
                for name, value in cython.cast(dict, state).items():
                    if not cython.cast(str, name).startswith("$"):
                        PyObject_GenericSetAttr(thing, name, value)
                continue
            write(thing, state)
            if type(thing) is Suspended:
                thing.prepare_to_clean_up()
                self.cleaning += [thing] * thing.cleans_up
        self.writes = self.strings = self.heap = self.values = None

    def hints(self, plan: Any) -> dict[int, int]:
        """The shape of each object, for packing it again. What had no shape, being a value, has -1."""
        if plan is not self.plan:
            return {}
        found = {id(self.things[place]): self.shapes.items[place] for place in range(self.shapes.size)}
        return found | dict.fromkeys(map(id, self.loose), -1)

    def read(self, type_: Any, words: Any) -> Any:
        return self.read_anew(type_, words) if self.values is None else self.values.one(self.read_anew(type_, words))

    def read_anew(self, type_: Any, words: Any) -> Any:
        """A field that was never set reads as None, or as some other value of its type."""
        if type_.mode == REFERENCE:
            return self.thing_at(words[0])
        if type_.mode == SINGLE:
            return self.read_atom(type_.atoms[0], words) if type_.atoms else None
        if words[0] == _OBJECT_TAG:
            return self.thing_at(words[1])
        for atom in type_.atoms:
            if atom.tag == words[0]:
                reference, other = cython.declare(Word, 1), 1 + type_.references
                kinds = cython.cast(cython.p_char, atom.words)
                for place in range(len(atom.words)):
                    if kinds[place] == 114:  # r
                        own[place] = words[reference]
                        reference += 1
                    else:
                        own[place] = words[other]
                        other += 1
                return self.read_atom(atom, own)
        return None

    def read_atom(self, atom: Any, words: Any) -> Any:
        if atom.sort == FLOAT:
            return cython.cast(cython.p_double, words)[0]
        if atom.sort == INTEGER:
            return words[0]
        if atom.sort == CONSTANT:
            return atom.target()
        if atom.sort == NUMPY:
            return (
                atom.target()(cython.cast(cython.p_double, words)[0]) if atom.words == b"f" else atom.target()(words[0])
            )
        items = []
        for item in atom.items:
            items.append(self.read(item, words))
            words += item.size
        if atom.sort == TUPLE:
            return tuple(items) if atom.target() is tuple else tuple.__new__(atom.target(), items)
        if atom.sort == RANGE:
            return range(items[0], items[1], items[2] or 1)
        if atom.sort == METHOD:
            is_descriptor = isinstance(items[0], (types.MethodDescriptorType, types.WrapperDescriptorType))
            return (
                None if items[1] is None else items[0].__get__(items[1]) if is_descriptor else types.MethodType(*items)
            )
        if atom.sort == SLICE:
            return slice(*items)
        if atom.sort == KEYWORDS and atom.detail and atom.detail[0][0] in "@!":
            self.cleanups += atom.detail[0][0] == "!"
            return Named(zip(atom.detail, items))
        if atom.sort == KEYWORDS:
            made = dict(zip(atom.detail, items))
        elif atom.sort == CLOSURE and atom.target().code.co_name != "<genexpr>":
            made = self.closure(atom.target(), atom.detail, items)
        elif atom.target() is steps.View:
            return steps.View(*items).in_python()
        else:
            raise Misfit("a list of callbacks, or the like, is kept in a variable")
        self.loose.append(made)
        return made

    def closure(self, code: Any, defaults: tuple[str, ...], items: list[Any]) -> Any:
        """Each is made once. One that was made after an earlier run has minus its identity for a serial number."""
        count, key = len(code.code.co_freevars), (code, items[-1])
        made = _closures.get(key) or self.literals.get(key)
        if made is None:
            made = steps.closure(code.code, code.namespace, items[:count], dict(zip(defaults, items[count:])))
            self.literals[key] = _closures[code, -id(made)] = made
        return made

    def string(self, start: Any) -> Any:
        if start[_HASH] < 0:
            return self.strings[~start[_HASH]]
        if start[0] & STATIC and (known := self.literals.get(cython.cast(Word, start))) is not None:
            return known
        text = PyUnicode_DecodeUTF8(cython.cast(cython.p_char, start + _TEXT), start[_LENGTH], cython.NULL)
        if start[0] & STATIC:
            self.literals[cython.cast(Word, start)] = text
        elif not self.is_copying:
            start[_HASH] = ~len(self.strings)
            self.strings.append(text)
        return text

    def thing_at(self, address: int) -> Any:
        if not address:
            return None
        start = cython.cast(Address, address)
        if shape_in(start[0]) == 0:
            return self.string(start)
        extra = start[0] >> EXTRA_SHIFT
        if not self.is_copying and (start[0] & STATIC or 0 < extra <= self.origins):
            return self.things[extra - 1]
        shape = self.plan.shapes[shape_in(start[0])]
        shape.find()
        if self.is_copying and 0 < extra <= self.origins and not shape.mirror.is_copied(shape.cls):
            return self.things[extra - 1]
        if self.is_copying or shape.mirror.is_value:
            state = self.state(shape, start, True)
            thing = (
                shape.mirror.build(shape.cls, shape.kind, state)
                if shape.mirror.is_value
                else shape.mirror.make(shape.cls, shape.kind)
            )
            if self.is_copying:
                shape.mirror.write(thing, state)
                return thing
            self.writes.append((2, shape.mirror.write, thing, state))
        else:
            thing = {} if shape.cls is dict else [] if shape.cls is list else shape.mirror.make(shape.cls, shape.kind)
            self.pending.add(address)
        self.remember(thing, start)
        return thing

    def remember(self, thing: Any, start: Any) -> int:
        """The run is over, so the header can say where the object is."""
        self.things.append(thing)
        self.shapes.add(shape_in(start[0]))
        start[0] = cython.cast(Word, len(self.things)) << EXTRA_SHIFT | shape_in(start[0]) << SHAPE_SHIFT | STATIC | 1
        return 0

    def fill(self, start: Any) -> int:
        shape, thing = self.plan.shapes[shape_in(start[0])], self.things[(start[0] >> EXTRA_SHIFT) - 1]
        is_new = start[0] & STATIC
        if is_new and shape.cls is list:
            self.items(shape, start, thing)
        elif is_new and shape.mirror is _PLAIN and not shape.has_stamps:
            for field in shape.fields:
                if field.is_written and not field.is_own:
                    PyObject_GenericSetAttr(thing, field.name, self.read(field.type, start + field.offset))
        elif shape.mirror is _PLAIN:
            self.writes.append((1, None, thing, self.state(shape, start, is_new)))
        elif not (is_new and shape.cls is dict and self.entries(shape, start, thing) is thing):
            mirror = shape.mirror
            turn = (
                0
                if mirror is FIELDS
                else 3
                if isinstance(mirror, Environment)
                else 2
                if isinstance(mirror, Mapping) or mirror.is_value
                else 1
            )
            self.writes.append((turn, mirror.write, thing, self.state(shape, start, is_new)))
        return 0

    def state(self, shape: Any, start: Any, is_new: bool) -> dict[str, Any]:
        state, later = {}, []
        returned = () if shape.mirror is None else shape.mirror.returned
        for field in shape.fields:
            if not field.type.atoms or not (
                field.name in returned if field.is_own else field.is_written or self.is_copying
            ):
                continue
            if field.name == "$items":
                state[field.name] = self.items(shape, start, [])
            elif field.name == "$base":
                state[field.name] = self.bytes_at(start[field.offset]) if field.type.size else None
            elif field.name == "$owner" and field.type.size and start[field.offset]:
                owner = cython.cast(Address, start[field.offset])  # its items may have moved since, in a fork
                state["$start"] = self.word(self.plan.shapes[shape_in(owner[0])], owner, "$offset")
                state[field.name] = self.thing_at(start[field.offset])
            elif field.name == "$entries":
                state[field.name] = self.entries(shape, start, None)
            elif not field.may_be_unset:
                state[field.name] = self.read(field.type, start + field.offset)
            elif stamp := start[field.offset + field.type.size]:
                later.append((stamp, field.name, self.read(field.type, start + field.offset)))
        if state.get("$lost", False) is None:
            raise Misfit("a set of numbers is kept, whose order depends on how Python made it")
        for _, name, value in sorted(later, key=operator.itemgetter(0)) if later else ():
            state[name] = value
        return state

    def word(self, shape: Any, start: Any, name: str) -> int:
        field = shape.named[name]
        return start[field.offset]

    def items(self, shape: Any, start: Any, found: list[Any]) -> list[Any]:
        buffer = cython.cast(Address, self.word(shape, start, "$items"))
        shape_of_items, first = self.plan.shapes[shape_in(buffer[0])], self.word(shape, start, "$start")
        field = shape_of_items.fields[0]
        for place in range(first, first + self.word(shape, start, "$size")):
            found.append(self.read(field.type, buffer + 1 + place * shape_of_items.size))
        return found

    def entries(self, shape: Any, start: Any, into: dict[Any, Any] | None) -> Any:
        """As pairs; or put `into` a dict, which is returned unless a key might need its fields for its hash."""
        buffer = cython.cast(Address, self.word(shape, start, "$entries"))
        shape_of_items, used = self.plan.shapes[shape_in(buffer[0])], self.word(shape, start, "$used")
        field, pairs = shape_of_items.fields[0], [] if into is None else None
        if used:
            entry = field.type.atoms[0]
            flag, key, value = entry.items
        for place in range(used):
            words = buffer + 1 + place * shape_of_items.size
            if flag.size and not words[0]:
                continue
            found = self.read(key, words + flag.size)
            if into is None:
                pairs.append((found, self.read(value, words + flag.size + key.size)))
            elif type(found) is str or type(found) is int:
                into[found] = self.read(value, words + flag.size + key.size)
            else:
                return None
        return pairs if into is None else into


def _write_globals(holder: Any, state: dict[str, Any]) -> None:
    for name, value in state.items():
        holder.__setitem__(name, value) if type(holder) is dict else setattr(holder, name, value)


def _close(generator: Any, state: None) -> None:
    generator.close()
