"""The choice of a colony, checked, with its defaults filled in."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import learners
import sim
from scenarios import walking

SCOUTS = "scouts"
MAX_ANTS = 10_000  # each is a process, and all are made before the clock is next read
AGENT_PATIENCE = 50


@dataclass(frozen=True)
class Options:
    name: str
    ants: int = 10
    patience: int = 4
    greed: float = 0.9  # of scouts
    learner: Any = None
    sees: str | None = None  # what an agent shows the learner; with None, a kernel walks for it

    def __post_init__(self) -> None:
        sim.check_count("patience", self.patience)
        if sim.check_count("ants", self.ants) > MAX_ANTS:
            raise sim.InputError(f"ants must be at most {MAX_ANTS:,}, not {self.ants:,}")
        if not (isinstance(self.greed, Real) and 0 <= self.greed <= 1):
            raise sim.InputError(f"greed must be between 0 and 1, not {self.greed!r}")

    def settings(self) -> dict[str, Any]:
        own = {} if self.learner else {"greed": self.greed}
        own = self.learner.settings() if isinstance(self.learner, learners.Colony) else own
        return {"name": self.name, "ants": self.ants, "patience": self.patience, **own}


def options_for(colony: Any, settings: dict[str, Any]) -> Options:
    """A setting that is None has its default. One that the colony has no use for is refused."""
    given = {setting: value for setting, value in settings.items() if value is not None}
    colony = colony.lower() if isinstance(colony, str) else colony
    if colony in (SCOUTS, "focused"):
        for setting in sorted(given.keys() & {"alpha", "evaporation"}):
            warnings.warn(f"scouts lay no trails, so {setting} changes nothing", FutureWarning, stacklevel=4)
            del given[setting]
        return Options(SCOUTS, **_only(SCOUTS, given, ("ants", "greed", "patience")))
    if isinstance(colony, str) and colony not in walking.COLONIES:
        raise sim.InputError(f"the colony must be one of {', '.join([SCOUTS, *walking.COLONIES])}, not {colony!r}")
    sees = given.pop("sees", None)
    learner = walking.learner_for(colony, given)
    name, sees = walking.name_of_learner(learner), walking.sight_of(learner, sees)
    if isinstance(learner, learners.Colony):
        return Options(name, learner.ants, learner.patience, learner=learner, sees=sees)
    usual = {"ants": walking.AGENT_ANTS, "patience": AGENT_PATIENCE}
    return Options(name, **usual | _only(name, given, tuple(usual)), learner=learner, sees=sees)


def _only(name: str, given: dict[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    for setting in given.keys() - known:
        raise sim.InputError(f"the colony {name} has no setting {setting!r}, only {', '.join(known)}")
    return given
