"""What the commands for a user's own model share."""

import ast
import contextlib
import functools
import math
import sys
from typing import Annotated, Any

import typer

import sim
from scenarios.cli.terminal import option

Target = Annotated[str, typer.Argument(metavar="FILE.py:MODEL", help="A file, and its set-up function.")]
Until = Annotated[float, option("The time limit; inf for a model that ends by itself.")]
WarmUp = Annotated[str, option("Time to leave out of the summary; auto chooses it from a pilot.", metavar="TIME|auto")]
Settings = Annotated[list[str] | None, option("A parameter of the model.", "--set", metavar="NAME=VALUE")]
DiscountRate = Annotated[float | None, option("By default the policy's own, or 0.")]
AnyWorkers = Annotated[str, option("Processes to use, or the address of a Dask scheduler. It changes no result.")]


def model_output(as_json: bool) -> contextlib.AbstractContextManager[Any]:
    """What the model prints must not end up in the JSON."""
    return contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout)


def assignments(given: list[str] | None) -> dict[str, str]:
    found = {}
    for text in given or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not value or name in found:
            raise sim.InputError(f"give each parameter once, as in servers=3, unlike '{text}'")
        found[name] = value
    return found


def literal(text: str) -> Any:
    """As Python would read it, or else as text."""
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return math.inf if text.lower() == "inf" else text


def literals(text: str) -> list[Any]:
    """Values with commas between them."""
    whole = literal(f"[{text}]")
    return whole if isinstance(whole, list) else [literal(part.strip()) for part in text.split(",")]


def with_settings(model: Any, settings: list[str] | None) -> Any:
    parameters = {name: literal(text) for name, text in assignments(settings).items()}
    return functools.partial(model, **parameters) if parameters and callable(model) else model
