"""The sets of features by name, and the controllers that have been published for them."""

from collections.abc import Callable
from typing import NamedTuple

import sim
from scenarios.tetris.features import bertsekas, dellacherie, stack
from scenarios.tetris.features.contours import TABULATED, Recipe
from scenarios.tetris.features.placements import Survey

_NAMES = dellacherie.NAMES + stack.NAMES
_COUNTS = {"classic": 8, "nine": 9, "extended": len(dellacherie.NAMES), "full": len(_NAMES)}
FEATURE_SETS = ("bertsekas", *_COUNTS)


class Published(NamedTuple):
    """The placement with the greatest weighted sum is played."""

    features: str
    weights: tuple[float, ...]


PUBLISHED = {
    "dellacherie": Published("classic", (-1, 1, -1, -1, -4, -1, 0, 0)),
    "bcts": Published("classic", (-12.63, 6.60, -9.22, -19.77, -13.08, -10.49, -1.61, -24.04)),
    "dt10": Published("nine", (-2.18, 2.42, -2.17, -3.31, 0.95, -2.22, -0.81, -9.65, 1.27)),
    "dt20": Published("nine", (-2.68, 1.38, -2.41, -6.32, 2.03, -2.71, -0.43, -9.48, 0.89)),
}


def feature_names(features: str, width: int) -> list[str]:
    if features not in FEATURE_SETS:
        raise sim.InputError(f"features must be one of {', '.join(FEATURE_SETS)}, not {features!r}")
    return bertsekas.names(width) if features == "bertsekas" else list(_NAMES[: _COUNTS[features]])


def surveyor(features: str, height: int) -> Callable[[Survey, int], int]:
    """The kernel that fills a survey for a piece, and returns the number of placements that do not overflow."""
    if features == "bertsekas":
        return bertsekas.survey_piece
    classic, extended = features == "classic", features in ("extended", "full")
    return dellacherie.surveyor(Recipe(classic, extended, tall=height > TABULATED and not classic))
