"""What training returns, and the policy file."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from sim.agents.space import Space, SpacePolicy
from sim.errors import InputError
from sim.storage.archive import read_archive, write_archive

POLICY_VERSION = 2


class TrainedPolicy(SpacePolicy):
    """A rule for the decisions of a `Space`, with the discount rate that it was trained for.

    The `rule` has `act(state, allowed)`. To be saved it also needs `to_dict()`.
    """

    def __init__(self, rule: Any, space: Space, discount_rate: float) -> None:
        super().__init__(rule, space)
        self.discount_rate = discount_rate

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `learners.load`."""
        write_archive(path, "policy", POLICY_VERSION, {"policies": [self.to_dict()], "agents": None})

    def to_dict(self) -> dict[str, Any]:
        if not hasattr(self.rule, "to_dict"):
            raise InputError(f"{type(self.rule).__name__} is not one of Sojourn's learners, so save it yourself")
        return {
            "space": dataclasses.asdict(self.space),
            "discount_rate": self.discount_rate,
            "rule": self.rule.to_dict(),
        }

    def __repr__(self) -> str:
        return f"<TrainedPolicy for {self.space}>"


class Team(Mapping[str, Any]):
    """A policy for each agent, by name."""

    def __init__(self, policies: Mapping[str, Any]) -> None:
        self._policies = dict(policies)

    def __getitem__(self, agent: str) -> Any:
        return self._policies[agent]

    def __iter__(self) -> Iterator[str]:
        return iter(self._policies)

    def __len__(self) -> int:
        return len(self._policies)

    def act(self, state: Any, allowed: np.ndarray | None = None) -> int:
        raise InputError(f"this is a policy for each agent: pick one, as in policy[{next(iter(self))!r}].act(state)")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file for `learners.load`. Agents that share a policy will share it again."""
        for agent, policy in self.items():
            if not isinstance(policy, TrainedPolicy):
                raise InputError(f"agent '{agent}' has a policy that was not trained: save the others one by one")
        distinct = list(dict.fromkeys(self.values()))
        content = {
            "policies": [policy.to_dict() for policy in distinct],
            "agents": {agent: distinct.index(policy) for agent, policy in self.items()},
        }
        write_archive(path, "policy", POLICY_VERSION, content)

    def __repr__(self) -> str:
        return f"Team({self._policies})"


def read_policy(
    path: str | os.PathLike[str], make_rule: Callable[[dict[str, Any], Space], Any]
) -> TrainedPolicy | Team:
    """Read a policy file. `make_rule` turns what a rule's `to_dict` gave back into the rule."""
    content = read_archive(path, "policy", POLICY_VERSION)
    try:
        policies = []
        for saved in content["policies"]:
            space = Space(**saved["space"])
            policies.append(TrainedPolicy(make_rule(saved["rule"], space), space, float(saved["discount_rate"])))
        if content["agents"] is None:
            return policies[0]
        return Team({agent: policies[number] for agent, number in content["agents"].items()})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or holds a kind of policy that this Sojourn does not have") from error
