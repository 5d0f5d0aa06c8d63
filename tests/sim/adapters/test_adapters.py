"""Gymnasium, PettingZoo and Stable-Baselines3."""

import copy
import gc
import math
import os
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

import sim
from examples.admission import clinic
from examples.inventory import inventory
from examples.job_shop import RULES, job_shop
from examples.repair_or_replace import REPLACE, workshop
from learners import EpsilonGreedy, QLearning
from scenarios.elevator import Building, Elevators

gymnasium = pytest.importorskip("gymnasium")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

from sim.adapters import GymEnv, GymModel, PettingZooEnv  # noqa: E402

OTHER_MACHINES = {f"machine{number}": RULES["shortest time"] for number in (1, 2)}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (clinic, {}),
        (inventory, {}),
        (Elevators(Building(cars=1)), {}),
        (job_shop, {"others": OTHER_MACHINES, "max_candidates": 50}),
    ],
)
def test_check_env(model, settings):
    from gymnasium.utils.env_checker import check_env

    check_env(GymEnv(model, until=3000, discount_rate=0.05, seed=0, **settings))


@pytest.mark.parametrize(
    ("model", "until", "settings"),
    [(Elevators(), 1500, {}), (Elevators(Building(4, 2)), math.inf, {}), (job_shop, 30, {"max_candidates": 50})],
)
def test_pettingzoo_api(model, until, settings):
    from pettingzoo.test import api_test, seed_test

    api_test(PettingZooEnv(model, until=until, discount_rate=0.05, seed=0, **settings), num_cycles=1000)
    seed_test(lambda: PettingZooEnv(model, until=until, discount_rate=0.05, **settings))


def test_an_episode_is_a_replication_of_run(engine):
    def rule(state):
        return int(state[0] < 5)

    decisions = sim.run(clinic, rule, until=60, replications=2, seed=7, discount_rate=0.05).decisions
    env = GymEnv(clinic, until=50, discount_rate=0.05, engine=engine)
    for replication, rows in decisions.groupby("replication"):
        observation, info = env.reset(seed=None if replication else 7)
        steps, truncated = [], False
        while not truncated:
            observation, reward, terminated, truncated, info = env.step(rule(observation))
            steps.append([info["time"], -reward, info["discount"], *observation])
            assert not terminated
            assert info["discount"] == pytest.approx(math.exp(-0.05 * info["elapsed"]))
        assert steps == rows[["time", "cost", "discount", "state_0", "state_1"]].to_numpy()[1 : len(steps) + 1].tolist()
        assert steps[-2][0] < 50 <= steps[-1][0]
    with pytest.raises(sim.InputError, match="call reset"):
        env.step(0)


def once(env, agent):
    env.cost.charge(agent.decide(0, allowed=[False, True, True]))
    yield env.timeout(1)
    env.finish()


def one_decision(env):
    env.process(once(env, env.agent("a", states=1, actions=3)))


def test_ends_and_masks(engine):
    env = GymEnv(one_decision, until=9, discount_rate=0.1, engine=engine)
    assert env.reset()[1]["action_mask"].tolist() == [0, 1, 1]
    _, reward, terminated, truncated, info = env.step(0)
    assert (reward, terminated, truncated, info["discount"], info["action"]) == (-1, True, False, 0, 1)
    strict = GymEnv(one_decision, until=9, discount_rate=0.1, strict=True)
    strict.reset()
    for action, message in [(0, "mask does not allow"), (3, "actions 0 to 2")]:
        with pytest.raises(sim.InputError, match=message):
            strict.step(action)
    assert strict.step(2)[1] == -2


def test_each_pettingzoo_agent_is_rewarded_on_its_own_clock(engine):
    decisions = sim.run(Elevators(), lambda state: 0, until=1800, discount_rate=0.01).decisions
    env, seen = PettingZooEnv(Elevators(), until=900, discount_rate=0.01, engine=engine), {}
    env.reset(seed=0)
    for agent in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        seen.setdefault(agent, []).append([info["time"], -reward])
        assert (terminated, truncated) == (False, info["time"] >= 900)
        env.step(None if truncated else 0)
    assert len(seen) == 4
    for agent, turns in seen.items():
        assert turns[1:] == decisions[decisions.agent == agent][["time", "cost"]].to_numpy()[1 : len(turns)].tolist()


