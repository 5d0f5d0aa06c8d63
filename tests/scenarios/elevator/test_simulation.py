"""The elevator's physics and rules, checked from its log."""

import dataclasses
import functools
import gc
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
from scenarios.elevator import Batches, Building, DownPeak, Elevators, Trips
from scenarios.elevator.controllers.learning import CONTINUE, STOP
from scenarios.elevator.generated import generated_model
from scenarios.elevator.simulation.objectives import LONG_WAIT_COST, SYSTEM_COST, WAITING_COST

pytestmark = pytest.mark.usefixtures("always_log")

MIXED = DownPeak(up_per_minute=4, inter_floor=0.1)
RELEASED = {"collective": 661.1484874318327, "lqf": 576.2327465925438, "huff": 580.9280864359241}
LOOK_AHEAD = ("fim", "esa", "best-untrained", "best", "destination", "best-destination")
CONTROLLERS = {
    **{name: name for name in elevator.CONTROLLERS},
    "always stop": lambda state: STOP,
    "never stop": lambda state: CONTINUE,
}


def listed(traffic, building, seconds, seed=0):
    """The first passengers of some traffic, as a list, since whole hours are slow on SimPy."""
    model = Elevators(building, traffic)
    events = sim.run(dataclasses.replace(model, controller="collective"), until=seconds, seed=seed).events
    arrivals = events[events.event == "arrive"].reindex(columns=["time", "floor", "destination"])
    return Trips(*arrivals.to_numpy().T)


def check_rules(runs, building):
    """Nobody is lost, no car is overfull, and none passes a rider's floor or turns with one aboard (section 8.1.5)."""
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
    for (replication, car), rows in events.groupby(["replication", "car"]):
        riders = set()
        for row in rows.itertuples():
            if row.event == "board":
                riders.add(row.entity)
            elif row.event == "alight":
                riders.remove(row.entity)
            elif row.event == "stop":
                assert len(riders) == row.load <= building.capacities[int(car)]
                assert all((destinations[replication, rider] - row.floor) * row.direction >= 0 for rider in riders)
        stops = rows[rows.event.isin(["depart", "stop"])]
        moves = stops.assign(floors=stops.floor.diff().abs(), took=stops.time.diff()).query("event == 'stop'")
        assert (stops.floor.diff() * stops.direction)[moves.index].gt(0).all()
        if not building.speed:
            np.testing.assert_allclose(moves.took, moves.floors * building.floor_time + building.shaft.lost)


def traced(name, traffic, building, seconds, seed=0):
    """Those that search are too slow on SimPy. They share one compiled model, which the other files need too."""
    if name in LOOK_AHEAD:
        return elevator.run(Elevators(building, traffic, trace=True), name, 1, seed=seed)
    model = Elevators(building, listed(traffic, building, seconds, seed), trace=True)
    return elevator.run(model, CONTROLLERS[name], 1, seed=seed, engine="simpy")


@st.composite
def buildings(draw):
    floors, cars = draw(st.integers(4, 12)), draw(st.integers(1, 4))
    return Building(
        floors,
        cars,
        draw(st.lists(st.integers(1, 12), min_size=cars, max_size=cars)),
        entrances=draw(st.lists(st.integers(1, floors), min_size=1, max_size=2, unique=True)),
        dwell_time=draw(st.sampled_from([0, 2])),
        **draw(st.sampled_from([{}, {"stop_includes_floor": False}, {"speed": 4.0}])),
    )


@pytest.mark.parametrize("name", CONTROLLERS)
@settings(max_examples=3)
@given(building=buildings(), seed=st.integers(0, 99))
def test_nobody_is_lost_overloaded_or_carried_the_wrong_way(name, building, seed):
    check_rules(traced(name, elevator.Mix(40, 40, 20, 15), building, 240, seed), building)


