"""Training state on disk, from which a run goes on to the same result as an unbroken one."""

import dataclasses
import inspect
import os
import re
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.running.episode import summary_columns
from sim.storage.archive import read_archive, write_archive
from sim.support.names import digest

VERSION = 1
SECONDS_BETWEEN_SAVES = 2.0


class Checkpoint:
    """Streams depend only on the seed and the episode, so the learners and the curve are all there is to keep."""

    def __init__(self, path: str | os.PathLike[str], settings: dict[str, Any], learners: list[Any]) -> None:
        for learner in learners:
            if not (hasattr(learner, "state_dict") and hasattr(learner, "load_state_dict")):
                raise InputError(f"{type(learner).__name__} needs state_dict and load_state_dict to be checkpointed")
        self.path, self.learners = path, learners
        self.settings = settings | {"learner": [describe(learner) for learner in learners]}
        self._due = 0.0

    def restore(self) -> list[dict[str, Any]]:
        """Load the learners, if the file exists, and return the rows of the curve so far."""
        if not os.path.exists(self.path):
            return []
        content = read_archive(self.path, "checkpoint", VERSION)
        for name, value in self.settings.items():
            if content["settings"].get(name) != value:
                raise InputError(
                    f"{self.path} is from a run with {name} {content['settings'].get(name)}, not {value}: "
                    "repeat those settings, or train into another place"
                )
        for learner, state in zip(self.learners, content["learners"], strict=True):
            learner.load_state_dict(state)
        columns = {name: column.tolist() for name, column in content["curve"].items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, rows: list[dict[str, Any]]) -> None:
        """Call this only between episodes. Saving is spaced out so that it takes at most 2% of the time."""
        started = time.monotonic()
        content = {
            "settings": self.settings,
            "learners": [learner.state_dict() for learner in self.learners],
            "curve": summary_columns(rows),
        }
        write_archive(self.path, "checkpoint", VERSION, content)
        finished = time.monotonic()
        self._due = finished + max(SECONDS_BETWEEN_SAVES, 50 * (finished - started))


def describe(thing: Any) -> str:
    """Its repr, less the addresses that change from one process to the next, and a digest of its parameters."""
    text, values = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing)), _parameters(thing, [])
    return f"{text} #{digest(repr(values)) % 10**8}" if values else text


def _parameters(thing: Any, seen: list[Any]) -> list[Any]:
    """The numbers that a repr hides: in closures, defaults, attributes, and the constants that the code names."""
    if isinstance(thing, int | float | str):
        return [thing]
    if isinstance(thing, np.ndarray):
        return [digest(str(thing.tolist()))]
    if any(thing is other for other in seen):
        return []
    parts: Iterable[Any] = ()
    if inspect.isfunction(thing):
        named = {name: thing.__globals__.get(name) for name in thing.__code__.co_names}
        own = [
            value
            for name, value in named.items()
            if name.isupper() or getattr(value, "__module__", 0) == thing.__module__
        ]
        closed = inspect.getclosurevars(thing).nonlocals.values()
        parts = [thing.__defaults__, thing.__kwdefaults__, *closed, *own]
    elif isinstance(thing, tuple | dict):
        parts = thing.values() if isinstance(thing, dict) else thing
    elif seen and isinstance(thing, list):
        parts = thing
    elif (seen or callable(thing)) and type(thing).__repr__ is object.__repr__:
        parts = getattr(thing, "__dict__", {}).values()
    elif seen and dataclasses.is_dataclass(thing):
        return [repr(thing)]
    seen.append(thing)
    return [value for part in parts for value in _parameters(part, seen)]
