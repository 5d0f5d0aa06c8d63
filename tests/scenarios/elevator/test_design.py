"""What an engineer sizes a group with: zones, dwell, batches, capacity, and destination dispatch."""

import dataclasses
import json

import numpy as np
import pytest

import sim
from scenarios import elevator
from scenarios.elevator import Batches, Building, Elevators, Mix, Trips

pytestmark = pytest.mark.usefixtures("always_log")

OFFICE = Building(
    21, 6, 17, load_time=1.2, heights=4, population=[0, 0, 0, *[67] * 18], entrances=[2, 1], entrance_shares=[85, 15],
    speed=3.5,
)  # fmt: skip
ZONED = Building(9, 3, 8, serves=["1-5", [1, 2, 3, 4, 5], "1, 6-9"])


def replay(building, *trips, controller="collective"):
    return elevator.run(
        Elevators(building, Trips(*zip(*trips, strict=True)), trace=True), controller, 1, engine="simpy"
    )


@pytest.mark.parametrize("controller", ["collective", "destination"])
def test_cars_stop_only_in_their_zones(controller):
    runs = elevator.run(Elevators(ZONED, Mix(40, 40, 20, 8), trace=True), controller, 1)
    stops = runs.events.query("event == 'stop'").groupby("car").floor.agg(set)
    assert stops.tolist() == [set(zone) for zone in ZONED.serves]
    assert (runs.events.event == "arrive").sum() == (runs.events.event == "alight").sum() > 500


@pytest.mark.parametrize("motion", [{}, {"stop_includes_floor": False}, {"speed": 2.5}])
def test_an_express_run_takes_as_long_as_passing_the_floors(motion):
    whole = Building(9, 3, heights=[6, 3, 3, 4, 3, 3, 5, 3], **motion)
    express = dataclasses.replace(whole, serves=ZONED.serves).part([2])
    floors = [1, 6, 7, 8, 9]
    np.testing.assert_allclose(express.shaft.flight[1:, 1:], whole.shaft.flight[np.ix_(floors, floors)])


def test_a_trip_between_zones_changes_at_the_main_entrance():
    first, second = elevator.passenger_table(replay(ZONED, (0, 4, 8)).events).itertuples()
    assert (first.origin, first.destination, second.origin, second.destination) == (4, 1, 1, 8)
    assert second.arrival == first.time_to_destination


@pytest.mark.parametrize(
    ("serves", "message"),
    [
        (["1-9"], "each of the 2 cars"),
        (["1-5", "6-9"], "car 2 must serve the main entrance"),
        (["1-5", "1, 7-9"], "no car serves floor 6"),
        (["1-5", "1, 6-10"], "'6-10', which is not"),
        (["1-9", [1, 2.5]], "'2.5', which is not"),
    ],
)
def test_bad_zones(serves, message):
    with pytest.raises(sim.InputError, match=message):
        Building(9, 2, serves=serves)


def test_zones_and_dwell_in_a_file(tmp_path):
    (tmp_path / "b.toml").write_text('floors = 9\ncapacity = 8\ndwell = 3\nserves = ["1-5", "1 - 5", [1, "6-9"]]\n')
    assert Building.read(tmp_path / "b.toml") == dataclasses.replace(ZONED, dwell_time=3)


def test_the_doors_dwell_after_the_last_person_and_a_latecomer_starts_that_again():
    runs = replay(Building(cars=1, load_time=0, dwell_time=3), (10, 1, 4), (12, 1, 6), (15.1, 1, 2))
    departures = runs.events.query("event == 'depart'").time.tolist()
    assert elevator.passenger_table(runs.events).wait.tolist()[:2] == [0, 0]
    assert departures[:2] == pytest.approx([15, 15 + 2 * 1.45 + 7.19 + 3])


def test_both_waiting_times():
    """The first two are there before the doors begin to open, and the third comes while they are opening."""
    building = Building(cars=1, turn_time=0, load_time=0, door_open_time=2)
    opened = 3 * 1.45 + 7.19 + 2
    figures = elevator.figures(replay(building, (0, 5, 1), (4, 5, 1), (opened - 0.5, 5, 1)))
    assert 3 * figures["mean_wait"] == pytest.approx(opened + (opened - 4) + 0.5)
    assert 3 * figures["mean_wait_to_doors"] == pytest.approx((opened - 2) + (opened - 6))


def test_batches_keep_the_demand_and_have_geometric_sizes():
    model = Elevators(traffic=Batches(elevator.LUNCH, 2.5))
    people = elevator.passenger_table(elevator.run(model, "collective", 10).events)
    sizes = people.groupby(["replication", "arrival", "origin", "destination"]).size()
    assert len(people) == pytest.approx(10 * 12 * 0.13 * 756, rel=0.05)
    assert (sizes.mean(), (sizes == 1).mean()) == pytest.approx((2.5, 0.4), rel=0.05)
    assert elevator.capacity.demand_of(model) == pytest.approx(13)
    with pytest.raises(sim.InputError, match="from 1 to"):
        Batches(elevator.LUNCH, 0.5)


def test_a_second_entrance_costs_capacity_and_a_sweep_saturates_just_above_it():
    percent = elevator.handling_capacity(OFFICE)["percent"]
    one_entrance = dataclasses.replace(OFFICE, entrances=[2], entrance_shares=None)
    assert percent < 0.95 * elevator.handling_capacity(one_entrance)["percent"]
    swept = elevator.sweep(Elevators(OFFICE, Mix(100, 0, 0)), "collective", [0.96 * percent, 1.03 * percent], hours=3)
    assert swept.saturated.tolist() == [False, True]


