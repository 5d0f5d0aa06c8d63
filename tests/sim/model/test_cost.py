"""Cost integrals, against quadrature and Jain's corrected closed forms."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import sim
from sim.model.cost import moments

RATES = st.one_of(st.sampled_from([0.0, 1e-12, 1e-6, 0.01, 1.0]), st.floats(0, 1))


def discounted(rate, function, start, end):
    return quad(lambda t: function(t) * math.exp(-rate * t), start, end, epsabs=0, epsrel=1e-13, limit=200)[0]


@pytest.mark.parametrize("rate", [0, 1e-12, 1e-6, 1e-3, 0.01, 0.1, 1])
@pytest.mark.parametrize("span", [1e-9, 0.049, 0.051, 1.99, 2.01, 4.9, 10, 199, 201])
def test_moments(rate, span):
    decay, *found = moments(rate, span)
    assert decay == math.exp(-rate * span)
    assert found == pytest.approx([discounted(rate, lambda s, k=k: s**k, 0, span) for k in range(4)], rel=1e-12, abs=0)


def play(env, script):
    for time, event, entity in script:
        yield env.timeout(time - env.now)
        env.emit(event, entity)


def outcome(account, script, start, end, engine):
    """What an agent that decides at `start` and at `end` is charged, with the log off."""
    learner = Recorder()

    def decide(env, agent):
        for time in (start, end):
            yield env.timeout(time - env.now)
            agent.decide(0)

    def model(env):
        env.process(decide(env, env.agent("a", states=1, actions=1, account=account(env))))
        env.process(play(env, script))

    sim.train(model, learner, discount_rate=0.01, until=end + 1, episodes=1, engine=engine)
    return learner.last.cost


class Recorder:
    def act(self, state, allowed):
        return 0

    def learn(self, transition):
        self.last = transition


def omniscient(env):
    return sim.OmniscientWaits(env, "in", "out")


def online(env):
    return sim.OnlineWaits(env, "in", "out", ceiling=0.04)


def test_check_values(engine):
    arrival = [(0.0, "in", 1)]
    assert outcome(omniscient, arrival, 30.0, 40.0, engine) == pytest.approx(11_681.2426, abs=1e-4)  # 8.5
    assert outcome(online, arrival, 30.0, 40.0, engine) == pytest.approx(17_193.4201, abs=1e-4)  # 8.9
    since_decision = [outcome(omniscient, arrival, 23.0, end, engine) for end in (30.0, 40.0)]
    assert since_decision[1] - since_decision[0] == pytest.approx(10_891.5184, abs=1e-4)  # 8.8
    unseen = outcome(online, arrival, 0.0, 60.0, engine) - outcome(omniscient, arrival, 0.0, 60.0, engine)
    assert unseen == pytest.approx(26_864.5508, abs=1e-4)  # 8.7


STAYS = st.lists(st.tuples(st.floats(0, 50), st.floats(0.01, 40)), min_size=1, max_size=8)


def totals(account, script, rate, until):
    def model(env):
        account(env)
        env.process(play(env, script))

    rows = [sim.run(model, until=until, discount_rate=rate, engine=e, log=False).rows[0] for e in ("simpy", "compiled")]
    assert rows[0] == rows[1]
    return rows[0]["cost"], rows[0]["discounted_cost"]


@given(STAYS, RATES, st.integers(0, 3))
def test_omniscient_waits_match_quadrature(stays, rate, power):
    script = sorted(
        [(t, "in", i) for i, (t, _) in enumerate(stays)] + [(t + w, "out", i) for i, (t, w) in enumerate(stays)]
    )
    expected = [
        sum(discounted(beta, lambda s, t=t: 0.5 * (s - t) ** power, t, min(t + w, 60)) for t, w in stays)
        for beta in (0, rate)
    ]
    found = totals(lambda env: sim.OmniscientWaits(env, "in", "out", power=power, scale=0.5), script, rate, 60)
    assert found == pytest.approx(expected, rel=1e-9, abs=0)


@given(st.lists(st.floats(0.01, 60), min_size=2, max_size=8), RATES)
def test_online_waits_match_quadrature(gaps, rate):
    times = list(itertools.accumulate(gaps[: len(gaps) // 2 * 2]))
    script = [(time, "out" if place % 2 else "in", 5) for place, time in enumerate(times)]
    expected = 0
    for dark, pressed, served in zip(gaps[::2], times[::2], times[1::2], strict=False):
        arrivals = min(1 / dark, 0.04)
        expected += discounted(
            rate, lambda t, p=pressed, a=arrivals: (t - p) ** 2 + a * (t - p) ** 3 / 3, pressed, served
        )
    assert totals(online, script, rate, 500)[1] == pytest.approx(expected, rel=1e-8, abs=1e-290)


@given(STAYS, RATES)
def test_holding_and_lump_sums(stays, rate):
    def stay(env, start, length):
        yield env.timeout(start)
        env.cost.charge(2)
        with env.cost.holding(0.3):
            yield env.timeout(length)

    def model(env):
        for start, length in stays:
            env.process(stay(env, start, length))

    expected = sum(2 * math.exp(-rate * t) + discounted(rate, lambda s: 0.3, t, min(t + w, 60)) for t, w in stays)
    assert sim.run(model, until=60, discount_rate=rate).rows[0]["discounted_cost"] == pytest.approx(expected, rel=1e-11)


def test_the_rate_is_exactly_zero_when_nobody_waits():
    script = [(0.1, "in", 1), (0.7, "in", 2), (1e4, "out", 1), (1e4 + 0.3, "out", 2)]
    assert totals(omniscient, script, 0.0, 2e4) == totals(omniscient, script, 0.0, 1e12)


def test_the_online_cost_cannot_see_those_who_pressed_no_button():
    alone = [(1.0, "arrive", 0), (1.0, "in", 3), (30.0, "out", 3), (30.0, "board", 0)]
    crowd = sorted([*alone, (5.0, "arrive", 1), (30.0, "board", 1)], key=lambda step: step[0])
    assert totals(online, alone, 0.01, 40) == totals(online, crowd, 0.01, 40)
    seen = [totals(lambda env: sim.OmniscientWaits(env, "arrive", "board"), s, 0, 40)[0] for s in (alone, crowd)]
    assert seen == pytest.approx([29**3 / 3, (29**3 + 25**3) / 3])


@pytest.mark.parametrize(("script", "message"), [([(1.0, "out", 1)], "not waiting"), ([(1.0, "in", 1)] * 2, "already")])
def test_unpaired_events(script, message, engine):
    with pytest.raises(sim.ModelError, match=message):
        outcome(omniscient, script, 0.0, 5.0, engine)


def test_several_accounts_are_summed_and_shown():
    def model(env):
        env.cost.charge(1)
        sim.Account(env, "fuel").add_rate(2.0, power=1)

    row = sim.run(model, until=3).summary.iloc[0]
    assert np.array(row[["cost", "fuel_cost", "fuel_discounted_cost"]]).tolist() == [10, 9, 9]
