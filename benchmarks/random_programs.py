"""Run random programs on SimPy and on the compiled engine, and keep those on which the two differ.

python -m benchmarks.random_programs 20000 --keep FOLDER
"""

import argparse
import collections
import pathlib
import tempfile
import time

from tests.sim.compiled.comparing import Engines
from tests.sim.compiled.generating import program

WARMERS, PROGRAMS_A_FORK = 12, 50


def _summary(results: collections.Counter[str]) -> str:
    return f"{results.total()} programs: " + ", ".join(f"{count} {result}" for result, count in results.most_common())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--keep", type=pathlib.Path, help="where to keep the programs that did not simply pass")
    parser.add_argument("--optimise", type=int, default=50, metavar="N", help="optimise one program in N, as for users")
    parser.add_argument("--statements", type=int, default=4, help="at the top level of a program's processes")
    options = parser.parse_args()
    folder, end = options.keep or pathlib.Path(tempfile.mkdtemp()), time.monotonic() + options.seconds
    folder.mkdir(parents=True, exist_ok=True)
    results = collections.Counter[str]()
    scratch = tempfile.TemporaryDirectory()
    warmers = [pathlib.Path(scratch.name, f"{seed}.py") for seed in range(WARMERS)]
    for seed, file in enumerate(warmers):
        file.write_text(program(seed, 8), "utf-8")
    with scratch, Engines(PROGRAMS_A_FORK, warmers) as engines:
        for seed in range(options.first, options.first + options.count):
            (file := folder.resolve() / f"random_{seed}.py").write_text(program(seed, options.statements), "utf-8")
            expected, found = engines.run(file, ["case_random"], optimises=seed % options.optimise == 0)
            refusals = [line for line in found.lines if line.startswith("raises Unsupported")]
            if refusals:
                result, detail = "refused", " ".join(found.lines[found.lines.index(refusals[0]) :][:2])
            elif found.lines != expected.lines or not expected.lines:
                result, detail = "DIFFERENT", f"{file} {found.verdict} {expected.verdict}"
            else:
                result, detail = "compiled" if found.verdict == "compiled" else "replayed", found.verdict
                if result == "replayed" and any(line.startswith("raises") for line in expected.lines):
                    result = "replayed to raise SimPy's error"
            results[result] += 1
            file.unlink() if result == "compiled" else print(seed, result, detail, flush=True)
            if results.total() % 100 == 0:
                print(_summary(results), flush=True)
            if time.monotonic() > end:
                break
    print(_summary(results))
    raise SystemExit(bool(results["DIFFERENT"]))


if __name__ == "__main__":
    main()
