import dataclasses
import importlib
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import sim

SHOP = """
import os, signal, time
import simpy

PRICE, FACTOR = 1.0, 1.0

class Costs:
    holding = 0.5

    @classmethod
    def rate(cls):
        return cls.holding * FACTOR

def customer(env, till, door, number):
    env.emit("arrive", number)
    if door.decide(min(len(till.queue), 5)) == 0:
        env.cost.charge(PRICE)
        return
    with env.cost.holding(Costs.rate()), till.request() as turn:
        yield turn
        yield env.timeout(env.stream("service").exponential(1.0))
    env.emit("leave", number, queue=len(till.queue))

def arrivals(env, till, door, rate):
    for number in range(10**6):
        yield env.timeout(env.stream("arrivals").exponential(1 / rate))
        env.process(customer(env, till, door, number))

def shop(env, tills=1, rate=1.0):
    with open(os.path.join(os.path.dirname(__file__), "started"), "a") as file:
        file.write(f"{tills} {rate} {env.replication}\\n")
    trap = os.path.join(os.path.dirname(__file__), "trap")
    if (tills, env.replication) == (2, 7) and os.path.exists(trap):
        os.remove(trap)
        os.kill(os.getpid(), signal.SIGKILL)
    env.process(arrivals(env, simpy.Resource(env, tills), env.agent("door", states=6, actions=2), rate))

POLICIES = {"open": lambda queue: 1, "choosy": lambda queue: int(queue[0] < 2)}
STUDY = dict(grid={"tills": [1, 2], "rate": [0.5, 1.5]}, until=20, replications=12, seed=3, log=True)
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The model as a module of the user's, which notes each replication that starts."""
    (tmp_path / "corner_shop.py").write_text(SHOP)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("corner_shop")
    del sys.modules["corner_shop"]


def study(shop, **changes):
    return sim.experiment(shop.shop, changes.pop("policies", shop.POLICIES), **shop.STUDY | changes)


def started():
    lines = Path("started").read_text().splitlines() if Path("started").exists() else []
    Path("started").unlink(missing_ok=True)
    return len(lines)


def assert_same(one, other):
    for frame in ("summary", "events", "decisions"):
        assert_frame_equal(getattr(one, frame), getattr(other, frame), check_exact=True)


def noisy(env, mean=0.0, fails=()):
    if env.replication in fails:
        raise ZeroDivisionError("no tills")
    env.cost.charge(mean + env.stream("noise").normal())


def test_two_policies_print_their_paired_difference(shop):
    result = sim.experiment(shop.shop, shop.POLICIES, until=50, replications=8)
    costs = result.summary.pivot(index="replication", columns="policy", values="cost")
    low, high = stats.ttest_rel(costs["open"], costs["choosy"]).confidence_interval()
    assert f"'choosy' costs {sim.Interval((low + high) / 2, (high - low) / 2)} less than 'open'" in str(result)


def test_each_cell_is_the_run_with_those_settings(shop):
    result = study(shop)
    assert list(result.summary.columns[:4]) == ["policy", "tills", "rate", "replication"]
    assert len(result.summary) == 2 * 2 * 2 * 12
    alone = sim.run(lambda env: shop.shop(env, 2, 1.5), shop.POLICIES["choosy"], until=20, replications=12, seed=3)
    for frame in ("summary", "events", "decisions"):
        cell = getattr(result, frame).query("policy == 'choosy' and tills == 2 and rate == 1.5")
        assert_frame_equal(cell.iloc[:, 3:].reset_index(drop=True), getattr(alone, frame))
    assert "choosy" in repr(result) and "±" in result._repr_html_()


@pytest.mark.parametrize("common", [True, False])
def test_random_numbers_are_common_unless_refused(common):
    result = sim.experiment(noisy, grid={"mean": [0, 5]}, until=1, common_random_numbers=common)
    costs = result.summary.pivot(index="replication", columns="mean", values="cost")
    assert np.allclose(costs[5] - costs[0], 5) == common


