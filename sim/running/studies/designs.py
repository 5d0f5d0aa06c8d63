"""The designs that a study may try, and the model and the policy that each one stands for."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sim.agents.binding import Bindings
from sim.errors import InputError
from sim.running.experiments.grid import MAX_CELLS, TAKEN, one_type, with_parameters
from sim.storage.description import parameters_of
from sim.storage.policies import Team

OUR_COLUMNS = "status", "difference", "replications", "confirmed", "fresh"

Design = tuple[float, ...]  # for each axis, a real number or the place of a value


class Axis(NamedTuple):
    """One thing to choose: a real number from `low` to `high`, or else one of `values`."""

    name: str
    low: float
    high: float
    values: Sequence[Any] | None = None
    labels: Sequence[Any] = ()
    is_ordered: bool = True

    def value(self, place: float) -> Any:
        return place if self.values is None else self.values[int(place)]

    def label(self, place: float) -> Any:
        return place if self.values is None else self.labels[int(place)]

    def place_of(self, value: Any) -> float | None:
        if self.values is None:
            return float(value) if _is_number(value) and self.low <= value <= self.high else None
        if isinstance(value, str | Real) and value in self.labels:
            return float(self.labels.index(value))
        is_listed = isinstance(self.values, list)
        return next(
            (float(x) for x, own in enumerate(self.values if is_listed else ()) if np.array_equal(own, value)), None
        )


class Designs:
    """All that `over` allows. A keyword goes to the model or the policy, whichever takes it, or to both."""

    def __init__(self, model: Any, policy: Any, over: Any, where: Callable[..., object] | None = None) -> None:
        if not isinstance(over, Mapping) or not over or not all(isinstance(name, str) for name in over):
            raise InputError(f'over must give the values of each keyword, as in {{"staff": range(1, 9)}}, not {over!r}')
        if not callable(model):
            raise InputError(f"a model is a function that takes the environment, not {model!r}")
        if where is not None and not callable(where):
            raise InputError(f"where must be a function of the keywords, such as lambda s, S: s < S, not {where!r}")
        self.model, self.policy, self.where = model, policy, where
        self._vectors = {name: len(values) for name, values in over.items() if _is_vector(values)}
        self._keywords = list(over)
        self.axes = [axis for name, values in over.items() for axis in _axes(name, values)]
        self.names = [axis.name for axis in self.axes]
        for name in {*over} & {*TAKEN, *OUR_COLUMNS} - {"policy"}:
            raise InputError(f"a parameter cannot be called '{name}': the results have that column")
        self.low, self.high = np.array([(axis.low, axis.high) for axis in self.axes], float).T
        self.is_whole = np.array([axis.values is not None for axis in self.axes])
        self.is_ordered = np.array([axis.is_ordered for axis in self.axes])
        self.size = math.prod(math.inf if axis.values is None else len(axis.values) for axis in self.axes)
        self._chooses_policy = "policy" in over and not _named_in(model, ["policy"])
        if self._chooses_policy and policy is not None:
            raise InputError("over chooses the policy, so do not give one as well")

    def parameters(self, design: Design) -> dict[str, Any]:
        values = iter([axis.value(place) for axis, place in zip(self.axes, design, strict=True)])
        return {
            name: list(itertools.islice(values, self._vectors[name])) if name in self._vectors else next(values)
            for name in self._keywords
        }

    def labels(self, design: Design) -> dict[str, Any]:
        """Its leading columns in a frame."""
        return {axis.name: axis.label(place) for axis, place in zip(self.axes, design, strict=True)}

    def applied(self, design: Design) -> tuple[functools.partial[Any], Any]:
        """Its model and its policy."""
        given = self.parameters(design)
        policy = given.pop("policy") if self._chooses_policy else self.policy
        is_team = isinstance(policy, Mapping) and not isinstance(policy, Team)
        members = policy if is_team else {None: policy}
        ruled = {agent: _named_in(member, given) for agent, member in members.items()}
        named = _named_in(self.model, given)
        modelled = {name for name in given if name in named or not any(name in own for own in ruled.values())}
        if not _takes_any(self.model):
            strays, modelled = modelled - named, named
            ruled = {agent: own | strays if _takes_any(members[agent]) else own for agent, own in ruled.items()}
            for name in sorted(strays.difference(*ruled.values())):
                takers = "the model does not take" if policy is None else "neither the model nor the policy takes"
                raise InputError(f"{takers} the keyword '{name}'")
        tuned = {agent: _tuned(members[agent], {name: given[name] for name in own}) for agent, own in ruled.items()}
        model = with_parameters(self.model, {name: value for name, value in given.items() if name in modelled})
        return model, tuned if is_team else tuned[None]

    def allows(self, design: Design) -> bool:
        if self.where is None:
            return True
        given = self.parameters(design)
        return bool(self.where(**{name: given[name] for name in self._asked_for}))

    def every(self) -> list[Design]:
        return list(filter(self.allows, itertools.product(*(map(float, range(int(x) + 1)) for x in self.high))))

    def base(self, given: Mapping[str, Any]) -> Design:
        """These values, or else the keywords' own defaults where `over` allows them, or else the middles."""
        for name in given.keys() - self._keywords:
            raise InputError(f"base has '{name}', which is not in over")
        bound = self.model.keywords if isinstance(self.model, functools.partial) else {}
        given = {**{name: x for name, x in bound.items() if name in self._keywords}, **given}
        members = [
            member
            for member in Bindings(self.policy).members()
            if _signature(member) or dataclasses.is_dataclass(member)
        ]
        defaults = {name: x for thing in [*members, self.model] for name, x in parameters_of(thing).items()}
        wanted = {**defaults, **given}
        for name in self._vectors.keys() & wanted.keys():
            wanted |= {f"{name}_{place}": x for place, x in enumerate(np.atleast_1d(wanted[name]).tolist())}
        design = self.at(np.where(self.is_ordered, 0.5, 0.0)).tolist()
        for number, axis in enumerate(self.axes):
            if axis.name in wanted and (place := axis.place_of(wanted[axis.name])) is not None:
                design[number] = place
            elif axis.name in given or axis.name.rpartition("_")[0] in given.keys() & self._vectors.keys():
                raise InputError(
                    f"the base of '{axis.name}' must be one of its values, unlike {wanted.get(axis.name)!r}"
                )
        return tuple(design)

    def at(self, shares: np.ndarray) -> np.ndarray:
        """Rows of the unit cube as designs, with an equal part of it for each value."""
        whole = np.minimum(np.floor(shares * (self.high + 1)), self.high)
        return np.where(self.is_whole, whole, self.nearest(self.low + shares * (self.high - self.low)))

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """Real numbers are rounded to a millionth of their range, which keeps them short."""
        scale = 10.0 ** np.ceil(6 - np.log10(np.where(self.is_whole, 1e6, self.high - self.low)))
        return np.clip(np.round(points * scale) / scale, self.low, self.high) + 0.0

    def objects(self) -> dict[str, Any]:
        """The values that their labels do not describe in full."""
        return {
            axis.name: axis.values
            for axis in self.axes
            if not axis.is_ordered
            and not (all(type(x) in (str, bool) for x in axis.values or ()) and axis.values == axis.labels)
        }

    @functools.cached_property
    def _asked_for(self) -> list[str]:
        names = self._keywords if _takes_any(self.where) else sorted(_named_in(self.where, self._keywords))
        try:
            inspect.signature(self.where).bind(**dict.fromkeys(names))  # type: ignore[arg-type]
        except TypeError as error:
            raise InputError(f"where must take keywords of over, {', '.join(self._keywords)}, but is {error}") from None
        return names


