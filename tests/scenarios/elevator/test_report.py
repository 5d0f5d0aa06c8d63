"""The elevators' pages, against their logs."""

import math
import re

import pandas as pd
import pytest

import analysis
import sim
from scenarios import elevator
from scenarios.elevator import Building, Elevators
from scenarios.elevator.report import views

SMALL = Building(floors=6, cars=3)


class FirstCarOnly(elevator.CONTROLLERS["collective"]):
    def heading(self, car):
        return elevator.PARK if car.number else super().heading(car)


def by_title(folder):
    return {view.title: view for view in reversed(views(sim.read_folder(folder)))}


def test_the_replay_has_the_cars_where_a_trace_has_them(tmp_path):
    model = Elevators(SMALL, elevator.LUNCH)
    elevator.run(model, "eta", 2, engine="native", out=tmp_path / "run")
    sim.experiment(model, grid={"controller": ["eta"]}, until=math.inf, replications=2, log=True, out=tmp_path / "grid")
    trace = elevator.run(Elevators(SMALL, elevator.LUNCH, trace=True), "eta", 1, engine="simpy").events
    marks = trace[trace.event.isin(["stop", "depart"])]
    paths = [[own.time.round(2).tolist(), own.floor.tolist()] for _, own in marks.groupby("car")]
    for name in "run", "grid":
        assert [car["path"] for car in by_title(tmp_path / name)["Replay"].content.data[0]["cars"]] == paths


def test_days_a_parked_car_and_saturation(tmp_path):
    day = Elevators(Building(floors=3, cars=6, population=1), elevator.Day())
    runs = elevator.run(day, FirstCarOnly, 2, engine="native", out=tmp_path / "day")
    shown = by_title(tmp_path / "day")
    replay, events = shown["Replay"].content, runs.events.query("replication == 0")
    assert "over 2 days" in shown[""].note and replay.end == events.time[events.event == "alight"].max()
    assert len(replay.data[0]["cars"]) == 6 > events.car.nunique() and replay.data[0]["cars"][-1]["path"][1] == [1]
    assert "discounted" not in analysis.report(runs).read_text().partition("<h2>Settings")[0]

    elevator.run(Elevators(Building(floors=6, cars=1, capacity=2)), "eta", 1, engine="native", out=tmp_path / "full")
    shown = by_title(tmp_path / "full")
    assert "saturated" in shown[""].note and "saturated" in shown["Waits"].note


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    from scenarios.cli.elevator.commands import app

    folder = tmp_path_factory.mktemp("comparison")
    line = "compare collective huff eta --floors 4 --cars 2 --scale 0.5 --hours 2 --engine native --workers 1 --out"
    app([*line.split(), str(folder)], standalone_mode=False)
    return analysis.report(folder)


def test_the_replay_and_its_controls(comparison, browse):
    page, trace = browse(comparison), pd.read_parquet(comparison.with_name("trace.parquet"))
    totals = pd.read_parquet(comparison.with_name("summary.parquet")).groupby("controller").sum()
    ranked = (totals.squared_wait / totals.passengers).sort_values().index.tolist()
    assert page.texts(".answer")[0].startswith(f"The best is “{ranked[0]}”") and page.texts(".run option")[:3] == ranked

    page.set("select", 400)
    page.click(".replay button")
    page.value("until(() => one('input').value > 100)")
    page.click(".replay button")
    paused = page.value("one('input').value")
    assert page.texts(".replay button")[0] == "Play" and page.value("one('input').value") == paused

    page.set(".run", 2)
    page.set("select[title='Longest waits']", 1)
    boardings = trace[(trace.controller == ranked[2]) & (trace.event == "board")]
    longest, now = boardings.loc[boardings.value.idxmax()], page.value("Number(one('input').value)")
    assert (
        page.texts(".history strong") == [f"Passenger {longest.entity}"] * 2 and longest.time - 3 < now < longest.time
    )
    counts = [trace[(trace.controller == name) & (trace.time <= now)].event.value_counts() for name in ranked[:0:-1]]
    expected = [text for n in counts for text in (f"{n.board - n.alight} riding", f"{n.arrive - n.board} waiting")]
    assert [text for text in page.drawn() if text.endswith(("riding", "waiting"))] == expected


def test_the_ranking_is_by_what_was_asked(comparison):
    folder = sim.read_folder(comparison.parent)
    totals = folder.frame("summary").groupby("controller", observed=True).sum()
    times = (totals.system_time / totals.passengers).sort_values()
    page = analysis.report(folder.path, folder.path / "times.html", minimise="system_time").read_text()
    found = re.search(r"The best is “(\w+)”, with a mean time in the system of ([\d.]+)", page)
    assert found[1] == times.index[0] and float(found[2]) == pytest.approx(times.iloc[0], abs=0.5)
    assert "and not by stops" in analysis.report(folder.path, folder.path / "stops.html", minimise="stops").read_text()
