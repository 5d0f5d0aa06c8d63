"""Who visits a watched resource or store, against journeys worked out by hand."""

import numpy as np
import pytest
import simpy

import sim


def visits(runs, *events):
    rows = runs.events[runs.events.event.isin(events)]
    return [(row.time, row.event.split(".")[1], row.entity) for row in rows.itertuples()]


def test_waiting_giving_up_and_being_pre_empted(engine):
    def user(env, desk, number, start, priority, patience):
        yield env.timeout(start)
        env.emit("came", number)
        with desk.request(priority=priority) as turn:
            try:
                if turn in (yield turn | env.timeout(patience)):
                    yield env.timeout(4)
            except simpy.Interrupt:
                yield env.timeout(0.5)

    def model(env):
        sim.watch(env, "desk", desk := simpy.PreemptiveResource(env))
        for number, plan in enumerate([(1.0, 1, 9.0), (2.0, 1, 1.0), (2.5, 1, 9.0), (4.0, 0, 9.0)]):
            env.process(user(env, desk, 10 + number, *plan))

    runs = sim.run(model, until=20, engine=engine)
    assert visits(runs, "desk.request") == [
        (1, "request", -2),
        (2, "request", -3),
        (2.5, "request", -4),
        (4, "request", -5),
    ]
    assert visits(runs, "desk.grant") == [(1, "grant", -2), (4, "grant", -5), (8, "grant", -4)]
    assert [(time, who) for time, _, who in visits(runs, "desk.release")] == [(3, -3), (4, -2), (8, -5), (12, -4)]
    assert runs.events.query("event == 'desk.request'").value.tolist() == [10, 11, 12, 13]


@pytest.mark.parametrize(("store", "order"), [(simpy.Store, [-2, -3, -4]), (simpy.PriorityStore, [-4, -3, -2])])
def test_items_keep_their_identity_from_store_to_store(store, order):
    def source(env, first):
        for size in (3, 2, 1):
            yield first.put(size)

    def machine(env, first, second):
        yield env.timeout(1)
        while True:
            size = yield first.get()
            yield env.timeout(size)
            yield second.put(size)

    def model(env):
        sim.watch(env, "first", first := store(env))
        sim.watch(env, "second", second := simpy.Store(env))
        env.process(source(env, first))
        env.process(machine(env, first, second))

    runs = sim.check(model, until=20) if store is simpy.Store else sim.run(model, until=20)
    assert [who for *_, who in visits(runs, "first.get")] == [who for *_, who in visits(runs, "second.put")] == order


def test_a_store_that_the_set_up_fills_lends_its_items(engine):
    def patient(env, nurses):
        nurse = yield nurses.get()
        yield env.timeout(2)
        yield nurses.put(nurse)

    def model(env):
        sim.watch(env, "nurses", nurses := simpy.Store(env))
        nurses.put("Ward sister")
        for _ in range(2):
            env.process(patient(env, nurses))

    found = visits(sim.run(model, until=20, engine=engine), "nurses.request", "nurses.grant", "nurses.release")
    assert found == [
        (0, "request", -2),
        (0, "grant", -2),
        (0, "request", -3),
        (2, "release", -2),
        (2, "grant", -3),
        (4, "release", -3),
    ]


def test_items_that_cannot_be_compared_are_followed(engine):
    def work(env, shelf):
        for size in 1, 2, 3:
            yield shelf.put(simpy.PriorityItem(0, np.arange(2) + size))
        for _ in range(3):
            env.emit("took", value=(yield shelf.get()).item[0])

    def model(env):
        sim.watch(env, "shelf", shelf := simpy.PriorityStore(env))
        env.process(work(env, shelf))

    runs = sim.run(model, until=1, engine=engine)
    assert [-1 - who for *_, who in visits(runs, "shelf.get")] == runs.events.query("event == 'took'").value.tolist()
