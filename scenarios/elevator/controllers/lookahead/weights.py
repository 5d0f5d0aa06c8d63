"""The prices by which the look-ahead controllers plan, and the file in which earlier releases saved them."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

import sim
from scenarios.elevator.controllers.lookahead.prices import CONDITIONS, TERMS, weight_table

WEIGHTS_FILE = "weights.json"
FORMAT, VERSION, MAX_BYTES, LARGEST = "sojourn elevator weights", 1, 2**20, 1e6
SAVED = 3  # of the parts of each weight

# The pull of the entrances outweighs the travel when most people are coming in, so idle cars then return there.
_PLAIN: dict[str, Any] = {"overflow": 1.0, "travel": 0.1, "entrance_pull": 0.2}
_EXPECTING = _PLAIN | {"hidden": 1.0, "coming": 1.0, "latitude": 1.0}
# A car's time has a price, since others will call, and so does leaving a landing far from any car.
_SPARING = {
    "wait": 1.4, "patience": -0.06, "after_turning": 0.1, "busy": 1.45, "busy_squared": 0.35, "stop": 0.14,
    "reserve": 0.25, "first": 0.5, "first_squared": 0.5, "second": 0.3, "next": -0.4, "next_but_one": -0.35,
}  # fmt: skip
_SQUARED = {"squared_wait": 1.0, "coming": 0.5, "entrance_cover": -1.0, "detour": 0.3}
FIM = weight_table(_PLAIN | {"squared_wait": 1.0})
ESA = weight_table(_PLAIN | {"wait": 2.0, "busy": 0.5, "busy_squared": 0.1})
UNTRAINED = {
    "squared-wait": weight_table(_EXPECTING | _SQUARED, _SPARING),
    "wait": weight_table(_EXPECTING | {"wait": 2.0}),
    "system-time": weight_table(_EXPECTING | {"wait": 2.0, "riding": 2.0}),
    "over-60": weight_table(_EXPECTING | {"squared_wait": 1.0, "long_wait": 5.0}),
}


def read_weights(path: str | os.PathLike[str]) -> np.ndarray:
    """A term that the file lacks has no weight."""
    with Path(path).open("rb") as file:
        text = file.read(MAX_BYTES)
    table = np.zeros((len(TERMS), CONDITIONS))
    try:
        content = json.loads(text)
        is_newer = content["version"] > VERSION
        if content["format"] != FORMAT:
            raise ValueError
        for term, row in () if is_newer else content["weights"].items():
            table[list(TERMS).index(term), :SAVED] = np.array(row, float).reshape(SAVED)
        if not np.all(np.abs(table) < LARGEST):
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise sim.InputError(f"{path} is damaged, or is not a file of elevator weights") from None
    if is_newer:
        raise sim.InputError(
            f"{path} has format version {content['version']}, and this Sojourn reads up to {VERSION}: upgrade it"
        )
    return table
