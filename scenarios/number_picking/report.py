"""The views of a number picker's training."""

import pandas as pd

import analysis
import sim
from analysis import Answer, View
from analysis.reports.training import NOTE, progress
from analysis.reports.wording import text_of


def views(folder: sim.Folder) -> list[View]:
    figures, curve = folder.description, folder.frame("curve")
    fresh = sim.Interval(figures["fresh_score"], figures["fresh_half_width"])
    answer = (
        f"The picker scores {text_of(fresh)} on {figures['fresh_sources']:,} fresh sources, where higher is better."
    )
    scores = {"sources": ["training", "fresh"], "number": [figures["training_sources"], figures["fresh_sources"]]}
    return [
        Answer(f"{answer} {progress(curve['score'], 'score')}"),
        View("Learning", analysis.plot_curve(curve, "score"), NOTE),
        View(
            "Scores", pd.DataFrame(scores | {"score": [figures["training_score"], fresh]}), "Judge it by the fresh one."
        ),
    ]
