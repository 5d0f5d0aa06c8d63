"""`uuid`."""

import uuid
from typing import Any

from sim.compiled.runtime.primitives import blank, pure, python, stands_for


@stands_for(uuid.uuid4)
@pure
def _uuid4() -> Any:
    made = blank(uuid.UUID)
    made._digits = python(_random_digits, "")
    return made


def _random_digits() -> str:
    return uuid.uuid4().hex


@stands_for(uuid.UUID)
class Identifier:
    hex = property(lambda self: self._digits)

    def _hash(self: Any) -> int:
        return self._digits._hash()

    def __eq__(self: Any, other: Any) -> Any:
        return self._digits == other._digits if isinstance(other, uuid.UUID) else NotImplemented

    def __lt__(self: Any, other: Any) -> Any:
        return self._digits < other._digits if isinstance(other, uuid.UUID) else NotImplemented

    @pure
    def __str__(self: Any) -> str:
        digits = self._digits
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    def __repr__(self) -> str:
        return f"UUID('{self}')"
