"""The linear equations of one policy, J = g + WJ, where W holds its discounted probabilities."""

from typing import Any, NamedTuple

import numpy as np

import sim
from learners.exact.bellman import FAST, INNER, Stage, dot, touch


class Chain(NamedTuple):
    """The rows of `actions` side by side, where sweeps find them in the cache. Each state has room for any of its rows.

    The diagonal of W is `stays`. The rest of row i runs from `starts[i]` to `stops[i]`, with later states from
    `middles[i]` on, and any room left over holds zeros.
    """

    starts: np.ndarray
    middles: np.ndarray
    stops: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    stays: np.ndarray
    costs: np.ndarray
    actions: np.ndarray


@sim.kernel(**FAST)
def empty_chain(stage: Stage) -> Chain:
    states, actions = stage.costs.shape
    starts = np.zeros(states + 1, stage.starts.dtype)
    for state in range(states):
        room: Any = 0
        for row in range(state * actions, (state + 1) * actions):
            room = max(room, np.int64(stage.starts[row + 1] - stage.starts[row]))
        starts[state + 1] = starts[state] + room
    targets, weights = np.zeros(starts[-1], stage.targets.dtype), np.zeros(starts[-1])
    middles, stops = starts[:-1].copy(), starts[:-1].copy()
    return Chain(starts, middles, stops, targets, weights, np.zeros(states), np.zeros(states), np.full(states, -1))


@sim.kernel(**INNER)
def follow(chain: Chain, stage: Stage, policy: np.ndarray) -> None:
    """Copy in the rows where `policy` has changed."""
    states, actions = stage.costs.shape
    for state in range(states):
        if policy[state] != chain.actions[state]:
            chain.stays[state] = touch(stage, state * actions + policy[state])  # overwritten below
    for state in range(states):
        action = policy[state]
        if action == chain.actions[state]:
            continue
        row, discount, stay = state * actions + action, stage.discounts[state, action], 0.0
        place = middle = np.uint64(chain.starts[state])
        for entry in range(stage.starts[row], stage.starts[row + 1]):
            # Staying and ending keep their places, with no weight: a branch here could not be predicted.
            target, weight = np.int64(stage.targets[entry]), discount * stage.chances[entry]
            moves = (target != state) & (target < states)
            chain.targets[place], chain.weights[place] = target if moves else state, weight * moves
            stay += weight * (target == state)
            place += np.uint64(1)
            middle += np.uint64(target < state)
        for spare in range(place, np.uint64(chain.starts[state + 1])):
            chain.weights[spare] = 0.0
        chain.middles[state], chain.stops[state], chain.stays[state] = middle, place, stay
        chain.costs[state], chain.actions[state] = stage.costs[state, action], action


@sim.kernel(**FAST)
def sweep(chain: Chain, values: np.ndarray) -> np.ndarray:
    """g + WJ."""
    updated = np.zeros(len(values))
    for state in range(len(chain.costs)):
        future = dot(chain.weights, chain.targets, chain.starts[state], chain.stops[state], values)
        updated[state] = chain.costs[state] + chain.stays[state] * values[state] + future
    return updated