def test_the_interval_is_between_the_cars_of_one_zone():
    zoned = Building(9, 4, 8, serves=["1-5", "1-5", "1, 6-9", "1, 6-9"])
    cars = elevator.car_figures(elevator.run(Elevators(zoned, Mix(100, 0, 0, 20)), "collective", 1).columns, 4)
    assert cars["interval"] == pytest.approx(cars["round_trip_time"] / 2)


def test_idle_cars_return_to_the_entrance_in_every_zone():
    zoned = Building(9, 4, 8, serves=["1-5", "1-5", "1, 6-9", "1, 6-9"])
    trips = [(0, 1, 5), (0, 1, 9), (1, 4, 3), (1, 8, 7), (2, 3, 2)]  # two in five come in, so half the cars return
    stops = replay(zoned, *trips, (100, 3, 2), controller="destination").events.query("event == 'stop' and time < 100")
    last = stops.groupby("car").floor.last().reindex(range(4), fill_value=1)
    assert last[0] == last[2] == 1


def test_large_parties_are_not_taken_for_saturation():
    model = Elevators(Building(6, 2, 8), Batches(Mix(100, 0, 0, 13), 8))
    assert 0.8 * elevator.handling_capacity(model.building)["percent"] > 13
    assert not elevator.is_saturated(elevator.run(model, "collective", 20))


def test_bisection_finds_the_capacity_of_an_endless_queue():
    endless, bisected = (elevator.handling_capacity(Building(), name) for name in ("collective", "COLLECTIVE"))
    assert bisected["percent"] == pytest.approx(endless["percent"], rel=0.02)


def test_passengers_with_one_destination_are_given_one_car():
    trips = [(0, 1, floor) for floor in (10, 3, 10, 3, 10, 3)]
    boarded = replay(Building(cars=2), *trips, controller="destination").events.query("event == 'board'")
    assert boarded.groupby("car").entity.agg(sorted).tolist() == [[0, 2, 4], [1, 3, 5]]


def test_the_gain_of_destination_dispatch_is_within_the_round_trip_formula():
    """If k carloads are sorted by floor, a car makes (N / k)(1 - (1 - 1/N)^(kP)) stops. k is at most all the cars."""
    floors, riders = 12, 10
    highest = floors - np.sum((np.arange(floors) / floors) ** riders)

    def round_trip(k, highest):
        return 2 * highest * 1.45 + (floors / k * (1 - (1 - 1 / floors) ** (k * riders)) + 1) * 5.74 + 2 * riders + 2

    runs = elevator.run(Elevators(Building(13, 4, riders), Mix(100, 0, 0, 15), trace=True), "destination", 2)
    cars = elevator.car_figures(runs.columns, 4)
    assert cars["car_load"] > 0.9 * riders
    assert round_trip(4, 7.5) < cars["round_trip_time"] * riders / cars["car_load"] < round_trip(1.5, highest)


def test_the_learned_dispatcher_is_quicker_than_the_hand_written_one():
    model = Elevators(dataclasses.replace(OFFICE, cars=8), elevator.UP_PEAK, trace=True)
    written, learned = (elevator.figures(elevator.run(model, name, 3)) for name in ("destination", "best-destination"))
    assert learned["mean_system_time"] < 0.97 * written["mean_system_time"]


def test_a_dispatcher_trains_and_runs_from_its_folder(tmp_path):
    model = Elevators(Building(5, 2), elevator.LUNCH.scaled(0.2))
    trained = elevator.train(model, 1, "destination", engine="simpy", out=tmp_path)
    agents = sim.run(dataclasses.replace(model, agents="destination"), trained.policy, until=np.inf, engine="simpy")
    assert agents.events.equals(elevator.run(model, tmp_path, 1, engine="simpy").events)


def test_size_tries_slow_cars_for_the_low_zone_of_a_tower():
    tower = Building(200, population=[0, 15, 15] + [0] * 197, speed=1)
    found = elevator.size(tower, "collective", cars=[1], capacities=[8], speeds=[1, 10], replications=40)
    assert found.best["speed"] == 1


def test_size_finds_the_fewest_cars_that_meet_the_limits(sojourn, tmp_path):
    (tmp_path / "b.toml").write_text("floors = 8\npopulation = 50\nacceleration = 1\n")
    assert "whole numbers" in sojourn("elevator size --building b.toml --cars 2.5", fails=True)
    choices = "--cars 1-4 --capacities 6,13 --speeds 1.6 --controller collective"
    found = json.loads(sojourn(f"elevator size --building b.toml {choices} --out sized --json"))

    def wait(cars, capacity):
        model = Elevators(Building(8, cars, capacity, population=50, speed=1.6), elevator.UP_PEAK)
        return elevator.figures(elevator.run(model, "collective", 30))["mean_wait_to_doors"]

    assert found["feasible"]
    assert found["up_peak_wait"] == pytest.approx(wait(found["cars"], found["capacity"]), rel=0.15)
    assert found["up_peak_wait"] < 25 < wait(found["cars"] - 1, 13)
    page = (tmp_path / "sized" / "report.html").read_text()
    assert f"meets the limits is {found['cars']} cars for {found['capacity']} people at 1.6 m/s. Its tightest" in page
