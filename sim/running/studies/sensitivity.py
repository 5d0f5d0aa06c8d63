"""Which inputs matter: each by itself about a base, or all at once by their shares of the variance."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sim.errors import InputError, ModelError
from sim.model.streams import episode_key
from sim.running.episode import value_in
from sim.running.studies.designs import Design, Designs
from sim.running.studies.trials import Budget, Trials, text_of
from sim.running.warm_up import WarmUp
from sim.running.workers.pools import Workers
from sim.storage.description import plain
from sim.storage.folders import Folder, read_folder
from sim.support.arguments import check_count
from sim.support.intervals import Interval, mean_interval
from sim.support.progress import Progress, reporting
from sim.support.text_tables import Shown, cell

if TYPE_CHECKING:
    import pandas as pd

KIND, FRAMES = "sensitivity", ("table", "summary")
ONE_AT_A_TIME, SOBOL = "one at a time", "sobol"
RESAMPLES = 200

Table = tuple[list[dict[str, Any]], dict[str, Any]]  # its rows, and facts about the whole


class Sensitivity(Shown):
    """`table` has a row for each `input`, from the one that matters most, and `summary` one for each replication.

    One at a time, `at_low` and `at_high` are the means of `measure` at an input's `low` and `high`, with the
    half-widths of their paired differences from `mean`, the result at the base. `swing` is the range of those three.
    By Sobol's method, `first_order` is the share of the variance that an input explains alone, and `total` adds its
    interactions.
    """

    def __init__(self, facts: dict[str, Any], table: pd.DataFrame, summary: pd.DataFrame) -> None:
        self.facts, self.table, self.summary = facts, table, summary
        self.method: str = facts["method"]
        self.measure: str = facts["measure"]
        self.mean = Interval(*map(float, facts["mean"]))
        self.folder: Folder | None = None

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> Sensitivity:
        """Open what `out=` saved."""
        saved = read_folder(folder, KIND)
        result = cls(saved.description, *map(saved.frame, FRAMES))
        result.folder = saved
        return result

    def verdict(self) -> str:
        """Which input matters most, and what the figures rest on."""
        first, facts = self.table.iloc[0], self.facts
        if self.method == SOBOL:
            said = [f"Over the ranges, {self.measure} has a mean of {self.mean}."]
            said += [f"{first['input']} has a part in {first['total']:.0%} of its variance."] * bool(first["total"])
            if facts["noise"] > 0.1:
                said += [f"Noise is {facts['noise']:.0%} of what was seen, and blurs the indices: add replications."]
        else:
            said = [f"At {text_of(facts['base'])}, {self.measure} is {self.mean}."]
            said += [f"{first['input']} moves it most, by {cell(first['swing'])}."] * bool(first["swing"])
        said += ["No input changes it."] * (not first["total" if self.method == SOBOL else "swing"])
        return " ".join([*said, f"It took {len(self.summary):,} replications."])

    def _shown(self) -> tuple[str, list[list[str]]]:
        names = ["first_order", "total"] if self.method == SOBOL else ["low", "high", "at_low", "at_high", "swing"]
        rows = [
            [
                row["input"],
                *(
                    cell(Interval(row[x], row[f"{x}_half_width"]) if f"{x}_half_width" in row else row[x])
                    for x in names
                ),
            ]
            for row in self.table.to_dict("records")
        ]
        return self.verdict(), [["", *names], *rows]


def sensitivity(
    model: Callable[..., object],
    policy: Any = None,
    *,
    over: Mapping[str, Any],
    measure: str = "cost",
    method: Literal["one at a time", "sobol"] = "one at a time",
    base: Mapping[str, Any] | None = None,
    until: float,
    warm_up: WarmUp = 0.0,
    replications: int | None = None,
    samples: int = 128,
    seed: int = 0,
    engine: str = "auto",
    workers: Workers = 1,
    discount_rate: float | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
) -> Sensitivity:
    """Find how much the summary's column `measure` depends on each keyword in `over`, which is as for `sim.optimise`.

    One at a time, each goes to both its ends, with 30 `replications`, while the others stay at `base`: by default their
    own defaults, or else their middles. Sobol's method takes all as uniform and independent, and runs `samples` × (2 +
    the number of inputs) designs, with 2 `replications` each. The other arguments are those of `sim.experiment`.
    """
    import pandas as pd

    if method not in (ONE_AT_A_TIME, SOBOL):
        raise InputError(f"method must be '{ONE_AT_A_TIME}' or '{SOBOL}', not {method!r}")
    if method == SOBOL and base:
        raise InputError("Sobol's method varies every input at once, and so has no base")
    count = (2 if method == SOBOL else 30) if replications is None else check_count("replications", replications)
    designs, rng = Designs(model, policy, over), np.random.default_rng(episode_key(seed, KIND, 0))
    plan = _Sobol(designs, count, samples, rng) if method == SOBOL else _OneAtATime(designs, count, base or {})
    settings = {"until": until, "seed": seed, "engine": engine, "discount_rate": discount_rate}
    resumed = None if overwrite else out
    with Trials(designs, list(plan.wanted), workers, Budget(), warm_up, resumed, **settings) as trials:
        if out is not None:
            trials.keep_in(out, KIND, FRAMES, overwrite)
        report = trials.enter_context(reporting(progress, "replications", sum(map(len, plan.wanted.values()))))
        trials.report = lambda: report(trials.budget.used)
        trials.run(dict(list(plan.wanted.items())[:8]))  # a misspelt column should not cost the whole study
        trials.check_columns([measure])
        trials.run(plan.wanted)
        if trials.failed:
            raise ModelError(f"every design is needed, but {trials.first_failure()}")

        def values(design: Design, numbers: Sequence[int]) -> np.ndarray:
            found = np.array([value_in(trials.rows[design][number], measure) for number in numbers], float)
            if not np.isfinite(found).all():
                raise ModelError(f"'{measure}' is not always a finite number at {text_of(designs.labels(design))}")
            return found

        rows, facts = plan.table(values)
        facts |= {"method": method, "measure": measure, "factors": designs.names, "replications": count}
        facts["mean"] = [plain(x) for x in facts["mean"]]
        result = Sensitivity(facts, pd.DataFrame(rows), trials.summary())
        if out is not None:
            result.folder = trials.save(out, KIND, facts, table=result.table, summary=result.summary)
    return result


class _OneAtATime:
    def __init__(self, designs: Designs, count: int, base: Mapping[str, Any]) -> None:
        self.designs, self.numbers, self.base = designs, range(count), designs.base(base)
        # Choices with no order have no ends, so all are tried.
        self.varied = [
            [
                (*self.base[:place], float(value), *self.base[place + 1 :])
                for value in ((axis.low, axis.high) if axis.is_ordered else range(int(axis.high) + 1))
            ]
            for place, axis in enumerate(designs.axes)
        ]
        self.wanted = dict.fromkeys([self.base, *(design for own in self.varied for design in own)], self.numbers)

    def table(self, values: Callable[[Design, Sequence[int]], np.ndarray]) -> Table:
        found = {design: values(design, self.numbers) for design in self.wanted}
        rows = []
        for axis, own in zip(self.designs.axes, self.varied, strict=True):
            ranked = own if axis.is_ordered else sorted(own, key=lambda design: found[design].mean())
            row: dict[str, Any] = {"input": axis.name}
            for end, design in (("low", ranked[0]), ("high", ranked[-1])):
                row |= {end: cell(self.designs.labels(design)[axis.name]), f"at_{end}": found[design].mean()}
                row[f"at_{end}_half_width"] = _difference(found[design], found[self.base]).half_width
            # About an optimum both ends are worse, and may be level with each other.
            least, *_, most = sorted((found[design] for design in [*own, self.base]), key=np.mean)
            swing = _difference(most, least)
            rows.append(row | {"swing": swing.mean, "swing_half_width": swing.half_width})
        facts = {"base": self.designs.labels(self.base), "mean": mean_interval(found[self.base])}
        return sorted(rows, key=lambda row: -row["swing"]), facts


def _difference(values: np.ndarray, others: np.ndarray) -> Interval:
    """Noise that cancels leaves rounding errors, which are no spread."""
    mean, half_width = mean_interval(values - others)
    return Interval(mean, half_width * (half_width > 1e-12 * np.abs(values).max()))


class _Sobol:
    """Saltelli's two matrices A and B, and for each input, A with that column from B.

    Each row has replications of its own, which all the matrices share. So noise drops out of their differences, and
    the intervals allow for what is left.
    """

    def __init__(self, designs: Designs, count: int, samples: int, rng: np.random.Generator) -> None:
        from scipy.stats import qmc

        if check_count("samples", samples, 8) & (samples - 1):
            raise InputError(f"samples must be a power of 2, such as {2 ** math.ceil(math.log2(samples))}")
        self.names, self.count, self.rng, size = designs.names, count, rng, len(designs.axes)
        a, b = map(designs.at, np.hsplit(qmc.Sobol(2 * size, rng=rng).random(samples), 2))
        matrices = [a, b, *(np.where(np.arange(size) == place, b, a) for place in range(size))]
        self.matrices = [list(map(tuple, matrix.tolist())) for matrix in matrices]
        self.wanted: dict[Design, Any] = {}
        for row in range(samples):
            for design in {matrix[row]: None for matrix in self.matrices}:
                self.wanted.setdefault(design, []).extend(self._numbers(row))

    def table(self, values: Callable[[Design, Sequence[int]], np.ndarray]) -> Table:
        found = np.array([[values(x, self._numbers(row)) for row, x in enumerate(own)] for own in self.matrices])
        samples = found.shape[1]
        indices, noise = self._indices(found)
        resampled = [self._indices(found[:, self.rng.integers(samples, size=samples)])[0] for _ in range(RESAMPLES)]
        widths = 1.96 * np.std(resampled, axis=0)
        columns = ["first_order", "total", "first_order_half_width", "total_half_width"]
        rows = [
            {"input": name, **dict(zip(columns, figures, strict=True))}
            for name, figures in zip(self.names, np.r_[indices, widths].T.tolist(), strict=True)
        ]
        facts = {"mean": mean_interval(found[:2].mean(axis=(0, 2))), "noise": noise, "samples": samples}
        return sorted(rows, key=lambda row: -row["total"]), facts

    def _numbers(self, row: int) -> range:
        return range(row * self.count, (row + 1) * self.count)

    def _indices(self, found: np.ndarray) -> tuple[np.ndarray, float]:
        """As shares of the variance of the true mean; and the share that noise has of the variance that was seen."""
        from scipy.stats import sobol_indices

        means, size = found.mean(axis=2)[:, None], len(self.names)
        if not (seen := means[:2].var()) > 0:
            return np.zeros((2, size)), 0.0
        noise = min(found[:2].var(axis=2, ddof=1).mean() / self.count / seen, 1.0) if self.count > 1 else 0.0
        # SciPy cannot take a single input, so it is given one more, which has no effect.
        result = sobol_indices(
            func={"f_A": means[0], "f_B": means[1], "f_AB": np.r_[means[2:], means[:1]]}, n=found.shape[1]
        )
        return np.clip(np.array([result.first_order, result.total_order])[:, :size] / max(1 - noise, 0.1), 0, 1), float(
            noise
        )
