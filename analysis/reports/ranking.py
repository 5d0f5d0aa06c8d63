"""Which is best, by how much, and whether its lead is real."""

import math

import pandas as pd

import sim
from analysis.reports.wording import REAL, amount, counted, listing, p_clause, p_text, quoted, text_of
from analysis.stats.comparing import paired
from analysis.stats.estimates import by_replication
from analysis.stats.grouping import grouped

NOTE = "Each is compared with the first, replication by replication. Each 95% interval and p-value stands by itself."


class Ranking:
    """The values of the column `between`, from the least mean of `measure`, or from the `highest`.

    `label` is what to call that mean. Unless it `is_goal`, nobody has said that less is better, so none is called best.
    """

    def __init__(
        self,
        summary: pd.DataFrame,
        between: str,
        measure: str,
        label: str,
        unit: str = "",
        *,
        per: str | None = None,
        highest: bool = False,
        is_goal: bool = True,
    ) -> None:
        self.label, self.unit, self.sign, self.is_goal = label, unit, -1 if highest else 1, is_goal
        sums = {str(own[between]): by_replication(rows, measure, per) for own, rows in grouped(summary, [between])}
        self.means = {name: sim.mean_interval(own.totals, own.counts) for name, own in sums.items()}
        scores = {name: own.mean for name, own in self.means.items()}
        known = [name for name in sums if math.isfinite(scores[name])]
        self.is_uneven = len({tuple(sums[name].replications) for name in known}) > 1
        if self.is_uneven:  # or one that failed in the hardest replications would win
            fullest = max(known, key=lambda name: len(sums[name].replications))
            behind = {name: paired(sums[name], sums[fullest], 0.95)["difference"] for name in known}
            scores |= {name: scores[fullest] + gap for name, gap in behind.items() if math.isfinite(gap)}
        self.names = sorted(sums, key=lambda name: (math.isnan(scores[name]), self.sign * scores[name]))
        self.gaps = {name: paired(sums[name], sums[self.names[0]], 0.95) for name in self.names[1:]}

    def sentences(self, replication: str = "replication") -> str:
        """To be best it must lead every other, and a claim that needs all its tests to pass needs no adjusted p."""
        best, second = self.names[:2]
        gap, mean = self.gaps[second], amount(self.means[best], self.unit)
        opening = f"The best is “{best}”, with a {self.label} of {mean}."
        if not self.is_goal:
            opening = f"“{best}” has the lowest {self.label}, at {mean}."
        opening += f" Some lack {replication}s, so the order rests on those that they share." * self.is_uneven
        if math.isnan(gap["difference"]):
            lack = (
                f"shares no {replication} with it" if math.isfinite(self.means[second].mean) else "has no finite mean"
            )
            return f"{opening} Its lead cannot be measured, since the runner-up, “{second}”, {lack}."
        if not gap["difference"] and not gap["half_width"] > 0:
            equals = [name for name, own in self.gaps.items() if not own["difference"] and not own["half_width"] > 0]
            end = "highest" if self.sign < 0 else "lowest"
            return f"{listing(quoted([best, *equals]), 4)} tie, with the {end} {self.label}: {mean}."
        lead = sim.Interval(self.sign * gap["difference"], gap["half_width"])
        if lead.mean < 0:
            return (
                f"{opening} Yet in the {replication}s that both have, “{second}” is ahead, so neither is clearly best."
            )
        share = lead.mean / abs(self.means[second].mean or math.nan)
        opening += f" It leads the runner-up, “{second}”, by {amount(lead, self.unit)}"
        opening += f" ({share:.1%})" * (share >= 0.0005)
        test = f"{p_clause(gap['p_value'])}, paired over {counted(gap['pairs'], replication)}"
        if gap["pairs"] < 2:
            verdict = f", but one {replication} cannot show whether that lead is real."
        elif gap["p_value"] < REAL:
            verdict = f", and that lead is real ({test})."
        else:
            verdict = f", but that lead may be chance ({test})."
        close = [name for name in self.names[2:] if self.gaps[name]["p_value"] >= REAL]
        verdict += f" It cannot be told from {listing(quoted(close), 2)}." * bool(close)
        last = self.names[-1]
        return (
            opening
            + verdict
            + f" “{last}” has the highest, at {amount(self.means[last], self.unit)}." * (not self.is_goal)
        )

    def table(self, heading: str) -> pd.DataFrame:
        unit, rows = f" ({self.unit})" * bool(self.unit), []
        for name in self.names:
            row = {heading: name, self.label + unit: self.means[name]}
            if gap := self.gaps.get(name):
                behind = text_of(sim.Interval(self.sign * gap["difference"], gap["half_width"]))
                row |= {f"behind the first{unit}": behind, "p": p_text(gap["p_value"])}
            rows.append(row)
        return pd.DataFrame(rows)
