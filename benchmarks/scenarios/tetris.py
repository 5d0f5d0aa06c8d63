"""Tetris: `python -m benchmarks.scenarios.tetris [PART ...]`, through the command line where there is a command."""

import itertools
import math
import sys
import tempfile

import numpy as np

import sim
from benchmarks.command import answer
from benchmarks.timing import best_seconds, report
from scenarios.tetris import controllers, training
from scenarios.tetris.ladder import Ladder
from scenarios.tetris.model import Tetris

FRESH_SEED = 1000


def sojourn(command):
    return answer("tetris", *command.split())


def score(figures):
    return f"{sim.Interval(figures['mean_lines'], figures['half_width'])}" + " (capped)" * figures["capped"]


def rate(tetris, policy, pieces, engine="compiled"):
    def run(until=pieces):
        sim.run(tetris, policy, until=until, engine=engine, log=False)

    run(1)
    return pieces / best_seconds(run, repeats=3)[0]


def speed():
    """About 40 s."""
    dt10 = controllers.resolve("dt10")[1]
    ours = rate(Tetris(restart=True), dt10, 500_000)
    report("pieces a second, nine features, 10x10", f"{ours:,.0f}")
    report("  on SimPy", f"{rate(Tetris(restart=True), dt10, 10_000, 'simpy'):,.0f}")
    for width, height in (6, 8), (10, 20), (30, 40), (100, 56):
        report(f"  {width}x{height}", f"{rate(Tetris(width, height, restart=True), dt10, 2_000_000 // width):,.0f}")
    for features, weights in {
        "classic": controllers.PUBLISHED["bcts"].weights,
        "extended": [*controllers.PUBLISHED["dt10"].weights, *[0] * 6],
        "full": [*controllers.PUBLISHED["dt10"].weights, *[0] * 13],
        "bertsekas": [*[0] * 10, *[-1] * 9, -1, -8, 0],
    }.items():
        tetris = Tetris(features=features, restart=True)
        report(f"  {features} features", f"{rate(tetris, controllers.weighted(tetris, weights), 200_000):,.0f}")
    report(
        "sojourn tetris play, pieces a second over 500 games",
        f"{sojourn('play --games 500')['pieces_per_second']:,.0f}",
    )


def published():
    """About 3 core-minutes."""
    for name in "dt10", "dellacherie":
        report(f"{name}, 10,000 games on 10x10", score(sojourn(f"play --weights {name} --games 10000 --workers 2")))


def ladder():
    """About 15 s: the estimate that training uses, where the answer is known."""
    for name, known in ("dellacherie", 2359), ("bcts", 3800), ("dt20", 4300), ("dt10", 5000):
        tetris, policy = controllers.resolve(name)
        runs = sim.run(Ladder(tetris, 50_000), policy, until=math.inf, replications=40, engine="compiled", log=False)
        risks = runs.columns["log_risk"]
        report(
            f"{name}: lines, and the deviation of one estimate",
            f"{0.4 / np.exp(risks).mean():,.0f}, {risks.std():.0%}",
            f"{known:,}",
        )


def td():
    """About 90 s: how TD's score, by that estimate, depends on the length of its training."""
    tetris = Tetris(features="extended")
    for seed, pieces in itertools.product(range(6), (100_000, 300_000, 1_000_000, 3_000_000)):
        policy = training.train(tetris, "td", pieces, seed=seed).policy
        runs = sim.run(Ladder(tetris, 400_000), policy, until=math.inf, seed=77, engine="compiled", log=False)
        report(f"TD, seed {seed}, {pieces:,} pieces: lines", f"{0.4 / np.exp(runs.columns['log_risk'][0]):,.0f}")


def trained(options, games):
    with tempfile.TemporaryDirectory() as out:
        wall = sojourn(f"train {options} --workers 2 --out {out}")["wall"]
        fresh = sojourn(f"play --weights {out} --games {games} --workers 2 --seed {FRESH_SEED}")
    report(f"{options}: {wall:.0f} s, {games:,} games", score(fresh))


def train():
    """About 12 core-minutes."""
    for seed in range(2):
        trained(f"--seed {seed}", 1000)


def others():
    """About 20 core-minutes."""
    for options in "--features nine", "--learner ce", "--learner asa", "--learner td":
        trained(options, 1000)


PARTS = {part.__name__: part for part in (speed, published, ladder, td, train, others)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
