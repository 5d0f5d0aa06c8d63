"""CSV files that are safe to open in a spreadsheet."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sim.support.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet that splits on semicolons or tabs starts a cell after those too, whatever the quotes.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@])')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def write_csv(frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write a frame, or the batches of one, as UTF-8. Text that would be read as a formula gets an apostrophe."""
    import pandas as pd

    with atomic_write(path) as file:
        for number, frame in enumerate([frames] if isinstance(frames, pd.DataFrame) else frames):
            safe = frame.reset_index(drop=not any(frame.index.names))
            for place, dtype in enumerate(safe.dtypes):
                if dtype.kind in "OSU":
                    safe.isetitem(place, safe.iloc[:, place].map(_as_text, na_action="ignore").array)
            safe.rename(columns=_as_text).to_csv(file, index=False, header=number == 0, lineterminator="\r\n")


def _as_text(cell: Any) -> str:
    text = str(cell)
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)
