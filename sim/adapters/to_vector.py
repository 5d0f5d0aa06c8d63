"""Any model as one of Gymnasium's vector environments."""

import sys
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sim.adapters.copies import COST, DISCOUNT, ELAPSED, TIME, Copies
from sim.adapters.to_gymnasium import GymEnv
from sim.errors import InputError
from sim.model.environment import Model
from sim.running.isolation.turns import Turns
from sim.support.arguments import check_count

MOST_COPIES = 4096
Step = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]


class GymVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """`num_envs` copies of `GymEnv(model, **settings)`, which are compiled if they can be, and step in one call.

    Each has its own values of the model's global variables. `info` has an array for each of `discount`, `elapsed`,
    `time` and `action_mask`.
    """

    def __init__(
        self, model: Model, num_envs: int, *, autoreset_mode: AutoresetMode | str = "NextStep", **settings: Any
    ) -> None:
        if check_count("num_envs", num_envs) > MOST_COPIES:
            raise InputError(f"there can be up to {MOST_COPIES} copies, not {num_envs}")
        if getattr(autoreset_mode, "value", autoreset_mode) not in ("NextStep", "SameStep"):
            raise InputError(f"autoreset_mode must be 'NextStep' or 'SameStep', not {autoreset_mode!r}")
        self.num_envs, self._mode = int(num_envs), AutoresetMode(autoreset_mode)
        turns = Turns(model, list((settings.get("others") or {}).values()))
        with turns.turn_of(types.SimpleNamespace(_memory=turns.first)):
            self._single = single = GymEnv(model, **settings)
        self.metadata = {"autoreset_mode": self._mode}
        self.single_observation_space, self.single_action_space = single.observation_space, single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self._view, self._until = single._view, single._stepper.until
        self._copies = Copies(single._stepper, self._view, self.num_envs, turns)
        self._resting: list[int] = []
        everyone = np.broadcast_to(True, self.num_envs)
        self._presence = {f"_{name}": everyone for name in self._info(self._copies.readings.T)}

    def reset(self, *, seed: int | Sequence[int | None] | None = None, options: Any = None) -> tuple[Any, Any]:
        count = self.num_envs
        seeds = (
            [None] * count if seed is None else list(seed) if np.iterable(seed) else [seed + n for n in range(count)]
        )
        if len(seeds) != count:
            raise InputError(f"seed must be an integer, or a list with one for each of {count} copies")
        if options and "reset_mask" in options:
            raise InputError("reset() takes no reset_mask: each copy resets itself when its episode ends")
        self._resting, self.closed = [], False
        self._copies.reset(seeds)
        return self._copies.observations.copy(), self._info(self._copies.readings.T.copy()) | self._presence

    def step(self, actions: Any) -> Step:
        copies, resting, self._resting = self._copies, self._resting, []
        try:
            self._view.take(actions, copies.actions, copies.masks, resting)
        except InputError:
            self._resting = resting
            raise
        ended = copies.step(resting)
        if resting:
            copies.begin(resting)
        readings = copies.readings.T.copy()
        rewards, terminated, truncated = -readings[COST], np.zeros(self.num_envs, bool), readings[TIME] >= self._until
        for place in resting:
            rewards[place], truncated[place] = 0.0, False
        for place in ended:
            terminated[place] = has_finished = copies.has_finished(place)
            truncated[place] = not has_finished
        info = self._info(readings) | self._presence
        if ended or np.count_nonzero(truncated):
            self._resting = np.flatnonzero(terminated | truncated).tolist()
            if self._mode is AutoresetMode.SAME_STEP:
                info = self._start_again(info, terminated | truncated)
        return copies.observations.copy(), rewards, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        return self._copies.masks.copy()

    def as_policy(self, predict: Callable[[np.ndarray], Any]) -> Callable[[Any, np.ndarray], Any]:
        """A policy for `sim.run`, from a function that maps one copy's observation to its action."""
        return self._single.as_policy(predict)

    def close_extras(self, **options: Any) -> None:
        self._copies.close()

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        """Python never collects a waiting greenlet that is in a cycle."""
        if hasattr(self, "_copies") and not is_exiting():
            self.close()

    def __reduce__(self) -> NoReturn:
        raise InputError("a vector environment cannot be copied or pickled: make another, or use GymEnv")

    def _info(self, readings: np.ndarray) -> dict[str, Any]:
        times = {"time": readings[TIME], "elapsed": readings[ELAPSED], "discount": readings[DISCOUNT]}
        return {**times, "action_mask": self._copies.masks.astype(np.int8)}

    def _start_again(self, last_info: dict[str, Any], is_over: np.ndarray) -> dict[str, Any]:
        copies, places, self._resting = self._copies, self._resting, []
        last = np.full(self.num_envs, None)
        for place in places:
            last[place] = copies.observations[place].copy()
        copies.begin(places)
        final_info = last_info | dict.fromkeys(self._presence, is_over)
        finals = {"final_obs": last, "_final_obs": is_over, "final_info": final_info, "_final_info": is_over}
        return self._info(copies.readings.T.copy()) | self._presence | finals
