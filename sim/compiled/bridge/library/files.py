"""Files of text, and `csv`'s writers. What is `$written` reaches the file once the run can no longer be replayed."""

import gc
import io
import sys
from typing import Any

from sim.compiled.bridge.mirrors import Mirror, State


class File(Mirror):
    """`$flushed` is 0, or one more than the number of texts that came before the last flush."""

    is_open, is_value, returned = False, True, ("$written", "$flushed")

    def read(self, thing: Any) -> Any:
        return {"$written": [], "$flushed": 0}

    def write(self, thing: Any, state: State) -> None:
        texts, flushed = state.get("$written", []), state.get("$flushed", 0)
        if flushed:
            thing.write("".join(texts[: flushed - 1]))
            thing.flush()
        if texts:
            thing.write("".join(texts[max(flushed - 1, 0) :]))

    def kind_of(self, thing: Any) -> Any:
        """True if nothing can tell when it is written to, and else None."""
        if type(thing) not in (io.TextIOWrapper, io.StringIO) or thing in (sys.stdout, sys.stderr) or thing.closed:
            return None
        handlers = [handler() for handler in getattr(sys.modules.get("logging"), "_handlerList", ())]
        if not thing.writable() or any(getattr(handler, "stream", None) is thing for handler in handlers):
            return None
        is_plain = type(thing) is io.StringIO or (thing.seekable() and thing.encoding.lower() in ("utf-8", "utf8"))
        return True if is_plain and getattr(thing, "name", "") not in ("<stdout>", "<stderr>") else None


class Writer(Mirror):
    is_open = False

    def read(self, thing: Any) -> Any:
        dialect = thing.dialect
        return {"$file": _file_of(thing), "$delimiter": dialect.delimiter, "$ending": dialect.lineterminator}

    def kind_of(self, thing: Any) -> Any:
        """Whether it quotes in the usual way."""
        dialect = thing.dialect
        manner = dialect.quoting, dialect.quotechar, dialect.doublequote, dialect.escapechar, dialect.skipinitialspace
        return manner == (0, '"', True, None, False) and dialect.lineterminator in ("\r\n", "\n")


class DictWriter(Mirror):
    is_open = False

    def read(self, thing: Any) -> Any:
        state = {"$writer": thing.writer, "$names": thing.fieldnames, "$missing": thing.restval}
        return state | {"$is_strict": thing.extrasaction == "raise"}


def _file_of(writer: Any) -> Any:
    return next(held.__self__ for held in gc.get_referents(writer) if getattr(held, "__name__", "") == "write")


MIRRORS = {"_io.TextIOWrapper": File(), "_io.StringIO": File(), "_csv.writer": Writer(), "csv.DictWriter": DictWriter()}