@pytest.mark.parametrize("leave", ["close", "reset", "forget"])
def test_leaving_mid_episode_leaks_nothing(leave, engine):
    from greenlet import greenlet

    made = []

    def model(env):
        made.append(weakref.ref(env))
        clinic(env)

    for _ in range(5):
        env = GymEnv(model, until=100, discount_rate=0.05, seed=0, engine=engine)
        env.reset()
        env.step(1)
        if leave != "forget":
            getattr(env, leave)()
    del env
    gc.collect()
    gc.collect()
    assert not any(environment() for environment in made)
    assert sum(issubclass(type(thing), greenlet) and bool(thing) for thing in gc.get_objects()) <= 1


def test_closing_a_waiting_process_costs_nothing():
    def model(env):
        def process(agent=env.agent("a", states=1, actions=2)):  # noqa: B008
            try:
                env.cost.charge(1 + agent.decide(0))
                env.finish()
                yield env.timeout(1)
            finally:
                env.cost.charge(100)

        env.process(process())

    env = GymEnv(model, until=9, discount_rate=0)
    env.reset()
    assert env.step(1)[1] == -2 == -sim.run(model, lambda state: 1, until=9).summary.cost[0]


def test_an_error_in_the_model_reaches_the_caller():
    def broken(env, agent):
        agent.decide(0)
        yield env.timeout(math.nan)

    env = GymEnv(lambda env: env.process(broken(env, env.agent("a", states=1, actions=1))), until=9, discount_rate=0)
    env.reset()
    with pytest.raises(sim.ModelError, match="delay"):
        env.step(0)
    with pytest.raises(sim.InputError, match="PettingZooEnv"):
        GymEnv(Elevators(), until=9, discount_rate=0)


@pytest.mark.parametrize("true_discount", [True, False])
def test_dqn_needs_the_true_discount(true_discount):
    sb3 = pytest.importorskip("stable_baselines3")
    from sim.adapters import DiscountReplayBuffer

    env = GymEnv(workshop, until=1000, discount_rate=0.05)
    settings = {"learning_rate": 0.01, "target_update_interval": 50, "policy_kwargs": {"net_arch": [8]}, "seed": 0}
    buffer = DiscountReplayBuffer if true_discount else None
    dqn = sb3.DQN("MlpPolicy", env, replay_buffer_class=buffer, gamma=0.9, device="cpu", **settings).learn(3000)
    policy = env.as_policy(lambda observation: dqn.predict(observation, deterministic=True)[0])
    runs = sim.run(workshop, policy, until=400)
    assert (runs.decisions.action == REPLACE).all() == true_discount
    assert runs.summary.discounted_cost[0] == pytest.approx(7.624 if true_discount else 20.504, abs=1e-3)


def test_q_learning_finds_the_optimum_of_cliff_walking(engine):
    model, rate = GymModel("CliffWalking-v1"), -math.log(0.99)
    policy = sim.train(model, QLearning(), discount_rate=rate, until=500, episodes=300, engine=engine).policy
    row = sim.run(model, policy, until=500, engine=engine).rows[0]
    assert (row["discounted_cost"], row["finished"]) == (pytest.approx(12.2478977001), True)


def test_truncation_bootstraps_and_masks_are_used(engine):
    class Recorder(list):
        def act(self, state, allowed):
            return int(allowed.argmax())

        def learn(self, transition):
            self.append(transition)

    learner = Recorder()
    model = GymModel(gymnasium.make("Taxi-v4", max_episode_steps=7))
    curve = sim.train(model, learner, discount_rate=0.1, until=math.inf, episodes=1, engine=engine).curve
    assert [transition.ended for transition in learner] == [False] * 7
    assert not curve.finished[0]
    assert not all(np.all(transition.next_allowed) for transition in learner)


@pytest.mark.parametrize("name", ["Blackjack-v1", "CartPole-v1"])
def test_other_observations(name):
    model = GymModel(name)
    learner = QLearning(exploration=EpsilonGreedy(0.3))
    policy = sim.train(model, learner, discount_rate=0.01, until=math.inf, episodes=20).policy
    assert len(sim.check(model, policy, until=math.inf, replications=3).decisions) >= 3
    assert policy.act(model.state(model.environment.reset()[0])) in (0, 1)


def play_on(env, steps):
    """What the first allowed actions lead to, in either library's terms."""
    if isinstance(env, GymEnv):
        return [env.step(int(env.action_masks().argmax()))[1:4] for _ in range(steps)]
    seen = []
    for _ in range(steps):
        env.step(int(env.last()[0]["action_mask"].argmax()))
        seen.append((env.agent_selection, *env.last()[1:]))
    return seen


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(("adapter", "model"), [(GymEnv, clinic), (PettingZooEnv, job_shop)])
def test_a_copy_goes_on_as_the_original_does(adapter, model, duplicate):
    env = adapter(model, until=3000, discount_rate=0.05, seed=3, max_candidates=50, render_mode=None)
    before = duplicate(env)
    for each in (env, env, before, before):
        each.reset()
    assert play_on(before, 9) == play_on(env, 9)
    midway = duplicate(duplicate(env))
    assert play_on(midway, 20) == play_on(env, 20)
    for each in (env, midway):
        each.reset()
    assert play_on(midway, 9) == play_on(env, 9) and env.render() is None


