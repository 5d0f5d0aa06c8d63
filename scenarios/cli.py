"""The `sojourn` command."""

import atexit
import gc
import os
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

import sim
from scenarios import own_model, saved
from scenarios.ants import cli as tsp
from scenarios.elevator import cli as elevator
from scenarios.elevator.study import CHECKPOINT_FILE
from scenarios.number_picking import cli as numbers
from scenarios.routes import cli as route
from scenarios.terminal import Seed
from scenarios.tetris import cli as tetris

DEMO_TRAINING_HOURS, DEMO_TEST_HOURS = 8000, 200

app = typer.Typer(help="Discrete-event simulation with learning.", add_completion=False, pretty_exceptions_enable=False)
app.add_typer(elevator.app, name="elevator")
app.add_typer(tsp.app, name="tsp")
app.add_typer(route.app, name="route")
app.add_typer(numbers.app, name="numbers")
app.add_typer(tetris.app, name="tetris")
for command in (own_model.run, own_model.experiment, saved.report, saved.export):
    app.command()(command)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to work in.")] = Path("runs/demo"),
    seed: Seed = 0,
) -> None:
    """Train elevator cars briefly, compare them with hand-written controllers, and make a report."""
    learned, compared, page = out / f"learned-{seed}", out / "comparison", out / "report.html"
    (learned / CHECKPOINT_FILE).unlink(missing_ok=True)  # train afresh, and not from the last demo's end
    for arguments in (
        ["train", "--hours", DEMO_TRAINING_HOURS, "--out", learned],
        ["compare", learned, "lqf", "huff", "collective", "--hours", DEMO_TEST_HOURS, "--out", compared],
    ):
        if status := elevator.app([*map(str, arguments), "--seed", str(seed)], standalone_mode=False):
            raise typer.Exit(status)
    saved.report(compared, page)
    if sys.stdout.isatty() and (sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)):
        webbrowser.open(page.resolve().as_uri())


def main() -> None:
    """Bad input ends with one line on standard error, and status 2."""
    atexit.register(gc.freeze)  # or Python spends a quarter of a second collecting garbage on its way out
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message()
    except sim.SojournError as error:
        message = " ".join([str(error), *(f"({note})" for note in getattr(error, "__notes__", []))])
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print("sojourn:", " ".join(message.split()), file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
