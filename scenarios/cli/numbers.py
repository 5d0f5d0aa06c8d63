"""`sojourn numbers`."""

from typing import Annotated, Any, Literal

import typer

import sim
from scenarios.cli.terminal import AsJson, Engine, Options, Out, Seed, option, running, show, with_options
from scenarios.number_picking import study
from scenarios.number_picking.model import DISCOUNT
from scenarios.training import POLICY_FILE, prepare_training

app = typer.Typer(help="Learn when to take a number from an unknown source.")

DISCOUNT_HELP = "The factor for each number that is passed over."
Discount = Annotated[float, option(DISCOUNT_HELP)]
Fresh = Annotated[int, option("Fresh sources to score each policy on.", min=2)]


def _fresh_figures(score: sim.Interval, sources: int) -> dict[str, Any]:
    return {"fresh_score": score.mean, "fresh_half_width": score.half_width, "fresh_sources": sources}


@app.command()
@with_options(running)
def train(
    options: Options,
    learner: Annotated[Literal["asa", "q", "best"], option("How to learn.")] = "asa",
    step: Annotated[float | None, option("Q-learning's step.", default="0.005")] = None,
    discount: Discount = DISCOUNT,
    fresh: Fresh = 1_000_000,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Train a picker, and score it on its training sources and on fresh ones."""
    if step is not None and learner != "q":
        raise sim.InputError("--step is for --learner q")
    settings: dict[str, Any] = {"discount": discount, "seed": options["seed"], "engine": options["engine"]}
    settings |= {} if step is None else {"step": step}
    prepare_training(out, "numbers")
    picker = study.train(learner, **settings)
    policy = picker.trained.policy
    score = study.fresh_score(picker.model, policy, fresh, **options)
    figures = {"learner": learner, **settings, "seconds": picker.seconds}
    figures |= {"training_score": picker.training_score, "training_sources": picker.training_sources}
    figures |= _fresh_figures(score, fresh)
    if out:
        policy.save(out / POLICY_FILE)
        sim.save_folder(out, "training", {"scenario": "numbers", **figures}, curve=picker.trained.curve)
    rows = [
        {"sources": "training", "number": picker.training_sources, "score": picker.training_score},
        {"sources": "fresh", "number": fresh, "score": score},
    ]
    show(as_json, figures, rows, "Judge it by the fresh score, which has a 95% interval.")


@app.command()
@with_options(running)
def run(
    options: Options,
    policy: Annotated[str, option("first, fixed, bayes, known, or a folder from `train`.")],
    discount: Annotated[float | None, option(DISCOUNT_HELP, default=f"the policy's own, or {DISCOUNT}")] = None,
    fresh: Fresh = 1_000_000,
    as_json: AsJson = False,
) -> None:
    """Score a reference policy or a saved one on fresh sources."""
    model, rule = study.resolve(policy, discount)
    score = study.fresh_score(model, rule, fresh, **options)
    content = {"policy": policy, "discount": model.discount, **_fresh_figures(score, fresh)}
    show(as_json, content, [{"policy": policy, "fresh sources": fresh, "score": score}])


@app.command()
def compare(
    sets: Annotated[int, option("Training sets of 100 sources.", min=2)] = 20,
    discount: Discount = DISCOUNT,
    fresh: Fresh = 50_000,
    engine: Engine = sim.long_run_engine(),
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Repeat the paper's comparison of annealing with Q-learning, over many training sets."""
    with sim.progress_bar("training sets", sets) as progress:
        results = study.compare(sets, fresh, discount=discount, seed=seed, engine=engine, progress=progress)
    note = f"Means over {sets} training sets, with 95% intervals."
    show(as_json, {"methods": results}, study.comparison_table(results), note)
