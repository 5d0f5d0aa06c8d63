"""The trained policies that come with Sojourn, and the controllers that any such policy makes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import learners
import sim
from scenarios.elevator.controllers.choices import weights_of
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
    """One that acts as a linear policy does, and shares its machine code with the built-in ones; or else None."""
    settings = trained_for(policy)
    if settings.get("agents") == "destination":
        weights = weights_of(policy[dispatcher.AGENT] if isinstance(policy, Mapping) else policy)
        return None if weights is None else dispatcher.Destinations.by_weights(weights)
    if settings and isinstance(policy, Mapping):
        by_agent = {agent: weights_of(policy.get(agent)) for agent in controller.MEASURES}
        if all(own is not None for own in by_agent.values()):
            return controller.LookAhead(UNTRAINED[settings["objective"]], weights=by_agent)
    return None
