"""How long a user waits, cold and warm. Run `python -m benchmarks.startup` from the top of a clone."""

import tempfile
from pathlib import Path

from benchmarks.command import sojourn
from benchmarks.timing import report


def cold_and_warm(label, cache, *arguments):
    cold = sojourn(*arguments, cache=cache).seconds
    warm = min(sojourn(*arguments, cache=cache).seconds for _ in range(3))
    report(f"{label}, cold / warm", f"{cold:.1f} / {warm:.1f} s")


SCENARIOS = {
    "a tour of 50 cities": "tsp solve uniform:50 --iterations 5 --workers 1",
    "a route among 200 nodes": "route solve obstacles:200",
    "a short game of Tetris": "tetris play --games 1 --max-lines 10 --workers 1",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        report("sojourn --help", f"{min(sojourn('--help').seconds for _ in range(5)):.2f} s")
        report("sojourn demo, cold", f"{sojourn('demo', '--out', folder, cache=folder / 'demo').seconds:.0f} s")
        for name, controller in [("learned", folder / "learned-0"), ("huff", "huff")]:
            arguments = "elevator", "run", "--controller", controller
            cold_and_warm(f"one elevator hour, {name}", folder / name, *arguments)
            cold_and_warm("  with --out", folder / name, *arguments, "--out", folder / "out")
        arguments = "run", "examples/classics.py:bank", "--engine", "compiled", "--until", 100
        cold_and_warm("a small model", folder / "small", *arguments)
        for label, command in SCENARIOS.items():
            cold_and_warm(label, folder / label, *command.split())
