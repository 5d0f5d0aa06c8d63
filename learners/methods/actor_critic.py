"""Actor-critic (section 4.5 of Jain's paper, with the signs corrected for costs)."""

import math
from typing import Any

import numpy as np

from learners.exploration import Boltzmann
from learners.methods.estimating import Control, Estimate, one_output
from learners.schedules import Geometric, Schedule
from sim import Space, Transition

ERROR_MEMORY = 1000  # transitions


class ActorCritic(Control):
    """The critic learns the cost of each state by TD(0). An action whose error d is positive did worse than expected,
    so the actor's dislike of it grows by `actor_step` × d, and actions are drawn by the softmax of minus the dislikes.

    d is measured against its own running root mean square, so that the unit of cost does not matter.
    """

    def __init__(
        self,
        actor: Any = None,
        critic: Any = None,
        *,
        actor_step: Schedule = Geometric(0.05, 0.005),  # noqa: B008
        critic_step: Schedule | None = None,
    ) -> None:
        self.critic = Estimate(critic, critic_step, patience=1000)
        super().__init__(Estimate(actor, actor_step), Boltzmann(1.0), critic=self.critic)
        self.mean_square, self.count = 0.0, 0

    @property
    def compilable(self) -> bool:
        return super().compilable and bool(getattr(self.critic.approximator, "compilable", False))

    def start(self, space: Space, rng: np.random.Generator) -> None:
        self.critic.start(one_output(space), rng)
        super().start(space, rng)

    def begin_episode(self, progress: float) -> None:
        super().begin_episode(progress)
        self.critic.follow_schedule(progress)

    def learn(self, transition: Transition) -> None:
        target = transition.cost + transition.discount * self.critic.at(transition.next_state, 0)
        error = target - self.critic.at(transition.state, 0)
        self.critic.move(transition.state, 0, target)
        self.count = min(self.count + 1, ERROR_MEMORY)
        self.mean_square += (error * error - self.mean_square) / self.count
        if self.mean_square > 0:
            self.estimate.nudge(transition.state, transition.action, error / math.sqrt(self.mean_square), 1.0)

    def state_dict(self) -> dict[str, Any]:
        critic = self.critic.approximator.state_dict()
        return {"actor": super().state_dict(), "critic": critic, "mean_square": self.mean_square, "count": self.count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state["actor"])
        self.critic.approximator.load_state_dict(state["critic"])
        self.mean_square, self.count = state["mean_square"], state["count"]
