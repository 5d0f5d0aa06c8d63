"""What every reproduction has in common."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Settings:
    """`work` is a folder for what is finished so far, so that the same command can go on."""

    quick: bool
    seed: int
    workers: int
    work: Path


class Figure(NamedTuple):
    """Half-widths are those of 95% intervals. What a paper does not give is NaN."""

    row: str
    measure: str
    published: float
    published_half_width: float
    ours: float
    half_width: float


class PaperTable(NamedTuple):
    title: str
    note: str
    figures: list[Figure]
