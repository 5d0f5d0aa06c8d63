"""Checks of arguments that many functions share."""

from typing import Any

import numpy as np

from sim.errors import InputError


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return `value` if it is a whole number, at least `least`; or else raise an `InputError` that names it."""
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(value)
