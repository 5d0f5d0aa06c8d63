"""Going on from saved work gives what starting afresh would, or is refused."""

import argparse
import functools
import math
import os
import sqlite3
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
import simpy

import learners
import sim


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RATE", "0")


def experiment(read, **settings):
    model = functools.partial(priced, read=read)
    return sim.experiment(model, lambda state: 0, until=1, replications=2, out="saved", **settings).summary.cost[1]


def train(read, learner=None):
    model, settings = functools.partial(priced, read=read), {"discount_rate": 1, "until": 1, "episodes": 2}
    return sim.train(model, learner or learners.QLearning(), checkpoint="saved.npz", **settings).curve.cost[1]


def priced(env, read):
    env.agent("a", states=1, actions=2)
    env.cost.charge(float(read()))


def store(rate):
    with sqlite3.connect("rates") as database:
        database.execute(f"pragma user_version = {rate}")


@functools.cache
def cached():
    return Path("rate").read_text()


INPUTS = {
    "file": (lambda: Path("rate").read_text(), lambda rate: Path("rate").write_text(str(rate))),
    "cached file": (cached, lambda rate: Path("rate").write_text(str(rate))),
    "csv": (
        lambda: pd.read_csv("r" + os.extsep + "csv").a[0],
        lambda rate: pd.DataFrame({"a": [rate]}).to_csv("r.csv"),
    ),
    "arrow": (
        lambda: pq.read_table("r.pq")["a"][0].as_py(),
        lambda rate: pd.DataFrame({"a": [rate]}).to_parquet("r.pq"),
    ),
    "parquet": (
        lambda: pd.read_parquet(Path("days", "r")).a[0],
        lambda rate: Path("days").mkdir(exist_ok=True) or pd.DataFrame({"a": [rate]}).to_parquet("days/r"),
    ),
    "presence": (lambda: 1 + os.path.exists("2"), lambda rate: Path(str(rate)).touch()),
    "sqlite": (lambda: sqlite3.connect("rates").execute("pragma user_version").fetchone()[0], store),
    "folder": (lambda: len(list(Path("days").glob("*"))), lambda rate: Path("days", str(rate)).mkdir(parents=True)),
    "variable": (lambda: os.getenv("RATE"), lambda rate: os.environ.update(RATE=str(rate))),
}


@pytest.mark.parametrize("work", [experiment, train])
@pytest.mark.parametrize("name", INPUTS)
def test_a_changed_input_is_noticed(work, name):
    read, write = INPUTS[name]
    write(1)
    assert float(read()) == work(read) == work(read) == 1
    write(2)
    with pytest.raises(sim.InputError, match=r"from before the (file|folder|environment variable) \S+ changed"):
        work(read)


def test_workers_report_their_inputs_and_overwrite_starts_afresh():
    read, write = (lambda: Path("rate").read_text()), INPUTS["file"][1]
    write(1)
    experiment(read, workers=2)
    write(2)
    Path("saved/pieces/settings.json").unlink()
    with pytest.raises(sim.InputError, match="the file rate changed"):
        experiment(read)
    assert experiment(read, overwrite=True) == experiment(read) == 2


def test_overwrite_starts_afresh_after_a_change_that_cannot_be_seen(monkeypatch):
    for rate in (1, 2):
        monkeypatch.setattr(math, "rate", rate, raising=False)
        with sim.claim_folder(".", overwrite=True):
            assert experiment(lambda: math.rate, overwrite=True) == train(lambda: math.rate) == rate


def test_a_file_or_a_database_that_is_already_open_is_an_input():
    Path("rate").write_text("1")
    with open("rate") as file, sqlite3.connect("rates") as database:
        store(1)

        def read():
            return float(file.read()) * database.execute("pragma user_version").fetchone()[0]

        assert experiment(read) == experiment(read) == 1
        for name, write in [("rate", INPUTS["file"][1]), ("rates", store)]:
            write(2)
            with pytest.raises(sim.InputError, match=f"the file {name} changed"):
                experiment(read)
            write(1)


