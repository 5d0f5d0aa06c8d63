"""Run a model on every engine and compare them."""

from __future__ import annotations

import contextlib
import copy
import io
import itertools
import re
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from sim.errors import CheckFailed, Unsupported
from sim.model.environment import Model
from sim.running.episode import is_native
from sim.running.run import Runs, run

if TYPE_CHECKING:
    import pandas as pd

_ROWS = {"events": "event", "decisions": "decision", "summary": "summary row"}
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]+")  # of an object, which no two runs share


class _Outcome(NamedTuple):
    runs: Any  # or None, after an error
    error: Exception | None
    printed: str


def check(model: Model, policy: Any = None, *, until: float, seed: int = 0, replications: int = 1) -> Runs:
    """Raise `CheckFailed` at the first event, decision, total, printed line or error that differs between engines.

    What the model prints is shown once, and an error that it raises on every engine is raised again.
    """

    def outcome_on(engine: str) -> _Outcome:
        given = copy.deepcopy(policy)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                runs = run(
                    model, given, until=until, seed=seed, replications=replications, engine=engine, progress=False
                )
            except Unsupported:
                raise
            except Exception as error:
                return _Outcome(None, error, printed.getvalue())
        return _Outcome(runs, None, printed.getvalue())

    reference = outcome_on("simpy")
    print(reference.printed, end="")
    for engine in ["native"] * is_native("auto") + ["compiled"]:
        try:
            other = outcome_on(engine)
        except Unsupported:
            if reference.error:  # the model's own mistake comes first
                break
            raise
        if difference := _difference(reference, other, engine):
            again = outcome_on("simpy")
            if not _difference(reference, again, "simpy"):
                raise CheckFailed(f"the engines differ {difference}") from other.error or reference.error
            # Something may be printed only the first time, such as a note that data is being loaded.
            if _difference(reference._replace(printed=again.printed), other, engine):
                raise CheckFailed(
                    "two runs on SimPy differ from each other: the model keeps something from one call to the "
                    "next, or depends on something outside it, such as the time"
                )
    if reference.error:
        raise reference.error
    return cast(Runs, reference.runs)


def _difference(reference: _Outcome, other: _Outcome, engine: str) -> str:
    def at(place: str, expected: object, found: object) -> str:
        return f"{place}: SimPy has {expected}, and {engine} has {found}"

    errors = [_ADDRESS.sub("0x", f"{type(e).__name__}: {e}") if e else "none" for e in (reference.error, other.error)]
    if errors[0] != errors[1]:
        return at("in the error that ends the run", *errors)
    for name, row in _ROWS.items() if reference.runs else ():
        expected, found = getattr(reference.runs, name), getattr(other.runs, name)
        if not expected.equals(found):
            first = _first_unequal(expected, found)
            return at(f"at {row} {first}", _row(expected, first), _row(found, first))
    lines = [map(repr, _ADDRESS.sub("0x", one.printed).splitlines(keepends=True)) for one in (reference, other)]
    for number, pair in enumerate(itertools.zip_longest(*lines, fillvalue="nothing"), 1):
        if pair[0] != pair[1]:
            return at(f"at printed line {number}", *pair)
    return ""


def _first_unequal(expected: pd.DataFrame, found: pd.DataFrame) -> int:
    left, right = expected.astype(object).align(found.astype(object))
    return int(((left != right) & (left.notna() | right.notna())).any(axis="columns").to_numpy().argmax())


def _row(frame: pd.DataFrame, place: int) -> object:
    return (
        frame.iloc[place : place + 1].dropna(axis="columns").to_dict("records")[0] if place < len(frame) else "nothing"
    )
