"""The elevator's physics and rules, checked from its log."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import learners
import sim
from scenarios import elevator
from scenarios.elevator import Building, DownPeak, Elevators, Trips
from scenarios.elevator.learning import CONTINUE, STOP

MIXED = DownPeak(up_per_minute=4, inter_floor=0.1)
CONTROLLERS = {
    **{name: name for name in elevator.CONTROLLERS},
    "always stop": lambda state: STOP,
    "never stop": lambda state: CONTINUE,
}


def check_rules(runs, building):
    events = runs.events
    if not elevator.figures(runs)["passengers"]:
        return
    people = {
        name: events[events.event == name].set_index(["replication", "entity"]).sort_index()
        for name in ("arrive", "board", "alight")
    }
    arrive, board, alight = people.values()
    assert arrive.index.is_unique
    assert arrive.index.equals(board.index)
    assert arrive.index.equals(alight.index)
    assert ((arrive.floor == board.floor) & (arrive.destination == alight.floor) & (board.car == alight.car)).all()
    destinations = arrive.destination.to_dict()
    for (replication, _), rows in events.groupby(["replication", "car"]):
        riders = set()
        for row in rows.itertuples():
            if row.event == "board":
                riders.add(row.entity)
            elif row.event == "alight":
                riders.remove(row.entity)
            elif row.event == "stop":
                assert len(riders) == row.load <= building.capacity
                assert all((destinations[replication, rider] - row.floor) * row.direction >= 0 for rider in riders)
        stops = rows[rows.event.isin(["depart", "stop"])]
        moves = stops.assign(floors=stops.floor.diff().abs(), took=stops.time.diff()).query("event == 'stop'")
        np.testing.assert_allclose(moves.took, moves.floors * building.floor_time + building.time_lost_per_stop)


@pytest.mark.parametrize("name", CONTROLLERS)
@settings(max_examples=6)
@given(floors=st.integers(3, 12), cars=st.integers(1, 4), capacity=st.integers(1, 20), seed=st.integers(0, 99))
def test_nobody_is_lost_overloaded_or_carried_the_wrong_way(name, floors, cars, capacity, seed):
    building = Building(floors, cars, capacity, stop_includes_floor=seed % 2 == 0)
    check_rules(elevator.run(Elevators(building, MIXED, trace=True), CONTROLLERS[name], 1, seed=seed), building)


def test_the_figures_follow_from_the_log():
    runs = elevator.run(Elevators(traffic=MIXED), "huff", 3)
    waits, trips = (analysis.durations(runs.events, "arrive", end).duration for end in ("board", "alight"))
    expected = [len(waits), waits.mean(), (waits**2).mean(), trips.mean(), 100 * (waits > 60).mean()]
    assert list(elevator.figures(runs).values()) == pytest.approx(expected)
    assert runs.summary.cost.sum() == pytest.approx(1e-6 * (waits**3).sum() / 3)
    assert set(runs.events.event) == {"arrive", "board", "alight"}


def test_one_trip_by_hand():
    """Up four floors and stop, turn, board; then down four floors and stop. Transfers take no time here."""
    runs = elevator.run(Elevators(Building(cars=1, load_time=0), Trips([10], [5], [1])), "collective", 1)
    leg = 3 * 1.45 + 7.19
    assert runs.events.time.tolist() == pytest.approx([10, 10 + leg + 1, 10 + 2 * leg + 1])


def test_saturated_up_peak_agrees_with_the_round_trip_formula():
    building = Building(11, 1, 10, floor_time=2, stop_time=10, load_time=1, stop_includes_floor=False)
    rng = np.random.default_rng(0)
    traffic = Trips([0] * 20_000, [1] * 20_000, rng.integers(2, 12, 20_000))
    runs = elevator.run(Elevators(building, traffic), "collective", 1, log=False)
    assert runs.summary.time[0] / 2000 == pytest.approx(133.1664 + 2, rel=0.005)  # with two turns


def test_arrivals_follow_the_profile():
    arrivals = elevator.run(Elevators(traffic=MIXED), "collective", 100).events.query("event == 'arrive'")
    down = arrivals.query("destination == 1")
    counts = [*np.histogram(down.time, np.arange(13) * 300)[0], *down.groupby("floor").size()]
    counts += [(arrivals.floor == 1).sum(), len(arrivals.query("floor > 1 and destination > 1"))]
    expected = 100 * np.array([*(9 * np.array([1, 2, 4, 4, 18, 12, 8, 7, 18, 5, 3, 2])), *[84] * 9, 240, 75.6])
    assert np.all(np.abs(counts - expected) < 4 * np.sqrt(expected))


def test_controllers_meet_the_same_passengers():
    first, second = (elevator.run(Elevators(), name, 2).events.query("event == 'arrive'") for name in ("lqf", "huff"))
    np.testing.assert_array_equal(first[["time", "floor"]], second[["time", "floor"]])


@pytest.mark.parametrize("name", elevator.CONTROLLERS)
def test_both_engines_give_the_same_log(name):
    sim.check(Elevators(Building(capacity=6), MIXED, name, trace=True), until=math.inf)


@pytest.mark.parametrize(("reinforcement", "shared"), [("omniscient", True), ("online", False)])
def test_both_engines_learn_the_same_weights(reinforcement, shared, tmp_path):
    model = Elevators(traffic=MIXED, reinforcement=reinforcement)
    for engine in ("simpy", "compiled"):
        elevator.train(
            model, 3, elevator.paper_learner(model.building, shared=shared), engine=engine, out=tmp_path / engine
        )
    policies = [learners.load(tmp_path / engine / "policy.npz") for engine in ("simpy", "compiled")]
    weights = [[p.rule.approximator.weights for p in ([policy] if shared else policy.values())] for policy in policies]
    np.testing.assert_array_equal(*weights)
    assert len({network.tobytes() for network in weights[0]}) == (1 if shared else 4)
    sim.check(model, policies[0], until=math.inf)


def test_the_47_inputs():
    """The first car to reach floor 3 decides there. The other three are just behind it, between floors 2 and 3."""
    runs = elevator.run(Elevators(traffic=Trips([0, 1], [3, 7], [1, 1])), lambda state: STOP, 1, log=True)
    first = runs.decisions.iloc[0]
    expected = np.zeros(47)
    expected[1:18:2] = 1
    expected[2:4], expected[10:12] = (first.time / 60, 0), ((first.time - 1) / 60, 0)
    expected[18 + 2] = 1
    expected[34 + 2 : 34 + 5] = 1.5, 0.75, 0.51
    expected[44:] = 0, 1, 1
    assert first.time == pytest.approx(2.87 + 2 * 1.45)
    np.testing.assert_allclose(first.filter(like="state_").astype(float), expected)


def test_online_learning_cannot_see_those_who_pressed_no_button():
    def charged(reinforcement, times):
        trips = Trips([0, *times], [10] + [9] * len(times), [1] * (1 + len(times)))
        model = Elevators(Building(cars=1), trips, reinforcement=reinforcement)
        return sim.run(model, lambda state: CONTINUE, until=25, discount_rate=0.01).decisions

    alone, crowd = charged("online", [1]), charged("online", [1, 2, 3, 4])
    assert alone.equals(crowd)
    assert alone.cost.sum() > 0
    assert charged("omniscient", [1, 2, 3, 4]).cost.sum() > 1.5 * charged("omniscient", [1]).cost.sum()


def test_a_short_training_beats_the_hand_written_controllers():
    policy = elevator.train(Elevators(), 4000, seed=1).policy
    waits = [elevator.run(Elevators(), c, 60, seed=7, log=False).summary.squared_wait for c in (policy, "lqf", "huff")]
    for rival in waits[1:]:
        gain = analysis.mean_interval(rival - waits[0])
        assert gain.mean > gain.half_width


def test_memory_is_flat_over_training():
    def peak(hours):
        tracemalloc.start()
        model = Elevators(hours=hours)
        sim.train(
            model,
            elevator.paper_learner(model.building),
            discount_rate=0.01,
            until=math.inf,
            episodes=3,
            engine="compiled",
        )
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    elevator.train(Elevators(), 1)
    assert peak(200)[0] < 1.2 * peak(20)[0]


def test_a_controller_of_ones_own():
    class Shuttle:
        def __init__(self, group):
            pass

        def stops(self, car):
            return car.direction == elevator.DOWN

        def heading(self, car):
            return car.direction

    check_rules(elevator.run(Elevators(trace=True), Shuttle, 1), Building())


@pytest.mark.parametrize(
    "make",
    [
        lambda: Building(floors=1),
        lambda: Building(cars=1.5),
        lambda: Building(floor_time=math.nan),
        lambda: Building(stop_time=1),
        lambda: DownPeak(up_per_minute=-1),
        lambda: Elevators(traffic=DownPeak(up_per_minute=1e9)).sources,
        lambda: Trips([0], [2], [2]),
        lambda: Trips([0], [0], [2]),
        lambda: Elevators(traffic=Trips([0], [1], [11])).sources,
        lambda: Elevators(controller="worst"),
    ],
)
def test_bad_parameters(make):
    with pytest.raises(sim.InputError):
        make()
