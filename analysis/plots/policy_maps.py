"""What a policy does, over two parts of the state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from analysis.plots.drawing import add_legend, new_axes, set_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STATES = 1_000_000


def plot_policy(
    policy: Any,
    x: Sequence[float] | None = None,
    y: Sequence[float] | None = None,
    *,
    parts: tuple[int, int] = (0, 1),
    state: Sequence[float] | None = None,
    labels: tuple[str, str] | None = None,
    actions: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Colour the action of a trained policy, or of a function of the state, as the state's two `parts` vary.

    `x` and `y` are their values, which a policy for whole-number states knows by itself. The other parts are as in
    `state`, or 0. `labels` name the axes, and `actions` the actions.
    """
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    space = getattr(policy, "space", None)
    sizes: Any = space and space.states
    if state is None:
        state = [0] * (len(sizes) if sizes else space.features if space else 2)
    if len(state) == 1:
        parts, y = (0, 1), [0]
    elif not all(0 <= part < len(state) for part in parts) or parts[0] == parts[1]:
        raise sim.InputError(f"parts must be two different places in a state of {len(state)}, not {parts}")
    if not sizes and (x is None or y is None):
        raise sim.InputError("give x and y: the values that the two parts of the state should take")
    across, up = (
        list(range(sizes[part]) if values is None else values) for values, part in zip((x, y), parts, strict=True)
    )
    if not 0 < len(across) * len(up) <= MOST_STATES:
        raise sim.InputError(f"a map has from 1 to {MOST_STATES:,} states, not {len(across)} by {len(up)}")

    def act(first: float, second: float) -> int:
        varied = tuple({parts[0]: first, parts[1]: second}.get(place, value) for place, value in enumerate(state))
        return int(policy.act(varied) if hasattr(policy, "act") else policy(varied))

    chosen = np.array([[act(first, second) for first in across] for second in up])
    colours = {action: to_rgb(f"C{action}") for action in np.unique(chosen).tolist()}
    ax = ax or new_axes()
    picture = np.array([[colours[action] for action in row] for row in chosen.tolist()])
    ax.pcolormesh(_edges(across), _edges(up), picture, rasterized=True)
    for axis, values in ((ax.xaxis, across), (ax.yaxis, up)):
        if len(values) <= 16:
            axis.set_ticks(values)
    names = {action: actions[action] if action < len(actions) else f"action {action}" for action in colours}
    add_legend(ax, {names[action]: Patch(color=colour) for action, colour in colours.items()})
    return set_labels(ax, *(labels or (f"state {parts[0]}", f"state {parts[1]}" * (len(state) > 1))))


def _edges(centres: list[float]) -> np.ndarray:
    steps = np.diff(centres) if len(centres) > 1 else np.ones(1)
    return np.concatenate([[centres[0] - steps[0] / 2], centres + np.append(steps[: len(centres) - 1], steps[-1]) / 2])
