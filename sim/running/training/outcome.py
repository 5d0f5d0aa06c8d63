"""What `sim.train` returns."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from sim.running.episode import summary_columns
from sim.running.run import Runs
from sim.storage.folders import Folder

if TYPE_CHECKING:
    import pandas as pd


class Trained:
    """The outcome of `sim.train`. `method` names what found the `policy`, and `runs` has any logs of the episodes."""

    folder: Folder | None = None
    """Where `out` saved it."""

    def __init__(self, policy: Any, method: str, rows: list[dict[str, Any]], runs: Runs | None = None) -> None:
        self.policy, self.method, self.episodes, self.runs = policy, method, len(rows), runs
        self._rows, self._results = rows, list[dict[str, Any]]()

    @functools.cached_property
    def curve(self) -> pd.DataFrame:
        """A row for each episode, with the columns of a run's summary. The costs include those of exploring."""
        import pandas as pd

        return pd.DataFrame(summary_columns(self._rows)).rename(columns={"replication": "episode"})

    @functools.cached_property
    def race(self) -> pd.DataFrame:
        """A row for each policy that was judged: its mean `cost`, and its `lag` behind the best in standard errors."""
        import pandas as pd

        return pd.DataFrame(self._results)

    def __repr__(self) -> str:
        return f"<Trained for {self.episodes} episodes, by {self.method}: {self.policy!r}>"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `sim.train`. `trained` has the policy so far."""

    def __init__(self, trained: Trained) -> None:
        super().__init__(f"stopped after {trained.episodes} episodes; this exception's .trained has the policy so far")
        self.trained = trained
