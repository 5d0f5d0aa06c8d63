"""Files in `formats/N` were written in format version N. Every later release must open them, so never rewrite them."""

import functools
import importlib
import json
import pathlib
import shutil
import sys

import numpy as np
import pytest

import analysis
import learners
import sim
from examples.admission import clinic
from scenarios import elevator
from scenarios.elevator.controllers import LookAhead
from sim.running.job import Job
from sim.storage.archive import read_archive, write_archive
from sim.support.names import digest

FOLDER = pathlib.Path(__file__).parent / "formats" / "1"
SMALL = elevator.Elevators(elevator.Building(floors=2, cars=1))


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
    ("learner", "values"), [(learners.DQN, [4.76878439, 4.38163874]), (learners.PPO, [0.10731424, -0.10731424])]
)
def test_a_deep_learner_goes_on_to_the_result_of_an_unbroken_run(learner, values, tmp_path):
    pytest.importorskip("torch")
    checkpoint, done = shutil.copy(FOLDER / f"{learner.__name__.lower()}.npz", tmp_path), []
    settings = {"discount_rate": 0.05, "until": 20, "episodes": 6, "checkpoint": checkpoint, "progress": done.append}
    trained = sim.train(clinic, learner(hidden=4, memory=128), **settings)
    assert done[0] > 1
    assert trained.policy.rule.q.values((1, 0)) == pytest.approx(values, rel=1e-4)


def test_saved_weights_of_the_best_controller_run_and_are_not_trained_over(tmp_path):
    out = shutil.copytree(FOLDER / "best", tmp_path / "a")
    saved = json.loads((out / "weights.json").read_text())["weights"]
    assert LookAhead.load(out / "weights.json").table[0].tolist() == [*saved["squared_wait"], 0]
    assert elevator.figures(elevator.run(SMALL, out, 1, engine="simpy"))["passengers"] > 0
    with pytest.raises(sim.InputError, match="train into another place"):
        elevator.train(SMALL, 2, "best", out=out)


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.iterdir() if path.is_dir()))
def test_folders(name, tmp_path):
    folder = sim.read_folder(FOLDER / name)
    assert sum(len(folder.frame(frame)) for frame in folder.frames) > 0
    page = analysis.report(FOLDER / name, tmp_path / "page.html").read_text()
    assert "<img" in page or "<canvas" in page


def priced(env, price=1.0):
    env.agent("a", states=1, actions=2)
    env.cost.charge(price * env.stream("noise").random())


@pytest.mark.parametrize("is_watched", [False, True])
def test_batches_of_version_1_are_used_if_they_repeat(tmp_path, is_watched):
    def study(price):
        model = functools.partial(priced, price=price)
        return sim.experiment(model, len, until=1, replications=3, out=tmp_path).summary.cost.tolist()

    rows = sim.run(priced, len, until=1, replications=2).rows
    first, rows[0]["cost"] = rows[0]["cost"], 99.0  # shows whether the batch is used
    rows[1] |= {"desk_mean_wait": 1.0} if is_watched else {}
    study(1.0)
    content = json.loads((tmp_path / "pieces" / "settings.json").read_text()) | {"version": 1, "cells": {"{}": {}}}
    shutil.rmtree(tmp_path / "pieces")
    home = digest(f"{digest(json.dumps(content['settings'], sort_keys=True))}{{}}{{}}")
    (tmp_path / "pieces" / f"{home:016x}").mkdir(parents=True)
    (tmp_path / "pieces" / f"{home:016x}" / "0-1.json").write_text(json.dumps(rows))
    (tmp_path / "pieces" / "settings.json").write_text(json.dumps(content))
    with pytest.raises(sim.InputError, match="do not repeat"):
        study(2.0)
    assert study(1.0)[:2] == study(1.0)[:2] == [first if is_watched else 99.0, rows[1]["cost"]]


def test_a_checkpoint_of_version_1_is_refused_unless_it_repeats(tmp_path):
    path = shutil.copytree(FOLDER / "elevator", tmp_path / "a") / "checkpoint.npz"
    content = read_archive(path, "checkpoint", 1)
    content["curve"]["cost"] *= 1.01
    write_archive(path, "checkpoint", 1, content)
    with pytest.raises(sim.InputError, match="do not repeat"):
        elevator.train(elevator.Elevators(), 2, out=path.parent)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The model of the unfinished work of version 2, a copy of which is now the current folder."""
    if sys.version_info[:2] != (3, 11):
        pytest.skip("fingerprints are of bytecode, so work goes on only on the Python that began it")
    monkeypatch.chdir(shutil.copytree(FOLDER.with_name("2") / "unfinished", tmp_path / "a"))
    monkeypatch.syspath_prepend(tmp_path / "a")
    yield importlib.import_module("shop")
    del sys.modules["shop"]


def test_a_checkpoint_of_version_2_goes_on_unless_the_model_has_changed(shop):
    def train(**options):
        return sim.train(shop.shop, learners.QLearning(), discount_rate=0.1, until=5, episodes=6, **options)

    done = []
    resumed, unbroken = train(checkpoint="checkpoint.npz", progress=done.append), train()
    assert done == [4, 5, 6]
    assert resumed.policy.rule.q.values((0,)).tolist() == unbroken.policy.rule.q.values((0,)).tolist()
    shop.PRICE = 3.0
    with pytest.raises(sim.InputError, match="PRICE"):
        train(checkpoint="checkpoint.npz")


def test_batches_of_version_2_are_used_unless_the_model_has_changed(shop, monkeypatch):
    def study(**options):
        return sim.experiment(shop.shop, shop.always, until=5, replications=3, log="events", **options)

    assert len(sim.read_folder("experiment").frame("events")) == 10
    versions = json.loads(pathlib.Path("experiment", "experiment.json").read_text())["versions"]
    monkeypatch.setattr("sim.running.experiments.batches.versions", lambda: versions)  # others are refused
    unbroken, played, batch = study(), [], Job.batch
    monkeypatch.setattr(Job, "batch", lambda job, numbers: played.extend(numbers) or batch(job, numbers))
    resumed = study(out="experiment")
    assert played == [2]
    assert resumed.summary.equals(unbroken.summary)
    assert resumed.events.time.tolist() == unbroken.events.time.tolist()
    shop.PRICE = 3.0
    with pytest.raises(sim.InputError, match="PRICE"):
        study(out="experiment")
