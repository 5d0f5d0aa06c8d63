import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
import sim

LOG = pd.DataFrame(
    [
        (0, 1.0, "in", 7),
        (0, 2.0, "out", 7),
        (0, 3.0, "in", 7),
        (1, 0.5, "in", 7),
        (1, 4.0, "out", 7),
        (0, 8.0, "in", 7),
        (0, 9.0, "out", 7),
    ],
    columns=["replication", "time", "event", "entity"],
)


def test_durations_keep_those_who_never_left():
    np.testing.assert_array_equal(analysis.durations(LOG, "in", "out").duration, [1, np.nan, 3.5, 1])
    with pytest.raises(sim.InputError, match="no 'arrive' events"):
        analysis.durations(LOG, "arrive", "out")


def test_the_plain_interval_is_students():
    sample = np.random.default_rng(0).normal(size=7)
    mean, half_width = analysis.mean_interval(sample)
    assert (mean - half_width, mean + half_width) == pytest.approx(stats.ttest_1samp(sample, 0).confidence_interval())


def test_the_pooled_interval_covers():
    rng = np.random.default_rng(0)
    counts = rng.poisson(20, (1000, 30))
    intervals = map(analysis.mean_interval, rng.gamma(counts, 3.0), counts)
    assert 930 <= sum(abs(mean - 3) < half_width for mean, half_width in intervals) <= 970


def test_plots_draw_the_numbers():
    ax = analysis.plot_comparison({"$a": analysis.Interval(3, 1), "b": analysis.Interval(5, 1)}, "cost")
    assert [bar.get_width() for bar in ax.patches] == [3, 5]
    ax = analysis.plot_curve(pd.DataFrame({"episode": [0, 1], "discounted_cost": [4, 2]}))
    assert list(ax.lines[0].get_ydata()) == [4, 2]
