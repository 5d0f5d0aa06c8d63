"""The look-ahead controllers: their strength, their training and their files."""

import json

import numpy as np
import pytest

import analysis
import sim
from scenarios import elevator
from scenarios.elevator import Building, Elevators
from scenarios.elevator.controllers import LookAhead
from scenarios.elevator.controllers.lookahead import weights
from scenarios.elevator.controllers.lookahead.evolution import Evolution

pytestmark = pytest.mark.usefixtures("always_log")

SMALL = Elevators(Building(6, 2), elevator.LUNCH)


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


def test_the_weights_for_an_objective_do_better_by_it():
    waiting, riding = (LookAhead(weights.UNTRAINED[objective]) for objective in ("squared-wait", "system-time"))
    assert_less(tally(Elevators(), riding, 12, "system_time"), tally(Elevators(), waiting, 12, "system_time"))


def test_the_search_finds_a_minimum_under_noise():
    rng, goal = np.random.default_rng(0), np.array([[2.0, -1.0], [0.5, 0.0]])
    search, kinds = Evolution.starting_at(np.zeros((2, 2)), 2), np.arange(20) % 2

    def cost(points):
        return (((points - goal) ** 2).sum(axis=(1, 2)) + rng.normal(0, 2, 20)) * np.where(kinds, 1000, 1)

    for generation in range(1, 101):
        offsets = rng.standard_normal((20, 2, 2))
        search.learn(offsets, cost(search.centre + offsets) - cost(search.centre - offsets), kinds, generation / 100)
    np.testing.assert_allclose(search.result, goal, atol=0.1)


def test_an_interrupted_search_goes_on_to_the_same_weights(tmp_path):
    def interrupt(hours):
        if hours == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        elevator.train(SMALL, 20, "best", out=tmp_path, progress=interrupt)
    assert json.loads((tmp_path / "training.json").read_text())["hours"] == 8
    done = []
    elevator.train(SMALL, 20, "best", out=tmp_path, progress=done.append)
    whole = elevator.train(SMALL, 20, "best")
    assert done[0] == 10
    np.testing.assert_array_equal(weights.read_weights(tmp_path / "weights.json"), whole.policy.table)
    assert not np.array_equal(whole.policy.table, weights.UNTRAINED["squared-wait"])
    np.testing.assert_array_equal(tally(SMALL, tmp_path, 2), tally(SMALL, whole.policy, 2))
    with pytest.raises(sim.InputError, match="repeat those settings"):
        elevator.train(SMALL, 22, "best", out=tmp_path)
    with pytest.raises(sim.InputError, match="another learner"):
        elevator.train(SMALL, 1, out=tmp_path)


def test_any_weights_deliver_everyone():
    rng, passengers = np.random.default_rng(0), tally(SMALL, "fim", 1, "passengers")
    for _ in range(10):
        assert tally(SMALL, LookAhead(rng.normal(0, 1, weights.FIM.shape)), 1, "passengers") == passengers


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
    (tmp_path / "weights.json").write_text(json.dumps(json.loads(weights.SHIPPED.read_text()) | change))
    with pytest.raises(sim.InputError, match=message):
        elevator.run(SMALL, tmp_path, 1)
