"""What a policy does, over two parts of the state."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import sim
from analysis.plots.drawing import add_legend, new_axes, number_text, set_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STATES, MOST_COLOURS, MOST_THRESHOLDS = 1_000_000, 10, 4
UNMET = "#ececec"


def plot_policy(
    policy: Any,
    x: Sequence[float] | None = None,
    y: Sequence[float] | None = None,
    *,
    parts: tuple[int, int] = (0, 1),
    state: Sequence[float] | None = None,
    labels: tuple[str, str] | None = None,
    actions: Sequence[str] = (),
    met: Callable[[tuple[Any, ...]], bool] | None = None,
    output: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Colour the action of a trained policy, or of a function of the state, as the state's two `parts` vary.

    `x` and `y` are their values, which a policy for whole-number states knows by itself. The other parts are as in
    `state`, or 0. `labels` name the axes and `actions` the actions, by default as the agent did. A state for which
    `met` is false is left grey. Of an action with several numbers, `output` is the one to draw.
    """
    chart = PolicyMap(policy, x, y, parts=parts, state=state, labels=labels, actions=actions, met=met, output=output)
    return chart.plot(ax)


class PolicyMap:
    """`chosen` has a row for each value `up` and a column for each `across`, and NaN where the state was not met."""

    def __init__(
        self,
        policy: Any,
        x: Sequence[float] | None = None,
        y: Sequence[float] | None = None,
        *,
        parts: tuple[int, int] = (0, 1),
        state: Sequence[float] | None = None,
        labels: tuple[str, str] | None = None,
        actions: Sequence[str] = (),
        met: Callable[[tuple[Any, ...]], bool] | None = None,
        output: int = 0,
    ) -> None:
        space = getattr(policy, "space", None)
        sizes: Any = space and space.states
        fixed = list([0] * (len(sizes) if sizes else space.features if space else 2) if state is None else state)
        if is_line := len(fixed) == 1:
            parts, y = (0, 1), [0]
        elif not all(0 <= part < len(fixed) for part in parts) or parts[0] == parts[1]:
            raise sim.InputError(f"parts must be two different places in a state of {len(fixed)}, not {parts}")
        if not sizes and (x is None or y is None):
            raise sim.InputError("give x and y: the values that the two parts of the state should take")
        across, up = (list(range(sizes[at]) if own is None else own) for own, at in zip((x, y), parts, strict=True))
        if not 0 < len(across) * len(up) <= MOST_STATES:
            raise sim.InputError(f"a map has from 1 to {MOST_STATES:,} states, not {len(across)} by {len(up)}")

        def act(first: float, second: float) -> float:
            varied = tuple({parts[0]: first, parts[1]: second}.get(place, value) for place, value in enumerate(fixed))
            if met and not met(varied):
                return np.nan
            return float(np.ravel(getattr(policy, "act", policy)(varied))[output])

        self.chosen = np.array([[act(first, second) for first in across] for second in up])
        self.across, self.up, self.is_line = across, up, is_line
        self.labels = labels or (part_name(space, parts[0]), "" if is_line else part_name(space, parts[1]))
        self.actions = actions or (space.action_names if space else ())
        self.taken = np.unique(self.chosen[~np.isnan(self.chosen)]).tolist()
        is_few = all(action in range(MOST_COLOURS) for action in self.taken)
        self.are_amounts = not self.actions and (bool(space and space.parts) or not is_few)
        self.what = f"action {output}" if space and space.several else "action"

    def name(self, action: float) -> str:
        if self.are_amounts:
            return number_text(action)
        return self.actions[int(action)] if action < len(self.actions) else f"action {action:g}"

    def stretches(self) -> list[tuple[float, float, float]]:
        """For a state of one part: each action, and the first and last values in a row at which it is chosen."""
        known = [(action, value) for action, value in zip(self.chosen[0], self.across, strict=True) if action == action]
        runs = [list(own) for _, own in itertools.groupby(known, lambda pair: pair[0])]
        return [(run[0][0], run[0][1], run[-1][1]) for run in runs]

    def plot(self, ax: Axes | None = None) -> Axes:
        ax = ax or new_axes(height=2.2 if self.is_line and not self.are_amounts else 3.8)
        legend = self._draw_amounts(ax) if self.are_amounts else self._draw_choices(ax)
        for axis, values in [(ax.xaxis, self.across), (ax.yaxis, self.up)][: 2 - self.is_line]:
            if all(value % 1 == 0 for value in values):
                axis.set_ticks(values[:: 1 if len(values) <= 16 else len(values) // 8])
        add_legend(ax, legend)
        return set_labels(ax, self.labels[0], self.what if self.is_line and self.are_amounts else self.labels[1])

    def _draw_amounts(self, ax: Axes) -> dict[str, Any]:
        if self.is_line:
            ax.plot(self.across, self.chosen[0], drawstyle="steps-mid", marker=".")
            return {}
        ax.set_facecolor(UNMET)
        mesh = ax.pcolormesh(_edges(self.across), _edges(self.up), self.chosen, rasterized=True)
        ax.figure.colorbar(mesh, ax=ax, label=self.what)
        return self._unmet_key()

    def _draw_choices(self, ax: Axes) -> dict[str, Any]:
        from matplotlib.colors import to_rgb
        from matplotlib.patches import Patch

        colours = {action: to_rgb(f"C{int(action)}") for action in self.taken}
        picture = np.array([[colours.get(action, to_rgb(UNMET)) for action in row] for row in self.chosen.tolist()])
        ax.pcolormesh(edges := _edges(self.across), _edges(self.up), picture, rasterized=True)
        if self.is_line:
            ax.set_yticks([])
            firsts = [first for _, first, _ in self.stretches()[1:]]
            for first in firsts if len(firsts) <= MOST_THRESHOLDS else ():
                ax.axvline(edge := edges[self.across.index(first)], color="black", linewidth=1.5)
                text = f"{self.labels[0]} ≥ " * (len(firsts) == 1) + number_text(first)
                ax.text(edge, 1.04, text, transform=ax.get_xaxis_transform(), ha="center", parse_math=False)
        return {self.name(action): Patch(color=colour) for action, colour in colours.items()} | self._unmet_key()

    def _unmet_key(self) -> dict[str, Any]:
        from matplotlib.patches import Patch

        return {"seldom or never met": Patch(fc=UNMET, ec="0.6")} if np.isnan(self.chosen).any() else {}


def part_name(space: Any, part: int) -> str:
    if space and space.state_names:
        return space.state_names[part]
    return "state" if space and len(space.states or range(space.features)) == 1 else f"state {part}"


def _edges(centres: list[float]) -> np.ndarray:
    steps = np.diff(centres) if len(centres) > 1 else np.ones(1)
    return np.concatenate([[centres[0] - steps[0] / 2], centres + np.append(steps[: len(centres) - 1], steps[-1]) / 2])
