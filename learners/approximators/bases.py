"""Fixed basis functions, which turn a state's features into the inputs of a linear model."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim import InputError, kernel

MAX_TILES = 10**6


class GaussianBases:
    """g_k(x) = exp(-|(x - c_k) / `width`|² / 2), for each row c_k of `centres`. `width` may differ by feature."""

    def __init__(self, centres: ArrayLike, width: ArrayLike) -> None:
        self.centres, widths = np.array(centres, float, order="C"), np.array(width, float)
        if self.centres.ndim != 2 or not self.centres.size or not np.isfinite(self.centres).all():
            raise InputError("centres must be finite numbers, with a row for each basis and a column for each feature")
        self.size, self.inputs = self.centres.shape
        if widths.shape not in ((), (self.inputs,)) or not np.all(np.isfinite(widths) & (widths > 0)):
            raise InputError(f"width must be one positive number, or one for each of the {self.inputs} features")
        self.width = np.broadcast_to(widths, self.inputs).copy()

    def expand(self, x: np.ndarray, into: np.ndarray) -> None:
        _gaussians(self.centres, self.width, x, into)

    def settings(self) -> dict[str, Any]:
        return {"kind": "gaussian", "centres": self.centres.tolist(), "width": self.width.tolist()}


class Tiles:
    """`tilings` grids over the box from `low` to `high`, of `tiles` cells a side, each shifted against the last.

    A state lights one cell of each. One outside the box counts as on its edge.
    """

    def __init__(self, low: ArrayLike, high: ArrayLike, tiles: int = 8, tilings: int = 8) -> None:
        self.low, self.high = np.array(low, float, ndmin=1), np.array(high, float, ndmin=1)
        if self.low.ndim != 1 or self.low.shape != self.high.shape:
            raise InputError("low and high must each have one number for each feature")
        if not np.all(np.isfinite(self.high - self.low) & (self.high > self.low)):
            raise InputError("each high must be finite, and above its low")
        if not all(isinstance(count, int) and count > 0 for count in (tiles, tilings)):
            raise InputError(f"tiles and tilings must be whole numbers, at least 1, not {tiles} and {tilings}")
        self.tiles, self.tilings, self.inputs = tiles, tilings, len(self.low)
        self.size = tilings * (tiles + 1) ** self.inputs  # a shifted grid needs one more cell a side
        if self.size > MAX_TILES:
            raise InputError(f"these tilings need over {MAX_TILES:,} cells: use fewer, or Gaussian bases or a Network")

    def expand(self, x: np.ndarray, into: np.ndarray) -> None:
        into.fill(0.0)
        for tiling in range(self.tilings):
            cell = tiling
            for i in range(self.inputs):
                share = min(max((x[i] - self.low[i]) / (self.high[i] - self.low[i]), 0.0), 1.0)
                # Shifting feature i by 2i + 1 steps keeps the grids from lining up along the diagonal.
                shift = tiling * (2 * i + 1) % self.tilings / self.tilings
                cell = cell * (self.tiles + 1) + math.floor(share * self.tiles + shift)
            into[cell] = 1.0

    def settings(self) -> dict[str, Any]:
        box = {"low": self.low.tolist(), "high": self.high.tolist()}
        return {"kind": "tiles", **box, "tiles": self.tiles, "tilings": self.tilings}


def basis_from(kind: str, **settings: Any) -> GaussianBases | Tiles:
    return GaussianBases(**settings) if kind == "gaussian" else {"tiles": Tiles}[kind](**settings)


@kernel(boundscheck=True)
def _gaussians(centres: np.ndarray, width: np.ndarray, x: np.ndarray, into: np.ndarray) -> None:
    for k in range(len(centres)):
        distance = 0.0
        for i in range(len(width)):
            distance += ((x[i] - centres[k, i]) / width[i]) ** 2
        into[k] = math.exp(-0.5 * distance)
