"""A replication depends on its seed and its number alone, whatever the model's habits."""

import collections
import dataclasses
import functools
import importlib
import io
import itertools
import os
import random
import subprocess
import sys
import textwrap
import time
import types

import numpy as np
import pandas as pd
import psutil
import pytest
import simpy
from scipy import stats

import learners
import sim

HABITS = """
import functools, itertools, random
from random import expovariate, seed
import numpy as np
from scipy import stats

RNG, OWN = np.random.default_rng(42), random.Random(42)
UNSEEDED, LEGACY = np.random.default_rng(), np.random.RandomState(1)
DRAW, FROZEN, STOCK, IDS = RNG.exponential, stats.expon(), {"left": 10}, itertools.count(1)
SEQUENCE, served = np.random.SeedSequence(5), 0

@functools.cache
def need(patient):
    return random.random()

def later(env, draw):
    yield env.timeout(1)
    env.cost.charge(draw())

def counting(env):
    global served
    served += 1
    STOCK["left"] -= 1
    env.cost.charge(served + 10 * STOCK["left"] + 1000 * next(IDS))

def aliased(env, rng):
    env.cost.charge(rng.random() + RNG.random())

MODELS = {
    "random": lambda env: env.cost.charge(random.expovariate(1)),
    "imported": lambda env: env.cost.charge(expovariate(1)),
    "legacy": lambda env: env.cost.charge(np.random.exponential()),
    "seeded": lambda env: (random.seed(42), env.cost.charge(random.expovariate(1))),
    "seeded by name": lambda env: (seed(42), env.process(later(env, random.random))),
    "seeded legacy": lambda env: (np.random.seed(42), env.cost.charge(np.random.exponential())),
    "module generator": lambda env: env.cost.charge(RNG.exponential()),
    "its method": lambda env: env.cost.charge(DRAW()),
    "module Random": lambda env: env.cost.charge(OWN.random() + LEGACY.rand() + UNSEEDED.random()),
    "scipy": lambda env: env.cost.charge(FROZEN.rvs() + stats.norm.rvs()),
    "own generator": lambda env: env.process(later(env, np.random.default_rng(42).random)),
    "own unseeded": lambda env: env.cost.charge(np.random.default_rng().random() + random.Random().random()),
    "own Random": lambda env: env.cost.charge(random.Random(42).random()),
    "own RandomState": lambda env: env.cost.charge(stats.norm.rvs(random_state=np.random.RandomState(42))),
    "own bits": lambda env: env.cost.charge(np.random.Generator(np.random.PCG64(42)).random()),
    "random_state": lambda env: env.cost.charge(stats.norm.rvs(random_state=42)),
    "seed method": lambda env: (LEGACY.seed(42), env.process(later(env, LEGACY.rand))),
    "spawned": lambda env: env.cost.charge(RNG.spawn(1)[0].random()),
    "own spawned": lambda env: env.cost.charge(np.random.default_rng(42).spawn(1)[0].random()),
    "sequence": lambda env: env.cost.charge(np.random.default_rng(SEQUENCE.spawn(1)[0]).random()),
    "cached": lambda env: env.cost.charge(need(1)),
    "other stream": lambda env: (seed(42), env.cost.charge(random.random()), served and served.stream),
}
"""


@pytest.fixture(params=["module", "script"])
def habits(request, tmp_path, monkeypatch):
    """Workers import a module for themselves, and are sent a script's functions whole."""
    (tmp_path / "habits.py").write_text(HABITS)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("habits")
    if request.param == "script":
        del sys.modules["habits"]
    yield module
    sys.modules.pop("habits", None)


def costs(model, policy=None, **settings):
    return sim.run(model, policy, **{"until": 5, "replications": 6, "seed": 1} | settings).summary.cost.tolist()


def test_any_source_of_random_numbers_follows_the_seed(habits):
    before = random.getstate(), np.random.get_state()[1].tolist(), habits.RNG.bit_generator.state
    for name, model in (habits.MODELS | {"aliased": functools.partial(habits.aliased, rng=habits.RNG)}).items():
        drawn = costs(model)
        assert len({*drawn, *costs(model, seed=2)}) == 12, name
        assert drawn == costs(model) == costs(model, workers=2), name
        assert drawn[4:5] == costs(model, replications=range(4, 5)), name
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), habits.RNG.bit_generator.state)
    assert habits.seed == random.seed == random._inst.seed


