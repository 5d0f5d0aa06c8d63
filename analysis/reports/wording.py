"""Figures and names, as a page words them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import sim
from analysis.plots.drawing import MISSING, label_of, short_names, value_text
from sim.support.text_tables import cell

LONGEST_NAME = 48
ROUNDING = 1e-10  # an interval narrower than this share of its mean is only the error of arithmetic
REAL = 0.05  # the p-value under which a difference is called real


def text_of(value: Any) -> str:
    """A value in a table or a sentence. Nothing shows as "inf" or "nan"."""
    if isinstance(value, sim.Interval):
        return str(value) if ROUNDING * abs(value.mean) < value.half_width < math.inf else text_of(value.mean)
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return MISSING
    return value_text(cell(value))


def amount(value: Any, unit: str = "") -> str:
    return f"{text_of(value)} {unit}".strip()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def listing(names: Sequence[Any], most: int = 8) -> str:
    shown = [*map(str, names[:most]), *[f"{len(names) - most:,} more"] * (len(names) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Sequence[str]) -> list[str]:
    return [f"“{name}”" for name in names]


def combination_name(labels: Mapping[Any, Any]) -> str:
    """Such as "take all (staff = 5)"."""
    chief = next((name for name in ("policy", "controller") if isinstance(labels.get(name), str)), None)
    parameters = label_of({name: value for name, value in labels.items() if name != chief})
    return f"{labels[chief]} ({parameters})" if chief and parameters else label_of(labels)


def combination_names(frame: pd.DataFrame, factors: list[str], summary: pd.DataFrame) -> np.ndarray:
    """For each row. A long value keeps what tells it from the others in the `summary`."""
    if not factors:
        return np.full(len(frame), "", object)
    short = {}
    for name in factors:
        texts = [value for value in summary[name].unique() if isinstance(value, str)]
        short[name] = dict(zip(texts, short_names(texts, LONGEST_NAME, 1), strict=True))
    rows = frame[factors].drop_duplicates().itertuples(index=False, name=None)
    names = [
        combination_name({name: short[name].get(x, x) for name, x in zip(factors, row, strict=True)}) for row in rows
    ]
    return np.array(names, object)[frame.groupby(factors, observed=True, sort=False, dropna=False).ngroup()]


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else MISSING if pd.isna(p_value) else f"{p_value:.3f}"


def p_clause(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_text(p_value)}"


def spoken(column: str) -> str:
    return column.replace("_", " ")


def unit_of(column: str, units: Mapping[str, str]) -> str:
    """A watched resource's waits are times."""
    is_wait = re.search(
        r"(?<!_mean)(?<!_max)_overtime$|_(wait(_granted|_abandoned|_waiting|_p[\d.]+)?|staffed_time)$", column
    )
    return units.get(column) or (units.get("time", "time units") if is_wait or column == "time" else "")


def heading(column: str, units: Mapping[str, str]) -> str:
    unit = unit_of(column, units)
    return spoken(column) + f" ({unit})" * (unit not in ("", "time units"))
