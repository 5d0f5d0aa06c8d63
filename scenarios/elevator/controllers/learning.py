"""Cars that learn when to stop (sections 8.2 and 8.3 of Jain's paper)."""

from __future__ import annotations

from typing import Any

import numpy as np

import sim
from learners import Boltzmann, Geometric, Network, QLearning, Then
from scenarios.elevator.building.building import DOWN, LOBBY, UP, Building
from scenarios.elevator.simulation.car import Car
from scenarios.elevator.simulation.counts import OVERDUE
from scenarios.elevator.simulation.group import Group

STOP, CONTINUE = 0, 1
DISCOUNT_RATE = 0.01
FOOTPRINT = (0.5, 0.25, 0.17)  # of a moving car, on the floors ahead of it


def agent_name(car: int) -> str:
    return f"car{car}"


def input_count(floors: int, up_buttons: bool = False) -> int:
    """47 for ten floors, without the up buttons."""
    return 2 * (floors - 1) + 2 * (floors - 2) + floors + 3 + (2 * floors - 1) * up_buttons


class Learners:
    """Declares an agent for each car, which must be done in the set-up, and makes the controller that asks them."""

    compilable = True

    def __init__(self, env: sim.Environment, building: Building, account: sim.Account, up_buttons: bool) -> None:
        features = input_count(building.floors, up_buttons)
        meaning = f"{building.floors} floors and {building.cars} cars"
        self.up_buttons = up_buttons
        self.agents = [
            env.agent(agent_name(car), features=features, actions=2, account=account, meaning=meaning)
            for car in range(building.cars)
        ]

    def __call__(self, group: Group) -> Learning:
        return Learning(group, self.agents, self.up_buttons)


class Learning:
    """Each car is an agent that stops or continues. An empty car never parks: it runs on to the end of the shaft."""

    def __init__(self, group: Group, agents: list[sim.Agent], up_buttons: bool) -> None:
        self.group, self.agents, self.up_buttons = group, agents, up_buttons
        self._dark = np.zeros(input_count(group.floors, up_buttons))
        for floor in range(LOBBY + 1, group.floors + 1):
            self._dark[2 * floor - 3] = 1.0

    def stops(self, car: Car) -> bool:
        call = car.call_here()
        if call is not None and call.age > OVERDUE:
            return True
        return self.agents[car.number].decide(self.inputs(car)) == STOP

    def heading(self, car: Car) -> int:
        return car.direction

    def inputs(self, car: Car) -> np.ndarray:
        """What the buttons and the cars show, from the point of view of `car`."""
        floors, now, x = self.group.floors, float(self.group.env.now), self._dark.copy()
        here, footprints = self.group.landing(car.floor, DOWN), 4 * floors - 6 - LOBBY
        higher_call = older_call = False
        for call in self.group.calls:
            if call.direction == DOWN:
                x[2 * call.floor - 4], x[2 * call.floor - 3] = (now - call.pressed_at) * (1 / 60), 0.0
                higher_call |= call.floor > car.floor
                older_call |= call.pressed_at < here.pressed_at
        x[2 * floors - 2 + 2 * (car.floor - 2) + (car.direction == DOWN)] = 1.0
        for other in self.group.cars:
            if other.stopped:
                x[footprints + other.floor] += 1.0
            elif other is not car:
                for ahead, strength in enumerate(FOOTPRINT, 1):
                    if LOBBY <= (floor := other.floor + ahead * other.direction) <= floors:
                        x[footprints + floor] += strength
        x[-3], x[-2], x[-1] = here.lit and not higher_call, here.lit and not older_call, 1.0
        if self.up_buttons:
            self._add_up_buttons(x[5 * floors - 6 :], car)
        return x

    def _add_up_buttons(self, inputs: np.ndarray, car: Car) -> None:
        """They come with the car's load, which says whether it could turn."""
        inputs[0] = len(car.riders) / car.capacity
        for floor in range(LOBBY, self.group.floors):
            call = self.group.landing(floor, UP)
            inputs[2 * floor - 1], inputs[2 * floor] = call.age * (1 / 60), not call.lit


def paper_learner(building: Building, *, shared: bool = True, approximator: Any = None) -> Any:
    """Jain's learner: 20 logistic units and Boltzmann exploration, for all cars or one for each."""

    def learner() -> QLearning:
        network = approximator or Network(20, activation="logistic", bias=False, spread=0.5, max_move=0.2)
        # The first costs are the largest, so the step starts small, which keeps the units from saturating.
        step = Then(Geometric(0.001, 0.02), Geometric(0.02, 0.0003), share=0.1)
        return QLearning(network, step=step, exploration=Boltzmann(Geometric(0.5, 0.001)))

    return learner() if shared else {agent_name(car): learner() for car in range(building.cars)}
