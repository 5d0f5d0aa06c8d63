"""`datetime` and `timedelta`, each as a `_count` of microseconds."""

import operator
from datetime import datetime, timedelta
from typing import Any

from sim.compiled.ir.operators import MIRRORED
from sim.compiled.runtime.library.times import DAY, date_of, in_digits, two_digits
from sim.compiled.runtime.primitives import (
    blank,
    kind_of,
    often,
    pure,
    python,
    refuse,
    runs_in_python,
    stands_for,
    trap,
)

SECOND = 1_000_000
UNITS = 1, 1000, SECOND, 60 * SECOND, 3600 * SECOND, DAY * SECOND, 7 * DAY * SECOND
LAST = (datetime.max - datetime.min) // timedelta.resolution


@often
def _made(cls: Any, count: int) -> Any:
    made = blank(cls)
    made._microseconds = count if cls is timedelta or 0 <= count <= LAST else trap("a date is out of range")
    return made


@often
def _count(thing: Any) -> int:
    if kind_of(thing) is not None:
        refuse("compiled code has no time zones, and no classes derived from those of datetime")
    return thing._microseconds


@stands_for(timedelta)
def _timedelta(
    days: Any = 0,
    seconds: Any = 0,
    microseconds: Any = 0,
    milliseconds: Any = 0,
    minutes: Any = 0,
    hours: Any = 0,
    weeks: Any = 0,
) -> Any:
    count, rest = _summed((microseconds, milliseconds, seconds, minutes, hours, days, weeks), UNITS, 0, 0.0)
    odd = count & 1  # a half goes to the even count
    return _made(timedelta, count + round(rest) if abs(rest) % 1 != 0.5 else count + 2 * round((rest + odd) / 2) - odd)


@often
def _summed(amounts: Any, units: Any, count: int, rest: float) -> Any:
    """Whole microseconds, and the fractions that are left, in Python's order."""
    if len(amounts) == 0:
        return count, rest
    amount = amounts[0]
    if not isinstance(amount, (int, float)):
        return trap("a timedelta is given something that is no int or float")
    count += int(amount) * units[0]
    if isinstance(amount, float):
        part = (float(amount) - int(amount)) * units[0]
        count, rest = count + int(part), rest + (part - int(part))
    return _summed(amounts[1:], units[1:], count, rest)


class Counted:
    def _hash(self) -> int:
        return _count(self)

    def __repr__(self) -> str:
        return python(repr, "", self)


def _comparing(name: str) -> None:
    relation = getattr(operator, name)
    setattr(
        Counted,
        f"__{name}__",
        lambda self, other: relation(_count(self), _count(other)) if type(other) is type(self) else NotImplemented,
    )


for _name in MIRRORED:
    _comparing(_name)


@stands_for(timedelta)
class Span(Counted):
    days = property(lambda self: _count(self) // (DAY * SECOND))
    seconds = property(lambda self: _count(self) // SECOND % DAY)
    microseconds = property(lambda self: _count(self) % SECOND)

    def total_seconds(self) -> float:
        return _count(self) / SECOND

    def __bool__(self) -> bool:
        return _count(self) != 0

    def __add__(self, other: Any) -> Any:
        return _made(timedelta, _count(self) + _count(other)) if isinstance(other, timedelta) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return _made(timedelta, _count(self) - _count(other)) if isinstance(other, timedelta) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        return _made(timedelta, _count(self) * other) if type(other) is int else python(operator.mul, self, self, other)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        return (
            _count(self) / _count(other)
            if isinstance(other, timedelta)
            else python(operator.truediv, self, self, other)
        )

    @pure
    def __str__(self: Any) -> str:
        days, seconds, fraction = self.days, self.seconds, f".{self.microseconds:06d}" if self.microseconds else ""
        clock = f"{seconds // 3600}:{two_digits(seconds // 60 % 60)}:{two_digits(seconds % 60)}{fraction}"
        return f"{days} day{'' if abs(days) == 1 else 's'}, {clock}" if days else clock


@stands_for(datetime)
def _datetime(*given: Any, **named: Any) -> Any:
    return python(datetime, _made(datetime, 0), *given, **named)


@stands_for(vars(datetime)["now"])
def _now() -> Any:
    return python(_by_the_clock, _made(datetime, 0))


def _by_python(moment: datetime, template: str) -> str:
    return moment.strftime(template)


def _by_the_clock() -> datetime:
    return datetime.now()


@stands_for(datetime)
class Moment(Counted):
    year = property(lambda self: date_of(self.toordinal() - 1)[0])
    month = property(lambda self: date_of(self.toordinal() - 1)[1])
    day = property(lambda self: date_of(self.toordinal() - 1)[2])
    hour = property(lambda self: _count(self) // (3600 * SECOND) % 24)
    minute = property(lambda self: _count(self) // (60 * SECOND) % 60)
    second = property(lambda self: _count(self) // SECOND % 60)
    microsecond = property(lambda self: _count(self) % SECOND)

    def toordinal(self) -> int:
        return _count(self) // (DAY * SECOND) + 1

    def weekday(self) -> int:
        return (self.toordinal() - 1) % 7

    def isoweekday(self) -> int:
        return self.weekday() + 1

    def __add__(self, other: Any) -> Any:
        return _made(datetime, _count(self) + _count(other)) if isinstance(other, timedelta) else NotImplemented

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, datetime):
            return _made(timedelta, _count(self) - _count(other))
        return _made(datetime, _count(self) - _count(other)) if isinstance(other, timedelta) else NotImplemented

    @pure
    def strftime(self, format: Any) -> str:
        text = in_digits(str.__str__(format), _count(self) // SECOND)
        return python(_by_python, "", self, format) if text is None else text

    @pure
    def __format__(self: Any, specification: str) -> str:
        return self.strftime(specification) if specification else str(self)

    @pure
    def __str__(self: Any) -> str:
        fraction = f".{self.microsecond:06d}" if self.microsecond else ""
        return self.strftime("%Y-%m-%d %H:%M:%S") + fraction if self.year > 999 else python(str, "", self)


runs_in_python(lambda: "", datetime.isoformat, datetime.ctime)
runs_in_python(lambda: 0.0, datetime.timestamp)
runs_in_python(lambda: _made(datetime, 0), datetime.replace)