def _is_vector(values: Any) -> bool:
    """Different pairs are choices, but a choice among copies of one pair would be none."""
    if not isinstance(values, list | tuple) or not values:
        return False
    are_reals = len(values) > 1 and all(_is_span(part) and part == values[0] for part in values)
    return are_reals or all(isinstance(part, range) for part in values)


def _is_span(values: Any) -> bool:
    return isinstance(values, tuple) and len(values) == 2 and all(_is_number(end) or end is None for end in values)


def _axes(name: str, values: Any) -> list[Axis]:
    if _is_vector(values):
        return [_axes(f"{name}_{place}", part)[0] for place, part in enumerate(values)]
    if _is_span(values):
        if None in values or not -math.inf < values[0] <= values[1] < math.inf:
            raise InputError(f"'{name}' needs a finite (low, high), with the low first, not {values}")
        return (
            [Axis(name, float(values[0]), float(values[1]))]
            if values[0] < values[1]
            else _axes(name, [float(values[0])])
        )
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"'{name}' needs a range, a list or a (low, high) pair, not {values!r}")
    if isinstance(values, range) and values:
        return [Axis(name, 0, len(values) - 1, values, values)]
    choices = list(values.values() if isinstance(values, Mapping) else itertools.islice(values, MAX_CELLS + 1))
    if not 0 < len(choices) <= MAX_CELLS:
        raise InputError(f"'{name}' has no values" if not choices else f"'{name}' has over {MAX_CELLS:,} values")
    choices = [choice.item() if isinstance(choice, np.generic) else choice for choice in choices]
    if not isinstance(values, Mapping) and all(map(_is_number, choices)):
        choices = sorted(set(choices))
        return [Axis(name, 0, len(choices) - 1, choices, one_type(choices))]
    choices = sorted(choices, key=repr) if isinstance(values, set | frozenset) else choices
    labels = one_type(list(values) if isinstance(values, Mapping) else choices)
    if len(set(labels)) < len(labels):  # as the functions from one factory do
        labels = [f"{place}: {label}" for place, label in enumerate(labels)]
    return [Axis(name, 0, len(choices) - 1, choices, labels, is_ordered=False)]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _signature(thing: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(thing).parameters.values())
    except (TypeError, ValueError):
        return []


def _takes_any(thing: Any) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in _signature(thing))


def _named_in(thing: Any, names: Iterable[str]) -> set[str]:
    own = [part.name for part in _signature(thing) if part.kind not in (part.VAR_KEYWORD, part.VAR_POSITIONAL)]
    fields = (
        [field.name for field in dataclasses.fields(thing) if field.init] if dataclasses.is_dataclass(thing) else []
    )
    return {*names} & {*own, *fields}


def _tuned(policy: Any, parameters: dict[str, Any]) -> Any:
    """A rule takes them after the state, a dataclass as fields, and a class or a factory as all its arguments."""
    if not parameters:
        return policy
    if dataclasses.is_dataclass(policy) and not isinstance(policy, type):
        return dataclasses.replace(policy, **parameters)
    first = _signature(policy)[0]
    if isinstance(policy, type) or first.name in parameters or first.default is not first.empty:
        return policy(**parameters)
    rule = functools.partial(policy, **parameters)
    vars(rule)["compilable"] = getattr(policy, "compilable", False)
    return rule
