"""Plain SimPy scripts as whole processes: on CPython, on each engine, and on PyPy.

    python -m benchmarks.whole_scripts [--scale 1] [--pypy PATH] [FILE ...]

PyPy needs SimPy installed for it. Every run must print the same bytes as CPython's.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.command import python

SCRIPTS = sorted(Path(__file__).with_name("scripts").glob("*.py"))
ENGINES = ("native",)


def on_pypy(pypy, script, scale):
    started = time.perf_counter()
    subprocess.run([pypy, script, scale], check=True, capture_output=True)
    return time.perf_counter() - started


def seconds_for(script, scale, pypy, cache):
    """The least of three runs. The programs take turns, so that a slow spell of the machine hits all alike."""
    times = {}
    for _ in range(3):
        plain = python(script, scale)
        found = {"CPython": plain.seconds} | ({"PyPy": on_pypy(pypy, script, scale)} if pypy else {})
        for engine in ENGINES:
            ours = python("-m", "scenarios.cli", "script", "--engine", engine, script, scale, cache=cache)
            assert ours.output == plain.output, f"{script.name} prints something else on {engine}"
            found[engine] = ours.seconds
        times = {name: min(seconds, times.get(name, seconds)) for name, seconds in found.items()}
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SCRIPTS)
    parser.add_argument("--scale", default="1")
    parser.add_argument("--pypy")
    options, gains = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as cache:
        for script in options.files:
            is_pure = not re.search(r"^import (numpy|pandas)", script.read_text(), re.MULTILINE)
            times = seconds_for(script, options.scale, is_pure and options.pypy, cache)
            plain = times.pop("CPython")
            print(f"{script.stem:22} {plain:5.1f} s", *(f"{name} {plain / own:5.1f}x" for name, own in times.items()))
            for name, seconds in times.items() if is_pure else ():
                gains.setdefault(name, []).append(plain / seconds)
    print("pure Python, geometric mean:", *(f"{name} {statistics.geometric_mean(x):.1f}x" for name, x in gains.items()))


if __name__ == "__main__":
    sys.exit(main())
