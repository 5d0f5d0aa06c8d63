import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import analysis

SUMMARY = pd.DataFrame(
    [
        (name, size, number, size * slope + number)
        for name, slope in [("_$a^$", 1), ("b", 2)]
        for size in (2, 1)
        for number in range(3)
    ],
    columns=["policy", "size", "replication", "cost"],
)


@pytest.fixture(autouse=True)
def drawn():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).draw_without_rendering()  # a name that was read as mathematics fails here
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_comparisons():
    ax = analysis.plot_comparison({"$a": analysis.Interval(3, 1), "b": analysis.Interval(5, 1)}, "cost")
    assert [bar.get_width() for bar in ax.patches] == [3, 5]
    ax = analysis.plot_comparison(analysis.differences(SUMMARY))
    assert [bar.get_width() for bar in ax.patches] == [2, 1]
    assert ax.get_yticklabels()[0].get_text() == "size = 2, b"


def test_a_sweep():
    ax = analysis.plot_sweep(SUMMARY, "size")
    assert [list(bars[0].get_ydata()) for bars in ax.containers] == [[2, 3], [3, 5]]
    assert legend(ax) == ["_$a^$", "b"]


def test_a_curve_has_a_band_over_its_trainings():
    ax = analysis.plot_curve(pd.DataFrame({"episode": [0, 1], "discounted_cost": [4, 2]}))
    assert list(ax.lines[0].get_ydata()) == [4, 2]
    ax = analysis.plot_curve(pd.DataFrame({"episode": [0, 1] * 3, "discounted_cost": [4, 2, 5, 2, 6, 2]}))
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(
        sum(analysis.mean_interval([4, 5, 6]))
    )


def test_a_distribution_shows_the_unfinished():
    waits = pd.DataFrame({"duration": [1, 1, 3, np.nan]})
    assert list(analysis.plot_distribution(waits).patches[0].get_data().values) == [0.5, 0, 0.25]
    ax = analysis.plot_distribution(waits, cumulative=True)
    assert list(ax.lines[0].get_ydata()) == [0.5, 0.75] and legend(ax) == ["1 unfinished"]


def test_levels():
    steps = pd.DataFrame({"replication": [0, 0, 1], "time": [0.0, 2.0, 0.0], "level": [0.0, 4.0, 2.0]})
    assert analysis.plot_levels(steps[:2], until=3).lines[0].get_xydata().tolist() == [[0, 0], [2, 4], [3, 4]]
    assert list(analysis.plot_levels(steps, until=3).lines[0].get_ydata()[[0, -1]]) == [1, 3]


def test_a_policy_map():
    ax = analysis.plot_policy(
        lambda state: int(state[2] > state[0]),
        range(3),
        [0.5, 1.5],
        parts=(0, 2),
        state=(0, 7, 0),
        actions=["no", "yes"],
    )
    colours = ax.collections[0].get_array()
    assert (colours == colours[0, 0]).all(axis=2).tolist() == [[True, False, False], [True, True, False]]
    assert legend(ax) == ["no", "yes"]
