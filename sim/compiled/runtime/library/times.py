"""`time`, and the calendar."""

import math
import time
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import apart, is_mentioned, pure, python, runs_in_python, stands_for, trap
from sim.compiled.runtime.strings import byte_at, of_integer

DAY, FIRST_DAY_OF_1970 = 86_400, 719_162  # in seconds; and counted from the first day of the year 1
PERCENT, HOUR, HOUR_OF_12, HALF, MINUTE, SECOND, YEAR, MONTH, DATE, WEEKDAY, SHORT_WEEKDAY = b"%HIpMSYmdAa"
WEEK = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"


@stands_for(time.gmtime)
def _gmtime(seconds: Any, /) -> Any:
    if not 0 <= seconds < 2e11:
        trap("a time is out of range")
    return steps.Moment(math.floor(seconds))


@stands_for(time.strftime)
@pure
def _strftime(template: Any, moment: Any, /) -> str:
    text = in_digits(str.__str__(template), moment.seconds + FIRST_DAY_OF_1970 * DAY)
    return python(_by_python, "", template, moment.seconds) if text is None else text


def _by_python(template: str, seconds: int) -> str:
    return time.strftime(template, time.gmtime(seconds))


def date_of(days: int) -> tuple[int, int, int]:
    """The year, month and day. Counting from March puts the leap day last."""
    era, day = divmod(days + 306, 146_097)
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    month = (5 * day + 2) // 153
    return 400 * era + year + (month > 9), (month + 2) % 12 + 1, day - (153 * month + 2) // 5 + 1


def two_digits(number: int) -> str:
    return of_integer(number) if number > 9 else "0" + of_integer(number)


@apart
def in_digits(template: str, seconds: int) -> Any:
    """The time so long after the year 1 began; or None if the template asks for anything unusual."""
    text, place = "", 0
    while place < len(template):
        start = place
        while place < len(template) and byte_at(template, place) != PERCENT:
            if byte_at(template, place) > 127:
                return None
            place += 1
        text = text + template[start:place] if place > start else text
        if place < len(template):
            if place + 1 == len(template) or (field := _field(byte_at(template, place + 1), seconds)) is None:
                return None
            text, place = text + field, place + 2
    return text


def _field(letter: int, seconds: int) -> Any:
    if letter == HOUR or letter == HOUR_OF_12:
        return two_digits(seconds // 3600 % 24 if letter == HOUR else (seconds // 3600 - 1) % 12 + 1)
    if letter == MINUTE or letter == SECOND:
        return two_digits((seconds // 60 if letter == MINUTE else seconds) % 60)
    if letter == YEAR or letter == MONTH or letter == DATE:
        year, month, day = date_of(seconds // DAY)
        return two_digits(year if letter == YEAR else month if letter == MONTH else day) if year > 999 else None
    if is_mentioned("setlocale"):
        return None
    if letter == WEEKDAY or letter == SHORT_WEEKDAY:
        return WEEK[seconds // DAY % 7][: 9 if letter == WEEKDAY else 3]
    return None if letter != HALF else "AM" if seconds % DAY < DAY // 2 else "PM"


runs_in_python(lambda: 0.0, time.time, time.perf_counter, time.monotonic, time.process_time)
