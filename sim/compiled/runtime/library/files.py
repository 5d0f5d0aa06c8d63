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

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: Any) -> Any:
        return refuse("compiled code cannot compare sys.stdout")

    __ne__ = __eq__


@stands_for(io.TextIOWrapper, io.StringIO)
class File:
    writelines = Output.writelines

    def _texts(self: Any) -> Any:
        if not kind_of(self):
            refuse(
                "compiled code can write only to `sys.stdout` by that name, or to a file in UTF-8 that no logger uses"
            )
        self._flushed += 0  # so that it counts as changed
        return self._written

    def write(self: Any, text: Any, /) -> int:
        self._texts().append(str.__str__(text))
        return len(text)

    def flush(self: Any) -> None:
        self._flushed = len(self._texts()) + 1
