"""The weights that the look-ahead controllers start from, and the file that holds trained ones."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

import sim
from scenarios.elevator.controllers.lookahead.prices import CONDITIONS, TERMS, weight_table

FORMAT, VERSION, MAX_BYTES, LARGEST = "sojourn elevator weights", 1, 2**20, 1e6
SHIPPED = Path(__file__).with_name("best.json")

_PLAIN = {"overflow": 1.0, "travel": 0.1}
_EXPECTING = _PLAIN | {"hidden": 1.0, "coming": 1.0}
FIM = weight_table(_PLAIN | {"squared_wait": 1.0})
ESA = weight_table(_PLAIN | {"wait": 2.0, "busy": 0.5, "busy_squared": 0.1})
UNTRAINED = {
    "squared-wait": weight_table(_EXPECTING | {"squared_wait": 1.0}),
    "wait": weight_table(_EXPECTING | {"wait": 2.0}),
    "system-time": weight_table(_EXPECTING | {"wait": 2.0, "riding": 2.0}),
    "over-60": weight_table(_EXPECTING | {"squared_wait": 1.0, "long_wait": 5.0}),
}


def write_weights(path: str | os.PathLike[str], table: np.ndarray, **notes: Any) -> None:
    """A line for each term, so that the file can be read and compared."""
    head = json.dumps({"format": FORMAT, "version": VERSION, **notes}, indent=2)[: -len("\n}")]
    rows = ",\n".join(f'    "{term}": {json.dumps(row)}' for term, row in zip(TERMS, table.tolist(), strict=True))
    with sim.atomic_write(path) as file:
        file.write(f'{head},\n  "weights": {{\n{rows}\n  }}\n}}\n'.encode())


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
            table[list(TERMS).index(term)] = np.array(row, float).reshape(CONDITIONS)
        if not np.all(np.abs(table) < LARGEST):
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise sim.InputError(f"{path} is damaged, or is not a file of elevator weights") from None
    if is_newer:
        raise sim.InputError(
            f"{path} has format version {content['version']}, and this Sojourn reads up to {VERSION}: upgrade it"
        )
    return table
