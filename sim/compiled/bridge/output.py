"""What a compiled run does outside its heap.

If the run has to be replayed, that is undone, or left out the second time.
"""

import contextlib
import contextvars
import io
import sys
from collections.abc import Iterator
from typing import Any

from sim.errors import Unsupported


class Effects:
    def __init__(self, flush: Any, keep: Any) -> None:
        self.flush = flush  # writes what compiled code has printed so far
        self.keep = keep  # notes what an array holds, before that is changed
        self.characters = self.records = 0
        self.lent: Any = None  # what NumPy last returned, which compiled code may still be copying
        self.has_lasted = False  # whether Python has done something that cannot be undone

    def write(self, text: str) -> None:
        if sys.stdout is not None:
            check_stream()
            sys.stdout.write(text)
            self.characters += len(text)


def write(text: str) -> None:
    """For what is too long for the buffer."""
    EFFECTS.get().write(text)


def check_stream() -> None:
    """What is printed is written late and in one piece, which only a plain stream cannot tell."""
    cls = type(sys.stdout)
    if cls not in (io.TextIOWrapper, io.StringIO, type(None)) and not cls.__module__.startswith(
        ("_pytest.", "ipykernel.")
    ):
        raise Unsupported("sys.stdout is an object of the program's own")


EFFECTS = contextvars.ContextVar[Effects]("effects")  # of the run that has called Python


def log(name: str, level: int, message: str, arguments: tuple[Any, ...], caller: tuple[str, int, str]) -> None:
    logger = sys.modules["logging"].getLogger(name)
    record = logger.makeRecord(logger.name, level, caller[0], caller[1], message, arguments, None, caller[2])
    record.getMessage()  # if this fails, the replay reports it from the user's own line
    EFFECTS.get().flush()
    logger.handle(record)
    EFFECTS.get().records += 1


def log_to_handlers_of_yours(name: str, *record: Any) -> None:
    log(name, *record)


def _logging_parts(name: str, *record: Any) -> Any:
    return sys.modules["logging"].getLogger(name)


vars(log_to_handlers_of_yours).update(in_python=True, reaches=_logging_parts)


class _Skipping:
    def __init__(self, stream: Any, characters: int) -> None:
        self._stream, self._characters = stream, characters

    def write(self, text: str) -> int:
        skipped = min(self._characters, len(text))
        self._characters -= skipped
        if not self._characters and sys.stdout is self:
            sys.stdout = self._stream
        self._stream.write(text[skipped:])
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def skipping(written: Effects) -> Iterator[None]:
    stream, records = sys.stdout, written.records
    sys.stdout = stand_in = _Skipping(stream, written.characters) if written.characters else stream
    if records:
        logger = sys.modules["logging"].Logger
        call_handlers = logger.callHandlers

        def skip(self: Any, record: Any) -> None:
            nonlocal records
            records -= record.levelno >= lowest_heard(self)
            if not records:
                logger.callHandlers = call_handlers

        logger.callHandlers = skip
    try:
        yield
    finally:
        if sys.stdout is stand_in:
            sys.stdout = stream
        if records:
            logger.callHandlers = call_handlers


def handlers_of(logger: Any) -> list[Any]:
    handlers = []
    while logger:
        handlers += logger.handlers
        logger = logger.propagate and logger.parent
    return handlers


def lowest_heard(logger: Any) -> int:
    return int(min((handler.level for handler in handlers_of(logger)), default=sys.modules["logging"].WARNING))
