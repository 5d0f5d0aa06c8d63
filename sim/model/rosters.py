"""Resources whose servers come and go: by shifts, and by breaking down."""

from __future__ import annotations

import itertools
import math
from collections.abc import Generator, Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import simpy

from sim.errors import InputError, ModelError
from sim.model.distributions import Distribution, distribution, empirical

if TYPE_CHECKING:
    from sim.model.environment import Environment

Steps = Generator[simpy.Event, Any, None]


class Timer:
    """It counts down only while it is on."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env, self.is_on, self.end = env, False, math.inf
        self._switched: simpy.Event | None = None

    def switch(self, is_on: bool) -> None:
        self.is_on = is_on
        if self._switched is not None:
            self._switched.succeed()
            self._switched = None

    def run(self, duration: float) -> Steps:
        left = duration
        while left > 1e-12 * duration or left == math.inf:  # a rounding error must not wait for the next shift
            switched = self._switched = self.env.event()
            if self.is_on:
                end, alarm = self.env.now + left, self.env.timeout(left)
                self.end = float(end)
                yield alarm | switched
                left, self.end = 0 if alarm.processed else end - self.env.now, math.inf
            else:
                yield switched
        self._switched = None


class Job:
    """A request that has been granted. It `is_late` once its server's crew has been relieved."""

    def __init__(self, env: simpy.Environment, request: Any) -> None:
        self.request, self.timer = request, Timer(env)
        self.can_pause = self.is_late = False
        self.unit = -1

    def is_interruptible(self) -> bool:
        """Work that ends at this very instant keeps its server, for whatever the process does next."""
        return self.can_pause and self.timer.is_on and self.timer.end > self.timer.env.now


class Roster(simpy.PriorityResource):
    """A resource with `capacities[i]` servers during shift i, which may be 0. The shifts follow one another from now.

    `durations` is one length for all shifts, or a length for each. After the last there are no servers, unless `repeat`
    starts again. A job in `env.timeout` is finished in overtime. A job in `yield from roster.work(request, duration)`
    is interrupted, and resumed ahead of the queue. With `new_crews`, each shift is other people, so overtime does not
    keep any of them from starting.
    """

    def __init__(
        self,
        env: simpy.Environment,
        capacities: Sequence[int],
        durations: float | Sequence[float],
        repeat: bool = False,
        *,
        new_crews: bool = False,
    ) -> None:
        super().__init__(env, 1)
        self._capacities, lengths = _shifts(capacities, durations)
        self._ends = list(itertools.accumulate(lengths))
        self._repeats, self._has_new_crews, self._start = bool(repeat), bool(new_crews), env.now
        self._shift, self._next_change = 0, env.now + self._ends[0]
        self._capacity = self.scheduled = self._capacities[0]
        self._jobs: dict[Any, Job] = {}
        self._working = self._late = 0
        env.process(self._follow_shifts())

    @property
    def count(self) -> int:
        """The servers who are at work. `users` also has the requests whose jobs are interrupted."""
        return self._working

    @property
    def overtime(self) -> int:
        """The servers who are at work past the end of their shift."""
        return self._late + max(self._working - self._late - self.scheduled, 0)

    def work(self, request: Any, duration: float) -> Steps:
        """Use with `yield from`. It ends once the granted `request` has had a server for `duration` in all."""
        if request not in self._jobs:
            raise ModelError("work needs a request to this resource that has been granted: yield the request first")
        if not duration >= 0:
            raise ModelError(f"a duration must be a number, at least 0, not {duration}")
        job = self._jobs[request]
        self._late -= job.is_late
        job.can_pause, job.is_late, job.timer.end = True, False, math.inf
        self._settle()
        try:
            yield from job.timer.run(duration)
        finally:
            job.can_pause = False

    def _follow_shifts(self) -> Steps:
        while self._next_change < math.inf:
            yield self._env.timeout(max(self._next_change - self._env.now, 0))
            self._catch_up()
            self._settle()

    def _catch_up(self) -> None:
        """A request can come at the very instant of a change, before the event for that."""
        while self._env.now >= self._next_change:
            self._shift += 1
            cycles, shift = divmod(self._shift, len(self._ends))
            if cycles and not self._repeats:
                self.scheduled, self._next_change = 0, math.inf
            else:
                self.scheduled = self._capacities[shift]
                self._next_change = self._start + self._ends[shift] + (cycles * self._ends[-1] if cycles else 0)
            self._capacity = self._available()
            if self._has_new_crews:
                for job in self._jobs.values():
                    if job.timer.is_on and not job.can_pause and not job.is_late:
                        job.is_late = True
                        self._late += 1

    def _available(self) -> int:
        return self.scheduled

    def _has_room(self) -> bool:
        return len(self.users) - self._late < self._capacity

    def _settle(self) -> None:
        self._share_servers()
        if self._has_room():
            self._trigger_put(None)

    def _share_servers(self) -> None:
        """The least urgent job is the first to be interrupted, and the last to be resumed."""
        self._capacity = self._available()
        while self._working - self._late > self._capacity:
            running = [job for job in self._jobs.values() if job.is_interruptible()]
            if not running:
                break
            running.reverse()
            self._stop(max(running, key=_urgency))
        while self._working < len(self._jobs) and self._working - self._late < self._capacity:
            self._begin(min([job for job in self._jobs.values() if not job.timer.is_on], key=_urgency))

    def _begin(self, job: Job) -> None:
        self._working += 1
        job.timer.switch(True)

    def _stop(self, job: Job) -> None:
        self._working -= 1
        job.timer.switch(False)

    def _do_put(self, event: Any) -> bool:  # type: ignore[override]
        self._catch_up()
        if self._has_room():
            self.users.append(event)
            event.usage_since = self._env.now
            job = self._jobs[event] = Job(self._env, event)
            self._begin(job)
            event.succeed()
        return self._has_room()

    def _do_get(self, event: Any) -> None:
        if event.request in self._jobs:
            job = self._jobs.pop(event.request)
            self._late -= job.is_late
            if job.timer.is_on:
                self._stop(job)
            self._share_servers()
        super()._do_get(event)


