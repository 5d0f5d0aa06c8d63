import itertools
import random

import numpy as np
import pytest
import simpy

import sim
from examples.admission import clinic

SERVED, NUMBERS, DESKS = [], itertools.count(), None


class Office:
    """It draws from every kind of generator, and keeps things in every kind of place."""

    def __init__(self, env):
        global DESKS
        self.env, self.waits, self.pace = env, np.zeros(1), 1.0
        sim.watch(env, "desks", DESKS := simpy.Resource(env))
        self.sources = [env.stream("made in set-up").random, random.random, np.random.default_rng(3).random]
        env.process(self.arrivals())

    def arrivals(self):
        while True:
            draws = [source() for source in self.sources] + [np.random.default_rng().random()]
            self.env.emit("drawn", next(NUMBERS), len(SERVED), **dict(zip("abcd", draws, strict=True)))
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
    assert all(len({log.query("time > 10")[source].iloc[0] for log in logs}) == 3 for source in "abcd")


def test_a_change_is_inherited_only_through_apply():
    parent = sim.Simulation(Office).run(5).apply(lambda office: setattr(office, "pace", 0.1)).run(15)
    assert parent.fork().model.pace == 0.1
    parent.model.pace = 3.0
    with pytest.raises(sim.ModelError, match="through apply"):
        parent.run(30).fork()
    with pytest.raises(sim.InputError, match="no earlier than"):
        parent.run(3)
