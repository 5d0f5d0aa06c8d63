"""Results as small tables, for a terminal and for a notebook. Nothing here waits for pandas to load."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np

from sim.support.intervals import Interval, mean_interval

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
            "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in row)
            for tag, row in zip(["th"] + ["td"] * len(rows), _shortened(rows), strict=False)
        ]
        return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table><p>{html.escape(caption)}</p>"


def text_table(rows: Any) -> str:
    """A frame, a list of dicts, or rows under a header. The first column is names, and the others are numbers."""
    if hasattr(rows, "itertuples"):
        rows = [rows.columns, *rows.itertuples(index=False)]
    elif isinstance(rows[0], Mapping):
        rows = [rows[0], *(row.values() for row in rows)]
    texts = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return "\n".join("   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in texts)


def cell(value: Any, decimals: int | None = None, missing: str = "-") -> str:
    """A value as every table shows it. An interval has as many digits as its width warrants."""
    if isinstance(value, Interval) and not value.half_width > 0:
        value = value.mean
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}" if abs(int(value)) < 10**12 else str(value)
    if not isinstance(value, float | np.floating):
        return missing if value is None else str(value)
    if np.isnan(value):
        return missing
    if decimals is not None:
        return f"{value:.{decimals}f}"
    if float(f"{value:.7g}") == value:  # a setting, probably, and two of those must not look alike
        return f"{value:,.7g}"
    return f"{value:,.0f}" if 1e3 <= abs(float(value)) < 1e12 else f"{value:.4g}"


def means_table(columns: Mapping[str, np.ndarray]) -> tuple[str, list[list[str]]]:
    count = len(columns["replication"])
    rows = [[name, mean_text(values)] for name, values in columns.items() if name != "replication"]
    return means_caption(count), [["", "mean" if count > 1 else "value"], *rows]


def means_caption(count: int) -> str:
    return f"Means over {count:,} replications, with 95% intervals." if count > 1 else "One replication."


def warm_up_caption(warm_up: float) -> str:
    return f" A warm-up of {cell(warm_up)} is left out." if warm_up else ""


def mean_text(values: np.ndarray) -> str:
    """A replication with no requests has no mean wait: it is left out of that mean, and the cell says so."""
    known = values[~np.isnan(values)]
    if not len(known) or not np.isfinite(known).all():
        return str(known.sum()) if len(known) else "-"
    return f"{mean_interval(known)}" + (f" (of {len(known):,})" if len(known) < len(values) else "")


def _shortened(rows: list[list[str]]) -> list[list[str]]:
    return rows if len(rows) <= MOST_ROWS else [*rows[: MOST_ROWS - 1], ["…"] * len(rows[0])]