def test_draws_from_the_global_generator_have_the_right_distribution():
    drawn = costs(lambda env: (random.seed(42), env.cost.charge(random.expovariate(1))), replications=500, log=False)
    assert stats.kstest(drawn, "expon").pvalue > 0.01


def test_the_seed_of_a_generator_made_before_the_run_counts():
    def drawn(rng):
        return tuple(costs(lambda env: env.cost.charge(rng.random())))

    assert len({drawn(np.random.default_rng(seed)) for seed in (1, 1, 2, None, None)}) == 3


def test_a_seed_given_to_torch_is_mixed():
    torch = pytest.importorskip("torch")
    assert len(set(costs(lambda env: (torch.manual_seed(1), env.cost.charge(torch.rand(1).item()))))) == 6


def test_the_first_replication_of_seed_0_is_the_script_as_written():
    assert costs(lambda env: (random.seed(7), env.cost.charge(random.random())), seed=0)[0] == random.Random(7).random()


def test_a_seed_in_the_set_up_of_a_model_with_streams_makes_a_fixed_instance():
    def visit(env, rng):
        yield env.timeout(env.stream("travel").random())
        env.tally("later", rng.random())

    def model(env):
        rng = np.random.default_rng(3)
        env.tally("map", rng.random())
        env.process(visit(env, rng))

    summary = sim.run(model, until=2, replications=5).summary
    assert set(summary["map"]) == {np.random.default_rng(3).random()} and summary.later.nunique() == 5


def test_training_follows_the_seed():
    def model(env):
        env.agent("a", states=1, actions=2)
        env.cost.charge(random.random())

    def curve():
        return sim.train(model, learners.QLearning(), discount_rate=1, until=1, episodes=4).curve.cost.tolist()

    assert curve() == curve() and len(set(curve())) == 4


def test_globals_do_not_carry_over(habits):
    assert costs(habits.counting) == costs(habits.counting, workers=2) == [1091] * 6
    assert (habits.served, habits.STOCK, next(habits.IDS)) == (0, {"left": 10}, 1)


@dataclasses.dataclass(slots=True)
class Slotted:
    count: int = 0


class Counted:
    count = 0


def bump_attribute(thing):
    thing.count = getattr(thing, "count", 0) + 1
    return thing.count


def bump_item(thing):
    thing[0] += 1
    return thing[0]


def bump_frame(frame):
    frame.loc[len(frame)] = 0
    frame.loc[0, "a"] += 1
    return frame.a.sum() * (len(frame) - 1)


class Ward(list):
    def add(self, env):
        self.append(env)
        env.cost.charge(len(self))


def bump_trace(rows):
    rows[-1]["seen"] += 1
    return rows[-1]["seen"]


@pytest.mark.parametrize(
    ("thing", "bump"),
    [
        (Slotted(), bump_attribute),
        (Counted, bump_attribute),
        (types.SimpleNamespace(), bump_attribute),
        (np.zeros(1), bump_item),
        ([0], bump_item),
        (collections.Counter(), bump_item),
        (collections.defaultdict(int), bump_item),
        (collections.deque([0]), bump_item),
        (set(), lambda items: items.add(len(items)) or len(items)),
        (pd.DataFrame({"a": [0]}), bump_frame),
        (pd.Series([0]), bump_item),
        (pd.DataFrame({"a": [[0]]}), lambda frame: bump_item(frame.a[0])),
        ([Counted() for _ in range(3000)], lambda things: bump_attribute(things[-1])),
        (io.BufferedReader(io.BytesIO(b"12")), lambda file: int(file.read(1))),
        ([{"seen": 0} for _ in range(3000)], bump_trace),
        (iter([1, 2, 3]), next),
        (itertools.cycle([1, 2]), next),
        ({"ids": itertools.count(1).__next__}, lambda held: held["ids"]()),
    ],
    ids=lambda value: type(value).__name__,
)
def test_memory_of_any_type_does_not_carry_over(thing, bump):
    assert costs(lambda env: env.cost.charge(bump(thing))) == [1] * 6


