"""Jain's four objectives (section 8.1.6), as accounts for the cars to minimise."""

from simpy.events import ProcessGenerator

import sim
from scenarios.elevator.simulation.counts import COST_SCALE, LONG_WAIT

# Each objective, and the tally whose mean it is.
OBJECTIVES = {"squared-wait": "squared_wait", "wait": "wait", "system-time": "system_time", "over-60": "long_waits"}
REINFORCEMENTS = ("omniscient", "online")
ARRIVAL_RATE_CEILING = 0.04
# Sizes that suit Jain's learner: smaller costs drown in its exploration, and larger ones unsettle it.
WAITING_COST, SYSTEM_COST, LONG_WAIT_COST = 2e-3, 6e-4, 0.2


def objective_account(env: sim.Environment, objective: str, reinforcement: str) -> sim.Account:
    """Online, it goes by the buttons and the cars' loads alone."""
    online = reinforcement == "online"
    if objective == "over-60":
        return LongWaits(env, reinforcement, *(("press", "serve") if online else ("arrive", "board")))
    power, scale = (
        (2, COST_SCALE) if objective == "squared-wait" else (0, WAITING_COST if objective == "wait" else SYSTEM_COST)
    )
    return _waits_account(env, objective, online, power, scale, ARRIVAL_RATE_CEILING)


def planner_account(env: sim.Environment, objective: str, reinforcement: str, unit: float, rate: float) -> sim.Account:
    """Its total is the objective itself, with time in the building's own `unit`, and so on the scale of a plan's cost.

    Online, no landing is taken to have arrivals at more than `rate`.
    """
    if objective == "over-60":
        return objective_account(env, objective, reinforcement)
    power = int(objective == "squared-wait")
    return _waits_account(env, objective, reinforcement == "online", power, 2 / unit ** (power + 1), rate)


def _waits_account(
    env: sim.Environment, objective: str, online: bool, power: int, scale: float, ceiling: float
) -> sim.Account:
    account: sim.Account
    if online:
        account = sim.OnlineWaits(env, "press", "serve", ceiling=ceiling, power=power, scale=scale)
    else:
        account = sim.OmniscientWaits(env, "arrive", "board", power=power, scale=scale)
    if objective == "system-time":
        riding = Riding(account, scale)
        env.subscribe("board", riding.begin)
        env.subscribe("alight", riding.end)
    return account


class Riding:
    """Charges an account for the time that people spend in the cars."""

    def __init__(self, account: sim.Account, rate: float) -> None:
        self.account = account
        self.rider = account.holding(rate)

    def begin(self, event: sim.Emitted) -> None:
        self.rider.__enter__()

    def end(self, event: sim.Emitted) -> None:
        self.rider.__exit__(None, None, None)


class LongWaits(sim.Account):
    """Charges a wait at the moment when it becomes long. A charge at its end would be discounted, and reward delay.

    A button stands for those who came after its presser too, so it goes on being charged at their expected rate.
    """

    env: sim.Environment

    def __init__(self, env: sim.Environment, name: str, begin: str, end: str) -> None:
        super().__init__(env, name)
        self.followers = ARRIVAL_RATE_CEILING if name == "online" else 0.0
        self._since: dict[int, float] = {}
        env.subscribe(begin, self._begin)
        env.subscribe(end, self._end)

    def _begin(self, event: sim.Emitted) -> None:
        self._since[event.entity] = event.time
        self.env.process(self._time_wait(event.entity, event.time))

    def _end(self, event: sim.Emitted) -> None:
        self._since.pop(event.entity, 0.0)

    def _time_wait(self, entity: int, since: float) -> ProcessGenerator:
        yield self.env.timeout(LONG_WAIT)
        while self._since.get(entity, -1.0) == since:
            self.charge(LONG_WAIT_COST)
            if not self.followers:
                return
            yield self.env.timeout(1 / self.followers)
