"""Figures and names, as a page words them."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

import sim
from analysis.plots.drawing import MISSING, label_of, number_text
from sim.support.text_tables import cell

REAL = 0.05  # the p-value under which a difference is called real


def text_of(value: Any) -> str:
    """A value in a table or a sentence. Nothing shows as "inf" or "nan"."""
    if isinstance(value, sim.Interval):
        return str(value) if 0 < value.half_width < math.inf and math.isfinite(value.mean) else text_of(value.mean)
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return MISSING
    return number_text(float(value)) if isinstance(value, numbers.Real) and math.isinf(value) else cell(value)


def amount(value: Any, unit: str = "") -> str:
    return f"{text_of(value)} {unit}".strip()


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Sequence[Any], most: int = 8) -> str:
    shown = [*map(str, names[:most]), *[f"{len(names) - most:,} more"] * (len(names) > most)]
    mark = "; " if any(", " in name and not name.endswith(")") for name in shown) else ", "
    return " and ".join(filter(None, [mark.join(shown[:-1]), *shown[-1:]]))


def combination_name(labels: Mapping[Any, Any]) -> str:
    """Such as "take all (staff = 5)"."""
    parameters = label_of({name: value for name, value in labels.items() if name != "policy"})
    return f"{labels['policy']} ({parameters})" if "policy" in labels and parameters else label_of(labels)


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else MISSING if pd.isna(p_value) else f"{p_value:.3f}"


def p_clause(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_text(p_value)}"


def spoken(column: str) -> str:
    return column.replace("_", " ")


def unit_of(column: str, units: Mapping[str, str]) -> str:
    """A watched resource's waits are times."""
    is_wait = column.removesuffix("_granted").removesuffix("_abandoned").removesuffix("_waiting").endswith("_wait")
    return units.get(column) or (units.get("time", "time units") if is_wait or column == "time" else "")


def heading(column: str, units: Mapping[str, str]) -> str:
    unit = unit_of(column, units)
    return column + f" ({unit})" * (unit not in ("", "time units"))
