"""`sojourn tetris`."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import scenarios.tetris
import sim
from scenarios.cli.terminal import (
    AsJson,
    Options,
    Out,
    option,
    running,
    show,
    training,
    training_progress,
    with_options,
)
from scenarios.tetris import controllers, playing
from scenarios.tetris.model import Tetris
from scenarios.tetris.plans import METHODS
from scenarios.tetris.rules import read_size
from scenarios.tetris.scores import score_note, score_row
from scenarios.tetris.training import describe
from scenarios.training import default_workers

app = typer.Typer(help="Train and play Tetris controllers.")

TEST_CAP = 100_000  # lines, on a board ten wide: both the pieces in a line and their placements grow with the width
SECONDS_BETWEEN_LINES = 10.0

Learner = Literal["cma", "ce", "asa", "lambda", "td"]
Features = Literal["bertsekas", "classic", "nine", "extended", "full"]
GameCount = Annotated[int, option("Fresh games to play.", min=1, max=1_000_000)]


@app.command()
@with_options(training)
def train(
    options: Options,
    board: Annotated[str, option("Width x height.")] = "10x10",
    learner: Annotated[Learner, option("CMA-ES, cross-entropy, ASA, λ-policy iteration or TD(λ).")] = "cma",
    features: Annotated[Features | None, option("What it sees.", default="the learner's own")] = None,
    pieces: Annotated[int | None, option("Pieces to train on.", default="a few minutes' worth", min=1)] = None,
    games: GameCount = 200,
    max_lines: Annotated[
        int | None, option("Cap those games.", default=f"{TEST_CAP:,}, less on wide boards", min=1)
    ] = None,
    out: Annotated[
        Path | None, option("The folder for the controller.", default="runs/tetris-BOARD-LEARNER-SEED", file_okay=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train a controller from nothing, and test it. Ctrl-C keeps it so far, and the same command then goes on."""
    width, height = read_size(board)
    seen = features or METHODS[learner].features
    out = out or Path("runs", f"tetris-{width}x{height}-{learner}-{options['seed']}")
    options["workers"], started = options["workers"] or default_workers(), time.perf_counter()
    with training_progress("training pieces", 1, out) as progress:
        trained = scenarios.tetris.train(
            Tetris(width, height, seen), learner, pieces, out=out, progress=progress, **options
        )
    seconds = time.perf_counter() - started
    tetris = Tetris(width, height, seen, max_lines or int(TEST_CAP / max(width / 10, 1) ** 2))
    played, figures = _play(tetris, trained.policy, games, options)
    figures["training_seconds"] = seconds
    saved = sim.read_folder(out, "training").add(figures, games=played.frame())
    saved.add({}, events=playing.trace(tetris, trained.policy, played, options["seed"], options["engine"]))
    shown = {name: saved.description[name] for name in ("learner", "features", "weights", "training_pieces")}
    _show(str(out), figures | shown | {"out": str(out)}, as_json)


@app.command()
@with_options(running)
def play(
    options: Options,
    weights: Annotated[str, option("dt10, dt20, bcts, dellacherie, or a folder from `train`.")] = "dt10",
    board: Annotated[str | None, option("Width x height.", default="the folder's own, or 10x10")] = None,
    games: GameCount = 100,
    max_lines: Annotated[int | None, option("Cap each game at this many lines.", default="no cap", min=1)] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Play fresh games. Ctrl-C gives the result so far."""
    size = controllers.own_size(weights) if board is None else read_size(board)
    tetris, policy = controllers.resolve(weights, *size, max_lines)
    if out:
        sim.prepare_folder(out, "run", ["games", "events"], {"scenario": "tetris"})
    played, figures = _play(tetris, policy, games, options)
    figures = {"controller": weights, **figures}
    if out:
        # The scores are saved first, since the replay takes a few seconds in which Ctrl-C or a fault could lose them.
        description = describe(tetris, policy, options["seed"], options["engine"]) | figures
        saved = sim.save_folder(out, "run", description, games=played.frame())
        saved.add({}, events=playing.trace(tetris, policy, played, options["seed"], options["engine"]))
    _show(weights, figures, as_json)


def _play(tetris: Tetris, policy: Any, games: int, options: Options) -> tuple[playing.Games, dict[str, Any]]:
    with _running_score(games) as watch:
        played = playing.play(tetris, policy, games, watch=watch, **options)
    return played, {"board": f"{tetris.width}x{tetris.height}", "max_lines": tetris.max_lines, **played.figures()}


@contextlib.contextmanager
def _running_score(games: int) -> Iterator[Callable[[playing.Games], None]]:
    """A bar of games would stand still for the hours that one can take. A file gets a line now and then."""
    in_place, due = sys.stderr.isatty(), SECONDS_BETWEEN_LINES

    def update(so_far: playing.Games) -> None:
        nonlocal due
        text = (
            f"{len(so_far.lines):,} of {games:,} games begun, {so_far.lines.sum():,} lines in {so_far.seconds:,.0f} s"
        )
        if in_place:
            print(f"\r{text}\x1b[K", end="", file=sys.stderr, flush=True)
        elif so_far.seconds >= due:
            due += max(SECONDS_BETWEEN_LINES, due / 10)
            print(text, file=sys.stderr, flush=True)

    try:
        yield update
    finally:
        if in_place:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _show(name: str, figures: dict[str, Any], as_json: bool) -> None:
    row = {"controller": name, **score_row(figures), "pieces a second": round(figures["pieces_per_second"])}
    show(as_json, figures, [row], score_note(figures))
    if figures["interrupted"]:
        raise KeyboardInterrupt
