"""The page of `sojourn reproduce`."""

import numpy as np
import pandas as pd

import analysis
import sim

ABOUT = "± is a 95% interval. The manual's page on the papers explains the differences, and the papers' errors."


def views(folder: sim.Folder) -> list[analysis.View]:
    results, described = folder.frame("results"), folder.description
    mode = "This is the quick mode, with fewer and shorter runs. " * described["quick"]
    found: list[analysis.View] = [analysis.Answer(_answer(results)), analysis.View("About", None, mode + ABOUT)]
    if described["missing"]:
        found.append(analysis.View("Missing files", None, described["advice"]))
    for title, rows in results.groupby("table", sort=False):
        found.append(analysis.View(str(title), side_by_side(rows), described["notes"][title]))
        found.append(analysis.View("", _plot(rows), "One of the measures is drawn." * (rows["measure"].nunique() > 1)))
    return found


def _answer(results: pd.DataFrame) -> str:
    both = results.dropna(subset=["published", "ours"])
    if not len(both):
        return "The papers give no figure to compare with these."
    gaps = (both["ours"] - both["published"]).abs()
    shares = (gaps / both["published"].abs()).where(gaps > 0, 0)
    overlapping = (gaps <= both["half_width"].fillna(0) + both["published_half_width"].fillna(0)).sum()
    return (
        f"Of {len(both):,} published figures, {(shares <= 0.05).sum():,} are matched to within 5%, and {overlapping:,} "
        f"to within the 95% intervals. The median gap is {shares.median():.1%}."
    )


def side_by_side(results: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"": results["row"].unique()})
    for measure, rows in results.groupby("measure", sort=False):
        if rows["published"].notna().any():
            table[f"{measure}, published"] = list(map(sim.Interval, rows["published"], rows["published_half_width"]))
        table[f"{measure}, ours"] = list(map(sim.Interval, rows["ours"], rows["half_width"]))
    return table


def _plot(results: pd.DataFrame) -> object:
    measure = next((name for name in results["measure"] if "squared" in name), results["measure"].iloc[0])
    rows = results[results["measure"] == measure]
    ax, places = analysis.new_axes(11, 1.1 + 0.24 * len(rows)), np.arange(len(rows))
    ax.errorbar(
        rows["published"], places - 0.12, xerr=rows["published_half_width"], fmt="s", color="0.5", label="published"
    )
    ax.errorbar(rows["ours"], places + 0.12, xerr=rows["half_width"], fmt="o", label="ours")
    ax.set_yticks(places, list(rows["row"]))
    ax.set(xlabel=measure, ylim=(len(rows) - 0.4, -0.6))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax
