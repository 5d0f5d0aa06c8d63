"""The learning curve, and what it shows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.plots.charts import plot_curve
from analysis.plots.drawing import number_text
from analysis.reports.subject import Subject
from analysis.reports.views import View
from analysis.reports.wording import REAL, amount, counted, heading, p_clause, spoken

NOTE = "A running mean, with its 95% band. It includes the effect of exploring."
FEWEST = 4  # episodes that can show a trend
HORIZONS = 5  # beyond so many, the discounted cost of an episode tells only of its opening


def curve_views(subject: Subject) -> Iterator[View]:
    if len(race := _race(subject)):
        note = "The policies that training judged. Lag is how far each is behind the best, in standard errors."
        yield View("Methods", race, note)
    if not (measure := _measure(subject)):
        return
    curve = subject.folder.frame("curve")
    if len(race) and len(curve) < FEWEST:
        yield View(
            "Learning", None, f"The method that won needed only {counted(len(curve), 'episode')}, so it has no curve."
        )
        return
    ax = plot_curve(curve, measure)
    ax.set_ylabel(f"{heading(measure, subject.units)} in an episode", parse_math=False)
    yield View("Learning", ax, NOTE)
    rate = subject.folder.description.get("discount_rate") or 0
    if measure == "cost" and {"time", "discounted_cost"} <= set(curve) and 0 < rate * curve["time"].mean() < HORIZONS:
        yield View("Learning, discounted", plot_curve(curve, "discounted_cost"), "This is what the learner minimises.")


def curve_answer(subject: Subject) -> str:
    measure, race, said = _measure(subject), _race(subject), []
    for row in race[race["chosen"]].tail(1).to_dict("records") if len(race) else ():
        cost = amount(row["cost"], subject.units.get("cost", ""))
        said.append(f"Of {len(race):,} judged, the best policy is by {row['method']}, at a cost of {cost} an episode.")
    if measure and not (said and len(subject.folder.frame("curve")) < FEWEST):
        values = subject.folder.frame("curve")[measure]
        said.append(progress(values, f"{spoken(measure)} of an episode", subject.units.get(measure, "")))
    return " ".join(said)


def _race(subject: Subject) -> pd.DataFrame:
    return subject.folder.frame("race") if subject.folder.has("race") else pd.DataFrame()


def progress(values: pd.Series, label: str, unit: str = "", step: str = "episode") -> str:
    """How the first twentieth of a training compares with the last, by Welch's test."""
    from scipy import stats

    known, unit = values[np.isfinite(values)].to_numpy(float), f" {unit}".rstrip()
    if len(known) < FEWEST:
        return f"Training had {counted(len(values), step)}, which is too few to show a trend."
    size = max(len(known) // 20, min(len(known) // 2, 5))
    first, last = known[:size], known[-size:]
    if first.mean() == last.mean():
        return f"In training, the {label} stayed at {number_text(last.mean())}{unit}."
    p_value = stats.ttest_ind_from_stats(*_moments(first), *_moments(last), equal_var=False).pvalue
    return (
        f"In training, the {label} {'fell' if last.mean() < first.mean() else 'rose'} from {number_text(first.mean())} "
        f"to {number_text(last.mean())}{unit}, in the first and the last {size:,} of {counted(len(values), step)}. "
        f"That change {'is real' if p_value < REAL else 'may be chance'} ({p_clause(p_value)})."
    )


def _moments(values: np.ndarray) -> tuple[float, float, int]:
    return values.mean(), values.std(ddof=1), len(values)


def _measure(subject: Subject) -> str | None:
    columns = subject.folder.columns("curve") if subject.folder.has("curve") else []
    wanted = subject.maximise, subject.minimise, "cost", "discounted_cost"
    return next((name for name in wanted if name in columns and "episode" in columns), None)
