"""The native engine gives what SimPy and `random` give."""

import pathlib
import random
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import simpy
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.native import distributions

IDIOMS = pathlib.Path(__file__).with_name("idioms.py")
LATE = "import simpy, sim, runpy; Own = type('Own', (simpy.Event,), {}); sim.accelerate('native'); "


def output(*arguments):
    done = subprocess.run([sys.executable, "-W", "ignore", *map(str, arguments)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_idioms():
    expected = output(IDIOMS)
    assert len(expected) > 200
    assert output("-m", "scenarios.cli", "script", "--engine", "native", IDIOMS) == expected
    # SimPy's classes stay where they are if one has been derived from.
    late = output("-c", f"{LATE}runpy.run_path({str(IDIOMS)!r}, run_name='__main__')")
    assert late == expected


def test_the_types_are_native():
    check = (
        "env = simpy.Environment(); print(type(simpy.Resource(env).request()).__flags__ == flags, hasattr(env, '_due'))"
    )
    flags = "from sim.native.resources import Request; flags = Request.__flags__; "
    assert output("-c", f"import sim; sim.accelerate(); import simpy; {flags}{check}") == ["True True"]
    assert output("-c", f"{LATE}{flags}{check}") == ["True True"]
    assert output("-c", f"import sim, simpy; sim.accelerate(); sim.accelerate('simpy'); {flags}{check}") == [
        "False False"
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("env = simpy.Environment(); end = env.timeout(1, 7)", "print(env.run(end))"),
        ("held = [simpy.Environment]", "env = held[0](); print(env.run(env.timeout(1, 7)))"),
        ("simpy.Environment.peek = lambda env: 7", "print(simpy.Environment().peek())"),
    ],
)
def test_accelerating_late_keeps_what_came_before(before, after):
    assert output("-c", f"import sim, simpy; {before}; sim.accelerate('native'); {after}") == ["7"]


@pytest.mark.parametrize("imports", ["import numba, simpy", "import simpy, numba"])
def test_numba_still_knows_the_functions_of_random(imports):
    start = f"import sim; sim.accelerate('native'); import random; from random import expovariate; {imports}; "
    assert output("-c", f"{start}print(numba.njit(lambda: expovariate(1.0) + random.uniform(0, 1))() > 0)") == ["True"]


def test_freeing_events_cannot_crash():
    program = """if True:
        import sim, simpy, threading, time
        sim.accelerate("native")
        env, last = simpy.Environment(), None
        for _ in range(300_000):
            last = env.timeout(0, last)
        env.run()
        del last

        class Yielding:
            def __del__(self):
                time.sleep(0)

        def work():
            for _ in range(20):
                env = simpy.Environment()
                for _ in range(100):
                    env.timeout(1, Yielding())
                env.run()

        for _ in range(6):
            threading.Thread(target=work).start()
    """
    assert output("-c", program) == []


def test_a_model_runs_natively_by_default_whatever_it_imported():
    class Desk(simpy.Resource):
        pass

    def model(env):
        turn = Desk(env).request()
        assert isinstance(env, sim.Environment) and isinstance(turn, simpy.resources.resource.Request)
        env.tally("native", hasattr(turn, "_fields"))

    assert [sim.run(model, until=1, **how).rows[0]["native"] for how in ({}, {"engine": "simpy"})] == [1, 0]


@pytest.mark.parametrize("engine", ["simpy", "native"])
@pytest.mark.parametrize("until", [4, 4.0])
@pytest.mark.parametrize("delay", [1, 1.5, np.int64(1), Fraction(1, 3)])
def test_the_clock_keeps_simpys_types(engine, until, delay):
    def ticks(env, times):
        while True:
            times.append(repr(env.now))
            yield env.timeout(delay)

    def model(env):
        envs.append(env)
        env.cost.add_rate(1)
        env.process(ticks(env, times))

    bare, expected, times, envs = simpy.Environment(), [], [], []
    bare.process(ticks(bare, expected))
    bare.run(until)
    summary = sim.run(model, until=until, engine=engine).summary
    assert (times, repr(envs[0].now)) == (expected, repr(bare.now))
    assert summary[["time", "cost"]].to_numpy().tolist() == [[4.0, 4.0]] and summary.time.dtype == float


def test_a_patch_to_simpy_is_honoured_or_refused(monkeypatch):
    monkeypatch.setattr(simpy.Event, "ok", property(lambda event: 7))

    def model(env):
        env.tally("ok", env.event().ok)

    assert sim.run(model, until=1).rows[0]["ok"] == 7
    with pytest.raises(sim.Unsupported, match=r"Event\.ok has been replaced"):
        sim.run(model, until=1, engine="native")


def test_memory_is_flat():
    def customer(env, desk):
        with desk.request(priority=1) as turn:
            yield turn | env.timeout(3)
            yield env.timeout(random.random())

    def model(env):
        def source(desk):
            for number in range(30_000):
                env.process(customer(env, desk))
                yield env.timeout(random.expovariate(1))
                if number % 10_000 == 9_999:
                    sizes.append(tracemalloc.get_traced_memory()[0])

        env.process(source(simpy.PriorityResource(env)))

    sizes = []
    tracemalloc.start()
    try:
        sim.run(model, until=10**6, engine="native")
    finally:
        tracemalloc.stop()
    assert sizes[2] - sizes[0] < 100_000


NUMBERS = st.one_of(st.integers(-3, 20), st.floats(-3, 20), st.sampled_from([1.0, 2**70, 1e300, float("nan"), None]))
WEIGHTS = st.lists(st.one_of(st.integers(-1, 5), st.floats(0, 9)), max_size=4)
ARITY = {"expovariate": 1, "triangular": 3, "_randbelow": 0, "choice": 0, "choices": 0}


def outcomes(method, seed, *arguments, **keywords):
    generator = random.Random(seed)
    try:
        drawn = [repr(method(generator, *arguments, **keywords)) for _ in range(5)]
    except (ArithmeticError, ValueError, TypeError, IndexError, DeprecationWarning) as error:
        drawn = repr(error)
    return drawn, generator.getstate()


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(st.integers(), st.tuples(NUMBERS, NUMBERS, NUMBERS), WEIGHTS, st.integers(0, 3))
def test_draws_are_pythons(seed, numbers, weights, count):
    calls = [(name, numbers[:size], {}) for name in distributions.METHODS if (size := ARITY.get(name, 2))]
    calls = [call for call in calls if call[0] not in ("gammavariate", "betavariate") or all(x == x for x in call[1])]
    calls += [("choice", [weights], {}), ("choices", ["abc", weights], {"k": count}), ("_randbelow", [count + 1], {})]
    calls += [("choices", [weights], {"k": count}), ("triangular", numbers[:2], {})]
    for name, arguments, keywords in [*calls, ("randrange", numbers[:1], {}), ("randrange", numbers, {})]:
        ours, pythons = distributions.METHODS[name], distributions.PYTHONS[name]
        assert outcomes(ours, seed, *arguments, **keywords) == outcomes(pythons, seed, *arguments, **keywords), name
