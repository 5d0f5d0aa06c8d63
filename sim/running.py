"""Run replications of a model under a fixed policy."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from sim.arguments import check_count
from sim.environment import Environment, Logging
from sim.episode import Record, check_settings, play, set_up, summary_columns
from sim.errors import InputError
from sim.protocols import Model
from sim.seats import Crew

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Runs:
    """The replications of one `sim.run`. Each frame is built when it is first asked for."""

    def __init__(self, records: list[Record]) -> None:
        self._records = records

    @functools.cached_property
    def events(self) -> pd.DataFrame:
        """A row for each emitted event: replication, time, event, entity, value, then any extra fields."""
        from sim.frames import events_frame

        return events_frame(self._logs("events"))

    @functools.cached_property
    def decisions(self) -> pd.DataFrame:
        """A row for each decision: replication, time, agent, action, cost, discount, then state_0, state_1 ...

        `cost` and `discount` cover the time since the same agent's previous decision.
        """
        from sim.frames import decisions_frame

        return decisions_frame(self._logs("decisions"))

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each replication: cost, discounted_cost, time, finished, further accounts, and tallies."""
        import pandas as pd

        return pd.DataFrame(self.columns)

    @functools.cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """The summary as arrays, for callers that would rather not wait for pandas to load."""
        return summary_columns(self.rows)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The summary as plain dicts."""
        return [record.summary for record in self._records]

    def _logs(self, kind: str) -> list[Any]:
        logs = [getattr(record, kind) for record in self._records]
        if logs[0] is None:
            raise InputError(f"{kind} were not recorded: pass log=True")
        return logs

    def __repr__(self) -> str:
        mean = sum(row["cost"] for row in self.rows) / len(self.rows)
        return f"<Runs: {len(self.rows)} replications, mean cost {mean:.6g}>"


def run(
    model: Model,
    policy: Any = None,
    *,
    until: float,
    replications: int = 1,
    seed: int = 0,
    engine: str = "simpy",
    workers: int = 1,
    discount_rate: float | None = None,
    log: Logging = True,
    progress: Callable[[int], object] | None = None,
) -> Runs:
    """Simulate `model` up to time `until`, which may be infinite if the model ends by itself.

    `policy` is a policy, a function of the state, or a dict of those by agent name. Replication i depends only on
    `seed` and i, so two policies meet the same randomness and `workers` changes no result. `log` may be True, False or
    "events", which leaves out the decisions. `progress` is called with the number of replications done.
    """
    rate = _own_discount_rate(policy) if discount_rate is None else discount_rate
    check_settings(model, until, rate, engine)
    replications, workers = check_count("replications", replications), check_count("workers", workers)
    replicate = functools.partial(_replicate, model, policy, until, seed, engine, rate, log)
    records: list[Record] = []
    if workers == 1:
        results = replicate(range(replications))
    else:
        from sim.workers import spread

        results = spread(replicate, replications, workers)
    for record in results:
        records.append(record)
        if progress:
            progress(len(records))
    return Runs(records)


def _replicate(
    model: Model, policy: Any, until: float, seed: int, engine: str, rate: float, log: Logging, numbers: range
) -> Iterable[Record]:
    crew, untouched = Crew(policy), _untouched_copy(policy) if numbers.stop > 1 else None
    for number in numbers:
        if untouched is not None and number > 0:
            crew = Crew(copy.deepcopy(untouched))
        env = Environment(seed=seed, replication=number, discount_rate=rate, log=log, crew=crew)
        set_up(model, env)
        yield play(env, until, engine)
        crew.check_all_seated()


def _untouched_copy(policy: Any) -> Any:
    """A policy object may have a memory, which must not carry over from one replication to the next."""
    rules = [getattr(member, "rule", member) for member in Crew(policy).members()]
    if all(inspect.isfunction(rule) or hasattr(rule, "to_dict") for rule in rules):
        return None
    try:
        return copy.deepcopy(policy)
    except TypeError as error:
        raise InputError(f"each replication needs a copy of the policy, but {error}: wrap it in a function") from None


def _own_discount_rate(policy: Any) -> float:
    rates = {member.discount_rate for member in Crew(policy).members() if hasattr(member, "discount_rate")}
    if len(rates) > 1:
        raise InputError(f"the policies were trained with the discount rates {sorted(rates)}: pass discount_rate=")
    return rates.pop() if rates else 0.0
