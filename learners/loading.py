"""Read saved policies."""

import copy
import os
from typing import Any

import sim
from learners.greedy import Greedy

_RULES = {"greedy": Greedy}


def load(path: str | os.PathLike[str], *, module: Any = None) -> Any:
    """The policy that `policy.save(path)` wrote. No code in the file is run.

    `module` is needed only for a policy over a torch module of your own. A copy of it receives the weights.
    """

    def rule(saved: dict[str, Any], space: sim.Space) -> Greedy:
        return _RULES[saved["kind"]].from_dict(saved, space, copy.deepcopy(module))

    return sim.read_policy(path, rule)
