"""The policy that a table of costs implies, and its saved form."""

import copy
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learners.approximators.approximator import fitted
from learners.approximators.linear import Linear
from learners.approximators.linear_rows import LinearRows
from learners.approximators.network import Network
from learners.approximators.table import Table
from learners.approximators.torch_module import TorchModule
from learners.colonies.choices import Replay
from learners.exploration import cheapest
from learners.rules.bilinear import BilinearRule
from learners.rules.lattice import LookUp
from learners.rules.network import NetworkRule
from sim import InputError, Space, TrainedPolicy, read_policy

# The keys are part of the policy file's format.
_APPROXIMATORS: dict[str, Any] = {"table": Table, "linear": Linear, "network": Network, "torch": TorchModule}
_RULES: dict[str, Any] = {"lookup": LookUp, "network": NetworkRule, "bilinear": BilinearRule}


class Greedy:
    """Takes the allowed action whose estimated cost is least. `q` is `approximator`, fitted to the agent's states."""

    gives_values = False

    def __init__(self, approximator: Any, q: Any) -> None:
        self.approximator, self.q = approximator, q
        self.compilable = getattr(approximator, "compilable", False)
        self.borrows_candidates = isinstance(q, LinearRows)

    def act(self, state: Any, allowed: np.ndarray) -> int:
        if isinstance(self.q, LinearRows):
            return self.q.cheapest(state, allowed)
        return cheapest(self.q.values(state), allowed)

    def to_dict(self) -> dict[str, Any]:
        names = {cls: name for name, cls in _APPROXIMATORS.items()}
        if type(self.approximator) not in names:
            raise InputError(f"{type(self.approximator).__name__} is your own approximator, so save it yourself")
        return {
            "kind": "greedy",
            "approximator": names[type(self.approximator)],
            "settings": self.approximator.settings(),
            "state": self.approximator.state_dict(),
        }


def greedy_policy(approximator: Any, parameters: ArrayLike, space: Space) -> TrainedPolicy:
    """A policy with given parameters, in the order of `get_parameters()`. It runs and saves as a trained one does."""
    q = fitted(approximator, space, np.random.default_rng(0))
    given, wanted = np.array(parameters, float).ravel(), len(approximator.get_parameters())
    if len(given) != wanted:
        raise InputError(f"for {space}, {type(approximator).__name__} has {wanted} parameters, not {len(given)}")
    approximator.set_parameters(given)
    return TrainedPolicy(Greedy(approximator, q), space, 0.0)


def load(path: str | os.PathLike[str], *, module: Any = None) -> Any:
    """The policy that `policy.save(path)` wrote. No code in the file is run.

    `module` is needed only for a policy over a torch module of your own. A copy of it receives the weights.
    """

    def rule(saved: dict[str, Any], space: Space) -> Any:
        if saved["kind"] == "replay":
            return Replay(space, **saved["arrays"])
        if saved["kind"] in _RULES:
            return _RULES[saved["kind"]].from_dict(saved, space)
        if saved["kind"] != "greedy":
            raise KeyError(saved["kind"])
        kind = _APPROXIMATORS[saved["approximator"]]
        approximator = (
            kind.rebuilt(**saved["settings"], module=copy.deepcopy(module))
            if kind is TorchModule
            else kind(**saved["settings"])
        )
        q = fitted(approximator, space, np.random.default_rng(0))
        approximator.load_state_dict(saved["state"])
        return Greedy(approximator, q)

    return read_policy(path, rule)
