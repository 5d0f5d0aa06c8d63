"""One episode that can be paused, looked at, changed and forked."""

import contextlib
import contextvars
import copy
import dataclasses
import math
import numbers
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Self

import numpy as np

from sim.agents.binding import Bindings
from sim.errors import InputError, ModelError, Unsupported
from sim.model.environment import Logging, Model
from sim.model.futures import KEY, Futures
from sim.model.streams import episode_key
from sim.running.episode import Record, choose_engine, is_same_summary, long_run_engine, silence, summary_of
from sim.running.isolation.episodes import Isolation
from sim.running.isolation.memory import Memory
from sim.running.isolation.quiet import quietly
from sim.running.isolation.survey import Survey
from sim.running.isolation.turns import Turns
from sim.running.job import Job
from sim.running.residents import rewinding
from sim.running.run import Runs
from sim.running.scripts.choosing import WORTH_COMPILING, WORTH_LOADING
from sim.support.arguments import check_count
from sim.support.code.dependencies import Opened

Step = Callable[["Simulation"], Any]


class Simulation:
    """An episode that runs a stretch at a time, with the randomness of replication 0 of `sim.run`.

    `env` is its environment, and `model` is what the set-up function returned. Look at them freely, but make changes
    through `apply`, so that forks have them too.
    """

    def __init__(
        self,
        model: Model,
        policy: Any = None,
        *,
        seed: int = 0,
        engine: str = "auto",
        discount_rate: float | None = None,
        log: Logging = True,
    ) -> None:
        self._job = Job(model, policy, math.inf, seed, engine, discount_rate, log)
        self._turns = Turns(model, Bindings(policy).members())
        self._set_up()

    @property
    def now(self) -> float:
        return self.env.now

    def run(self, until: float = math.inf) -> Self:
        """Go on to the time `until`, or to the end of the episode if that comes first."""
        if self._goes_on_to(until):
            self._do([_Stretch(until)])
        return self

    def apply(self, change: Callable[[Any], object]) -> Self:
        """Call `change(self.model)` now, or `change(self.env)` if the set-up function returned nothing."""
        if not callable(change):
            raise InputError(f"apply takes a function, which it calls with the model, not {change!r}")
        self._do([_Change(change)])
        return self

    def fork(self, seed: int | None = None) -> "Simulation":
        """A copy that goes on as this one would, or with a `seed`, with fresh random numbers from now on.

        Delays that have been drawn stay as they are.
        """
        self._check_whole()
        twin = self._twin(self._job)
        if not is_same_summary(twin._record().summary, self._record().summary):
            raise ModelError(
                "the fork's history differs from this one's: make every change through apply(), and give the model no "
                "input that changes, such as the time of day"
            )
        if seed is not None:
            twin._do([lambda own: own._futures(own._key_for(seed)).begin()])
        return twin

    def rollouts(self, seeds: int | Iterable[int], until: float = math.inf) -> np.ndarray:
        """The discounted cost of the episode at the time `until`, in the fork with each seed, or with 0 to `seeds` - 1.

        Compiled, this is thousands of times as quick as making those forks. Nothing is printed.
        """
        chosen: Any = list(seeds if np.iterable(seeds) else range(check_count("seeds", seeds)))
        if None in chosen:
            raise InputError("each of the seeds must be an integer, not None")
        costs, engine, began = np.empty(len(chosen)), self._job.engine, time.perf_counter()
        goes_on = self._goes_on_to(until)
        with quietly():
            for place, seed in enumerate(chosen):
                costs[place] = self.fork(seed).run(until)._record().summary["discounted_cost"]
                if not place and goes_on and engine in ("auto", "compiled") and long_run_engine() == "compiled":
                    ahead = math.inf if engine == "compiled" else (time.perf_counter() - began) * (len(chosen) - 1)
                    with contextlib.suppress(Unsupported):
                        if ahead >= WORTH_LOADING:
                            return self._rewound_costs(chosen, until, may_compile=ahead >= WORTH_COMPILING)
        return costs

    def result(self) -> Runs:
        """What `sim.run` would give, up to now."""
        return Runs([self._record(with_logs=True)])

    def _goes_on_to(self, until: float) -> bool:
        if isinstance(until, bool) or not isinstance(until, numbers.Number) or not until >= self.now:
            raise InputError(f"until must be a time, no earlier than the present one of {self.now:g}, not {until!r}")
        return until > self.now and not (self.env._stopped or self.env.finished)

    def _twin(self, job: Job) -> "Simulation":
        twin = object.__new__(type(self))
        twin._job, twin._turns = job, self._turns
        with quietly():
            twin._set_up()
            twin._do(self._history)
        return twin

    def _key_for(self, seed: int) -> int:
        """It differs from that of any earlier fork."""
        return episode_key(seed, f"fork/{self.env._key}/{float(self.now)}", 0)

    def _futures(self, key: int) -> Futures:
        futures = Futures()
        self._isolation.attach(futures, self.env)
        futures.orders[KEY] = key
        return futures

    def _rewound_costs(self, seeds: list[int], until: float, may_compile: bool) -> np.ndarray:
        def roll_out(twin: Simulation) -> None:
            env: Any = twin.env
            env._events = env._decisions = env._at_end_of_instant = None
            with rewinding(futures := twin._futures(0), until, may_compile=may_compile) as rewinder:
                for place, key in enumerate(map(self._key_for, seeds)):
                    futures.orders[KEY] = key
                    costs[place] = rewinder.play(afresh=True)

        costs = np.empty(len(seeds))
        self._twin(dataclasses.replace(self._job, engine="compiled") if may_compile else self._job)._do([roll_out])
        return costs

    def _set_up(self) -> None:
        job, bindings = self._job, Bindings(self._job.policy)
        self._history: list[Step] = []
        self._memory, self._is_broken = self._turns.first, True

        def set_up(env: Any) -> Any:
            self._isolation.seeding.keep_track()
            self.model = job.model(env)
            return self.model

        with self._turns.turn_of(self):
            self._isolation = isolation = Isolation(job.model, bindings.members(), None, job.engine)
            self.env = isolation.environment(seed=job.seed, discount_rate=job.rate, log=job.log, bindings=bindings)
            with isolation, isolation.episode(self.env, set_up):
                self._context, self._states = contextvars.copy_context(), isolation.seeding.states()
        bindings.check_all_bound()
        choose_engine(self.env, job.engine)
        self._is_broken = False

    def _check_whole(self) -> None:
        if self._is_broken:
            raise InputError("this simulation stopped with an error, and cannot go on")

    def _do(self, steps: list[Step]) -> None:
        self._check_whole()
        self._is_broken, seeding = True, self._isolation.seeding
        with self._turns.turn_of(self), self._isolation:
            seeding.set_states(self._states)
            for step in steps:
                self._context.run(step, self)
            self._states = seeding.states()
        self._history, self._is_broken = self._history + steps, False

    def _record(self, with_logs: bool = False) -> Record:
        """Reading an account brings it up to date, which would change how its later costs are rounded."""
        env = self.env
        read = [part for account in env.accounts.values() for part in (account, account._recent, *account._meters)]
        before = [dict(vars(part)) for part in read]
        summary = summary_of(env)
        for part, attributes in zip(read, before, strict=True):
            vars(part).update(attributes)
        recorders = env._events, env._decisions
        return Record(summary, *(copy.deepcopy(own).close() if own and with_logs else None for own in recorders))

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        """Otherwise the `finally` blocks of waiting processes would run later, among the caller's variables."""
        if not is_exiting() and not getattr(self, "_is_broken", True) and self._has_leftovers():
            with quietly():
                self._do([Simulation._close_processes])

    def _close_processes(self) -> None:
        """The caller may still hold `model` or `env`, as in `fork().run(9).env.cost.total`, so those are put back."""
        before = Memory(_Holdings([self.model, self.env.accounts], []))
        silence(self.env)
        before.restore()

    def _has_leftovers(self) -> bool:
        _, copied = getattr(self.env, "_copied_out", None) or (None, None)
        return bool(self.env._leftovers.started or (copied and copied.cleaning))

    def __copy__(self, memo: object = None) -> "Simulation":
        return self.fork()

    __deepcopy__ = __copy__

    def __reduce__(self) -> NoReturn:
        raise InputError("a simulation cannot be pickled: keep its result(), or make it again from its seed")

    def __repr__(self) -> str:
        return f"<Simulation at time {self.now:g}>"


