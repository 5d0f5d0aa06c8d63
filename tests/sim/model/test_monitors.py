"""Monitors, and queues against their closed forms."""

import math

import pytest
import simpy

import analysis
import sim


def queue(servers, load, constant_service=False, kind=simpy.Resource, watched=True):
    def customer(env, desks):
        with desks.request() as turn:
            yield turn
            yield env.timeout(1.0 if constant_service else env.stream("service").exponential(1.0))
        env.emit("left")

    def source(env, desks):
        while True:
            yield env.timeout(env.stream("arrivals").exponential(1 / (servers * load)))
            env.process(customer(env, desks))

    def model(env):
        desks = kind(env, servers)
        if watched:
            sim.watch(env, "desks", desks)
        env.process(source(env, desks))

    return model


def erlang_c_wait(servers, load):
    offered = servers * load
    all_busy = offered**servers / math.factorial(servers) / (1 - load)
    return all_busy / (all_busy + sum(offered**n / math.factorial(n) for n in range(servers))) / (servers - offered)


@pytest.mark.parametrize(
    ("servers", "load", "constant_service", "wait"),
    [(1, 0.8, False, 4.0), (3, 0.7, False, erlang_c_wait(3, 0.7)), (1, 0.8, True, 0.8 / (2 * 0.2))],
    ids=["M/M/1", "M/M/c", "M/G/1 by Pollaczek-Khinchine"],
)
def test_closed_forms(servers, load, constant_service, wait):
    model = queue(servers, load, constant_service)
    summary = sim.run(model, until=1e5, replications=20, engine="compiled", log=False).summary
    expected = {"mean_wait": wait, "utilisation": load, "mean_queue": servers * load * wait}
    for column, value in expected.items():
        mean, half_width = analysis.mean_interval(summary[f"desks_{column}"], level=0.99)
        assert abs(mean - value) < half_width < 0.05 * value


@pytest.mark.parametrize("kind", [simpy.Resource, simpy.PriorityResource])
def test_watching_changes_nothing_else(kind):
    watched = sim.check(queue(2, 0.9, kind=kind), until=300).events
    plain = sim.run(queue(2, 0.9, kind=kind, watched=False), until=300).events
    assert watched.query("event == 'left'").time.tolist() == plain.time.tolist()


def test_by_hand():
    def user(env, desk, tank, shelf, start):
        yield env.timeout(start)
        with desk.request(priority=1) as turn:
            results = yield turn | env.timeout(2.5)
            if turn in results:
                yield tank.get(2) & shelf.put("part")
                yield env.timeout(2)

    def model(env):
        desk, tank, shelf = simpy.PriorityResource(env), simpy.Container(env, init=5), simpy.Store(env)
        for name, thing in {"desk": desk, "tank": tank, "shelf": shelf, "twice": lambda: 2 * desk.count}.items():
            sim.watch(env, name, thing)
        for start in (1, 2, 2):  # the third gives up at 4.5
            env.process(user(env, desk, tank, shelf, start))

    runs = sim.check(model, until=10)

    def changes(event):
        return runs.events.query("event == @event")[["time", "value"]].to_numpy().tolist()

    assert changes("desk.busy") == [[0, 0], [1, 1], [5, 0]]
    assert changes("desk.queue") == [[0, 0], [2, 2], [3, 1], [4.5, 0]]
    assert changes("desk.wait") == [[1, 0], [3, 1]]
    assert changes("tank.level") == [[0, 5], [1, 3], [3, 1]]
    columns = "desk_utilisation desk_mean_wait desk_mean_queue desk_max_queue"
    columns += " tank_mean_level shelf_max_level twice_mean_level"
    assert [runs.rows[0][column] for column in columns.split()] == pytest.approx([0.4, 3.5 / 3, 0.35, 2, 1.8, 2, 0.8])


def test_bad_things_to_watch():
    with pytest.raises(sim.InputError, match="watch takes"):
        sim.run(lambda env: sim.watch(env, "a", 3), until=1)
    with pytest.raises(sim.InputError, match="already"):
        sim.run(lambda env: [sim.watch(env, "a", float) for _ in range(2)], until=1)


def visit(env, desk, start, length, patience=math.inf):
    yield env.timeout(start)
    with desk.request() as turn:
        if turn in (yield turn | env.timeout(patience)):
            yield env.timeout(length)


def figures(model, until, names):
    row = sim.check(model, until=until).rows[0]
    return [row[f"desk_{name}"] for name in names.split()]


def test_waits_count_those_who_gave_up_and_those_still_waiting():
    def model(env):
        sim.watch(env, "desk", desk := simpy.Resource(env))
        for start, patience in [(0, 99), (1, 0), (2, 3), (5, 99), (6, 99)]:
            env.process(visit(env, desk, start, 100, patience))

    names = "mean_wait max_wait requests_granted requests_abandoned requests_waiting"
    assert figures(model, 10, names) == [(0 + 0 + 3 + 5 + 4) / 5, 5, 1, 2, 2]
    assert figures(model, 10, "mean_wait_granted mean_wait_abandoned mean_wait_waiting") == [0, 1.5, 4.5]


@pytest.mark.parametrize(
    ("later", "length", "utilisation"),
    [(1, 8, 8 / 25), (0, 4, 4 / 20), (0, 12, 12 / 22)],
    ids=["fewer", "closed", "overtime"],
)
def test_utilisation_is_of_the_capacity_over_time(later, length, utilisation):
    def roster(env, desk):
        yield env.timeout(10)
        desk._capacity = later

    def model(env):
        sim.watch(env, "desk", desk := simpy.Resource(env, 2))
        env.process(roster(env, desk))
        env.process(visit(env, desk, 0, length))

    assert figures(model, 15, "utilisation") == [pytest.approx(utilisation)]


def test_one_who_leaves_at_once_counts_though_another_is_let_in_at_that_instant():
    def baulk(env, desk):
        yield env.timeout(2)
        desk._capacity = 2
        desk.request().cancel()

    def model(env):
        sim.watch(env, "desk", desk := simpy.Resource(env))
        for process in (visit(env, desk, 0, 9), visit(env, desk, 1, 9), baulk(env, desk)):
            env.process(process)

    assert figures(model, 5, "requests_granted requests_abandoned") == [2, 1]


def test_a_subclass_keeps_its_own_request():
    class Theatre(simpy.PreemptiveResource):
        def request(self, urgency, *, preempt=False):
            return simpy.resources.resource.PriorityRequest(self, urgency, preempt)

    def patient(env, theatre, start):
        yield env.timeout(start)
        with theatre.request(-start) as turn:
            yield turn
            yield env.timeout(4)

    def model(env):
        sim.watch(env, "desk", theatre := Theatre(env))
        for start in (0, 1):
            env.process(patient(env, theatre, start))

    assert figures(model, 20, "mean_wait requests_granted") == [1.5, 2]
