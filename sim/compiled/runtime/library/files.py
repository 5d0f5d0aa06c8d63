"""Writing text to `sys.stdout` and to files."""

import io
from typing import Any

from sim.compiled.ir import steps
from sim.compiled.runtime.primitives import kind_of, refuse, stands_for
from sim.compiled.runtime.strings import write


def write_to(file: Any, text: str) -> None:
    write(text) if file is None else file.write(text)


def flush(file: Any, is_wanted: Any) -> None:
    if is_wanted and file is not None:
        file.flush()


@stands_for(steps.Output)
class Output:
    def write(self, text: Any, /) -> int:
        write(str.__str__(text))
        return len(text)

    def writelines(self: Any, lines: Any, /) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        """All is written before Python goes on."""


@stands_for(io.TextIOWrapper, io.StringIO)
class File:
    writelines, flush = Output.writelines, Output.flush

    def write(self: Any, text: Any, /) -> int:
        if kind_of(self) is None:
            refuse("compiled code can write only to sys.stdout, or to an ordinary file in UTF-8 that no logger uses")
        if kind_of(self) == "stdout":
            return Output.write(self, text)
        self._is_used = True
        self._written.append(str.__str__(text))
        return len(text)
