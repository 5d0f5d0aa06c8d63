"""What all plots share. Names come from users, so Matplotlib must not read `$` or a leading `_` in them."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sim

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_IN_A_LEGEND = 12
IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")

_off_screen = contextvars.ContextVar("off_screen", default=False)


def new_axes(width: float = 6.0, height: float = 3.8) -> Axes:
    """Axes on a new figure of pyplot's, or, inside a report, on one that opens no window."""
    if _off_screen.get():
        ax = _new_figure(width, height).subplots()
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


@contextlib.contextmanager
def image_file(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure to draw on, which opens no window and is then saved."""
    yield (figure := _new_figure(width, height))
    with sim.atomic_write(path) as file:
        figure.savefig(file, format=image_format(path), dpi=120)


def image_format(path: Path) -> str:
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise sim.InputError(f"{path}: the name of a plot must end in {', '.join(IMAGE_SUFFIXES)}")
    return path.suffix[1:].lower()


def label_of(labels: Mapping[Any, Any], *, whole: bool = False) -> str:
    """A name speaks for itself, and a number needs its parameter."""
    parts = [value if isinstance(value, str) else f"{name} = {_short(value)}" for name, value in labels.items()]
    return ", ".join(part if whole or len(part) <= 40 else f"{part[:19]}…{part[-20:]}" for part in parts)


def add_legend(ax: Axes, lines: Mapping[str, Any]) -> None:
    if any(lines) and len(lines) <= MOST_IN_A_LEGEND:
        legend = ax.legend(list(lines.values()), ["-"] * len(lines), fontsize="small", framealpha=0.6)
        for text, name in zip(legend.get_texts(), lines, strict=True):
            text.set(text=name, parse_math=False)


def set_labels(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(x.replace("_", " "), parse_math=False)
    ax.set_ylabel(y.replace("_", " "), parse_math=False)
    return ax


def _new_figure(width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def _short(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
