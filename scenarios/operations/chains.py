"""Exact long-run costs, for a model that is a Markov chain on a grid."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

import sim
from learners import exact

TOLERANCE = 1e-4


class Chain:
    """`states` has a row for each state. For each action, `moves` lists pairs of a chance and the next states."""

    def __init__(
        self, states: np.ndarray, moves: Iterable[Iterable[tuple[Any, Sequence[Any]]]], costs: Any, allowed: np.ndarray
    ) -> None:
        shape, places = states.max(axis=0) + 1, np.arange(len(states))
        number = np.zeros(shape.prod(), np.int64)
        number[np.ravel_multi_index(tuple(states.T), shape)] = places

        def matrix(pairs: Iterable[tuple[Any, Sequence[Any]]]) -> sparse.csr_array:
            """What would leave the grid stays at its edge."""
            chances, targets = zip(*pairs, strict=True)
            data = np.concatenate([np.broadcast_to(chance, len(states)) for chance in chances])
            columns = np.concatenate([number[np.ravel_multi_index(to, shape, mode="clip")] for to in targets])
            return sparse.csr_array((data, (np.tile(places, len(targets)), columns)), (len(states),) * 2)

        self.states, self.model = states, exact.FiniteModel(list(map(matrix, moves)), costs, allowed=allowed)

    @functools.cached_property
    def optimum(self) -> float:
        return float(exact.solve(self.model, average=True, tolerance=TOLERANCE).average_cost or 0.0)

    def cost(self, policy: Any) -> float:
        followed, rows = sim.FollowedPolicy(policy), zip(self.states.astype(float), self.model.allowed, strict=True)
        actions = [int(followed.act(state, allowed)) for state, allowed in rows]
        return float(exact.evaluate(self.model, actions, average=True, tolerance=TOLERANCE).average_cost or 0.0)


class Solved:
    """For a model that has a `chain`."""

    def chain(self) -> Chain:
        raise NotImplementedError

    def optimum(self) -> float:
        """The least cost for a unit of time."""
        return _chain_of(self).optimum

    def exact_cost(self, policy: Any) -> float:
        """That of a policy."""
        return _chain_of(self).cost(policy)


@functools.lru_cache(1)
def _chain_of(model: Any) -> Any:
    return model.chain()


def grid(*sizes: int) -> np.ndarray:
    return np.indices(sizes).reshape(len(sizes), -1).T


def check_load(load: float) -> None:
    if not 0 < load < 1:
        raise sim.InputError(f"the busiest server's load must be above 0 and below 1, not {load:g}")
