"""`sojourn demo`."""

import os
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from scenarios.cli.elevator.commands import app
from scenarios.cli.report import report
from scenarios.cli.terminal import Seed, option
from scenarios.training import CHECKPOINT_FILE

TRAINING_HOURS, TEST_HOURS = 300, 100
RIVALS = ("best", "eta")


def demo(
    out: Annotated[Path, option("The folder to work in.", file_okay=False)] = Path("runs/demo"),
    seed: Seed = 0,
) -> None:
    """Train an elevator controller from nothing, compare it with the shipped and hand-written ones, and report."""
    learned, compared, page = out / f"learned-{seed}", out / "comparison", out / "report.html"
    (learned / CHECKPOINT_FILE).unlink(missing_ok=True)  # train afresh, and not from the last demo's end
    for arguments in (
        ["train", "--learner", "best", "--start", "nothing", "--hours", TRAINING_HOURS, "--out", learned],
        ["compare", learned, *RIVALS, "--hours", TEST_HOURS, "--out", compared],
    ):
        if status := app([*map(str, arguments), "--seed", str(seed)], standalone_mode=False):
            raise typer.Exit(status)
    report([compared], page)
    if sys.stdout.isatty() and (sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)):
        webbrowser.open(page.resolve().as_uri())
