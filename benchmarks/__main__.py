"""Time every feature: `python -m benchmarks [FEATURE ...]`, on an idle machine.

For each engine, and from Python and the command line, it gives the wall time of a small job with nothing compiled yet,
and then warm at a small size, a usual size and ten times that. A cell has the time from Python, where cold
includes the imports, and then that of the command.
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

SLOW_ENGINES = "native", "simpy"


def series(sizes, seconds_of, limit):
    """A size is left out if it would take longer than `limit`, going by how the time grew up to the one before."""
    times = [min(seconds_of(sizes[0]) for _ in range(2))]
    fixed = max(times[0] * 2 - seconds_of(2 * sizes[0]), 0) if times[0] < limit < math.inf else 0
    for before, size in itertools.pairwise(sizes):
        expected = max(times[-1] - fixed, 0) * size / before
        times.append(seconds_of(size) if expected <= limit else math.nan)
    return times


def timed(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def in_this_process(name, engine, limit):
    """Print the times from Python, and those of the peer."""
    feature = FEATURES[name]
    sizes = [*feature.sizes, 10 * feature.sizes[1]]
    limit = limit if engine in SLOW_ENGINES else math.inf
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


def print_row(labels, *rows):
    cells = [" / ".join(map(rounded, times)) * (not math.isnan(times[0])) for times in zip(*rows, strict=True)]
    print("|", " | ".join([*labels, *cells]), "|", flush=True)


def rounded(seconds):
    return f"{seconds:.2g}" if seconds < 10 else f"{seconds:.0f}"


def main(names, limit):
    print("| Feature | Sizes | Engine or peer | Cold | Small | Usual | Ten times |\n" + "|---" * 7 + "|")
    for name in names:
        feature, peers = FEATURES[name], {}
        labels = [name, f"{feature.sizes[0]:,} and {feature.sizes[1]:,} {feature.unit}"]
        for engine in feature.engines:
            with tempfile.TemporaryDirectory() as caches:
                child = python("-m", "benchmarks", name, f"--here={engine}", "--limit", limit, cache=Path(caches, "a"))
                peers |= json.loads(child.output.splitlines()[-1])
                ours = [peers.pop("Python")]
                if feature.command:
                    ours.append(by_command(feature, engine, Path(caches, "b"), ours[0]))
            print_row([*labels, engine], *ours)
            labels = ["", ""]
        for peer, times in peers.items():
            print_row([*labels, peer], times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("features", nargs="*", help=", ".join(FEATURES))
    parser.add_argument(
        "--limit", type=float, default=5, help="on native and simpy, skip a size that takes more seconds"
    )
    parser.add_argument("--here", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.features) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)}")
    if given.here is None:
        main(given.features or FEATURES, given.limit)
    else:
        in_this_process(given.features[0], given.here, given.limit)
