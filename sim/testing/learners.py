"""The learner's contract, as a check that anyone can run against their own class."""

import functools
from collections.abc import Callable
from typing import Any

from simpy.events import ProcessGenerator

from sim.agents.agent import Agent
from sim.errors import CheckFailed, InputError, ModelError
from sim.model.environment import Environment
from sim.running.training.train import Trained, train

DISCOUNT_RATE = 0.05
STATES, ACTIONS = 2, 3

# For each state and action: the cost, the time that it takes, and the next state, or END.
END = -1
Outcomes = tuple[tuple[tuple[float, float, int], ...], ...]
_STAY, _WAIT = (1.0, 1.0, 0), (1.0, 1.0, END)

# Each problem, whose best first action is 1, with what it means if the learner finds another.
PROBLEMS: list[tuple[Outcomes, str]] = [
    (((_WAIT, (0.2, 1.0, END), _WAIT), (_WAIT,) * 3), "it does not minimise: transition.cost is a cost, not a reward"),
    (
        (((0.0, 1.0, 1), (0.4, 1.0, END), (0.0, 1.0, 1)), (_WAIT,) * 3),
        "it does not look ahead: it must count the value of transition.next_state",
    ),
    (
        (((0.1, 1.0, 0), (0.3, 10.0, 0), (0.1, 1.0, 0)), (_STAY,) * 3),
        "it ignores how long an action takes: it must use transition.discount, and no constant factor",
    ),
]


def check_learner(make: Callable[[], Any], *, features: bool = False, episodes: int = 300) -> None:
    """Train learners from `make()` on small problems with known answers. Raise `CheckFailed` at the first fault.

    States are tuples of integers, or vectors with `features`. Give a slow learner more `episodes`.
    """
    if hasattr(make, "learn") and not isinstance(make, type):
        raise InputError(
            "check_learner needs a new learner for each problem: pass the class, or a function that makes one"
        )
    for method in ("act", "learn"):
        if not callable(getattr(make(), method, None)):
            raise CheckFailed(f"a learner needs the method {method}")

    def trained(outcomes: Outcomes, count: int, engine: str = "simpy", *, masked: bool = False) -> Trained:
        model = functools.partial(_model, outcomes, features, masked)
        settings: dict[str, Any] = {"discount_rate": DISCOUNT_RATE, "until": 100, "episodes": count, "log": True}
        try:
            return train(model, make(), engine=engine, **settings)
        except ModelError as error:
            raise CheckFailed(f"the learner must pick an allowed action: {error}") from error

    first, again, compiled = (trained(PROBLEMS[-1][0], 5, e, masked=True).runs for e in ("simpy", "simpy", "compiled"))
    assert first and again and compiled
    if not first.decisions.equals(again.decisions):
        raise CheckFailed("one seed gave two results: draw only from the generators that start and explore receive")
    if not first.decisions.equals(compiled.decisions):
        raise CheckFailed("the learner acts differently on the two engines: it must depend only on what it is given")
    for outcomes, fault in PROBLEMS:
        if trained(outcomes, episodes).policy.act((1.0, 0.0) if features else (0,)) != 1:
            raise CheckFailed(f"the learner did not find the best action. Either it needs more episodes, or {fault}")


def _model(outcomes: Outcomes, features: bool, masked: bool, env: Environment) -> None:
    if features:
        env.process(_act(env, env.agent("agent", features=STATES, actions=ACTIONS), outcomes, masked, _as_vector))
    else:
        env.process(_act(env, env.agent("agent", states=STATES, actions=ACTIONS), outcomes, masked, _as_tuple))


def _as_vector(state: int) -> tuple[float, float]:
    return 1.0 - state, float(state)


def _as_tuple(state: int) -> tuple[int]:
    return (state,)


def _act(env: Environment, agent: Agent, outcomes: Outcomes, masked: bool, show: Any) -> ProcessGenerator:
    state = 0
    while True:
        barred = env.stream("mask").integers(ACTIONS) if masked else -1
        cost, time, state = outcomes[state][agent.decide(show(state), [u != barred for u in range(ACTIONS)])]
        env.cost.charge(cost)
        yield env.timeout(time)
        if state == END:
            agent.finish()
            state = 0
            yield env.timeout(9)
