"""Any model as a Gymnasium environment."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from sim.adapters.stepping import Stepper, Turn, View
from sim.errors import InputError
from sim.model.environment import Model


class GymEnv(gymnasium.Env[np.ndarray, Any]):
    """A step goes from one decision to the next, and its reward is minus the cost between them, discounted.

    Steps take unequal time, so bootstrap with `info["discount"]` and not with a constant. `info` also has `elapsed`,
    `time`, `action_mask`, and the `action` that was taken. `terminated` means `env.finish()`; `truncated` means the
    first decision at or after `until`. `others` gives policies to all of the model's agents but one.
    """

    def __init__(
        self,
        model: Model,
        *,
        until: float,
        discount_rate: float,
        seed: int | None = None,
        engine: str = "simpy",
        others: Mapping[str, Any] | None = None,
        max_candidates: int | None = None,
        strict: bool = False,
    ) -> None:
        self._stepper = Stepper(model, until, discount_rate, seed, engine, others)
        if len(self._stepper.spaces) > 1:
            raise InputError(
                f"the model has the agents {list(self._stepper.spaces)}: use PettingZooEnv, or give all but one a "
                "policy in others={...}"
            )
        ((agent, space),) = self._stepper.spaces.items()
        self._view = View(agent, space, max_candidates, strict)
        self.observation_space, self.action_space = self._view.observations, self._view.actions

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return self._show(self._stepper.reset(seed))

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        taken = self._view.permitted(action)
        turn = self._stepper.step(taken)
        terminated = turn is None and self._stepper.ended
        truncated = not terminated and (turn is None or turn.since.time >= self._stepper.until)
        turn = turn or self._stepper.last_turn(self._view.agent)
        if truncated:
            self._stepper.close()
        observation, info = self._show(turn)
        return observation, -float(turn.since.cost), terminated, truncated, info | {"action": taken}

    def action_masks(self) -> np.ndarray:
        """The mask, by the name that sb3-contrib's MaskablePPO looks for."""
        return self._view.mask.astype(bool)

    def as_policy(self, predict: Callable[[np.ndarray], Any]) -> Callable[[Any, np.ndarray], int]:
        """A policy for `sim.run`, from a function that maps this environment's observations to its actions."""
        view = copy.copy(self._view)

        def policy(state: Any, allowed: np.ndarray) -> int:
            view.see(state, allowed)
            return view.permitted(predict(view.observation))

        vars(policy)["discount_rate"] = self._stepper.discount_rate
        return policy

    def close(self) -> None:
        self._stepper.close()

    def _show(self, turn: Turn) -> tuple[np.ndarray, dict[str, Any]]:
        self._view.see(turn.state, turn.allowed)
        return self._view.observation.copy(), {**turn.info(), "action_mask": self._view.mask.copy()}
