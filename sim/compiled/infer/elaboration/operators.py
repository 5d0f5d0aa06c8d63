"""Operators, truth and identity."""

from __future__ import annotations

import enum
import functools
import sys
import types
from typing import Any

from sim.compiled.bridge.mirrors import MOST_ITEMS
from sim.compiled.bridge.origins import Author, author_of, derives, original
from sim.compiled.infer.elaboration.builder import Obstacle, literal_in
from sim.compiled.infer.elaboration.construction import Construction
from sim.compiled.ir import steps
from sim.compiled.ir import types as t
from sim.compiled.ir.operators import ARITHMETIC, MIRRORED, function_for
from sim.compiled.ir.typed import Value
from sim.compiled.ir.types import BOOL, FLOAT, INT, STR, Constant, Number, Shape, Tuple, is_fixed

_FUNCTIONS = types.MethodType, types.BuiltinFunctionType
_PLAIN = INT.alone, FLOAT.alone
_BITWISE = "and", "or", "xor", "lshift", "rshift"


def is_number(atom: Any) -> bool:
    if isinstance(atom, Constant) and isinstance(atom.value, enum.Enum):
        is_changed = any(author_of(base) and not _NUMERIC.isdisjoint(vars(base)) for base in atom.cls.__mro__)
        return isinstance(atom.value, int) and not isinstance(atom.value, enum.Flag) and not is_changed
    return isinstance(atom, Number) or atom.cls in (int, float, bool)


_NUMERIC = {f"__{name}__" for name in (*ARITHMETIC, *MIRRORED, "bool", "hash", "index", "int", "float")}


def is_numpys(atom: Any) -> bool:
    return isinstance(atom, Number) and atom not in (INT, FLOAT)


