"""The columns of a frame as numbers and times, whatever their types, and though they have been through a CSV file."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim import InputError
from sim.storage.tables import cells

SECOND = 1e6  # stamps are counted in microseconds, which a float holds exactly for centuries
_MICROSECOND: Any = pd.Timedelta(1, "us")
SEVERAL_ZONES = datetime.timezone(datetime.timedelta(0), "UTC, from several offsets")


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """With the named levels of its index as columns, and without row numbers that were saved as a column."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"pass a frame, such as runs.events or runs.summary, and not a {type(frame).__name__}")
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    if frame.columns.has_duplicates:
        raise InputError(f"the frame has two columns called '{frame.columns[frame.columns.duplicated()][0]}'")
    numbering = [name for name in frame if _numbers_rows(frame, name)]
    return frame.drop(columns=numbering) if numbering else frame


def listed(frame: pd.DataFrame, names: str | Sequence[str]) -> list[str]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in frame:
            raise InputError(f"the frame has no column '{name}', only {', '.join(map(str, frame.columns))}")
    return names


def numbers_of(frame: pd.DataFrame, name: str) -> np.ndarray:
    """With NaN for what is missing. A length of time is in seconds."""
    column = typed(frame[listed(frame, name)[0]])
    if column.dtype.kind == "M":
        raise InputError(f"the column '{name}' holds dates: subtract the start from them, to have lengths of time")
    return (column / _MICROSECOND / SECOND if column.dtype.kind == "m" else column).to_numpy(float, na_value=np.nan)


def holds_numbers(column: pd.Series) -> bool:
    """Or lengths of time, which a CSV file gives back as text."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype.kind in "biufm"
    first = next(iter(column.head(1000).dropna()), "")
    return isinstance(first, datetime.timedelta | int | float) or bool(re.match(r"-?\d+ days ", str(first)))


def typed(column: pd.Series) -> pd.Series:
    """As numbers, timestamps or lengths of time."""
    if column.dtype.kind in "biuf":
        return column
    if column.dtype.kind in "mM":
        index = (pd.TimedeltaIndex if column.dtype.kind == "m" else pd.DatetimeIndex)(column)
        return pd.Series(index, column.index, name=column.name)
    codes, distinct = pd.factorize(column.astype(object).mask(column.isin(["", "NaT"])))
    try:
        values = parsed(distinct.tolist())
    except cells.BadCell as fault:
        raise InputError(f"the column '{column.name}' {fault}") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"the column '{column.name}' does not hold numbers or times: {error}") from None
    return pd.Series(values.array.take(codes, allow_fill=True), column.index, name=column.name)


class Clock:
    """A column of times as `ticks`, which are plain numbers, and the way back. `unit` is the ticks in a second."""

    def __init__(self, column: pd.Series) -> None:
        times = typed(column)
        self.has_dates, self.unit = times.dtype.kind == "M", SECOND if times.dtype.kind in "mM" else 1.0
        self.origin: Any = pd.Timedelta(0)
        if self.has_dates:
            self.origin = times.min().floor("us") if times.notna().any() else pd.Timestamp(0, tz=times.dt.tz)
        self.ticks = self._ticks_of(times)

    def beginnings(self, groups: np.ndarray, count: int) -> np.ndarray:
        """When each replication began: at 0, or on a calendar at its first stamp. Group -1 is none of them."""
        if not self.has_dates:
            return np.zeros(count)
        return pd.Series(self.ticks).groupby(groups).min().reindex(range(count)).fillna(0.0).to_numpy()

    def moments(self, name: str, given: Any, beginnings: np.ndarray) -> np.ndarray:
        """From one time, or a column of them. A number or a length of time counts from each of the `beginnings`."""
        if self.has_dates and not isinstance(given, pd.Series | datetime.timedelta) and cells.is_clock(str(given)):
            raise InputError(f"{name} needs a date as well as the time {given}, since the times of the log have dates")
        times = typed(given if isinstance(given, pd.Series) else pd.Series([given], name=name))
        if times.dtype.kind != "M":
            return beginnings + self._lengths(name, times)
        if not self.has_dates:
            raise InputError(f"{name} is a date, but the times of the log are not")
        zone = self.origin.tzinfo
        if times.dt.tz is None and zone is not None and str(zone) != str(SEVERAL_ZONES):
            times = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        if (times.dt.tz is None) != (zone is None) or times.isna().any():
            lack = "has a time zone, but the log has none" if zone is None else "needs a time with its offset from UTC"
            raise InputError(f"{name} {lack}")
        return np.zeros(len(beginnings)) + self._ticks_of(times)

    def length(self, name: str, given: Any) -> float:
        """From a number, a timedelta, or text such as "15min"."""
        return float(self._lengths(name, typed(pd.Series([given], name=name)))[0])

    def shown(self, ticks: Any) -> Any:
        """As the column had them."""
        if self.unit == 1:
            return ticks
        return self.origin + pd.TimedeltaIndex(np.round(np.asarray(ticks, float)).astype("timedelta64[us]"))

    def _ticks_of(self, times: pd.Series) -> np.ndarray:
        return (times if self.unit == 1 else (times - self.origin) / _MICROSECOND).to_numpy(float, na_value=np.nan)

    def _lengths(self, name: str, given: pd.Series) -> np.ndarray:
        if given.dtype.kind == "M" or (given.dtype.kind == "m" and self.unit == 1):
            wanted = "a number, as the times of the log are" if self.unit == 1 else "a length of time"
            raise InputError(f"{name} must be {wanted}, not {given.iloc[0]}")
        return (given / _MICROSECOND if given.dtype.kind == "m" else given * self.unit).to_numpy(float, na_value=np.nan)


def _numbers_rows(frame: pd.DataFrame, name: Any) -> bool:
    return str(name).startswith("Unnamed: ") or (name in ("index", "level_0", "") and frame[name].is_unique)


def parsed(values: list[Any], *, local: bool = False) -> pd.Index:
    """With `local`, timestamps keep the reading of their own clock, and lose their offset from UTC."""
    first = values[0] if values else 0
    if isinstance(first, pd.Period):
        return pd.PeriodIndex(values).to_timestamp()
    if isinstance(first, datetime.timedelta | np.timedelta64 | pd.offsets.Tick):
        return pd.to_timedelta(values)
    if cells.is_date(str(first).strip()):
        moments = cells.moments([str(value).strip() for value in values], list)
        moments = [moment.replace(tzinfo=None) for moment in moments] if local else moments
        if len({moment.utcoffset() for moment in moments}) > 1:
            return pd.to_datetime(moments, utc=True).tz_convert(SEVERAL_ZONES)
        return pd.DatetimeIndex(moments)
    if cells.is_clock(str(first).strip()):
        return pd.to_timedelta(cells.clock_times([str(value).strip() for value in values]), unit="s")
    if re.fullmatch(r"-?[\d.]+ ?[a-df-z].*|PT?\d.*", str(first), re.IGNORECASE):
        return pd.to_timedelta(values)
    return pd.Index([float(value) for value in values], float)