def _urgency(job: Job) -> Any:
    return job.request.key


class Unit:
    """One machine. If it `is_due` to fail during a job that cannot be interrupted, it fails at the end of that."""

    def __init__(self, env: simpy.Environment) -> None:
        self.wear, self.broken = Timer(env), env.event()
        self.job: Job | None = None
        self.is_due = self.is_down = False


class Machines(Roster):
    """`count` machines, each of which fails after a `life`, by the clock or `by_use`, and then needs a `repair`.

    Those two are numbers or distributions, drawn from streams under `name`. A repair first waits for one of `crew`, if
    that is a resource. A failure interrupts a job in `work`, and waits for the end of any other. To run the machines in
    shifts, give a list for `count`, with the `durations` and `repeat` of a `Roster`.
    """

    def __init__(
        self,
        env: Environment,
        count: int | Sequence[int] = 1,
        durations: float | Sequence[float] = math.inf,
        repeat: bool = False,
        *,
        life: Any,
        repair: Any,
        by_use: bool = False,
        crew: simpy.Resource | None = None,
        name: str = "machines",
    ) -> None:
        lives, repairs = _lengths("life", life), _lengths("repair", repair)
        if not lives.values[-1] > 0:
            raise InputError("life must be more than 0")
        if not isinstance(crew, simpy.Resource | None):
            raise InputError(f"crew must be a resource, such as simpy.Resource(env, 1), not {crew!r}")
        if isinstance(count, Iterable) and isinstance(durations, Real) and durations == math.inf:
            raise InputError("machines that run in shifts need the durations of those")
        super().__init__(env, count if isinstance(count, Iterable) else [count], durations, repeat)
        self._units = [Unit(env) for _ in range(max(self._capacities))]
        self._by_use, self._crew = bool(by_use), crew
        self.down = self.failures = 0
        for number, unit in enumerate(self._units):
            env.process(self._break_down(unit, lives, repairs, env.stream(f"{name}.breakdowns", number)))

    def _break_down(self, unit: Unit, lives: Distribution, repairs: Distribution, stream: Any) -> Steps:
        env = self._env
        while True:
            life, repair = lives.draw(stream), repairs.draw(stream)
            if self._by_use:
                yield from unit.wear.run(life)
            else:
                yield env.timeout(life)
            unit.is_due = True
            self._settle()
            yield unit.broken
            if self._crew is None:
                yield env.timeout(repair)
            else:
                with self._crew.request() as turn:
                    yield turn
                    yield env.timeout(repair)
            unit.is_down, unit.broken = False, env.event()
            self.down -= 1
            self._settle()

    def _available(self) -> int:
        return min(self.scheduled, len(self._units) - self.down)

    def _share_servers(self) -> None:
        for unit in self._units:
            if unit.is_due and unit.job is not None and unit.job.is_interruptible():
                self._stop(unit.job)
            if unit.is_due and unit.job is None:
                unit.is_due, unit.is_down = False, True
                self.down += 1
                self.failures += 1
                unit.broken.succeed()
        super()._share_servers()

    def _begin(self, job: Job) -> None:
        super()._begin(job)
        job.unit = 0
        while self._units[job.unit].is_down or self._units[job.unit].job is not None:
            job.unit += 1
        self._units[job.unit].job = job
        self._units[job.unit].wear.switch(True)

    def _stop(self, job: Job) -> None:
        super()._stop(job)
        self._units[job.unit].job = None
        self._units[job.unit].wear.switch(False)


def _shifts(capacities: Any, durations: Any) -> tuple[list[int], list[Any]]:
    if isinstance(capacities, str | dict) or not isinstance(capacities, Iterable) or not (counts := list(capacities)):
        raise InputError(f"capacities must be a list with the number of servers in each shift, not {capacities!r}")
    for count in counts:
        if not isinstance(count, Real) or not 0 <= float(count) < math.inf or count % 1:
            raise InputError(f"a capacity must be a whole number, and not negative, unlike {count}")
    lengths = list(durations) if isinstance(durations, Iterable) else [durations] * len(counts)
    if len(lengths) != len(counts):
        raise InputError(f"there are {len(counts)} capacities, and so there must be as many durations, or just one")
    for length in lengths:
        if not isinstance(length, Real) or not float(length) > 0:
            raise InputError(f"the duration of a shift must be a positive number, not {length!r}")
    return [int(count) for count in counts], [x if type(x) is int else float(x) for x in lengths]


def _lengths(name: str, given: Any) -> Distribution:
    """A number, one of our distributions, one of SciPy's, or a fit."""
    if isinstance(given, Real):
        if not math.isfinite(given):
            raise InputError(f"{name} must be finite, not {given}")
        given = empirical([given])
    found = distribution(getattr(given, "distribution", given))
    if isinstance(found.values[0], str) or found.values[0] < 0:
        raise InputError(f"{name} must never be negative, but it can be {found.values[0]}: use .truncated(0)")
    return found
