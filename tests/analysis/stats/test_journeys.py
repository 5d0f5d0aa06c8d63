"""Journeys from logs, against what the model's own processes noted."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import simpy

import analysis
import sim


def hospital(noted, in_stages, numbered):
    def stay(env, name, resource, number):
        stream, asked = env.stream(name, number), env.now
        with resource.request(priority=int(stream.integers(2))) as turn:
            served = env.now if turn in (yield turn | env.timeout(3.0)) else np.nan
            yield env.timeout(stream.exponential(0.9) * (served > 0))
        noted.setdefault(number, []).append((name, asked, served, env.now))

    def patient(env, places, number):
        if numbered:
            env.emit("came", number)
        for name, resource in places.items():
            yield from (
                [env.process(stay(env, name, resource, number))] if in_stages else stay(env, name, resource, number)
            )

    def arrivals(env, places):
        for number in range(60):
            yield env.timeout(env.stream("arrivals").exponential())
            env.process(patient(env, places, number))

    def model(env):
        places = {name: simpy.PriorityResource(env) for name in ("desk", "x.ray")}
        for name, resource in places.items():
            sim.watch(env, name, resource)
        env.process(arrivals(env, places))

    return model


@pytest.mark.parametrize(("in_stages", "numbered"), [(False, False), (False, True), (True, False)])
def test_visits_are_what_the_processes_noted(in_stages, numbered):
    noted = {}
    steps = analysis.visits(sim.run(hospital(noted, in_stages, numbered), until=1000, engine="simpy").events)
    stays = steps[steps.kind == "resource"]
    expected = pd.DataFrame([row for number in sorted(noted) for row in noted[number]])
    assert expected[2].isna().any() and stays.place.tolist() == expected[0].tolist()
    np.testing.assert_array_equal(stays[["start", "served", "end"]], expected[[1, 2, 3]])
    assert stays.groupby("entity").size().eq(2).all()
    assert not numbered or stays.entity.unique().tolist() == list(range(60))

    arrows = analysis.transitions(steps).set_index(["source", "target"])
    served = expected[expected[0] == "desk"].dropna()
    wait = (served[2] - served[1]).mean()
    assert arrows.loc["queue for desk", "desk"].tolist() == pytest.approx([len(served), wait])
    assert arrows["count"].xs("(end)", level="target").sum() == 60


def test_a_real_log_with_names_and_timestamps():
    paths = {"Ann": "in seen out", "Bo": "in seen seen out", "Cy": "in out", "Di": "in seen"}
    rows = [(name, event, 10 * step) for name, path in paths.items() for step, event in enumerate(path.split())]
    log = pd.DataFrame(rows, columns=["entity", "event", "minutes"])
    log["time"] = pd.Timestamp("2024-03-01 08:00") + pd.to_timedelta(log.pop("minutes"), "min")
    arrows = analysis.transitions(analysis.visits(log)).set_index(["source", "target"])
    pairs = Counter(pair for path in paths.values() for pair in itertools.pairwise(["(start)", *path.split()]))
    assert arrows["count"].to_dict() == {**pairs, ("out", "(end)"): 3}  # Di is still inside
    assert arrows["mean_time"]["in", "seen"] == 600
    assert "Ann" in analysis.animation(log).content.data[0]["labels"]
    assert "mean 600 s" in "".join(
        text.get_text() for text in analysis.plot_process_map(arrows.reset_index(), "s").texts
    )


def test_a_layout_is_followed_or_refused():
    runs = sim.run(hospital({}, False, True), until=10)
    stations = analysis.animation(runs, layout={"x.ray": (0, 0)}).content.data[0]["stations"]
    places = {station["name"]: (station["column"], station["row"]) for station in stations}
    assert places == {"x.ray": (0, 0), "came": (0, 1), "desk": (1, 0)}
    for layout, cause in ({"dusk": (0, 0)}, "places are came, desk and x.ray"), ({"desk": "left"}, "column, row"):
        with pytest.raises(sim.InputError, match=cause):
            analysis.animation(runs, layout=layout)


def test_one_who_waits_in_two_queues_at_once_never_goes_back_in_time():
    def use(env, places, time):
        turns = [place.request() for place in places]
        yield env.all_of(turns)
        yield env.timeout(time)
        for place, turn in zip(places, turns, strict=True):
            place.release(turn)

    def model(env):
        room, nurse = simpy.Resource(env), simpy.Resource(env)
        sim.watch(env, "room", room)
        sim.watch(env, "nurse", nurse)
        for places, time in ([room], 5), ([nurse], 3), ([room, nurse], 1):
            env.process(use(env, places, time))

    arrows = analysis.transitions(analysis.visits(sim.run(model, until=9, engine="simpy").events))
    assert arrows["mean_time"].min() >= 0 and (arrows["count"] * arrows["mean_time"]).sum() == 5 + 3 + 6
    assert arrows.set_index(["source", "target"])["mean_time"]["nurse", "room"] == 2
