"""`logging`. A logger's levels are known while compiling, so a message that nobody hears costs nothing."""

import logging
from typing import Any

from sim.compiled.bridge.output import log, log_to_handlers_of_yours
from sim.compiled.runtime.primitives import (
    caller,
    is_number,
    kind_of,
    literal,
    per_site,
    python,
    refuse,
    stands_for,
    trap,
)

LOWEST, HEARD, IS_STOCK, HAS_HANDLERS, NAME = range(5)


def _are_plain(values: Any) -> bool:
    """Whether Python can be handed them as they are."""
    if len(values) == 0:
        return True
    first = values[0]
    return (is_number(first) or first is None or isinstance(first, (str, dict))) and _are_plain(values[1:])


@per_site
@literal
def _log(logger: Any, level: int, message: Any, arguments: Any, named: Any) -> None:
    if level >= kind_of(logger)[LOWEST] and level >= kind_of(logger)[HEARD]:
        if len(named):
            trap("a logger is given `extra`, `exc_info` or the like; put it in the message")
        if kind_of(logger)[IS_STOCK] and not _are_plain(arguments):
            python(log, None, kind_of(logger)[NAME], level, str(message) % arguments, (), caller())
            return
        if not kind_of(logger)[IS_STOCK]:
            log_to_handlers_of_yours(kind_of(logger)[NAME], level, str(message), arguments, caller())
            return
        python(log, None, kind_of(logger)[NAME], level, str(message), arguments, caller())


@stands_for(logging.Logger)
class Logger:
    @literal
    def isEnabledFor(self, level: int) -> Any:
        return level >= kind_of(self)[LOWEST]

    @per_site
    @literal
    def log(self, level: int, msg: Any, *args: Any, **named: Any) -> None:
        _log(self, level, msg, args, named)

    @per_site
    @literal
    def debug(self, msg: Any, *args: Any, **named: Any) -> None:
        _log(self, logging.DEBUG, msg, args, named)

    @per_site
    @literal
    def info(self, msg: Any, *args: Any, **named: Any) -> None:
        _log(self, logging.INFO, msg, args, named)

    @per_site
    @literal
    def warning(self, msg: Any, *args: Any, **named: Any) -> None:
        _log(self, logging.WARNING, msg, args, named)

    @per_site
    @literal
    def error(self, msg: Any, *args: Any, **named: Any) -> None:
        _log(self, logging.ERROR, msg, args, named)

    @per_site
    @literal
    def critical(self, msg: Any, *args: Any, **named: Any) -> None:
        _log(self, logging.CRITICAL, msg, args, named)


@per_site
@literal
def to_root(level: int, msg: Any, *args: Any, **named: Any) -> None:
    if not kind_of(logging.root)[HAS_HANDLERS]:
        refuse("the first message will set logging up; call logging.basicConfig() before the run")
    _log(logging.root, level, msg, args, named)


LEVELS = {
    id(getattr(logging, name)): getattr(logging, name.upper())
    for name in ("debug", "info", "warning", "error", "critical")
}
