"""Learners that act inside the engine, and learn from batches in torch. Torch is imported when training starts."""

from learners.deep.dqn import DQN
from learners.deep.ppo import PPO

__all__ = ["DQN", "PPO"]
