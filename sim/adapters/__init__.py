"""Bridges to Gymnasium, PettingZoo and Stable-Baselines3. Each imports its library only when it is asked for."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sim.adapters.from_gymnasium import GymModel
    from sim.adapters.stable_baselines import DiscountReplayBuffer, StableBaselinesVecEnv
    from sim.adapters.to_gymnasium import GymEnv
    from sim.adapters.to_pettingzoo import PettingZooEnv
    from sim.adapters.to_vector import GymVectorEnv

__all__ = ["DiscountReplayBuffer", "GymEnv", "GymModel", "GymVectorEnv", "PettingZooEnv", "StableBaselinesVecEnv"]

_EXTRA = 'in a clone of Sojourn, run pip install ".[gym]"'
_BASELINES = 'run pip install "stable-baselines3>=2.7"'
_MODULES = {
    "GymEnv": ("to_gymnasium", _EXTRA),
    "PettingZooEnv": ("to_pettingzoo", _EXTRA),
    "GymModel": ("from_gymnasium", _EXTRA),
    "GymVectorEnv": ("to_vector", _EXTRA),
    "DiscountReplayBuffer": ("stable_baselines", _BASELINES),
    "StableBaselinesVecEnv": ("stable_baselines", _BASELINES),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, advice = _MODULES[name]
    try:
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{name} needs {error.name}: {advice}", name=error.name) from None
