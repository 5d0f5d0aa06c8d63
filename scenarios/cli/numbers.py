"""`sojourn numbers`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from scenarios.cli.terminal import (
    AsJson,
    Engine,
    EngineOption,
    Out,
    Seed,
    Workers,
    print_json,
    print_table,
    progress_bar,
)
from scenarios.number_picking.model import DISCOUNT

if TYPE_CHECKING:
    from analysis import Interval

app = typer.Typer(help="Learn when to take a number from an unknown source.")

DISCOUNT_HELP = "The factor for each number that is passed over."
Discount = Annotated[float, typer.Option(help=DISCOUNT_HELP)]
Fresh = Annotated[int, typer.Option(min=2, help="Fresh sources to score each policy on.")]


class LearnerName(StrEnum):
    asa = "asa"
    q = "q"
    best = "best"


def _fresh_figures(score: "Interval", sources: int) -> dict[str, Any]:
    return {"fresh_score": score.mean, "fresh_half_width": score.half_width, "fresh_sources": sources}


@app.command()
def train(
    learner: Annotated[LearnerName, typer.Option(case_sensitive=False, help="How to learn.")] = LearnerName.asa,
    step: Annotated[float | None, typer.Option(help="Q-learning's step.", show_default="0.005")] = None,
    discount: Discount = DISCOUNT,
    fresh: Fresh = 1_000_000,
    out: Out = None,
    engine: EngineOption = Engine.compiled,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train a picker, and score it on its training sources and on fresh ones."""
    from scenarios.number_picking import study

    if step is not None and learner is not LearnerName.q:
        raise sim.InputError("--step is for --learner q")
    settings: dict[str, Any] = {"discount": discount, "seed": seed, "engine": engine.value}
    settings |= {} if step is None else {"step": step}
    picker = study.train(learner.value, **settings)
    policy = picker.trained.policy
    score = study.fresh_score(picker.model, policy, fresh, seed=seed, engine=engine.value, workers=workers)
    figures = {"learner": learner.value, **settings, "seconds": picker.seconds}
    figures |= {"training_score": picker.training_score, "training_sources": picker.training_sources}
    figures |= _fresh_figures(score, fresh)
    if out:
        policy.save(out / study.POLICY_FILE)
        sim.save_folder(out, "training", {"scenario": "numbers", **figures}, curve=picker.trained.curve)
    if as_json:
        print_json(figures)
    else:
        rows = [
            ["training", f"{picker.training_sources:,}", f"{picker.training_score:.4f}"],
            ["fresh", f"{fresh:,}", study.show(score)],
        ]
        print_table(["sources", "number", "score"], rows, "Judge it by the fresh score, which has a 95% interval.")


@app.command()
def run(
    policy: Annotated[str, typer.Option(help="first, fixed, bayes, known, or a folder from `train`.")],
    discount: Annotated[
        float | None, typer.Option(help=DISCOUNT_HELP, show_default=f"the policy's own, or {DISCOUNT}")
    ] = None,
    fresh: Fresh = 1_000_000,
    engine: EngineOption = Engine.compiled,
    workers: Workers = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Score a reference policy or a saved one on fresh sources."""
    from scenarios.number_picking import study

    model, rule = study.resolve(policy, discount)
    score = study.fresh_score(model, rule, fresh, seed=seed, engine=engine.value, workers=workers)
    if as_json:
        print_json({"policy": policy, "discount": model.discount, **_fresh_figures(score, fresh)})
    else:
        print_table(["policy", "fresh sources", "score"], [[policy, f"{fresh:,}", study.show(score)]])


@app.command()
def compare(
    sets: Annotated[int, typer.Option(min=2, help="Training sets of 100 sources.")] = 20,
    discount: Discount = DISCOUNT,
    fresh: Fresh = 50_000,
    engine: EngineOption = Engine.compiled,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Repeat the paper's comparison of annealing with Q-learning, over many training sets."""
    from scenarios.number_picking import study

    with progress_bar("training sets", sets) as progress:
        results = study.compare(sets, fresh, discount=discount, seed=seed, engine=engine.value, progress=progress)
    if as_json:
        print_json({"methods": results})
    else:
        header = ["method", "training score", "fresh score", "behind asa by", "behind in"]
        print_table(header, study.comparison_rows(results), f"Means over {sets} training sets, with 95% intervals.")
