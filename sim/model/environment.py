"""A SimPy environment with streams, costs, agents and a log."""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import simpy
from simpy.core import BoundClass, StopSimulation
from simpy.events import EventPriority, Process, Timeout

from sim.agents.agent import Agent
from sim.agents.binding import Bindings
from sim.agents.protocols import Emitted
from sim.agents.space import Space
from sim.agents.valued import agent_class
from sim.errors import InputError, ModelError
from sim.model.cost import Account
from sim.model.recorder import DecisionRecorder, EventRecorder, Spill
from sim.model.streams import INDEX, STATE, episode_key, open_stream, resume_stream, row_for, starting_stream
from sim.model.unfinished import Leftovers
from sim.support.decorators import seldom
from sim.support.names import code_of

Logging = bool | Literal["events"]

_BEFORE_ALL = EventPriority(-1)


class Environment(simpy.Environment):
    """What a model's set-up function receives. `sim.run` and `sim.train` make one for each episode."""

    _new_timeout: Any = BoundClass(Timeout)
    _new_process: Any = BoundClass(Process)

    def __init__(
        self,
        *,
        seed: int = 0,
        replication: int = 0,
        discount_rate: float = 0.0,
        log: Logging = True,
        bindings: Bindings | None = None,
        spill: Spill | None = None,
        warm_up: float = 0.0,
    ) -> None:
        super().__init__()
        self._leftovers = Leftovers()
        self.replication, self.discount_rate, self.finished = replication, float(discount_rate), False
        self.agents: dict[str, Agent] = {}
        self.accounts: dict[str, Account] = {}
        self._bindings = bindings or Bindings()
        self._seed, self._is_first_run = seed, seed == replication == 0 and not self._bindings.training
        self._other_environments: list[tuple[simpy.Environment, float, int]] = []  # a time, and the events then due
        self._key = episode_key(seed, "train" if self._bindings.training else "run", replication)
        self._streams: dict[tuple[str, int], np.random.Generator] = {}
        self._dormant: np.ndarray | None = None  # the states of streams that a compiled run has opened
        self._subscribers: dict[str, list[Callable[[Emitted], None]]] = {}
        self._stopped = False
        self._monitors: list[Any] = []
        self.is_saved = spill is not None  # whether the log goes to a folder, and so may be reported
        self._visitors: Any = None  # once something is watched, and the log is on
        self._observations: list[Any] = []
        self._tallies: dict[str, float] = {}
        self._warm_up, self._tallies_from = float(warm_up), 0.0
        self._events = EventRecorder(replication, spill) if log else None
        self._decisions = DecisionRecorder(replication, spill) if log and log != "events" else None
        self.cost = Account(self, "default")

    def timeout(self, delay: float = 0, value: Any = None) -> Timeout:
        if not delay >= 0:  # SimPy lets NaN through, and then runs events out of order
            raise ModelError(f"a delay must be a number, at least 0, not {delay}")
        return self._new_timeout(delay, value)

    def process(self, generator: Any) -> Process:
        process = self._new_process(generator)
        if id(getattr(generator, "gi_code", None)) not in self._leftovers.harmless:
            self._leftovers.add(generator)
        return process

    def stream(self, name: str, index: int = 0) -> np.random.Generator:
        """The random stream with this name and index. What is drawn from others never changes it."""
        stream = self._streams.get((name, index))
        return self._open_stream(name, index) if stream is None else stream

    @seldom
    def _open_stream(self, name: str, index: int) -> np.random.Generator:
        stream = self._streams[name, index] = open_stream(self._key, code_of(name), index)
        if self._dormant is not None:
            row = self._dormant[row_for(self._dormant, code_of(name), int(index))]
            if row[INDEX]:
                resume_stream(stream, row[STATE:])
        return stream

    def emit(self, event: str, entity: int = -1, value: float = math.nan, **fields: Any) -> None:
        """Add a row to the log, if it is on, and tell the event's subscribers. A field is a number or text."""
        if self._events is not None:
            self._events.add(self.now, event, _entity(entity), float(value), fields)
            if self._visitors is not None and entity >= 0:
                self._visitors.of(self.active_process).known_as = float(entity)
        handlers = self._subscribers.get(event)
        if handlers is not None:
            emitted = Emitted(event, float(self.now), _entity(entity), float(value), fields)
            for handler in handlers:
                handler(emitted)

    def subscribe(self, event: str, handler: Callable[[Emitted], None]) -> None:
        """Call `handler` at once for each `event` that is emitted. Subscribing it twice changes nothing."""
        handlers = self._subscribers.setdefault(event, [])
        if handler not in handlers:
            handlers.append(handler)

    def tally(self, name: str, amount: float = 1.0) -> None:
        """Add to a column of the run's summary. It works with the log off."""
        self._tallies[name] = self._tallies.get(name, 0.0) + (float(amount) if self.now >= self._tallies_from else 0.0)

    def agent(
        self,
        name: str,
        *,
        states: int | Sequence[int] | Mapping[str, int] | None = None,
        features: int | Sequence[str] | None = None,
        actions: int | Sequence[str] | Sequence[int | range] | None = None,
        low: float | Sequence[float] | None = None,
        high: float | Sequence[float] | None = None,
        account: Account | None = None,
        meaning: str = "",
    ) -> Agent:
        """Declare a decision maker that minimises `account`, by default `env.cost`. `Space` explains the rest."""
        if name in self.agents:
            raise InputError(f"there is already an agent called '{name}'")
        declared: Any = states, features, actions, meaning
        space = Space(*declared, low=low, high=high)  # type: ignore[misc]
        binding, learns = self._bindings.bind(name, space, lambda: starting_stream(self._seed, name))
        if not self.agents:
            self._bindings.rewind()
        for event in binding.subscriptions():
            self.subscribe(event, binding.observe)
        make = agent_class(space, binding)
        self.agents[name] = make(self, name, len(self.agents), space, account or self.cost, binding, learns)
        self.agents[name].named_account = account is not None
        return self.agents[name]

    def finish(self) -> None:
        """End the episode, with no bootstrap, once the event in hand has been processed."""
        self.finished = True
        self.stop()

    def stop(self) -> None:
        """Cut the episode short as a time limit would, once the event in hand has been processed."""
        self._stopped = True
        self._halt()

    def _begin_warm_up(self) -> None:
        """What the set-up function has charged or tallied, such as the price of a design, is no part of it."""
        self._tallies_from = self._warm_up
        for account in self.accounts.values():
            account._fixed = account.total

    def _costs(self) -> tuple[float, float]:
        """Of all the accounts, plain and discounted."""
        costs = [account._after_warm_up() for account in self.accounts.values()]
        return sum(total for total, _ in costs), sum(discounted for _, discounted in costs)

    def _sample(self) -> None:
        for monitor in self._monitors:
            monitor.sample()

    def _sample_each_instant(self) -> None:
        def step_and_sample() -> None:
            step()
            self._sample_if_settled()

        step, vars(self)["step"] = self.step, step_and_sample

    def _sample_if_settled(self) -> None:
        if self.peek() > self.now:
            self._sample()

    def _run_to(self, until: float) -> None:
        if self._monitors:  # only then, so that other models do not pay for it
            self._sample_each_instant()
            self._sample_if_settled()
        if until < math.inf:
            self.run(until)
            return
        with contextlib.suppress(StopSimulation):
            self._run_while_finite()

    def _run_while_finite(self) -> None:
        """SimPy's own `run` would go on to the events that are due at infinity."""
        while self.peek() < math.inf:
            self.step()

    def _halt(self) -> None:
        stop = self.event()
        stop.callbacks.append(_stop)
        self.schedule(stop, _BEFORE_ALL)

    def _open_account(self, account: Account) -> None:
        if account.name in self.accounts:
            raise InputError(f"there is already an account called '{account.name}': give this one another name")
        self.accounts[account.name] = account


@functools.cache
def native_environment() -> type[Environment]:
    """`Environment`, on the native engine's kernel."""
    from sim.native.core import Environment as Kernel

    class Between(*dict.fromkeys([Kernel, *Environment.__bases__])):  # type: ignore[misc]
        """It puts the kernel after `Environment`, and before SimPy's own."""

        _is_kernel = True

    class NativeEnvironment(Environment, Between):
        _new_timeout, _new_process = Kernel.timeout, Kernel.process
        _run_while_finite = Kernel._run_while_finite

        def _sample_each_instant(self) -> None:
            self._at_end_of_instant = self._sample

    return NativeEnvironment


Model = Callable[[Environment], object]


def _stop(event: simpy.Event) -> None:
    raise StopSimulation(None)


def _entity(entity: int) -> int:
    if isinstance(entity, float) and math.isfinite(entity) and int(entity) == entity:
        return int(entity)
    if isinstance(entity, (float, str)):
        raise ModelError(f"an event's entity must be an integer, not {entity!r}")
    return operator.index(entity)
