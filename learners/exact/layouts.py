"""Transitions and costs, from each of the layouts in which textbooks and other libraries write them."""

from typing import Any

import numpy as np
from scipy import sparse

from learners.exact import inputs
from sim import InputError

Arranged = tuple[sparse.csr_array, np.ndarray, np.ndarray | None]


class _Given:
    """Numbers in up to three dimensions. With three, `rows` has the first two as one, so that it may be sparse."""

    def __init__(self, name: str, given: Any) -> None:
        holds_objects = isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.dtype(object)
        parts = list(given) if holds_objects and np.iterable(given) else []
        self.is_list = bool(parts) and all(getattr(part, "ndim", None) == 2 for part in parts)
        self.is_sparse_list = self.is_list and any(map(sparse.issparse, parts))
        if self.is_sparse_list:
            if len({part.shape for part in parts}) > 1:
                raise InputError(f"the matrices in {name} must all have one shape")
            self.shape = len(parts), *parts[0].shape
            self.rows = sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
        else:
            whole = given if sparse.issparse(given) else inputs.numbers(name, parts or given)
            self.shape = whole.shape
            self.rows = whole.reshape(-1, whole.shape[2]) if whole.ndim == 3 and whole.size else whole

    def by_state(self, actions_first: bool) -> Any:
        """With the row state × actions + action."""
        if len(self.shape) < 3 or not actions_first:
            return self.rows
        return sparse.csr_array(self.rows)[np.arange(self.rows.shape[0]).reshape(self.shape[:2]).T.ravel()]


def arranged(transitions: Any, costs: Any, first_axis: str | None) -> Arranged:
    """The matrix, the mean cost of each state and action, and, if it matters, the cost of each entry of the matrix."""
    if first_axis not in (None, "states", "actions"):
        raise InputError(f"first_axis must be 'states' or 'actions', not {first_axis!r}")
    moves, paid = _Given("transitions", transitions), _Given("costs", costs)
    if len(paid.shape) not in (1, 2, 3) or 0 in paid.shape:
        raise InputError(f"costs must have shape (states, actions), or that of transitions, not {paid.shape}")
    orders = [first_axis == "actions"] if first_axis else [True] if moves.is_sparse_list else [False, True]
    fitting = {order: size for order in orders if (size := _size(moves.shape, paid.shape, order))}
    if not fitting:
        raise InputError(_misfit(moves, paid))
    if len(fitting) == 2:
        orders = _likely_orders(moves, fitting[False][0], fitting[True][0])
    readings = [_reading(moves, paid, order, *size) for order, size in fitting.items() if order in orders]
    if len(readings) == 2 and not _same(*readings):
        raise InputError(
            f"transitions has the shape {moves.shape}, so its order is not clear: pass first_axis='states' if it is "
            "indexed [state, action, next state], or first_axis='actions' for [action, state, next state], as in "
            "pymdptoolbox"
        )
    return readings[0]


def _size(moves: tuple[int, ...], paid: tuple[int, ...], actions_first: bool) -> tuple[int, int] | None:
    """The numbers of states and actions, if the two shapes agree on them."""
    if len(moves) == 3:
        states, actions = moves[1::-1] if actions_first else moves[:2]
    elif len(moves) == 2 and moves[1]:
        states = moves[1] if paid == moves or len(paid) == 3 else paid[0]
        actions = moves[0] // states
    else:
        return None
    if not actions or moves[-1] not in (states, states + 1) or np.prod(moves[:-1]) != states * actions:
        return None
    by_outcome = [moves, (states, actions, moves[-1]), (actions, states, moves[-1])]
    return (states, actions) if paid in [(states,), (states, actions), *by_outcome] else None


def _likely_orders(moves: _Given, states: int, states_if_swapped: int) -> list[bool]:
    """Whether the actions come first, when both orders fit."""
    if states != states_if_swapped:  # one of the two would need a column for the end
        return [states_if_swapped == moves.shape[-1]]
    if moves.is_list:
        return [True]
    return [False, True] if len(moves.shape) == 3 and moves.shape[-1] == states else [False]


def _misfit(moves: _Given, paid: _Given) -> str:
    if len(paid.shape) != 2:
        return f"costs must have shape (states, actions), or that of transitions, {moves.shape}, not {paid.shape}"
    states, actions = paid.shape
    if moves.is_sparse_list:
        return f"the costs call for {actions} matrices of transitions, each {states} by {states}"
    return (
        f"with {states} states and {actions} actions in costs, transitions must have shape {states, actions, states}, "
        f"{actions, states, states} or {states * actions, states}, not {moves.shape}"
    )


def _reading(moves: _Given, paid: _Given, actions_first: bool, states: int, actions: int) -> Arranged:
    matrix = sparse.csr_array(moves.by_state(actions_first), dtype=np.float64, copy=True)
    try:
        matrix.check_format()  # kernels do not check their indices
    except ValueError as error:
        raise InputError(f"transitions is not a valid sparse matrix: {error}") from None
    matrix.sum_duplicates()
    matrix.resize(states * actions, states + 1)
    if paid.shape in ((states,), (states, actions)):
        costs = paid.rows.toarray() if sparse.issparse(paid.rows) else paid.rows
        return matrix, np.broadcast_to(costs.reshape(states, -1), (states, actions)).astype(float, order="C"), None
    matrix.eliminate_zeros()  # what cannot happen may have any cost
    swapped = paid.is_sparse_list or (actions_first if states == actions else paid.shape[0] != states)
    rows = np.repeat(np.arange(states * actions), np.diff(matrix.indptr))
    each = sparse.csr_array(paid.by_state(swapped), dtype=np.float64)[rows, matrix.indices] if len(rows) else rows
    return matrix, np.bincount(rows, matrix.data * each, states * actions).reshape(states, actions), each


def _same(one: Arranged, other: Arranged) -> bool:
    return not (one[0] != other[0]).nnz and (one[2] is None or np.array_equal(one[2], np.asarray(other[2])))
