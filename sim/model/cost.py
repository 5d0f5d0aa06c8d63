"""Cost accounts: lump sums, and a rate that is a polynomial in time, integrated exactly."""

from __future__ import annotations

import math
from typing import Protocol

from sim.errors import ModelError


class AccountHolder(Protocol):
    """What an account needs of its environment."""

    discount_rate: float
    _warm_up: float

    @property
    def now(self) -> float: ...

    def _open_account(self, account: Account) -> None: ...


def moments(rate: float, span: float) -> tuple[float, float, float, float, float]:
    """Return e^(-βD) and M_0 ... M_3, where M_k is the integral of s^k e^(-βs) over [0, D], β = `rate`, D = `span`.

    The textbook form subtracts numbers near k!/β^(k+1), and loses all accuracy when x = βD is small. So there

        M_3 = D^4 e^(-x) Σ_n x^n / (4·5···(4+n))        M_(k-1) = (β M_k + D^k e^(-x)) / k

    which add only positive terms, and hold for β = 0 too.
    """
    x = rate * span
    decay = math.exp(-x)
    edge1 = span * decay
    edge2 = span * edge1
    edge3 = span * edge2
    if x > 2.0:
        m0 = (1.0 - decay) / rate
        m1 = (m0 - edge1) / rate
        m2 = (2.0 * m1 - edge2) / rate
        return decay, m0, m1, m2, (3.0 * m2 - edge3) / rate
    series = 1 + x * (1 / 5 + x * (1 / 30 + x * (1 / 210 + x * (1 / 1680 + x * (1 / 15120 + x * (1 / 151200))))))
    if x > 0.05:  # below that, the terms so far give 15 digits
        term, n = x * x * x * x * x * x * (1 / 151200), 11.0
        while term > 1e-16:
            term *= x / n
            series += term
            n += 1.0
    m3 = span * edge3 * series / 4.0
    m2 = (rate * m3 + edge3) * (1 / 3)
    m1 = (rate * m2 + edge2) / 2.0
    return decay, rate * m1 + edge1, m1, m2, m3


class Meter:
    """Cost since some moment, discounted to that moment, and the discount factor from then to now."""

    def __init__(self) -> None:
        self.cost, self.discount = 0.0, 1.0

    def add(self, cost: float, discount: float) -> None:
        """Append a stretch of time, whose `cost` is discounted to its own start."""
        self.cost += self.discount * cost
        self.discount *= discount

    def take(self) -> tuple[float, float]:
        """Return the cost and the discount factor, and start again."""
        reading = self.cost, self.discount
        self.cost, self.discount = 0.0, 1.0
        return reading


