import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
import sim

FEW = ["expon", "gamma", "lognorm", "norm"]


@pytest.mark.parametrize(
    ("frozen", "among"),
    [
        (stats.weibull_min(2.5, scale=1e-3), None),
        (stats.expon(scale=3), FEW),
        (stats.expon(30, 10), FEW),
        (stats.gamma(0.4), FEW),
        (stats.norm(-3, 1), ["norm", "logistic", "uniform"]),
        (stats.poisson(3), ["poisson", "nbinom", "geom", "norm"]),
        (stats.randint(1, 7), ["uniform", "randint", "binom"]),
    ],
)
def test_the_true_family_wins(frozen, among):
    fits = analysis.fit(frozen.rvs(2000, random_state=1), among=among)
    assert fits.best.name == frozen.dist.name and "Even that" not in fits.verdict()
    assert fits.best.mean == pytest.approx(frozen.mean(), rel=0.06)


@pytest.mark.parametrize("count", [100, 50_000])
def test_the_parameters_are_those_of_greatest_likelihood(count):
    values = stats.gamma(2.5, scale=4).rvs(count, random_state=2)
    fits, (shape, _, scale) = analysis.fit(values, among="gamma"), stats.gamma.fit(values, floc=0)
    assert fits.best.parameters == pytest.approx({"a": shape, "loc": 0, "scale": scale}, rel=0.01)
    assert fits.table.distance[0] == pytest.approx(stats.kstest(values, fits.best.scipy.cdf).statistic, abs=3e-4)


def test_rounding_to_zero_does_not_spoil_a_fit():
    minutes = stats.lognorm(1, scale=2).rvs(5000, random_state=3)
    fits = analysis.fit(pd.to_timedelta([*minutes.round(), math.nan], "min"), among=["lognorm", "expon"])
    spread, _, scale = stats.lognorm.fit(60 * minutes, floc=0)
    assert fits.best.parameters == pytest.approx({"s": spread, "loc": 0, "scale": scale}, rel=0.015)
    assert fits.missing == 1


def test_unfinished_values():
    patience, wait = np.random.default_rng(4).exponential([[200], [40]], (2, 3000))
    seen = np.minimum(patience, wait)
    fits = analysis.fit(seen, among=["expon", "norm"], unfinished=wait < patience)
    assert fits.best.mean == pytest.approx(seen.sum() / (patience < wait).sum(), rel=0.005)
    assert fits.empirical.cdf(50) == pytest.approx(1 - math.exp(-50 / 200), abs=0.03)


def test_a_sample_with_no_negative_value_never_draws_one():
    values = stats.truncnorm(-1, math.inf, 1, 1).rvs(3000, random_state=5)
    best = analysis.fit(values, among="norm").best
    assert best.distribution.quantile(0) == 0 and best.parameters == pytest.approx({"loc": 1, "scale": 1}, abs=0.1)


def test_it_says_when_nothing_fits_and_when_values_depend_on_each_other():
    values = np.random.default_rng(6).normal([[5], [15]], 1, (2, 300)).ravel()
    verdict = analysis.fit(values, among=["norm", "uniform"]).verdict()
    assert "Even that differs" in verdict and "correlated" in verdict


def test_saving_and_plotting(tmp_path):
    talk = pd.Series(stats.gamma(3).rvs(200, random_state=7), name="$talk")
    fits = analysis.fit(talk, among=["gamma", "expon"], out=tmp_path)
    again = analysis.Fits.read(tmp_path)
    assert str(again) == str(fits) and again.best == fits.best and [fit.name for fit in again] == ["gamma", "expon"]
    assert analysis.plot_fit(again).patches[0].get_data().values.sum() == pytest.approx(1, abs=0.011)
    assert analysis.plot_fit(again, "cumulative").lines[0].get_ydata()[-1] > 0.99
    assert np.corrcoef(*analysis.plot_fit(again, "quantiles").lines[0].get_data())[0, 1] > 0.98
    with pytest.raises(sim.InputError, match="would be lost"):
        analysis.fit(talk.rename("hold"), among="expon", out=tmp_path)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([], {}, "empty"),
        ([math.nan] * 9, {}, "empty"),
        ([1, 2], {}, "needs 5 values"),
        ([3] * 9, {}, "every value is 3"),
        ([1, 2, 3, 4, math.inf], {}, "inf"),
        (list("abcde"), {}, "does not hold numbers"),
        ([[1, 2], [3, 4]], {}, "not a table"),
        ("calls.csv", {}, "read_records"),
        (range(9), {"among": "bell"}, "'bell' is not one of"),
        (range(-4, 5), {"among": "poisson"}, "can give such a sample"),
        (range(9), {"unfinished": [True]}, "each of the 9"),
    ],
)
def test_bad_input(values, options, message):
    with pytest.raises(sim.InputError, match=message):
        analysis.fit(values, **options)


def test_it_points_out_codes_for_unknown_values():
    sample = np.random.default_rng(0).gamma(3, 4, 300)
    clean, low, high = (analysis.fit(np.r_[sample, extra], among="gamma") for extra in ([], [-1], [9999, 9999]))
    assert "remove" not in clean.verdict() and clean.best.truncated(high=20).quantile(1) == 20
    assert "Draws can be negative, because of 1 " in low.verdict() and "9999 is far beyond" in high.verdict()
