"""Keep a model from printing and logging while its history is played again."""

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable, Iterator
from typing import TextIO

from sim.support.patches import Patch

_threads: list[int] = []


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    _threads.append(threading.get_ident())
    try:
        with contextlib.redirect_stdout(_nowhere()), _LOGGING:
            yield
    finally:
        _threads.remove(threading.get_ident())


@functools.cache
def _nowhere() -> TextIO:
    """It is never closed, since a model may keep it."""
    return open(os.open(os.devnull, os.O_WRONLY), "w", encoding="utf-8", closefd=False)


def _unless_quiet(call_handlers: Callable[..., None]) -> Callable[..., None]:
    return lambda logger, record: None if threading.get_ident() in _threads else call_handlers(logger, record)


_LOGGING = Patch(logging.Logger, "callHandlers", _unless_quiet)
