"""Numbers and times, as they are written in cells."""

import contextlib
import datetime
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?", re.IGNORECASE)
NO_VALUE = ("", "-", "\N{EN DASH}", "—", "na", "n/a", "#n/a", "nan", "null", "none", "x")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_CLOCK = re.compile(
    r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(z|utc|[-+]\d\d(?::?\d\d)?)?", re.IGNORECASE
)
_DATE = re.compile(r"(\d{1,4})([-/.])(\d{1,2})\2(\d{4}|\d{1,2})(?:(?:,?\s+|T)(.+))?")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAMED = re.compile(
    rf"(?:(\d\d?)[- ])?({'|'.join(_MONTHS)})[a-z]*[-., ]+(?(1)|(\d\d?),? )(\d{{4}}|\d\d)\b", re.IGNORECASE
)
_ANY_DAY = datetime.datetime(2000, 1, 1)
_Item = TypeVar("_Item")


class BadCell(ValueError):
    """The cell at `place` is at fault. The message follows the name of its column."""

    def __init__(self, place: int, message: str) -> None:
        super().__init__(message)
        self.place = place


def numbers(cells: Sequence[Any], mark: str, gaps: bool = False) -> list[float]:
    """With `gaps`, infinity is a number too, and a cell with no value is NaN."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        found = list(map(float, cells)) if mark == "." else []
        if (
            found
            and (gaps or math.isfinite(sum(found)))
            and (not isinstance(cells[0], str) or "_" not in "".join(cells))
        ):
            return found
    return _each(cells, "a number", lambda cell: number(cell, mark, gaps))


def number(cell: Any, mark: str, gaps: bool = False) -> float:
    if gaps and str(cell).lower() in NO_VALUE:
        return math.nan
    text = str(cell).replace("∞", "inf") if isinstance(cell, str) else str(float(cell))
    whole, _, fraction = text.replace("−", "-").partition(mark if isinstance(cell, str) else ".")
    if re.fullmatch(r"[-+]?\d{1,3}([.,'\u2019\s]\d{3})+", whole):
        whole = re.sub(r"[.,'\u2019\s]", "", whole)
    if "." in whole or "_" in text:
        raise ValueError
    found = float(f"{whole}.{fraction}" if fraction else whole)
    if not (gaps or math.isfinite(found)):
        raise ValueError
    return found


def decimal_mark(cells: Iterable[Any], separator: str) -> str:
    """The first value that can be read only one way settles it for all."""
    doubtful = None
    for place, text in enumerate(cells):
        if isinstance(text, str) and ("." in text or "," in text):
            marks = [character for character in text if character in ".,"]
            if not _GROUPED.fullmatch(text):
                return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")
            if doubtful is None and (marks[0] == "," or separator == ";"):
                doubtful = place, text
    if doubtful:
        raise BadCell(
            doubtful[0],
            f"is {doubtful[1]!r}, whose mark could be a decimal point or separate thousands; write the numbers with "
            "no thousands separator, or with other than three decimals",
        )
    return "."


def is_clock(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text) or _NAMED.match(text) or re.match(r"\d{8}T\d", text))


def are_days(values: Sequence[float]) -> bool:
    """Whether these are whole seconds as parts of a day: of one day, or of the days since 1900 in our era."""
    low, high = min(values), max(values)
    if not (0 <= low < high < 1 or 30_000 < low < high < min(low + 366, 70_000)):
        return False
    return any(x != round(x, 4) for x in values) and all(abs(x * 86_400 - round(x * 86_400)) < 1e-3 for x in values)


def moments(texts: Sequence[str], meaning: Callable[[list[datetime.datetime]], _Item]) -> _Item:
    """The `meaning` of dates and times. If the day could be the month, both readings must give the same."""
    readings, faults = [], []
    for day_first in (True, False):
        try:
            readings.append(_moments(texts, day_first))
        except BadCell as fault:
            faults.append(fault)
        if all(text[:4].isdigit() for text in texts):
            break
    if not readings:
        raise max(faults, key=lambda fault: fault.place)
    first, *others = map(meaning, readings)
    if others and others != [first]:
        place = next(place for place, (one, other) in enumerate(zip(*readings, strict=True)) if one != other)
        raise BadCell(place, f"is {texts[place]!r}, in which the day could be the month; write it like 2024-01-31")
    return first


def clock_times(texts: Sequence[str]) -> list[float]:
    """Seconds after midnight, in the time zone of the earliest."""
    found = _each(texts, "a clock time, like those before it", lambda text: _at(_ANY_DAY, text))
    midnight = _ANY_DAY.replace(tzinfo=min(_zoned_alike(found, texts)).tzinfo)
    return [(moment - midnight).total_seconds() for moment in found]


def into_first_day(found: list[datetime.datetime]) -> list[float]:
    """Seconds that have passed since the earliest one's own midnight."""
    midnight = min(found).replace(hour=0, minute=0, second=0, microsecond=0)
    return [(moment - midnight).total_seconds() for moment in found]


def _moments(texts: Sequence[str], day_first: bool) -> list[datetime.datetime]:
    return _zoned_alike(
        _each(texts, "a date and time like 2024-01-31 08:30:00", lambda t: _moment(t, day_first)), texts
    )


def _moment(text: str, day_first: bool) -> datetime.datetime:
    try:
        return datetime.datetime.fromisoformat(text)
    except ValueError:
        if named := _NAMED.match(text):
            year, month = int(named[4]), _MONTHS.index(named[2].lower()) + 1
            text = f"{year + 2000 * (year < 100)}-{month}-{named[1] or named[3]}{text[named.end() :]}"
        if not (match := _DATE.fullmatch(text)):
            raise
    first, second, third = map(int, match.group(1, 3, 4))
    if len(match[1]) == 4:
        day = datetime.datetime(first, second, third)
    else:
        day = datetime.datetime(third + 2000 * (third < 100), *((second, first) if day_first else (first, second)))
    return _at(day, match[5]) if match[5] else day


def _at(day: datetime.datetime, text: str) -> datetime.datetime:
    match = _CLOCK.fullmatch(text)
    if not match or (match[4] and not 1 <= int(match[1]) <= 12):
        raise ValueError
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    passed = datetime.timedelta(hours=hour, minutes=int(match[2]), seconds=float((match[3] or "0").replace(",", ".")))
    if match[5]:
        day = day.replace(tzinfo=datetime.time.fromisoformat(f"00:00{'Z' if match[5].isalpha() else match[5]}").tzinfo)
    return day + passed


def _zoned_alike(found: list[datetime.datetime], texts: Sequence[str]) -> list[datetime.datetime]:
    for place, moment in enumerate(found):
        if (moment.tzinfo is None) != (found[0].tzinfo is None):
            raise BadCell(
                place, f"must have a time zone in every row or in none, but has {texts[0]!r} and {texts[place]!r}"
            )
    return found


def _each(cells: Sequence[Any], expected: str, parse: Callable[[Any], _Item]) -> list[_Item]:
    values: list[_Item] = []
    try:
        for cell in cells:
            values.append(parse(cell))
    except (ValueError, TypeError, OverflowError):
        raise BadCell(len(values), f"must be {expected}, not {cells[len(values)]!r}") from None
    return values