def test_grids_of_points_named_values_and_dataclass_fields():
    @dataclasses.dataclass
    class Model:
        prices: tuple = (1,)

        def __call__(self, env, extra=0):
            env.cost.charge(sum(self.prices) + extra)
            env.tally("extra", 7)

    def summary(grid):
        return sim.experiment(Model(), grid=grid, until=1, replications=1).summary

    named = summary({"prices": {"<b>high": (5, 5), "low": (1, 1)}, "extra": np.arange(2)})
    assert named[["prices", "extra", "cost", "extra_logged"]].values.tolist()[1:3] == [
        ["<b>high", 1, 11, 7],
        ["low", 0, 2, 7],
    ]
    points = [{"prices": (1, 2), "extra": 0.5}, {"prices": (3,), "extra": 1}]
    assert summary(points).cost.tolist() == summary(pd.DataFrame(points)).cost.tolist() == [3.5, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": {"maen": [1]}}, "unexpected keyword argument 'maen'"),
        ({"grid": {"mean": []}}, "no values for 'mean'"),
        ({"grid": {"mean": [1, 1.0]}}, "twice"),
        ({"grid": {"cost": [1]}}, "cannot be called 'cost'"),
        ({"grid": {"mean": range(10**9)}}, "100,000 combinations"),
        ({"policies": [len, len]}, "give each policy a name"),
        ({"workers": "four"}, "a number, or a Dask address"),
        ({"precision": sim.Precision("wait", 1)}, "no column 'wait'"),
        ({"precision": sim.Precision(half_width=1, differences=True)}, "at least two"),
    ],
)
def test_bad_settings(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        sim.experiment(noisy, until=1, **arguments)


def test_it_runs_until_the_interval_is_narrow(tmp_path):
    def precise(**arguments):
        return sim.experiment(noisy, grid={"mean": [4, 8]}, until=1, replications=10, **arguments)

    result = precise(precision=sim.Precision(relative=0.025), out=tmp_path)
    assert result.precise and 0.7 < result.replications / (1.96 / 0.1) ** 2 < 1.9
    for _, costs in result.summary.groupby("mean").cost:
        assert sim.mean_interval(costs).half_width <= 0.025 * costs.mean()
    assert precise(precision=sim.Precision(half_width=0.01, differences=True), out=tmp_path).replications == 10
    with pytest.warns(UserWarning, match="not reached in 50"):
        assert not precise(precision=sim.Precision(half_width=0.01, limit=50)).precise


def test_a_replication_that_raises_is_reported_and_the_rest_are_kept(tmp_path):
    with pytest.warns(UserWarning, match="2 of 12 replications failed.*replication 2 of seed 9.*no tills"):
        result = sim.experiment(
            noisy, grid={"fails": [(), (2, 4)]}, until=1, replications=6, seed=9, log=True, out=tmp_path
        )
    assert result.summary.replication.tolist() == [0, 1, 2, 3, 4, 5, 0, 1, 3, 5]
    failure = result.folder.frame("failures").iloc[1]
    assert (failure.fails, failure.replication, failure.seed) == ("(2, 4)", 4, 9) and "in noisy" in failure.traceback
    with pytest.raises(ZeroDivisionError, match="replication 4 of seed 9"):
        sim.run(lambda env: noisy(env, fails=(2, 4)), until=1, seed=9, replications=range(4, 5))
    with pytest.raises(sim.ModelError, match=r"every replication failed.*no tills"):
        sim.experiment(noisy, grid={"fails": [(0, 1)]}, until=1, replications=2)


def test_a_folder_is_reused_when_the_experiment_grows_or_shrinks(shop):
    study(shop, out="saved", replications=9, grid={"tills": [1], "rate": [0.5, 1.5]})
    assert started() == 2 * 2 * 9
    whole = study(shop, out="saved")
    assert started() == 2 * 4 * 12 - 2 * 2 * 9
    assert_same(whole, study(shop))
    started()
    next(Path("saved/pieces").glob("*/0-0.json")).write_text('[{"replic')
    assert_same(study(shop, out="saved", replications=2), study(shop, replications=2))
    assert started() == 1 + 2 * 4 * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda shop: shop.STUDY.update(seed=4), "seed 3, not 4"),
        (lambda shop: shop.STUDY.update(until=math.inf), "until 20.0, not inf"),
        (lambda shop: setattr(shop, "FACTOR", 2.0), r"whose model.*\(in FACTOR\)"),
        (lambda shop: setattr(shop.Costs, "holding", 2.0), "whose model"),
        (lambda shop: exec(SHOP.replace("queue), 5", "queue), 4"), vars(shop)), "whose model"),
        (lambda shop: shop.POLICIES.update(choosy=lambda queue: int(queue[0] < 3)), "whose policy.*choosy"),
    ],
)
def test_a_folder_refuses_other_settings(shop, change, message):
    before = study(shop, out="saved", replications=1).summary
    change(shop)
    with pytest.raises(sim.InputError, match=message):
        study(shop, out="saved", replications=1)
    assert_frame_equal(sim.read_folder("saved").frame("summary"), before)


