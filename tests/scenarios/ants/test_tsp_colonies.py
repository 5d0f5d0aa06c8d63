"""Ants as processes: walking, logging, both engines, the bridges, and Jain's tables."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import sim
from scenarios import ants
from scenarios.ants import report, study
from scenarios.cli.tsp import app

TSPLIB = Path(__file__).parents[4] / "shared" / "tsplib"


@pytest.mark.parametrize("how", [{"colony": "acs"}, {"colony": "immas", "local_search": "oropt", "ants": 3}])
@pytest.mark.parametrize("walk", [False, True])
def test_neither_the_engine_nor_the_log_changes_a_result(how, walk):
    plain = ants.solve("uniform:25", iterations=5, walk=walk, engine="compiled", **how)
    logged = ants.solve("uniform:25", iterations=5, walk=walk, engine="simpy", log=True, **how)
    assert plain.tour == logged.tour
    assert plain.trails.equals(logged.trails)


@pytest.mark.parametrize("how", [{"colony": "mmas", "engine": "simpy"}, {"colony": "focused", "workers": 2}])
def test_walking_changes_nothing_where_ants_leave_no_mark_on_the_way(how):
    at_once, walked = (ants.solve("uniform:20", iterations=4, walk=flag, log=flag, **how) for flag in (False, True))
    assert at_once.tour == walked.tour
    assert at_once.trails.equals(walked.trails)
    assert (walked.events["event"] == "step").sum() >= 20 * walked.tours


def test_an_ant_takes_as_long_as_each_edge():
    points = np.random.default_rng(0).random((12, 2))
    events = ants.solve(points, "as", ants=3, iterations=1, walk=True, log=True, engine="simpy").events
    for ant, steps in events.query("event == 'step'").groupby("entity"):
        origins, destinations = steps["origin"].astype(int), steps["destination"].astype(int)
        assert sorted(origins) == list(range(12))
        assert list(destinations) == list(np.roll(origins, -1))
        assert list(steps["time"]) == pytest.approx(np.hypot(*(points[origins] - points[destinations]).T).cumsum())
        assert events.query(f"event == 'tour' and entity == {ant}")["value"].item() == steps["time"].iloc[-1]


def test_the_short_bridge_wins_only_when_it_is_shorter():
    unequal, equal = (ants.two_bridges(ratio, until=12, trials=20) for ratio in (2, 1))
    assert unequal.query("time == 0")["short"].mean() == pytest.approx(0.5, abs=0.06)
    assert (unequal.query("time == 11")["short"] > 0.5).sum() >= 17
    assert 4 <= (equal.query("time == 11")["short"] > 0.5).sum() <= 16


@pytest.mark.skipif(not TSPLIB.exists(), reason="TSPLIB is not here")
def test_acs_does_as_well_as_in_the_report():
    row = study.rerun("9.7", {"st70": ants.read(TSPLIB / "st70.tsp")}, runs=3).iloc[0]
    assert row["report_gap"] == pytest.approx(1.12, abs=0.01)
    assert row["gap"] == pytest.approx(row["report_gap"], abs=1)  # twice the standard error of three of its runs


def test_the_command_writes_a_tour_a_plot_and_a_folder(tmp_path):
    rows = [f"${name}_,{x},{y}" for name, x, y in zip("acebdf", [0, 2, 4, 1, 3, 5], [0] * 6, strict=True)]
    (tmp_path / "stops.csv").write_text("\n".join(["name,x,y", *rows]))
    files = ["--tour", tmp_path / "tour.csv", "--plot", tmp_path / "tour.png", "--out", tmp_path / "run"]
    line = ["solve", tmp_path / "stops.csv", "--start", "$f_", "--open", "--iterations", 2, "--json", *files]
    result = json.loads(CliRunner().invoke(app, list(map(str, line)), catch_exceptions=False).stdout)
    assert (result["length"], result["tour"]) == (5, [f"${name}_" for name in "fedcba"])
    assert ants.read(tmp_path / "tour.csv").ids == result["tour"]
    assert (tmp_path / "tour.png").read_bytes().startswith(b"\x89PNG")
    answer, tour, stops, convergence, *trails = report.views(sim.read_folder(tmp_path / "run"))
    assert stops.content.index.get_level_values("id").tolist() == result["tour"] and "length of 5" in answer.note
    assert list(tour.content.lines[0].get_xdata()) == [5, 4, 3, 2, 1, 0]
    assert convergence.content.lines[0].get_ydata()[-1] == 0
    assert len(trails) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--plot", "a.txt"], "must end in"), (["--forbid", "1"], "pair"), (["--ants", "3"], "ants")],
)
def test_the_command_refuses_before_it_searches(options, message):
    with pytest.raises(sim.InputError, match=message):
        CliRunner().invoke(app, ["solve", "uniform:9", "--seconds", "1000", *options], catch_exceptions=False)
