"""Time every feature: `python -m benchmarks [FEATURE ...]`, on an idle machine.

For each engine, and from Python and the command line, it gives the wall time of a small job with nothing compiled yet,
and then warm at a small size, a usual size and ten times that. From Python, cold includes the imports.
"""

import argparse
import itertools
import json
import math
import tempfile
import time
from pathlib import Path

from benchmarks.command import python, sojourn
from benchmarks.features import FEATURES


def series(sizes, seconds_of, limit):
    """A size is left out if it would take longer than `limit`, going by how the time grew up to the one before."""
    times = [seconds_of(sizes[0])]
    fixed = seconds_of(sizes[0]) * 2 - seconds_of(2 * sizes[0]) if times[0] < limit else 0
    for before, size in itertools.pairwise(sizes):
        expected = max(times[-1] - max(fixed, 0), 0) * size / before
        times.append(seconds_of(size) if expected <= limit and not math.isnan(times[-1]) else math.nan)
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


def by_command(feature, engine, cache, from_python):
    """For the sizes that were timed from Python."""

    def seconds(size):
        with tempfile.TemporaryDirectory() as out:
            first, *rest = (line.split() for line in feature.command.format(size=size, out=out).split(";"))
            lines = [[*first, *(["--engine", engine] if engine else [])], *rest]
            return sum(sojourn(*line, cache=cache).seconds for line in lines)

    sizes = [feature.sizes[0], *feature.sizes, 10 * feature.sizes[1]]
    return [math.nan if math.isnan(known) else seconds(size) for size, known in zip(sizes, from_python, strict=True)]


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
                    rows["command"] = by_command(feature, engine, Path(caches, "b"), rows["Python"])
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
    parser.add_argument("--limit", type=float, default=5, help="skip a size that would take more seconds than this")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.features) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)}")
    if given.here is None:
        main(given.features or FEATURES, given.limit)
    else:
        in_this_process(given.features[0], given.here, given.limit)
