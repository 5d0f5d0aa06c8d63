"""`time`, and the calendar."""

import math
import time
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import apart, is_mentioned, pure, python, runs_in_python, stands_for, trap
from sim.compiled.runtime.strings import of_integer

DAY, FIRST_DAY_OF_1970 = 86_400, 719_162  # in seconds; and counted from the first day of the year 1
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
    year, month, day = date_of(seconds // DAY)
    text, is_field = "", False
    for letter in template:
        if not is_field:
            text, is_field = (text, True) if letter == "%" else (text + letter, False)
            continue
        if letter in "HIMS":
            hour = seconds // 3600 % 24 if letter == "H" else (seconds // 3600 - 1) % 12 + 1
            text += two_digits(seconds // 60 % 60 if letter == "M" else seconds % 60 if letter == "S" else hour)
        elif letter in "Ymd" and year > 999:
            text += two_digits(year if letter == "Y" else month if letter == "m" else day)
        elif letter in "aAp" and not is_mentioned("setlocale"):
            name = "AM" if seconds % DAY < DAY // 2 else "PM"
            text += name if letter == "p" else WEEK[seconds // DAY % 7][: 3 if letter == "a" else 9]
        else:
            return None
        is_field = False
    return None if is_field else text


runs_in_python(lambda: 0.0, time.time, time.perf_counter, time.monotonic, time.process_time)
