"""Rates of arrival by the time of day and the weekday, from timestamps."""

from __future__ import annotations

import math
import os
from typing import Any, Literal

import numpy as np
import pandas as pd

import sim
from analysis.stats.columns import SEVERAL_ZONES, typed
from sim.support.text_tables import Shown, cell

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
HOUR, DAY = 3600, 86_400
MOST_CELLS, LEAST_TO_STRAY_FROM = 20_000_000, 20
TOO_MANY_TO_MISS = 7  # where as many arrivals are expected, there are none about once in a thousand times


class ArrivalRates(Shown):
    """`table` has a row for each period: its `day`, its `hour`, and the `rate` for each hour, with a 95% interval.

    `dispersion` is the variance of the counts over that of a Poisson process. `days` is how many days were used, and
    `closed` lists those that were left out for having no arrivals at all.
    """

    def __init__(self, table: pd.DataFrame, facts: dict[str, Any]) -> None:
        self.table, self.period, self.dispersion = table, float(facts["period"]), facts["dispersion"] or math.nan
        self.days, self.closed, self.missing = int(facts["days"]), list(facts["closed"]), int(facts["missing"])
        self.is_poisson: bool = facts["is_poisson"]
        self.folder: sim.Folder | None = None

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> ArrivalRates:
        """Open what `out=` saved."""
        saved = sim.read_folder(folder, "arrivals")
        rates = cls(saved.frame("rates"), saved.description)
        rates.folder = saved
        return rates

    def arrivals(
        self, day: str = "Monday", *, hour: float = 0, unit: Any = "1s", scale: float = 1.0
    ) -> sim.PoissonArrivals:
        """Arrivals that repeat for ever, whose time 0 is this `hour` of this `day`.

        `unit` is the model's unit of time, such as "1min". `scale` multiplies every rate.
        """
        if (name := str(day).capitalize()) not in WEEKDAYS:
            raise sim.InputError(f"day must be one of {', '.join(WEEKDAYS)}, not {day!r}")
        first = (WEEKDAYS.index(name) * DAY + hour * HOUR) / self.period
        if abs(first - round(first)) > 1e-6:
            raise sim.InputError(f"hour must be the start of one of the periods of {self.period / 60:g} minutes")
        seconds = _seconds("unit", unit)
        rates = np.roll(self.table["rate"].fillna(0.0).to_numpy(), -round(first)) * scale * seconds / HOUR
        return sim.PoissonArrivals(rates.tolist(), self.period / seconds, repeat=True)

    def verdict(self) -> str:
        """What the rates rest on, and whether the arrivals look like a Poisson process."""
        said = [f"Arrivals an hour, from {self.table['count'].sum():,} in {self.days:,} day{'s' * (self.days != 1)}."]
        said += [f"Another {self.missing:,} had no time."] * bool(self.missing)
        said += [f"Days with none are left out: {len(self.closed):,}, from {day}." for day in self.closed[:1]]
        if unseen := int(self.table["rate"].isna().sum()):
            said += [f"The data does not cover {unseen} of the periods, in which the model will have no arrivals."]
        if not self.is_poisson:
            said += [
                f"Counts vary {self.dispersion:.1f} times as much as Poisson's: a model's waits will be too short."
            ]
        return " ".join(said)

    def _shown(self) -> tuple[str, list[list[str]]]:
        rates = self.table.pivot(index="hour", columns="day", values="rate")
        rates = rates[rates.sum(axis="columns") > 0]
        rows = [[clock_text(hour), *(cell(rate, 1) for rate in own)] for hour, *own in rates.itertuples()]
        return self.verdict(), [["", *map(str, rates.columns)], *rows]


