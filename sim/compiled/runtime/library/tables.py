"""`csv`'s writers."""

import csv
import io
from typing import Any

from sim.compiled.runtime.primitives import kind_of, refuse, stands_for, trap


@stands_for(type(csv.writer(io.StringIO())))
class Writer:
    def writerow(self: Any, row: Any, /) -> Any:
        if not kind_of(self):
            refuse("compiled code writes CSV only with the usual quoting")
        cells = [_cell(value, self._delimiter, self._ending) for value in row]
        return self._file.write(('""' if cells == [""] else self._delimiter.join(cells)) + self._ending)

    def writerows(self: Any, rows: Any, /) -> None:
        for row in rows:
            self.writerow(row)


def _cell(value: Any, delimiter: str, ending: str) -> str:
    text = "" if value is None else str.__str__(value) if isinstance(value, str) else str(value)
    if "\r" in text and ending == "\n":
        trap("a cell has a carriage return, which only later versions of Python quote")
    if delimiter in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


@stands_for(csv.DictWriter)
class DictWriter:
    writerows = Writer.writerows

    def writerow(self: Any, rowdict: Any) -> Any:
        if self._is_strict and any(name not in self._names for name in rowdict):
            trap("a row has a column too many")
        return self._writer.writerow([rowdict.get(name, self._missing) for name in self._names])
