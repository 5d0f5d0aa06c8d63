"""What all subcommands share: common options, progress bars and output."""

import functools
import inspect
import json
import math
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from sim import progress_bar as progress_bar
from sim import text_table


class Engine(StrEnum):
    simpy = "simpy"
    compiled = "compiled"


Seed = Annotated[int, typer.Option(help="The root of all random streams.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
EngineOption = Annotated[Engine, typer.Option(case_sensitive=False, help="Both give the same results.")]
Workers = Annotated[int, typer.Option(min=1, help="Processes to use. It changes no result.")]
Out = Annotated[Path | None, typer.Option(file_okay=False, help="Save the log and the settings in this folder.")]
Saved = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that --out, or out= in Python, made.")]
UnusedSeed = Annotated[int, typer.Option(hidden=True)]  # every command takes one, and these draw nothing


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


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def strict_records(frame: Any) -> list[dict[str, Any]]:
    """A frame's rows for JSON, which has no NaN and no infinity."""
    return [
        {name: None if isinstance(value, float) and not math.isfinite(value) else value for name, value in row.items()}
        for row in frame.to_dict("records")
    ]


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> None:
    print(text_table([header, *rows]))
    if note:
        print(note)
