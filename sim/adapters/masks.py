"""Which actions a Gymnasium environment allows. Gymnasium has no rule for saying so, and each library has its own."""

from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np

from sim.errors import ModelError

NAMES = ("action_masks", "action_mask", "valid_action_mask")


def allowed_actions(environment: Any, observation: Any, info: Mapping[str, Any]) -> np.ndarray:
    """Those that every mask allows."""
    allowed = np.ones(int(environment.action_space.n), bool)
    for name, given in _masks(environment, observation, info):
        mask = np.ravel(given)
        if mask.size not in (1, len(allowed)) or mask.dtype.kind not in "biuf" or not (mask >= 0).all():
            raise ModelError(f"{name} must have a 0 or a 1 for each of the {len(allowed)} actions, but is {given!r}")
        allowed &= mask != 0
    return allowed


def _masks(environment: Any, observation: Any, info: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    found = [(name, info[name]) for name in NAMES if info.get(name) is not None]
    if isinstance(observation, Mapping):
        found += [(name, observation[name]) for name in NAMES if name in observation]
        if observation.keys() - {"agent_id"} in ({"obs", "mask"}, {"observation", "mask"}):  # as Tianshou has it
            size = environment.action_space.n
            found += [("mask", observation["mask"])] * (np.shape(observation["mask"]) == (size,))
    if info.get("legal_actions") is not None:
        space = environment.action_space
        found.append(("legal_actions", np.isin(space.start + np.arange(space.n), list(info["legal_actions"]))))
    yield from found
    # The other two are often the environment's own helpers, which take a state, or lag behind what it has published.
    for name in NAMES[:1] if found else NAMES:
        if (member := _outermost(environment, name)) is not None and (mask := _asked(member)) is not None:
            yield name, mask
            return


def _outermost(environment: Any, name: str) -> Any:
    """Wrappers do not pass attributes on."""
    while not hasattr(environment, name) and isinstance(environment, gymnasium.Wrapper):
        environment = environment.env
    return getattr(environment, name, None)


def _asked(member: Any) -> Any:
    if not callable(member):
        return member
    try:
        return member()
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # from inside it, and not for want of an argument
            raise
        return None
