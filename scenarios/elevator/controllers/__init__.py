"""Controllers by name. The papers give a sentence for each hand-written one, so those are reconstructions."""

from collections.abc import Callable

from scenarios.elevator.controllers.allocation import EstimatedTimeOfArrival, NearestCar
from scenarios.elevator.controllers.choices import CHEAPEST, Fixed
from scenarios.elevator.controllers.collective import Collective
from scenarios.elevator.controllers.destination.dispatcher import Destinations
from scenarios.elevator.controllers.lookahead import weights
from scenarios.elevator.controllers.lookahead.controller import LookAhead
from scenarios.elevator.controllers.rising import HighestUnansweredFloorFirst, LongestQueueFirst
from scenarios.elevator.controllers.rule import Rule
from scenarios.elevator.controllers.shipped import as_controller, shipped
from scenarios.elevator.controllers.zones import LoadBalancing, Sectors
from scenarios.elevator.simulation.car import Controller
from scenarios.elevator.simulation.group import Group

CONTROLLERS: dict[str, Callable[[Group], Controller]] = {
    "collective": Collective,
    "nearest": NearestCar,
    "sector": Sectors,
    "dlb": LoadBalancing,
    "lqf": LongestQueueFirst,
    "huff": HighestUnansweredFloorFirst,
    "eta": EstimatedTimeOfArrival,
    "fim": LookAhead(weights.FIM),
    "esa": LookAhead(weights.ESA, sees_queues=True),
    "best-untrained": LookAhead(weights.UNTRAINED["squared-wait"]),
    "best": as_controller(shipped("best")),
    "destination": Destinations(Fixed(CHEAPEST)),
    "best-destination": as_controller(shipped("destination")),
}

__all__ = ["CONTROLLERS", "Controller", "Destinations", "LookAhead", "Rule"]
