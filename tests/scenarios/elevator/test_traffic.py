"""Traffic against its expected counts, and the engineer's figures against the log."""

import numpy as np
import pandas as pd
import pytest

import sim
from scenarios import elevator
from scenarios.elevator import Building, Elevators, OriginDestination, Trips
from scenarios.elevator.report import views
from scenarios.elevator.traffic.patterns import pattern

pytestmark = pytest.mark.usefixtures("always_log")

OFFICE = Building(6, 3, population=[0, 500, 100, 0, 200, 300], entrances=[2, 1], entrance_shares=[3, 1])


def arrivals(building, traffic, hours):
    return elevator.passenger_table(elevator.run(Elevators(building, traffic), "collective", hours).events)


def assert_poisson(counts, expected):
    assert np.all(np.abs(np.asarray(counts) - expected) <= 4 * np.sqrt(expected))


def matrix(passengers, floors):
    return np.histogram2d(passengers.origin, passengers.destination, [np.arange(floors + 1) + 0.5] * 2)[0]


def test_a_mix_follows_the_populations_and_the_entrances():
    doors, desks = np.array([1, 3, 0, 0, 0, 0]) / 4, np.array([0, 0, 1, 0, 2, 3]) / 6
    between = np.outer(desks / (1 - desks), desks) * (1 - np.eye(6))
    shares = 0.5 * np.outer(doors, desks) + 0.3 * np.outer(desks, doors) + 0.2 * between
    assert_poisson(matrix(arrivals(OFFICE, elevator.Mix(5, 3, 2, 10), 40), 6), 40 * 12 * 60 * shares)


def test_an_origin_destination_table(tmp_path):
    (tmp_path / "od.csv").write_text("Survey\n\nRate;Origin;Destination\n120,5;1;3\n30;1;2\n0;2;2\n60;3;2\n")
    rates = np.array([[0, 30, 120.5], [0, 0, 0], [0, 60, 0]])
    found = arrivals(Building(3), OriginDestination.read(tmp_path / "od.csv"), 50)
    assert_poisson(matrix(found, 3), 50 * rates)
    assert found.equals(arrivals(Building(3), OriginDestination.from_matrix(rates), 50))


def test_a_day_runs_by_the_clock_and_ends_with_the_building_empty():
    found = arrivals(Building(), elevator.Day(), 4)
    expected = [4 * 6 * 7.56 * mix.demand for mix in elevator.Day().periods]
    assert_poisson(np.histogram(found.arrival, np.arange(49) * 1800)[0], np.array([0] * 14 + expected + [0] * 10))
    assert (found.origin == 1).sum() == pytest.approx((found.destination == 1).sum(), rel=0.05)


def test_the_down_peak_empties_a_building_of_any_population():
    assert_poisson(arrivals(OFFICE, elevator.DownPeak(), 10).groupby("origin").size(), np.array([1000, 2000, 3000]))


def test_patterns_by_name():
    assert [pattern("Up Peak"), pattern("45 / 45 / 10")] == [elevator.Mix(85, 10, 5, 12), elevator.Mix(45, 45, 10)]


