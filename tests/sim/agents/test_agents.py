"""Decisions, transitions, subscriptions and the frames of a run."""

import gc
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import sim
from examples.admission import clinic


class Recorder:
    """A plain-Python learner that takes the last allowed action."""

    def __init__(self):
        self.transitions = []

    def act(self, state, allowed):
        return np.flatnonzero(allowed)[-1]

    def learn(self, transition):
        self.transitions.append(transition)


def clocked(env, agent, period, steps, ends):
    state = np.zeros(1)
    for step in range(steps):
        state[0] = step  # the agent must copy it
        env.cost.charge(agent.decide(state, allowed=[True, step % 2 == 0]))
        yield env.timeout(period)
    if ends:
        env.finish()
        env.cost.charge(100)


def transitions(engine, ends, until):
    def model(env):
        env.cost.add_rate(1.0)
        env.process(clocked(env, env.agent("a", features=1, actions=2), 2, 3, ends))

    learner = Recorder()
    sim.train(model, learner, discount_rate=0.1, until=until, episodes=1, engine=engine)
    return learner.transitions


def test_a_transition(engine):
    first, second = transitions(engine, ends=False, until=50)
    flow = (1 - math.exp(-0.2)) / 0.1
    assert (first.state.tolist(), first.action, first.next_state.tolist(), first.next_action) == ([0], 1, [1], 0)
    assert (first.cost, second.cost, first.discount) == pytest.approx((1 + flow, flow, math.exp(-0.2)))
    assert (first.elapsed, first.next_allowed.tolist(), second.ended) == (2, [True, False], False)


def test_finish_is_an_end_and_a_time_limit_is_not(engine):
    last = transitions(engine, ends=True, until=50)[-1]
    assert (last.ended, last.discount, last.elapsed, last.state.tolist()) == (True, 0, 2, [2])
    assert last.cost == pytest.approx(1 + (1 - math.exp(-0.2)) / 0.1 + 100 * math.exp(-0.2))
    assert [transition.ended for transition in transitions(engine, ends=True, until=6)] == [False, False]
    assert transitions(engine, ends=False, until=math.inf)[-1].ended


def test_agents_keep_their_own_clocks_accounts_and_learners(engine):
    def model(env):
        own = sim.Account(env, "own")
        own.add_rate(1.0)
        env.process(clocked(env, env.agent("fast", features=1, actions=2), 1, 7, False))
        env.process(clocked(env, env.agent("slow", features=1, actions=2, account=own), 3, 3, False))
        env.process(clocked(env, env.agent("fixed", features=1, actions=2), 1, 7, False))

    shared = Recorder()
    crew = {"fast": shared, "slow": shared, "fixed": lambda state: 0}
    trained = sim.train(model, crew, discount_rate=0, until=9, episodes=1, engine=engine)
    assert [(t.elapsed, t.cost) for t in shared.transitions if t.agent == 1] == [(3, 3), (3, 3)]
    assert {t.elapsed for t in shared.transitions if t.agent == 0} == {1}
    assert trained.policy["fast"] is trained.policy["slow"]
    assert trained.policy["fixed"] is crew["fixed"]


def test_choose_among_a_varying_number(engine):
    def process(env, agent):
        for count in (3, 1, 4):
            env.emit("chose", agent.choose([(row, (row - 2) ** 2) for row in range(count)]))
            yield env.timeout(1)

    def model(env):
        env.process(process(env, env.agent("picker", features=2)))

    runs = sim.run(model, lambda rows: rows[:, 1].argmin(), until=9, engine=engine)
    assert runs.events.entity.tolist() == runs.decisions.state_0.tolist() == [2, 0, 2]


class Listener(Recorder):
    subscriptions = ("left",)

    def __init__(self):
        super().__init__()
        self.heard = []

    def observe(self, event):
        self.heard.append((event.name, event.time, event.entity))


class CompiledListener:
    compilable, subscriptions = True, ("left",)

    def __init__(self):
        self.heard = []

    def act(self, state, allowed):
        return 1

    def learn(self, transition):
        pass

    def observe(self, event):
        self.heard.append((event.name, event.time, event.entity))


@pytest.mark.parametrize("listener", [Listener, CompiledListener])
def test_learners_hear_events_with_the_log_on_or_off(listener, engine):
    logged, quiet = listener(), listener()
    events = sim.train(clinic, logged, discount_rate=0.1, until=20, episodes=2, engine=engine, log=True).runs.events
    sim.train(clinic, quiet, discount_rate=0.1, until=20, episodes=2, engine=engine)
    assert logged.heard == quiet.heard == list(events[["event", "time", "entity"]].itertuples(index=False, name=None))
    assert len(events) > 50


def test_subscribers_get_the_extra_fields(engine):
    def process(env):
        yield env.timeout(1)
        env.emit("sale", 4, 2.5, count=3, discount=0.5)

    def model(env):
        env.subscribe("sale", lambda event: env.cost.charge(-event.value * event.fields["count"]))
        env.process(process(env))

    assert sim.run(model, until=2, engine=engine, log=False).summary.cost[0] == -7.5


