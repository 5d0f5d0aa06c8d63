"""Number picking at discount 0.98: the paper's comparison over 20 training sets, and the best learner.

Each set's policies meet 50,000 fresh sources of their own, so each mean is over a million. An argument changes that:
`python -m benchmarks.scenarios.number_picking 1000000` gives every policy a million, and takes twenty times as long.
"""

import statistics
import sys

from benchmarks.timing import report
from scenarios.number_picking import study

SETS, MILLION = 20, 1_000_000


def main(sources=MILLION // SETS):
    study.train("asa", seed=-1)  # compiles it
    results = study.compare(SETS, sources)
    for name, training, fresh, lead, wins in map(dict.values, study.comparison_table(results)):
        report(f"{name}: training score", training)
        report(f"{name}: fresh score", fresh, "" if name == "asa" else f"asa leads by {lead}, in {wins}")
    seconds = results["asa"]["seconds"]
    report("asa: median seconds to train", f"{statistics.median(seconds):.2f}")
    report("asa: most seconds to train", f"{max(seconds):.2f}")
    best = study.train("best")
    report("best: seconds to train, with compiling", f"{best.seconds:.1f}")
    report("best: training score", f"{best.training_score:.4f}")
    fresh = study.fresh_score(best.model, best.trained.policy, MILLION)
    report("best: fresh score", fresh)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
