"""Which trail belongs to each of an agent's choices, and the policy that replays a colony's best solution."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from sim import InputError, ModelError, Space

MOST_TRAILS = 5_000_000

Heuristic = Callable[[Any], Any]
Key = tuple[float, ...]


class Choices:
    """Numbers the trails as they are first needed: one for each action in a state, or for each candidate's row.

    A state or a row has new trails each time that it comes up again in one episode. So a colony can learn to take the
    same action only twice, or to pass a waiting job over three times and then to take it.
    """

    def __init__(self, space: Space) -> None:
        self.space, self.width = space, space.actions or 1
        self.numbers: dict[tuple[Key, int], int] = {}
        self.visits: dict[Key, int] = {}  # in this episode
        self._actions = np.arange(self.width)

    def __len__(self) -> int:
        return len(self.numbers) * self.width

    def keys(self, state: Any) -> list[Key]:
        if self.space.actions is None:
            return list(map(tuple, state.tolist()))
        return [state if self.space.states else tuple(state.tolist())]

    def trails_at(self, state: Any) -> np.ndarray:
        """The trail of each action, at the episode's next decision."""
        numbers, visits, found = self.numbers, self.visits, []
        for key in self.keys(state):
            visit = visits.get(key, 0)
            visits[key] = visit + 1
            found.append(numbers.setdefault((key, visit), len(numbers)))
        if len(self) > MOST_TRAILS:
            raise ModelError(
                f"the colony has met over {MOST_TRAILS:,} different choices. It learns only from states or candidates "
                "that recur exactly, so describe them by what they are, and not by times or costs so far"
            )
        return found[0] * self.width + self._actions if self.space.actions else np.array(found)

    def to_array(self) -> np.ndarray:
        """A row for each number in turn: the key, and then the visit."""
        parts = len(self.space.states) if self.space.states else self.space.features or 0
        return np.array([(*key, visit) for key, visit in self.numbers], float).reshape(-1, parts + 1)

    def load(self, rows: np.ndarray) -> None:
        self.numbers = {(tuple(row[:-1]), int(row[-1])): number for number, row in enumerate(rows.tolist())}


class Replay:
    """Takes the choices of the `best` solution. Where it cannot, it takes the heaviest allowed one.

    Visits are counted round and round those of the best solution, for an episode that goes on for longer than it did.
    """

    counts_decisions = True

    def __init__(
        self, space: Space, keys: np.ndarray, weights: np.ndarray, best: np.ndarray, met: np.ndarray, appeal: Any = None
    ) -> None:
        self._saved = {"keys": keys, "weights": weights, "best": best, "met": met}
        self._choices, self._appeal = Choices(space), appeal
        self._choices.load(keys)
        if len(weights) != len(self._choices) + self._choices.width:
            raise InputError("the colony's trails do not match its choices")
        self._weights = weights.reshape(-1, self._choices.width)  # the last row is that of any choice it never met
        self._taken = np.isin(np.arange(len(weights)), best).reshape(self._weights.shape)
        self._rounds = Counter(tuple(row[:-1]) for row in keys[met].tolist())

    def rewind(self) -> None:
        self._choices.visits.clear()

    def act(self, state: Any, allowed: np.ndarray) -> int:
        choices, rows = self._choices, []
        for key in choices.keys(state):
            visit = choices.visits.get(key, 0)
            if self._rounds[key] > 1:
                choices.visits[key] = (visit + 1) % self._rounds[key]
            rows.append(choices.numbers.get((key, visit), -1))
        if (taken := self._taken[rows].ravel() & allowed).any():
            return int(taken.argmax())
        weights = self._weights[rows].ravel() * (1.0 if self._appeal is None else self._appeal(state, allowed))
        return int(np.where(allowed, weights, -1.0).argmax())

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "replay", "arrays": self._saved}


class Appeal:
    """η^β for each action, from a user's heuristic, with 1 for the most appealing and 0 for those not allowed."""

    def __init__(self, heuristic: Heuristic, beta: float) -> None:
        self.heuristic, self.beta = heuristic, beta

    def __call__(self, state: Any, allowed: np.ndarray) -> np.ndarray:
        given = np.asarray(self.heuristic(state), float)
        if given.shape != allowed.shape:
            raise ModelError(f"the heuristic must give {len(allowed)} numbers, one for each action, not {given.shape}")
        given = np.where(allowed, given, 0.0)
        most = given.max()
        if not given.min() >= 0:
            raise ModelError(f"the heuristic must give numbers of at least 0, such as 1 / cost, not {given.tolist()}")
        shares = given / most if 0 < most < np.inf else (given == most) * 1.0
        return np.maximum(shares, 1e-9) ** self.beta * allowed
