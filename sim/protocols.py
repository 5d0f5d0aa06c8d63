"""The contract between agents and learners."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from sim.environment import Environment

Model = Callable[["Environment"], object]


class Transition(NamedTuple):
    """One agent's experience from a decision to its next. Learners may keep it: nothing in it is reused.

    The value of (`state`, `action`) is `cost + discount * (value of next_state)`. That also holds when the episode has
    `ended`: `discount` is then 0, and the `next_` fields only repeat the last decision.
    """

    state: Any
    action: int
    cost: float  # discounted to the moment of the decision
    discount: float
    elapsed: float
    next_state: Any
    next_allowed: np.ndarray
    next_action: int
    ended: bool
    agent: int  # counts the model's agents from 0, for learners that keep something for each


class Policy(Protocol):
    """Anything that picks an allowed action. A plain function of the state, or of the state and the mask, also does.

    One that neither keeps nor changes its candidates, and refuses any that are not finite, may set
    `borrows_candidates`. That spares the agent from copying and checking them.
    """

    def act(self, state: Any, allowed: np.ndarray) -> int: ...


class Learner(Policy, Protocol):
    """A policy that improves. At each decision the agent first asks for an action, then calls `learn`.

    These members are optional:

    - `start(space, rng)`: called before training, with the agent's `Space` and a generator for initial weights.
    - `explore(state, allowed, rng)`: picks the action while training, in place of `act`.
    - `begin_episode(progress)`: called before each episode; `progress` goes from 0 at the first to 1 at the last.
    - `end_episode(summary)`: called after each episode with its row of the curve, a dict with `discounted_cost`.
    - `fixed_episodes`: a number N, to have training go round and round the random streams of its first N episodes.
    - `episode_set`: a number k, which may change between rounds, to have those be the episodes from k × N on.
    - `upcoming()`: a policy for each of the next episodes, at least one, for `workers` to play in the learner's place.
    - `subscriptions` and `observe(event)`: names of emitted events, and the method that receives them.
    - `policy()`: a snapshot with `act`, which later training leaves alone.
    - `state_dict()` and `load_state_dict(state)`: numbers and arrays for checkpoints.
    - `compilable`: if true, the compiled engine compiles the learner instead of calling back into Python.
    """

    def learn(self, transition: Transition) -> None: ...
