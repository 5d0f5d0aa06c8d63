"""The settings in a building's TOML file, as people type them."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sim import InputError

MAX_BYTES = 2**20
NOTES = ("name", "title", "description", "notes")  # for the reader alone
SYNONYMS = {
    "capacities": "capacity",
    "height": "heights",
    "floor_height": "heights",
    "floor_heights": "heights",
    "populations": "population",
    "entrance": "entrances",
    "entrance_floors": "entrances",
    "dwell": "dwell_time",
    "door_dwell": "dwell_time",
    "door_dwell_time": "dwell_time",
    "zones": "serves",
    "lifts": "cars",
    "elevators": "cars",
}


def read_settings(path: str | os.PathLike[str], known: Sequence[str]) -> dict[str, Any]:
    """Keys may be in any letter case, with spaces or hyphens for underscores, and under any headings."""
    settings: dict[str, Any] = {}
    for written, value in _entries(_parsed(path)):
        key = re.sub(r"[\s-]+", "_", written.strip().lower())
        key = SYNONYMS.get(key, key)
        if key in NOTES:
            continue
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
            raise InputError(f"{path}: there is no key '{written}'; {hint}")
        if key in settings:
            raise InputError(f"{path}: {key} is given twice")
        settings[key] = _unquoted(value)
    if not settings:
        raise InputError(f"{path} has no settings; a building file has lines such as floors = 12")
    return settings


def _parsed(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")
        text = "\n".join(content.decode("utf-8-sig").splitlines()).replace("\N{NO-BREAK SPACE}", " ")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    try:
        return tomllib.loads(text)
    except ValueError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1].strip()
        raise InputError(
            f"{path} is not TOML: {error}, in {line[:80]!r}. Write key = value, with a decimal point, no units, "
            "true and false in lower case, lists in [ ], and # before a comment"
        ) from None


def _entries(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _entries(value)
        else:
            yield key, value


def _unquoted(value: Any) -> Any:
    """A plain number or a truth value in quotes means what it says."""
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else {"true": True, "false": False}.get(text, value)
