"""The look-ahead controllers: their strength, their training and their files."""

import dataclasses
import json
import pathlib

import numpy as np
import pytest

import analysis
import learners
import sim
from scenarios import elevator
from scenarios.elevator import Building, Elevators, Mix
from scenarios.elevator.controllers import LookAhead
from scenarios.elevator.controllers.lookahead import weights
from scenarios.elevator.controllers.shipped import shipped

pytestmark = pytest.mark.usefixtures("always_log")

SMALL = Elevators(Building(6, 2), elevator.LUNCH)
SAVED_WEIGHTS = pathlib.Path(__file__).parents[2] / "formats" / "1" / "best" / "weights.json"


def tally(model, controller, hours, name="squared_wait"):
    return elevator.run(model, controller, hours, seed=7).columns[name]


def assert_less(mine, theirs):
    gain = analysis.mean_interval(theirs - mine)
    assert gain.mean > gain.half_width


def test_the_shipped_controller_beats_those_that_search_and_they_beat_the_rest():
    waits = {name: tally(Elevators(), name, 12) for name in ("best", "fim", "esa", "eta", "huff")}
    assert_less(waits["best"], waits["fim"])
    for rival in ("eta", "huff"):
        assert_less(np.maximum(waits["fim"], waits["esa"]), waits[rival])


@pytest.mark.parametrize("name", ["fim", "esa", "best-untrained", "best"])
def test_idle_cars_come_back_in_an_up_peak(name):
    model = Elevators(Building(20, 8, 17, population=[0, 0, *[67] * 18], entrances=[2], speed=3.5), Mix(100, 0, 0, 11))
    assert tally(model, name, 2, "wait").sum() < 1.5 * tally(model, "eta", 2, "wait").sum()


def test_a_side_entrance_does_not_take_the_cars_that_the_lobby_needs():
    building = Building(11, 6, 21, load_time=1.3, population=98, entrances=[1, 2], entrance_shares=[5, 1], speed=2.3)
    model = Elevators(building, Mix(100, 0, 0, 23))
    assert tally(model, "best", 3).sum() < tally(model, "eta", 3).sum()


def test_the_weights_for_an_objective_do_better_by_it():
    waiting, riding = (LookAhead(weights.UNTRAINED[objective]) for objective in ("squared-wait", "system-time"))
    assert_less(tally(Elevators(), riding, 12, "system_time"), tally(Elevators(), waiting, 12, "system_time"))


def test_the_shipped_policy_acts_through_the_agents_as_the_controller_does():
    agents, named = (dataclasses.replace(SMALL, **choice) for choice in ({"agents": "best"}, {"controller": "best"}))
    runs = sim.run(agents, shipped("best"), until=300, engine="simpy", log=True)
    assert set(runs.decisions.agent) == {"stop", "answer", "park"}
    assert runs.events.equals(sim.run(named, until=300, engine="simpy").events)


def test_the_agents_are_charged_the_squared_wait():
    model = Elevators(SMALL.building, SMALL.traffic.scaled(0.1), agents="best")
    (row,) = sim.run(model, shipped("best"), until=np.inf, engine="simpy").rows
    assert row["cost"] == pytest.approx(row["squared_wait"] / model.building.typical_answer**2)


def test_an_interrupted_training_goes_on_to_the_same_weights(tmp_path):
    def interrupt(hours):
        if hours == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        elevator.train(SMALL, 20, "best", out=tmp_path, progress=interrupt)
    assert json.loads((tmp_path / "training.json").read_text())["hours"] == 8
    resumed, whole = (elevator.train(SMALL, 20, "best", out=out).policy for out in (tmp_path, None))
    for agent, first in shipped("best").items():
        np.testing.assert_array_equal(resumed[agent].rule.weights, whole[agent].rule.weights)
        assert not np.array_equal(first.rule.weights, whole[agent].rule.weights)
    np.testing.assert_array_equal(tally(SMALL, tmp_path, 2), tally(SMALL, whole, 2))
    with pytest.raises(sim.InputError, match="repeat those settings"):
        elevator.train(SMALL, 22, "best", out=tmp_path)


def test_a_short_training_from_nothing_beats_eta():
    policy = elevator.train(Elevators(), 40, "best", start="nothing").policy
    assert_less(tally(Elevators(), policy, 12), tally(Elevators(), "eta", 12))


def test_any_weights_deliver_everyone():
    rng, passengers = np.random.default_rng(0), tally(SMALL, "fim", 1, "passengers")
    shapes = {agent: policy.rule.weights.shape for agent, policy in shipped("best").items()}
    for _ in range(10):
        drawn = {agent: learners.BilinearRule(rng.normal(0, 1, shape)) for agent, shape in shapes.items()}
        controller = LookAhead(rng.normal(0, 1, weights.FIM.shape), rules=drawn)
        assert tally(SMALL, controller, 1, "passengers") == passengers


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade"),
        ({"format": "sojourn run"}, "not a file of elevator weights"),
        ({"weights": {"wait": [1, 2]}}, "damaged"),
        ({"weights": {"wait": [1, 2, float("nan")]}}, "damaged"),
        ({"weights": {"luck": [1, 2, 3]}}, "damaged"),
    ],
)
def test_bad_weights_are_refused(change, message, tmp_path):
    (tmp_path / "weights.json").write_text(json.dumps(json.loads(SAVED_WEIGHTS.read_text()) | change))
    with pytest.raises(sim.InputError, match=message):
        elevator.run(SMALL, tmp_path, 1)
