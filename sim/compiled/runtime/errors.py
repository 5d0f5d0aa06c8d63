"""Exceptions."""

import sys
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import refuse, stands_for, trap


@stands_for(BaseException)
class Error:
    def __init__(self, *arguments: Any) -> None:
        self.args = arguments

    def _copy(self: Any) -> Any:
        copy = type(self)(*self.args)
        copy.__cause__ = self
        return copy

    def __str__(self) -> str:
        return "" if len(self.args) == 0 else str(self.args[0]) if len(self.args) == 1 else str(self.args)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self.args[0]!r})" if len(self.args) == 1 else f"{type(self).__name__}{self.args!r}"
        )


@stands_for(KeyError)
class MissingKey:
    def __str__(self: Any) -> str:
        return repr(self.args[0]) if len(self.args) == 1 else Error.__str__(self)


@stands_for(OSError)
class Failure:
    def __init__(self: Any, *arguments: Any) -> None:
        if len(arguments) > 1:
            refuse("compiled code cannot give an OSError a number; give it only a message")
        self.args = arguments

    __str__ = Error.__str__


@stands_for(steps.Untold)
class Untold:
    def _read(self, *others: Any) -> Any:
        return trap("an error's message is read, which only Python can give")

    __repr__ = __eq__ = __ne__ = __len__ = __contains__ = __getitem__ = __add__ = _cursor = _hash = _read


@stands_for(sys.exit)
def _exit(status: Any = None) -> None:
    trap("the program exits")
