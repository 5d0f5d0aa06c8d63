"""Buildings: their motion and their capacity against the textbook's formulas, and their files."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from scenarios import elevator
from scenarios.elevator import Building, Elevators, Trips

pytestmark = pytest.mark.usefixtures("always_log")


def flight_time(d, v, a, j):
    """The three cases of ideal lift kinematics, for a drive that can reach its acceleration before its speed."""
    if d >= (a * a * v + v * v * j) / (j * a):
        return d / v + v / a + a / j
    if d >= 2 * a**3 / j**2:
        return a / j + math.sqrt(a**3 + 4 * d * j * j) / (j * math.sqrt(a))
    return (32 * d / j) ** (1 / 3)


@given(
    heights=st.lists(st.floats(0.5, 30), min_size=5, max_size=5),
    speed=st.floats(2, 10),
    acceleration=st.floats(0.5, 1.2),
    jerk=st.floats(0.8, 3),
)
def test_flights_follow_from_speed_acceleration_and_jerk(heights, speed, acceleration, jerk):
    limits = {"speed": speed, "acceleration": acceleration, "jerk": jerk}
    shaft = Building(6, heights=heights, door_open_time=1.5, door_close_time=2.5, start_delay=0.5, **limits).shaft
    levels = np.cumsum([0, 0, *heights])
    for origin in range(1, 7):
        for floor in {*range(1, 7)} - {origin}:
            moving = flight_time(abs(levels[floor] - levels[origin]), speed, acceleration, jerk)
            assert shaft.flight[origin, floor] == pytest.approx(moving + 4.5)
            assert shaft.step[origin, floor] >= 0
            assert shaft.brake[origin, floor] >= moving / 2 + 1.5 - 1e-9 or moving > 2 * speed / acceleration


def test_a_fast_car_cannot_stop_for_a_call_that_comes_too_late():
    """At 6 m/s it takes 20 m to stop, so it must begin at 10 s, 3.3 s before it passes floor 16, which is at 60 m."""
    building = Building(31, 1, heights=4, speed=6, door_open_time=0, door_close_time=0, load_time=0)

    def wait(pressed_at):
        runs = elevator.run(
            Elevators(building, Trips([0, pressed_at], [1, 16], [31, 31])), "collective", 1, engine="simpy"
        )
        return elevator.passenger_table(runs.events).wait[1]

    assert wait(9.99) == pytest.approx(flight_time(60, 6, 1, 1.5) - 9.99)
    assert wait(10.01) > 30


def test_fixed_times_follow_heights_and_doors():
    shaft = Building(4, floor_time=2, stop_time=6, heights=[8, 4, 4], door_open_time=1, door_close_time=2).shaft
    assert [shaft.flight[1, 2], shaft.flight[4, 3], shaft.flight[4, 1]] == pytest.approx([11, 9, 15])


@pytest.mark.parametrize(
    ("building", "floor_time", "lost"),
    [
        (Building(11, 4, 10, floor_time=2, stop_time=10, stop_includes_floor=False), 2, 10),
        (Building(), 1.45, 5.74),
        (
            Building(17, 6, 13, load_time=1.2, heights=4, population=range(10, 180, 10), speed=1.6),
            2.5,
            1.6 + 1 / 1.5 + 5,
        ),
        (Building(dwell_time=3), 1.45, 5.74 + 3),
    ],
)
def test_saturated_up_peak_agrees_with_the_round_trip_formula(building, floor_time, lost):
    shares, riders = np.array(list(building.occupants.values()), float), building.capacity
    shares /= shares.sum()
    stops, highest = np.sum(1 - (1 - shares) ** riders), len(shares) - np.sum(np.cumsum(shares)[:-1] ** riders)
    round_trip = (
        2 * highest * floor_time + (stops + 1) * lost + 2 * riders * building.load_time + 2 * building.turn_time
    )
    found = elevator.handling_capacity(building)
    assert found["round_trip_time"] == pytest.approx(round_trip, rel=0.005)
    assert found["passengers"] == pytest.approx(300 * riders * building.cars / round_trip, rel=0.005)


TOWER = Building(4, 2, [8, 13], heights=[5, 3.5, 3.5], population=[0, 0, 60, 40], entrances=[2, 1], speed=2.5)
FILE = """floors = 4
capacity = [8, 13]
heights = [5, 3.5, 3.5]
population = [0, 0, 60, 40]
entrances = [2, 1]
speed = 2.5
"""


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.upper(),
        'name = "Tower"\n[Building]\n' + FILE.replace("speed", "[motion]\nspeed"),
        FILE.replace("heights", '"Floor heights"').replace("entrances", "entrance-floors"),
        FILE.replace("2.5", '"2.5"').replace("= 4", "= 4.0"),
        FILE.replace("floors = 4", ""),
    ],
)
def test_a_building_file_as_people_write_it(text, tmp_path):
    (tmp_path / "tower.toml").write_bytes(text.encode())
    assert Building.read(tmp_path / "tower.toml") == TOWER


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flors = 4", "did you mean floors"),
        ("colour = 4", "the keys are floors"),
        ("cars = 2\n[lifts]\nCars = 3", "cars is given twice"),
        ('speed = "2,5"', "the text '2,5'"),
        ("cars = 2\nspeed = 2.5 m/s", r"line 2.*speed = 2.5 m/s"),
        ("cars = true", "whole number"),
        ("floors = [3]", "whole number"),
        ("stop_includes_floor = 'maybe'", "true or false"),
        ("cars = 3\ncapacity = [8, 8]", "for each car, which is 3"),
        ("heights = [4, 4]", "give floors too"),
        ("heights = 3600", "metres"),
        ("entrances = [11]", "different floors from 1 to 10"),
        ("population = 0", "must have a population"),
        ("speed = 2\nfloor_time = 2", "either speed or floor_time"),
        ("jerk = 1", "need a speed"),
        ("# nothing", "no settings"),
    ],
)
def test_a_bad_building_file_is_refused_with_its_cause(text, message, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(sim.InputError, match=f"bad.toml.*{message}"):
        Building.read(tmp_path / "bad.toml")


def test_a_hundred_floors_and_sixteen_cars():
    model = Elevators(Building(100, 16, speed=8, population=20), elevator.Mix(45, 45, 10, 5))
    figures = elevator.figures(runs := elevator.run(model, "collective", 1))
    assert figures["passengers"] == pytest.approx(0.05 * 12 * 99 * 20, rel=0.1)
    assert set(runs.events.car.dropna()) == set(range(16))
