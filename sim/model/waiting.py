"""Two accounts for the cost of waiting, both fed by emitted events (Crites & Barto, 1998)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.errors import InputError, ModelError
from sim.model.cost import Account

if TYPE_CHECKING:
    from sim.agents.protocols import Emitted
    from sim.model.environment import Environment


class OmniscientWaits(Account):
    """Sees every arrival. The cost rate is `scale` × Σ w^`power`, over the waits w of all who are waiting.

    An entity waits from its `begin` event to its `end` event. Power 0 counts the waiting, so that the total is the
    summed wait; power 2 is the squared wait.
    """

    def __init__(
        self, env: Environment, begin: str, end: str, *, power: int = 2, scale: float = 1.0, name: str = "omniscient"
    ) -> None:
        if power not in (0, 1, 2, 3):
            raise InputError(f"power must be 0, 1, 2 or 3, not {power!r}")
        super().__init__(env, name)
        self.power, self.scale = int(power), float(scale)
        self._since: dict[int, float] = {}
        env.subscribe(begin, self._begin)
        env.subscribe(end, self._end)

    def _begin(self, event: Emitted) -> None:
        if event.entity in self._since:
            raise ModelError(f"'{event.name}' came for entity {event.entity}, which is already waiting")
        self._since[event.entity] = event.time
        self.add_rate(self.scale, self.power)

    def _end(self, event: Emitted) -> None:
        if event.entity not in self._since:
            raise ModelError(f"'{event.name}' came for entity {event.entity}, which is not waiting")
        self.add_rate(-self.scale, self.power, event.time - self._since.pop(event.entity))
        if not self._since:
            self.clear_rate()


class OnlineWaits(Account):
    """Sees only that a queue has formed (`press`) and that it is being served (`serve`). The entity is the queue.

    A button that has been lit for w costs `scale` × (w^p + λ w^(p+1) / (p+1)) per unit of time: the one who pressed
    it, and the expected cost of those who came after. λ is one over the time from the queue's last service to the
    press, and at most `ceiling`. Pressing a lit button, or serving a dark one, changes nothing.
    """

    def __init__(
        self,
        env: Environment,
        press: str,
        serve: str,
        *,
        ceiling: float,
        power: int = 2,
        scale: float = 1.0,
        name: str = "online",
    ) -> None:
        if power not in (0, 1, 2):
            raise InputError(f"power must be 0, 1 or 2, not {power!r}")
        if not 0 <= ceiling < float("inf"):
            raise InputError(f"ceiling must be a finite arrival rate, at least 0, not {ceiling!r}")
        super().__init__(env, name)
        self.ceiling, self.power, self.scale = float(ceiling), int(power), float(scale)
        self._lit: dict[int, tuple[float, float]] = {}  # queue -> when it was pressed, and λ
        self._served: dict[int, float] = {}
        env.subscribe(press, self._press)
        env.subscribe(serve, self._serve)

    def _press(self, event: Emitted) -> None:
        if event.entity not in self._lit:
            dark = event.time - self._served.get(event.entity, 0.0)
            rate = 1.0 / dark if dark * self.ceiling > 1.0 else self.ceiling
            self._lit[event.entity] = event.time, rate
            self._add_button(self.scale, rate, 0.0)

    def _serve(self, event: Emitted) -> None:
        self._served[event.entity] = event.time
        if event.entity in self._lit:
            pressed, rate = self._lit.pop(event.entity)
            self._add_button(-self.scale, rate, event.time - pressed)
            if not self._lit:
                self.clear_rate()

    def _add_button(self, weight: float, rate: float, age: float) -> None:
        self.add_rate(weight, self.power, age)
        self.add_rate(weight * rate / (self.power + 1), self.power + 1, age)
