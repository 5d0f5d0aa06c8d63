import numba
import numpy as np
import pytest

import sim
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


@pytest.fixture
def fresh(monkeypatch, tmp_path):
    monkeypatch.setenv("SOJOURN_CACHE", str(tmp_path))
    monkeypatch.setattr(choosing, "models", {})
    monkeypatch.setattr(choosing, "notes", {})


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
