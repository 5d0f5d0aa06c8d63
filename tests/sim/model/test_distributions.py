"""Distributions and traces."""

import math

import numpy as np
import pandas as pd
import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sim

SHARES = np.array([1e-9, 1e-4, 0.013, 0.3, 0.5, 0.77, 0.999, 1 - 1e-9])


def draws(distribution, count=20_000):
    stream = np.random.default_rng(0)
    return [distribution.draw(stream) for _ in range(count)]


@pytest.mark.parametrize("frozen", [stats.gamma(0.5, scale=3), stats.lognorm(1.5), stats.triang(0.2, 1, 5)])
def test_a_table_is_true_to_scipy(frozen):
    table = sim.distribution(frozen)
    assert table.quantile(SHARES) == pytest.approx(frozen.ppf(SHARES), rel=2e-4)
    assert (table.mean, table.deviation) == pytest.approx((frozen.mean(), frozen.std()), rel=2e-4)
    assert draws(table, 100) == pytest.approx(frozen.ppf(np.random.default_rng(0).random(100)), rel=2e-4)


def test_a_lognormal_has_the_mean_and_deviation_that_were_asked_for():
    service = sim.lognormal(10, 4)
    assert (service.mean, service.deviation) == pytest.approx((10, 4), rel=1e-4)
    assert set(draws(sim.lognormal(3, 0), 10)) == {3}


def test_truncating():
    cut, exact = sim.distribution(stats.norm(2, 3)).truncated(0, 5), stats.truncnorm(-2 / 3, 1, 2, 3)
    assert cut.quantile(SHARES) == pytest.approx(exact.ppf(SHARES), abs=1e-3)
    assert cut.mean == pytest.approx(exact.mean(), rel=1e-4)
    batches = sim.distribution(stats.poisson(2)).truncated(1)
    assert batches.mean == pytest.approx(2 / (1 - math.exp(-2)))
    assert {type(size) for size in draws(batches, 100)} == {int} and min(draws(batches, 100)) == 1


def test_empirical_draws_follow_the_weights():
    kinds = pd.Series(draws(sim.empirical(["sales", "help", "sales", "none"], [1, 2, 5, 0])))
    assert kinds.value_counts(normalize=True).to_dict() == pytest.approx({"sales": 0.75, "help": 0.25}, abs=0.01)
    assert sim.empirical(pd.to_timedelta(["1min", "2min"])).mean == 90


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20))
def test_smoothing_keeps_the_mean_and_the_range(values):
    smooth = sim.empirical(values, smooth=True)
    assert smooth.mean == pytest.approx(np.mean(values), abs=1e-6)
    assert all(min(values) - 1e-9 <= value <= max(values) + 1e-9 for value in draws(smooth, 20))
    assert smooth.truncated(min(values), max(values)).mean == pytest.approx(smooth.mean, abs=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sim.empirical([]), "empty"),
        (lambda: sim.empirical([1, math.nan]), "finite"),
        (lambda: sim.empirical(["a", math.nan]), "all text"),
        (lambda: sim.empirical([1, 2], [1, -1]), "weight"),
        (lambda: sim.lognormal(0, 1), "mean over 0"),
        (lambda: sim.distribution(stats.gamma), "with its parameters"),
        (lambda: sim.distribution(stats.gamma(-1)), "not valid"),
        (lambda: sim.lognormal(1, 1).truncated(-2, -1), "no values from -2 to -1"),
        (lambda: sim.Trace([]), "at least one"),
        (lambda: sim.Trace([1, 2], [3]), "2 values"),
        (lambda: sim.Trace([-1]), "before its start"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(sim.InputError, match=message):
        make()


def test_a_process_draws_the_same_on_each_engine(engine):
    gaps, sizes = sim.lognormal(2, 1).truncated(1, 4), sim.empirical([1, 2, 5])

    def orders(env):
        while True:
            yield env.timeout(gaps.draw(env.stream("gaps")))
            env.emit("order", sizes.draw(env.stream("sizes")))

    events = sim.run(lambda env: env.process(orders(env)), until=100, engine=engine).events
    stream = sim.Environment().stream
    assert events.time.tolist() == pytest.approx(gaps.quantile(stream("gaps").random(len(events))).cumsum())
    assert events.entity.tolist() == sizes.quantile(stream("sizes").random(len(events))).tolist()


def test_a_trace_gives_lindleys_waits(engine):
    stamps = pd.Timestamp("2024-03-04 08:00", tz="Europe/Oslo") + pd.to_timedelta([30, 0, 0, 100], "s")
    trace = sim.Trace(stamps, pd.to_timedelta([5, 20, 25, 1], "s"), start="2024-03-04 08:00")

    def call(env, desk, talk):
        with desk.request() as turn:
            yield turn
            env.emit("answered")
            yield env.timeout(talk)

    def model(env):
        desk = simpy.Resource(env)
        trace.replay(env, lambda talk: call(env, desk, talk))

    runs = sim.run(model, until=math.inf, replications=2, engine=engine)
    assert runs.events.time.tolist() == [0, 20, 45, 100] * 2
    assert sim.Trace(stamps).times[0] == 8 * 3600
