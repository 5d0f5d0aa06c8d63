import copy
import itertools
import logging
import pickle
import random
import sys

import numpy as np
import pytest
import simpy

import sim
from examples.admission import clinic
from learners import QLearning

SERVED, NUMBERS, DESKS = [], itertools.count(), None


class Office:
    """It draws from every kind of generator, and keeps things in every kind of place."""

    def __init__(self, env):
        global DESKS
        self.env, self.waits, self.pace = env, np.zeros(1), 1.0
        sim.watch(env, "desks", DESKS := simpy.Resource(env))
        self.sources = [env.stream("made in set-up").random, random.random, np.random.default_rng(3).random]
        self.sources += [np.random.default_rng(4).spawn(1)[0].random]
        env.process(self.arrivals())

    def arrivals(self):
        while True:
            draws = [source() for source in self.sources] + [np.random.default_rng().random()]
            self.env.emit("drawn", next(NUMBERS), len(SERVED), **dict(zip("abcde", draws, strict=True)))
            self.env.process(self.visit())
            yield self.env.timeout(sum(draws) / 2)

    def visit(self):
        came = self.env.now
        with self.env.cost.holding(1.0), DESKS.request() as turn:
            yield turn
            self.waits[0] += self.env.now - came
            yield self.env.timeout(self.env.stream("service").exponential(self.pace))
        SERVED.append(came)


def same(one, other):
    return one.summary.equals(other.summary) and one.events.equals(other.events)


@pytest.mark.parametrize("engine", ["simpy", "native"])
def test_stretches_and_forks_give_the_unbroken_run(engine):
    whole = sim.Simulation(Office, seed=4, engine="simpy").run(30).result()
    parent = sim.Simulation(Office, seed=4, engine=engine).run(7)
    parent.result()
    fork, waits = parent.run(12.5).fork(), parent.model.waits.copy()
    parent.fork(seed=1).run(40)
    assert same(fork.run(30).result(), whole) and parent.now == 12.5 and parent.model.waits == waits
    assert same(parent.run(30).result(), whole) and SERVED == [] and DESKS is None


class Depot:
    """It keeps things in each kind of place that lies outside a compiled run's heap."""

    def __init__(self, env):
        self.env, self.small, self.large, self.rows = env, np.zeros((2, 2)), np.zeros(500), []
        self.own, self.waits = np.random.default_rng(3), sim.Observations(env, "wait")
        env.process(self.loading())

    def loading(self):
        row, stock = self.small[1], np.zeros(2)
        while True:
            draw = random.gauss(1, 0.1) + np.random.normal(1, 0.1) + self.own.random() * len(SERVED) % 1
            draw += self.env.stream("opened later", int(self.env.now > 100)).integers(3)
            row[0], stock[1], self.large[int(draw)] = row[0] + draw, stock[1] + row[0], draw
            SERVED[:] = [draw] * int(draw)
            self.waits.add(draw)
            self.env.cost.charge(stock[1] % 1 + self.large[2])
            if draw > 4.9:
                self.env.emit("loaded", value=draw)
            with self.env.cost.holding(draw):
                yield self.env.timeout(draw / 100)


def test_a_compiled_fork_copies_the_heap_and_does_not_play_again(monkeypatch):
    from sim.compiled.run import Run

    monkeypatch.setattr("sim.compiled.run.BYTES_AN_EVENT", 1000)
    parent, plain = (sim.Simulation(Depot, seed=2, engine=engine).run(170) for engine in ("compiled", "simpy"))
    with monkeypatch.context() as patch:
        patch.setattr(Run, "drive", None)
        forks = parent.fork(), parent.fork(seed=5)
    for fork, expected in zip(forks, (plain.fork(), plain.fork(seed=5)), strict=True):
        assert same(fork.run(173).result(), expected.run(173).result())
        assert fork.model.small.tolist() == expected.model.small.tolist()
    assert same(parent.run(172).result(), plain.run(172).result())

    short = sim.Simulation(Depot, engine="compiled", discount_rate=0.1).run(1)
    expected = sim.Simulation(Depot, engine="simpy", discount_rate=0.1).run(1)
    costs = [expected.fork(seed).run(2).result().summary.discounted_cost[0] for seed in range(4)]
    assert expected.rollouts(4, until=2).tolist() == costs and len(set(costs)) == 4
    assert short._rewound_costs([3, 0, 1, 2], 2, True).tolist() == [costs[3], *costs[:3]]
    assert short.rollouts([1], until=2) == costs[1] and SERVED == []


