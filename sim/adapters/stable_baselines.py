"""Lets Stable-Baselines3's DQN discount each transition by its own elapsed time."""

from typing import Any

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from sim.errors import InputError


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
