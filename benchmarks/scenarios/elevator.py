"""The paper's learner: its results, speed and memory. Run `python -m benchmarks.scenarios.elevator` (ten minutes)."""

import tempfile
from pathlib import Path

from benchmarks import queues
from benchmarks.command import sojourn
from benchmarks.timing import best_seconds, report
from scenarios import elevator

HOURS, TEST_HOURS, TEST_SEED = 60_000, 1000, 100


def against_torch():
    import torch

    torch.set_num_threads(1)
    model = elevator.Elevators()

    def with_torch():
        network = torch.nn.Sequential(torch.nn.Linear(47, 20), torch.nn.Sigmoid(), torch.nn.Linear(20, 2))
        elevator.train(model, 10, elevator.paper_learner(model.building, approximator=network), engine="simpy")

    elevator.train(model, 1)
    slow, fast = best_seconds(with_torch, lambda: elevator.train(model, 4000), repeats=3)
    report("an hour of training on SimPy and torch", f"{slow / 10 * 1000:.0f} ms")
    report("  compiled, times faster", f"{slow / 10 / (fast / 4000):.0f}")


def against_simpy():
    """A tenth of the training, beside a hundredth of 10 million customers."""
    elevator.train(elevator.Elevators(), 1)
    jobs = lambda: elevator.train(elevator.Elevators(), HOURS // 10), lambda: queues.bare_simpy(1e5 / queues.LOAD)
    training, serving = best_seconds(*jobs, repeats=3)
    report("training, over SimPy's time for 10 million customers", f"{10 * training / (100 * serving):.2f}")


def results(folder):
    trainings = {f"seed-{seed}": ["--hours", HOURS, "--seed", seed] for seed in (1, 2, 3)}
    trainings["online"] = ["--hours", HOURS, "--seed", 1, "--reinforcement", "online"]
    trainings["a-tenth"] = ["--hours", HOURS // 10, "--seed", 1]
    for name, options in trainings.items():
        _, seconds, megabytes = sojourn("elevator", "train", "--out", folder / name, *options)
        report(f"training {name}", f"{seconds:.0f} s, {megabytes:.0f} MB")
    controllers = [*(folder / name for name in trainings), "lqf", "huff", "collective"]
    table = sojourn("elevator", "compare", *controllers, "--hours", TEST_HOURS, "--seed", TEST_SEED).output
    print(table.replace(f"{folder}/", ""))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        results(Path(scratch))  # first, since a child's peak memory starts from this process's own
    against_torch()
    against_simpy()
