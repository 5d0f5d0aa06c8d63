"""What all plots share. Names come from users, so Matplotlib must not read `$` or a leading `_` in them."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_IN_A_LEGEND = 12

_off_screen = contextvars.ContextVar("off_screen", default=False)


def new_axes(width: float = 6.0, height: float = 3.8) -> Axes:
    """Axes on a new figure of pyplot's, or, inside a report, on one that opens no window."""
    if _off_screen.get():
        from matplotlib.figure import Figure

        ax = Figure((width, height), layout="constrained").subplots()
    else:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@contextlib.contextmanager
def off_screen() -> Iterator[None]:
    token = _off_screen.set(True)
    try:
        yield
    finally:
        _off_screen.reset(token)


def label_of(labels: Mapping[str, Any]) -> str:
    """A name speaks for itself, and a number needs its parameter."""
    parts = [value if isinstance(value, str) else f"{name} = {_short(value)}" for name, value in labels.items()]
    return ", ".join(part if len(part) <= 40 else f"{part[:19]}…{part[-20:]}" for part in parts)


def add_legend(ax: Axes, lines: Mapping[str, Any]) -> None:
    if any(lines) and len(lines) <= MOST_IN_A_LEGEND:
        legend = ax.legend(list(lines.values()), ["-"] * len(lines), fontsize="small", framealpha=0.6)
        for text, name in zip(legend.get_texts(), lines, strict=True):
            text.set(text=name, parse_math=False)


def set_labels(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(x.replace("_", " "), parse_math=False)
    ax.set_ylabel(y.replace("_", " "), parse_math=False)
    return ax


def _short(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
