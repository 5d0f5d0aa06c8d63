"""The learner check passes right learners, and names the usual mistakes."""

import collections
import random

import numpy as np
import pytest

import sim
from learners import Network, QLearning


class Plain:
    def __init__(self):
        self.q = collections.defaultdict(lambda: np.zeros(3))

    def act(self, state, allowed):
        return np.where(allowed, self.q[state], np.inf).argmin()

    def explore(self, state, allowed, rng):
        return rng.choice(np.flatnonzero(allowed))

    def learn(self, t):
        self.q[t.state][t.action] += 0.1 * (
            self.target(t, self.q[t.next_state][t.next_allowed].min()) - self.q[t.state][t.action]
        )

    def target(self, t, future):
        return t.cost + t.discount * future


def test_right_learners_pass():
    sim.check_learner(Plain, episodes=100)
    sim.check_learner(QLearning, episodes=100)
    sim.check_learner(QLearning, features=True, episodes=100)
    sim.check_learner(lambda: QLearning(Network(8)), features=True)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"learn": None}, "needs the method learn"),
        ({"explore": lambda self, state, allowed, rng: rng.integers(3)}, "must pick an allowed action"),
        (
            {"explore": lambda self, state, allowed, rng: random.SystemRandom().choice(np.flatnonzero(allowed))},
            "one seed gave two",
        ),
        ({"target": lambda self, t, future: -t.cost + t.discount * future}, "does not minimise"),
        ({"target": lambda self, t, future: t.cost}, "does not look ahead"),
        ({"target": lambda self, t, future: t.cost + 0.9 * future * (not t.ended)}, "ignores how long"),
    ],
)
def test_mistakes_are_named(members, message):
    with pytest.raises(sim.CheckFailed, match=message):
        sim.check_learner(type("Faulty", (Plain,), members), episodes=100)
