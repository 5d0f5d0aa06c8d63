"""Finite models from the transition tables of Gymnasium's toy-text environments."""

from typing import Any

import numpy as np
from scipy import sparse

from learners.exact import inputs
from learners.exact.model import FiniteModel
from sim import InputError


def from_gymnasium(source: Any, *, start: Any = None) -> FiniteModel:
    """`source` is an environment or its table: P[state][action] lists (probability, next state, reward, terminated).

    Rewards become negative costs. `start` defaults to the environment's own distribution, or else to state 0.
    """
    env = getattr(source, "unwrapped", source)
    entries = _entries(getattr(env, "P", env))
    if not np.isfinite(entries).all() or entries[:, 2].min() < 0:
        raise InputError("the table's numbers must be finite, and its probabilities not negative")
    state, action, chance, following, reward, terminated = entries.T
    states, actions = len(getattr(env, "P", env)), int(action.max()) + 1
    if following.min() < 0 or following.max() >= states or (following % 1).any() or action.min() < 0:
        raise InputError(f"the table's next states must be from 0 to {states - 1}, and its actions count from 0")
    rows = (state * actions + action).astype(np.int64)
    starts = np.searchsorted(rows, np.arange(states * actions + 1))
    targets = np.where(terminated != 0, states, following).astype(np.int64)
    outcomes = sparse.csr_array((chance, targets, starts), (states * actions, states + 1))
    model = FiniteModel(
        outcomes,
        np.bincount(rows, -chance * reward, states * actions).reshape(states, actions),
        allowed=np.diff(starts).reshape(states, actions) > 0,
        start=getattr(env, "initial_state_distrib", 0) if start is None else start,
    )
    model.outcomes = outcomes, -reward
    return model


def _entries(table: Any) -> np.ndarray:
    """A row for each outcome, in order of state and action."""
    try:
        rows = [
            (state, action, chance, following, reward, terminated)
            for state in range(len(table))
            for action in (sorted(table[state]) if hasattr(table[state], "keys") else range(len(table[state])))
            for chance, following, reward, terminated in table[state][action]
        ]
    except (TypeError, ValueError, LookupError):
        rows = []
    if not rows:
        raise InputError(
            "expected a table, or an environment with one as P, in which P[state][action] lists "
            "(probability, next state, reward, terminated) and states count from 0"
        )
    return inputs.numbers("the table's entries", rows)
