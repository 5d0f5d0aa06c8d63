"""The contract between agents and learners."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from sim.agents.space import Space


class Emitted(NamedTuple):
    """An event, as its subscribers receive it."""

    name: str
    time: float
    entity: int
    value: float
    fields: dict[str, Any]


class Transition(NamedTuple):
    """One agent's experience from a decision to its next. Learners may keep it: nothing in it is reused.

    The value of (`state`, `action`) is `cost + discount * (value of next_state)`. That also holds when the episode has
    `ended`: `discount` is then 0, and the `next_` fields only repeat the last decision.
    """

    state: Any
    action: Any
    cost: float  # discounted to the moment of the decision
    discount: float
    elapsed: float
    next_state: Any
    next_allowed: np.ndarray
    next_action: Any
    ended: bool
    agent: int  # counts the model's agents from 0, for learners that keep something for each


class Policy(Protocol):
    """Anything that picks an allowed action. A plain function of the state, or of the state and the mask, also does.

    One that neither keeps nor changes its candidates, and refuses any that are not finite, may set
    `borrows_candidates`. That spares the agent from copying and checking them. One that remembers the episode's
    earlier decisions may set `counts_decisions`, and its `rewind()` is then called before each episode.
    """

    def act(self, state: Any, allowed: np.ndarray) -> Any: ...


class Learner:
    """A policy that improves. At each decision the agent first asks for an action, then calls `learn`.

    Any object with `act` and `learn` is a learner, and the other members are optional. Inherit from this class to
    have an editor and a type checker know them all.
    """

    compilable: bool = False
    """Whether the compiled engine compiles the learner, instead of calling back into Python."""
    gives_values: bool = False
    """Whether it gives and receives the values of an action that is a quantity or continuous, and not its number."""
    looks_ahead: bool
    """Whether, for an average cost, it is given each cost less the average for that time, and a slight discount."""
    subscriptions: Sequence[str] = ()
    """The names of the emitted events that `observe` receives."""
    fixed_episodes: int
    """If set to N, training goes round and round the random streams of its first N episodes."""
    episode_set: int = 0
    """With `fixed_episodes`, a number k makes those the episodes from k × N on. It may change between rounds."""
    upcoming: Callable[[], Sequence[Any]]
    """If defined, it gives a policy for each of the next episodes, for `workers` to play in the learner's place."""
    state_dict: Callable[[], dict[str, Any]]
    """If defined, with `load_state_dict`, it gives the numbers and arrays that a checkpoint keeps."""
    load_state_dict: Callable[[dict[str, Any]], None]

    def act(self, state: Any, allowed: np.ndarray) -> Any:
        """Return the best action that the mask `allowed` permits."""
        raise NotImplementedError

    def learn(self, transition: Transition) -> None:
        """Take in what followed the agent's previous decision."""
        raise NotImplementedError

    def start(self, space: Space, rng: np.random.Generator) -> None:
        """Called before training, with the agent's space and a generator for initial weights."""

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> Any:
        """Return the action to take while training."""
        return self.act(state, allowed)

    def begin_episode(self, progress: float) -> None:
        """Called before each episode. `progress` goes from 0 at the first to 1 at the last."""

    def end_episode(self, summary: Mapping[str, Any]) -> None:
        """Called after each episode, with its row of the learning curve."""

    def observe(self, event: Emitted) -> None:
        """Receive an event that is named in `subscriptions`."""

    def policy(self) -> Policy:
        """Return a snapshot that later training leaves alone. By default it is the learner itself."""
        return self
