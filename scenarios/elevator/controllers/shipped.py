"""The trained policies that come with Sojourn, and the controllers that any such policy makes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import learners
import sim
from scenarios.elevator.controllers.choices import Fixed, rule_of
from scenarios.elevator.controllers.destination import dispatcher
from scenarios.elevator.controllers.lookahead import controller
from scenarios.elevator.controllers.lookahead.weights import UNTRAINED


def shipped(name: str) -> Any:
    """The policy for the agents of "best" or of "destination"."""
    return learners.load(Path(__file__).with_name(f"{name}.npz"))


def trained_for(policy: Any) -> dict[str, str]:
    """The settings of the model whose agents a policy is for. The paper's learner has none."""
    one = next(iter(policy.values())) if isinstance(policy, Mapping) and policy else policy
    meaning = one.space.meaning if isinstance(one, sim.TrainedPolicy) else ""
    for objective in UNTRAINED:
        if meaning == controller.meaning(objective):
            return {"agents": "best", "objective": objective}
    return {"agents": "destination"} if meaning == dispatcher.MEANING else {}


def as_controller(policy: Any) -> Any:
    """One that acts as a `BilinearRule` does, and shares its machine code with the built-in ones; or else None."""
    settings = trained_for(policy)
    if settings.get("agents") == "destination":
        rule = rule_of(policy[dispatcher.AGENT] if isinstance(policy, Mapping) else policy)
        return rule and dispatcher.Destinations(Fixed(rule))
    if settings and isinstance(policy, Mapping):
        rules = {agent: rule_of(policy.get(agent)) for agent in controller.SIZES}
        if all(rules.values()):
            return controller.LookAhead(UNTRAINED[settings["objective"]], rules=rules)
    return None
