"""Results as small tables, for a terminal and for a notebook."""

import html
from collections.abc import Mapping, Sequence

import numpy as np

from sim.support.intervals import mean_interval

MOST_ROWS = 60


class Shown:
    """A result whose `_shown` gives a caption, and rows of text of which the first is the header."""

    def _shown(self) -> tuple[str, list[list[str]]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        caption, rows = self._shown()
        return "\n".join([text_table(_shortened(rows)), caption])

    def _repr_html_(self) -> str:
        caption, rows = self._shown()
        lines = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(["th"] + ["td"] * len(rows), _shortened(rows), strict=False)
        ]
        return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table><p>{html.escape(caption)}</p>"


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is names, and the others are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in rows)


def means_table(columns: Mapping[str, np.ndarray]) -> tuple[str, list[list[str]]]:
    count = len(columns["replication"])
    rows = [[name, mean_text(values)] for name, values in columns.items() if name != "replication"]
    return means_caption(count), [["", "mean" if count > 1 else "value"], *rows]


def means_caption(count: int) -> str:
    return f"Means over {count:,} replications, with 95% intervals." if count > 1 else "One replication."


def mean_text(values: np.ndarray) -> str:
    """A replication with no requests has no mean wait: it is left out of that mean, and the cell says so."""
    known = values[~np.isnan(values)]
    if not len(known) or not np.isfinite(known).all():
        return str(known.sum()) if len(known) else "-"
    return f"{mean_interval(known)}" + (f" (of {len(known):,})" if len(known) < len(values) else "")


def _shortened(rows: list[list[str]]) -> list[list[str]]:
    return rows if len(rows) <= MOST_ROWS else [*rows[: MOST_ROWS - 1], ["…"] * len(rows[0])]
