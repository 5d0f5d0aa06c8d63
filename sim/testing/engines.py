"""Run a model on every engine and compare them."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from sim.errors import CheckFailed
from sim.model.environment import Model
from sim.running.episode import is_native
from sim.running.run import Runs, run

if TYPE_CHECKING:
    import pandas as pd


def check(model: Model, policy: Any = None, *, until: float, seed: int = 0, replications: int = 1) -> Runs:
    """Raise `CheckFailed` at the first event, decision or total that is not bit for bit the same on every engine."""

    def runs(engine: str) -> Runs:
        return run(model, copy.deepcopy(policy), until=until, seed=seed, replications=replications, engine=engine)

    reference = runs("simpy")
    for engine in ["native"] * is_native("auto") + ["compiled"]:
        other = runs(engine)
        for frame, row in (("events", "event"), ("decisions", "decision"), ("summary", "summary row")):
            expected = getattr(reference, frame)
            if not expected.equals(getattr(other, frame)):
                if not expected.equals(getattr(runs("simpy"), frame)):
                    raise CheckFailed(
                        "two runs on SimPy differ from each other: the model keeps something from one call to the "
                        "next, or depends on something outside it, such as the time"
                    )
                _report(expected, getattr(other, frame), row, engine)
    return reference


def _report(reference: pd.DataFrame, compiled: pd.DataFrame, row: str, engine: str) -> None:
    left, right = reference.astype(object).align(compiled.astype(object))
    differs = ((left != right) & (left.notna() | right.notna())).any(axis="columns")
    first = int(differs.to_numpy().argmax())
    shown = [
        frame.iloc[first : first + 1].dropna(axis="columns").to_dict("records")[0] if first < len(frame) else "nothing"
        for frame in (reference, compiled)
    ]
    raise CheckFailed(f"the engines differ at {row} {first}: SimPy has {shown[0]}, and {engine} has {shown[1]}")
