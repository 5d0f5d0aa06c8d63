"""What all subcommands share: common options, progress bars and output."""

import contextlib
import functools
import inspect
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class Engine(StrEnum):
    simpy = "simpy"
    compiled = "compiled"


Seed = Annotated[int, typer.Option(help="The root of all random streams.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
EngineOption = Annotated[Engine, typer.Option(case_sensitive=False, help="Both give the same results.")]
Workers = Annotated[int, typer.Option(min=1, help="Processes to use. It changes no result.")]
Out = Annotated[Path | None, typer.Option(file_okay=False, help="Save the log and the settings in this folder.")]


def with_options(build: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of `build`, whose result becomes the command's first argument."""
    shared = inspect.signature(build).parameters

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(**options: Any) -> None:
            command(build(**{name: options.pop(name) for name in shared}), **options)

        parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared.values()]
        vars(wrapper)["__signature__"] = inspect.Signature(parameters)
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


@contextlib.contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with the amount done. A file or a pipe gets a line every few seconds instead."""
    if not sys.stderr.isatty():
        yield _progress_lines(label, total)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label.replace("[", r"\["), total=total)
        yield lambda done: bar.update(task, completed=done)


def _progress_lines(label: str, total: int) -> Callable[[int], None]:
    shown_at, shown_tenths = time.monotonic(), 0

    def show(done: int) -> None:
        nonlocal shown_at, shown_tenths
        if shown_tenths < 10 * done // total < 10 and time.monotonic() > shown_at + 5:
            shown_at, shown_tenths = time.monotonic(), 10 * done // total
            print(f"{label}: {done}/{total}", file=sys.stderr)

    return show


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> None:
    """The first column is names, and the others are numbers."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for name, *cells in (header, *rows):
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="   ")
    if note:
        print(note)
