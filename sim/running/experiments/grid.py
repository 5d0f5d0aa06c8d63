"""The cells of an experiment: each policy at each point of a grid of parameters."""

import dataclasses
import functools
import inspect
import itertools
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.storage.description import text_of
from sim.storage.policies import Team

MAX_CELLS = 100_000
TAKEN = ("policy", "replication", "cost", "discounted_cost", "time", "finished", "event", "entity", "value", "seed")

Grid = Mapping[str, Any] | Iterable[Mapping[str, Any]] | None


class Cell(NamedTuple):
    labels: dict[str, Any]  # its leading columns in the frames
    model: functools.partial[Any]
    policy: Any

    @property
    def name(self) -> str:
        """It says nothing of the other cells, so a grid may grow from 1, 2 to 1, 2, 2.5."""
        whole = {name: int(x) for name, x in self.labels.items() if isinstance(x, float) and x.is_integer()}
        return json.dumps(self.labels | whole, sort_keys=True)


def cells_of(model: Any, policies: Any, grid: Grid) -> list[Cell]:
    named, points = _named(policies), _points(grid)
    _check_size(len(named) * len(points))
    labels = _labels(points)
    models = [with_parameters(model, {name: value for name, (_, value) in point.items()}) for point in points]
    return [
        Cell(({} if name is None else {"policy": name}) | label, varied, policy)
        for label, varied in zip(labels, models, strict=True)
        for name, policy in named.items()
    ]


def _named(policies: Any) -> Mapping[Any, Any]:
    if isinstance(policies, list | tuple):
        raise InputError('give each policy a name, as in policies={"old": old, "new": new}')
    if isinstance(policies, Team) or not isinstance(policies, Mapping):
        return {None: policies}
    if not policies or not all(isinstance(name, str) for name in policies):
        raise InputError(f"policies must have at least one name, each a string, not {list(policies)}")
    return policies


def _points(grid: Grid) -> list[dict[str, tuple[Any, Any]]]:
    """Each parameter of each point, as its label and its value."""
    if grid is None or isinstance(grid, Mapping):
        axes = {name: _axis(name, values) for name, values in (grid or {}).items()}
        _check_size(math.prod(map(len, axes.values())))
        return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]
    grid = grid if isinstance(grid, Iterable) else ()
    rows = grid.to_dict("records") if hasattr(grid, "to_dict") else list(itertools.islice(grid, MAX_CELLS + 1))
    if not rows or not all(isinstance(row, Mapping) and row.keys() == rows[0].keys() for row in rows):
        raise InputError("a grid is a dict with the values of each parameter, or a list of dicts with the same keys")
    return [{name: (row[name], row[name]) for name in rows[0]} for row in rows]


def _axis(name: str, values: Any) -> list[tuple[Any, Any]]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    pairs = values.items() if isinstance(values, Mapping) else ((value, value) for value in values)
    if not (axis := list(itertools.islice(pairs, MAX_CELLS + 1))):
        raise InputError(f"the grid has no values for '{name}'")
    return axis


def _labels(points: list[dict[str, tuple[Any, Any]]]) -> list[dict[str, Any]]:
    for name in points[0].keys() & TAKEN:
        raise InputError(f"a parameter cannot be called '{name}': the results have that column")
    columns = {name: one_type([point[name][0] for point in points]) for name in points[0]}
    labels = [{name: column[place] for name, column in columns.items()} for place in range(len(points))]
    seen = set()
    for label in labels:
        if (key := tuple(label.values())) in seen:
            raise InputError(f"the grid has {label} twice; values that print alike need names, as in {{'name': value}}")
        seen.add(key)
    return labels


def one_type(values: list[Any]) -> list[Any]:
    """A column is whole numbers, numbers, truth values, or else text."""
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    types = set(map(type, values))
    if types == {bool} or (types == {int} and max(map(abs, values)) < 2**63):
        return values
    if types <= {int, float} and not any(map(math.isnan, values)):
        return [float(value) for value in values]
    return [str(value) if isinstance(value, str) else text_of(value) for value in values]


def with_parameters(model: Any, parameters: dict[str, Any]) -> functools.partial[Any]:
    """A function takes them as keywords, and a dataclass as fields."""
    if dataclasses.is_dataclass(model) and not isinstance(model, type):
        fields = parameters.keys() & {field.name for field in dataclasses.fields(model)}
        model = dataclasses.replace(model, **{name: parameters[name] for name in fields})
        parameters = {name: value for name, value in parameters.items() if name not in fields}
    if not callable(model):
        raise InputError(f"a model is a function that takes the environment, not {model!r}")
    try:
        inspect.signature(model).bind(None, **parameters)
    except TypeError as error:
        raise InputError(f"the model must take the environment and the parameters that vary: {error}") from None
    return functools.partial(model, **parameters)


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"an experiment may have {MAX_CELLS:,} combinations of policy and parameters, and this has more"
        )
