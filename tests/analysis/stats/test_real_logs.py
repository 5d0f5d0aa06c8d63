"""Logs with timestamps, text, gaps and columns in any order give what the plain numbers give."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import analysis
import sim
from examples.staffing import cap_queue, centre, take_all

MORNING = pd.Timestamp("2024-03-31 00:30")  # Europe's clocks go forward during the log
HOUR = 3600


def through_csv(frame, index=True, **options):
    return pd.read_csv(io.StringIO(frame.to_csv(index=index)), **options)


def stamps(seconds, zone=None):
    return MORNING.tz_localize(zone) + pd.to_timedelta(seconds, unit="s")


CLOCKS = {
    "naive": stamps,
    "in seconds": lambda s: stamps(s).dt.as_unit("s"),
    "zoned": lambda s: stamps(s, "Europe/Oslo"),
    "Arrow": lambda s: stamps(s, "UTC").astype("timestamp[ms, UTC][pyarrow]"),
    "objects": lambda s: stamps(s, "Europe/Oslo").astype(object),
    "day first": lambda s: stamps(s).dt.strftime("%d/%m/%Y %H:%M:%S"),
    "elapsed": lambda s: pd.to_timedelta(s, unit="s"),
    "nullable": lambda s: s.astype("Int64"),
}


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(0)
    came = np.r_[0, rng.integers(0, 4 * HOUR, 59)]
    stays = pd.DataFrame({"entity": [f"p{n}" for n in range(60)], "in": came, "out": came + rng.integers(1, 999, 60)})
    return stays.sort_values("in", ignore_index=True)


def log_of(visits, clock):
    log = visits.melt("entity", var_name="event", value_name="time").sort_values("time", kind="stable")
    return log.assign(time=clock(log.time))


@pytest.mark.parametrize("saved", [lambda log: log, through_csv, lambda log: log.set_index("time").iloc[::-1]])
@pytest.mark.parametrize("clock", CLOCKS)
def test_any_clock_gives_what_the_seconds_give(visits, clock, saved):
    log, lengths = saved(log_of(visits, CLOCKS[clock])), visits["out"] - visits["in"]
    stays, inside = analysis.durations(log, "in", "out"), analysis.levels(log, "in", "out")
    assert dict(zip(stays.entity, stays.duration, strict=True)) == dict(zip(visits.entity, lengths, strict=True))
    now = np.arange(4 * HOUR)[:, None]
    present = ((visits["in"].to_numpy() <= now) & (now < visits["out"].to_numpy())).sum(axis=1)
    for steps in (inside, through_csv(inside)):
        hourly = analysis.utilisation(steps, 4 * HOUR, capacity=50, window=HOUR)
        np.testing.assert_allclose(hourly.utilisation * 50, np.reshape(present, (4, -1)).mean(axis=1))
    uneven = through_csv(analysis.time_average(inside, 4 * HOUR, window=3 * HOUR))
    assert analysis.intervals(uneven, "mean")["mean"][0] == pytest.approx(np.mean(present))
    arrivals = analysis.throughput(log, "in", 4 * HOUR, start=HOUR, window=HOUR)
    assert arrivals["count"].tolist() == np.bincount(visits["in"] // HOUR)[1:].tolist()
    np.testing.assert_allclose(arrivals.rate, arrivals["count"] / HOUR)
    assert analysis.warm_up(through_csv(stays))["count"][0] == 60
    assert analysis.plot_levels(inside, ax=Figure().subplots()).lines[0].get_ydata().max() >= max(present)


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
def test_spans_may_be_given_as_times_and_come_back_as_those(visits, zone):
    log = log_of(visits, lambda seconds: stamps(seconds, zone))
    expected = log[log.event == "in"].resample("30min", on="time").size().iloc[1:]
    end = expected.index[-1] + pd.Timedelta("30min")
    for until, window in [(end, "30min"), (str(end), np.timedelta64(30, "m")), (pd.Timedelta("4h"), 1800)]:
        found = analysis.throughput(log, "in", until, start="2024-03-31 01:00", window=window)
        assert dict(zip(found.start, found["count"], strict=True)) == expected.to_dict()
    stays = analysis.durations(log, "in", "out")
    assert ((stays.end - stays.start).dt.total_seconds() == stays.duration).all() and stays.start[0] == log.time.min()


def test_each_replication_begins_at_its_own_first_stamp(visits):
    days = [log_of(visits, lambda s, day=day: stamps(s + day * 86400)).assign(replication=f"d{day}") for day in (0, 7)]
    assert analysis.throughput(pd.concat(days), "in", "4h")["count"].tolist() == [60, 60]


def test_lengths_of_time_are_measures_in_seconds():
    seconds = np.r_[np.random.default_rng(0).integers(1, 999, 159), np.nan]
    plain = pd.DataFrame({"policy": np.repeat(["a", "b"], 80), "replication": np.tile(np.repeat([0, 1], 40), 2)})
    timed, plain = plain.assign(wait=pd.to_timedelta(seconds, unit="s")), plain.assign(wait=seconds)
    for frame in (timed, through_csv(timed), plain.astype({"wait": "Float64"})):
        pd.testing.assert_frame_equal(analysis.intervals(frame), analysis.intervals(plain))
        for ask in (analysis.percentiles, analysis.differences, analysis.warm_up, analysis.batch_means):
            pd.testing.assert_frame_equal(ask(frame, "wait"), ask(plain, "wait"))
        assert analysis.plot_distribution(frame, "wait", ax=Figure().subplots()).get_xlim()[1] < 1100
    assert analysis.mean_interval(timed.wait[:9]) == analysis.mean_interval(seconds[:9])


def test_a_missing_stamp_or_name_costs_only_its_own_stay():
    rows = [(0, "in", "a"), (5, "in", "b"), (None, "out", "a"), (20, "in", "a"), (None, "in", "c"), (25, "out", "b")]
    rows += [(30, "out", "a"), (40, "out", "c")]
    log = pd.DataFrame(rows, columns=["time", "event", "entity"]).assign(time=lambda log: stamps(log.time))
    np.testing.assert_array_equal(analysis.durations(log, "in", "out").duration, [np.nan, 20, 10, np.nan])
    inside = analysis.time_average(analysis.levels(log, "in", "out"), 60).iloc[0]
    assert (inside["mean"], inside.final, inside.unstamped) == (0.5, 0, 2)
    assert analysis.throughput(log, "in", 60)[["count", "unstamped"]].values.tolist() == [[3, 1]]
    nameless = log.dropna().assign(entity=pd.array([None, "b", "a", "b", "a", None], "string"))
    np.testing.assert_array_equal(analysis.durations(nameless, "in", "out").duration, [np.nan, 20, 10])


@pytest.mark.parametrize(
    ("clock", "ask", "message"),
    [
        ("naive", lambda log: analysis.throughput(log, "in", "2024-03-31 09:00Z"), "the log has none"),
        ("zoned", lambda log: analysis.throughput(through_csv(log), "in", "2024-03-31 09:00"), "its offset"),
        ("nullable", lambda log: analysis.throughput(log, "in", 99, window="1h"), "must be a number"),
        ("naive", lambda log: analysis.throughput(log, "in", "09:00"), "needs a date"),
        ("elapsed", lambda log: analysis.throughput(log, "in", MORNING), "until is a date"),
        ("naive", lambda log: analysis.percentiles(log, "time"), "holds dates"),
        ("naive", lambda log: analysis.durations(log.assign(time="01/02/2024 08:00"), "in", "out"), "be the month"),
    ],
)
def test_what_is_unclear_is_named(visits, clock, ask, message):
    with pytest.raises(sim.InputError, match=message):
        ask(log_of(visits, CLOCKS[clock]))


def shop(env, staff, pace):
    centre(env, staff=staff)
    env.tally("odd", env.replication % 2 + pace)


@pytest.fixture(scope="module", params=[1, 3])
def study(request):
    options = {"grid": {"staff": [4, 6], "pace": [0.1, 0.7]}, "until": 40, "log": "events"}
    return sim.experiment(shop, {"all": take_all, "some": cap_queue}, replications=request.param, **options)


def figures(events, summary, changed):
    stays, inside = analysis.durations(events, "called", "done"), analysis.levels(events, "called", "done")
    windows = analysis.throughput(events, "done", summary, window=15)
    tables = [
        analysis.percentiles(changed(stays))[["policy", "staff", "pace", "p90"]],
        analysis.intervals(analysis.time_average(changed(inside), summary), "mean"),
        analysis.intervals(changed(windows), "rate"),
    ]
    tables = [table.iloc[:, :5].sort_index(axis=1).astype({"policy": str}) for table in tables]
    return [table.sort_values(["policy", "staff", "pace"], ignore_index=True) for table in tables]


@pytest.mark.parametrize("seed", [0, 1, 2, 7, 114])
def test_an_experiment_with_its_columns_in_any_order(study, seed):
    rng, saved, by_time = np.random.default_rng(seed), seed % 3, seed > 0

    def changed(frame):
        frame = frame[rng.permutation(frame.columns)]
        frame = frame.sort_values("time" if "time" in frame else "start", kind="stable") if by_time else frame
        return through_csv(frame, index=seed % 2) if saved else frame

    expected = figures(study.events, study.summary, lambda frame: frame)
    for found, right in zip(figures(changed(study.events), changed(study.summary), changed), expected, strict=True):
        pd.testing.assert_frame_equal(found, right)
    if study.replications > 1:
        found, right = (
            analysis.differences(x, "cost", baseline="all") for x in (changed(study.summary), study.summary)
        )
        assert sorted(found.difference) == pytest.approx(sorted(right.difference))


@settings(max_examples=20)
@given(st.permutations(["replication", "time", "event", "entity", "kind", "clerk", "index"]))
def test_what_describes_an_event_is_no_factor(visits, order):
    log = pd.concat([log_of(visits, stamps).assign(replication=number) for number in range(2)], ignore_index=True)
    log = log.assign(kind=log.event.str.upper(), clerk=np.random.default_rng(0).choice(["Ann", "Bo"], 240))
    stays = analysis.durations(log.reset_index()[order], "in", "out")
    assert stays.columns[0] == "replication" and stays.duration.tolist() == (visits["out"] - visits["in"]).tolist() * 2


def test_stacked_runs_are_told_apart_but_fields_are_not_factors(study):
    events = study.events.query("policy == 'all' and pace == 0.1").drop(columns=["policy", "pace"])
    stacked = pd.concat([rows.drop(columns="staff").assign(size=staff) for staff, rows in events.groupby("staff")])
    assert analysis.percentiles(analysis.durations(stacked, "called", "done"))["size"].tolist() == [4, 6]
    stays = analysis.durations(events.assign(urgent=events.entity % 2), "called", "done", fields="urgent")
    for frame in (stays, stays.sort_values("urgent", kind="stable"), stays.sample(frac=1, random_state=0)):
        assert "urgent" not in analysis.percentiles(frame)


@pytest.mark.parametrize("saved", [lambda log: log, through_csv])
def test_a_report_of_a_real_log(visits, tmp_path, saved):
    sim.save_folder(tmp_path / "ward", "ward", {}, events=saved(log_of(visits, CLOCKS["zoned"])))
    page = analysis.report(tmp_path / "ward").read_text()
    assert f"{(visits['out'] - visits['in']).mean():.4g}" in page and "Times are in seconds" in page
