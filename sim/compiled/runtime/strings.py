"""Strings, numbers as text, and what is printed."""

import operator
from typing import Any

from sim.compiled.bridge import output
from sim.compiled.ir.layouts import CHARACTERS, FLUSH, HASH, LENGTH, OUTPUT, OUTPUT_BYTES, OUTPUT_SIZE, TEXT, TOP, WORD
from sim.compiled.runtime.numbers import a_number, is_clear, power_of_ten
from sim.compiled.runtime.primitives import (
    another,
    apart,
    c_call,
    machine,
    often,
    per_site,
    python,
    runs_in_python,
    stands_for,
    trap,
)
from sim.compiled.runtime.sequences import Sequence, places_of, whole

IS_UNCHECKED = True
ADDS_POINT = 2  # a flag of PyOS_double_to_string
ZERO, MINUS, PLUS, POINT, SHORTEST = b"0-+.r"


@often
def _address(text: str) -> int:
    return machine("address", int, str.__str__(text))


@often
def _word(text: str, place: int) -> int:
    return machine("peek64", int, _address(text) + WORD * (1 + place))


@often
def _set_word(text: str, place: int, word: int) -> None:
    machine("poke64", None, _address(text) + WORD * (1 + place), word)


@often
def _first_byte(text: str) -> int:
    return _address(text) + WORD * (1 + TEXT)


@apart
def _blank(length: int, characters: int) -> str:
    text = another("", TEXT + (length + WORD - 1 >> 3))
    _set_word(text, LENGTH, length)
    _set_word(text, CHARACTERS, characters)
    return text


@often
def byte_at(text: str, place: int) -> int:
    return machine("peek8", int, _first_byte(text) + place)


@often
def _copy(text: str, address: int) -> int:
    machine("copy", None, address, _first_byte(text), _word(text, LENGTH))
    return address + _word(text, LENGTH)


@apart
def _from_bytes(address: int, length: int) -> str:
    text = _blank(length, length)
    machine("copy", None, _first_byte(text), address, length)
    return text


@often
def _is_ascii(text: str) -> bool:
    return _word(text, LENGTH) == _word(text, CHARACTERS)


@apart
def _order(one: str, other: str) -> int:
    """UTF-8 sorts as the characters do."""
    for place in range(min(_word(one, LENGTH), _word(other, LENGTH))):
        if difference := byte_at(one, place) - byte_at(other, place):
            return difference
    return _word(one, LENGTH) - _word(other, LENGTH)


def _is_at(text: str, part: str, place: int) -> bool:
    if not 0 <= place <= _word(text, LENGTH) - _word(part, LENGTH):
        return False
    for offset in range(_word(part, LENGTH)):
        if byte_at(text, place + offset) != byte_at(part, offset):
            return False
    return True


def are_equal(one: str, other: str) -> bool:
    if _address(one) == _address(other):
        return True
    length, place = _word(one, LENGTH), TEXT
    if length != _word(other, LENGTH):
        return False
    while length > 0 and _word(one, place) == _word(other, place):
        length, place = length - WORD, place + 1
    return length <= 0


