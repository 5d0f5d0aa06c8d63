"""Random streams and Poisson arrivals."""

import math

import numpy as np
import pytest
from scipy import stats

import sim


def test_a_stream_does_not_depend_on_others():
    quiet, busy = sim.Environment(seed=4), sim.Environment(seed=4)
    busy.stream("other").random(100)
    busy.stream("a", 1).random()
    assert quiet.stream("a").random() == busy.stream("a", 0).random()


@pytest.mark.parametrize(
    "stream",
    [
        lambda n: sim.Environment(seed=n).stream("a"),
        lambda n: sim.Environment(replication=n).stream("a"),
        lambda n: sim.Environment().stream("a", n),
        lambda n: sim.Environment().stream(f"a{n}"),
    ],
    ids=["seeds", "replications", "indices", "names"],
)
def test_neighbouring_streams_are_uniform_and_unrelated(stream):
    first = np.array([stream(n).random() for n in range(5000)])
    assert stats.kstest(first, "uniform").pvalue > 0.001
    pairs = np.histogram2d(first[::2], first[1::2], bins=8, range=[[0, 1]] * 2)[0]
    assert stats.chisquare(pairs.ravel()).pvalue > 0.001


def test_training_and_running_meet_different_randomness():
    class Idle:
        def act(self, state, allowed):
            return 0

        def learn(self, transition):
            pass

    def model(env):
        env.agent("a", states=1, actions=1)
        env.cost.charge(env.stream("a").random())

    trained = sim.train(model, Idle(), discount_rate=0, until=1, episodes=1)
    assert trained.curve.cost[0] != sim.run(model, trained.policy, until=1).summary.cost[0]


def source(env, arrivals):
    while (gap := arrivals.gap(env.now, env.stream("arrivals"))) < math.inf:
        yield env.timeout(gap)
        env.emit("arrive")


@pytest.mark.parametrize("repeat", [False, True])
def test_arrival_counts_match_the_integrated_rate(repeat):
    arrivals = sim.PoissonArrivals([0.5, 0, 8, 2, 0], [4, 1, 2, 2, 1], repeat=repeat)

    def model(env):
        env.process(source(env, arrivals))

    sim.check(model, until=20)
    events = sim.run(model, until=20, replications=2000, engine="compiled").events
    per_unit = np.array([0.5] * 4 + [0, 8, 8, 2, 2, 0])
    expected = 2000 * np.concatenate([per_unit, per_unit * repeat])
    counts = np.histogram(events.time, np.arange(21))[0]
    assert np.all(np.abs(counts - expected) <= 4 * np.sqrt(expected))
    totals = events.groupby("replication").size()
    assert totals.var() / totals.mean() == pytest.approx(1, abs=0.12)
    assert arrivals.expected(16.5) == pytest.approx(22 + 14 * repeat)


@pytest.mark.parametrize(("rates", "durations"), [([], 1), ([-1], 1), ([math.nan], 1), ([1], 0), ([1, 2], [1, 2, 3])])
def test_bad_profiles(rates, durations):
    with pytest.raises(sim.InputError):
        sim.PoissonArrivals(rates, durations)