@pytest.mark.parametrize("name", [name for name in elevator.CONTROLLERS if "destination" not in name])
@settings(max_examples=4)
@given(seed=st.integers(0, 999))
def test_no_car_is_idle_while_a_call_goes_unanswered(name, seed):
    """Once a button has been lit for someone who has waited a minute, no car stands still for want of work."""
    building, traffic = (model := generated_model(seed, 30)).building, Batches(model.traffic, 1 + seed % 2 * 7)
    building = dataclasses.replace(building, load_time=0, turn_time=0, dwell_time=0)  # so that a stop takes no time
    events = traced(name, traffic, building, 400, seed).events
    moves = events[events.event.isin(["stop", "depart"])]
    idle = []
    for car in range(building.cars):
        times = [0, *moves.time[moves.car == car], np.inf]
        idle += zip(times[::2], times[1::2], strict=False)
    people, (since, until) = elevator.passenger_table(events), np.array(idle).T[:, :, None]
    long_at, answered_at = people.arrival.to_numpy() + 60, (people.arrival + people.wait).to_numpy()
    assert np.all(np.minimum(until, answered_at) - np.maximum(since, long_at) < 1e-6)


@pytest.mark.parametrize("name", ["collective", "best", "best-destination"])
def test_a_tenfold_overload_loses_nobody_and_is_called_saturated(name):
    runs = elevator.run(Elevators(traffic=MIXED.scaled(10), trace=True), name, 1)
    check_rules(runs, Building())
    assert elevator.figures(runs)["passengers"] == (runs.events.event == "arrive").sum() > 10_000
    assert elevator.is_saturated(runs)


def test_the_released_controllers_give_the_figures_that_they_always_did():
    waits = [elevator.figures(elevator.run(Elevators(traffic=MIXED), name, 1, engine="simpy")) for name in RELEASED]
    assert [figures["mean_squared_wait"] for figures in waits] == pytest.approx(list(RELEASED.values()), rel=1e-12)


def test_the_figures_follow_from_the_log():
    runs = elevator.run(Elevators(traffic=MIXED), "huff", 3)
    waits, trips = (analysis.durations(runs.events, "arrive", end).duration for end in ("board", "alight"))
    expected = [len(waits), waits.mean(), (waits**2).mean(), trips.mean(), 100 * (waits > 60).mean()]
    assert list(elevator.figures(runs).values())[:5] == pytest.approx(expected)
    assert runs.summary.cost.sum() == pytest.approx(1e-6 * (waits**3).sum() / 3)
    assert set(runs.events.event) == {"arrive", "board", "alight"}


def test_one_trip_by_hand():
    """Up four floors and stop, turn, board; then down four floors and stop. Transfers take no time here."""
    model = Elevators(Building(cars=1, load_time=0), Trips([10], [5], [1]))
    runs = elevator.run(model, "collective", 1, engine="simpy")
    leg = 3 * 1.45 + 7.19
    assert runs.events.time.tolist() == pytest.approx([10, 10 + leg + 1, 10 + 2 * leg + 1])


def test_arrivals_follow_the_profile():
    arrivals = elevator.run(Elevators(traffic=MIXED), "collective", 50).events.query("event == 'arrive'")
    down = arrivals.query("destination == 1")
    counts = [*np.histogram(down.time, np.arange(13) * 300)[0], *down.groupby("floor").size()]
    counts += [(arrivals.floor == 1).sum(), len(arrivals.query("floor > 1 and destination > 1"))]
    expected = 50 * np.array([*(9 * np.array([1, 2, 4, 4, 18, 12, 8, 7, 18, 5, 3, 2])), *[84] * 9, 240, 75.6])
    assert np.all(np.abs(counts - expected) < 4 * np.sqrt(expected))


def test_controllers_meet_the_same_passengers():
    logs = (elevator.run(Elevators(), name, 2).events for name in ("collective", "huff"))
    first, second = (events.query("event == 'arrive'") for events in logs)
    np.testing.assert_array_equal(first[["time", "floor"]], second[["time", "floor"]])


