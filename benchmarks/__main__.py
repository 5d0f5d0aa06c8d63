"""Time every feature: `python -m benchmarks [FEATURE ...]`, on an idle machine.

For each engine, and from Python and the command line, it gives the wall time of a small job with nothing compiled yet,
and then warm at a small size, a usual size and ten times that. From Python, cold includes the imports.
"""

import argparse
import json
import math
import tempfile
import time
from pathlib import Path

from benchmarks.command import python, sojourn
from benchmarks.features import FEATURES


def series(sizes, seconds_of, limit):
    """Sizes that would take longer than `limit`, going by those before, are left out."""
    times = []
    for place, size in enumerate(sizes):
        growth = (times[-1] - (times[-2] if place > 1 else 0.9 * times[-1])) * size / sizes[place - 1] if times else 0
        times.append(seconds_of(size) if growth <= limit else math.nan)
    return times


def timed(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def in_this_process(name, engine, limit):
    """Print the times from Python, and those of the peer."""
    feature = FEATURES[name]
    sizes = [*feature.sizes, 10 * feature.sizes[1]]
    cold = timed(lambda: feature.job(sizes[0], engine)())
    rows = {"Python": [cold, *series(sizes, lambda size: timed(feature.job(size, engine)), limit)]}
    if feature.peer and engine == feature.engines[0]:
        peer, job = feature.peer
        try:
            job(sizes[0])()
            rows[peer] = [math.nan, *series(sizes, lambda size: timed(job(size)), limit)]
        except ImportError:
            rows[f"{peer}, not installed"] = [math.nan] * 4
    print(json.dumps(rows))


def by_command(feature, engine, cache, limit):
    def seconds(size):
        with tempfile.TemporaryDirectory() as out:
            first, *rest = (line.split() for line in feature.command.format(size=size, out=out).split(";"))
            lines = [[*first, *(["--engine", engine] if engine else [])], *rest]
            return sum(sojourn(*line, cache=cache).seconds for line in lines)

    return [seconds(feature.sizes[0]), *series([*feature.sizes, 10 * feature.sizes[1]], seconds, limit)]


def main(names, limit):
    print("| Feature | Sizes | Engine | From | Cold | Small | Usual | Ten times |\n" + "|---" * 8 + "|")
    for name in names:
        feature = FEATURES[name]
        labels = [name, f"{feature.sizes[0]:,} and {feature.sizes[1]:,} {feature.unit}"]
        for engine in feature.engines:
            with tempfile.TemporaryDirectory() as caches:
                child = python("-m", "benchmarks", name, f"--here={engine}", "--limit", limit, cache=Path(caches, "a"))
                rows = json.loads(child.output.splitlines()[-1])
                if feature.command:
                    rows["command"] = by_command(feature, engine, Path(caches, "b"), limit)
            for source, times in rows.items():
                cells = ["" if math.isnan(seconds) else f"{seconds:.2g}" for seconds in times]
                print(
                    "|",
                    " | ".join([*labels, engine * (source in ("Python", "command")), source, *cells]),
                    "|",
                    flush=True,
                )
                labels = ["", ""]


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("features", nargs="*", help=", ".join(FEATURES))
    parser.add_argument("--limit", type=float, default=8, help="skip a size that would take more seconds than this")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.features) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)}")
    if given.here is None:
        main(given.features or FEATURES, given.limit)
    else:
        in_this_process(given.features[0], given.here, given.limit)
