"""Any learner can lead the ants of a tour or of a route."""

import numpy as np
import pytest

import learners
import sim
from scenarios import ants, routes

DIAMOND = [("a", "b", 1), ("b", "d", 1), ("a", "c", 2), ("c", "d", 2), ("a", "d", 9), ("b", "e", 1)]


class Counting(learners.MaxMin):
    ants, seen = 4, 0

    def reinforce(self):
        self.seen += len(self.paths)
        super().reinforce()


class Listening(learners.MaxMin):
    ants, subscriptions, walked = 2, ("step",), 0.0

    def observe(self, event):
        self.walked += event.value


def test_an_object_walks_as_its_name_does_and_a_subclass_sees_every_path():
    named, own = ants.solve("uniform:30", "mmas", ants=4, iterations=9, engine="simpy"), Counting()
    found = ants.solve("uniform:30", own, iterations=9)
    assert (found.tour, own.seen, found.figures()["colony"]) == (named.tour, 36, "Counting")
    assert found.trails.equals(named.trails)
    own = Counting()
    assert routes.solve(DIAMOND, "a", "d", colony=own, iterations=9).length == 2 and own.seen == 36


def test_a_colony_that_listens_hears_every_step():
    colony = Listening()
    events = ants.solve("uniform:12", colony, iterations=3, log=True).events
    assert colony.walked == events.query("event == 'tour'")["value"].sum() > 0


@pytest.mark.parametrize("approximator", [None, learners.Linear])
def test_q_learning_shortens_its_tours(approximator):
    found = ants.solve("uniform:15", learners.QLearning(approximator and approximator()), iterations=25, log=True)
    lengths = found.events.query("event == 'tour'")["value"]
    assert lengths[-50:].mean() < 0.95 * lengths[:50].mean()
    assert found.length == lengths.min() < 1.1 * ants.solve("uniform:15", iterations=5, workers=1).length


def test_an_agent_keeps_to_the_conditions():
    conditions = {"start": 3, "end": 7, "fixed": [(1, 2)], "forbidden": [(3, 4)]}
    tour = ants.solve("uniform:9", learners.QLearning(), iterations=2, **conditions).tour
    assert (tour[0], tour[-1], abs(tour.index(1) - tour.index(2))) == (3, 7, 1) and tour[1] != 4


def test_q_learning_learns_the_distances_of_a_network():
    learner, network = learners.QLearning(step=0.5), routes.Network.from_roads(DIAMOND[:-1])
    route = routes.solve(network, "a", "d", colony=learner, iterations=20)
    values = learner.values((0, network.number("a")))
    assert route.length == 2 and values / values[0] == pytest.approx([1, 4.5, 2], rel=0.01)
    changed = routes.solve(DIAMOND, "a", "d", colony=learners.QLearning(), patience=3, changes=[routes.Close("b")])
    assert [stage.length for stage in changed.stages] == [2, 4]


def test_a_torch_module_is_trained_in_place():
    torch = pytest.importorskip("torch")
    for features, solve in [
        (ants.FEATURES, lambda module: ants.solve("uniform:8", module, iterations=1)),
        (routes.FEATURES, lambda module: routes.solve(DIAMOND, "a", "d", colony=module, iterations=1)),
    ]:
        module = torch.nn.Linear(len(features), 1)
        before = module.weight.detach().numpy().copy()
        assert solve(module).length < np.inf and (module.weight.detach().numpy() != before).all()


@pytest.mark.parametrize(
    ("colony", "settings", "message"),
    [
        (learners.MaxMin, {}, "pass an instance"),
        (3, {}, "a name, a learner or a torch module"),
        (learners.QLearning(), {"greed": 1}, "no setting"),
        (learners.QLearning(), {"sees": "all"}, "sees must be"),
    ],
)
def test_mistakes_are_named(colony, settings, message):
    with pytest.raises(sim.InputError, match=message):
        ants.solve("uniform:9", colony, **settings)
    with pytest.raises(sim.InputError, match=message):
        routes.solve(DIAMOND, "a", "d", colony=colony, **settings)


class ByMethods(learners.Colony):
    def reinforce(self):
        self.evaporate()
        for path in self.paths:
            self.deposit(path, 1 / path.length)


class ByArray(learners.Colony):
    def reinforce(self):
        self.levels *= 1 - self.evaporation
        for path in self.paths:
            self.levels[path.edges] += 1 / path.length


def test_writing_to_the_levels_marks_a_two_way_edge_both_ways():
    by_array, by_methods = (ants.solve("uniform:20", rule(), iterations=5) for rule in (ByArray, ByMethods))
    assert by_array.tour == by_methods.tour
    assert by_array.learner.levels == pytest.approx(by_methods.learner.levels, rel=1e-9, abs=0)


def test_a_path_from_another_problem_is_refused():
    class Hoarding(learners.Colony):
        first = None

        def reinforce(self):
            self.first = self.first or self.best
            self.deposit(self.first, 1)

    colony = Hoarding()
    ants.solve("uniform:30", colony, iterations=1)
    with pytest.raises(sim.InputError, match="another problem"):
        ants.solve("uniform:6", colony, iterations=1)


@pytest.mark.parametrize("sees", [None, "nodes"])
def test_a_colony_starts_afresh_in_each_call(sees):
    used, settings = ByMethods(), {"iterations": 2, "sees": sees}
    routes.solve(DIAMOND, "a", "d", colony=used, **settings)
    again, fresh = (ants.solve("uniform:9", colony, **settings) for colony in (used, ByMethods()))
    assert (again.learner.levels == fresh.learner.levels).all()


def test_a_colony_that_walked_in_a_kernel_says_why_it_has_no_policy():
    with pytest.raises(sim.InputError, match="no policy"):
        ants.solve("uniform:9", ByMethods(), iterations=1).learner.policy()
