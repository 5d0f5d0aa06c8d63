"""A model with several agents as a PettingZoo environment, in which they take turns."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from sim.adapters.adapter import Adapter, View
from sim.adapters.stepping import Turn
from sim.errors import InputError


class PettingZooEnv(Adapter, AECEnv):
    """Whoever has to decide next has the turn, and is then rewarded for the time since its own last turn.

    Rewards, `infos` and the arguments are as in `GymEnv`. An observation is a dict of `observation` and `action_mask`.
    Each agent is truncated at its own first decision after `until`, and takes the first allowed action from then on.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "sojourn", "render_modes": [], "is_parallelizable": False}

    agent_selection: str

    def _declare_spaces(self) -> None:
        self._observation_spaces = {
            name: gymnasium.spaces.Dict(
                _observed(view, view.observations, gymnasium.spaces.Box(0, 1, (view.size,), np.int8))
            )
            for name, view in self._views.items()
        }
        self._action_spaces = {name: view.actions for name, view in self._views.items()}
        self.possible_agents = list(self._views)
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._action_spaces[agent]

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """What the agent saw at its latest turn."""
        view = self._views[agent]
        return _observed(view, view.observation.copy(), view.mask.astype(np.int8))

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.agents = list(self.possible_agents)
        for view in self._views.values():
            view.forget()
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, float]] = {agent: {} for agent in self.agents}
        self._has_acted: set[str] = set()
        self._over = False
        self._hand_over(self._stepper.reset(seed))

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError("the episode is over, or has not begun: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            taken = self._views[agent].numbered(int(self._views[agent].mask.argmax()))
        else:
            taken = self._views[agent].permitted(action)
            self._cumulative_rewards[agent] = 0.0
            self._has_acted.add(agent)
        self._clear_rewards()
        if not self.agents:
            self.close()
        elif self._over:
            self.agent_selection = self.agents[0]
        else:
            turn = self._stepper.step(taken)
            while turn and turn.agent not in self.agents:
                turn = self._stepper.step(self._views[turn.agent].numbered(int(turn.allowed.argmax())))
            self._hand_over(turn)

    def _hand_over(self, turn: Turn | None) -> None:
        self._over = turn is None
        turns = [turn] if turn else [self._stepper.last_turn(agent) for agent in self.agents]
        for agent, state, allowed, since in turns:
            self._views[agent].see(state, allowed)
            self.rewards[agent] = -float(since.cost) if agent in self._has_acted else 0.0
            self.infos[agent] = Turn(agent, state, allowed, since).info()
            self.terminations[agent] = self._over and self._stepper.ended
            self.truncations[agent] = not self.terminations[agent] and (self._over or since.time >= self._stepper.until)
        self.agent_selection = turns[0].agent
        self._accumulate_rewards()


def _observed(view: View, observation: Any, mask: Any) -> dict[str, Any]:
    """PettingZoo hands an `action_mask` to the space's `sample`, which takes a flat one only for a list of actions."""
    if view.space.continuous:
        return {"observation": observation}
    return {"observation": observation, "joint_mask" if view.space.several else "action_mask": mask}
