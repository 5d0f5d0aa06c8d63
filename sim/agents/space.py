"""What an agent sees and may do, and the checked copies of it that learners receive."""

import math
import weakref
from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from typing import Any

import numpy as np

from sim.agents.actions import Actions, Part, Quantities, Quantity, Real, Reals, fill, real_parts, whole_parts
from sim.agents.batches import Batch
from sim.errors import InputError, ModelError
from sim.support.arguments import check_count
from sim.support.code.origins import is_ours

_FLOAT, _BOOL = np.dtype(np.float64), np.dtype(np.bool_)


@dataclass(frozen=True)
class Space:
    """One of three kinds of decision.

    - `states` and `actions`: the state is a tuple of integers, each below its size in `states`.
    - `features` and `actions`: the state is a vector of that many floats.
    - `features` alone: the state is a matrix with a row for each candidate, and the action is a row's number.

    `actions` may also be a range of quantities, or a count or a range for each of `several` parts. `low` and `high`
    make the action a real number, or with lists several. `parts` then describes it, and `actions` counts the
    combinations, or the points of a grid, for learners that pick by number.

    For reports and plots, `states` may be a dict of sizes by name, and `features` and `actions` may be lists of names.
    Those become `state_names` and `action_names`. `meaning` says what the numbers describe. A saved policy is refused
    by an agent whose space differs in anything but its names.
    """

    states: tuple[int, ...] | None = None
    features: int | None = None
    actions: int | None = None
    meaning: str = ""
    state_names: tuple[str, ...] = field(default=(), compare=False, repr=False)
    action_names: tuple[str, ...] = field(default=(), compare=False, repr=False)
    parts: tuple[Part, ...] = field(default=(), repr=False)
    several: bool = field(default=False, repr=False)
    low: InitVar[Any] = None
    high: InitVar[Any] = None

    def __post_init__(self, low: Any, high: Any) -> None:
        self._take_names()
        self._take_parts(low, high)
        for name in ("low", "high") if self.parts else ():
            limits = tuple(getattr(part, name) for part in self.parts)
            vars(self)[name] = limits if self.several else limits[0]
        if (self.states is None) == (self.features is None):
            raise InputError("give an agent either states=(sizes of its integer parts) or features=(a number)")
        if self.states is not None:
            sizes = self.states if np.iterable(self.states) else (self.states,)
            object.__setattr__(self, "states", tuple(check_count("each size in states", size) for size in sizes))
            if not self.states or self.actions is None:
                raise InputError("an agent with states= needs at least one size, and actions=(a number)")
        for name in ("features", "actions"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, check_count(name, getattr(self, name)))

    def _take_names(self) -> None:
        given = vars(self)
        given.update(state_names=tuple(self.state_names), action_names=tuple(self.action_names))
        if isinstance(given["states"], Mapping):
            given.update(state_names=_names("states", given["states"]), states=tuple(given["states"].values()))
        for counted, named in (("features", "state_names"), ("actions", "action_names")):
            if isinstance(names := given[counted], list | tuple) and any(isinstance(name, str) for name in names):
                given.update({named: _names(counted, names), counted: len(names)})

    def _take_parts(self, low: Any, high: Any) -> None:
        given = vars(self)
        if low is not None or high is not None:
            if self.actions is not None:
                raise InputError("give an agent either actions= or low= and high=, not both")
            given.update(parts=real_parts(low, high), several=bool(np.ndim(low) or np.ndim(high)))
        elif isinstance(actions := given["actions"], range | list | tuple):
            given.update(parts=whole_parts(actions), several=not isinstance(actions, range))
        else:
            given["parts"] = tuple(Part(*part) for part in self.parts)  # as read from a file
            return
        given["actions"] = math.prod(part.levels for part in self.parts)

    @property
    def continuous(self) -> bool:
        return any(part.continuous for part in self.parts)

    def converter(self) -> Actions:
        """Between the numbers of actions and their values."""
        kinds = (Real, Reals) if self.continuous else (Quantity, Quantities)
        return kinds[self.several](self.parts or whole_parts(range(self.actions or 1)))

    def __str__(self) -> str:
        seen = f"states {self.states}" if self.states else f"{self.features} features"
        done = f" and {self.actions} actions" if self.actions else " for each candidate"
        if self.parts:
            steps = ["" if part.continuous else f" in steps of {part.step:g}" for part in self.parts]
            spans = [f"{part.low:g} to {part.high:g}{step}" for part, step in zip(self.parts, steps, strict=True)]
            done = f" and an action from {', and '.join(spans)}"
        return seen + done + (f" ({self.meaning})" if self.meaning else "")

    def reader(self, lend: bool = False) -> "Reader":
        """With `lend`, candidates are neither copied nor checked to be finite."""
        if self.states is not None:
            return TupleReader(self.states, self.actions or 0)
        if self.actions is not None:
            return VectorReader(self.features or 0, self.actions)
        return (CandidateLender if lend else CandidateReader)(self.features or 0)


def _names(argument: str, names: Any) -> tuple[str, ...]:
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputError(f"the names in {argument}= must be strings that all differ, not {list(names)}")
    return tuple(names)


class SpacePolicy:
    """A `rule`, which has `act(state, allowed)`, for the decisions of one space."""

    def __init__(self, rule: Any, space: Space) -> None:
        self.rule, self.space, self._reader = rule, space, space.reader()
        self._actions, self._dimensions = space.converter(), 1 if space.actions else 2

    def act(self, state: Any, allowed: Any = None) -> Any:
        """The best action in `state`, among those that the mask `allowed` permits.

        Given an array with a row for each of many states, and a row of `allowed` for each, it gives an array of
        actions.
        """
        if isinstance(state, np.ndarray) and state.ndim > self._dimensions:
            return act_on_many(self, state, allowed)
        return self._act_on_one(state, allowed)

    def _act_on_one(self, state: Any, allowed: Any) -> Any:
        seen = self._reader.state(state)
        mask, followed = self._reader.mask(seen, allowed), getattr(self.rule, "binding", None)
        action = followed.ask(seen, mask, None, None) if followed else self.rule.act(seen, mask)
        if not self.space.parts:
            return int(action)
        if getattr(self.rule, "gives_values", False):
            fill(self._actions.values, np.ravel(action))
        else:
            self._actions.take_number(int(action))
        return self._actions.given()


