"""Files in `formats/N` were written in format version N. Every later release must open them, so never rewrite them."""

import pathlib
import shutil

import numpy as np
import pytest

import learners
import sim
from scenarios import elevator, saved

FOLDER = pathlib.Path(__file__).parent / "formats" / "1"


@pytest.mark.parametrize(
    ("name", "state", "values"),
    [
        ("table.npz", (1, 0), [14.272806486973344, 12.206643729793495]),
        ("linear.npz", (1, 0), [10.608611162256846, 7.715709333761936]),
        ("elevator/policy.npz", np.ones(47), [0.4219921288319074, 0.1150681161542312]),
    ],
)
def test_policies(name, state, values):
    assert learners.load(FOLDER / name).rule.q.values(state) == pytest.approx(values)


def test_an_interrupted_training_goes_on(tmp_path):
    hours_done = []
    elevator.train(
        elevator.Elevators(), 2, out=shutil.copytree(FOLDER / "elevator", tmp_path / "a"), progress=hours_done.append
    )
    assert hours_done == [2]


@pytest.mark.parametrize(
    ("name", "view"), [("run", "Replay"), ("experiment", "Differences in cost"), ("elevator", "Learning")]
)
def test_folders(name, view, tmp_path):
    folder = sim.read_folder(FOLDER / name)
    assert all(len(folder.frame(frame)) for frame in folder.frames if frame != "failures")
    saved.report(FOLDER / name, tmp_path / "page.html")
    assert f"<h2>{view}</h2>" in (tmp_path / "page.html").read_text()
