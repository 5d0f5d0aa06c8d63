"""How smoothly pages play: `python -m benchmarks.reports`, with the browsers that the tests use."""

import math
import tempfile
import time
from pathlib import Path

import analysis
import sim
from examples.staffing import cap_queue, centre, take_all
from scenarios import elevator
from tests.browsers import chromium, firefox

# Reading a pixel makes the browser finish the frame. The least of five tries leaves out the work of other programs.
FRAMES = """(() => {
    const { player } = one('.replay'), times = Array(100).fill(Infinity);
    for (let turn = 0; turn < 500; turn++) {
        const [frame, started] = [turn % 100, performance.now()];
        player.seek(player.start + (frame / 100) * (player.end - player.start));
        for (const canvas of all('canvas')) canvas.getContext('2d').getImageData(0, 0, 1, 1);
        times[frame] = Math.min(times[frame], performance.now() - started);
    }
    times.sort((a, b) => a - b);
    return [times[50], times[95]]; })()"""


def call_centre(out):
    policies = {"take all": take_all, "cap the queue": cap_queue}
    return sim.experiment(centre, policies, until=34_000, replications=1, log=True, out=out)


def tower(out):
    model = elevator.Elevators(elevator.Building(40, 24, speed=5, population=250), elevator.Day(), "collective")
    return sim.run(model, until=math.inf, engine="compiled", out=out)


if __name__ == "__main__":
    for make in call_centre, tower:
        with tempfile.TemporaryDirectory() as folder:
            result, started = make(Path(folder, "saved")), time.process_time()
            page, seconds = analysis.report(result), time.process_time() - started
            print(
                f"{make.__name__}: {len(result.events):,} events, {page.stat().st_size / 1e6:.1f} MB, {seconds:.1f} s"
            )
            for start in chromium, firefox:
                with start(Path(folder)) as browser:
                    median, slow = browser.open(page).value(FRAMES)
                print(f"    {start.__name__}: a frame takes {median:.1f} ms, and 95% take under {slow:.1f} ms")