def arrival_rates(
    times: Any,
    *,
    period: Any = "1h",
    cycle: Literal["week", "day"] = "week",
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> ArrivalRates:
    """The rate of arrivals in each `period` of a week, or of a day, by the local clock.

    `times` are timestamps. Numbers and lengths of time are taken as seconds from midnight before a Monday.
    """
    from scipy.special import chdtrc, chdtri

    length = _seconds("period", period)
    if DAY % length:
        raise sim.InputError(f"period must divide a day, as '30min' does, unlike {period!r}")
    if cycle not in ("week", "day"):
        raise sim.InputError(f"cycle must be 'week' or 'day', not {cycle!r}")
    stamps, missing = _stamps(times)
    _refuse_strays(stamps)
    dates, counts, hours = _by_day(stamps, length)
    kinds = dates.day_of_week.to_numpy() if cycle == "week" else np.zeros(len(dates), int)
    names = WEEKDAYS if cycle == "week" else ["every day"]

    def sums(values: np.ndarray) -> np.ndarray:
        return np.array([values[kinds == kind].sum(axis=0) for kind in range(len(names))])

    # What each day would have had, going by the days like it that had any.
    is_open = counts.sum(axis=1, keepdims=True) > 0
    usual = (sums(counts) / np.maximum(sums(hours * is_open), 1e-300))[kinds] * hours
    # Where arrivals are rare no single empty day shows a closure, but a long run of them does.
    overall = (sums(counts) / np.maximum(sums(hours), 1e-300))[kinds] * hours
    runs, lacking = is_open[:, 0].cumsum(), overall.sum(axis=1) * ~is_open[:, 0]
    is_gap = (lacking > 0) & (np.bincount(runs, lacking)[runs] > TOO_MANY_TO_MISS + math.log(runs[-1]))
    closed = is_gap | (~is_open[:, 0] & (usual.sum(axis=1) > TOO_MANY_TO_MISS))
    hours[closed] = 0.0
    _trim_ends(stamps, length, usual, hours)
    count, exposure = sums(counts), sums(hours)
    seen = np.where(exposure > 0, exposure, np.nan)
    expected = np.nan_to_num(count / seen)[kinds] * hours
    tested = expected >= 1
    freedom = int(np.maximum(sums(tested) - 1, 0).sum())
    statistic = float(((counts - expected)[tested] ** 2 / expected[tested]).sum())
    dispersion = statistic / freedom if freedom else None
    columns = {
        "day": pd.Categorical(np.repeat(names, counts.shape[1]), names),
        "hour": np.tile(np.arange(counts.shape[1]) * length / HOUR, len(names)),
        "count": count,
        "hours": exposure,
        "rate": count / seen,
        "low": np.where(count > 0, chdtri(2 * count, 0.975), 0.0) / 2 / seen,
        "high": chdtri(2 * count + 2, 0.025) / 2 / seen,
    }
    facts = {
        "source": f"the column '{getattr(times, 'name', None) or 'time'}'",
        "period": length,
        "days": int((~closed).sum()),
        "closed": dates[closed].strftime("%Y-%m-%d").tolist(),
        "missing": missing,
        "dispersion": dispersion,
        "is_poisson": not (dispersion and dispersion > 1.2 and chdtrc(freedom, statistic) < 0.01),
    }
    rates = ArrivalRates(pd.DataFrame({name: x.ravel() for name, x in columns.items()}), facts)
    if out is not None:
        with sim.claim_folder(out, overwrite=overwrite):
            rates.folder = sim.save_folder(out, "arrivals", facts, rates=rates.table)
    return rates


def clock_text(hour: float) -> str:
    return f"{round(hour * 60) // 60:02}:{round(hour * 60) % 60:02}"


def _seconds(name: str, length: Any) -> float:
    try:
        text = f"1{length}" if isinstance(length, str) and length.isalpha() else length
        if isinstance(text, str) and text.strip().isdigit():  # pandas would take it for nanoseconds
            raise ValueError
        seconds = float(length) if isinstance(length, int | float) else pd.Timedelta(text).total_seconds()
    except (ValueError, TypeError):
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise sim.InputError(f"{name} must be a length of time, such as '15min', not {length!r}")
    return seconds


def _stamps(times: Any) -> tuple[pd.DatetimeIndex, int]:
    if isinstance(times, str | os.PathLike) or np.ndim(times) != 1:
        raise sim.InputError("give one list or column of times; analysis.read_records reads a file")
    column = typed(pd.Series(times, name=getattr(times, "name", None) or "time"))
    known = column.dropna()
    if known.empty:
        raise sim.InputError("there are no times to count")
    if known.dtype.kind != "M":
        seconds = known.dt.total_seconds() if known.dtype.kind == "m" else known
        if not seconds.between(0, 1e9).all():
            raise sim.InputError("times that are numbers must be seconds from the start, from 0 to a billion")
        known = pd.Timestamp("2001-01-01") + pd.to_timedelta(seconds, unit="s")  # a Monday
    if str(known.dt.tz) == str(SEVERAL_ZONES):
        raise sim.InputError(
            "the times have several offsets from UTC: use .dt.tz_convert, or read them with local=True"
        )
    return pd.DatetimeIndex(known).sort_values(), len(column) - len(known)


def _refuse_strays(stamps: pd.DatetimeIndex) -> None:
    """A mistyped year, or a stand-in such as 1900-01-01, would count as a day on which almost nobody came."""
    if len(stamps) < LEAST_TO_STRAY_FROM:
        return
    outer = max(len(stamps) // 100, 1)
    first, last = stamps[outer], stamps[-1 - outer]
    reach = max(last - first, pd.Timedelta(days=7))
    if len(strays := stamps[(first - stamps > reach) | (stamps - last > reach)]):
        raise sim.InputError(
            f"nearly all the times are from {first:%Y-%m-%d} to {last:%Y-%m-%d}, but {strays[0]} is far from "
            f"those: correct or remove each such time, {len(strays):,} in all"
        )


def _by_day(stamps: pd.DatetimeIndex, length: float) -> tuple[pd.DatetimeIndex, np.ndarray, np.ndarray]:
    """The dates, and for each period of each, its count and its hours, which differ when the clocks change."""
    local, periods = stamps.tz_localize(None), round(DAY / length)
    first = local.min().normalize()
    if (days := (local.max() - first).days + 1) * periods > MOST_CELLS:
        raise sim.InputError(f"the times run from {local.min()} to {local.max()}, which is too many periods")
    counts = np.bincount(((local - first).total_seconds() // length).astype(int), minlength=days * periods)
    hours = np.full(days * periods, length / HOUR)
    if stamps.tz is not None:
        edges = pd.date_range(first, periods=days * periods + 1, freq=pd.Timedelta(seconds=length))
        real = edges.tz_localize(stamps.tz, ambiguous=np.ones(len(edges), bool), nonexistent="shift_forward")
        hours = (real[1:] - real[:-1]).total_seconds().to_numpy() / HOUR
    return pd.date_range(first, periods=days), counts.reshape(days, periods), hours.reshape(days, periods)


def _trim_ends(stamps: pd.DatetimeIndex, length: float, usual: np.ndarray, hours: np.ndarray) -> None:
    """A recording began or ended in the middle of a day if that day lacks arrivals that others have."""
    local, starts = stamps[[0, -1]].tz_localize(None), np.arange(hours.shape[1])
    first, last = (local - local.normalize()).total_seconds() / length
    for day, outside in ((0, np.clip(first - starts, 0, 1)), (-1, np.clip(starts + 1 - last, 0, 1))):
        if usual[day] @ (outside == 1) > TOO_MANY_TO_MISS:
            hours[day] *= np.where(outside == 1, 0.0, np.maximum(1 - outside, 1e-3))
