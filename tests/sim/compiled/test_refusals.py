"""What the compiled engine cannot run is refused with a file, a line and a sentence."""

import collections
import inspect
import random

import numpy as np
import pytest
import simpy

import sim

REFUSED = []
SINGLE = np.zeros(3, np.float32)
STRIDED = np.zeros((3, 3))[:, 0]
COUNTS = collections.OrderedDict()
SEEN = {1}


def refused(message):
    """The line that is to blame ends with `# here`."""
    return lambda process: REFUSED.append(pytest.param(process, message, id=process.__name__))


@refused("env.stream")
def global_random(env):
    yield env.timeout(random.expovariate(1))  # here


@refused("env.stream")
def numpy_random(env):
    yield env.timeout(np.random.random())  # here


@refused("an event is needed here, not a float")
def yields_a_number(env):
    yield 1.0  # here


def inner(env):
    yield env.timeout(1)


@refused("env.process")
def yields_a_generator(env):
    yield inner(env)  # here


@refused("only simpy.Interrupt")
def catches_an_error(env):
    try:
        yield env.timeout(1)
    except ValueError:  # here
        pass


@refused("x holds both")
def two_types(env):
    x = 1  # here
    while True:
        yield env.timeout(x)
        x = "one"


@refused("a line of its own")
def yield_in_a_target(env):
    table = {}
    table[(yield env.timeout(1, 2))] = 1  # here


@refused("a line of its own")
def yield_late_in_a_chain(env):
    env.emit("a", value=0 < env.now < (yield env.timeout(1, 2)))  # here


@refused("a line of its own")
def yield_after_a_star(env):
    items = [1]
    items = [*items, (yield env.timeout(1, 2))]  # here


@refused("a line of its own")
def yield_after_a_formatted_field(env):
    print(f"{env.now:g} {(yield env.timeout(1, 2))}")  # here


@refused("use a list")
def tuple_of_unknown_length(env):
    yield env.timeout(1, (0, *np.zeros(2)))  # here


@refused("only the last index")
def two_arrays_as_indices(env):
    yield env.timeout(np.zeros((2, 2))[np.arange(2), np.arange(2)].sum())  # here


@refused("cannot match")
def matches_a_mapping(env):
    match {"size": 1}:
        case {"size": size}:  # here
            yield env.timeout(size)


@refused("float32")
def single_precision(env):
    yield env.timeout(SINGLE[0] * 0.1)  # here


@refused("contiguous")
def strided_array(env):
    yield env.timeout(STRIDED[0])  # here


@refused("use math")
def vector_exp(env):
    yield env.timeout(np.exp(1.0))  # here


@refused("no OrderedDict")
def ordered_dict(env):
    COUNTS[1] += 1  # here
    yield env.timeout(1)


@refused("a set's order")
def iterates_over_a_set(env):
    for delay in SEEN:  # here
        yield env.timeout(delay)


@refused("have a process wait")
def callbacks(env):
    env.timeout(1).callbacks.append(print)  # here
    yield env.timeout(1)


@refused("no Event.fail")
def fails_an_event(env):
    yield env.event().fail(None)  # here


@refused("in the set-up function")
def late_agent(env):
    env.agent("a", states=1, actions=1)  # here
    yield env.timeout(1)


@refused("an int is needed")
def float_index(env):
    yield env.timeout([1, 2][env.now])  # here


@refused("show float(env.now)")
def prints_the_clock(env):
    yield env.timeout(1)
    print("at", env.now)  # here


@refused("show float(wait)")
def prints_a_wait(env):
    start = env.now
    yield env.timeout(1)
    wait = round(env.now - start, 2)
    print(f"waited {wait}")  # here


@refused("cannot have a decorator")
def decorated_function(env):
    @sim.in_python
    def helper() -> int:  # here
        return 1

    yield env.timeout(helper())


@refused("a variable that an inner function uses holds both")
def shared_variable_of_two_types(env):
    delay = 1  # here
    yield env.timeout((lambda: delay)())
    delay = "done"


@refused("give it a default")
def closure_in_a_comprehension(env):
    yield env.timeout(len([lambda: size for size in range(2)]))  # noqa: B023  # here


@refused("a number is needed here, not a string")
def text_in_the_log(env):
    env.emit("a", value="high")  # here
    yield env.timeout(1)


@refused("no Environment.step")
def steps_by_itself(env):
    env.step()  # here
    yield env.timeout(1)


@refused("holds both")
def mixed_store(env):
    store = simpy.Store(env)
    yield store.put(1)  # here
    yield store.put("two")


@pytest.mark.parametrize(("process", "message"), REFUSED)
def test_refusal(process, message):
    lines, first = inspect.getsourcelines(process)
    line = first + next(place for place, text in enumerate(lines) if text.endswith("# here\n"))
    with pytest.raises(sim.Unsupported) as caught:
        sim.run(lambda env: env.process(process(env)), until=9, engine="compiled")
    assert str(caught.value).startswith(f"{__file__}, line {line}: ")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_callback_from_the_set_up():
    with pytest.raises(sim.Unsupported, match="has a callback"):
        sim.run(lambda env: env.timeout(1).callbacks.append(print), until=9, engine="compiled")


def note(event):
    pass


def started(env):
    generator = inner(env)
    next(generator)
    env.process(generator)


@pytest.mark.parametrize(
    ("model", "culprit", "line", "message"),
    [
        (lambda env: env.timeout(1).callbacks.append(note), note, 0, "has a callback"),
        (lambda env: env.process(inner(env)).interrupt(), inner, 0, "interrupted a process"),
        (started, inner, 1, "has already started"),
    ],
)
def test_what_the_set_up_made_is_refused_at_its_function(model, culprit, line, message):
    with pytest.raises(sim.Unsupported, match=message) as caught:
        sim.run(model, until=9, engine="compiled")
    assert str(caught.value).startswith(f"{__file__}, line {culprit.__code__.co_firstlineno + line}: ")


def test_a_function_with_no_source():
    namespace = {}
    exec("def process(env):\n    yield env.timeout(1)", namespace)
    with pytest.raises(sim.Unsupported, match="source of process is not available"):
        sim.run(lambda env: env.process(namespace["process"](env)), until=9, engine="compiled")


def test_a_python_policy_that_looks_into_the_model():
    seen = {}

    def process(env, agent, queue):
        while True:
            queue.append(agent.decide(0))
            yield env.timeout(1)

    def model(env):
        seen["queue"] = []
        env.process(process(env, env.agent("a", states=1, actions=2), seen["queue"]))

    def policy(state):
        return len(seen["queue"]) % 2

    with pytest.raises(sim.Unsupported, match="put that in the state"):
        sim.run(model, policy, until=4, engine="compiled")
    assert sim.check(model, sim.compilable(policy), until=4).decisions.action.tolist() == [0, 1, 0, 1]
