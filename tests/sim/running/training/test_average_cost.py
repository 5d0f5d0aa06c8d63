import math

import pytest

import learners
import sim
from examples.repair_or_replace import REPLACE, workshop


def loops(env, length=30):
    """Earn 1 at once and wait one step, or earn nothing until the end of a long round, which pays 1.3 a step."""

    def process(agent):
        while True:
            if agent.decide(0) == 0:
                env.cost.charge(-1)
                yield env.timeout(1)
            else:
                yield env.timeout(length)
                env.cost.charge(-1.3 * length)

    env.process(process(env.agent("a", states=1, actions=2)))


@pytest.mark.parametrize("make", [learners.QLearning, learners.Sarsa])
@pytest.mark.parametrize(("rate", "best"), [(None, 1), (0, 1), (0.05, 0)])
def test_the_long_run_is_not_the_discounted_one(make, rate, best):
    assert sim.train(loops, make(), discount_rate=rate, until=1000, episodes=30).policy.act(0) == best


@pytest.mark.parametrize("make", [learners.ActorCritic, learners.LambdaPolicyIteration, learners.MonteCarloControl])
def test_time_counts_and_not_the_number_of_decisions(make):
    assert sim.train(workshop, make(), until=500, episodes=30).policy.act(0) == REPLACE


def test_a_task_that_ends_keeps_its_total_cost():
    def model(env):
        def process(agent):
            for step in range(3):
                agent.decide(step)
                env.cost.charge(2)
                yield env.timeout(1)
            env.finish()

        env.process(process(env.agent("a", states=3, actions=1)))

    sim.train(model, evaluator := learners.MonteCarloEvaluation(lambda state: 0), until=10, episodes=4)
    assert evaluator.value(0) == 6


def test_a_resumed_training_keeps_its_estimate_of_the_average(tmp_path, engine):
    def values(**options):
        sim.train(workshop, learner := learners.QLearning(), until=50, episodes=6, **options)
        return learner.values(0).tolist()

    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(sim.Interrupted):
        values(checkpoint=tmp_path / "c", progress=interrupt)
    assert values(checkpoint=tmp_path / "c", engine=engine) == values()


def test_seconds_take_the_place_of_episodes():
    assert sim.train(workshop, learners.QLearning(), until=20, seconds=0.05).episodes >= 1
    for bad in (0, math.inf, "1"):
        with pytest.raises(sim.InputError, match="seconds must be"):
            sim.train(workshop, until=20, seconds=bad)