def test_after_the_main_process_is_killed(shop):
    Path("trap").touch()
    script = "import sim, corner_shop as s; sim.experiment(s.shop, s.POLICIES, out='saved', **s.STUDY)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    with pytest.raises(sim.InputError, match="not finished"):
        sim.read_folder("saved")
    before, resumed = started(), study(shop, out="saved")
    assert before > 48 and before + started() <= 96 + 8
    assert_same(resumed, study(shop))
    assert not list(Path("saved").glob(".*"))


def test_local_workers_change_nothing_and_follow_the_users_changes(shop):
    assert_same(study(shop, workers=2, out="saved"), study(shop))
    shop.PRICE, shop.FACTOR, shop.Costs.holding = 3.0, 1.5, 2.0
    assert_same(study(shop, workers=2), study(shop))
    Path(shop.__file__).write_text(
        SHOP.replace("customer(", "client(").replace("exponential(1.0)", "exponential(0.25)")
    )
    importlib.reload(shop)
    assert_same(study(shop, workers=2), study(shop))


def test_a_dask_cluster_changes_nothing_even_if_a_worker_is_killed(shop):
    from distributed import Client, LocalCluster

    expected = study(shop)
    options = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster) as client:
        assert_same(study(shop, workers=cluster.scheduler_address), expected)
        Path("trap").touch()
        assert_same(study(shop, workers=client, out="saved"), expected)
        assert not Path("trap").exists()
        runs = [sim.run(shop.shop, shop.POLICIES["open"], until=9, replications=5, workers=w) for w in (1, client)]
        assert_same(*runs)


def test_nothing_carries_over_from_one_replication_to_the_next(tmp_path):
    class Model:
        def __call__(self, env, seen):
            seen.append(self)
            self.process = env.process(self.ask(env, env.agent("a", states=1, actions=2), seen))

        def ask(self, env, agent, seen):
            yield env.timeout(stats.norm.cdf(0))
            env.cost.charge(len(seen) + agent.decide(0))

    turn, model = 0, Model()

    def alternating(state):
        nonlocal turn
        turn += 1
        return turn % 2

    for _ in range(2):  # and so the same call is taken for the same, wherever NumPy's global generator has got to
        np.random.random()
        result = sim.experiment(model, alternating, grid={"seen": [[]]}, until=1, replications=4, out=tmp_path)
        assert result.summary.cost.tolist() == [2] * 4
    with pytest.raises(sim.InputError, match="holds a saved experiment"):
        sim.run(noisy, until=1, out=tmp_path)


def test_a_replication_that_kills_its_worker_is_found():
    def model(env):
        env.cost.charge(os._exit(1) if env.replication == 3 else env.replication)

    with pytest.warns(UserWarning, match="replication 3 of seed 0: its process died"):
        assert sim.experiment(model, until=1, replications=9, workers=2).summary.cost.tolist() == [
            0,
            1,
            2,
            4,
            5,
            6,
            7,
            8,
        ]
