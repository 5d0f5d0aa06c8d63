"""The folders of a study, as they were first written. Never rewrite them."""

import json
import pathlib
import shutil
import sys

import pytest

import analysis
import learners
import sim
from sim.running.job import Job
from sim.running.warm_up import set_warm_up

FOLDER = pathlib.Path(__file__).parent / "formats" / "2" / "study"


def test_they_open():
    best = sim.Optimisation.read(FOLDER / "optimisation")
    assert best.best == {"staff": 3} and "The best design is staff=3, with cost 6" in str(best)
    assert sim.Sensitivity.read(FOLDER / "sensitivity").table.swing.tolist() == [3.75, 2]
    assert analysis.Fits.read(FOLDER / "fit").best.mean == pytest.approx(2, rel=0.01)
    assert analysis.ArrivalRates.read(FOLDER / "arrivals").table["count"].tolist() == [2, 1]
    assert sim.read_folder(FOLDER / "run").frame("events").day.tolist() == ["Monday"]


def test_a_training_with_a_race_opens():
    assert sim.read_folder(FOLDER / "training").frame("race").chosen.any()
    assert learners.load(FOLDER / "training" / "policy.npz").act((0,)) == 1


def test_the_warm_up_that_a_pilot_chose_is_kept():
    steady = Job(
        lambda env: env.cost.add_rate(1.0), None, until=100, seed=0, engine="simpy", discount_rate=0, log=False
    )
    assert set_warm_up([steady], "auto", 1) == 0
    assert set_warm_up([steady], "auto", 1, FOLDER / "piloted") == 15


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="fingerprints are of bytecode")
def test_an_optimisation_goes_on(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FOLDER, tmp_path / "study"))
    monkeypatch.syspath_prepend(tmp_path / "study")
    from kiosk import kiosk

    versions = json.loads(pathlib.Path("optimisation", "optimisation.json").read_text())["versions"]
    monkeypatch.setattr("sim.running.experiments.batches.versions", lambda: versions)  # others are refused
    played, batch = [], Job.batch
    monkeypatch.setattr(Job, "batch", lambda job, numbers: played.extend(numbers) or batch(job, numbers))
    assert sim.optimise(kiosk, over={"staff": range(1, 5)}, until=1, out="optimisation").best == {"staff": 3}
    assert played and min(played) >= 5
    del sys.modules["kiosk"]
