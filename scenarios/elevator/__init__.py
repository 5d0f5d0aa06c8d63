"""A group of elevator cars, after chapter 8 of Jain's paper and Crites & Barto (1996, 1998)."""

from scenarios.elevator.building.building import DOWN, LOBBY, PARK, UP, Building
from scenarios.elevator.capacity import handling_capacity, sweep
from scenarios.elevator.controllers import CONTROLLERS, Controller, Rule
from scenarios.elevator.controllers.learning import DISCOUNT_RATE, paper_learner
from scenarios.elevator.model import Elevators
from scenarios.elevator.results.means import car_figures, figures, is_saturated
from scenarios.elevator.results.service import by_floor, by_period, passenger_table, percentiles
from scenarios.elevator.simulation.counts import Stranded
from scenarios.elevator.sizing import size
from scenarios.elevator.study import run
from scenarios.elevator.traffic.batches import Batches
from scenarios.elevator.traffic.patterns import INTER_FLOOR, LUNCH, UP_PEAK, Day, DownPeak, Mix
from scenarios.elevator.traffic.trips import OriginDestination, Trips
from scenarios.elevator.training import train

__all__ = [
    "CONTROLLERS", "DISCOUNT_RATE", "DOWN", "INTER_FLOOR", "LOBBY", "LUNCH", "PARK", "UP", "UP_PEAK", "Batches",
    "Building", "Controller", "Day", "DownPeak", "Elevators", "Mix", "OriginDestination", "Rule", "Stranded", "Trips",
    "by_floor", "by_period", "car_figures", "figures", "handling_capacity", "is_saturated", "paper_learner",
    "passenger_table", "percentiles", "run", "size", "sweep", "train",
]  # fmt: skip
