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


def test_stretches_and_forks_give_the_unbroken_run(engine):
    whole = sim.Simulation(Office, seed=4, engine="simpy").run(30).result()
    parent = sim.Simulation(Office, seed=4, engine=engine).run(7)
    parent.result()
    fork, waits = parent.run(12.5).fork(), parent.model.waits.copy()
    parent.fork(seed=1).run(40)
    assert same(fork.run(30).result(), whole) and parent.now == 12.5 and parent.model.waits == waits
    assert same(parent.run(30).result(), whole) and SERVED == [] and DESKS is None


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