def test_frames(engine):
    def process(env, agent):
        env.emit("open")
        yield env.timeout(1)
        env.emit("sale", agent.decide((2, env.replication)), 2, price=3)
        env.emit("close", stock=1.5, price=True)
        env.tally("sales", env.replication)

    runs = sim.run(
        lambda env: env.process(process(env, env.agent("a", states=(3, 2), actions=2))),
        lambda state: state[1] > 0,
        until=2,
        replications=2,
        engine=engine,
    )
    expected = {
        "replication": [0, 0, 0, 1, 1, 1],
        "time": [0.0, 1.0, 1.0] * 2,
        "event": pd.Categorical(["open", "sale", "close"] * 2),
        "entity": [-1, 0, -1, -1, 1, -1],
        "value": [math.nan, 2, math.nan] * 2,
        "price": [math.nan, 3, 1] * 2,
        "stock": [math.nan, math.nan, 1.5] * 2,
    }
    pd.testing.assert_frame_equal(runs.events, pd.DataFrame(expected))
    assert runs.decisions[["agent", "action", "state_0", "state_1"]].to_numpy().tolist() == [
        ["a", 0, 2, 0],
        ["a", 1, 2, 1],
    ]
    assert runs.summary.sales.tolist() == [0, 1]


def test_a_model_with_nothing_in_it(engine):
    runs = sim.run(lambda env: None, until=5, engine=engine)
    assert (runs.events.shape, len(runs.decisions), runs.summary.time[0]) == ((0, 5), 0, 5)


def test_abandoned_generators_change_nothing():
    def process(env):
        try:
            yield env.timeout(9)
        finally:
            env.emit("late")

    runs = sim.run(lambda env: env.process(process(env)), until=1)
    gc.collect()
    assert runs.events.empty


def test_policies_meet_the_same_randomness_whatever_the_workers(engine):
    def threshold(state):
        return state[0] < 5

    one, two = (sim.run(clinic, threshold, until=30, replications=5, engine=engine, workers=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.events, two.events)
    pd.testing.assert_frame_equal(one.summary, two.summary)
    other = sim.run(clinic, lambda state: state[0] < 7, until=30, replications=5, engine=engine)
    assert one.decisions.time.equals(other.decisions.time)


def faulty(env, agent, fault):
    yield env.timeout(1)
    agent.decide((1, 1), allowed=(fault != 0, False))
    env.cost.charge(math.nan if fault == 1 else 1.0)
    yield env.timeout(math.nan if fault == 2 else -1.0 if fault == 3 else 1.0)
    agent.decide((2 if fault == 4 else 0.5 if fault == 5 else 0, 0))


@pytest.mark.parametrize(
    ("fault", "action", "message"),
    [
        (0, 0, "no action is allowed"),
        (1, 0, "cost must be a finite number, not nan"),
        (2, 0, "delay must be a number, at least 0, not nan"),
        (3, 0, "not -1"),
        (4, 0, r"the state \(2, 0\) is outside states=\(2, 2\)"),
        (5, 0, "must be a whole number, not 0.5"),
        (9, 2, "agent 'a' was given action 2, but has actions 0 to 1"),
        (9, -1, "given action -1"),
        (9, 0.5, "given action 0.5"),
        (9, None, "must return the number of an action, not None"),
        (9, 1, "given action 1, which its mask does not allow"),
    ],
)
def test_mistakes_stop_with_one_message(fault, action, message, engine):
    def model(env):
        env.process(faulty(env, env.agent("a", states=(2, 2), actions=2), fault))

    with pytest.raises(sim.ModelError, match=message):
        sim.run(model, lambda state: action, until=9, engine=engine)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policy": None}, "needs a policy"),
        ({"policy": {"door": max}}, "no policy for agent 'gate'"),
        ({"policy": {"gate": lambda state: 0, "gaet": lambda state: 0}}, "no agent called 'gaet'"),
        ({"policy": Recorder}, "pass an instance"),
        ({"until": math.nan}, "until"),
        ({"replications": 0}, "replications"),
        ({"engine": "fast"}, "engine"),
        ({"discount_rate": -1}, "discount_rate"),
        ({"seed": 1.5}, "seed"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        sim.run(clinic, **{"policy": lambda state: 0, "until": 1} | arguments)


def test_importing_sim_is_light():
    check = "import sim, sys; assert not {'numba', 'llvmlite', 'torch', 'matplotlib', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_policy_with_a_memory_starts_each_replication_afresh():
    class Alternating:
        turn = 0

        def act(self, state, allowed):
            self.turn += 1
            return self.turn % 2

    runs = [sim.run(clinic, Alternating(), until=5, replications=9, workers=workers) for workers in (1, 2)]
    assert runs[0].decisions.equals(runs[1].decisions)
    assert runs[0].decisions.groupby("replication").action.first().all()


def test_states_may_be_lists_or_arrays():
    def process(env, agent):
        yield env.timeout(agent.decide([1, 2]) + agent.decide(np.array([0, 1])))

    runs = sim.check(
        lambda env: env.process(process(env, env.agent("a", states=(2, 3), actions=2))), lambda s: s[0], until=9
    )
    assert runs.decisions[["state_1", "action"]].to_numpy().tolist() == [[2, 1], [1, 0]]


def test_an_account_that_was_not_given_to_the_agent():
    def model(env):
        sim.Account(env, "waits").add_rate(1.0)
        env.agent("a", states=1, actions=1)

    with pytest.raises(sim.ModelError, match="no agent minimises the account 'waits'"):
        sim.train(model, Recorder(), discount_rate=0, until=1, episodes=1)