class Account:
    """What things cost. `env.cost` is the default account; make another to give agents their own objective."""

    def __init__(self, env: AccountHolder, name: str) -> None:
        self.env, self.name = env, name
        self._discount_rate = env.discount_rate
        self._time = float(env.now)
        self._c0 = self._c1 = self._c2 = self._c3 = 0.0  # the rate is their polynomial in (t - self._time)
        self._held, self._holders = 0.0, 0
        self._total = 0.0
        # Events touch only `_recent`, so they cost the same however many agents share the account.
        self._recent, self._whole = Meter(), Meter()
        self._meters = [self._whole]
        self._warm_up, self._counted, self._fixed, self._uncounted = env._warm_up, self._whole, 0.0, 0.0
        env._open_account(self)

    @property
    def total(self) -> float:
        """All cost so far, undiscounted."""
        self._advance()
        return self._total

    @property
    def discounted(self) -> float:
        """All cost so far, discounted to time 0."""
        self.settle()
        return self._whole.cost

    def charge(self, amount: float) -> None:
        """Add a lump sum now. A reward is a negative amount."""
        amount = _finite(amount)
        self._advance()
        self._total += amount
        self._recent.add(amount, 1.0)

    def holding(self, rate: float) -> Holding:
        """A context in which cost accrues at `rate` per unit of time."""
        return Holding(self, _finite(rate))

    def add_rate(self, weight: float, power: int = 0, age: float = 0.0) -> None:
        """From now on, add `weight * (age + time since now) ** power` to the rate, for a power from 0 to 3.

        To take the term away later, add it again with the opposite weight and the age that it then has.
        """
        weight, age = _finite(weight), _finite(age)
        self._advance()
        if power == 0:
            self._c0 += weight
        elif power == 1:
            self._c0 += weight * age
            self._c1 += weight
        elif power == 2:
            self._c0 += weight * age * age
            self._c1 += 2.0 * weight * age
            self._c2 += weight
        elif power == 3:
            self._c0 += weight * age * age * age
            self._c1 += 3.0 * weight * age * age
            self._c2 += 3.0 * weight * age
            self._c3 += weight
        else:
            raise ModelError(f"the power of a cost rate must be 0, 1, 2 or 3, not {power}")

    def clear_rate(self) -> None:
        """Take away everything that `add_rate` added, rounding errors included."""
        self._advance()
        self._c0 = self._c1 = self._c2 = self._c3 = 0.0

    def meter(self) -> Meter:
        """A new meter that runs from now. Call `settle` before reading it."""
        self.settle()
        self._meters.append(Meter())
        return self._meters[-1]

    def settle(self) -> None:
        """Bring every meter up to now."""
        self._advance()
        self._pass_on()

    def _after_warm_up(self) -> tuple[float, float]:
        """The set-up's charges and all cost since the warm-up: undiscounted, and discounted to its end."""
        self.settle()
        return self._total - self._uncounted, self._counted.cost

    def _end_warm_up(self) -> None:
        self._integrate(self._warm_up - self._time)
        self._time, self._uncounted = self._warm_up, self._total - self._fixed
        self._pass_on()
        self._counted = Meter()
        self._counted.cost = self._fixed
        self._meters.append(self._counted)

    def _pass_on(self) -> None:
        cost, discount = self._recent.take()
        for meter in self._meters:
            meter.add(cost, discount)

    def _hold(self, rate: float, change: int) -> None:
        self._advance()
        self._holders += change
        self._held = self._held + change * rate if self._holders else 0.0

    def _advance(self) -> None:
        now = float(self.env.now)
        if now > self._time:
            if self._time < self._warm_up <= now:
                self._end_warm_up()
            self._integrate(now - self._time)
            self._time = now

    def _integrate(self, span: float) -> None:
        c0, c1, c2, c3 = self._c0 + self._held, self._c1, self._c2, self._c3
        if c1 == 0.0 and c2 == 0.0 and c3 == 0.0:
            x = self._discount_rate * span
            decay = math.exp(-x)
            self._total += c0 * span
            self._recent.add(c0 * span * _mean_decay(x, decay), decay)
            return
        decay, m0, m1, m2, m3 = moments(self._discount_rate, span)
        self._total += span * (c0 + span * (c1 / 2.0 + span * (c2 * (1 / 3) + span * c3 / 4.0)))
        self._recent.add(c0 * m0 + c1 * m1 + c2 * m2 + c3 * m3, decay)
        self._c0 += span * (c1 + span * (c2 + span * c3))
        self._c1 += span * (2.0 * c2 + 3.0 * span * c3)
        self._c2 += 3.0 * span * c3


class Holding:
    def __init__(self, account: Account, rate: float) -> None:
        self.account, self.rate = account, rate

    def __enter__(self) -> None:
        self.account._hold(self.rate, 1)

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self.account._hold(self.rate, -1)


def _mean_decay(x: float, decay: float) -> float:
    """(1 - e^(-x)) / x, given e^(-x), to 13 digits."""
    if x > 1e-3:
        return (1.0 - decay) / x
    return 1.0 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24)))


def _finite(amount: float) -> float:
    if not math.isfinite(amount):
        raise ModelError(f"a cost must be a finite number, not {amount}")
    return float(amount)
