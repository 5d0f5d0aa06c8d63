"""Least-squares policy iteration (Lagoudakis & Parr, 2003), for a choice among candidates."""

from typing import Any

import numpy as np

import sim
from learners.approximators.linear import Linear
from learners.exploration import Exploration
from learners.methods.q_learning import QLearning

RIDGE = 1e-3  # keeps the weights of unvisited features at zero


class LSPI(QLearning):
    """Least-squares policy iteration, for a choice among candidates whose cost is linear in their features x.

    After each episode it solves Σ x (x - discount × x')ᵀ w = Σ x cost, where x' is the best of the next candidates.
    That is the point which Q-learning approaches step by step, slowly when the discount is near 1. The sums keep the
    share `progress` of their past, so that they forget the first, poor policies and then average over the later ones.
    """

    def __init__(self, *, exploration: Exploration | None = None) -> None:
        super().__init__(Linear(bias=False), exploration=exploration)

    def start(self, space: sim.Space, rng: np.random.Generator) -> None:
        if space.actions is not None:
            raise sim.InputError(f"LSPI chooses among candidates, but the agent has {space}: use QLearning")
        super().start(space, rng)
        size = space.features or 0
        self.sums = np.zeros((size, size + 1))  # the last column is the right-hand side

    def begin_episode(self, progress: float) -> None:
        super().begin_episode(progress)
        self.sums *= progress

    def learn(self, transition: sim.Transition) -> None:
        best = 0 if transition.ended else self.act(transition.next_state, transition.next_allowed)
        chosen, following = transition.state[transition.action], transition.next_state[best]
        _add(self.sums, chosen, following, transition.cost, transition.discount)

    def end_episode(self, summary: dict[str, Any]) -> None:
        matrix = self.sums[:, :-1] + RIDGE * np.eye(len(self.sums))
        self.approximator.set_parameters(np.linalg.solve(matrix, self.sums[:, -1]))

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"sums": self.sums}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.sums[...] = state["sums"]


@sim.kernel()
def _add(sums: np.ndarray, chosen: np.ndarray, following: np.ndarray, cost: float, discount: float) -> None:
    for i in range(len(chosen)):
        if chosen[i] != 0:
            for j in range(len(chosen)):
                sums[i, j] += chosen[i] * (chosen[j] - discount * following[j])
            sums[i, -1] += chosen[i] * cost
