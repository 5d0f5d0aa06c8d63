"""The views of Tetris for `sojourn report`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import analysis
import sim
from analysis import Answer, View
from analysis.reports.wording import counted
from scenarios.tetris.pieces import MASKS, PICTURES, WIDTHS
from scenarios.tetris.playing import AT_EACH_END
from scenarios.tetris.rules import FLOOR, MAX_HEIGHT, WALLS, drop, empty_board, read_size, settle
from scenarios.tetris.scores import score_note, score_row

PIECES_A_SECOND, BINS = 3, 30


def views(folder: sim.Folder) -> list[View]:
    return [*_scores(folder), *_replays(folder), *_learning(folder), *_weights(folder)]


def _scores(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("games"):
        return
    figures, games = folder.description, folder.frame("games")
    row, who = score_row(figures), figures.get("controller") or "The trained controller"
    score = f"{who} clears {row['mean lines']} lines a game on a {row['board']} board"
    yield Answer(f"{score}, over {counted(row['games'], 'game')}. {score_note(figures)}")
    yield View("Score", pd.DataFrame([row]))
    ax, most = analysis.new_axes(), int(games["lines"].max())
    edges = np.linspace(0, most + 1, min(BINS, most + 1) + 1).tolist()
    lost, capped = games["lines"][~games["capped"]], games["lines"][games["capped"]]
    if len(lost):
        ax.hist(lost, edges, color="C0", label=f"lost ({len(lost):,})")
    if len(capped):
        beneath = np.histogram(lost, edges)[0]
        ax.hist(capped, edges, bottom=beneath, color="C1", hatch="//", label=f"capped, not lost ({len(capped):,})")
    ax.set(xlabel="lines", ylabel="games")
    ax.locator_params(axis="y", integer=True)
    ax.legend()
    yield View("Lines in each game", ax)


def _replays(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("events"):
        return
    events, first = folder.frame("events"), folder.frame("games").iloc[0]
    moves, cells = events[events["event"] == "place"], events[events["event"] == "cell"]
    numbers, pieces = moves["time"].astype(int), int(first["pieces"])
    whole = f"The first game was {'capped' if first['capped'] else 'lost'} at {first['lines']:,} lines."
    script, size = Path(__file__).with_name("replay.js").read_text(), read_size(folder.description["board"])
    parts = {"Replay": range(pieces)}
    if pieces > 2 * AT_EACH_END:
        parts = {"Replay: the opening": range(AT_EACH_END), "Replay: the last pieces": range(pieces)[-AT_EACH_END:]}
    for title, shown in parts.items():
        if shown and shown[-1] > numbers.max():
            yield View(
                title,
                None,
                f"{whole} Its log ends after {len(moves):,} of its {pieces:,} pieces, so these are not shown.",
            )
            continue
        skips = shown.start > 0 and len(moves) < pieces
        played = moves[numbers.isin(shown)] if skips else moves
        lines = first["lines"] - played["value"].sum() if skips else 0
        data = replay_data(played, shown, *size, cells if skips else cells[:0], int(lines))
        data["ending"] = "And so on" if shown.stop < pieces else "Capped, not lost" if first["capped"] else "Lost"
        replay = analysis.Replay(script, data, shown.start, max(shown.stop, 1), PIECES_A_SECOND, unit="pieces")
        yield View(title, replay, whole + " Grey cells were there before these pieces." * skips)


def replay_data(
    moves: pd.DataFrame, shown: range, width: int, height: int, filled: pd.DataFrame, lines: int
) -> dict[str, Any]:
    """A frame for each piece that is `shown`, and one for after the last. Rows count from the floor.

    The cells that are `filled`, and the `lines`, are from before the first of the `moves`.
    """
    board, frames = empty_board(width), []
    rows = [["."] * width for _ in range(MAX_HEIGHT)]
    for row, column in filled.reindex(columns=["value", "column"]).astype(int).values.tolist():
        rows[row][column] = "#"
        board[column + WALLS] |= 1 << (FLOOR - 1 - row)

    def frame(**more: Any) -> dict[str, Any]:
        return {"rows": [text for row in rows[:height] if (text := "".join(row).rstrip("."))], "lines": lines, **more}

    placed = moves[moves["time"] < shown.stop].reindex(
        columns=["time", "entity", "shape", "column"]
    )  # there may be none
    for number, piece, shape, column in placed.astype(int).values.tolist():
        placement, name = drop(board, shape, column + WALLS, WIDTHS[shape]), list(PICTURES)[piece]
        masks = enumerate(MASKS[shape].tolist())
        cells = [(column + x, row) for x, mask in masks for row in _rows_in(mask << placement.row)]
        full_rows = _rows_in(settle(board, placement, board))
        if number in shown:
            frames.append(frame(piece=name, cells=cells, full=full_rows))
        for x, row in cells:
            rows[row][x] = name
        for row in full_rows:
            rows[row:] = [*rows[row + 1 :], ["."] * width]
        lines += len(full_rows)
    return {"width": width, "height": height, "first": shown.start, "frames": [*frames, frame()]}


def _rows_in(bits: int) -> list[int]:
    """From the top down."""
    rows = []
    while bits:
        rows.append(FLOOR - (bits & -bits).bit_length())
        bits &= bits - 1
    return rows


def _learning(folder: sim.Folder) -> Iterator[View]:
    if not folder.has("curve"):
        return
    curve, description = folder.frame("curve"), folder.description
    note = f"Each point is an episode's own estimate, on a board of {description['practice_board']}."
    if never := curve["lines_per_loss"].isna().sum():
        note += f" {never:,} episodes were capped before any loss, and are left out."
    if description["training_pieces"] < description["planned_pieces"]:
        note += " Training was stopped early."
    ax = analysis.new_axes()
    ax.plot(curve["pieces_so_far"], curve["lines_per_loss"], ".", markersize=3 if len(curve) > 500 else 7, alpha=0.5)
    ax.set(xlabel="pieces of training", ylabel="lines for each game lost", yscale="symlog", ylim=(0, None))
    ax.ticklabel_format(axis="x", scilimits=(0, 4))
    yield Answer(f"It was trained on {description['training_pieces']:,} pieces, and has not been tested yet.")
    yield View("Learning", ax, note)


def _weights(folder: sim.Folder) -> Iterator[View]:
    if weights := folder.description.get("weights"):
        table = pd.DataFrame({"feature": list(weights), "weight": [f"{weight:.4g}" for weight in weights.values()]})
        yield View("Weights", table, "The placement with the greatest weighted sum is played.")