@pytest.mark.parametrize("name", ["huff", "eta", "esa", "best", "best-destination"])
def test_both_engines_give_the_same_log(name):
    model, until = Elevators(Building(capacity=6), elevator.LUNCH, name, trace=True), 400
    if name not in LOOK_AHEAD:
        model, until = dataclasses.replace(model, traffic=MIXED), math.inf
    simpy, compiled = (sim.run(model, until=until, engine=engine) for engine in ("simpy", "compiled"))
    assert simpy.events.equals(compiled.events)
    assert simpy.rows == compiled.rows


def test_best_acts_on_nothing_that_a_real_controller_could_not_see():
    """Change all that is hidden at some moment. Up to then the cars must do the same, unless they see the queues."""
    building, rng = Building(load_time=0), np.random.default_rng(0)
    trips = listed(elevator.Mix(30, 60, 10, 25), building, 160)

    @functools.cache
    def log(name, traffic, until=160):
        return sim.run(Elevators(building, traffic, name, trace=True), until=until).events

    def moves(events, until):
        cars = events[events.event.isin(["stop", "depart"]) & (events.time < until)]
        return cars[["time", "car", "floor", "direction"]].round(6).to_numpy().tolist()

    def is_fooled(name, moment):
        events, rows = log(name, trips), []
        for one in elevator.passenger_table(events).query("arrival < @moment").itertuples():
            if one.arrival + one.wait < moment:
                rows.append((one.arrival, one.origin, one.destination))
            else:
                same_way = range(one.origin + 1, 11) if one.destination > one.origin else range(1, one.origin)
                rows += [(one.arrival + k * 1e-6, one.origin, rng.choice(same_way)) for k in range(rng.integers(1, 9))]
        rows += [(moment + k, 10, 1) for k in range(1, 30)]
        return moves(log(name, Trips(*zip(*rows, strict=True)), moment), moment) != moves(events, moment)

    moments = range(40, 160, 25)
    assert not any(is_fooled("best", moment) for moment in moments)
    assert any(is_fooled("esa", moment) for moment in moments)


def test_the_planner_holds_no_way_to_the_passengers():
    made = []

    def make(group):
        made.append(elevator.CONTROLLERS["best"](group))
        return made[0]

    sim.run(Elevators(traffic=MIXED, controller=make), until=200)
    reached, unseen = {}, [made[0].planner]
    while unseen:
        thing = unseen.pop()
        if id(thing) not in reached and not isinstance(thing, type):
            reached[id(thing)] = type(thing).__name__
            unseen += gc.get_referents(thing)
    assert {"Button", "Cab", "Route"} <= set(reached.values())
    assert not {"Group", "Landing", "Car", "Passenger", "Environment", "Generator", "Flow"} & set(reached.values())


def test_both_engines_learn_the_same_weights():
    model = Elevators(traffic=MIXED.scaled(0.3))
    simpy, compiled = (elevator.train(model, 1, engine=engine).policy for engine in ("simpy", "compiled"))
    np.testing.assert_array_equal(simpy.rule.approximator.weights, compiled.rule.approximator.weights)
    logs = [elevator.run(model, simpy, 1, engine=engine).events for engine in ("simpy", "compiled")]
    assert logs[0].equals(logs[1])


def test_each_car_can_learn_its_own_network_online(tmp_path):
    model = Elevators(traffic=MIXED.scaled(0.2), reinforcement="online")
    elevator.train(model, 1, elevator.paper_learner(model.building, shared=False), engine="simpy", out=tmp_path)
    policies = learners.load(tmp_path / "policy.npz")
    assert len({policy.rule.approximator.weights.tobytes() for policy in policies.values()}) == 4
    check_rules(elevator.run(dataclasses.replace(model, trace=True), tmp_path, 1, engine="simpy"), model.building)


