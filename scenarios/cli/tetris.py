"""`sojourn tetris`."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from scenarios.cli.terminal import AsJson, Engine, EngineOption, Out, Seed, Workers, print_json, print_table
from scenarios.tetris.scores import HEADER, score_note, score_row

if TYPE_CHECKING:
    from scenarios.tetris.model import Tetris
    from scenarios.tetris.playing import Games

app = typer.Typer(help="Train and play Tetris controllers.")

TEST_CAP = 100_000  # lines, on a board ten wide: both the pieces in a line and their placements grow with the width
MOST_WORKERS = 8
SECONDS_BETWEEN_LINES = 10.0

Board = Annotated[str, typer.Option(help="Width x height.")]
GameCount = Annotated[int, typer.Option(min=1, max=1_000_000, help="Fresh games to play.")]


class LearnerName(StrEnum):
    cma = "cma"
    ce = "ce"
    asa = "asa"
    lambda_ = "lambda"
    td = "td"


class Features(StrEnum):
    bertsekas = "bertsekas"
    classic = "classic"
    nine = "nine"
    extended = "extended"


def _option(text: str, default: str, **more: Any) -> Any:
    return typer.Option(help=text, show_default=default, **more)


@app.command()
def train(
    board: Board = "10x10",
    learner: Annotated[
        LearnerName, typer.Option(case_sensitive=False, help="CMA-ES, cross-entropy, ASA, λ-policy iteration or TD(λ).")
    ] = LearnerName.cma,
    features: Annotated[
        Features | None,
        _option("What it sees.", "bertsekas for lambda, else extended", case_sensitive=False),
    ] = None,
    pieces: Annotated[int | None, _option("Pieces to train on.", "a few minutes' worth", min=1)] = None,
    games: GameCount = 200,
    max_lines: Annotated[int | None, _option("Cap those games.", f"{TEST_CAP:,}, less on wide boards", min=1)] = None,
    out: Annotated[
        Path | None, _option("The folder for the controller.", "runs/tetris-BOARD-LEARNER-SEED", file_okay=False)
    ] = None,
    engine: EngineOption = Engine.compiled,
    workers: Annotated[
        int | None, _option("Processes to use. It changes no result.", f"one a core, up to {MOST_WORKERS}", min=1)
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train a controller from nothing, and test it. Ctrl-C keeps it so far, and the same command then goes on."""
    from scenarios.tetris import playing, training
    from scenarios.tetris.model import Tetris
    from scenarios.tetris.plans import METHODS
    from scenarios.tetris.rules import read_size

    width, height = read_size(board)
    seen = features.value if features else METHODS[learner.value].features
    out = out or Path("runs", f"tetris-{width}x{height}-{learner.value}-{seed}")
    sim.prepare_folder(out, "training", ["curve", "games"])
    workers, started = workers or min(os.cpu_count() or 1, MOST_WORKERS), time.perf_counter()
    settings: dict[str, Any] = {"seed": seed, "engine": engine.value}
    with sim.progress_bar("training pieces", 1) as progress:
        try:
            trained = training.train(
                Tetris(width, height, seen),
                learner.value,
                pieces,
                workers=workers,
                out=out,
                progress=progress,
                **settings,
            )
        except sim.Interrupted as interruption:
            if interruption.trained.episodes:
                typer.echo(f"Stopped. The controller so far is in {out}; run the same command to go on.", err=True)
            raise
    seconds = time.perf_counter() - started
    tetris = Tetris(width, height, seen, max_lines or int(TEST_CAP / max(width / 10, 1) ** 2))
    played, figures = _play(tetris, trained.policy, games, workers=workers, **settings)
    figures["training_seconds"] = seconds
    saved = sim.read_folder(out, "training").add(figures, games=played.frame())
    saved.add({}, events=playing.trace(tetris, trained.policy, played, **settings))
    shown = {name: saved.description[name] for name in ("learner", "features", "weights", "training_pieces")}
    _show(str(out), figures | shown | {"out": str(out)}, as_json)


@app.command()
def play(
    weights: Annotated[str, typer.Option(help="dt10, dt20, bcts, dellacherie, or a folder from `train`.")] = "dt10",
    board: Annotated[str | None, _option("Width x height.", "the folder's own, or 10x10")] = None,
    games: GameCount = 100,
    max_lines: Annotated[int | None, _option("Cap each game at this many lines.", "no cap", min=1)] = None,
    out: Out = None,
    engine: EngineOption = Engine.compiled,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play fresh games. Ctrl-C gives the result so far."""
    from scenarios.tetris import controllers, playing, training
    from scenarios.tetris.rules import read_size

    size = controllers.own_size(weights) if board is None else read_size(board)
    tetris, policy = controllers.resolve(weights, *size, max_lines)
    if out:
        sim.prepare_folder(out, "run", ["games", "events"])
    played, figures = _play(tetris, policy, games, seed=seed, engine=engine.value, workers=workers)
    figures = {"controller": weights, **figures}
    if out:
        # The scores are saved first, since the replay takes a few seconds in which Ctrl-C or a fault could lose them.
        description = training.describe(tetris, policy, seed, engine.value) | figures
        saved = sim.save_folder(out, "run", description, games=played.frame())
        saved.add({}, events=playing.trace(tetris, policy, played, seed=seed, engine=engine.value))
    _show(weights, figures, as_json)


def _play(tetris: "Tetris", policy: Any, games: int, **settings: Any) -> tuple["Games", dict[str, Any]]:
    from scenarios.tetris import playing

    with _running_score(games) as watch:
        played = playing.play(tetris, policy, games, watch=watch, **settings)
    return played, {"board": f"{tetris.width}x{tetris.height}", "max_lines": tetris.max_lines, **played.figures()}


@contextlib.contextmanager
def _running_score(games: int) -> Iterator[Callable[["Games"], None]]:
    """A bar of games would stand still for the hours that one can take. A file gets a line now and then."""
    in_place, due = sys.stderr.isatty(), SECONDS_BETWEEN_LINES

    def show(so_far: "Games") -> None:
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
        yield show
    finally:
        if in_place:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _show(name: str, figures: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(figures)
    else:
        speed = f"{figures['pieces_per_second']:,.0f}"
        print_table(
            ["controller", *HEADER, "pieces a second"], [[name, *score_row(figures), speed]], score_note(figures)
        )
    if figures["interrupted"]:
        raise KeyboardInterrupt
