"""Where the warm-up of a series ends, by the marginal standard error rule (White, 1997)."""

import numpy as np


def mser(means: np.ndarray) -> tuple[int, bool]:
    """The cut in the first half that leaves the least standard error, and whether no later cut leaves less.

    The last few values are no candidates, since they can agree by chance.
    """
    backwards, left = (means - means[-1])[::-1], np.arange(1, len(means) + 1)
    squares = (backwards**2).cumsum() - backwards.cumsum() ** 2 / left
    scores, half = (squares / left**2)[::-1], len(means) // 2
    best = scores[: max(len(means) - max(len(means) // 10, 5), half + 1)].argmin()
    return int(scores[: half + 1].argmin()), bool(best < half)
