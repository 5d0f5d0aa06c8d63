"""Tetris under the rules of the research literature, with controllers that are published or learned."""

from scenarios.exports import lazy_exports

_HOMES = {
    "Games": "playing",
    "Ladder": "ladder",
    "Tetris": "model",
    "play": "playing",
    "resolve": "controllers",
    "train": "training",
    "weighted": "controllers",
    "weights_of": "controllers",
}
__all__, __getattr__ = lazy_exports(__name__, _HOMES)
