"""A group of elevator cars, after chapter 8 of the Jain report and Crites & Barto (1996, 1998)."""

from scenarios.elevator.building import DOWN, LOBBY, PARK, UP, Building
from scenarios.elevator.controllers import CONTROLLERS, Controller
from scenarios.elevator.learning import DISCOUNT_RATE, paper_learner
from scenarios.elevator.model import Elevators
from scenarios.elevator.study import figures, run, train
from scenarios.elevator.traffic import DownPeak, Trips

__all__ = [
    "CONTROLLERS", "DISCOUNT_RATE", "DOWN", "LOBBY", "PARK", "UP", "Building", "Controller", "DownPeak", "Elevators",
    "Trips", "figures", "paper_learner", "run", "train",
]  # fmt: skip
