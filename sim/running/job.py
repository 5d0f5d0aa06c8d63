"""A model under a policy, with all that its replications depend on."""

from __future__ import annotations

import time
import traceback
import weakref
from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sim.agents.binding import Bindings
from sim.errors import InputError, ModelError, SojournError, Unsupported
from sim.model.environment import Logging, Model
from sim.model.recorder import Log
from sim.model.streams import episode_key
from sim.running.episode import Record, check_settings
from sim.running.isolation.episodes import Isolation, collectors_of
from sim.running.isolation.inputs import Input
from sim.storage.description import plain


class Failure(NamedTuple):
    """A replication that raised."""

    replication: int
    seed: int
    error: str
    traceback: str


class Batch(NamedTuple):
    """Some replications of a job, which a worker has done in one go."""

    records: list[Record]
    failures: list[Failure]
    seconds: float
    inputs: Collection[Input] = ()


@dataclass(eq=False)
class Job:
    """`scratch` is a folder for long logs. A job that `keeps_going` sets aside the replications that raise."""

    model: Model
    policy: Any
    until: float
    seed: int
    engine: str
    discount_rate: float | None
    log: Logging
    scratch: Path | None = None
    keeps_going: bool = False
    is_saved: bool = False  # to go on from, so what the model reads is noted
    collectors: frozenset[str] | None = None  # by default, those of this model and policy
    warm_up: float = 0.0

    def __post_init__(self) -> None:
        self.rate = own_discount_rate([self.policy]) if self.discount_rate is None else self.discount_rate
        check_settings(self.model, self.until, self.rate, self.engine)
        episode_key(self.seed, "run", 0)  # refuses a bad seed now, and not in each replication
        if self.log and self.log not in (True, "events"):
            raise InputError(f"log must be True, False or 'events', not {self.log!r}")

    def settings(self) -> dict[str, Any]:
        """Those that its results depend on, for a folder's description."""
        usual = {"until": plain(float(self.until)), "seed": int(self.seed), "discount_rate": float(self.rate)}
        return usual | ({"warm_up": self.warm_up} if self.warm_up else {})

    def records(self, numbers: Sequence[int]) -> Generator[Record]:
        """Play the replications here. A single one leaves the model's objects as they end, for the caller to see."""
        bindings = Bindings(self.policy)
        collectors = self._collectors() if len(numbers) > 1 else None
        with Isolation(self.model, bindings.members(), collectors, self.engine) as isolation:
            for number in numbers:
                yield self._replicate(number, bindings, isolation)

    def batch(self, numbers: Sequence[int]) -> Batch:
        records, failures, started = [], [], time.perf_counter()
        bindings = Bindings(self.policy)
        if (isolation := _latest.get(self)) is None:
            _latest.clear()
            inputs = set[Input]() if self.is_saved else None
            isolation = Isolation(self.model, bindings.members(), self._collectors(), self.engine, inputs=inputs)
            _latest[self], started = isolation, time.perf_counter()
        with isolation:
            for number in numbers:
                try:
                    records.append(self._replicate(number, bindings, isolation))
                except (Exception, SystemExit) as error:
                    if not self.keeps_going or isinstance(error, Unsupported):
                        raise
                    cause = f"{type(error).__name__}: {error}"
                    failures.append(Failure(number, self.seed, cause, traceback.format_exc()))
        return Batch(records, failures, time.perf_counter() - started, set(isolation.inputs or ()))

    def lost(self, number: int) -> Batch:
        """For a replication that ends any process that plays it."""
        cause = "its process died, perhaps for want of memory"
        if not self.keeps_going:
            raise ModelError(f"replication {number} of seed {self.seed} failed: {cause}")
        return Batch([], [Failure(number, self.seed, cause, "")], 0.0)

    def _collectors(self) -> frozenset[str]:
        if self.collectors is None:
            self.collectors = collectors_of(self.model, Bindings(self.policy).members())
        return self.collectors

    def _spill(self, log: Log) -> Path:
        from sim.storage.log_files import write_part

        assert self.scratch is not None
        return write_part(self.scratch, log)

    def _replicate(self, number: int, bindings: Bindings, isolation: Isolation) -> Record:
        env = isolation.environment(
            seed=self.seed,
            replication=number,
            discount_rate=self.rate,
            log=self.log,
            bindings=bindings,
            spill=self._spill if self.scratch else None,
            warm_up=self.warm_up,
        )
        try:
            record = isolation.play(env, self.until, env._begin_warm_up)
        except Exception as error:
            if number or not isinstance(error, SojournError):
                error.add_note(f"In replication {number} of seed {self.seed}")
            raise
        bindings.check_all_bound()
        return record


# Looking over a model's data can take much longer than a batch, so the job in hand keeps what it has found.
_latest = weakref.WeakKeyDictionary[Job, Isolation]()


def own_discount_rate(policies: list[Any]) -> float:
    members = [member for policy in policies for member in Bindings(policy).members()]
    rates = {member.discount_rate for member in members if hasattr(member, "discount_rate")}
    if len(rates) > 1:
        raise InputError(f"the policies were trained with the discount rates {sorted(rates)}: pass discount_rate=")
    return rates.pop() if rates else 0.0
