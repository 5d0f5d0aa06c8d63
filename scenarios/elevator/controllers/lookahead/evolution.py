"""An evolution strategy for noisy scores: mirrored trials on the same passengers, and many small steps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

FIRST_STEP, LAST_STEP = 0.02, 0.003  # for each pair of trials, in units of the perturbation
AVERAGED = 0.3  # the result is the mean of the centre over this last part of the search
MEMORY, CLIP = 0.99, 3.0  # of the size of the differences, for each pair; and the most that one may be of that size


@dataclass
class Evolution:
    """Each pair of trials is `centre` ± a random vector. The centre moves towards the better, by their difference.

    That is measured against the usual one for the kind of trial, so that light traffic counts as much as heavy.
    """

    centre: np.ndarray
    result: np.ndarray
    squares: np.ndarray  # by kind: the sum of the recent squared differences, and their weight
    averaged: float = 0.0

    @classmethod
    def starting_at(cls, centre: np.ndarray, kinds: int) -> Evolution:
        return cls(centre.copy(), centre.copy(), np.zeros((kinds, 2)))

    def learn(self, offsets: np.ndarray, differences: np.ndarray, kinds: np.ndarray, done: float) -> None:
        """`differences` are the costs at centre + offset, less those at centre - offset. `done` runs from 0 to 1."""
        for kind, difference in zip(kinds, differences, strict=True):
            self.squares[kind] = MEMORY * self.squares[kind] + (difference**2, 1)
        usual = np.sqrt(self.squares[kinds, 0] / self.squares[kinds, 1])
        scores = np.clip(differences / np.where(usual > 0, usual, 1), -CLIP, CLIP)
        step = FIRST_STEP + (LAST_STEP - FIRST_STEP) * done
        self.centre = self.centre - step * np.sum(scores[:, None, None] * offsets, axis=0)
        self.averaged = self.averaged + 1 if done > 1 - AVERAGED else 1
        self.result = self.result + (self.centre - self.result) / self.averaged
