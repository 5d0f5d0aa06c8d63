"""NumPy's strings, which are what a choice among strings gives. Each holds a plain one."""

from typing import Any

import numpy as np

from sim.compiled.runtime.primitives import blank, stands_for, trap
from sim.compiled.runtime.strings import String


def as_text(plain: Any) -> Any:
    made = blank(np.str_)
    made._text = plain if not plain.endswith("\0") else trap("NumPy would cut a string short")
    return made


def as_formatted(text: Any, specification: str, result: str) -> Any:
    """Python gives the very object back if its format changes nothing."""
    return text if specification and result == text else result


@stands_for(np.str_)
class Text:
    __eq__, __ne__, __lt__, __le__ = String.__eq__, String.__ne__, String.__lt__, String.__le__
    __gt__, __ge__, _hash = String.__gt__, String.__ge__, String._hash

    def __radd__(self: Any, other: Any) -> Any:
        return other + str.__str__(self) if isinstance(other, str) else NotImplemented

    def __bool__(self: Any) -> bool:
        return len(self) > 0

    def __str__(self: Any) -> Any:
        return str.__str__(self)

    def __repr__(self: Any) -> str:
        return f"np.str_({str.__str__(self)!r})" if NAMES_ITS_TYPE else repr(str.__str__(self))

    item = __str__


NAMES_ITS_TYPE = repr(np.str_("")) != "''"
