"""Time things side by side."""

import time


def best_seconds(*jobs, repeats=5):
    """The least CPU time of each job. They take turns, so that a slow spell of the machine hits all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for place, job in enumerate(jobs):
            started = time.process_time()
            job()
            best[place] = min(best[place], time.process_time() - started)
    return best


def report(label, value, note=""):
    print(f"{label:58}{value!s:>16}   {note}", flush=True)
