"""For Stable-Baselines3: a vector environment, and a buffer that discounts each transition by its own time."""

from typing import Any

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecEnv

from sim.adapters.to_vector import GymVectorEnv
from sim.errors import InputError
from sim.model.environment import Model


class StableBaselinesVecEnv(VecEnv):
    """`GymVectorEnv`, in Stable-Baselines3's terms. Each copy's info has its `discount`."""

    def __init__(self, model: Model, num_envs: int, **settings: Any) -> None:
        self.vector = GymVectorEnv(model, num_envs, autoreset_mode="SameStep", **settings)
        self.as_policy = self.vector.as_policy
        super().__init__(num_envs, self.vector.single_observation_space, self.vector.single_action_space)

    def reset(self) -> np.ndarray:
        observations: np.ndarray = self.vector.reset(seed=self._seeds)[0]
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.vector.step(self._actions)
        infos: list[Any] = [{"discount": discount} for discount in info.get("final_info", info)["discount"].tolist()]
        for place in np.flatnonzero(info["_final_obs"]).tolist() if "final_obs" in info else ():
            infos[place]["terminal_observation"] = info["final_obs"][place]
            infos[place]["TimeLimit.truncated"] = bool(truncated[place])
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def close(self) -> None:
        self.vector.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.vector, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise InputError("the copies have no attributes to set: make a new environment")

    def env_method(self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            raise InputError(f"the copies have the method action_masks, but not {method_name}")
        return list(self.vector.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class DiscountReplayBuffer(ReplayBuffer):
    """`DQN("MlpPolicy", GymEnv(...), replay_buffer_class=DiscountReplayBuffer)`. DQN's `gamma` is then not used."""

    def add(self, obs: Any, next_obs: Any, action: Any, reward: Any, done: Any, infos: list[dict[str, Any]]) -> None:
        if not all("discount" in info for info in infos):
            raise InputError("DiscountReplayBuffer needs an environment that gives info['discount'], such as GymEnv")
        place = self.pos
        super().add(obs, next_obs, action, reward, done, infos)
        # An end already has a discount of 0, so `dones` is free to carry the discount through SB3's own sampling.
        self.dones[place], self.timeouts[place] = [info["discount"] for info in infos], 0

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> ReplayBufferSamples:
        samples = super()._get_samples(batch_inds, env)
        return samples._replace(dones=samples.dones * 0, discounts=samples.dones)
