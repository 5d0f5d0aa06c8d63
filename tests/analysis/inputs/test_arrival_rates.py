import numpy as np
import pandas as pd
import pytest

import analysis
import sim

MONDAY = pd.Timestamp("2024-03-04")


def stamps(weeks=8, luck=0.0):
    """30 an hour from 9 to 12 and 10 from 12 to 17, twice that on Mondays, and none at the weekend."""
    rng, day = np.random.default_rng(0), np.repeat([0, 30, 10, 0], [9, 3, 5, 7])
    days = np.tile([2, 1, 1, 1, 1, 0, 0], weeks) * rng.lognormal(0, luck, 7 * weeks)
    hours = np.repeat(np.arange(168 * weeks), rng.poisson(np.outer(days, day).ravel()))
    return MONDAY + pd.to_timedelta(hours + rng.random(len(hours)), "h"), np.outer([2, 1, 1, 1, 1, 0, 0], day).ravel()


def test_the_intervals_cover_the_true_rates(tmp_path):
    times, truth = stamps()
    rates = analysis.arrival_rates(times, out=tmp_path)
    assert ((rates.table.low <= truth) & (truth <= rates.table.high))[truth > 0].mean() > 0.9
    assert (rates.table.rate[truth == 0] == 0).all() and rates.is_poisson and not rates.closed
    assert rates.dispersion == pytest.approx(1, abs=0.2)
    assert str(analysis.ArrivalRates.read(tmp_path)) == str(rates)
    assert len(analysis.plot_arrival_rates(rates).get_legend().texts) == 5
    tuesday = rates.arrivals("tuesday", hour=9, unit="min")
    assert tuesday.expected(60) == pytest.approx(rates.table.rate[24 + 9])
    assert tuesday.expected(7 * 1440) == pytest.approx(len(times) / 8)


def test_holidays_and_half_recorded_days_do_not_lower_the_rates():
    times, _ = stamps(3)
    kept = times[(times > MONDAY + pd.Timedelta("12h")) & (times.normalize() != "2024-03-12")]
    rates = analysis.arrival_rates(kept)
    assert rates.closed == ["2024-03-12"]
    assert rates.table.hours[[10, 14, 24 + 10, 48 + 10]].tolist() == [2, 3, 2, 3]


def test_days_that_differ_by_more_than_chance_are_noticed():
    rates = analysis.arrival_rates(stamps(luck=0.4)[0], period="30min")
    assert not rates.is_poisson and "times as much as Poisson's" in rates.verdict()


def test_the_local_clock_counts_and_the_hour_that_it_repeats_is_twice_as_long():
    times = pd.date_range("2024-10-26", "2024-10-29", freq="10min", tz="Europe/Oslo", inclusive="left")
    rates = analysis.arrival_rates(times, cycle="day").table
    assert rates.rate.tolist() == [6] * 24 and rates.hours[1:4].tolist() == [3, 4, 3]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([], {}, "no times"),
        ([1, 2], {"period": "7h"}, "divide a day"),
        ([1, 2], {"period": "30"}, "length of time"),
        (["1970-01-01", *(f"2024-03-{day:02}" for day in range(1, 29))], {}, "1970-01-01 00:00:00 is far from"),
        ([*(f"2024-03-{day:02}" for day in range(1, 29)), "2042-03-05"], {}, "2042-03-05 00:00:00 is far from"),
        ([1, 2], {"period": "soon"}, "length of time"),
        (["2024-01-01 08:00+01:00", "2024-07-01 08:00+02:00"], {}, "several offsets"),
        (["0001-01-01", "2024-07-01"], {"period": "1min"}, "too many periods"),
    ],
)
def test_bad_input(times, options, message):
    with pytest.raises(sim.InputError, match=message):
        analysis.arrival_rates(times, **options)


def test_reading_records(tmp_path):
    (file := tmp_path / "calls.csv").write_text(
        "March\n\nArrived;Talk (s);Hold;Outcome\n31.03.2024 08:00;1,5;0:01:05;answered\n01.04.2024 09:30;;n/a;lost\n"
    )
    calls = analysis.read_records(file, times="arrived", numbers=["talk", "Hold"], texts="outcome")
    assert calls.arrived.tolist() == [pd.Timestamp("2024-03-31 08:00"), pd.Timestamp("2024-04-01 09:30")]
    assert calls[["talk", "Hold"]].fillna(-1).to_numpy().tolist() == [[1.5, 65], [-1, -1]]
    assert calls.outcome.tolist() == ["answered", "lost"]
    file.write_text("id,talk\n1,\n2,03:25\n")
    with pytest.raises(sim.InputError, match=r"line 3: talk is '03:25', which could be hours or minutes"):
        analysis.read_records(file, numbers="talk")


@pytest.mark.parametrize("cycle", ["day", "week"])
def test_a_long_closure_does_not_lower_rare_arrivals_and_chance_gaps_do_not_raise_them(cycle):
    rng = np.random.default_rng(0)
    days = rng.uniform(0, 200, 400)
    rates = analysis.arrival_rates(MONDAY + pd.to_timedelta(days + 140 * (days > 100), "D"), period="24h", cycle=cycle)
    assert 24 * rates.table.rate.mean() == pytest.approx(2, rel=0.03)
    assert not analysis.arrival_rates(MONDAY + pd.to_timedelta(10 * days, "D"), period="24h", cycle=cycle).closed
