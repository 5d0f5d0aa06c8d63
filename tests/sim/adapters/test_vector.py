"""Vector environments, against Gymnasium's own vector of single ones."""

import copy
import gc
import random
import weakref

import numpy as np
import pytest

import sim
from examples.admission import clinic
from learners import QLearning
from sim.agents.space import _batches
from sim.running import residents

gymnasium = pytest.importorskip("gymnasium")

from sim.adapters import GymEnv, GymVectorEnv  # noqa: E402

STOCK, SOLD, PRICES = 0, np.zeros(400), np.zeros(400)


def shop(env):
    """It keeps its state in globals and draws from `random`, picks among candidates, and sometimes ends early."""
    global STOCK
    STOCK, PRICES[:] = 3, random.random()
    env.process(selling(env, env.agent("seller", features=2)))


def selling(env, seller):
    global STOCK
    while STOCK:
        offers = [[random.random() + SOLD[0] + PRICES[9], STOCK] for _ in range(random.randint(2, 3))]
        choice = seller.choose(offers, [place != 1 or STOCK > 1 for place in range(len(offers))])
        STOCK, SOLD[0] = STOCK - (choice == 1 or random.random() < 0.2), SOLD[0] + choice
        if SOLD[0] == 5:
            print("a number too large to compile:", (2**62 + STOCK) * 4 % 1000)
        env.cost.charge(-offers[choice][0])
        yield env.timeout(random.expovariate(1))
    env.finish()


def pricing(env):
    def process(seller=env.agent("seller", features=1, low=[0, 0], high=[1, 2])):  # noqa: B008
        while True:
            env.cost.charge(sum(seller.decide([env.stream("mood").random()])))
            yield env.timeout(1)

    env.process(process())


def history(env, steps=40):
    env.action_space.seed(1)
    seen = [env.reset(seed=5)]
    seen += [env.step(env.action_space.sample() * (2 if env.action_space.dtype == float else 1)) for _ in range(steps)]
    env.close()
    return [[part.tolist() for part in parts] + [flat(info)] for *parts, info in seen]


def flat(info):
    finals = [np.ravel(one).tolist() for one in info.get("final_obs", ())]
    return [info[name].tolist() for name in ("time", "elapsed", "discount", "action_mask")], finals


@pytest.mark.parametrize(("model", "mode"), [(clinic, "NextStep"), (clinic, "SameStep"), (pricing, "NextStep")])
def test_copies_step_as_single_environments_do(model, mode, engine):
    settings = {"until": 4, "discount_rate": 0.1}
    singles = gymnasium.vector.SyncVectorEnv([lambda: GymEnv(model, **settings)] * 3, autoreset_mode=mode)
    assert history(GymVectorEnv(model, 3, autoreset_mode=mode, engine=engine, **settings)) == history(singles)


def test_each_copy_has_its_own_globals_and_generators_even_if_it_must_start_again(engine, capsys, replays):
    settings, outside = {"until": 6, "discount_rate": 0.1, "max_candidates": 3}, random.getstate()
    together = GymVectorEnv(shop, 3, engine=engine, **settings)
    alone = GymVectorEnv(shop, 1, engine="simpy", **settings)
    assert together.reset(seed=0)[0][2].tolist() == alone.reset(seed=2)[0][0].tolist()
    rows = np.random.default_rng(0).integers(3, size=(60, 3))
    last = [[part[2].tolist() for part in together.step(actions)[:4]] for actions in rows]
    printed = capsys.readouterr().out.splitlines()
    assert last == [[part[0].tolist() for part in alone.step(actions[2:])[:4]] for actions in rows]
    assert any(terminated for _, _, terminated, _ in last)
    assert 0 < len(own := capsys.readouterr().out.splitlines()) < len(printed) and set(own) <= set(printed)
    assert STOCK == 0 and not SOLD.any() and random.getstate() == outside
    together.close()
    assert bool(replays) == (engine == "compiled")
    replays.clear()


