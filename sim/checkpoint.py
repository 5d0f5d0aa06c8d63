"""Training state on disk, from which a run goes on to the same result as an unbroken one."""

import os
import re
import time
from typing import Any

from sim.archive import read_archive, write_archive
from sim.episode import summary_columns
from sim.errors import InputError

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
    """Its repr, less the addresses that change from one process to the next."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))