class Operators(Construction):
    def plain(self, value: Value) -> Value:
        def plain_one(one: Value) -> Value:
            atom = one.type.atoms[0]
            if one.type is BOOL or is_numpys(atom):
                return self.primitive("same", (FLOAT if issubclass(atom.cls, float) else INT).alone, one)
            return self.constant(int(atom.value)) if is_number(atom) and atom.cls not in (int, float) else one

        def group(atom: Any) -> Any:
            return bool if atom.cls is bool else is_number(atom) and atom.cls not in (int, float) and atom

        return value if t.widened(value.type) in _PLAIN else self.each(value, plain_one, group)

    def as_float(self, number: Value, *, exactly: bool = False) -> Value:
        known = literal_in(number)
        if number.type.atom.cls is float:
            return number
        if known is not NotImplemented and (not exactly or abs(known) <= 2**53):
            return self.constant(float(known))
        return self.runtime("numbers.exactly", number) if exactly else self.primitive("to_float", FLOAT.alone, number)

    def numpy_number(self, name: str) -> t.Type:
        return t.numpy_number(getattr(sys.modules["numpy"], name)).alone

    # Binary operators

    def binary(self, name: str, left: Value, right: Value) -> Value:
        base = name if name in ARITHMETIC or name in MIRRORED else name[1:]
        if left.type in _PLAIN and right.type in _PLAIN:
            return self._of_plain_numbers(base, left, right)
        atoms = (*left.type.atoms, *right.type.atoms)
        if all(map(is_number, atoms)):
            if len(atoms) > 3 and self.source.build is None and not self.source.is_unchecked:
                return self.outlined(base, lambda inner, *both: inner.binary(base, *both), left, right)
        elif base in ("eq", "ne") and all(map(self._is_equal_only_to_itself, atoms)):
            is_same = self.identical(left, right)
            return is_same if base == "eq" else self.negated(is_same)
        return self.each(left, lambda one: self.each(right, lambda other: self._binary(name, base, one, other)))

    def _is_equal_only_to_itself(self, atom: Any) -> bool:
        if (
            isinstance(atom, Tuple | Number)
            or atom.wide in (INT, FLOAT, STR)
            or issubclass(atom.cls, int | str | float)
        ):
            return False
        return atom is t.NONE or not (self.own_member(atom.cls, "__eq__") or self.own_member(atom.cls, "__ne__"))

    def _binary(self, name: str, base: str, left: Value, right: Value) -> Value:
        first, second = left.type.atom, right.type.atom
        if is_number(first) and is_number(second):
            return self._of_numbers(base, left, right)
        if base in MIRRORED:
            left, right = self._as_text(left), self._as_text(right)
            first, second = left.type.atom, right.type.atom
            if first.cls is second.cls is str and isinstance(first, Constant) and isinstance(second, Constant):
                return self.constant(function_for(base)(first.value, second.value))
        if base == "or" and all(isinstance(literal_in(side), type | types.UnionType) for side in (left, right)):
            return self.constant(first.value | second.value)
        if base in ("eq", "ne") and first.cls.__module__ == "numpy.dtypes" and isinstance(second, Constant):
            return self.constant(bool(function_for(base)(first.value, second.value)))
        if base in ("eq", "ne") and all(isinstance(getattr(a, "kind", 0), t.Method) for a in (first, second)):
            (function, receiver), (other, its_receiver) = self.parts(left), self.parts(right)
            is_same = self.branch(
                self.identical(function, other),
                lambda: self.identical(receiver, its_receiver),
                lambda: self.constant(False),
            )
            return is_same if base == "eq" else self.negated(is_same)
        if base == "mod" and first.cls is str:
            return self.percent(left, right)
        if base == "add" and first.cls is second.cls is tuple and is_fixed(first) and is_fixed(second):
            is_short = len(first.items) + len(second.items) <= MOST_ITEMS  # or one that grows has types without end
            return (
                self.pack([*self.parts(left), *self.parts(right)]) if is_short else self.special(left, "__add__", right)
            )
        attempts = [(left, f"__{base}__", right), (right, f"__{MIRRORED.get(base) or 'r' + base}__", left)]
        if first.cls is second.cls and base not in MIRRORED:
            attempts.pop()
        elif first.cls is not second.cls and issubclass(second.cls, first.cls):
            is_changed = getattr(second.cls, attempts[1][1], None) is not getattr(first.cls, attempts[1][1], None)
            attempts = attempts[::-1] if base in MIRRORED or is_changed else attempts
        return self._attempt([(left, f"__{name}__", right)] * (name != base) + attempts, base, left, right)

    def _as_text(self, value: Value) -> Value:
        """A member of an enumeration of strings compares as its string."""
        member = literal_in(value)
        is_text = isinstance(member, enum.Enum) and isinstance(member, str) and type(member).__eq__ is str.__eq__
        return self.constant(str.__str__(member)) if is_text else value

    def _attempt(self, attempts: list[tuple[Value, str, Value]], base: str, left: Value, right: Value) -> Value:
        if not attempts:
            if base not in ("eq", "ne"):
                self.trap(f"{left.type.atom.cls.__name__} and {right.type.atom.cls.__name__} have no operator {base}")
            is_same = self.identical(left, right) if left.type.atom.cls is right.type.atom.cls else self.constant(False)
            return is_same if base == "eq" else self.negated(is_same)
        (owner, name, other), *rest = attempts
        atom = owner.type.atom
        is_left_to_other = other.type.atom.cls.__name__ == "ndarray" or (
            base == "mul" and other.type.atom.cls in (list, tuple, str)
        )
        if is_numpys(atom) and not is_left_to_other:
            if other.type.atom.cls in (str, type(None)) and base in ("eq", "ne"):
                return self.constant(base == "ne")
            raise Obstacle(f"compiled code cannot combine one of NumPy's numbers with a {other.type.atom.cls.__name__}")
        member = (
            None if is_number(atom) or atom is t.NONE or atom.cls in _FUNCTIONS else self.own_member(atom.cls, name)
        )
        if (
            member is None
            and name == "__ne__"
            and not is_number(atom)
            and (equal := self.own_member(atom.cls, "__eq__"))
        ):
            result = self.each(self.call_special(equal, owner, other), self._opposite, _is_not_implemented)
        elif member is None:
            return self._attempt(rest, base, left, right)
        else:
            result = self.call_special(member, owner, other)
        return self.each(
            result,
            lambda one: self._attempt(rest, base, left, right) if _is_not_implemented(one.type.atoms[0]) else one,
            _is_not_implemented,
        )

    def _opposite(self, result: Value) -> Value:
        return result if _is_not_implemented(result.type.atoms[0]) else self.negated(self.truth(result))

    def _of_numbers(self, name: str, left: Value, right: Value) -> Value:
        first, second = left.type.atom, right.type.atom
        if (
            isinstance(first, Constant)
            and isinstance(second, Constant)
            and not (name in ("pow", "lshift") and abs(second.value) > 64)
        ):
            try:
                result = function_for(name)(first.value, second.value)
            except (ArithmeticError, TypeError, ValueError):
                pass
            else:
                if type(result) in (int, float, bool):
                    return self.constant(result)
        are_truths = all(atom.cls.__name__ == "bool" for atom in (first, second))
        left, right = self.plain(left), self.plain(right)
        if not (is_numpys(first) or is_numpys(second)):
            return self._of_plain_numbers(name, left, right)
        if name in MIRRORED:
            return self.primitive(
                "same", self.numpy_number("bool_"), self.convert(self._of_plain_numbers(name, left, right), BOOL)
            )
        name = {"add": "or", "mul": "and"}.get(name, name) if are_truths else name
        if are_truths and name not in ("and", "or", "xor"):
            raise Obstacle("compiled code does no arithmetic on two of NumPy's truth values")
        result = self.widened(self.runtime("numbers.with_numpy", self.constant(function_for(name)), left, right))
        is_float = name == "truediv" or float in (left.type.atom.cls, right.type.atom.cls)
        result = self.convert(result, (FLOAT if is_float else INT).alone)
        return self.primitive(
            "same", self.numpy_number("float64" if is_float else "bool_" if are_truths else "int64"), result
        )

    def _of_plain_numbers(self, name: str, left: Value, right: Value) -> Value:
        is_whole = left.type.atom.cls is right.type.atom.cls is int
        if name in MIRRORED:
            operands = (
                (left, right) if is_whole else (self.as_float(left, exactly=True), self.as_float(right, exactly=True))
            )
            return self.primitive(name if is_whole else "f" + name, BOOL, *operands)
        if name == "matmul" or (name in _BITWISE and not is_whole):
            self.trap(f"floats have no operator {name}")
        if name in ("add", "sub", "mul") and not is_whole:
            return self.primitive("f" + name, FLOAT.alone, self.as_float(left), self.as_float(right))
        if name in ("add", "sub", "mul"):
            return self.primitive(name + "_checked" * (not self.source.is_unchecked), INT.alone, left, right)
        if name in ("and", "or", "xor") or (name in _BITWISE and self.source.is_unchecked):
            return self.primitive({"lshift": "shl", "rshift": "ashr"}.get(name, name), INT.alone, left, right)
        if name == "truediv" and literal_in(right) not in (NotImplemented, 0):
            return self.primitive(
                "fdiv", FLOAT.alone, self.as_float(left, exactly=is_whole), self.as_float(right, exactly=True)
            )
        return self.runtime(f"numbers.{name}", left, right)

    def unary(self, name: str, value: Value) -> Value:
        def unary_one(one: Value) -> Value:
            atom = one.type.atom
            if not is_number(atom):
                return self.special(one, f"__{name}__")
            if isinstance(atom, Constant) and not (name == "invert" and atom.cls is float):
                return self.constant(function_for(name)(int(atom.value) if atom.cls is not float else atom.value))
            if atom.cls.__name__ == "bool" and name == "invert":
                return self._of_numbers("xor", one, self.constant(True))
            if atom.cls.__name__ == "bool" or (name == "invert" and issubclass(atom.cls, float)):
                raise Obstacle(f"compiled code has no operator {name} for a {atom.cls.__name__}")
            number = self.plain(one)
            if name == "neg" and number.type.atom is FLOAT:
                number = self.primitive("fneg", FLOAT.alone, number)
            elif name != "pos":
                number = self._of_plain_numbers("sub", self.constant(0 if name == "neg" else -1), number)
            return self.primitive("same", one.type, number)

        return self.each(value, unary_one)

    def special(self, owner: Value, name: str, *arguments: Value) -> Value:
        member = self.member(owner.type.atom.cls, name)
        if member is None or literal_in(member) is None:
            self.trap(f"a {owner.type.atom.cls.__name__} has no {name}")
        return self.call_special(member, owner, *arguments)

    # Truth and identity

    def truth(self, value: Value) -> Value:
        if value.type is BOOL or value.type.atom in BOOL.atoms:
            return value

        def truth_one(one: Value) -> Value:
            atom = one.type.atoms[0]
            if one.type is BOOL:
                return one
            if self._is_always_true(atom):
                return self.constant(True)
            if isinstance(atom, Number):
                return self._of_plain_numbers("ne", self.plain(one), self.constant(0))
            if self.has_known_length(atom) and not self.is_users(self.member(atom.cls, "__bool__")):
                return self.constant(bool(atom.items))
            if isinstance(atom, Constant) and not self.is_users(self.member(atom.cls, "__bool__")):
                return self.constant(bool(atom.value))
            if self.member(atom.cls, "__bool__") and atom.cls is not range:
                result = self.special(one, "__bool__")
                return self.each(
                    result,
                    lambda r: r if r.type.atoms[0].cls is bool else self.trap("__bool__ gives no bool"),
                    _class_of,
                )
            return self.truth(self.special(one, "__len__"))

        return self.each(
            value, truth_one, lambda atom: bool if atom.cls is bool else self._is_always_true(atom) or atom
        )

    def has_known_length(self, atom: Any) -> bool:
        is_counted = isinstance(atom, Tuple) and (is_fixed(atom) or isinstance(atom.kind, t.Keywords))
        return is_counted and not self.is_users(self.member(atom.cls, "__len__"))

    def _is_always_true(self, atom: Any) -> bool:
        if isinstance(atom, Number | Constant):
            return False
        return not (self.member(atom.cls, "__bool__") or self.member(atom.cls, "__len__"))

    def identical(self, left: Value, right: Value) -> Value:
        if isinstance(left.type.atom, Constant) and not isinstance(right.type.atom, Constant):
            left, right = right, left
        wanted = right.type.atom
        if isinstance(wanted, Constant) and isinstance(wanted.value, type):
            return self.tested(left, lambda atom: original(getattr(atom, "value", None)) is original(wanted.value))
        if isinstance(wanted, Constant) and wanted.wide is wanted:
            return self.each(left, lambda one: self.constant(one.type.atom is wanted), lambda atom: atom is wanted)
        if all(value.type.is_reference and STR not in value.type.atoms for value in (left, right)):
            signal, atoms = self.program.signal, (*left.type.atoms, *right.type.atoms)
            may_be = signal in atoms or len(set(atoms)) < len(atoms)
            return self.primitive("is", BOOL, left, right) if may_be else self.constant(False)

        def group(atom: Any) -> Any:
            return (isinstance(atom, Shape) and atom is not STR) or atom

        return self.each(left, lambda one: self.each(right, functools.partial(self._identical, one), group), group)

    def _identical(self, left: Value, right: Value) -> Value:
        first, second = left.type.atoms[0], right.type.atoms[0]
        if all(isinstance(atom, Shape) and atom is not STR for atom in (first, second)):
            return self.identical(left, right)
        if steps.Output in (first.cls, second.cls):
            raise Obstacle("compiled code cannot compare sys.stdout")
        if first.cls is not second.cls or (isinstance(first, Constant) and first.wide is first):
            return self.constant(first is second)
        if first.cls is types.FunctionType:
            is_alike = isinstance(first, Tuple) and isinstance(second, Tuple) and first.kind == second.kind
            serials = [self.parts(one)[-1] for one in (left, right) if is_alike]
            return self.primitive("eq", BOOL, *serials) if is_alike else self.constant(False)
        if self.source.author == Author.RUNTIME:
            return self.constant(False)
        if isinstance(first, Tuple) and not isinstance(first.kind, type):
            raise Obstacle("compiled code cannot tell whether two methods are one object; use ==")
        return self.runtime("sequences.are_one", left, right)

    def is_instance(self, value: Value, classes: Value) -> Value:
        def against(one: Value) -> Value:
            wanted = self.classes_in(one)
            test = functools.cache(lambda atom: derives(self.class_of(atom), wanted))
            return self.each(value, lambda narrow: self.constant(test(narrow.type.atoms[0])), test)

        return self.each(classes, against)

    def class_of(self, atom: Any) -> Any:
        if atom.cls is not steps.View or self.source.author == Author.RUNTIME:
            return atom.cls
        if atom.items[1].atom is None:
            raise Obstacle("compiled code cannot tell a dict's keys, values and items apart here")
        return type(steps.View({}, atom.items[1].atom.value).in_python())

    def classes_in(self, value: Value) -> Any:
        def classes(type_: t.Type) -> Any:
            atom = type_.atom
            if is_fixed(atom):
                return tuple(map(classes, atom.items))
            if not isinstance(atom, Constant) or not (isinstance(atom.value, type) or atom.cls is type(int | str)):
                raise Obstacle("the classes that are tested for must be known before the run")
            if author_of(atom.cls) or getattr(atom.value, "_is_protocol", False):
                raise Obstacle(f"{atom.value.__name__} has a test for instances of its own")
            return atom.value

        return classes(value.type)

    # Items

    def subscript(self, name: str, owner: Value, *arguments: Value) -> Value:
        def of_one(one: Value) -> Value:
            one = self.as_dict(one) if name == "getitem" else one
            atom, known = one.type.atom, literal_in(one)
            if isinstance(atom, Shape) and atom.is_buffer and atom is not STR:
                index, field = self.widened(self.convert_to_int(arguments[0])), self.program.field(atom, t.ITEM)
                return (
                    self.load(one, field, index) if name == "getitem" else self.store(one, field, arguments[1], index)
                )
            if isinstance(known, enum.EnumType) and name == "getitem":
                members = [self.pack([self.constant(key), member]) for key, member in self.members_of(known).items()]
                return self.runtime("iteration.member_with", self.pack(members), arguments[0])
            if isinstance(known, type) or (isinstance(atom, Tuple) and isinstance(atom.kind, t.Keywords)):
                raise Obstacle(f"compiled code cannot look inside this {atom.cls.__name__}")
            if name != "getitem" or self.is_users(self.member(atom.cls, "__getitem__")):
                return self.special(one, f"__{name}__", *arguments)
            if is_fixed(atom):
                return self.each(self.plain(arguments[0]), lambda index: self._of_fixed(one, index))
            if slicer := self.member(atom.cls, "$slice"):
                return self.each(
                    arguments[0],
                    lambda index: (
                        self.call(slicer, [one, index])
                        if index.type.atoms[0].cls is slice
                        else self.special(one, "__getitem__", index)
                    ),
                    lambda index: index.cls is slice,
                )
            return self.special(one, "__getitem__", *arguments)

        if name == "contains":
            return self.truth(self.each(owner, lambda one: self._contains(self.as_dict(one), arguments[0])))
        return self.each(owner, of_one)

    def members_of(self, cls: Any) -> dict[str, Value]:
        return {name: self.known(member, cls, "attribute", name) for name, member in cls.__members__.items()}

    def convert_to_int(self, value: Value) -> Value:
        return self.each(
            self.plain(value), lambda one: one if one.type.atom.cls is int else self.trap("an integer is needed")
        )

    def _contains(self, owner: Value, item: Value) -> Value:
        atom = owner.type.atom
        if atom.cls is enum.EnumType:
            return self.each(
                item,
                lambda one: (
                    self.constant(literal_in(one) in atom.value)
                    if isinstance(literal_in(one), enum.Enum)
                    else self.trap("a value is looked for in an enumeration")
                ),
            )
        if (isinstance(atom, Constant) and not issubclass(atom.cls, str | None)) or isinstance(
            getattr(atom, "kind", 0), t.Keywords
        ):
            raise Obstacle(f"compiled code cannot look inside this {atom.cls.__name__}")
        if self.member(atom.cls, "__contains__"):
            return self.special(owner, "__contains__", item)
        return self.runtime("iteration.comes_in", owner, item)

    def _of_fixed(self, owner: Value, index: Value) -> Value:
        parts, known = self.parts(owner), literal_in(index)
        if index.type.atom.cls is slice:
            bounds = [literal_in(bound) for bound in self.parts(index)]
            if NotImplemented in bounds:
                return self.call(self.member(tuple, "__getitem__"), [owner, index])  # type: ignore[arg-type]
            return self.pack(parts[slice(*bounds)])
        if index.type.atom.cls is not int:
            self.trap("a tuple's index is not an integer")
        if known is not NotImplemented:
            return parts[known] if -len(parts) <= known < len(parts) else self.runtime("sequences.out_of_range")
        if self.source.author != Author.RUNTIME:
            index = self.runtime("sequences.from_the_start", index, self.constant(len(parts)))

        def from_place(place: int) -> Value:
            if place == len(parts):
                return self.runtime("sequences.out_of_range")
            is_here = self.primitive("eq", BOOL, index, self.constant(place))
            return self.branch(is_here, lambda: parts[place], lambda: from_place(place + 1))

        return from_place(0)

    def cursor(self, source: Value) -> Value:
        def cursor_one(one: Value) -> Value:
            one = self.as_dict(one)
            atom, known = one.type.atom, literal_in(one)
            if isinstance(known, enum.EnumType):
                return self.pack([member for key, member in self.members_of(known).items() if known[key].name == key])
            if self.is_users(self.member(atom.cls, "__iter__")):
                if self.is_users(self.member(atom.cls, "__next__")):
                    return self.runtime("iteration.by_next", self.special(one, "__iter__"))
                return self.cursor(self.special(one, "__iter__"))
            if isinstance(atom, Shape) and atom.cls.__name__ == "generator" and atom.kind is None:
                raise Obstacle("a generator has already begun to run in Python")
            if member := self.member(atom.cls, "$cursor"):
                return self.call(member, [one])
            if hasattr(atom.cls, "__iter__") or hasattr(atom.cls, "__getitem__"):
                raise Obstacle(f"compiled code cannot go over a {atom.cls.__name__}")
            return self.trap(f"a {atom.cls.__name__} is not iterable")

        return self.each(source, cursor_one)


def _is_not_implemented(atom: Any) -> bool:
    return isinstance(atom, Constant) and atom.value is NotImplemented


def _class_of(atom: Any) -> Any:
    return atom.cls
