import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import analysis
import sim


def summary_of(**costs):
    parts = [pd.DataFrame({"policy": name, "replication": range(len(x)), "cost": x}) for name, x in costs.items()]
    return pd.concat(parts, ignore_index=True)


def covered(table, truth):
    return ((table.low <= truth) & (truth <= table.high)).sum()


def test_the_plain_interval_is_students():
    sample = np.random.default_rng(0).normal(size=7)
    mean, half_width = analysis.mean_interval(sample)
    assert (mean - half_width, mean + half_width) == pytest.approx(stats.ttest_1samp(sample, 0).confidence_interval())


def test_intervals_from_simulations_cover_the_known_mean():
    def model(env, trial):
        env.cost.charge(env.stream("work").gamma(9.0, 0.5))

    result = sim.experiment(model, grid={"trial": range(1000)}, until=1, replications=5, common_random_numbers=False)
    assert 930 <= covered(analysis.intervals(result.summary, "cost"), 4.5) <= 970


def test_the_pooled_interval_covers():
    rng = np.random.default_rng(0)
    counts = rng.poisson(20, (1000, 30))
    intervals = map(analysis.mean_interval, rng.gamma(counts, 3.0), counts)
    assert 930 <= sum(abs(mean - 3) < half_width for mean, half_width in intervals) <= 970


def test_rows_of_one_replication_count_as_one():
    waits = pd.DataFrame({"replication": [0, 0, 0, 1, 2, 2], "duration": [1, 2, np.nan, 6, 4, 5]})
    row = analysis.intervals(waits).iloc[0]
    assert (row["mean"], row.half_width) == analysis.mean_interval([3, 6, 9], [2, 1, 2])
    assert (row.replications, row.missing) == (3, 1)
    assert analysis.percentiles(waits, percents=[50]).iloc[0].tolist() == [5, 1, 3.6, 4, 6]


def test_one_difference_is_the_paired_t_test():
    a, noise = np.random.default_rng(1).normal(size=(2, 400))
    b = a + 0.02 + 0.1 * noise
    row, test = (
        analysis.differences(summary_of(a=a, b=b[:-1]).sample(frac=1, random_state=0), baseline="a").iloc[0],
        stats.ttest_rel(b[:-1], a[:-1]),
    )
    assert (row.low, row.high, row.p_value) == pytest.approx((*test.confidence_interval(), test.pvalue))
    assert (row.pairs, row.unpaired) == (399, 1) and row.narrowing == pytest.approx(
        np.hypot(a.std(), b.std()) / (b - a).std(), rel=0.01
    )


def test_many_differences_hold_together():
    costs = np.random.default_rng(2).normal(size=(200, 5, 8))
    tables = [analysis.differences(summary_of(**dict(zip("abcde", trial, strict=True)))) for trial in costs]
    assert len(tables[0]) == 10
    assert 2 <= sum(table.significant.any() for table in tables) <= 15  # about 55 if left uncorrected
    assert all(table.significant.any() == (table.p_value < 0.05).any() for table in tables)


def test_batch_means_cover_where_single_values_would_not():
    series = 5 + signal.lfilter([1], [1, -0.8], np.random.default_rng(3).normal(size=(1000, 2000)))
    frame = pd.DataFrame({"replication": np.repeat(range(1000), 2000), "duration": series.ravel()})
    table = analysis.batch_means(frame, batches=10)
    assert 930 <= covered(table, 5) <= 970 and table.independent.mean() > 0.9
    assert not analysis.batch_means(frame.head(2000), batches=1000).independent[0]


def test_mser_finds_the_warm_up():
    noise = np.random.default_rng(4).normal(size=1000)
    frame = pd.DataFrame({"time": np.arange(1000) / 2, "wait": noise + 8 * (np.arange(1000) < 120)})
    means = frame.wait.to_numpy().reshape(-1, 5).mean(axis=1)
    by_definition = 5 * min(range(101), key=lambda cut: means[cut:].var() / (200 - cut))
    row = analysis.warm_up(frame, "wait").iloc[0]
    assert row["drop"] == by_definition == 2 * row.time and 120 <= by_definition <= 200 and row.settled
    assert not analysis.warm_up(frame.assign(wait=(noise + 0.1).cumsum()), "wait").settled[0]
