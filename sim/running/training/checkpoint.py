"""Training state on disk, from which a run goes on to the same result as an unbroken one."""

import copy
import os
import re
import time
from collections.abc import Callable
from typing import Any, NoReturn

from sim.agents.binding import Bindings
from sim.agents.coaching import averages_in
from sim.errors import InputError
from sim.model.monitors import COLUMN_ENDINGS
from sim.running.episode import Record, is_same_summary, summary_columns
from sim.running.isolation.identity import Identity, LearnerIdentity
from sim.running.isolation.inputs import Input, first_changed
from sim.running.training.trials import Course
from sim.storage.archive import read_archive, write_archive
from sim.storage.description import without_addresses
from sim.storage.saving import may_overwrite

VERSION = 2
SECONDS_BETWEEN_SAVES = 2.0


class Checkpoint:
    """Streams depend only on the seed and the episode, so the learners and the curve are all there is to keep.

    `used` is to gather the files and variables that the episodes read.
    """

    def __init__(self, path: str | os.PathLike[str], course: Course, bindings: Bindings) -> None:
        self.path, self.learners, self.used = path, bindings.learners(), set[Input]()
        for learner in self.learners:
            if not (hasattr(learner, "state_dict") and hasattr(learner, "load_state_dict")):
                raise InputError(f"{type(learner).__name__} needs state_dict and load_state_dict to be checkpointed")
        identity = Identity(course.model, course.collectors, self.learners)
        self._fingerprints = {
            "model": identity.of(course.model),
            "fixed policy": identity.of([member for member in bindings.members() if not hasattr(member, "learn")]),
            "learner": [LearnerIdentity(course.collectors).of(learner) for learner in self.learners],
        }
        self._course, self._names, self._inputs = course, identity.names(), identity.inputs(path)
        self._bindings, self._due = bindings, 0.0

    def restore(self, replay_first: Callable[[], Record]) -> list[dict[str, Any]]:
        """Load the learners, if the file exists, and return the rows of the curve so far."""
        self._settings = self._describe()
        if not os.path.exists(self.path) or may_overwrite(os.path.dirname(self.path)):
            return []
        content = read_archive(self.path, "checkpoint", VERSION)
        for learner, described in zip(self.learners, content["settings"]["learner"], strict=False):
            if hasattr(learner, "_take_earlier_defaults"):
                learner._take_earlier_defaults(described)
        self._settings = self._describe()
        for name, value in self._settings.items():
            if _without_modules(before := content["settings"].get(name)) != _without_modules(value):
                self._refuse(f"with {name} {before}, not {value}")
        columns = {name: column.tolist() for name, column in content["curve"].items()}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        for place, average in enumerate(averages_in(self._bindings)):
            # A training from before there were averages goes on with the plain costs.
            plain = average.state_dict() | {"has_ended": True}
            average.load_state_dict(content["averages"][place] if "averages" in content else plain)
        if "fingerprints" in content:
            self._check(content)
        elif not self._repeats(rows[0], replay_first):
            self._refuse("whose first episode this model and learner do not repeat")
        for learner, state in zip(self.learners, content["learners"], strict=True):
            learner.load_state_dict(state)
        return rows

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, rows: list[dict[str, Any]]) -> None:
        """Call this only between episodes. Saving is spaced out so that it takes at most 2% of the time."""
        started = time.monotonic()
        content = {
            "settings": self._settings,
            "fingerprints": self._fingerprints,
            "names": self._names,
            "inputs": self._inputs.add(self.used),
            "learners": [learner.state_dict() for learner in self.learners],
            "averages": [average.state_dict() for average in averages_in(self._bindings)],
            "curve": summary_columns(rows),
        }
        write_archive(self.path, "checkpoint", VERSION, content)
        finished = time.monotonic()
        self._due = finished + max(SECONDS_BETWEEN_SAVES, 50 * (finished - started))

    def _describe(self) -> dict[str, Any]:
        """A learner's repr is complete only once it has met its agent."""
        course = self._course
        return {
            "discount_rate": float(course.discount_rate),
            "until": float(course.until),
            "episodes": course.episodes,
            "seed": int(course.seed),
            "model": without_addresses(repr(course.model)),
            "learner": [without_addresses(repr(learner)) for learner in self.learners],
        }

    def _check(self, content: dict[str, Any]) -> None:
        changed = [name for name, before in content["names"].items() if self._names.get(name, before) != before]
        for part, before in content["fingerprints"].items():
            if before != self._fingerprints[part]:
                self._refuse(f"whose {part} differed" + f" (in {', '.join(changed[:5])})" * bool(changed))
        if name := first_changed(content["inputs"]):
            self._refuse(f"from before the {name} changed")
        self._inputs.digests |= content["inputs"]

    def _repeats(self, first: dict[str, Any], replay_first: Callable[[], Record]) -> bool:
        """Version 1 has no fingerprints. What monitors report has changed since, so costs and tallies must do."""
        before = copy.deepcopy([learner.state_dict() for learner in self.learners])
        summary = replay_first().summary
        for learner, state in zip(self.learners, before, strict=True):
            learner.load_state_dict(state)
        return is_same_summary(summary, first, [name for name in first if not name.endswith(COLUMN_ENDINGS)])

    def _refuse(self, difference: str) -> NoReturn:
        raise InputError(f"{self.path} is from a run {difference}: repeat those settings, or train into another place")


def _without_modules(setting: Any) -> str:
    """Code may move between releases. Version 1 also ends a repr with a hash."""
    return re.sub(r"(?<=<)(\w+\.)+| #\d+(?=['\"]?(,|]|$))", "", str(setting))
