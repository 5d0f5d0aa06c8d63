"""A landing as a plan sees it: how many are thought to be there, and what it costs to answer it later."""

from scenarios.elevator.controllers.lookahead.demand import ENTERING, Estimate
from scenarios.elevator.controllers.lookahead.prices import Prices
from scenarios.elevator.simulation.counts import LONG_WAIT

NOBODY, UNKNOWN = -1, -1
LEAST_URGENCY = 0.02  # of the squared wait, under any objective, so that nobody is put off for ever
DOUBT = 15.0  # seconds either side of a long wait, over which a planned wait comes to count as one


class Call:
    """`owner` is the number of the car that is to answer it, and it is `pinned` if that car is already stopping.

    `queue` is the true number waiting, for a controller that is told it. The times that a plan predicts count from now:
    `backup` for any car but the owner, `first_pass` and `last_pass` for those that go by anyway, and `fetch` and
    `second_fetch` for those that come once they are free. `first` and `second` count from the answer.
    """

    def __init__(self, estimate: Estimate, place: int) -> None:
        self.estimate, self.button, self.place = estimate, estimate.button, place
        self.floor, self.direction = estimate.button.floor, estimate.button.direction
        self.is_entrance = estimate.kind == ENTERING
        self.owner, self.kept_owner, self.pinned, self.queue, self.furthest = NOBODY, NOBODY, False, UNKNOWN, self.floor
        self.pressed_at = self.since = -1.0
        self.age = self.people = self.rate = self.answered_in = self.first = self.second = 0.0
        self.linear = self.square = self.cube = self.long = 0.0
        self.backup = self.first_pass = self.last_pass = self.fetch = self.second_fetch = 0.0
        self.stops_before = self.calls_delayed = 0

    def notice_press(self) -> None:
        """Those whom a full car left have been there since some time between the last two presses."""
        pressed_at = self.button.pressed_at
        self.since = (self.since + pressed_at) / 2 if self.button.overflowed and self.since >= 0 else pressed_at
        self.pressed_at, self.owner = pressed_at, NOBODY

    def appraise(self, prices: Prices, now: float) -> None:
        """The presser has waited for `age`, and the hidden for any part of it. So the cost is a cubic in the delay."""
        age, rate = now - self.since, self.estimate.rate
        hidden = prices.hidden * rate * age if self.queue == UNKNOWN else self.queue - 1.0
        self.age, self.people, self.rate = age, 1 + hidden, prices.coming * rate
        scale = prices.entrance if self.is_entrance else 1.0
        squared, plain = scale * max(prices.squared_wait, LEAST_URGENCY), scale * prices.wait
        self.linear = squared * age * (2 + hidden) + plain * self.people + prices.rate * min(rate, 2 / prices.unit)
        self.square = squared * self.people + max(plain, 0.0) * self.rate / 2
        self.cube, self.long = squared * self.rate / 3, prices.long_wait

    def offer(self, time: float) -> None:
        """Note when a car could be here, if it is one of the first two."""
        self.first, self.second = min(self.first, time), min(self.second, max(self.first, time))

    def offer_fetch(self, time: float) -> None:
        self.fetch, self.second_fetch = min(self.fetch, time), min(self.second_fetch, max(self.fetch, time))

    def offer_pass(self, time: float, calls_delayed: int) -> None:
        if time < self.first_pass:
            self.first_pass, self.calls_delayed = time, calls_delayed
        self.last_pass = max(self.last_pass, time)

    def cost(self, delay: float) -> float:
        cost = delay * (self.linear + delay * (self.square + delay * self.cube))
        if self.long and (late := self.age + delay - LONG_WAIT + DOUBT) > 0:
            cost += self.long * (min(late / (2 * DOUBT), 1.0) + self.rate * max(late - DOUBT, 0.0))
        return cost