def test_a_saved_experiment_fills_a_cache_once():
    loads = []
    load = functools.cache(lambda: loads.append(1))
    sim.experiment(lambda env, staff: load(), grid={"staff": [1, 2]}, until=1, out="saved")
    assert loads == [1]


@pytest.mark.parametrize(
    "body",
    [
        "desk = simpy.Resource(None); desk._capacity = STAFF; return desk.capacity",
        "return eval('STAFF')",
        "return globals()['STAFF']",
        "return len(pd.DataFrame({'a': [1, 2]}).query('a <= @STAFF'))",
        "limit = STAFF; return len(pd.DataFrame({'a': [1, 2]}).query('a <= @limit'))",
    ],
)
def test_a_value_that_only_a_library_reads_counts(body):
    Path("staffing.py").write_text(source := f"def read(): {body}")
    exec(compile(source, os.path.abspath("staffing.py"), "exec"), names := {"STAFF": 1, "pd": pd, "simpy": simpy})
    assert experiment(names["read"]) == 1
    names["STAFF"] = 2
    with pytest.raises(sim.InputError, match="differed"):
        experiment(names["read"])


@pytest.mark.parametrize("settings", [type("g", (), {}), argparse.Namespace()])
def test_only_the_settings_that_the_model_reads_count(settings):
    exec("read = lambda: g.rate", names := {"g": settings})
    settings.rate = 1
    for settings.number_of_runs in (10, 20):
        assert experiment(names["read"]) == 1
    settings.rate = 2
    with pytest.raises(sim.InputError, match="differed"):
        experiment(names["read"])


def test_a_file_that_the_model_writes_is_no_input():
    def read():
        with open("trace.txt", "a") as file:
            return file.write("x")

    Path("trace.txt").touch()
    assert experiment(read) == experiment(read) == 1 and Path("trace.txt").read_text() == "xx"


@pytest.mark.parametrize("work", [experiment, train])
@pytest.mark.parametrize("edit", [("1.0 +", "2.0 +"), ("penalty = 1", "penalty = 2"), ("[1.0]", "[2.0]")])
def test_an_edit_is_noticed(work, edit):
    def reader(source):
        exec(source, names := {"pd": pd})
        return names["read"]

    source = "penalty = 1\nPRICES = pd.Series([0.0] * 999 + [1.0])\nread = lambda: 1.0 + penalty + PRICES[999]"
    assert work(reader(source)) == work(reader(source)) == 3
    with pytest.raises(sim.InputError, match="differed"):
        work(reader(source.replace(*edit)))


def test_a_learners_settings_count_and_what_it_has_learned_does_not():
    class Own(sim.Learner):
        def __init__(self, step):
            self.step, self.episodes = step, 0

        def end_episode(self, summary):
            self.episodes += 1

        def state_dict(self):
            return {"episodes": self.episodes}

        def load_state_dict(self, state):
            self.episodes = state["episodes"]

    for learner in [Own(0.1)] * 2 + [Own(0.1)]:
        train(float, learner)
        assert learner.episodes == 2
    with pytest.raises(sim.InputError, match="whose learner differed"):
        train(float, Own(0.2))


@pytest.mark.parametrize("pattern", ["*.events.parquet", "*.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data.replace(b"7.5", b"7.4") + b" "])
def test_a_damaged_batch_is_done_again(pattern, damage):
    def study():
        result = sim.experiment(
            lambda env: env.emit("x", value=env.tally("n", 7.5) or 1), until=1, log=True, out="saved"
        )
        return result.summary.n.tolist(), len(result.events)

    study()
    path = min(Path("saved/pieces").glob(f"*/{pattern}"))
    path.write_bytes(damage(path.read_bytes()))
    assert study() == ([7.5] * 30, 30)