def test_the_47_inputs():
    """The first car to reach floor 3 decides there. The other three are just behind it, between floors 2 and 3."""
    model = Elevators(traffic=Trips([0, 1], [3, 7], [1, 1]))
    runs = elevator.run(model, lambda state: STOP, 1, log=True, engine="simpy")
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


def test_a_short_training_beats_huff():
    policy = elevator.train(Elevators(), 1000, seed=1).policy
    waits = [elevator.run(Elevators(), c, 60, seed=7).summary.squared_wait for c in (policy, "huff")]
    gain = analysis.mean_interval(waits[1] - waits[0])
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
            episodes=2,
            engine="compiled",
        )
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    elevator.train(Elevators(), 1)
    assert peak(80)[0] < 1.2 * peak(10)[0]


def test_a_controller_of_ones_own():
    class Shuttle:
        def __init__(self, group):
            pass

        def stops(self, car):
            return car.direction == elevator.DOWN

        def heading(self, car):
            return car.direction

    check_rules(elevator.run(Elevators(trace=True), Shuttle, 1, engine="simpy"), Building())


def test_a_controller_that_is_a_function():
    @elevator.Rule
    def unless_nearly_full(car):
        return len(car.riders) < 3

    runs = elevator.run(Elevators(trace=True), unless_nearly_full, 1)
    check_rules(runs, Building())
    assert runs.events.query("event == 'stop' and floor > 1").load.max() == 2


@pytest.mark.parametrize("heading", [elevator.PARK, elevator.UP])
def test_a_controller_that_strands_someone_is_reported(heading):
    class Deaf:
        def __init__(self, group):
            pass

        def stops(self, car):
            return False

        def heading(self, car):
            return heading and car.direction

    with pytest.raises(elevator.Stranded, match="stranded 2 passengers"):
        elevator.run(Elevators(traffic=Trips([0, 5, 9], [1, 4, 5], [10, 1, 1])), Deaf, 1, engine="simpy")


def test_parked_cars_that_wake_each_other_for_ever_are_reported():
    class Restless:
        def __init__(self, group):
            pass

        def heading(self, car):
            car.group.wake_parked_cars()
            return elevator.PARK

    with pytest.raises(sim.ModelError, match="keep waking each other at 0 s"):
        elevator.run(Elevators(), Restless, 1, engine="simpy")


@pytest.mark.parametrize("reinforcement", ["omniscient", "online"])
def test_each_objective_charges_what_it_is_named_for(reinforcement):
    """With a landing each, the buttons tell of everyone; but online adds those who might have come behind them."""
    building, trips = Building(cars=1, stop_time=20), Trips([1, 2, 3, 4], [9, 7, 5, 3], [1, 1, 1, 1])
    for objective, tally, price in (
        ("wait", "wait", WAITING_COST),
        ("system-time", "system_time", SYSTEM_COST),
        ("over-60", "long_waits", LONG_WAIT_COST),
    ):
        model = Elevators(building, trips, reinforcement=reinforcement, objective=objective)
        runs = elevator.run(model, "collective", 1, engine="simpy")
        waits, expected = elevator.passenger_table(runs.events).wait, runs.rows[0][tally]
        if reinforcement == "online":
            expected += ((waits[waits > 60] - 60) // 25).sum() if objective == "over-60" else (0.02 * waits**2).sum()
        assert runs.rows[0]["cost"] == pytest.approx(price * expected)
        assert expected > 0


def test_the_learner_sees_the_up_buttons_in_other_traffic(tmp_path):
    model = Elevators(Building(floors=6, cars=2), elevator.LUNCH.scaled(0.3))
    elevator.train(model, 1, engine="simpy", out=tmp_path)
    states = elevator.run(model, tmp_path, 1, engine="simpy", log=True).decisions.filter(like="state_")
    assert states.shape[1] == 27 + 11
    assert states.iloc[:, 25:35:2].max().gt(0).sum() >= 3  # the ages of the up buttons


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