_batches = weakref.WeakKeyDictionary[SpacePolicy, Batch]()


def act_on_many(policy: SpacePolicy, states: np.ndarray, allowed: Any) -> np.ndarray:
    if (batch := _batches.get(policy)) is None or batch.states.shape[1:] != states.shape[1:]:
        rule = policy.rule
        is_fixed = is_ours(rule) and not hasattr(rule, "binding") and not getattr(rule, "counts_decisions", False)
        batch = _batches[policy] = Batch(SpacePolicy(rule, policy.space), states.shape[1:], is_fixed)
    return batch.act(states, allowed)


def whole(number: Any) -> int:
    if number != number or int(number) != number:
        raise ModelError(f"a part of a state must be a whole number, not {number}")
    return int(number)


class Reader:
    """Checks a state and its mask, and copies them, so that the model may reuse its own."""

    def __init__(self, actions: int) -> None:
        self.everything = np.ones(actions, np.bool_)
        self.everything.flags.writeable = False

    def state(self, state: Any) -> Any:
        raise NotImplementedError

    def mask(self, state: Any, allowed: Any) -> np.ndarray:
        return self.everything if allowed is None else _copy_mask(allowed, len(self.everything))

    def logged(self, state: Any, action: int) -> Any:
        """From the model's own `state`, since a policy may change its copy."""
        return self.state(state)


class TupleReader(Reader):
    def __init__(self, sizes: tuple[int, ...], actions: int) -> None:
        super().__init__(actions)
        self.sizes, self.places = sizes, tuple(range(len(sizes)))

    def state(self, state: Any) -> tuple[int, ...]:
        if isinstance(state, (list, np.ndarray)):
            if len(state) != len(self.sizes):
                raise ModelError(f"the state {state} does not have the {len(self.sizes)} parts of states={self.sizes}")
            parts = tuple(map(lambda place: whole(state[place]), self.places))
        else:
            parts = tuple(map(whole, state)) if isinstance(state, tuple) else (whole(state),)
        if len(parts) != len(self.sizes):
            raise ModelError(f"the state {parts} does not have the {len(self.sizes)} parts of states={self.sizes}")
        for i in range(len(parts)):
            if not 0 <= parts[i] < self.sizes[i]:
                raise ModelError(f"the state {parts} is outside states={self.sizes}: each part counts from 0")
        return parts


class VectorReader(Reader):
    def __init__(self, features: int, actions: int) -> None:
        super().__init__(actions)
        self.features = features

    def state(self, state: Any) -> np.ndarray:
        vector = np.array(state, np.float64)
        if vector.ndim != 1 or len(vector) != self.features:
            raise ModelError(f"the state has shape {vector.shape}, but the agent has features={self.features}")
        if not all_finite(vector):
            raise ModelError(f"the features of a state must be finite numbers, not {vector.tolist()}")
        return vector


class CandidateReader(Reader):
    def __init__(self, features: int) -> None:
        self.features = features

    def state(self, state: Any) -> np.ndarray:
        if len(state) == 0:
            raise ModelError("there are no candidates to choose from")
        rows = self._shaped(np.array(state, np.float64))
        if not all_finite(rows):
            raise ModelError(f"the features of candidates must be finite numbers, not {rows.tolist()}")
        return rows

    def mask(self, state: Any, allowed: Any) -> np.ndarray:
        return np.ones(len(state), np.bool_) if allowed is None else _copy_mask(allowed, len(state))

    def logged(self, state: Any, action: int) -> Any:
        return state[action]

    def _shaped(self, rows: np.ndarray) -> np.ndarray:
        if rows.ndim != 2 or rows.shape[-1] != self.features:
            raise ModelError(f"the candidates have shape {rows.shape}, but each needs features={self.features}")
        return rows


class CandidateLender(CandidateReader):
    def __init__(self, features: int) -> None:
        self.features, self._ones = features, np.ones(1, np.bool_)

    def mask(self, state: Any, allowed: Any) -> np.ndarray:
        if len(self._ones) < len(state):
            self._ones = np.ones(len(state), np.bool_)
        return self._ones[: len(state)] if allowed is None else _copy_mask(allowed, len(state))

    def state(self, state: Any) -> np.ndarray:
        if isinstance(state, np.ndarray) and state.dtype is _FLOAT and len(state) > 0:
            return self._shaped(state)
        return super().state(state)


def all_finite(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all())


def _copy_mask(allowed: Any, actions: int) -> np.ndarray:
    if len(allowed) != actions:
        raise ModelError(f"allowed has {len(allowed)} entries, but it must be a mask with one for each of {actions}")
    if isinstance(allowed, np.ndarray) and allowed.dtype is _BOOL and allowed.ndim == 1 and allowed.any():
        return allowed.copy()
    mask, any_allowed = np.empty(actions, np.bool_), False
    for action in range(actions):
        if allowed[action] != 0 and allowed[action] != 1:
            raise ModelError(f"allowed must be a mask of True and False, not {list(allowed)}")
        mask[action] = allowed[action] == 1
        any_allowed = any_allowed or allowed[action] == 1
    if not any_allowed:
        raise ModelError("no action is allowed: at least one entry of the mask must be True")
    return mask
