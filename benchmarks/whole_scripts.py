"""Plain SimPy scripts as whole processes: on CPython, on each engine, and on PyPy.

    python -m benchmarks.whole_scripts [--scale 3] [--repeats 3] [--pypy PATH] [FILE ...]

PyPy needs SimPy installed for it. Times are CPU times, starting up included. Every engine must print the
same bytes as CPython.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPTS = sorted(Path(__file__).with_name("scripts").glob("*.py"))
ENGINES = ("native", "auto")


def measured(command, cache):
    """What it prints, and its CPU time."""
    before = sum(os.times()[2:4])
    output = subprocess.check_output(command, env=os.environ | {"SOJOURN_CACHE": cache})
    return output, sum(os.times()[2:4]) - before


def seconds_for(script, scale, pypy, cache, repeats):
    """The least of some runs. The programs take turns, so that a slow spell of the machine hits all alike."""
    commands = {"CPython": [sys.executable]} | ({"PyPy": [pypy]} if pypy else {})
    commands |= {engine: [sys.executable, "-m", "scenarios.cli", "script", "--engine", engine] for engine in ENGINES}
    times, outputs = {}, {}
    measured([*commands["auto"], script, scale], cache)  # a first run is native, and fills the cache
    for _ in range(repeats):
        for name, command in commands.items():
            outputs[name], seconds = measured([*command, script, scale], cache)
            times[name] = min(seconds, times.get(name, seconds))
        for engine in ENGINES:
            assert outputs[engine] == outputs["CPython"], f"{script.name} prints something else on {engine}"
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SCRIPTS)
    parser.add_argument("--scale", default="3")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--pypy")
    options, gains = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as cache:
        for script in options.files:
            is_pure = not re.search(r"^import (numpy|pandas)", script.read_text(), re.MULTILINE)
            times = seconds_for(script, options.scale, is_pure and options.pypy, cache, options.repeats)
            plain = times.pop("CPython")
            print(f"{script.stem:22} {plain:5.1f} s", *(f"{name} {plain / own:5.1f}x" for name, own in times.items()))
            for name, seconds in times.items() if is_pure else ():
                gains.setdefault(name, []).append(plain / seconds)
    print("pure Python, geometric mean:", *(f"{name} {statistics.geometric_mean(x):.1f}x" for name, x in gains.items()))


if __name__ == "__main__":
    sys.exit(main())
