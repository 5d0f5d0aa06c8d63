"""Any model as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from sim.adapters.adapter import Adapter
from sim.adapters.stepping import Turn
from sim.errors import InputError


class GymEnv(Adapter, gymnasium.Env[np.ndarray, Any]):
    """A step goes from one decision to the next, and its reward is minus the cost between them, discounted.

    Steps take unequal time, so bootstrap with `info["discount"]` and not with a constant. `info` also has `elapsed`,
    `time`, `action_mask`, and the `action` that was taken. `terminated` means `env.finish()`; `truncated` means the
    first decision at or after `until`. `others` gives policies to all of the model's agents but one.
    """

    def _declare_spaces(self) -> None:
        if len(self._views) > 1:
            raise InputError(
                f"the model has the agents {list(self._views)}: use PettingZooEnv, or give all but one a policy in "
                "others={...}"
            )
        (self._view,) = self._views.values()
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
        return self._view.mask.copy()

    def as_policy(self, predict: Callable[[np.ndarray], Any]) -> Callable[[Any, np.ndarray], Any]:
        """A policy for `sim.run`, from a function that maps this environment's observations to its actions."""
        view = self._view.over(self._view.observation.copy(), self._view.mask.copy())

        def policy(state: Any, allowed: np.ndarray) -> Any:
            view.see(state, allowed)
            return view.permitted(predict(view.observation.copy()))

        vars(policy)["discount_rate"] = self._stepper.discount_rate
        return policy

    def _show(self, turn: Turn) -> tuple[np.ndarray, dict[str, Any]]:
        self._view.see(turn.state, turn.allowed)
        return self._view.observation.copy(), {**turn.info(), "action_mask": self._view.mask.astype(np.int8)}
