import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
import sim
from examples.staffing import centre, take_all

ROWS = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 9), st.sampled_from("abc"), st.integers(-1, 2)), max_size=40
)


def log_of(rows):
    frame = pd.DataFrame(rows, columns=["replication", "time", "event", "entity"]).astype(
        {"replication": int, "entity": int}
    )
    return frame.assign(time=frame.time.astype(float), event=pd.Categorical(frame.event, list("abc")), value=1.0)


@pytest.fixture(scope="module")
def staffing():
    return sim.experiment(centre, take_all, grid={"staff": [4, 6]}, until=200, replications=3, log="events")


@given(ROWS, st.sampled_from([2, 2**60]))
def test_durations_equal_a_plain_search_in_any_order_of_rows(rows, spread):
    rows = [(replication, time, event, entity * spread - 2) for replication, time, event, entity in rows]

    def expected(row):
        own = [i for i, other in enumerate(rows) if other[::3] == rows[row][::3] and other[2] != "c"]
        later = sorted((rows[i][1], i) for i in own if (rows[i][1], i) > (rows[row][1], row))
        return later[0][0] - rows[row][1] if later and rows[later[0][1]][2] == "b" else math.nan

    wanted = [expected(place) for place, row in enumerate(rows) if row[2] == "a"]
    np.testing.assert_array_equal(analysis.durations(log_of(rows), "a", "b").duration, wanted)


@given(ROWS, st.sampled_from([None, 2, 3]))
def test_levels_and_throughput_equal_plain_counts(rows, window):
    log, summary = log_of(rows), pd.DataFrame({"replication": range(4), "time": [8.0, 5.0, 8.0, 8.0]})
    means = analysis.time_average(analysis.levels(log, "a", "b"), summary, start=1, window=window)
    rates = analysis.throughput(log, "c", summary, start=1, window=window)
    assert means.groupby("replication").end.max().tolist() == summary.time.tolist()
    for span, rate in zip(means.itertuples(), rates.itertuples(), strict=True):
        own = [(time, event) for replication, time, event, _ in rows if replication == span.replication]
        ticks = range(int(span.start), int(span.end) + 1)
        level = [sum((event == "a") - (event == "b") for time, event in own if time <= now) for now in ticks]
        assert (span.mean, span.final) == (pytest.approx(np.mean(level[:-1])), level[-1])
        last = span.end == summary.time[span.replication]
        assert rate.count == sum(event == "c" and span.start <= time < span.end + last for time, event in own)


def test_littles_law(staffing):
    """Exactly, once those still inside count for the time that they have had."""
    stays = analysis.durations(staffing.events, "called", "done")
    inside = analysis.time_average(analysis.levels(staffing.events, "called", "done"), 200)
    arrivals = analysis.throughput(staffing.events, "called", 200)
    by_run = stays.assign(so_far=stays.end.fillna(200) - stays.start).groupby(["staff", "replication"])
    np.testing.assert_allclose(inside["mean"], arrivals.rate * by_run.so_far.mean().to_numpy())
    assert inside.final.sum() == analysis.percentiles(stays).unfinished.sum() > 0


def test_utilisation_from_the_log_is_the_monitors(staffing):
    for busy in (analysis.levels(staffing.events, "agents.busy"), analysis.levels(staffing.events, "answered", "done")):
        found = analysis.utilisation(busy, staffing.summary, capacity="staff")
        np.testing.assert_allclose(found.utilisation, staffing.summary.agents_utilisation)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: analysis.durations(log, "caled", "done"), "no 'caled' events"),
        (lambda log: analysis.durations(log, "called", "done", fields="floor"), "no column 'floor'"),
        (lambda log: analysis.durations(log.assign(entity=-1), "called", "done"), "give env.emit an entity"),
        (lambda log: analysis.throughput(log[log.replication != 1], "done", 200), "pass the summary"),
        (lambda log: analysis.levels(log, "called"), "have no value"),
        (lambda log: analysis.utilisation(analysis.levels(log, "agents.busy"), 200), "over the capacity"),
        (lambda log: analysis.throughput(log, "done", math.inf), "finite time"),
        (lambda log: analysis.throughput(log, "done", 200, window=1e-9), "the limit is"),
    ],
)
def test_bad_questions(staffing, call, message):
    with pytest.raises(sim.InputError, match=message):
        call(staffing.events)


@pytest.mark.parametrize("name", ["rate", "level", "mean", "duration", "start"])
def test_a_factor_may_have_the_name_of_a_result(staffing, name):
    def figures(events, summary):
        stays, inside = analysis.durations(events, "called", "done"), analysis.levels(events, "called", "done")
        return [
            analysis.percentiles(stays),
            analysis.differences(stays, "duration"),
            analysis.intervals(analysis.time_average(inside, summary), "mean"),
            analysis.intervals(analysis.throughput(events, "done", summary, window=199), "rate"),
        ]

    renamed = figures(*(frame.rename(columns={"staff": name}) for frame in (staffing.events, staffing.summary)))
    for found, expected in zip(renamed, figures(staffing.events, staffing.summary), strict=True):
        assert found.values.tolist() == expected.values.tolist()
    whole = analysis.throughput(staffing.events, "done", 200).groupby("staff").rate.mean()
    np.testing.assert_allclose(renamed[-1]["mean"], whole)
