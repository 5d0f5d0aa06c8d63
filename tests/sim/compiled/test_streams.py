"""A stream for each entity stays in the heap of a compiled run, and is still NumPy's own afterwards."""

import numpy as np
import pytest

import sim


class Wards:
    """It comes back to old streams, holds some, and leaves half of a draw over in each."""

    def __init__(self, env):
        self.env, self.held, self.total = env, {}, 0.0
        env.stream("stay", 2).random()
        env.process(self.admitting())

    def admitting(self):
        for patient in range(10**9):
            stream = self.env.stream("stay", patient)
            if patient % 7 == 0:
                self.held[patient] = stream
            draws = [stream.integers(9), self.env.stream("stay", patient // 3).normal()]
            draws += [
                self.held[patient // 14 * 7].random(),
                self.env.stream("stay", np.int64(patient // 2)).integers(9),
            ]
            self.total += sum(draws) + self.rarer(stream)
            self.env.cost.charge(self.total % 1)
            yield self.env.timeout(1)

    def rarer(self, stream):
        return 0


class WardsWithNumpysDraws(Wards):
    def rarer(self, stream):
        return stream.pareto(3) + stream.choice(5, 2, replace=False)[0]


def further_draws(simulation):
    model = simulation.model
    assert all(model.env.stream("stay", patient) is stream for patient, stream in model.held.items())
    return model.total, [model.env.stream("stay", patient).integers(9, size=3).tolist() for patient in range(60)]


@pytest.mark.parametrize("model", [Wards, WardsWithNumpysDraws])
def test_they_go_on_after_a_pause_and_in_python(model):
    found = [sim.Simulation(model, engine=engine).run(20).run(30).run(50) for engine in ("simpy", "compiled")]
    assert further_draws(found[0]) == further_draws(found[1])
    assert further_draws(found[0].run(55)) == further_draws(found[1].run(55))


def test_they_survive_the_collector():
    found = [sim.Simulation(Wards, engine=engine, log=False).run(30_000) for engine in ("native", "compiled")]
    assert further_draws(found[0]) == further_draws(found[1])


def test_a_fork_renews_them():
    plain, compiled = (sim.Simulation(Wards, engine=engine).run(15).run(30) for engine in ("simpy", "compiled"))
    for seed in (None, 1):
        assert further_draws(plain.fork(seed).run(50)) == further_draws(compiled.fork(seed).run(50))
    costs = plain.rollouts(4, until=50).tolist()
    assert compiled._rewound_costs(range(4), 50, True).tolist() == costs and len(set(costs)) == 4


def test_python_makes_only_those_that_the_model_holds():
    env = sim.Simulation(Wards, engine="compiled").run(700).model.env
    assert sorted(index for _, index in env._streams) == sorted([2, *range(0, 700, 7)])


def test_many_short_stretches_fill_and_enlarge_the_table():
    plain, compiled = (sim.Simulation(Wards, engine=engine) for engine in ("simpy", "compiled"))
    for until in range(3, 90, 3):
        compiled.run(until)
    assert further_draws(plain.run(87)) == further_draws(compiled)
    assert compiled.model.env._dormant.shape[0] < 4 * 87
