import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learners
import sim
from learners.approximators.approximator import EachRow
from learners.exploration import cheapest

SPACE = sim.Space(features=2)


@given(st.integers(0, 2**32), st.integers(1, 9), st.booleans())
def test_scoring_together_changes_nothing(seed, count, bias):
    rng = np.random.default_rng(seed)
    rule = learners.greedy_policy(learners.Linear(bias=bias), rng.normal(size=2 + bias), SPACE).rule
    rows, allowed = rng.integers(-1, 2, (count, 2)) / 3, rng.random(count) < 0.6  # with many ties
    allowed[rng.integers(count)] = True
    one_by_one = EachRow(rule.approximator).values(rows)
    assert (rule.q.values(rows) == one_by_one).all() and rule.act(rows, allowed) == cheapest(one_by_one, allowed)


@pytest.mark.parametrize(
    ("candidates", "message"),
    [
        (np.array([[1, 2], [0, np.inf]]), "must be finite"),
        ([(np.nan, 1)], "must be finite"),
        (np.ones((2, 3)), "each needs features=2"),
        (np.ones((0, 2)), "no candidates"),
    ],
)
def test_borrowed_candidates_are_still_checked(candidates, message):
    policy = learners.greedy_policy(learners.Linear(bias=False), [1, 0], SPACE)
    with pytest.raises(sim.ModelError, match=message):
        sim.run(lambda env: env.agent("a", features=2).choose(candidates), policy, until=1)


def test_given_parameters_must_be_the_right_number():
    with pytest.raises(sim.InputError, match="has 3 parameters, not 2"):
        learners.greedy_policy(learners.Linear(), [1, 2], SPACE)
