import math

import numpy as np
import pandas as pd
import pytest
import simpy

import analysis
import sim
from sim.model import recorder


def test_the_figures_of_observations_with_the_log_off(engine):
    def count(env, sizes):
        for size in range(1, 10_001):
            yield env.timeout(1.0)
            sizes.add(size)

    def model(env):
        sim.Observations(env, "none", within=1)
        env.process(count(env, sim.Observations(env, "size", percentiles=[50, 99.5], within=[2000, 0.5])))

    row = sim.run(model, until=math.inf, log=False, engine=engine).rows[0]
    expected = {"count": 10_000, "mean": 5000.5, "max": 10_000, "p50": 5000.5, "p99.5": 9950.005}
    for figure, value in (expected | {"within_2000": 0.2, "within_0.5": 0}).items():
        assert row[f"size_{figure}"] == pytest.approx(value)
    assert row["none_count"] == 0 and np.isnan([row[f"none_{x}"] for x in ("mean", "max", "p95", "within_1")]).all()


def call(env, agents, at, talk, patience):
    yield env.timeout(at)
    with agents.request() as turn:
        if turn in (yield turn | env.timeout(patience)):
            yield env.timeout(talk)


def test_a_service_level_counts_those_who_left_or_have_waited_too_long(engine):
    def model(env):
        agents = simpy.Resource(env, 1)
        sim.watch(env, "agents", agents, within=2, percentiles=100)
        # Answered after 0, 1 and 4; hung up after 1; and still waiting after 5 and after 1.
        for at, talk, patience in [(0, 2, 9), (1, 5, 9), (3, 9, 9), (4, 1, 1), (5, 1, 9), (9, 1, 9)]:
            env.process(call(env, agents, float(at), float(talk), float(patience)))

    row = sim.run(model, until=10.0, log=False, engine=engine).rows[0]
    assert (row["agents_wait_within_2"], row["agents_wait_p100"]) == (2 / 5, 5)


def test_the_service_level_of_erlang_c():
    def calls(env, agents, stream):
        while True:
            yield env.timeout(stream.exponential(0.5))
            env.process(call(env, agents, 0, stream.exponential(1.0), 1e9))

    def model(env):
        sim.watch(env, "agents", agents := simpy.Resource(env, 3), within=0.5)
        env.process(calls(env, agents, env.stream("calls")))

    shares = sim.run(model, until=1000, warm_up=20, replications=10, log=False).summary["agents_wait_within_0.5"]
    found = sim.mean_interval(shares, level=0.99)
    assert found.mean == pytest.approx(1 - 4 / 9 * math.exp(-0.5), abs=found.half_width)


def triage(env):
    for number in range(6):
        yield env.timeout(1.0)
        env.emit("arrive", number, level="urgent" if number % 3 else "minor")
        env.emit("leave", number, age=20.0 + number)


def test_text_fields_are_categories_in_memory_and_on_disk(engine, tmp_path):
    runs = sim.run(lambda env: env.process(triage(env)), until=9.0, replications=2, engine=engine)
    events = runs.events
    assert events.level.cat.categories.tolist() == ["minor", "urgent"] and events.age.dtype == float
    assert events.level[:4].tolist()[::2] == ["minor", "urgent"] and events.level[1::2].isna().all()
    saved = sim.run(lambda env: env.process(triage(env)), until=9.0, replications=2, engine=engine, out=tmp_path)
    pd.testing.assert_frame_equal(saved.events, events)
    assert len(saved.folder.frame("events", level="minor")) == 4
    assert len(analysis.durations(events, "arrive", "leave")) == 12


def test_a_field_that_turns_to_text_late_in_a_long_log(tmp_path, monkeypatch):
    def mixed(env):
        for number in range(9000):
            env.emit("x", number, **({"code": number % 2 / 2} if number < 4500 else {"code": "late", "size": 2}))

    monkeypatch.setattr(recorder, "PART_BYTES", 1000)
    events = sim.run(mixed, until=1, out=tmp_path).events
    assert events.code.value_counts().to_dict() == {"late": 4500, "0": 2250, "0.5": 2250}
    pd.testing.assert_frame_equal(events, sim.run(mixed, until=1).events)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda env: sim.Observations(env, "x").add(math.nan), "observation of 'x' must be a finite number"),
        (lambda env: [sim.Observations(env, "x") for _ in range(2)], "already observations called 'x'"),
        (lambda env: sim.Observations(env, "x", percentiles=0.95), "from 0 to 100"),
        (lambda env: sim.Observations(env, "x", within="20s"), "within must be a number"),
        (lambda env: sim.watch(env, "x", simpy.Store(env), within=3), "waits at a Resource"),
    ],
)
def test_bad_input(model, message):
    with pytest.raises(sim.SojournError, match=message):
        sim.run(model, until=1)
