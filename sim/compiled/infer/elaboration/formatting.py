"""Values as text. Formats are read while compiling, and what only makes a string is dropped if nothing uses that."""

from __future__ import annotations

import enum
import functools
import re
import string
from collections.abc import Callable
from typing import Any

from sim.compiled.infer.elaboration.builder import Obstacle, literal_in
from sim.compiled.infer.elaboration.calls import INTRINSICS, UNNAMED, Keywords
from sim.compiled.infer.elaboration.operators import Operators, is_numpys
from sim.compiled.infer.standins import runtime
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Value
from sim.compiled.ir.types import FLOAT, INT, STR, Constant, Number, is_fixed

_SPECIFICATION = re.compile(r"(?:(.)?([<>=^]))?([-+ ]?)(0?)(\d*)(,?)(?:\.(\d\d?))?([dfegs%]?)", re.DOTALL)
_PERCENT = re.compile(r"%(-?)([+ ]?)(0?)(\d*)(?:\.(\d+))?([srdifeg%])")
_SAMPLES = {int: 1, float: 1.0, str: ""}


class Formatting(Operators):
    def pure(self, name: str, *arguments: Any) -> Value:
        result = self.runtime(f"strings.{name}", *(a if isinstance(a, Value) else self.constant(a) for a in arguments))
        result.is_pure = True
        return result

    def joined(self, parts: list[Value]) -> Value:
        merged: list[Value] = []
        for part in parts:
            part = self.characters(part) if len(parts) > 1 and any(map(_is_numpys_text, part.type.atoms)) else part
            if merged and type(literal_in(part)) is type(literal_in(merged[-1])) is str:
                part = self.constant(literal_in(merged.pop()) + literal_in(part))
            merged += [part] if literal_in(part) != "" else []
        if len(merged) < 2:
            return merged[0] if merged else self.constant("")
        self.pieces[result := self.pure("joined", *merged)] = merged
        return result

    def text_of(self, value: Value, convert: Callable[[Any], str]) -> Value:
        """`convert` is `str` or `repr`."""

        def text_one(one: Value) -> Value:
            atom = (one := self.as_dict(one)).type.atom
            if atom.cls is str:
                return one if convert is str else self.pure("quoted", one)
            if atom in (INT, FLOAT) or (is_numpys(atom) and convert is str and atom.cls.__name__ != "bool"):
                return self.pure("of_float" if issubclass(atom.cls, float) else "of_integer", self.plain(one))
            if isinstance(atom, Number):
                return self.call_python(convert, self.constant(""), [one], {})
            member = self.own_member(atom.cls, "__str__") if convert is str else None
            member = member or self.own_member(atom.cls, "__repr__")
            if isinstance(atom, Constant) and not self.is_users(member):
                is_plain = isinstance(atom.value, int | float | bytes | type | enum.Enum | None)
                return self.constant(convert(atom.value)) if is_plain else self.pure("addressed")
            if is_fixed(atom) and not self.is_users(member):
                return self._tuple_text(one)
            if member is None or literal_in(member) is runtime("strings").addressed:
                return self.pure("addressed")
            return self._checked(self.call_special(member, one))

        return self.each(value, text_one)

    def characters(self, text: Value) -> Value:
        """`str.__str__(text)`: the plain string in one of a subclass."""

        def plain_one(one: Value) -> Value:
            if isinstance(member := literal_in(one), enum.Enum) and isinstance(member, str):
                return self.constant(str.__str__(member))
            if _is_numpys_text(one.type.atom):
                return self.get(one, "$text")
            if (cls := one.type.atom.cls) is not str and issubclass(cls, str):
                raise Obstacle(f"compiled code cannot use a {cls.__name__}, which is derived from str")
            return self._checked(one)

        return self.each(text, plain_one)

    def _checked(self, text: Value) -> Value:
        return self.each(text, lambda one: one if one.type.atom.cls is str else self.trap("a text is not a string"))

    def _tuple_text(self, value: Value) -> Value:
        cls, parts = value.type.atom.cls, self.parts(value)
        names = [f"{name}=" for name in cls._fields] if cls is not tuple else [""] * len(parts)
        pieces = [self.constant("(" if cls is tuple else f"{cls.__name__}(")]
        for place, (name, part) in enumerate(zip(names, parts, strict=True)):
            pieces += [self.constant(", " * bool(place) + name), self.text_of(part, repr)]
        return self.joined([*pieces, self.constant(",)" if cls is tuple and len(parts) == 1 else ")")])

    def formatted(self, value: Value, conversion: str, specification: Value) -> Value:
        if conversion:
            value = self.text_of(value, str if conversion == "s" else repr)
            value = self.call_python(_escaped, self.constant(""), [value], {}) if conversion == "a" else value
        return self.each(value, lambda one: self._formatted(one, specification))

    def _formatted(self, value: Value, specification: Value) -> Value:
        if _is_numpys_text(value.type.atom):
            result = self._formatted(self.characters(value), specification)
            if literal_in(specification) == "":
                return result
            return self.runtime("numpy.texts.as_formatted", value, specification, result)
        atom, text = value.type.atom, literal_in(specification)
        member = self.own_member(atom.cls, "__format__")
        if member and (self.is_users(member) or atom.cls.__name__ == "datetime"):
            return self._checked(self.call_special(member, value, specification))
        if (
            isinstance(atom, Constant)
            and isinstance(atom.value, enum.Enum)
            and self.is_users(self.member(atom.cls, "__str__"))
        ):
            if atom.cls.__format__ is not enum.Enum.__format__:
                raise Obstacle(f"compiled code cannot format a {atom.cls.__name__}; use str(...)")
            return self._formatted(self.widened(self.text_of(value, str)), specification)
        if isinstance(atom, Constant) and text is not NotImplemented and (text or member):
            try:
                return self.constant(format(atom.value, text))
            except (TypeError, ValueError):
                self.trap("a format does not suit its value")
        if text == "" and (member is None or isinstance(atom, Number) or atom is STR or atom.cls.__name__ == "ndarray"):
            return self.text_of(value, str)
        if member is None:
            return self.branch(
                self.truth(specification),
                lambda: self.trap("a format does not suit its value"),
                lambda: self.text_of(value, str),
            )
        is_simple = (isinstance(atom, Number) and atom.cls.__name__ != "bool") or atom is STR
        if is_simple and text is not NotImplemented:
            try:
                format(_SAMPLES[(plain := self.plain(value)).type.atom.cls], text)
            except ValueError:
                self.trap("a format does not suit its value")
            if (match := _SPECIFICATION.fullmatch(text)) and (found := self._by_parts(plain, *match.groups(""))):
                return found
        result = self.call_python(format, self.constant(""), [value, specification], {})
        result.is_pure = is_simple and text is not NotImplemented and not text.endswith("c")
        return result

    def _by_parts(
        self, value: Value, fill: str, alignment: str, sign: str, zero: str, width: str, *rest: str
    ) -> Value | None:
        comma, places, style = rest
        is_text = value.type.atom is STR
        if (places and style in ("", "s")) or (zero and is_text) or (comma and (zero or fill == "0")):
            return None
        if style in ("", "s", "d"):
            text = value if is_text else self.text_of(value, str)
        else:
            number, precision = self.as_float(value), int(places or 6)
            if style == "%":
                number = self.primitive("fmul", FLOAT.alone, number, self.constant(100.0))
            text = (
                self.pure("fixed", number, precision)
                if style in "f%"
                else self.pure("of_float", number, ord(style), precision, 0)
            )
            text = self.joined([text, self.constant("%" * (style == "%"))])
        text = self.pure("grouped", text) if comma else text
        text = self.pure("signed", text, sign) if sign in ("+", " ") else text
        alignment = alignment or ("<" if is_text else "=" if zero else ">")
        return self.pure("padded", text, int(width), alignment, fill or zero or " ") if width else text

    def percent(self, template: Value, values: Value) -> Value:
        """`template % values`."""
        return self._as_usual(template, lambda known: self._percent(known, values))

    def _as_usual(self, template: Value, fill: Callable[[Value], Value]) -> Value:
        """One that is kept in a global is read while compiling too, as it was then."""
        usual = template.name == "load" and self.program.observation.templates.get(template.detail.name)
        if not usual or template.type.atom is not STR:
            return fill(template)
        known = self.constant(usual)
        return self.each(
            self.operate("eq", template, known), lambda same: fill(known if literal_in(same) else template)
        )

    def _percent(self, template: Value, values: Value) -> Value:
        text, atom = literal_in(template), values.type.atom
        pieces = _PERCENT.split(text) if text is not NotImplemented else ["%"]
        is_spread = not is_fixed(atom) and (issubclass(atom.cls, tuple) or hasattr(atom.cls, "keys"))
        if is_spread or any("%" in piece for piece in pieces[::7]):
            return self.call_python(str.__mod__, self.constant(""), [template, values], {})
        pending, parts = self.parts(values) if is_fixed(atom) else [values], [self.constant(pieces[0])]
        for place in range(1, len(pieces), 7):
            left, sign, zero, width, places, style, after = pieces[place : place + 7]
            if (
                (style == "%" and any(pieces[place : place + 5]))
                or (places and style in "di")
                or (not pending and style != "%")
            ):
                return self.call_python(str.__mod__, self.constant(""), [template, values], {})
            side, precision = "<" if left else ">", f".{places}" if places else ""
            if style == "%":
                parts.append(self.constant("%"))
            elif style in "sr":
                parts.append(
                    self.formatted(
                        pending.pop(0), style, self.constant(side + width + precision if width or places else "")
                    )
                )
            else:
                number = self.runtime("numbers.whole_part" if style in "di" else "numbers.real", pending.pop(0))
                specification = (
                    f"{'<' if left else ''}{sign}{'' if left else zero}{width}{precision}{style.replace('i', 'd')}"
                )
                parts.append(self.formatted(number, "", self.constant(specification)))
            parts.append(self.constant(after))
        if pending and not (
            len(parts) == 1 and not is_fixed(atom) and hasattr(atom.cls, "__getitem__") and atom.cls is not str
        ):
            self.trap("a format has too many values")
        return self.joined(parts)

    def braces(self, template: Value, arguments: list[Value], keywords: Keywords) -> Value:
        """`template.format(...)`."""
        return self._as_usual(template, lambda known: self._braces(known, arguments, keywords))

    def _braces(self, template: Value, arguments: list[Value], keywords: Keywords) -> Value:
        try:
            fields = list(string.Formatter().parse(literal_in(template)))
        except (TypeError, ValueError):
            fields = [("", "?", "", None)]
        names = [name for _, name, _, _ in fields if name is not None]
        given = {str(place): value for place, value in enumerate(arguments)} | keywords
        paths = [name.split(".")[1:] for name in names]
        names = [name.split(".")[0] for name in names]
        keys = [str(names[:place].count("")) if name == "" else name for place, name in enumerate(names)]
        if UNNAMED in keywords and literal_in(template) is not NotImplemented:
            wanted = [key for key in dict.fromkeys(keys) if key.isidentifier()]
            given.update(zip(wanted, self.by_name(keywords, wanted, lambda _: None)[0], strict=True))
        is_mixed = "" in names and any(map(str.isdigit, names))
        if (
            is_mixed
            or not given.keys() >= {*keys}
            or not all(step.isidentifier() for path in paths for step in path)
            or any("{" in (spec or "") or (how or "s") not in "sra" for _, _, spec, how in fields)
        ):
            return self.call_python(str.format, self.constant(""), [template, *arguments], keywords)
        parts = []
        for text, name, specification, conversion in fields:
            parts += [self.constant(text)] * bool(text)
            if name is not None:
                value = functools.reduce(self.attribute, paths.pop(0), given[keys.pop(0)])
                parts.append(self.formatted(value, conversion or "", self.constant(specification)))
        return self.joined(parts)

    def print(self, *values: Value, sep: Any = None, end: Any = None, file: Any = None, flush: Any = None) -> Value:
        def write(text: Value) -> Value:
            return self.runtime("library.files.write_to", file, text) if file else self.runtime("strings.write", text)

        def or_else(given: Value | None, usual: str) -> Value:
            def text(one: Value) -> Value:
                if issubclass(one.type.atom.cls, str):
                    return self.text_of(one, str)
                return self.constant(usual) if one.type.atom is t.NONE else self.trap("a text is not a string")

            return self.each(given, text) if given else self.constant(usual)

        between, last = or_else(sep, " "), or_else(end, "\n")
        for place, value in enumerate(values):
            if place:
                write(between)
            write(self.text_of(value, str))
        write(last)
        if file and flush:
            self.runtime("library.files.flush", file, flush)
        return self.constant(None)


INTRINSICS[id(str.__str__)] = Formatting.characters


def _is_numpys_text(atom: Any) -> bool:
    return (atom.cls.__module__, atom.cls.__name__) == ("numpy", "str_")


def _escaped(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()
