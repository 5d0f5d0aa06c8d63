"""Compiled runs that stay in their heaps, to be entered again and again: for rollouts, and for batches of states."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from sim.agents import batches
from sim.errors import Unsupported
from sim.model.environment import native_environment
from sim.model.futures import BEGIN, END, ERRAND, PREPARE, Futures
from sim.running.episode import long_run_engine
from sim.running.scripts import choosing

WORTH_COMPILING_A_CALL = 0.5  # seconds
_URGENT = 0


class Rewinder:
    """Each play starts from its mark, which is at first where the run began."""

    def __init__(self, run: Any, futures: Futures) -> None:
        from sim.compiled.ir.layouts import ASK, START

        self._run, self._orders, self._cost, self._ask = run, futures.orders, futures.cost, ASK
        futures.limit_to([*run.packer.things, *run.machine.generators])
        run.enter(START)
        self._do(PREPARE)
        self._mark = run.snapshot()

    def play(self, *, afresh: bool = False) -> float:
        """To the end, for the discounted cost."""
        run = self._run
        run.rewind(self._mark)
        run.fibre.events = 0
        if afresh:
            self._do(BEGIN)
        run.advance()
        self._do(END)
        return self._cost.item()

    def mark_last_event(self) -> None:
        """Start from just before the last event of the latest play."""
        run, events = self._run, self._run.fibre.events
        run.rewind(self._mark)
        run.advance(events - 1)
        self._mark = run.snapshot()

    def _do(self, errand: int) -> None:
        self._orders[ERRAND] = errand
        self._run.enter(self._ask)


@contextlib.contextmanager
def rewinding(futures: Futures, until: float, *, may_compile: bool = True) -> Iterator[Rewinder]:
    """For the environment that `futures` is attached to, which is of no use afterwards.

    Raises `Unsupported` if it cannot be compiled, or if something comes up that compiled code cannot do.
    """
    env, last = futures.env, None
    if not hasattr(env, "_taker"):
        raise Unsupported("the model is not on the native engine")
    if until < math.inf:
        env.schedule(last := env.event(), _URGENT, until - env.now)
    vars(env)["_errand"] = futures
    run = choosing.opened(env, last, may_compile)
    try:
        yield Rewinder(run, futures)
    except Exception as error:
        if run.fibre.failure is not error:
            raise
        raise Unsupported(str(error)) from error
    finally:
        run.undo()
        run.close()


def compiled_call(function: Callable[[], None], seconds_spent: float) -> Callable[[], bool] | None:
    """The function must share only arrays with Python.

    The result says whether it got to the end, and is no use if not.
    """
    if seconds_spent < choosing.WORTH_LOADING or long_run_engine() != "compiled":
        return None
    from sim.compiled.ir.layouts import ASK, DONE, START

    env = native_environment()(log=False)
    vars(env)["_errand"] = function
    try:
        run = choosing.opened(env, None, may_compile=seconds_spent >= WORTH_COMPILING_A_CALL)
    except Unsupported:
        return None
    run.enter(START)

    def call() -> bool:
        if run.heap.is_low:
            run.heap.collect()
        return bool(run.fibre.enter(ASK) == DONE)

    return call


batches.COMPILER[:] = [compiled_call]
