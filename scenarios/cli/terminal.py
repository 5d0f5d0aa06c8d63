"""What all subcommands share: common options, progress bars and output."""

import contextlib
import functools
import inspect
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sim

Options = dict[str, Any]


def option(text: str, *names: str, default: str | bool = True, panel: str | None = None, **more: Any) -> Any:
    """`default` is what the help says of it. A choice is accepted in any letter case."""
    return typer.Option(*names, help=text, show_default=default, rich_help_panel=panel, case_sensitive=False, **more)


def _image(path: Path | None) -> Path | None:
    """A bad name or place is refused now, and not after the work."""
    if path:
        from analysis.plots.drawing import image_format

        image_format(path)
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


Seed = Annotated[int, option("The root of all random streams.")]
Overwrite = Annotated[bool, option("Replace what --out holds, even if it is not this model's own.", "--overwrite")]
AsJson = Annotated[bool, option("Print one JSON object and nothing else.", "--json")]
EngineName = Literal["auto", "simpy", "native", "compiled"]
Engine = Annotated[EngineName, option("All give the same results.")]
Workers = Annotated[int, option("Processes to use. It changes no result.", min=1)]
Out = Annotated[Path | None, option("Save the log and the settings in this folder.", file_okay=False)]
Plot = Annotated[Path | None, option("Draw it in this image file.", dir_okay=False, callback=_image)]
Saved = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that --out, or out= in Python, made.")]
UnusedSeed = Annotated[int, typer.Option(hidden=True)]  # every command takes one, and these draw nothing


def running(engine: Engine = sim.long_run_engine(), workers: Workers = 1, seed: Seed = 0) -> Options:
    return locals()


def training(
    engine: Engine = sim.long_run_engine(),
    workers: Annotated[
        int | None, option("Processes, where the learner can use them.", default="up to 8", min=1)
    ] = None,
    seed: Seed = 0,
) -> Options:
    return locals()


def with_options(*builders: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of these functions, whose results become the command's first arguments.

    A command that has `--out` also gets `--overwrite`, and other processes are kept out of its folder while it runs.
    """
    shared = {build: inspect.signature(build).parameters for build in builders}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(overwrite: bool = False, **given: Any) -> None:
            built = [build(**{name: given.pop(name) for name in names}) for build, names in shared.items()]
            with sim.claim_folder(out, overwrite=overwrite) if (out := given.get("out")) else contextlib.nullcontext():
                command(*built, **given)

        parameters = list(inspect.signature(command).parameters.values())[len(builders) :]
        parameters += [parameter for own in shared.values() for parameter in own.values()]
        if any(parameter.name == "out" for parameter in parameters):
            parameters.append(parameters[-1].replace(name="overwrite", default=False, annotation=Overwrite))
        vars(wrapper)["__signature__"] = inspect.Signature(parameters)
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


@contextlib.contextmanager
def training_progress(label: str, total: int, out: Path) -> Iterator[Callable[..., None]]:
    try:
        with sim.progress_bar(label, total) as progress:
            yield progress
    except KeyboardInterrupt:
        if (out / "training.json").exists():
            typer.echo(f"Stopped. The policy so far is in {out}; run the same command to go on.", err=True)
        raise


def show(as_json: bool, content: dict[str, Any], *parts: Any) -> None:
    """Print `content`, which may hold frames, as JSON; or else the `parts`, which are lines of text and tables."""
    if as_json:
        print(json.dumps(content, allow_nan=False, default=_records))
    else:
        print("\n".join(part if isinstance(part, str) else sim.text_table(part) for part in parts))


def _records(frame: Any) -> list[dict[str, Any]]:
    """JSON has no NaN and no infinity."""
    return [
        {name: None if isinstance(value, float) and not math.isfinite(value) else value for name, value in row.items()}
        for row in frame.to_dict("records")
    ]
