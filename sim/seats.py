"""Seat policies and learners at a model's agents, behind one interface that both engines can call."""

import functools
import inspect
import types
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.errors import InputError, ModelError
from sim.log import Emitted
from sim.marks import in_python_apart
from sim.names import code_of
from sim.policies import TrainedPolicy
from sim.protocols import Transition
from sim.space import Space
from sim.streams import episode_key, open_stream

if TYPE_CHECKING:
    from sim.environment import Environment


class Since(NamedTuple):
    """What has happened to an agent since its last decision."""

    cost: float
    discount: float
    elapsed: float
    time: float


class Seat:
    """A policy object that acts greedily."""

    def __init__(self, occupant: Any) -> None:
        self.occupant = occupant

    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        return _number(self.occupant.act(state, allowed))

    def learn(self, transition: Transition) -> None:
        self.occupant.learn(transition)

    def observe(self, event: Emitted) -> None:
        self.occupant.observe(event)


class ExploringSeat(Seat):
    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        return _number(self.occupant.explore(state, allowed, rng))


class FunctionSeat(Seat):
    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        return _number(self.occupant(state))


class MaskedFunctionSeat(Seat):
    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        return _number(self.occupant(state, allowed))


class RespondingSeat(Seat):
    """For the adapters, whose users expect the last reward before they give the next action."""

    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        return _number(self.occupant.respond(state, allowed, since))


def _number(action: Any) -> float:
    return float(action) if isinstance(action, (int, float, np.integer, np.bool_)) else _unusual_number(action)


@in_python_apart
def _unusual_number(action: Any) -> float:
    """Such as a tensor with one element."""
    if getattr(action, "ndim", None) != 0:
        raise ModelError(f"a policy must return the number of an action, not {action!r}")
    return float(action)


@functools.cache
def _left_to_python(seat: type[Seat]) -> type[Seat]:
    """A subclass whose methods the compiled engine calls back, and does not compile."""

    def marked(method: Any) -> Any:
        twin = types.FunctionType(method.__code__, method.__globals__)
        return in_python_apart(functools.update_wrapper(twin, method))

    return type(seat.__name__, (seat,), {name: marked(getattr(seat, name)) for name in ("pick", "learn", "observe")})


class Crew:
    """Who decides for each agent, through all the episodes of one `run` or `train`."""

    def __init__(self, occupants: Any = None, *, training: bool = False, seed: int = 0) -> None:
        self.occupants, self.training, self.seed = occupants, training, seed
        self.names: set[str] = set()
        self._seats: dict[int, tuple[Seat, Space]] = {}

    def members(self) -> list[Any]:
        """Each distinct policy or learner, once."""
        given = self.occupants.values() if isinstance(self.occupants, Mapping) else [self.occupants]
        return list({id(occupant): occupant for occupant in given if occupant is not None}.values())

    def students(self) -> list[Any]:
        return [member for member in self.members() if hasattr(member, "learn")]

    def seat(self, env: "Environment", name: str, space: Space) -> tuple[Seat, bool]:
        """Return the seat for an agent, and whether its occupant learns."""
        occupant = self._occupant(name)
        learns = self.training and hasattr(occupant, "learn")
        if id(occupant) not in self._seats:
            if learns and hasattr(occupant, "start"):
                occupant.start(space, open_stream(episode_key(self.seed, "start", 0), code_of(name), 0))
            self._seats[id(occupant)] = _seat_for(_rule(occupant), learns), space
        seat, first_space = self._seats[id(occupant)]
        if learns and space != first_space:
            raise InputError(
                f"agent '{name}' has {space}, but shares its learner with one that has {first_space}: "
                "pass a dict with a learner for each agent"
            )
        _check_space(occupant, space, f"agent '{name}'")
        for event in subscriptions(occupant):
            env.subscribe(event, seat.observe)
        self.names.add(name)
        return seat, learns

    def space_of(self, occupant: Any) -> Space | None:
        return self._seats[id(occupant)][1] if id(occupant) in self._seats else None

    def check_all_seated(self) -> None:
        """A learner that no agent asked for would come back untrained, with no sign of it."""
        if self.training and not self.names:
            raise InputError("the model has no agent to train: make one with env.agent(...) in the set-up function")
        unused = set(self.occupants) - self.names if isinstance(self.occupants, Mapping) else ()
        if unused:
            raise InputError(f"the model has no agent called '{min(unused)}'; its agents are {sorted(self.names)}")

    def _occupant(self, name: str) -> Any:
        role = "learner" if self.training else "policy"
        if self.occupants is None:
            raise InputError(f"the model has an agent, '{name}', so it needs a {role}")
        if not isinstance(self.occupants, Mapping):
            return self.occupants
        if name not in self.occupants:
            raise InputError(f"there is no {role} for agent '{name}', only for {sorted(self.occupants)}")
        return self.occupants[name]


def subscriptions(occupant: Any) -> Sequence[str]:
    names = getattr(_rule(occupant), "subscriptions", ())
    return [names] if isinstance(names, str) else names


def _rule(occupant: Any) -> Any:
    """An agent checks its own states, so it skips the checks that a trained policy adds."""
    return occupant.rule if isinstance(occupant, TrainedPolicy) else occupant


def _seat_for(occupant: Any, learns: bool) -> Seat:
    if isinstance(occupant, type):
        raise InputError(f"pass an instance, {occupant.__name__}(), and not the class itself")
    if hasattr(occupant, "act"):
        seat = ExploringSeat if learns and hasattr(occupant, "explore") else Seat
    elif hasattr(occupant, "respond"):
        seat = RespondingSeat
    elif callable(occupant):
        seat = MaskedFunctionSeat if _wants_mask(occupant) else FunctionSeat
    else:
        raise InputError(f"a policy is a function of the state, or has act(state, allowed); {occupant!r} is neither")
    return (seat if getattr(occupant, "compilable", False) else _left_to_python(seat))(occupant)


def _wants_mask(function: Any) -> bool:
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < 2 or parameters[1].kind is not inspect.Parameter.POSITIONAL_OR_KEYWORD:
        return False
    return parameters[1].name == "allowed" or parameters[1].default is inspect.Parameter.empty


class FollowedPolicy:
    """Any form of policy, behind `act(state, allowed)`, for learners that follow a given one."""

    def __init__(self, policy: Any) -> None:
        self.policy, self._seat = policy, _seat_for(_rule(policy), learns=False)
        self.compilable = True  # the seat calls back into Python if it has to

    def check(self, space: Space) -> None:
        """Refuse a policy that was trained for another space."""
        _check_space(self.policy, space, "the agent")

    def act(self, state: Any, allowed: np.ndarray) -> float:
        return self._seat.pick(state, allowed, None, None)  # type: ignore[arg-type]  # a fixed policy uses neither

    def __repr__(self) -> str:
        return repr(self.policy)


def _check_space(policy: Any, space: Space, agent: str) -> None:
    if isinstance(policy, TrainedPolicy) and policy.space != space:
        raise InputError(f"the policy was trained for {policy.space}, but {agent} has {space}")
