import numba
import numpy as np
import pytest

import learners
import sim
from sim.compiled import takeover
from sim.running.scripts import choosing


@sim.kernel()
def reseed(seed):
    np.random.seed(seed)


@sim.kernel()
def draw():
    return abs(np.random.normal())


@sim.kernel()
def say(number):
    print(number)


@sim.kernel()
def pass_on(number):
    say(number)


def ticking(env):
    def tick():
        while True:
            yield env.timeout(env.stream("gaps").exponential(1.0))
            env.emit("tick")

    env.process(tick())


def doubling(env):
    def double():
        number = 1
        for _ in range(70):
            yield env.timeout(draw())
            number *= 2
            env.emit("doubled", value=number)

    reseed(1)
    env.process(double())


def talking(env):
    def talk():
        for number in range(2):
            yield env.timeout(1)
            print("next")
            pass_on(number)

    env.process(talk())


class Shop:
    """It names `sim`, and methods that are called what Sojourn's functions are."""

    def __init__(self, env):
        env.process(self.run(env))

    def run(self, env):
        while True:
            yield env.timeout(self.train(env))

    def train(self, env):
        if env.now < 0:
            raise sim.InputError("time has gone back")
        return 1


@pytest.fixture
def fresh(monkeypatch, tmp_path):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    monkeypatch.setattr(choosing, "models", {})
    monkeypatch.setattr(choosing, "notes", {})
    monkeypatch.setattr(takeover, "_machines", [])


@pytest.fixture
def eager(fresh, monkeypatch):
    for name in "WORTH_LOADING", "WORTH_COMPILING", "WORTH_COPYING":
        monkeypatch.setattr(choosing, name, 0)


def log_of(model, **settings):
    return sim.run(model, until=100, **settings).events


def test_a_short_run_does_not_wait_for_the_compiler(fresh, tmp_path):
    assert log_of(ticking).equals(log_of(ticking, engine="simpy"))
    assert not choosing.notes and not list(tmp_path.glob("*.code"))


def test_a_run_that_is_worth_it_is_compiled(eager):
    assert log_of(ticking).equals(log_of(ticking, engine="simpy"))
    assert list(choosing.notes) == ["compiled"]


def test_a_run_that_will_be_long_going_by_a_shorter_one_is_compiled_at_once(fresh, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_FORKS", 0)
    log_of(ticking)
    (model,) = choosing.models.values()
    model.spent, model.rate = 0.2, 0.2 / 100
    sim.run(ticking, until=500)
    assert not choosing.notes
    model.spent, model.rate, model.next_try = 0.2, 0.2 / 100, 0
    sim.run(ticking, until=5000)
    assert list(choosing.notes) == ["compiled"]


def test_a_short_run_gives_up_on_the_compiler_of_an_earlier_one(fresh, monkeypatch):
    log_of(ticking)
    (model,) = choosing.models.values()
    model.forks, model.expected, model.spent = 0, 0.3, 0.01
    monkeypatch.setattr(choosing.Model, "_compile_meanwhile", lambda *_: None)
    with model.memo.lock():
        assert log_of(ticking).equals(log_of(ticking, engine="simpy"))
    assert model.next_try and not choosing.notes


def test_what_sojourn_has_run_meanwhile_does_not_make_a_model_miss_the_cache(fresh, tmp_path):
    for _ in range(2):
        takeover._machines.clear()
        sim.run(Shop, until=5, engine="compiled")
        sim.run(ticking, until=5, out=tmp_path / "run")
    assert len(list(tmp_path.glob("*.code"))) == 1


def test_a_process_may_read_its_policy_from_the_result_of_training(fresh):
    from examples.admission import clinic

    trained = sim.train(clinic, learners.QLearning(), until=50, episodes=2, engine="native")
    sim.check(clinic, sim.compilable(lambda state: trained.policy.act(state)), until=50)


def test_a_run_that_starts_again_gives_kernels_the_same_draws(eager):
    assert log_of(doubling).equals(log_of(doubling, engine="simpy"))
    assert "64 bits" in next(iter(choosing.notes))


def test_what_a_kernel_prints_keeps_its_place(eager, capsys):
    sim.run(talking, until=5)
    assert capsys.readouterr().out.split() == ["next", "0", "next", "1"]
    assert "the kernel pass_on prints" in next(iter(choosing.notes))


def test_a_kernel_that_seeds_may_first_be_compiled_during_a_run():
    seeded = numba.njit(lambda: (np.random.seed(1), np.random.random())[1])
    runs = sim.run(lambda env: env.emit("drew", value=seeded()), until=1, engine="native")
    assert runs.events.value[0] == np.random.RandomState(1).random()


def test_a_policy_that_cannot_be_compiled_does_not_keep_the_others_native(eager):
    from examples.admission import clinic

    sim.run(clinic, lambda state: id(state) > 0, until=5)
    assert "compiled" not in choosing.notes
    sim.run(clinic, lambda state: 1, until=5)
    assert "compiled" in choosing.notes
