"""When an experiment has run for long enough."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.arguments import check_count
from sim.errors import InputError
from sim.intervals import Interval, check_level, mean_interval

LEAST_GROWTH, MOST_GROWTH = 1.2, 4.0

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

    def excess(self, cells: Sequence[Rows], group_size: int) -> float:
        """The largest ratio of a half-width to the one wanted. Cells come in groups that share their parameters."""
        names = {name: None for rows in cells for row in rows.values() for name in row}
        if self.column not in names:
            raise InputError(f"the summary has no column '{self.column}', only {', '.join(names)}")
        samples = [{number: float(row.get(self.column, 0.0)) for number, row in rows.items()} for rows in cells]
        if self.differences:
            pairs = [
                (own, samples[place - place % group_size]) for place, own in enumerate(samples) if place % group_size
            ]
            samples = [{number: own[number] - first[number] for number in own.keys() & first} for own, first in pairs]
        ordered = [np.array([sample[number] for number in sorted(sample)]) for sample in samples if sample]
        return max((self._excess(mean_interval(x[~np.isnan(x)], level=self.level)) for x in ordered), default=0.0)

    def next_count(self, count: int, excess: float) -> int:
        """It depends on the results alone, so that neither the workers nor a restart change it."""
        return min(math.ceil(count * min(max(1.05 * excess**2, LEAST_GROWTH), MOST_GROWTH)), self.limit)

    def _excess(self, interval: Interval) -> float:
        wanted = max(self.half_width or 0.0, (self.relative or 0.0) * abs(interval.mean))
        if interval.half_width == 0:
            return 0.0
        return interval.half_width / wanted if wanted > 0 and interval.half_width > 0 else math.inf