def test_a_method_of_the_users_own_is_not_taken_for_collecting():
    wards = {"a": Ward()}
    assert costs(lambda env: wards["a"].add(env)) == [1] * 6


COLLECTING = """
import sim
waits, seen, by_number, count, level = [], [], {}, 0, 0
class g: rate = 1
def model(env):
    global count, level
    waits.append(getattr(g, "rate"))
    by_number[env.replication] = 0
    count += 1
    level += 1
    seen.append(level)
    env.cost.charge(len(seen) + level)
runs = sim.run(model, until=1, replications=3)
assert (waits, len(by_number), count, runs.columns["cost"].tolist()) == ([1] * 3, 3, 3, [2] * 3)
"""


def test_results_are_collected_by_code_that_has_no_file():
    exec(COLLECTING, {})
    passed_on = COLLECTING.replace("waits.append(", "note(waits, ").replace(
        "class g", "def note(log, x): log.append(x)\nclass g"
    )
    subprocess.run([sys.executable, "-c", passed_on], check=True)


def test_a_generator_that_replications_would_share_is_refused():
    gaps = (random.random() for _ in itertools.count())
    with pytest.raises(sim.InputError, match="make it in the set-up"):
        costs(lambda env: env.cost.charge(next(gaps)))
    assert 0 < next(gaps) < 1


def ask(env, agent):
    for _ in range(3):
        env.cost.charge(agent.decide(0))
        yield env.timeout(1)


def asking(env):
    env.process(ask(env, env.agent("a", states=1, actions=2)))


def test_a_policy_does_not_remember_other_replications(engine):
    turn = 0

    @sim.compilable
    def enclosing(state):
        nonlocal turn
        turn += 1
        return turn % 2

    def defaulted(state, allowed, seen=[]):  # noqa: B006
        seen.append(state)
        return len(seen) % 2

    class Alternating:
        def __init__(self):
            self.turn = np.zeros(1)

        def act(self, state, allowed):
            self.turn += 1
            return self.turn[0] % 2

    policies = {"enclosing": enclosing, "defaulted": defaulted, "object": Alternating()}
    assert set(sim.experiment(asking, policies, until=5, replications=3, engine=engine).summary.cost) == {2}


def test_what_a_model_only_adds_to_keeps_every_replication(tmp_path):
    @dataclasses.dataclass
    class Results:
        visits: int = 0
        by_number: dict = dataclasses.field(default_factory=dict)

    waits, results = [], Results()

    def visit(env, log):
        yield env.timeout(1)
        log.append(env.replication)
        results.visits += 1
        results.by_number.setdefault(env.replication, []).append(env.now)

    def model(env):
        env.process(visit(env, waits))

    for count in (2, 3):  # nor does it stand in the way of going on
        sim.experiment(model, until=2, replications=count, out=tmp_path)
    assert (waits, results) == ([0, 1, 2], Results(3, {0: [1], 1: [1], 2: [1]}))


def test_an_object_with_two_holders_is_one_object_on_a_worker(tmp_path, monkeypatch):
    source = """
        STOCK = {"price": 1, "shelf": [0], "store": [0]}
        SHELF = STOCK["shelf"]
        def sell(env):
            SHELF[0] += 10
            env.cost.charge(STOCK["price"] + STOCK["shelf"][0] + STOCK["store"][0])
    """
    (tmp_path / "stocks.py").write_text(textwrap.dedent(source))
    monkeypatch.syspath_prepend(tmp_path)
    stocks = importlib.import_module("stocks")
    store, sell = stocks.STOCK["store"], stocks.sell
    assert costs(lambda env: (bump_item(store), sell(env)), workers=2) == [12] * 6
    stocks.STOCK["price"] = 2
    assert costs(sell, workers=2) == [12] * 6


