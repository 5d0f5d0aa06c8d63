"""Refuse a model that still has a SimPy environment of its own, whose processes nothing would ever run."""

import contextlib
import contextvars
from collections.abc import Iterable, Iterator
from typing import Any

import simpy

from sim.errors import ModelError
from sim.model.environment import Environment
from sim.support.patches import Patch

_made: contextvars.ContextVar[list[Any] | None] = contextvars.ContextVar("environments", default=None)


@contextlib.contextmanager
def refusing_strays(env: Environment, held: Iterable[simpy.Environment]) -> Iterator[None]:
    """For the set-up. One that the model runs by itself, to look ahead, is no stray."""
    before = [(other, other.now, _count_due(other) if other.now else 0) for other in held]
    made: list[Any] = []
    token = _made.set(made)
    try:
        yield
    finally:
        _made.reset(token)
    env._other_environments = before + [(other, now, 0) for other, now in made if not isinstance(other, Environment)]
    is_idle = not (_count_due(env) or env._tallies or env.cost.total or (env._events and env._events.rows))
    check_for_strays(env, is_idle=is_idle and bool(made))


def check_for_strays(env: Environment, *, is_idle: bool = False) -> None:
    if is_idle or any(other.now == now and _count_due(other) > due for other, now, due in env._other_environments):
        raise ModelError(
            "the model has a simpy.Environment() of its own, whose events are no part of this run: "
            "use the environment that the set-up function is given in its place"
        )


def _count_due(env: Any) -> int:
    return len(env._due() if hasattr(env, "_due") else env._queue)


def _noting(initialise: Any) -> Any:
    def __init__(env: simpy.Environment, *arguments: Any, **keywords: Any) -> None:
        initialise(env, *arguments, **keywords)
        if (made := _made.get()) is not None:
            made.append((env, env.now))

    return __init__


PATCH = Patch(simpy.Environment, "__init__", _noting)