@stands_for(str)
class String:
    _cursor, _has_item, _item, __reversed__ = (
        Sequence._cursor,
        Sequence._has_item,
        Sequence._item,
        Sequence.__reversed__,
    )

    @often
    def __len__(self: Any) -> int:
        return _word(self, CHARACTERS)

    _length = __len__

    def __eq__(self: Any, other: Any) -> Any:
        return are_equal(self, other) if isinstance(other, str) else NotImplemented

    def __ne__(self: Any, other: Any) -> Any:
        return not are_equal(self, other) if isinstance(other, str) else NotImplemented

    def __lt__(self: Any, other: Any) -> Any:
        return _order(self, other) < 0 if isinstance(other, str) else NotImplemented

    def __le__(self: Any, other: Any) -> Any:
        return _order(self, other) <= 0 if isinstance(other, str) else NotImplemented

    def __gt__(self: Any, other: Any) -> Any:
        return _order(self, other) > 0 if isinstance(other, str) else NotImplemented

    def __ge__(self: Any, other: Any) -> Any:
        return _order(self, other) >= 0 if isinstance(other, str) else NotImplemented

    def _hash(self: Any) -> int:
        if not _word(self, HASH):
            total = 0
            for place in range(_word(self, LENGTH) + WORD - 1 >> 3):
                total = (total ^ total >> 29 ^ _word(self, TEXT + place)) * 0x1E3779B97F4A7C15
            _set_word(self, HASH, machine("lshr", int, total, 2) | 1)
        return _word(self, HASH)

    def __add__(self: Any, other: Any) -> Any:
        return joined(self, other) if isinstance(other, str) else NotImplemented

    @apart
    def __mul__(self: Any, times: Any) -> str:
        count = max(whole(times), 0)
        text = (
            _blank(count * _word(self, LENGTH), count * len(self)) if count < 1 << 30 else trap("a string is too long")
        )
        for number in range(count):
            _copy(self, _first_byte(text) + number * _word(self, LENGTH))
        return text

    __rmul__ = __mul__

    def _at(self: Any, place: int) -> str:
        return (
            _from_bytes(_first_byte(self) + place, 1) if _is_ascii(self) else python(operator.getitem, "", self, place)
        )

    def __getitem__(self: Any, index: Any) -> str:
        place = whole(index) + (len(self) if index < 0 else 0)
        if not 0 <= place < len(self):
            raise IndexError("string index out of range")
        return self._at(place)

    def _slice(self: Any, part: slice) -> str:
        places = places_of(part, len(self))
        if places.step == 1 and _is_ascii(self):
            return _from_bytes(_first_byte(self) + places.start, len(places))
        return python(operator.getitem, "", self, part)

    def __contains__(self: Any, part: Any) -> bool:
        if not isinstance(part, str):
            return trap("something else is looked for in a string")
        for place in range(_word(self, LENGTH) + 1):
            if _is_at(self, part, place):
                return True
        return False

    def startswith(self: Any, prefix: Any) -> bool:
        return (
            _is_at(self, prefix, 0) if isinstance(prefix, str) else any(self.startswith(each + "") for each in prefix)
        )

    def endswith(self: Any, suffix: Any) -> bool:
        if isinstance(suffix, str):
            return _is_at(self, suffix, _word(self, LENGTH) - _word(suffix, LENGTH))
        return any(self.endswith(each + "") for each in suffix)

    def upper(self: Any) -> str:
        return _recased(self, 97) if _is_ascii(self) else python(_by_python, "", self, "upper")

    def lower(self: Any) -> str:
        return _recased(self, 65) if _is_ascii(self) else python(_by_python, "", self, "lower")

    def ljust(self: Any, width: Any, fill: Any = " ", /) -> str:
        return padded(str.__str__(self), whole(width), "<", _one_character(fill))

    def rjust(self: Any, width: Any, fill: Any = " ", /) -> str:
        return padded(str.__str__(self), whole(width), ">", _one_character(fill))

    def zfill(self: Any, width: Any, /) -> str:
        return padded(str.__str__(self), whole(width), ">" if self.startswith(" ") else "=", "0")

    @per_site
    def split(self: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        if sep is None or not sep or maxsplit >= 0 or not _is_ascii(self):
            return [part for part in python(_by_python, [""], self, "split", sep, maxsplit)]
        parts, start, place = [], 0, 0
        while place < len(self):
            if _is_at(self, sep, place):
                parts.append(_part(self, start, place))
                start = place = place + len(sep)
            else:
                place += 1
        parts.append(_part(self, start, len(self)))
        return parts

    @per_site
    def join(self: Any, source: Any) -> str:
        return _joined_by(
            self, [part if isinstance(part, str) else trap("what is joined is no string") for part in source]
        )


@apart
def _recased(text: str, first: int) -> str:
    """With the 26 letters from that byte on in the other case."""
    result = _part(text, 0, len(text))
    for address in range(_first_byte(result), _first_byte(result) + len(text)):
        if first <= (byte := machine("peek8", int, address)) < first + 26:
            machine("poke8", None, address, byte ^ 32)
    return result


def _by_python(text: str, method: str, *arguments: Any) -> Any:
    return getattr(text, method)(*arguments)


def _one_character(fill: Any) -> str:
    return str.__str__(fill) if len(fill) == 1 else trap("a fill is not one character")


@apart
def _joined_by(separator: str, parts: Any) -> str:
    gaps = max(len(parts) - 1, 0)
    length, characters = gaps * _word(separator, LENGTH), gaps * len(separator)
    for part in parts:
        length, characters = length + _word(part, LENGTH), characters + len(part)
    text = _blank(length, characters)
    address = _first_byte(text)
    for place, part in enumerate(parts):
        address = _copy(part, _copy(separator, address) if place else address)
    return text


@apart
def joined(*parts: str) -> str:
    text = _blank(_total(parts, LENGTH), _total(parts, CHARACTERS))
    _copy_all(parts, _first_byte(text))
    return text


def _total(parts: Any, word: int) -> int:
    return 0 if len(parts) == 0 else _word(parts[0], word) + _total(parts[1:], word)


def _copy_all(parts: Any, address: int) -> None:
    if len(parts):
        _copy_all(parts[1:], _copy(parts[0], address))


@apart
def _decimal(magnitude: int, is_negative: bool, places: int) -> str:
    """With a point before the last `places` digits, if there are any."""
    digits, rest = 1, magnitude
    while rest := machine("udiv", int, rest, 10):
        digits += 1
    length = max(digits, places + 1) + (1 if places else 0) + (1 if is_negative else 0)
    text = _blank(length, length)
    for place in range(length):
        byte = POINT
        if place != places or not places:
            byte, magnitude = ZERO + machine("urem", int, magnitude, 10), machine("udiv", int, magnitude, 10)
        machine("poke8", None, _first_byte(text) + length - 1 - place, byte)
    if is_negative:
        machine("poke8", None, _first_byte(text), MINUS)
    return text


def of_integer(number: int) -> str:
    return _decimal(-number if number < 0 else number, number < 0, 0)


@apart
def of_float(number: float, style: int = SHORTEST, precision: int = 0, flags: int = ADDS_POINT) -> str:
    """`style` is the byte of a letter: e, f, g or r."""
    address = c_call("PyOS_double_to_string", int, number, style, precision, flags, 0)
    text = _from_bytes(address, c_call("strlen", int, address))
    c_call("PyMem_Free", None, address)
    return text


@apart
def fixed(number: float, places: int) -> str:
    if places < 16:
        scaled = abs(number) * power_of_ten(places)
        nearest = machine("rint", float, scaled)
        if scaled < 1e15 and is_clear(scaled, nearest):
            return _decimal(machine("truncate", int, nearest), machine("bits", int, number) < 0, places)
    return of_float(number, 102, places, 0)


@apart
def signed(text: str, sign: str) -> str:
    return text if byte_at(text, 0) == MINUS else sign + text


@apart
def grouped(text: str) -> str:
    """With commas between the thousands of its first run of digits."""
    first = end = 1 if byte_at(text, 0) == MINUS else 0
    while end < len(text) and ZERO <= byte_at(text, end) <= ZERO + 9:
        end += 1
    while (end := end - 3) > first:
        text = joined(_part(text, 0, end), ",", _part(text, end, len(text)))
    return text


@often
def _part(text: str, start: int, stop: int) -> str:
    """Of one that is ASCII."""
    return _from_bytes(_first_byte(text) + start, stop - start)


@apart
def padded(text: str, width: int, alignment: str, fill: str) -> str:
    gap = width - len(text)
    if gap <= 0:
        return text
    if alignment == "=" and (text.startswith("-") or text.startswith("+") or text.startswith(" ")):
        return joined(text._at(0), fill * gap, text[1:])
    before = 0 if alignment == "<" else gap >> 1 if alignment == "^" else gap
    return joined(fill * before, text, fill * (gap - before))


@apart
def quoted(text: str) -> str:
    for place in range(_word(text, LENGTH)):
        byte = byte_at(text, place)
        if not 32 <= byte < 127 or byte == 39 or byte == 92:
            return python(repr, "", text)
    return joined("'", text, "'")


@per_site
def addressed(thing: Any = None) -> str:
    """Such a text may be made, as long as nothing uses it."""
    return (
        trap("an object is shown by its address; give it a __repr__") if machine("register", int, TOP) else _blank(0, 0)
    )


@apart
def write(text: str) -> None:
    length = _word(text, LENGTH)
    if machine("register", int, OUTPUT_SIZE) + length > OUTPUT_BYTES:
        machine("serve", None, FLUSH)
        if length > OUTPUT_BYTES:
            python(output.write, None, text)
            return
    used = machine("register", int, OUTPUT_SIZE)
    _copy(text, machine("register", int, OUTPUT) + used)
    machine("set_register", None, OUTPUT_SIZE, used + length)


_TO_TEXT = "title capitalize casefold swapcase strip lstrip rstrip replace center"
_TESTS = "isdigit isalpha isalnum isupper islower isspace isnumeric isdecimal"
runs_in_python(
    lambda: "", *map(vars(str).get, f"{_TO_TEXT} removeprefix removesuffix format __mod__".split()), chr, hex, bin
)
runs_in_python(lambda: a_number() == 0, *map(vars(str).get, _TESTS.split()))
runs_in_python(lambda: 0, str.find, str.rfind, str.index, str.count)
runs_in_python(lambda: [""], str.rsplit, str.splitlines)
runs_in_python(lambda: ("", "", ""), str.partition, str.rpartition)
