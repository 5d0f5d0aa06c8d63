"""`Environment.run`, which stays in Python so that it can give an error the traceback that SimPy would."""

import functools
import os
from types import TracebackType
from typing import Any

import simpy.core

_SimPyEnvironment, _SimPyEvent = simpy.core.Environment, simpy.core.Event


@functools.wraps(_SimPyEnvironment.run)
def run(self: Any, until: Any = None) -> Any:
    try:
        return self._run_natively(until)
    except BaseException as error:
        steps = [step for step in _steps(error.__traceback__)[1:] if not _is_native(step)]
        if not steps and error.__cause__ is not None:
            steps = _steps_of_a_failure()
        error.__traceback__ = None
        for step in reversed(steps):
            error.__traceback__ = TracebackType(error.__traceback__, step.tb_frame, step.tb_lasti, step.tb_lineno)
        raise


def _steps(traceback: TracebackType | None) -> list[TracebackType]:
    steps = []
    while traceback:
        steps.append(traceback)
        traceback = traceback.tb_next
    return steps


def _is_native(step: TracebackType) -> bool:
    return step.tb_frame.f_code.co_filename.replace(os.sep, "/").startswith("sim/native/")


def _steps_of_a_failure() -> list[TracebackType]:
    """Where SimPy raises the error of an event that nothing has handled."""
    env = object.__new__(_SimPyEnvironment)
    _SimPyEnvironment.__init__(env)
    _SimPyEvent(env).fail(LookupError())
    try:
        env.run()
    except LookupError as error:
        return _steps(error.__traceback__)[1:]
    return []
