"""What the compiled engine cannot run is refused with a file, a line and a sentence."""

import dataclasses
import inspect
import itertools
import json
import logging
import random
import signal
import sys
import types

import numpy as np
import pytest

import sim

REFUSED = []
SINGLE = np.zeros(3, np.float32)
STRIDED = np.zeros((3, 3))[:, 0]


def refused(message):
    """The line that is to blame ends with `# here`."""
    return lambda process: REFUSED.append(pytest.param(process, message, id=process.__name__))


@refused("only as an array's last index")
def two_arrays_as_indices(env):
    yield env.timeout(np.zeros((2, 2))[np.arange(2), np.arange(2)].sum())  # here


@refused("only of float64")
def single_precision(env):
    yield env.timeout(SINGLE[0] * 0.1)  # here


@refused("contiguous")
def strided_array(env):
    yield env.timeout(STRIDED[0])  # here


@refused("in the set-up function")
def late_agent(env):
    env.agent("a", states=1, actions=1)  # here
    yield env.timeout(1)


@refused("cannot call")
def decorated_function(env):
    @sim.in_python
    def helper() -> int:  # here
        return 1

    yield env.timeout(helper())


@refused("env.step")
def steps_by_itself(env):
    env.step()  # here
    yield env.timeout(1)


@pytest.mark.parametrize(("process", "message"), REFUSED)
def test_refusal(process, message):
    lines, first = inspect.getsourcelines(process)
    line = first + next(place for place, text in enumerate(lines) if text.endswith("# here\n"))
    with pytest.raises(sim.Unsupported) as caught:
        sim.run(lambda env: env.process(process(env)), until=9, engine="compiled")
    _, obstacle = str(caught.value).splitlines()
    assert obstacle.startswith(f"{__file__}, line {line}: ")
    assert message in obstacle


def test_a_function_with_no_source():
    namespace = {}
    exec("def process(env):\n    yield env.timeout(1)", namespace)
    with pytest.raises(sim.Unsupported, match="source of process is not available"):
        sim.run(lambda env: env.process(namespace["process"](env)), until=9, engine="compiled")


def test_a_process_that_the_set_up_has_begun():
    def waiting(env):
        yield env.timeout(1)
        yield env.timeout(1)

    def model(env):
        next(generator := waiting(env))
        env.process(generator)

    with pytest.raises(sim.Unsupported, match="has already begun"):
        sim.run(model, until=9, engine="compiled")


def queueing(seen):
    def process(env, agent, queue):
        while True:
            queue.append(agent.decide(0))
            yield env.timeout(1)

    def model(env):
        seen["queue"] = []
        env.process(process(env, env.agent("a", states=1, actions=2), seen["queue"]))

    return model


def test_a_policy_that_looks_into_the_model_is_compiled_with_it_or_runs_natively(replays):
    seen = {}
    runs = sim.check(queueing(seen), lambda state: len(seen["queue"]) % 2, until=4)
    assert runs.decisions.action.tolist() == [0, 1, 0, 1]
    runs = sim.check(queueing(seen), lambda state: json.JSONEncoder().encode(seen["queue"]).count("0") % 2, until=4)
    assert runs.decisions.action.tolist() == [0, 1, 1, 1]
    assert "put what it needs in the state" in replays.pop()


def test_a_function_that_stays_in_python_may_not_change_the_model():
    jobs = []

    @sim.in_python
    def meddle() -> None:
        jobs.append(json.loads("1"))

    def process(env):
        yield env.timeout(1)
        meddle()
        env.emit("jobs", len(jobs))

    with pytest.raises(sim.Unsupported, match="runs in Python changes a list"):
        sim.run(lambda env: env.process(process(env)), until=9, engine="compiled")


def refusal_of(step):
    def process(env):
        yield env.timeout(1)
        step()

    with pytest.raises(sim.Unsupported) as caught:
        sim.run(lambda env: env.process(process(env)), until=2, engine="compiled")
    return str(caught.value)


def test_a_dict_that_holds_an_objects_attributes():
    box = types.SimpleNamespace(size=1)
    kept = vars(box)
    assert "keep a copy" in refusal_of(lambda: kept.update(size=box.size + 1))


def test_a_list_that_changes_under_a_cycle():
    turns = itertools.cycle(servers := [1, 2])
    assert "give that a copy" in refusal_of(lambda: servers.append(next(turns)))


def test_a_key_that_the_set_up_has_changed():
    class Key:
        size = 1

        def __hash__(self):
            return self.size

    table = {(key := Key()): 1}
    key.size = 2
    assert "a key has been changed" in refusal_of(lambda: key in table)


def test_a_signal_handler_that_looks_at_the_model():
    seen = []
    before = signal.signal(signal.SIGUSR1, lambda *_: print(seen))
    try:
        assert "signal handler" in refusal_of(lambda: seen.append(1))
    finally:
        signal.signal(signal.SIGUSR1, before)


def test_a_dataclass_that_changes_while_it_is_a_key():
    @dataclasses.dataclass(unsafe_hash=True)
    class Key:
        size: int

    def step():
        table = {(key := Key(1)): 1}
        key.size += 1
        return key in table

    assert "which a __hash__ reads" in refusal_of(step)


LOGGER, ASKED, COUNTS = logging.getLogger("wards"), [], np.zeros(1)
LOGGER.propagate = False
LOGGER.addHandler(logging.StreamHandler(sys.__stdout__))


def count_in_an_attribute(ward):
    ward.asked += 1


def count_in_a_global(ward):
    global TIMES
    TIMES = 1


def count_in_an_array(ward):
    COUNTS[0] += 1


def count_in_a_dict(ward):
    ward.beds[0] += 1


def only_read(ward):
    free = [bed for bed in ward.beds if ward.beds[bed]]
    free.append(len({bed: f"{bed:3}" for bed in free}))
    return ", ".join(str(bed) for bed in sorted(set(free)))


def asking(method, effect):
    class Ward:
        def __init__(self):
            self.asked, self.beds = 0, dict.fromkeys(range(20), 1)

        def __bool__(self):
            return bool(method == "__bool__" and effect(self))

        def __str__(self):
            return str(method == "__str__" and effect(self))

    def process(env):
        yield env.timeout(1)
        ward = Ward()
        LOGGER.warning("%s", ward)
        env.emit("asked", value=(ward and 1) or 2)

    return lambda env: env.process(process(env))


@pytest.mark.parametrize("method", ["__bool__", "__str__"])
def test_a_method_that_python_may_call_twice_must_have_no_effect(method):
    effects = [count_in_an_attribute, count_in_a_global, count_in_an_array, count_in_a_dict]
    effects += [lambda _: ASKED.append(1), lambda _: print(1), lambda _: random.random(), lambda _: np.random.rand()]
    for effect in effects:
        with pytest.raises(sim.Unsupported, match=f"{method} draws, prints or changes"):
            sim.run(asking(method, effect), until=2, engine="compiled")
    assert sim.check(asking(method, only_read), until=2).events.value[0] == 1 + (method == "__str__")