def test_a_worker_keeps_no_cache_or_variable_from_its_last_job(tmp_path, monkeypatch):
    source = (
        "import functools, os\nrate = functools.cache(lambda: float(os.getenv('RATE', 1)))\nrate.__qualname__ = 'rate'"
    )
    (tmp_path / "rates.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    rate = importlib.import_module("rates").rate
    monkeypatch.setenv("RATE", "2")
    assert costs(lambda env: env.cost.charge(rate()), workers=2) == [2] * 6
    monkeypatch.delenv("RATE")
    assert costs(lambda env: env.cost.charge(rate()), workers=2) == [1] * 6


def test_a_learner_keeps_what_it_shares_with_the_model():
    table = {"updates": 0}

    class Counting(sim.Learner):
        def act(self, state, allowed):
            return 0

        def learn(self, transition):
            table["updates"] = table["updates"] + 1

    def model(env):
        env.tally("known", table["updates"])
        asking(env)

    assert sim.train(model, Counting(), discount_rate=1, until=5, episodes=3).curve.known.tolist() == [0, 2, 4]


def test_a_policy_that_scales_its_state_does_not_change_the_log(engine):
    def policy(state):
        state /= 10
        return 0

    def process(env, agent):
        yield env.timeout(agent.decide(np.ones(2)))

    def model(env):
        env.process(process(env, env.agent("a", features=2, actions=2)))

    assert sim.run(model, policy, until=1, engine=engine).decisions.state_0.tolist() == [1]


def wait(env):
    yield env.timeout(3)


def test_a_leftover_environment_is_refused():
    outside = simpy.Environment()

    def unrun(env):
        env.process(wait(env))
        (own := simpy.Environment()).process(wait(own))

    def run_apart(env):
        (own := simpy.Environment()).process(wait(own))
        own.run()
        return own.now

    for model in (unrun, run_apart, lambda env: env.process(wait(outside))):
        with pytest.raises(sim.ModelError, match=r"simpy\.Environment\(\) of its own"):
            sim.run(model, until=5)
    assert costs(lambda env: env.cost.charge(run_apart(env))) == [3] * 6


def test_workers_end_with_a_run_that_is_killed():
    script = """
        import sim
        def model(env):
            env.timeout(1)
        sim.run(model, until=2, replications=10**8, workers=2, progress=lambda done: done == 9 and print(flush=True))
    """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        workers = [
            child for child in psutil.Process(run.pid).children() if "loky.backend.popen" in str(child.cmdline())
        ]
        run.kill()
    deadline = time.monotonic() + 20
    while (left := [w for w in workers if os.path.exists(f"/proc/{w.pid}") and w.status() != "zombie"]) and (
        time.monotonic() < deadline
    ):
        time.sleep(0.1)
    assert len(workers) == 2 and not left


def test_seeds_in_a_compiled_process_are_mixed_with_the_episodes(replays):
    def model(env):
        def process(legacy=np.random.RandomState(1)):  # noqa: B008
            env.cost.charge(legacy.choice(9, 2, replace=False)[0])
            yield env.timeout(1)
            env.cost.charge(random.Random(3).random() + random.Random().random())

        env.process(process())

    plain, compiled = (sim.run(model, until=2, replications=2, engine=own) for own in ("simpy", "compiled"))
    assert plain.summary.equals(compiled.summary) and "seeds a generator" in replays[0]
    replays.clear()


@sim.kernel()
def drawn_by_numba():
    return np.random.normal() + random.random()


def asks_a_kernel(env):
    def process(agent):
        while True:
            env.cost.charge(drawn_by_numba() + agent.decide(0))
            yield env.timeout(1)

    env.process(process(env.agent("agent", states=1, actions=2)))


def test_a_kernels_draws_follow_the_seed_in_runs_forks_and_copies():
    from sim.adapters import GymVectorEnv

    def outcome(engine):
        runs = sim.run(asks_a_kernel, lambda state: 0, until=3, replications=2, engine=engine)
        today = sim.Simulation(asks_a_kernel, lambda state: 0, engine=engine).run(3)
        copies = GymVectorEnv(asks_a_kernel, 2, until=9, discount_rate=0, engine=engine)
        copies.reset(seed=0)
        rewards = sum(copies.step([0, 0])[1] for _ in range(3))
        assert -rewards[0] == pytest.approx(runs.summary.cost[0]) == today.result().summary.cost[0]
        return [*runs.summary.cost, *today.rollouts(3, until=5), rewards[1]]

    expected = outcome("simpy")
    assert outcome("compiled") == expected and len(set(expected)) == 6
