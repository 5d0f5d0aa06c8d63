"""Both engines process the same events in the same order."""

import gc

import numpy as np
import pytest
import simpy
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import sim

STEPS = 18


class World:
    """One of each kind of SimPy object, for processes that take scripted steps with delays of 0, 1 or 2."""

    def __init__(self, env):
        self.env = env
        self.desks = [simpy.Resource(env, 1), simpy.Resource(env, 2)]
        self.clerk, self.mechanic = simpy.PriorityResource(env, 1), simpy.PreemptiveResource(env, 2)
        self.shelf, self.tank = simpy.Store(env, 2), simpy.Container(env, 6, 3)
        self.ranked, self.sieve = simpy.PriorityStore(env), simpy.FilterStore(env, 4)
        self.bell, self.opening = env.event(), env.timeout(2, 7) | env.timeout(3, 8)
        self.shelf.put(-1)
        self.processes = []

    def note(self, name, who, value=0):
        load = self.desks[0].count + 10 * len(self.desks[0].queue) + 100 * len(self.shelf.items)
        self.env.emit(name, who, value, load=load, level=self.tank.level)

    def visit(self, who, number):
        with self.desks[number % 2].request() as turn, self.env.cost.holding(0.1):
            yield turn
            self.note("granted", who)
            if number == 4:
                return -1
            yield self.env.timeout(number % 3)
        return number

    def wander(self, who, script):
        for step, number in script:
            try:
                yield from self.step(who, step, number)
            except simpy.Interrupt as interrupt:
                self.note("interrupted", who, interrupt.cause is None)
                if number == 5:
                    break
            else:
                self.note("stepped", who, step)
            finally:
                self.env.cost.charge(1)

    def step(self, who, step, number):
        env, delay, desk = self.env, number % 3, self.desks[number % 2]
        if step == 0:
            result = yield from self.visit(who, number)
            self.note("visited", who, result)
        elif step == 1:
            child = env.process(self.visit(who, number))
            yield env.timeout(delay)
            result = yield child  # which may be running, or long finished
            self.note("child", who, result + child.is_alive)
        elif step == 2:
            with desk.request() as turn:
                results = yield turn | env.timeout(delay)
                self.note(
                    "reneged", who, (turn not in results) + 2 * len(results.events) + 8 * (results == {turn: None})
                )
                yield env.timeout(1)
        elif step == 3:
            turn = desk.request()
            yield env.timeout(delay)
            turn.cancel()
            yield desk.release(turn)
            desk.release(turn)
        elif step == 4:
            value = yield self.bell | env.timeout(2, 0.5)
            self.note("bell", who, sum(value.values()))
        elif step == 5:
            self.bell.succeed(number)
            self.bell = env.event()
        elif step == 6:
            target = self.processes[number % len(self.processes)]
            if target.is_alive and target is not env.active_process:
                target.interrupt()
        elif step == 7:
            with self.shelf.put(number) as put:
                yield put | env.timeout(delay)
        elif step == 8:
            with self.shelf.get() as get:
                results = yield env.any_of([get, env.timeout(delay)])
                self.note("got", who, results[get] if get in results else -9)
        elif step == 9:
            yield self.tank.put(number + 1) | env.timeout(2)
        elif step == 10:
            with self.tank.get(number + 0.5) as get:
                yield get | env.timeout(delay)
        elif step == 11:
            with self.clerk.request(priority=number - 2) as turn:
                yield turn
                yield env.timeout(1)
        elif step == 12:
            with self.mechanic.request(number, preempt=number != 1) as turn:
                yield turn
                yield env.timeout(2)
        elif step == 13:
            first, second, third = env.timeout(delay, 1), env.timeout(1, 2), env.timeout(number % 2, 4)
            results = yield (first & second) | third
            self.note("nested", who, sum(results[event] for event in results))
        elif step == 14:
            yield env.all_of([env.process(self.visit(who, n)) for n in range(delay)])
        elif step == 15:
            yield self.ranked.put(simpy.PriorityItem(number % 2, who))
            if delay:
                item = yield self.ranked.get()
                self.note("ranked", who, item.item)
        elif step == 16:
            self.sieve.put(number)
            with self.sieve.get(lambda item: item % 3 == (delay + 1) % 3) as get:
                yield get | env.timeout(1)
                self.note("sieved", who, get.value if get.triggered else -1)
        else:
            yield self.opening
            env.timeout(delay)  # never waited for


def scripted(scripts):
    def model(env):
        world = World(env)
        world.processes += [env.process(world.wander(who, script)) for who, script in enumerate(scripts)]

    return model


@settings(max_examples=150, phases=[Phase.generate])
@given(st.lists(st.lists(st.tuples(st.integers(0, STEPS - 1), st.integers(0, 5)), min_size=1), min_size=1, max_size=8))
def test_programs_full_of_ties(scripts):
    sim.check(scripted(scripts), until=25, seed=1)


def test_long_programs_through_many_collections():
    def model(env):
        scripts = env.stream("scripts").integers(0, (STEPS, 5), (env.stream("size").integers(2, 40), 150, 2))
        scripted([list(map(tuple, script.tolist())) for script in scripts])(env)

    events = sim.check(model, until=400, replications=12).events
    assert events.duplicated(["replication", "time"]).mean() > 0.8
    assert {"interrupted", "reneged", "got", "nested", "sieved", "ranked", "child"} <= set(events.event)