@pytest.mark.parametrize(
    ("kind", "rows", "message"),
    [
        (Trips, "0,1,2\n\n9,3,11\n5,12,1", "line 4: there is no floor 11; the building has 10"),
        (Trips, "0,1,2\n1,0,2", "line 3: there is no floor 0"),
        (Trips, "0,1,2\n1,4,4", "line 3: the origin and the destination are both floor 4"),
        (Trips, "0,1,2\n1,G,4", "line 3: origin must be a number"),
        (Trips, "-1,1,2", "line 2: the time"),
        (OriginDestination, "5,1,2\n5,1,11", "line 3: there is no floor 11"),
        (OriginDestination, "5,1,2\n5,3,3", "line 3: the origin and the destination"),
        (OriginDestination, "5,1,2\n6,1,2", "line 3: .* given twice"),
        (OriginDestination, "-5,1,2", "line 2: a rate"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(kind, rows, message, tmp_path):
    (tmp_path / "a.csv").write_text(f"{'time' if kind is Trips else 'rate'},origin,destination\n{rows}")
    with pytest.raises(sim.InputError, match=message):
        elevator.run(Elevators(traffic=kind.read(tmp_path / "a.csv")), "collective", 1)


def test_the_tables_of_service_follow_from_the_log():
    events = elevator.run(Elevators(traffic=elevator.LUNCH), "collective", 3).events
    passengers, boardings = elevator.passenger_table(events), events.query("event == 'board'")
    waits, trips = boardings.value, events.query("event == 'alight'").value
    overall = elevator.percentiles(passengers).set_index("time")
    assert overall.loc["wait"].tolist() == pytest.approx([waits.mean(), *np.percentile(waits, [50, 90, 95, 99, 100])])
    assert overall.p90["time_to_destination"] == pytest.approx(np.percentile(trips, 90))
    fifth = elevator.by_floor(passengers).set_index("floor").loc[5]
    assert fifth.wait_p90 == pytest.approx(np.percentile(waits[boardings.floor == 5], 90))
    second = elevator.by_period(passengers).set_index("start").loc[300]
    assert second.mean_wait == pytest.approx(waits[(boardings.time - waits).between(300, 600)].mean())


def test_the_figures_of_the_cars_follow_from_the_log():
    runs = elevator.run(Elevators(OFFICE, elevator.LUNCH, trace=True), "collective", 2, engine="simpy")
    figures, cars = elevator.car_figures(runs.summary, 3), ["replication", "car"]
    moves = runs.events[runs.events.event.isin(["stop", "depart"])]
    assert figures["stops"] == pytest.approx((moves.event == "stop").sum() / 6)
    assert figures["distance"] == pytest.approx(moves.groupby(cars).floor.diff().abs().sum() * 3.6 / 6000)
    moves = moves.assign(starts=(moves.event == "depart") & (moves.floor == 2) & (moves.direction == 1))
    rounds = moves.groupby([*cars, moves.groupby(cars).starts.cumsum()]).agg(at=("time", "min"), load=("load", "max"))
    rounds = rounds.query("starts > 0").assign(took=lambda rows: -rows.groupby(cars)["at"].diff(-1)).dropna()
    assert [figures["round_trip_time"], figures["car_load"]] == pytest.approx([rounds.took.mean(), rounds.load.mean()])
    assert figures["interval"] == pytest.approx(rounds.took.mean() / 3)


def test_the_night_before_the_traffic_is_no_part_of_a_round_trip():
    def round_trip(start):
        model = Elevators(traffic=Trips(start + 20 * np.arange(30), [1] * 30, [10] * 30))
        return elevator.car_figures(elevator.run(model, "eta", 1, engine="simpy").summary, 4)["round_trip_time"]

    assert round_trip(8 * 3600) == pytest.approx(round_trip(600))


def test_a_run_saved_from_python_has_the_engineers_tables(tmp_path):
    runs = elevator.run(Elevators(OFFICE), "collective", 1, out=tmp_path)
    tables = {view.title: view.content for view in views(sim.read_folder(tmp_path))}
    assert list(tables)[-4:] == ["Cars", "Percentiles", "By floor", "By period"]
    assert float(tables["Cars"]["mean"][1]) == pytest.approx(elevator.car_figures(runs.summary, 3)["interval"], abs=0.1)


def test_a_sweep_saturates_at_the_handling_capacity():
    table = elevator.sweep(Elevators(traffic=elevator.Mix(1, 0, 0)), "collective", hours=4)
    limit = elevator.handling_capacity(Building())["percent"]
    assert table.saturated.tolist() == (table.demand > limit).tolist()
    assert table.saturated.sum() == 2
    assert table.carried.iloc[-1] == pytest.approx(limit, rel=0.04)


def test_an_origin_destination_matrix_from_a_spreadsheet(tmp_path):
    (tmp_path / "od.csv").write_text(
        "from/to;1;5;3;Total\n1;;120;7;127\n3;2;0;-;2\n5;45,5;;1;46,5\nTotal;47,5;120;8;175,5"
    )
    flows = OriginDestination.read(tmp_path / "od.csv")
    rates = dict(zip(zip(flows.origins, flows.destinations, strict=True), flows.rates, strict=True))
    assert {pair: rate for pair, rate in rates.items() if rate} == {
        (1, 5): 120,
        (1, 3): 7,
        (3, 1): 2,
        (5, 1): 45.5,
        (5, 3): 1,
    }


def test_a_frame_of_rates_goes_by_its_labels():
    flows = OriginDestination.from_matrix(pd.DataFrame([[9, 0], [0, 0]], index=[1, 5], columns=[5, 1]))
    assert (flows.origins[flows.rates > 0].tolist(), flows.destinations[flows.rates > 0].tolist()) == ([1], [5])
