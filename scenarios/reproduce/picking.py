"""Table 1 of Atiya, Parlos and Ingber."""

import math
from collections.abc import Iterator

import sim
from scenarios.number_picking import study
from scenarios.reproduce.tables import Figure, PaperTable, Settings

PUBLISHED = {"asa": 0.7569, "q 0.002": 0.6528, "q 0.005": 0.6836, "q 0.02": 0.6176}
QUICK_SIZE, FULL_SIZE = (4, 10_000), (20, 50_000)  # training sets, and fresh sources for each
LABELS = {"asa": "annealing"} | {f"q {step}": f"Q-learning, step {step}" for step in study.PAPER_STEPS}


def tables(settings: Settings) -> Iterator[PaperTable]:
    sets, sources = QUICK_SIZE if settings.quick else FULL_SIZE
    with sim.progress_bar("number picking", sets) as progress:
        scores = study.compare(sets, sources, seed=settings.seed, progress=progress)
    figures = []
    for method, printed in PUBLISHED.items():
        training, fresh = (sim.mean_interval(scores[method][name]) for name in ("training_score", "fresh_score"))
        figures.append(Figure(LABELS[method], "training score", printed, math.nan, *training))
        figures.append(Figure(LABELS[method], "fresh score", math.nan, math.nan, *fresh))
    note = (
        f"Ours are means over {sets} training sets, at a discount of 0.98, each also scored on {sources:,} fresh "
        "sources. The paper has one set, on which a score has a standard error near 0.04, and gives no discount."
    )
    yield PaperTable("Atiya et al., table 1: number picking", note, figures)
