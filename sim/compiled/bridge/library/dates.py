"""A `datetime` with no time zone, or a `timedelta`, as a number of `$microseconds`."""

import sys
from typing import Any

from sim.compiled.bridge.mirrors import Mirror, State


class Time(Mirror):
    is_open, is_value, is_shared, returned = False, True, True, ("$microseconds",)

    def read(self, thing: Any) -> Any:
        span = sys.modules["datetime"].timedelta
        return {} if self.kind_of(thing) else {"$microseconds": (thing - _zero(type(thing))) // span.resolution}

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        return _zero(cls) + sys.modules["datetime"].timedelta(0, 0, state["$microseconds"])

    def write(self, thing: Any, state: State) -> None:
        """It is whole once it is built."""

    def kind_of(self, thing: Any) -> Any:
        """None if it is plain."""
        is_unusual = type(thing).__module__ != "datetime" or getattr(thing, "tzinfo", None) or getattr(thing, "fold", 0)
        return "unusual" if is_unusual else None


def _zero(cls: Any) -> Any:
    return cls.min if hasattr(cls, "year") else cls()


MIRRORS = dict.fromkeys(("datetime.datetime", "datetime.timedelta"), Time())
