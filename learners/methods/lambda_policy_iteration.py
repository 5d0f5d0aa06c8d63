"""Approximate λ-policy iteration (Bertsekas & Ioffe, 1996)."""

from typing import Any

import numpy as np

from learners.approximators.least_squares import least_squares_for
from learners.exploration import EpsilonGreedy, Exploration, cheapest
from learners.methods.estimating import Control, Estimate, own
from learners.methods.traces import NEGLIGIBLE
from learners.schedules import Geometric, Schedule, Straight
from sim import InputError, Space, Transition, check_count

LONG = 256  # decisions


class Decision:
    def __init__(self, place: Any, difference: float, carry: float) -> None:
        self.place, self.difference, self.carry = place, difference, carry


class LambdaPolicyIteration(Control):
    """Holds Q still for `batch` episodes, and then moves it, by least squares, toward

        Q(x_k, u_k) + Σ_m (λ × discounts)^(m-k) d_m,    d_m = cost + discount × min Q(x_m+1, ·) - Q(x_m, u_m)

    for every decision k. λ = `decay` goes from value iteration, at 0, to policy iteration, at 1. A sum stops where an
    action is not the greedy one. `step` is the share of the move that is made. The approximator is a `Table` or
    `Linear`.
    """

    def __init__(
        self,
        approximator: Any = None,
        *,
        decay: float = 0.9,
        batch: int = 1,
        step: Schedule | None = None,
        exploration: Exploration | None = None,
    ) -> None:
        if not 0 <= decay <= 1:
            raise InputError(f"decay, which is λ, must be from 0 to 1, not {decay}")
        self.decay, self.batch = float(decay), check_count("batch", batch)
        estimate = Estimate(approximator, Geometric(1.0, 0.1) if step is None else step)
        super().__init__(estimate, exploration or EpsilonGreedy(Straight(0.5, 0.1)), decay=decay, batch=batch)

    def start(self, space: Space, rng: np.random.Generator) -> None:
        super().start(space, rng)
        self.fit, self.gathered = least_squares_for(self.approximator, space), 0
        self.trajectories: list[list[Decision]] = []

    def learn(self, transition: Transition) -> None:
        target, carry = transition.cost, 0.0
        if not transition.ended:
            costs = self.estimate.q.values(transition.next_state)
            least = costs[cheapest(costs, transition.next_allowed)]
            target += transition.discount * least
            carry = self.decay * transition.discount if costs[transition.next_action] == least else 0.0
        place = self.fit.place(transition.state, transition.action)
        trajectory = own(self.trajectories, transition.agent, list)
        trajectory.append(Decision(place, target - self.fit.estimate(place), carry))
        length = len(trajectory)
        if carry == 0 or (length >= LONG and length & (length - 1) == 0):  # at each doubling, so the time is linear
            self._sum_up(trajectory, 1.0)

    def _sum_up(self, trajectory: list[Decision], future: float) -> None:
        """Pass on the sums that are complete. `future` is the weight of the differences that are still to come."""
        total = 0.0
        incomplete: list[Decision] = []
        while trajectory:
            decision = trajectory.pop()
            total, future = decision.difference + decision.carry * total, decision.carry * future
            if future > NEGLIGIBLE:
                incomplete.append(decision)
            else:
                self.fit.add(decision.place, total)
        while incomplete:
            trajectory.append(incomplete.pop())

    def end_episode(self, summary: dict[str, Any]) -> None:
        for trajectory in self.trajectories:
            self._sum_up(trajectory, 0.0)
        self.trajectories, self.gathered = [], self.gathered + 1
        if self.gathered == self.batch:
            self.fit.apply(self.estimate.step)
            self.gathered = 0

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"fit": self.fit.state_dict(), "gathered": self.gathered}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.fit.load_state_dict(state["fit"])
        self.gathered = int(state["gathered"])