def test_a_compiled_episode_that_cannot_be_copied_out_is_played_again(monkeypatch, replays):
    settings = {"until": 6, "discount_rate": 0.1, "max_candidates": 3}
    expected = history(GymVectorEnv(shop, 2, engine="native", **settings))
    monkeypatch.setattr("sim.compiled.run.Run.enter", failing_to_finish())
    assert history(GymVectorEnv(shop, 2, engine="compiled", **settings)) == expected and "no way out" in replays
    replays.clear()


def failing_to_finish():
    from sim.compiled.ir.layouts import FINISH
    from sim.compiled.run import Run

    def enter(run, which, original=Run.enter):
        if which == FINISH:
            raise MemoryError("no way out")
        original(run, which)

    return enter


def test_a_model_that_cannot_be_compiled_is_native_and_a_bad_action_costs_nothing():
    def model(env):
        def process(agent=env.agent("a", states=2, actions=2)):  # noqa: B008
            while True:
                yield env.timeout(np.linalg.norm([1 + agent.decide(0)]))

        env.process(process())

    env = GymVectorEnv(model, 2, until=9, discount_rate=0)
    with pytest.raises(sim.InputError, match="call reset"):
        env.step([0, 0])
    env.reset()
    for bad, cause in ((np.array([0, 2]), "actions 0 to 1"), (np.array([-1, 0]), "0 to 1"), ([0], "each of 2")):
        with pytest.raises(sim.InputError, match=cause):
            env.step(bad)
    assert env.step([0, 1])[4]["time"].tolist() == [1, 2]


def test_a_dropped_vector_ends_its_episodes_and_none_can_be_copied():
    env = GymVectorEnv(pricing, 2, until=9, discount_rate=0, engine="native")
    env.reset()
    with pytest.raises(sim.InputError, match="cannot be copied"):
        copy.copy(env)
    with pytest.raises(sim.InputError, match="no reset_mask"):
        env.reset(options={"reset_mask": np.array([True, False])})
    env.close()
    env.reset()
    copies = weakref.ref(env._copies)
    del env
    gc.collect()
    assert copies() is None


def test_stable_baselines_sees_what_its_own_vector_would_show():
    vectors = pytest.importorskip("stable_baselines3.common.vec_env")
    settings, seen = {"until": 3, "discount_rate": 0.1}, []
    for env in (
        vectors.DummyVecEnv([lambda: GymEnv(clinic, **settings)] * 2),
        sim.adapters.StableBaselinesVecEnv(clinic, 2, engine="native", **settings),
    ):
        env.seed(4)
        seen.append([env.reset().tolist()])
        for actions in np.random.default_rng(0).integers(2, size=(30, 2)):
            *parts, infos = env.step(actions)
            names = "discount", "terminal_observation", "TimeLimit.truncated"
            seen[-1] += [part.tolist() for part in parts]
            seen[-1] += [np.ravel(info.get(name, False)).tolist() for info in infos for name in names]
    assert seen[0] == seen[1]


def test_a_policy_acts_on_a_batch_as_on_each_state(monkeypatch):
    policy = sim.train(clinic, QLearning(), until=50, episodes=5, engine="simpy").policy
    rng = np.random.default_rng(0)
    states, masks = (
        rng.integers((16, 2), size=(1100, 2)),
        np.array([[1, 1], [0, 1], [1, 0]])[rng.integers(3, size=1100)],
    )
    expected = [policy.act(state, mask) for state, mask in zip(states, masks, strict=True)]
    assert policy.act(states, masks).tolist() == expected
    monkeypatch.setattr(residents.choosing, "WORTH_LOADING", 0)
    monkeypatch.setattr(residents, "WORTH_COMPILING_A_CALL", 0)
    assert all(policy.act(states, masks).tolist() == expected for _ in range(3)) and _batches[policy]._compiled
    assert policy.act(states[:9]).tolist() == [policy.act(state) for state in states[:9]]
    with pytest.raises(sim.ModelError, match="outside states"):
        policy.act(states + 16)
