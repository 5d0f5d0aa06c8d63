"""A Gymnasium environment as a model, so that Sojourn's learners can run on it."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from simpy.events import ProcessGenerator

from sim.adapters.masks import allowed_actions
from sim.agents.agent import Agent
from sim.errors import InputError
from sim.model.environment import Environment
from sim.support.decorators import in_python_apart

GOING, TERMINATED, TRUNCATED = range(3)


class GymModel:
    """Each step takes one unit of time, so a factor γ is `discount_rate=-math.log(γ)`. The cost is minus the reward.

    `environment` is an id or an instance, whose actions are Discrete, MultiDiscrete or a Box. Discrete observations,
    and tuples of them, become one integer state; any other kind is flattened into features. Masks of the actions are
    obeyed, whether they are in `info`, in a dict observation, or given by `action_masks()`. Truncation is a time limit,
    like `until`, so the agent is shown the last state for one more decision.
    """

    def __init__(self, environment: str | gymnasium.Env[Any, Any]) -> None:
        self.environment = gymnasium.make(environment) if isinstance(environment, str) else environment
        actions, seen = self.environment.action_space, self.environment.observation_space
        self._declared, self._counts = _declared(actions), _discrete_parts(seen)
        self._is_masked = isinstance(actions, spaces.Discrete)
        # Python writes into these arrays, which compiled code shares, so that it needs only one call a step.
        self._mask, self._reward = np.ones(int(getattr(actions, "n", 1)), bool), np.zeros(1)
        self._state = np.zeros(1, np.int64) if self._counts else np.zeros(spaces.flatdim(seen))

    def __call__(self, env: Environment) -> None:
        observation, info = self.environment.reset(seed=int(env.stream("gymnasium").integers(2**31)))
        self._see(observation, info)
        if self._counts:
            states = math.prod(size for _, size in self._counts)
            env.process(self._play(env, env.agent("agent", states=states, **self._declared), _only_item))
        else:
            agent = env.agent("agent", features=len(self._state), **self._declared)
            env.process(self._play(env, agent, _whole))

    def state(self, observation: Any) -> Any:
        """The state that the agent is given for an observation."""
        if not self._counts:
            return spaces.flatten(self.environment.observation_space, observation)
        number = 0
        for part, (first, size) in zip(np.ravel(observation).tolist(), self._counts, strict=True):
            number = number * size + part - first
        return number

    def _play(self, env: Environment, agent: Agent, show: Callable[[np.ndarray], Any]) -> ProcessGenerator:
        status = GOING
        while status == GOING:
            status = self._step(self._decide(agent, show))
            env.cost.charge(-self._reward[0])
            yield env.timeout(1)
        if status == TERMINATED:
            env.finish()
        else:
            self._decide(agent, show)
            env.stop()

    def _decide(self, agent: Agent, show: Callable[[np.ndarray], Any]) -> Any:
        if self._is_masked:
            return agent.decide(show(self._state), self._mask)
        return agent.decide(show(self._state))

    @in_python_apart
    def _step(self, action: Any) -> int:
        space: Any = self.environment.action_space
        action = action + int(space.start) if self._is_masked else np.array(action, space.dtype).reshape(space.shape)
        observation, reward, terminated, truncated, info = self.environment.step(action)
        self._reward[0] = float(reward)
        if terminated:
            return TERMINATED
        self._see(observation, info)
        if truncated and not self._mask.any():  # the last decision is only for show
            self._mask[:] = True
        return TRUNCATED if truncated else GOING

    def _see(self, observation: Any, info: dict[str, Any]) -> None:
        self._state[:] = self.state(observation)
        if self._is_masked:
            self._mask[:] = allowed_actions(self.environment, observation, info)

    def __repr__(self) -> str:
        return f"GymModel({self.environment})"


def _declared(actions: gymnasium.Space[Any]) -> dict[str, Any]:
    """The arguments of `env.agent`."""
    if isinstance(actions, spaces.Discrete):
        return {"actions": int(actions.n)}
    if isinstance(actions, spaces.MultiDiscrete):
        return {"actions": [range(first, first + size) for first, size in _discrete_parts(actions)]}
    if isinstance(actions, spaces.Box) and actions.is_bounded() and np.issubdtype(actions.dtype, np.floating):
        return {"low": actions.low.ravel().tolist(), "high": actions.high.ravel().tolist()}
    raise InputError(
        f"the environment's actions must be Discrete, MultiDiscrete or a bounded Box of floats, not {actions}"
    )


def _only_item(state: np.ndarray) -> Any:
    return state[0]


def _whole(state: np.ndarray) -> Any:
    return state


def _discrete_parts(space: gymnasium.Space[Any]) -> list[tuple[int, int]]:
    """The first value and the size of each part; or nothing, if the space is not made of discrete parts."""
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    parts = space.spaces if isinstance(space, spaces.Tuple) else [space]
    discrete = [(int(part.start), int(part.n)) for part in parts if isinstance(part, spaces.Discrete)]
    return discrete if len(discrete) == len(parts) else []
