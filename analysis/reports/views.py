"""The sections that a page is made of. Each shows by itself in a notebook too."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.reports.sections import Section, framed, page_html, picture_section, table_section
from sim import InputError


@dataclass(frozen=True, repr=False)
class Replay:
    """An animation from time `start` to `end`, with controls to play, pause, change speed and scrub.

    `script` is JavaScript that defines `function draw(context, width, height, time, data)`, which paints one frame on a
    cleared canvas; `data` is anything that JSON can hold. `speed` is in units of time a second, by default so that the
    whole takes a minute. `height` is in pixels. The time shows as hours, minutes and seconds if `unit` is "clock".
    A `wide` one takes the whole width of the page. With the names of several `runs`, `data` has an item for each, and
    any two play side by side. `choices` adds menus, each with its options by label. player.js has the rest.
    """

    script: str
    data: Any
    start: float
    end: float
    speed: float | None = None
    height: int = 440
    unit: str = ""
    wide: bool = False
    runs: Sequence[str] = ()
    choices: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Replay from {self.start:g} to {self.end:g}>"

    def _repr_html_(self) -> str:
        return View("", self)._repr_html_()


@dataclass(frozen=True)
class View:
    """`content` is Matplotlib axes or a figure, a frame, a `Replay`, or None for the note alone."""

    title: str
    content: Any
    note: str = ""

    def section(self) -> Section:
        section: Section = {"title": self.title, "note": self.note, "kind": "note", "wide": True}
        if isinstance(self.content, pd.DataFrame):
            return section | table_section(self.content)
        if isinstance(replay := self.content, Replay):
            settings = {name: getattr(replay, name) for name in ("start", "end", "speed", "unit", "height")}
            settings["runs"] = list(zip(replay.runs, replay.data, strict=True)) if replay.runs else [("", replay.data)]
            settings["choices"] = [(name, list(options.items())) for name, options in replay.choices.items()]
            return section | {"kind": "replay", "script": replay.script, "settings": settings, "wide": replay.wide}
        if hasattr(self.content, "figure"):
            return section | picture_section(self.content.figure)
        if self.content is not None:
            raise InputError(f"the view '{self.title}' must hold axes, a figure, a frame or a Replay")
        return section

    def _repr_html_(self) -> str:
        return framed(page_html("", [self.section() | {"wide": True}]))


class Answer(View):
    """The sentences that a page opens with."""

    def __init__(self, text: str, title: str = "") -> None:
        super().__init__(title, None, text)

    def section(self) -> Section:
        return super().section() | {"kind": "answer"}


def checked(views: Any) -> list[View]:
    found = list(views) if isinstance(views, Iterable) else [views]
    for view in found:
        if not isinstance(view, View):
            raise InputError(f"views must be a list of analysis.View(title, content), and not of {type(view).__name__}")
    return found
