"""`--explain`: which engine ran, and where the time went, by sampling the lines of the user's own files."""

import atexit
import collections
import contextlib
import dis
import linecache
import os
import signal
import sys
import time
import types

from sim.native import install
from sim.running.scripts import choosing
from sim.running.scripts.acceleration import obstacle
from sim.support.code.origins import is_users, package_of

SECONDS_A_SAMPLE, MOST_LINES = 0.001, 10
ENGINE, OTHER = "the engine", "starting, and other libraries"

PANDAS_ADVICE = """\
pandas takes {share:.0%} of the time, in processes, above all at {place}. No engine can speed that up.
Have the process append a dict for each row to a list, and make the frame once, after the run:
    rows.append({{"id": number, "wait": wait}})    # in the process
    results = pd.DataFrame(rows)                  # after env.run()"""

Line = tuple[str, int]


def explain_at_exit(engine: str) -> None:
    profile = _Profile()
    choosing.explains.append(True)
    atexit.register(profile.report, engine, os.getpid())
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, profile.sample)
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_SAMPLE, SECONDS_A_SAMPLE)


class _Profile:
    def __init__(self) -> None:
        self.seconds: dict[Line | str, float] = collections.defaultdict(float)
        self.in_pandas: dict[Line, float] = collections.defaultdict(float)
        self.started = self.sampled = time.process_time()
        self.in_children = _seconds_in_children()

    def sample(self, number: int, frame: types.FrameType | None) -> None:
        """A signal waits for Python code to run, so each sample stands for all the time since the last."""
        now = time.process_time()
        span, self.sampled = now - self.sampled, now
        # A process that is just waking has not run yet: the time was the engine's.
        is_engine = bool(frame and _is_process(frame) and frame.f_code.co_code[frame.f_lasti] == dis.opmap["RESUME"])
        called = ""
        while frame and not _is_written(frame.f_code.co_filename):
            called, frame = package_of(frame.f_globals.get("__name__")), frame.f_back
        if frame is None or is_engine or called == "simpy":
            self.seconds[ENGINE if frame else OTHER] += span
            return
        self.seconds[line := (frame.f_code.co_filename, frame.f_lineno or 0)] += span
        while frame and not _is_process(frame):
            frame = frame.f_back
        if frame and called == "pandas":
            self.in_pandas[line] += span

    def report(self, engine: str, process: int) -> None:
        if os.getpid() != process:
            return
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, 0)
        lines = [f"Engine: {_engine_that_ran(engine)}.", f"Time: {time.process_time() - self.started:.2f} s."]
        total = sum(self.seconds.values())
        for place, seconds in sorted(self.seconds.items(), key=lambda item: -item[1])[:MOST_LINES]:
            text = place if isinstance(place, str) else f"{_name(place)}  {linecache.getline(*place).strip()[:80]}"
            lines += [f"{seconds / total:6.0%}  {text}"] if seconds >= 0.005 * total else []
        if sum(self.in_pandas.values()) > total / 5:
            worst = max(self.in_pandas, key=self.in_pandas.__getitem__)
            lines.append(PANDAS_ADVICE.format(share=sum(self.in_pandas.values()) / total, place=_name(worst)))
        if (in_workers := _seconds_in_children() - self.in_children) >= 0.1:
            lines.append(f"Other processes took {in_workers:.2f} s more. To see where, run the model in one process.")
        with contextlib.suppress(AttributeError, OSError, ValueError):  # the program may have closed it
            sys.stdout.flush()
        print(*lines, sep="\n", file=sys.stderr)


def _engine_that_ran(wanted: str) -> str:
    if "simpy" not in sys.modules:
        return "none, because the program did not import SimPy"
    if install.is_installed():
        usual = "native, " + ("as asked" if wanted == "native" else "which runs any SimPy program")
        return ".\nEngine: ".join(choosing.verdicts()) or usual
    reason = obstacle(sys.modules["simpy"])
    return "simpy, " + (f"since {reason}" if wanted != "simpy" and reason else "as asked")


def _seconds_in_children() -> float:
    return os.times().children_user + os.times().children_system


def _is_written(file: str) -> bool:
    """By the user. Libraries generate code too, as for a named tuple, and that has no line to show."""
    return is_users(file) and file != "<string>"


def _is_process(frame: types.FrameType) -> bool:
    return bool(frame.f_code.co_flags & 0x20) and frame.f_code.co_name != "<genexpr>"


def _name(line: Line) -> str:
    return f"{os.path.basename(line[0])}:{line[1]}"