def test_a_copy_that_cannot_follow_says_so():
    def model(env):
        def process(agent):
            while True:
                yield env.timeout(1 + agent.decide(0) + os.urandom(1)[0])

        env.process(process(env.agent("a", states=1, actions=2)))

    env = GymEnv(model, until=1e9, discount_rate=0)
    env.reset()
    play_on(env, 9)
    with pytest.raises(sim.ModelError, match="another history"):
        copy.deepcopy(env).step(0)


def test_a_registered_model_is_made_as_any_other_environment():
    make_vec_env = pytest.importorskip("stable_baselines3.common.env_util").make_vec_env
    gymnasium.register("Clinic-v0", GymEnv, kwargs={"model": clinic, "until": 50, "discount_rate": 0.05})
    assert gymnasium.make("Clinic-v0", render_mode=None).reset(seed=1)[0].shape == (2,)
    assert make_vec_env("Clinic-v0", 2).reset().shape == (2, 2)
    with pytest.raises(sim.InputError, match="no picture"):
        GymEnv(clinic, until=50, discount_rate=0.05, render_mode="human")


def test_episodes_left_open_are_silent_at_exit(engine):
    program = f"""
import sys, threading
from examples.admission import clinic
from sim.adapters import GymEnv, PettingZooEnv
envs = [kind(clinic, until=99, discount_rate=0.1, engine="{engine}") for kind in (GymEnv, PettingZooEnv, GymEnv)]
for env in envs:
    env.reset()
    env.step(0)
del env
sys.kept = envs, sys.modules["sim.adapters.stepping"]
threading.Thread(target=envs.pop).start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, cwd=Path(__file__).parents[3])
    assert (done.returncode, done.stderr) == (0, b"")


class Corridor(gymnasium.Env):
    """At step k only the action k % 3 is allowed. `tell` says so, by filling in the observation or the info."""

    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, tell):
        self.tell, self.steps = tell, 0
        spaces = {"obs": gymnasium.spaces.Discrete(3)}
        self.observation_space = gymnasium.spaces.Dict(
            spaces | {name: gymnasium.spaces.MultiBinary(3) for name in self.show()[0].keys() - {"obs"}}
        )

    def now(self):
        return (np.arange(3) == self.steps % 3) & (self.steps < 7)

    def show(self):
        observation, info = {"obs": self.steps % 3}, {}
        self.tell(self, observation, info)
        return observation, info

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.show()

    def step(self, action):
        assert self.now()[action]
        self.steps += 1
        observation, info = self.show()
        return observation, 1, False, self.steps == 7, info


@pytest.mark.parametrize(
    "tell",
    [
        lambda env, seen, info: info.update(action_mask=env.now().tolist()),
        lambda env, seen, info: info.update(action_masks=env.now()[None].astype(np.float32)),
        lambda env, seen, info: info.update(legal_actions=np.flatnonzero(env.now())),
        lambda env, seen, info: seen.update(action_mask=env.now().astype(np.int8)),
        lambda env, seen, info: seen.update(mask=env.now()),
        lambda env, seen, info: vars(env).update(action_masks=env.now),
        lambda env, seen, info: vars(env).update(valid_action_mask=env.now, action_mask=lambda state: 1 / 0),
        lambda env, seen, info: vars(env).update(action_mask=env.now()),
        lambda env, seen, info: (info.update(action_mask=[1, 1, 1]), vars(env).update(action_masks=env.now)),
    ],
)
def test_a_mask_is_obeyed_wherever_it_is_given(tell):
    model = GymModel(gymnasium.wrappers.RecordEpisodeStatistics(Corridor(tell)))
    learner = QLearning(exploration=EpsilonGreedy(1.0))
    assert sim.train(model, learner, discount_rate=0.1, until=99, episodes=3).curve.cost.tolist() == [-7] * 3


@pytest.mark.parametrize("mask", [[1, 0], [0, -math.inf, 0]])
def test_what_is_no_mask_is_refused(mask):
    model = GymModel(Corridor(lambda env, seen, info: info.update(action_mask=mask)))
    with pytest.raises(sim.ModelError, match="for each of the 3 actions"):
        sim.run(model, lambda state: 0, until=9)
