"""Bind policies and learners to a model's agents, behind one interface that every engine can call."""

import functools
import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.agents.actions import as_numbers, fill
from sim.agents.protocols import Emitted, Transition
from sim.agents.space import Space, SpacePolicy
from sim.errors import InputError, ModelError
from sim.support.decorators import in_python_apart


class Since(NamedTuple):
    """What has happened to an agent since its last decision."""

    cost: float
    discount: float
    elapsed: float
    time: float


class Binding:
    """A policy object that acts greedily. If an action has both a number and values, it `gives_values` or not."""

    def __init__(self, policy: Any, gives_values: bool) -> None:
        self.policy, self.gives_values = policy, gives_values

    def ask(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> Any:
        return self.policy.act(state, allowed)

    def pick(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> float:
        return _number(self.ask(state, allowed, rng, since))

    def fill(self, values: np.ndarray, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> None:
        fill(values, self.ask(state, allowed, rng, since))

    def temporal_difference(self, transition: Transition) -> float:
        return float(self.policy.temporal_difference(transition))

    def learn(self, transition: Transition) -> None:
        self.policy.learn(transition)

    def observe(self, event: Emitted) -> None:
        self.policy.observe(event)

    def subscriptions(self) -> Sequence[str]:
        names = getattr(self.policy, "subscriptions", ())
        return [names] if isinstance(names, str) else names


class ExploringBinding(Binding):
    def ask(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> Any:
        return self.policy.explore(state, allowed, rng)


class FunctionBinding(Binding):
    def ask(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> Any:
        return self.policy(state)


class MaskedFunctionBinding(Binding):
    def ask(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> Any:
        return self.policy(state, allowed)


class RespondingBinding(Binding):
    """For the adapters, whose users expect the last reward before they give the next action."""

    def ask(self, state: Any, allowed: np.ndarray, rng: np.random.Generator, since: Since) -> Any:
        return self.policy.respond(state, allowed, since)


def _number(action: Any) -> float:
    return float(action) if isinstance(action, (int, float, np.integer, np.bool_)) else _unusual_number(action)


@in_python_apart
def _unusual_number(action: Any) -> float:
    """Such as a tensor with one element."""
    if getattr(action, "ndim", None) != 0:
        raise ModelError(f"a policy must return the number of an action, not {action!r}")
    return float(action)


@functools.cache
def _left_to_python(binding: type[Binding]) -> type[Binding]:
    """A subclass whose methods the compiled engine calls back, if it cannot compile the policy."""

    def marked(method: Any) -> Any:
        twin = types.FunctionType(method.__code__, method.__globals__)
        vars(functools.update_wrapper(twin, method)).update(optional=True, reaches=lambda binding, *_: binding.policy)
        return in_python_apart(twin)

    methods = {name: getattr(binding, name) for name in ("pick", "temporal_difference", "learn", "observe")}
    methods["fill"] = _fill_in_python
    return type(binding.__name__, (binding,), {name: marked(method) for name, method in methods.items()})


def _fill_in_python(self: Binding, values: np.ndarray, state: Any, allowed: Any, rng: Any, since: Since) -> None:
    fill(values, as_numbers(self.ask(state, allowed, rng, since)))


class Bindings:
    """Who decides for each agent, through all the episodes of one `run` or `train`.

    A `coach` is given each new binding, its space, its agent's name and whether it learns, and may wrap it.
    """

    def __init__(self, policies: Any = None, *, training: bool = False, coach: Any = None) -> None:
        self.policies, self.training, self.coach = policies, training, coach
        self.names: set[str] = set()
        self._bound: dict[int, tuple[Binding, Space]] = {}

    def members(self) -> list[Any]:
        """Each distinct policy or learner, once."""
        given = self.policies.values() if isinstance(self.policies, Mapping) else [self.policies]
        return list({id(policy): policy for policy in given if policy is not None}.values())

    def learners(self) -> list[Any]:
        return [member for member in self.members() if hasattr(member, "learn")]

    def bind(self, name: str, space: Space, starting_stream: Callable[[], np.random.Generator]) -> tuple[Binding, bool]:
        """Return the binding for an agent, and whether its policy learns."""
        policy = self._policy_of(name)
        learns = self.training and hasattr(policy, "learn")
        if id(policy) not in self._bound:
            if learns and hasattr(policy, "start"):
                policy.start(space, starting_stream())
            made = _binding_for(policy, learns)
            self._bound[id(policy)] = self.coach(made, space, name, learns) if self.coach else made, space
        binding, first_space = self._bound[id(policy)]
        if learns and space != first_space:
            raise InputError(
                f"agent '{name}' has {space}, but shares its learner with one that has {first_space}: "
                "pass a dict with a learner for each agent"
            )
        _check_space(policy, space, f"agent '{name}'")
        if space.continuous and space.actions == 1 and not binding.gives_values:
            raise InputError(f"agent '{name}' has too many continuous parts for a grid: leave the learner to sim.train")
        self.names.add(name)
        return binding, learns

    def rewind(self) -> None:
        """An episode begins, however the last one ended."""
        for member in self.members():
            while isinstance(member, SpacePolicy | FollowedPolicy):
                member = member.rule if isinstance(member, SpacePolicy) else member.policy
            if getattr(member, "counts_decisions", False):
                member.rewind()

    def made(self) -> list[Binding]:
        return [binding for binding, _ in self._bound.values()]

    def space_of(self, policy: Any) -> Space | None:
        return self._bound[id(policy)][1] if id(policy) in self._bound else None

    def check_all_bound(self) -> None:
        """A learner that no agent asked for would come back untrained, with no sign of it."""
        if self.training and not self.names:
            raise InputError("the model has no agent to train: make one with env.agent(...) in the set-up function")
        unused = set(self.policies) - self.names if isinstance(self.policies, Mapping) else ()
        if unused:
            raise InputError(f"the model has no agent called '{min(unused)}'; its agents are {sorted(self.names)}")

    def _policy_of(self, name: str) -> Any:
        role = "learner" if self.training else "policy"
        if self.policies is None:
            raise InputError(f"the model has an agent, '{name}', so it needs a {role}")
        if not isinstance(self.policies, Mapping):
            return self.policies
        if name not in self.policies:
            raise InputError(f"there is no {role} for agent '{name}', only for {sorted(self.policies)}")
        return self.policies[name]


def _binding_for(policy: Any, learns: bool) -> Binding:
    is_learned = isinstance(policy, SpacePolicy) or hasattr(policy, "learn")
    if isinstance(policy, SpacePolicy):  # an agent checks its own states, so it skips the checks that this adds
        policy = policy.rule
    if isinstance(policy, FollowedPolicy):  # it has been bound already
        return policy.binding
    if isinstance(policy, type):
        raise InputError(f"pass an instance, {policy.__name__}(), and not the class itself")
    if hasattr(policy, "act"):
        binding = ExploringBinding if learns and hasattr(policy, "explore") else Binding
    elif hasattr(policy, "respond"):
        binding = RespondingBinding
    elif callable(policy):
        binding = MaskedFunctionBinding if _wants_mask(policy) else FunctionBinding
    else:
        raise InputError(f"a policy is a function of the state, or has act(state, allowed); {policy!r} is neither")
    binding = binding if getattr(policy, "compilable", False) else _left_to_python(binding)
    return binding(policy, bool(getattr(policy, "gives_values", not is_learned)))


def _wants_mask(function: Any) -> bool:
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < 2 or parameters[1].kind is not inspect.Parameter.POSITIONAL_OR_KEYWORD:
        return False
    return parameters[1].name == "allowed" or parameters[1].default is inspect.Parameter.empty


class FollowedPolicy:
    """Any form of policy, behind `act(state, allowed)`, for learners that follow a given one."""

    def __init__(self, policy: Any) -> None:
        self.policy, self.binding = policy, _binding_for(policy, learns=False)
        self.gives_values = self.binding.gives_values
        self.compilable = True  # the binding calls back into Python if it has to

    def check(self, space: Space) -> None:
        """Refuse a policy that was trained for another space."""
        _check_space(self.policy, space, "the agent")

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        return self.binding.pick(state, allowed, None, None)  # type: ignore[arg-type]  # a fixed policy uses neither

    def __repr__(self) -> str:
        return repr(self.policy)


def _check_space(policy: Any, space: Space, agent: str) -> None:
    if isinstance(policy, SpacePolicy) and policy.space != space:
        raise InputError(f"the policy was trained for {policy.space}, but {agent} has {space}")