def test_it_is_the_first_replication_of_a_run():
    stepped = sim.Simulation(clinic, lambda state: 1, seed=2).run(5).run(9).result()
    whole = sim.run(clinic, lambda state: 1, until=9, seed=2)
    assert same(stepped, whole) and stepped.decisions.equals(whole.decisions)


def test_a_seed_renews_every_source_from_then_on():
    parent = sim.Simulation(Office, seed=1).run(10)
    first, again, other = (parent.fork(seed=seed).run(25) for seed in (1, 1, 2))
    assert same(first.result(), again.result()) and same(first.fork().run(30).result(), first.run(30).result())
    logs = [own.result().events.query("event == 'drawn'") for own in (first, other, parent.run(25))]
    assert logs[0].query("time < 10").equals(logs[2].query("time < 10"))
    assert all(len({log.query("time > 10")[source].iloc[0] for log in logs}) == 3 for source in "abcde")


def test_a_change_is_inherited_only_through_apply():
    parent = sim.Simulation(Office).run(5).apply(lambda office: setattr(office, "pace", 0.1)).run(15)
    assert parent.fork().model.pace == 0.1
    parent.model.pace = 3.0
    with pytest.raises(sim.ModelError, match="through apply"):
        parent.run(30).fork()
    with pytest.raises(sim.InputError, match="no earlier than"):
        parent.run(3)


def test_a_fork_repeats_a_change_with_the_variables_that_it_had():
    parent, counts = sim.Simulation(Office).run(5), []
    parent.apply(lambda office: counts.append(len(SERVED)))
    options = [parent.fork().apply(lambda office: setattr(office, "pace", pace)) for pace in (2, 3)]  # noqa: B023
    assert [option.fork().model.pace for option in options] == [2, 3] and len(counts) == 1


class Talker:
    def __init__(self, env):
        self.left = 0
        env.process(self.talk(env))

    def talk(self, env):
        try:
            sys.stdout.write("hello")
            logging.getLogger("talker").warning("hello")
            yield env.timeout(9)
        finally:
            self.left += 1
            env.cost.charge(1)


def test_a_fork_says_nothing_again_and_can_be_read_once_it_is_dropped(capsys, caplog):
    parent = sim.Simulation(Talker).run(1)
    model, env = parent.fork().model, parent.fork().env
    assert (model.left, env.cost.total) == (0, 0) and parent.rollouts(2, until=10).tolist() == [1, 1]
    assert capsys.readouterr().out == "hello" and caplog.messages == ["hello"]


def test_a_copy_is_a_fork_and_a_bad_argument_costs_nothing():
    parent = sim.Simulation(Office).run(2)
    assert [how(parent).run(3).now for how in (copy.copy, copy.deepcopy)] == [3, 3] and parent.now == 2
    bad = (
        (parent.apply, 3),
        (parent.run, [5]),
        (parent.rollouts, 2.5),
        (parent.rollouts, [None]),
        (pickle.dumps, parent),
    )
    for function, argument in bad:
        with pytest.raises(sim.InputError):
            function(argument)
    with pytest.raises(ZeroDivisionError):
        parent.run(4).apply(lambda office: 1 / 0)
    with pytest.raises(sim.InputError, match="stopped with an error"):
        parent.fork()


def test_a_learners_branches_renew_a_generator_that_the_set_up_made():
    from sim.running.training.simulator import Simulator

    def model(env):
        def process(agent=env.agent("a", states=1, actions=2), rng=np.random.default_rng(1)):  # noqa: B008
            while True:
                env.cost.charge(agent.decide(0) + rng.random())
                yield env.timeout(1)

        env.process(process())

    simulator = Simulator(model, 5, 0.1, 0, "native", frozenset())
    probe, policy = simulator.probe(), sim.train(model, QLearning(), until=2, episodes=1, engine="simpy").policy
    with simulator.playing({"a": probe.follower(policy, 0)}) as player, player.branches(0, probe, 2) as branches:
        branches.go_to(1)
        assert branches.cost(0, 1) == branches.cost(0, 1) != branches.cost(0, 2)
