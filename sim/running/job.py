"""A model under a policy, with all that its replications depend on."""

from __future__ import annotations

import copy
import functools
import inspect
import time
import traceback
import types
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from dis import opmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim.agents.binding import Bindings
from sim.errors import InputError, ModelError, SojournError, Unsupported
from sim.model.environment import Environment, Logging, Model
from sim.model.recorder import Log
from sim.model.streams import episode_key
from sim.running.episode import Record, check_settings, play, set_up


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


@dataclass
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
    _shared: Bindings | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.rate = own_discount_rate([self.policy]) if self.discount_rate is None else self.discount_rate
        check_settings(self.model, self.until, self.rate, self.engine)
        episode_key(self.seed, "run", 0)  # refuses a bad seed now, and not in each replication
        if self.log and self.log not in (True, "events"):
            raise InputError(f"log must be True, False or 'events', not {self.log!r}")

    def records(self, numbers: Sequence[int]) -> Iterator[Record]:
        """Play the replications here. The first uses the policy itself, so that its owner can look at it afterwards."""
        first = Bindings(self.policy)
        if not _may_remember(self.policy):
            self._shared = first
        elif len(numbers) > 1:
            self.policy = _copied(self.policy)
        for place, number in enumerate(numbers):
            yield self._replicate(number, self._bindings() if place else first)

    def batch(self, numbers: Sequence[int]) -> Batch:
        records, failures, started = [], [], time.perf_counter()
        for number in numbers:
            bindings = self._bindings()
            try:
                records.append(self._replicate(number, bindings))
            except (Exception, SystemExit) as error:
                if not self.keeps_going or isinstance(error, Unsupported):
                    raise
                failures.append(Failure(number, self.seed, f"{type(error).__name__}: {error}", traceback.format_exc()))
        return Batch(records, failures, time.perf_counter() - started)

    def lost(self, number: int) -> Batch:
        """For a replication that ends any process that plays it."""
        cause = "its process died, perhaps for want of memory"
        if not self.keeps_going:
            raise ModelError(f"replication {number} of seed {self.seed} failed: {cause}")
        return Batch([], [Failure(number, self.seed, cause, "")], 0.0)

    def _bindings(self) -> Bindings:
        """What a policy remembers must not carry over from one replication to the next."""
        if self._shared is None:
            reopened = {id(rule): _reopened(rule) for rule in Bindings(self.policy).members() if _encloses_memory(rule)}
            if reopened or _may_remember(self.policy):
                return Bindings(_copied(self.policy, reopened))
            self._shared = Bindings(self.policy)
        return self._shared

    def _spill(self, log: Log) -> Path:
        from sim.storage.log_files import write_part

        assert self.scratch is not None
        return write_part(self.scratch, log)

    def _replicate(self, number: int, bindings: Bindings) -> Record:
        env = Environment(
            seed=self.seed,
            replication=number,
            discount_rate=self.rate,
            log=self.log,
            bindings=bindings,
            spill=self._spill if self.scratch else None,
        )
        try:
            set_up(self.model, env)
            record = play(env, self.until, self.engine)
        except Exception as error:
            if number or not isinstance(error, SojournError):
                error.add_note(f"In replication {number} of seed {self.seed}")
            raise
        bindings.check_all_bound()
        return record


def _may_remember(policy: Any) -> bool:
    rules = [getattr(member, "rule", member) for member in Bindings(policy).members()]
    return not all(inspect.isfunction(rule) or hasattr(rule, "to_dict") for rule in rules)


def _encloses_memory(rule: Any) -> bool:
    """Such as a counter. A function that is compiled cannot be copied, or it would be compiled each time."""
    if not inspect.isfunction(rule) or not rule.__closure__ or getattr(rule, "compilable", False):
        return False
    changeable = (list, dict, set, deque, Iterator, np.random.Generator)
    return opmap["STORE_DEREF"] in rule.__code__.co_code[::2] or any(
        isinstance(cell.cell_contents, changeable) for cell in rule.__closure__
    )


def _reopened(rule: Any) -> Any:
    cells = tuple(types.CellType(_copied(cell.cell_contents)) for cell in rule.__closure__)
    twin = types.FunctionType(rule.__code__, rule.__globals__, None, rule.__defaults__, cells)
    twin.__kwdefaults__ = rule.__kwdefaults__
    return functools.update_wrapper(twin, rule)


def _copied(policy: Any, made: dict[int, Any] | None = None) -> Any:
    try:
        return policy if inspect.ismodule(policy) else copy.deepcopy(policy, made)
    except TypeError as error:
        raise InputError(
            f"each replication needs a copy of the policy, but {error}: keep that part in a global"
        ) from None


def own_discount_rate(policies: list[Any]) -> float:
    members = [member for policy in policies for member in Bindings(policy).members()]
    rates = {member.discount_rate for member in members if hasattr(member, "discount_rate")}
    if len(rates) > 1:
        raise InputError(f"the policies were trained with the discount rates {sorted(rates)}: pass discount_rate=")
    return rates.pop() if rates else 0.0
