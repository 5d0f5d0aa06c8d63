"""What all plots share. Names come from users, so Matplotlib must not read `$` or a leading `_` in them."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sim

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_IN_A_LEGEND = 12
WORD = re.compile(r"[^\s,/_(]{1,20}[\s,/_(]*|.")
NUMBER = re.compile(r"-?(inf|[\d.]+(e[-+]?\d+)?)|nan|None|[(\[].*[)\]]")
MISSING = "—"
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


def label_of(labels: Mapping[Any, Any]) -> str:
    """A name speaks for itself, and a number needs its parameter."""
    is_name = {name: isinstance(x, str) and not NUMBER.fullmatch(x) for name, x in labels.items()}
    return ", ".join(x if is_name[name] else f"{name} = {value_text(x)}" for name, x in labels.items())


def value_text(value: Any) -> str:
    """A setting, in full. An experiment keeps those that are not finite as text."""
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    return {"inf": "∞", "-inf": "-∞", "nan": MISSING}.get(text, text)


def number_text(number: float) -> str:
    """A result, to four digits."""
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e12 else value_text(float(f"{number:.4g}"))


def short_names(names: Iterable[Any], width: int = 30, lines: int = 3) -> list[str]:
    """Wrapped to fit. Those that are too long lose first the words that they share, and no two end up alike."""
    whole = list(map(str, names))
    words = {name: WORD.findall(name) for name in whole if len(textwrap.wrap(name, width)) > lines}
    shared = {word for own in words.values() for word in own if all(word in other for other in words.values())}
    shown: dict[str, str] = {}
    for name in dict.fromkeys(whole):
        text = name
        for kept in range(8, -1, -1) if name in words and len(words) > 1 else ():
            runs = [(is_shared, list(run)) for is_shared, run in itertools.groupby(words[name], shared.__contains__)]
            text = "".join("".join([*run[:kept], "… "] if cuts and len(run) > kept + 1 else run) for cuts, run in runs)
            if len(text := text.replace(" …", "…").strip()) <= width * lines:
                break
        text = _cut(text, width * lines) if name in words else text
        shown[name] = text + f" #{len(shown) + 1}" * (text in shown.values())
    return [textwrap.fill(shown[name], width) if lines > 1 else shown[name] for name in whole]


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


def add_legend(ax: Axes, lines: Mapping[str, Any]) -> None:
    """Under the axes, where it hides no data. More lines than there are colours are only counted."""
    from matplotlib.transforms import offset_copy

    if len(lines) > MOST_IN_A_LEGEND:
        ax.set_title(f"{len(lines):,} lines, too many to name", loc="right", fontsize="small")
    elif any(lines):
        names, figure = short_names(lines, 60, 2), ax.get_figure()
        inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
        columns = min(max(int(14 * inches / (max(map(len, names)) + 7)), 1), len(names))
        below = offset_copy(ax.transAxes, figure, y=-0.5)  # type: ignore[arg-type]
        place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        legend = ax.legend(lines.values(), ["-"] * len(lines), ncols=columns, fontsize="small", frameon=False, **place)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, parse_math=False)
        if _off_screen.get() and len(ax.figure.axes) == 1:
            rows = sum(name.count("\n") + 1 for name in names) / columns
            figure.set_figheight(figure.get_figheight() + 0.18 * rows)  # type: ignore[union-attr]


def set_labels(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(x.replace("_", " "), parse_math=False)
    ax.set_ylabel(y.replace("_", " "), parse_math=False)
    return ax


def _new_figure(width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")
