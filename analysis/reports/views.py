"""The sections that a page is made of."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sim import InputError


@dataclass(frozen=True)
class Replay:
    """An animation from time `start` to `end`, with controls to play, pause, change speed and scrub.

    `script` is JavaScript that defines `function draw(context, width, height, time, data)`, which paints one frame on a
    cleared canvas; `data` is anything that JSON can hold. `speed` is in units of time a second, by default so that the
    whole takes a minute. `height` is in pixels. The time shows as hours, minutes and seconds if `unit` is "clock".
    A `wide` one takes the whole width of the page.
    """

    script: str
    data: Any
    start: float
    end: float
    speed: float | None = None
    height: int = 440
    unit: str = ""
    wide: bool = False


@dataclass(frozen=True)
class View:
    """`content` is Matplotlib axes or a figure, a frame, a `Replay`, or None for the note alone."""

    title: str
    content: Any
    note: str = ""


def checked(views: Any) -> list[View]:
    found = list(views) if isinstance(views, Iterable) else [views]
    for view in found:
        if not isinstance(view, View):
            raise InputError(f"views must be a list of analysis.View(title, content), and not of {type(view).__name__}")
    return found
