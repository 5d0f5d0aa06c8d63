"""When an experiment has run for long enough."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.running.episode import value_in
from sim.support.arguments import check_count
from sim.support.intervals import Interval, check_level, mean_interval

LEAST_GROWTH, MOST_GROWTH = 1.2, 4.0
# Stopping as soon as an interval looks narrow favours samples whose spread is too small by chance. On exponential
# costs, 95% intervals then cover 87% to 91% of the time; aiming this many replications further makes it 93.5%.
MARGIN = 100

Rows = Mapping[int, Mapping[str, Any]]  # the summaries of a cell, by replication


@dataclass(frozen=True)
class Precision:
    """Go on until every interval for `column` is within `half_width`, or within the share `relative` of its mean.

    With `differences`, the intervals are those of each policy less the first, at the same parameters; or, with no
    policies, of each point of the grid less the first. `limit` is the most replications of each.
    """

    column: str = "cost"
    half_width: float | None = None
    relative: float | None = None
    differences: bool = False
    level: float = 0.95
    limit: int = 10_000

    def __post_init__(self) -> None:
        given = [width for width in (self.half_width, self.relative) if width is not None]
        if not given or not all(width > 0 for width in given):
            raise InputError("a precision needs a positive half_width, or a positive relative width")
        check_level(self.level)
        check_count("limit", self.limit, 2)

    def excesses(self, cells: Sequence[Rows], group_size: int) -> np.ndarray:
        """The ratio of each half-width to the one wanted, or NaN where there are no values at all.

        Cells come in groups that share their parameters.
        """
        names = {name: None for rows in cells for row in rows.values() for name in row}
        if self.column not in names:
            raise InputError(
                f"the summary has no column '{self.column}', only {', '.join(names)}; "
                "a rare tally can be declared in the set-up, with env.tally(name, 0)"
            )
        samples = [{number: float(value_in(row, self.column)) for number, row in rows.items()} for rows in cells]
        if self.differences:
            pairs = [(own, samples[at - at % group_size]) for at, own in enumerate(samples) if at % group_size]
            samples = [
                {number: own[number] - first[number] for number in own if number in first} for own, first in pairs
            ]
        known = [[value for value in sample.values() if not math.isnan(value)] for sample in samples]
        return np.array([self._excess(mean_interval(values, level=self.level)) for values in known])

    def next_count(self, count: int, excesses: np.ndarray) -> int:
        """`count` itself, if that is enough. It depends on the results alone, and not on workers or restarts."""
        growth = np.nanmax(excesses, initial=0) ** 2 * (1 + MARGIN / count)
        if growth <= 1 or count >= self.limit:
            return count
        return min(math.ceil(count * min(max(1.05 * growth, LEAST_GROWTH), MOST_GROWTH)), self.limit)

    def _excess(self, interval: Interval) -> float:
        if not math.isfinite(interval.mean):
            return math.nan
        if interval.half_width == 0:
            return 0.0
        wanted = max(self.half_width or 0.0, (self.relative or 0.0) * abs(interval.mean))
        return interval.half_width / wanted if wanted > 0 and interval.half_width > 0 else math.inf
