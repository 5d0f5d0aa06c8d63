"""One episode that can be paused, looked at, changed and forked."""

import contextlib
import contextvars
import copy
import functools
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, Self

from sim.agents.binding import Bindings
from sim.errors import InputError, ModelError
from sim.model.environment import Environment, Logging, Model
from sim.model.streams import episode_key, open_stream
from sim.running.episode import Record, is_same_summary, silence, summary_of
from sim.running.isolation.episodes import Isolation
from sim.running.isolation.memory import Memory
from sim.running.isolation.seeding import Seeding
from sim.running.isolation.survey import Survey
from sim.running.job import Job
from sim.running.run import Runs
from sim.support.names import code_of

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
        # Compiled code cannot pause, and every engine gives the same result.
        self._job = Job(model, policy, math.inf, seed, "auto" if engine == "compiled" else engine, discount_rate, log)
        self._first = Memory(self._survey())
        self._first.release()
        self._set_up()

    @property
    def now(self) -> float:
        return self.env.now

    def run(self, until: float = math.inf) -> Self:
        """Go on to the time `until`, or to the end of the episode if that comes first."""
        if isinstance(until, bool | str) or until is None or not until >= self.now:
            raise InputError(f"until must be a time, no earlier than the present one of {self.now:g}, not {until!r}")
        if until > self.now and not (self.env._stopped or self.env.finished):
            self._do([functools.partial(Simulation._advance, until=until)])
        return self

    def apply(self, change: Callable[[Any], object]) -> Self:
        """Call `change(self.model)` now, or `change(self.env)` if the set-up function returned nothing."""
        self._do([lambda own: change(own.env if own.model is None else own.model)])
        return self

    def fork(self, seed: int | None = None) -> "Simulation":
        """A copy that goes on as this one would, or with a `seed`, with fresh random numbers from now on.

        Delays that have been drawn stay as they are. The copy is made by playing the episode again.
        """
        twin = object.__new__(type(self))
        twin._job, twin._first = self._job, self._first
        with contextlib.redirect_stdout(None):
            twin._set_up()
            twin._do(self._history)
        if not is_same_summary(twin._record().summary, self._record().summary):
            raise ModelError(
                "the fork's history differs from this one's: make every change through apply(), and give the model no "
                "input that changes, such as the time of day"
            )
        if seed is not None:
            twin._do([lambda own: start_afresh(own.env, own._isolation.seeding, seed)])
        return twin

    def result(self) -> Runs:
        """What `sim.run` would give, up to now."""
        return Runs([self._record(with_logs=True)])

    def _set_up(self) -> None:
        job, bindings = self._job, Bindings(self._job.policy)
        self._history: list[Step] = []
        self._memory, self._is_broken = self._first, True

        def set_up(env: Any) -> Any:
            self._isolation.seeding.keep_track()
            self.model = job.model(env)
            return self.model

        with self._own_variables():
            self._isolation = isolation = Isolation(job.model, bindings.members(), None, job.engine)
            self.env = isolation.environment(seed=job.seed, discount_rate=job.rate, log=job.log, bindings=bindings)
            with isolation, isolation.episode(self.env, set_up):
                self._context, self._states = contextvars.copy_context(), isolation.seeding.states()
        bindings.check_all_bound()
        self._is_broken = False

    def _do(self, steps: list[Step]) -> None:
        if self._is_broken:
            raise InputError("this simulation stopped with an error, and cannot go on")
        self._is_broken, seeding = True, self._isolation.seeding
        with self._own_variables(), self._isolation:
            seeding.set_states(self._states)
            for step in steps:
                self._context.run(step, self)
            self._states = seeding.states()
        self._history, self._is_broken = self._history + steps, False

    @contextlib.contextmanager
    def _own_variables(self) -> Iterator[None]:
        """A model's global variables are this simulation's own while it runs, and the caller's the rest of the time."""
        outside = self._remember()
        try:
            self._memory.restore()
            self._memory.renew_iterators()
            yield
            self._memory = self._remember()
        finally:
            outside.restore()

    def _remember(self) -> Memory:
        survey = self._survey()
        survey.iterators = []  # each simulation was given its own at the start
        return Memory(survey)

    def _survey(self) -> Survey:
        return Survey(self._job.model, Bindings(self._job.policy).members(), (), ())

    def _advance(self, until: float) -> None:
        env, step = self.env, vars(self.env).get("step")
        env._run_to(until)
        vars(env).pop("step", None)  # monitors wrap it for each stretch
        vars(env).update({"step": step} if step else {})
        env.finished = env.finished or (until == math.inf and not env._stopped)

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
        if not is_exiting() and not getattr(self, "_is_broken", True) and self.env._leftovers.started:
            with contextlib.redirect_stdout(None):
                self._do([lambda own: silence(own.env)])

    def __repr__(self) -> str:
        return f"<Simulation at time {self.now:g}>"


def start_afresh(env: Environment, seeding: Seeding, seed: int) -> None:
    """Give the episode in hand other random numbers from now on. They differ from those of any earlier such call."""
    env._key = key = episode_key(seed, f"fork/{env._key}/{float(env.now)}", 0)
    for (name, index), stream in env._streams.items():
        stream.bit_generator.state = open_stream(key, code_of(name), index).bit_generator.state
    seeding.start_afresh(key)