class _Holdings(Survey):
    """What a thing holds and the `others` do not, short of iterators and of any simulation."""

    def __init__(self, thing: Any, others: list[Any]) -> None:
        super().__init__(thing, (), (), others)
        self.iterators = []

    def instance(self, thing: Any) -> Opened:
        return (None, ()) if isinstance(thing, Simulation) else super().instance(thing)


class _Change:
    """A step that calls a function.

    In a fork, the function's own variables are as they first were, and are put back: a loop may have moved one on.
    """

    def __init__(self, change: Callable[[Any], object]) -> None:
        self.change = change
        self.first: Memory | None = None

    def __call__(self, simulation: Simulation) -> None:
        with contextlib.ExitStack() as stack:
            if self.first:
                stack.callback(Memory(self.survey).restore)
                self.first.restore()
            else:
                job = simulation._job
                self.survey: Survey = _Holdings(self.change, [job.model, *Bindings(job.policy).members()])
                self.first = Memory(self.survey)
            self.change(simulation.env if simulation.model is None else simulation.model)


class _Stretch:
    """A step to a time. If it was compiled, forks copy the heap as it ended, and do not play it again."""

    def __init__(self, until: float) -> None:
        self.until, self.outcome = until, None

    def __call__(self, simulation: Simulation) -> None:
        env, step = simulation.env, vars(simulation.env).get("step")
        vars(env)["_drive"] = self._drive
        env._run_to(self.until)
        vars(env).pop("step", None)  # monitors wrap it for each stretch
        vars(env).update({"step": step} if step else {})
        env.finished = env.finished or (self.until == math.inf and not env._stopped)

    def _drive(self, run: Any) -> None:
        self.outcome = run.drive_once(self.outcome)
