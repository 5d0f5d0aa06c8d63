"""Show that long work is getting on: a bar in a terminal or a notebook, and now and then a line in a file."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, Literal

SECONDS_BEFORE_A_BAR, SECONDS_BETWEEN_LINES = 1.0, 5.0

Progress = Callable[[int], object] | Literal[False] | None

_showing: list[object] = []  # work inside other work, such as the runs of a search, stays quiet


@contextlib.contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[..., None]]:
    """Give a function to call with the amount done, and the total if that has changed. Quick work shows nothing."""
    if _showing:
        yield lambda done, total=None: None
        return
    watched = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel.")
    with contextlib.ExitStack() as stack:
        display = _Bar(label, total, stack) if watched else _Lines(label, total)
        _showing.append(display)
        stack.callback(_showing.remove, display)
        yield display.update


@contextlib.contextmanager
def reporting(progress: Progress, label: str, total: int) -> Iterator[Callable[..., object]]:
    """What a `progress` argument asks for."""
    if progress is None:
        with progress_bar(label, total) as update:
            yield update
    else:
        yield lambda done, total=None: progress and progress(done)


class _Bar:
    def __init__(self, label: str, total: int, stack: contextlib.ExitStack) -> None:
        self.label, self.total, self.stack = label, total, stack
        self.due = time.monotonic() + SECONDS_BEFORE_A_BAR
        self.bar: Any = None

    def update(self, done: int, total: int | None = None) -> None:
        self.total = total or self.total
        if time.monotonic() < self.due or (self.bar is None and done >= self.total):
            return
        self.due = time.monotonic() + 0.1
        if self.bar is None:
            self._open()
        self.bar.update(self.bar.task_ids[0], completed=done, total=self.total, refresh=True)

    def _open(self) -> None:
        from rich import progress
        from rich.console import Console

        # As a terminal even in a notebook, where Rich's own display would need ipywidgets.
        notebook = not sys.stderr.isatty()
        console = Console(file=sys.stdout if notebook else sys.stderr, force_jupyter=False, force_terminal=True)
        columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
        quiet: dict[str, Any] = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
        self.bar = self.stack.enter_context(
            progress.Progress(*columns, console=console, transient=not notebook, **quiet)
        )
        self.bar.add_task(self.label.replace("[", r"\["), total=self.total)


class _Lines:
    def __init__(self, label: str, total: int) -> None:
        self.label, self.total = label, total
        self.shown_at, self.shown_tenths = time.monotonic(), 0

    def update(self, done: int, total: int | None = None) -> None:
        if total and total != self.total:
            self.total, self.shown_tenths = total, 0
        tenths = 10 * done // max(self.total, 1)
        if self.shown_tenths < tenths < 10 and time.monotonic() > self.shown_at + SECONDS_BETWEEN_LINES:
            self.shown_at, self.shown_tenths = time.monotonic(), tenths
            print(f"{self.label}: {done}/{self.total}", file=sys.stderr)
