"""Copy Python's objects into the heap. Each value is checked against its planned type, so any that fits can be run."""

import hashlib
import types
from typing import Any

import cython
from cython.cimports.cpython.object import PyTypeObject
from cython.cimports.libc.string import memcpy

from sim.compiled.bridge.event_mirrors import Signal
from sim.compiled.bridge.mirrors import FIELDS, FUNCTION, PLAIN, Items, Misfit, method_parts, mirror_of
from sim.compiled.bridge.suspended import Suspended
from sim.compiled.ir.layouts import CHARACTERS, GLOBALS, LENGTH, OBJECT_TAG, STRING_SHAPE, TEXT, WHOLE

_ABSENT, _PLAIN = cython.declare(object, object()), cython.declare(object, PLAIN)
_FIELDS = cython.declare(object, FIELDS)


class Packer:
    """`hints` has the shapes of objects, by their identities, where those are known. `things` become the origins.

    `owners` are those that have `regions`. Those that are `marked` are ours, and can be rewound to their marks.
    """

    def __init__(self, heap: Any, plan: Any, hints: dict[int, int]) -> None:
        self.heap, self.plan, self.hints = heap, plan, hints
        self.addresses, self.pending, self.things, self.owners, self.marked = {}, [], [], [], []
        self.regions, self.foreign = Regions(), Addresses()

    def pack_all(self, env: Any) -> None:
        start = self.heap.registers + cython.cast(Word, GLOBALS)
        for holder in self.plan.holders:
            shape = cython.cast(Shape, holder)
            shape.find()
            if isinstance(shape.kind, type):
                self.fill_class(start, shape)
            elif type(shape.kind) is dict or shape.kind is None:
                self.fill(start, shape, {"$env": env} if shape.kind is None else shape.kind)
            else:
                self.fill(start, shape, FUNCTION.read(shape.kind))
        self.finish()
        self.is_copying = True

    def fill_class(self, start: Any, shape: Any) -> int:
        """Most hold only functions, which need no second look while CPython's tag for the class stays the same."""
        version = cython.cast(cython.pointer(PyTypeObject), shape.kind).tp_version_tag
        if shape.size or not version or version != shape.version:
            self.fill(start, shape, dict(vars(shape.kind)))
            shape.version = version
        return 0

    def shapes(self) -> list[Any]:
        """Of the origins."""
        origins = self.heap.origins
        return [
            self.plan.shapes[shape_in(cython.cast(Address, origins.items[place])[0])] for place in range(origins.size)
        ]

    def keep(self, thing: Any) -> None:
        self.owners.append(thing)
        for address, size in mirror_of(type(thing)).regions(thing):
            self.regions.add(address, size)
        if self.on_keeping is not None:
            self.on_keeping(thing)

    def rewind(self, contents: bytes, origins: int, owners: int, marks: list[Any]) -> None:
        self.regions.restore(contents)
        for place in range(len(marks)):
            self.marked[place][0]._rewind(marks[place])
        del self.things[origins:], self.owners[owners:]

    def fingerprint(self) -> bytes:
        """Of what has just been packed, wherever that and its arrays lie."""
        return hashlib.blake2b(self.heap.layout(self.foreign) + self.regions.contents()).digest()

    def pack_result(self, value: Any, type_: Any, address: int) -> None:
        self.addresses = {}
        self.pack(value, type_, cython.cast(Address, cython.cast(Word, address)))
        self.finish()

    def finish(self) -> int:
        while self.pending:
            address, shape, thing = self.pending.pop()
            start = cython.cast(Address, cython.cast(Word, address))
            if not shape.is_buffer:
                if shape.fields:
                    self.fill(start, shape, self.state_of(thing, shape))
                continue
            field = shape.fields[0]
            for item in thing:
                self.pack(item, field.type, start + 1)
                start += shape.size
        return 0

    def state_of(self, thing: Any, shape: Any) -> dict[str, Any]:
        state = thing.__dict__ if shape.mirror is _PLAIN or shape.mirror is _FIELDS else shape.mirror.read(thing)
        return state if type(state) is dict else dict(state)

    def kind_of(self, thing: Any, shape: Any) -> Any:
        """As its mirror would say, which is slow to ask."""
        if shape.cls is list or shape.cls is dict or shape.mirror is _FIELDS:
            return None
        return thing.__dict__.get("_compiled_kind") if shape.mirror is _PLAIN else shape.mirror.kind_of(thing)

    def fill(self, start: Any, shape: Any, state: Any) -> int:
        for field in shape.fields:
            value = state.get(field.name, _ABSENT)
            if value is not _ABSENT:
                try:
                    self.pack(value, field.type, start + field.offset)
                except (Misfit, OverflowError) as misfit:
                    raise Misfit(f"{field.name.lstrip('$.=')}: {misfit}") from None
                if field.is_foreign and not self.is_copying:
                    self.foreign.add(cython.cast(Word, start + field.offset))
                if field.may_be_unset:
                    start[field.offset + field.type.size] = 1
            elif not field.may_be_unset and (not field.is_own or field.name[1] in ".="):
                raise Misfit(f"a {shape.name} has no {field.name}")
            elif field.name == WHOLE and not shape.named.keys() >= state.keys():
                raise Misfit(f"a {shape.name} has an attribute that was not expected")
        return 0

    def pack(self, value: Any, type_: Any, words: Any) -> int:
        for atom in type_.atoms:
            if type_.mode != TAGGED:
                if type_.mode == REFERENCE:
                    words[0] = 0
                if self.pack_atom(value, atom, words):
                    return 0
            elif self.pack_atom(value, atom, own):
                words[0], reference, other = atom.tag, cython.declare(Word, 1), 1 + type_.references
                for place in range(type_.size - 1):
                    words[1 + place] = 0
                for place in range(len(atom.words)):
                    if atom.words[place] == ord("r"):
                        words[reference] = own[place]
                        reference += 1
                    else:
                        words[other] = own[place]
                        other += 1
                return 0
        address = self.address_of(value, type_)
        if type_.mode == TAGGED:
            for place in range(type_.size):
                words[place] = 0
            words[0] = OBJECT_TAG
        words[type_.mode == TAGGED] = address
        return 0

    def pack_atom(self, value: Any, atom: Any, words: Any) -> bool:
        """Return whether it is of that atom. Objects are left for later."""
        if atom.sort == OBJECT or atom.sort == SIGNAL:
            return False
        if atom.sort == CONSTANT:
            return not atom.is_missing and value is atom.target()
        if atom.sort <= NUMPY:
            if type(value) is not atom.target():
                return False
            if isinstance(value, float):
                cython.cast(cython.p_double, words)[0] = value
            else:
                words[0] = value if atom.sort == INTEGER else int(value)
            return True
        items = self.items_of(value, atom)
        if items is None or len(items) != len(atom.items):
            return False
        for item, part in zip(atom.items, items):
            self.pack(part, item, words)
            words += item.size
        return True

    def items_of(self, value: Any, atom: Any) -> Any:
        if atom.sort == TUPLE:
            return value if isinstance(value, tuple) and type(value) is atom.target() else None
        if atom.sort == RANGE:
            return (value.start, value.stop, value.step) if type(value) is range else None
        if atom.sort == KEYWORDS:
            if not (
                isinstance(value, dict)
                and (type(value) is not dict or id(value) in self.hints)
                and tuple(value) == atom.detail
            ):
                return None
            self.cleanups += bool(value) and atom.detail[0][0] == "!"
            return list(value.values())
        if atom.sort == METHOD and callable(value) and (parts := method_parts(value)):
            return (
                parts
                if parts[0] is atom.target() or (atom.reference[1] == 0 and type(parts[0]) is types.FunctionType)
                else None
            )
        if atom.sort == CLOSURE and type(value) is types.FunctionType and value.__code__ is atom.target().code:
            if value.__globals__ is atom.target().namespace and self.hints.get(id(value)) == -1:
                state = FUNCTION.read(value)
                cells = [cell if id(cell) in self.hints else cell.cell_contents for cell in value.__closure__ or ()]
                return cells + [state["$=" + name] for name in atom.detail] + [-id(value)]
        return None

    def string(self, text: str) -> int:
        try:
            data = text.encode()
        except UnicodeError:
            raise Misfit("a string is not valid Unicode") from None
        size = cython.declare(Word, TEXT + (len(data) + 7) // 8)
        start = self.heap.allocate(1 + size)
        start[0], start[1 + LENGTH], start[1 + CHARACTERS] = size << EXTRA_SHIFT | 1, len(data), len(text)
        memcpy(start + 1 + cython.cast(Word, TEXT), cython.cast(cython.p_char, data), len(data))
        return cython.cast(Word, start)

    def address_of(self, thing: Any, type_: Any) -> int:
        if type(thing) is str and STRING_SHAPE in type_.shapes:
            return self.string(thing)
        numbers = type_.shapes
        if type(thing) is Signal:
            thing, numbers = vars(thing)["$event"], self.plan.event_shapes if type_.has_signal else ()
        known = self.addresses.get(id(thing)) if type(thing) is not Items else None
        if known is not None:
            if shape_in(cython.cast(Address, cython.cast(Word, known))[0]) not in numbers:
                raise Misfit(f"a {type(thing).__name__} is in two places that were compiled apart")
            return known
        shape = self.shape_for(thing, numbers)
        if type(thing) is types.GeneratorType and shape.is_changed and shape.node < 0:
            raise Misfit("a generator was not expected")
        is_origin = not shape.is_buffer and (not self.is_copying or shape.mirror.is_kept)
        extra = cython.declare(Word, len(thing) if shape.is_buffer else len(self.things) + 1 if is_origin else 0)
        start = self.heap.allocate(1 + shape.size * (extra if shape.is_buffer else 1))
        start[0] = extra << EXTRA_SHIFT | shape.number << SHAPE_SHIFT | 1
        if is_origin:
            self.addresses[id(thing)] = cython.cast(Word, start)
            self.things.append(thing)
            self.heap.origins.add(cython.cast(Word, start))
            if shape.has_regions and shape.mirror.is_kept_at_once(thing):
                self.keep(thing)
            elif shape.is_marked:
                self.marked.append((thing, thing._mark()))
        self.pending.append((cython.cast(Word, start), shape, thing))
        return cython.cast(Word, start)

    def shape_for(self, thing: Any, numbers: Any) -> Any:
        """Of those that would do, the one that it is known to have; or else one that was observed."""
        cls, hint = types.GeneratorType if type(thing) is Suspended else type(thing), self.hints.get(id(thing))
        found = None
        for number in (hint,) if hint in numbers else numbers:
            shape = self.plan.shapes[number]
            if shape.name == cls.__name__ and number != STRING_SHAPE:
                shape.find()
                is_of_any_kind = shape.is_buffer or (shape.is_event and number == hint)
                if shape.cls is cls and (is_of_any_kind or shape.kind == self.kind_of(thing, shape)):
                    found = shape if found is None or (shape.node >= 0 > found.node) else found
        if found is None:
            raise Misfit(f"a {cls.__name__} was not expected")
        return found
