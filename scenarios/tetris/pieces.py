"""The seven pieces, and their nineteen shapes when turned."""

import numpy as np

PICTURES = {
    "I": "####",
    "O": "## ##",
    "T": "### .#.",
    "S": ".## ##.",
    "Z": "##. .##",
    "L": "..# ###",
    "J": "#.. ###",
}
PIECES, CELLS, MOST_TURNS = len(PICTURES), 4, 4


def _turns(picture: str) -> list[np.ndarray]:
    cells = np.array([[mark == "#" for mark in row] for row in picture.split()])
    turned = [np.rot90(cells, -quarters) for quarters in range(MOST_TURNS)]
    return list({str(shape): shape for shape in turned}.values())


def _columns(shape: np.ndarray) -> list[int]:
    bits = 2 ** np.arange(len(shape)) @ shape
    return [*bits.tolist(), *[0] * (CELLS - len(bits))]


_TURNS = [_turns(picture) for picture in PICTURES.values()]
_SHAPES = [shape for turns in _TURNS for shape in turns]

FIRST_SHAPE = np.cumsum([0, *map(len, _TURNS)])  # a piece's shapes run up to the next piece's first
PIECE_OF = np.repeat(np.arange(PIECES), np.diff(FIRST_SHAPE))
HEIGHTS, WIDTHS = np.array([shape.shape for shape in _SHAPES]).T.copy()
MASKS = np.array([_columns(shape) for shape in _SHAPES])  # for each column of a shape; bit 0 is the shape's top row
REACHES = np.array([[int(mask).bit_length() for mask in masks] for masks in MASKS])  # rows down to its lowest cell