def sleeper(env, who, spread):
    for _ in range(3):
        stream = env.stream("naps")
        yield env.timeout(stream.integers(1, 4) if spread == 0 else stream.lognormal(0, spread) // 0.01)
        env.emit("woke", who)


def burst(env, size, spread):
    env.timeout(np.inf)
    for who in range(size):
        env.process(sleeper(env, who, spread))
    yield env.timeout(0)


@pytest.mark.parametrize("size", [47, 48, 49, 300, 30_000])
@pytest.mark.parametrize("spread", [0.0, 0.1, 6.0])
def test_order_among_many_future_events(size, spread):
    assert len(sim.check(lambda env: env.process(burst(env, size, spread)), until=np.inf).events) == 3 * size


def test_an_interrupt_that_nobody_catches_stops_the_run(engine):
    def victim(env):
        yield env.timeout(5)

    def attacker(env):
        process = env.process(victim(env))
        yield env.timeout(1)
        process.interrupt("fire")

    with pytest.raises(simpy.Interrupt, match="fire"):
        sim.run(lambda env: env.process(attacker(env)), until=9, engine=engine)


def test_an_interrupt_passes_up_to_the_process_that_waits():
    def child(env):
        try:
            yield env.timeout(5)
        except simpy.Interrupt:
            env.emit("cleaning up")
            raise

    def parent(env):
        process = env.process(child(env))
        yield env.timeout(1)
        process.interrupt(42)
        try:
            yield process & env.timeout(1)
        except simpy.Interrupt as interrupt:
            env.emit("caught", value=interrupt.cause)

    assert sim.check(lambda env: env.process(parent(env)), until=9).events.value.tolist()[1] == 42


def test_stores_of_different_things_in_a_chain():
    def stage(env, inbox, outbox):
        while True:
            item = yield inbox.get()
            yield env.timeout(1)
            yield outbox.put(item)

    def ends(env, first, last, names):
        for number in range(5):
            first.put((number, 0.5))
            names.put("odd" if number % 2 else "even")
        while True:
            number, weight = yield last.get()
            name = yield names.get()
            env.emit(name, number, weight)

    def model(env):
        stores = [simpy.Store(env) for _ in range(4)]
        for place in (2, 0, 1):
            env.process(stage(env, stores[place], stores[place + 1]))
        env.process(ends(env, stores[0], stores[-1], simpy.Store(env)))

    assert sim.check(model, until=20).events.event.tolist() == ["even", "odd", "even", "odd", "even"]


def test_a_subclass_of_a_resource():
    class Counted(simpy.PriorityResource):
        def __init__(self, env):
            super().__init__(env, 1)
            self.requests = 0

        def request(self, *args, **kwargs):
            self.requests += 1
            return super().request(*args, **kwargs)

    def user(env, desk):
        with desk.request(priority=1) as turn:
            yield turn
            yield env.timeout(1)
        env.emit("done", desk.requests)

    def model(env):
        desk = Counted(env)
        for _ in range(3):
            env.process(user(env, desk))

    assert sim.check(model, until=9).events.time.tolist() == [1, 2, 3]


def test_waiting_processes_do_not_reach_into_later_replications(engine):
    inside, desks = [0], []

    def customer(env, desk):
        inside[0] += 1
        try:
            yield env.timeout(5)
        finally:
            inside[0] -= 1

    def queuer(desk):
        with desk.request() as turn:
            yield turn & desk._env.event()

    def model(env):
        inside[0] = 0
        desks.append(simpy.Resource(env))
        for _ in range(3):
            env.process(customer(env, desks[-1]))
            env.process(queuer(desks[-1]))
        del desks[:-1]
        gc.collect()
        env.cost.charge(inside[0])

    assert sim.run(model, until=1, replications=3, engine=engine).summary.cost.tolist() == [0, 0, 0]
    assert len(desks[0].queue) == 2


def test_the_engine_is_still_compiled_after_a_thousand_runs():
    def process(env):
        yield env.timeout(len(b"not compiled".split()))

    for _ in range(1100):
        sim.run(lambda env: env.timeout(1), until=2, engine="native", log=False)
    with pytest.raises(sim.Unsupported):
        sim.run(lambda env: env.process(process(env)), until=9, engine="compiled")


def test_results_of_earlier_runs_are_not_copied_in(monkeypatch):
    from sim.compiled.run import Run

    rows, origins, drive = [], [], Run.drive
    monkeypatch.setattr(Run, "drive", lambda run: (origins.append(len(run.packer.things)), drive(run)))

    def process(env):
        for number in range(50):
            yield env.timeout(1)
            rows.append({"number": number})

    sim.run(lambda env: env.process(process(env)), until=99, replications=3, engine="compiled")
    assert [row["number"] for row in rows] == [*range(50)] * 3 and len(origins) == 3 and len(set(origins)) == 1


def test_an_except_with_many_classes_is_no_reason_to_close_a_process(engine):
    def model(env):
        def customer():
            try:
                with desk.request() as turn:
                    yield turn
                    yield env.timeout(9)
            except (KeyError, ValueError, simpy.exceptions.Interrupt):
                pass

        desks.append(desk := simpy.Resource(env))
        env.process(customer()), env.process(customer())

    desks = []
    sim.run(model, until=1, engine=engine)
    assert len(desks[0].queue) == 1
