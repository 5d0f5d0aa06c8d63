"""What tours and routes share: who the ants learn from, and an agent that lets any learner choose their steps."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import learners
import sim
from learners.colonies.rules import RULES

COLONIES: dict[str, type[learners.Colony]] = {**RULES, "gradient": learners.AntColony}
SIGHTS = ("nodes", "edges")
AGENT_ANTS = 10
_STEPWISE = ("explore", "learn", "observe", "begin_episode", "end_episode")


def learner_for(colony: Any, settings: dict[str, Any]) -> Any:
    """From a colony's name, a colony, any other learner, or a torch module. It takes its settings out of `settings`."""
    if isinstance(colony, type):
        raise sim.InputError(f"pass an instance, {colony.__name__}(), and not the class itself")
    learner = COLONIES[colony]() if isinstance(colony, str) else colony
    if isinstance(learner, learners.Colony):
        return learner.change(**{name: settings.pop(name) for name in list(settings)})
    if hasattr(learner, "named_parameters"):
        return learners.QLearning(learner)
    if isinstance(learner, learners.Auto):
        raise sim.InputError("Auto is only for sim.train: name the learner that is to walk, such as QLearning()")
    if not hasattr(learner, "act"):
        raise sim.InputError(f"the colony must be a name, a learner or a torch module, not {colony!r}")
    return learner


def name_of_learner(learner: Any) -> str:
    return {rule: name for name, rule in COLONIES.items()}.get(type(learner), type(learner).__name__)


def sight_of(learner: Any, sees: str | None) -> str | None:
    """What an agent shows this learner. `None` means that it needs no agent, since a kernel can walk for it."""
    if sees is not None:
        if sees not in SIGHTS:
            raise sim.InputError(f"sees must be one of {', '.join(SIGHTS)}, not {sees!r}")
        return sees
    if isinstance(learner, learners.Colony):
        is_own = any(
            getattr(type(learner), name, None) is not getattr(learners.Colony, name, None) for name in _STEPWISE
        )
        return "nodes" if is_own or learner.heuristic else None
    if isinstance(learner, learners.DQN | learners.PPO):
        return "edges"
    return "nodes" if isinstance(getattr(learner, "approximator", None), learners.Table | None) else "edges"


class Walker:
    """One ant at a time, each an episode. It has an environment of its own, so it changes no cost of the model's."""

    def __init__(
        self,
        env: sim.Environment,
        learner: Any,
        sees: str,
        nodes: Sequence[int],
        width: int,
        features: Sequence[str],
        nearness: Callable[[Any], np.ndarray],
        discount_rate: float = 0.0,
    ) -> None:
        """A node has at most `width` edges. `nearness` is the heuristic of a colony that has none of its own."""
        self.learner, self.sees_edges, self.width, self.ants = learner, sees == "edges", width, 0
        seed = int(env.stream("walker").integers(2**63))
        self._env = sim.Environment(
            seed=seed, discount_rate=discount_rate, log=False, bindings=sim.Bindings(learner, training=True)
        )
        self.emit = self._env.emit
        space: Any = {"features": features} if self.sees_edges else {"states": nodes, "actions": width}
        if isinstance(learner, learners.Colony):
            learner.start_afresh()
        with contextlib.ExitStack() as lent:
            if isinstance(learner, learners.Colony) and not (learner.heuristic or self.sees_edges):
                learner.heuristic = nearness
                lent.callback(delattr, learner, "heuristic")
            self._agent = self._env.agent("ant", **space)

    def set_out(self, progress: float) -> None:
        self._began = self._env.now
        if hasattr(self.learner, "learn") and hasattr(self.learner, "begin_episode"):
            self.learner.begin_episode(min(progress, 1.0))

    def choose(self, node: tuple[int, ...], slots: np.ndarray, describe: Callable[[], np.ndarray]) -> int:
        """One of `slots`, which number the open edges at the node. `describe` gives their features."""
        if self.sees_edges:
            return int(slots[self._agent.choose(describe())])
        allowed = np.zeros(self.width, bool)
        allowed[slots] = True
        return self._agent.decide(node, allowed)

    def pay(self, cost: float) -> None:
        """For one step, which takes one unit of the agent's time."""
        self._env.cost.charge(cost)
        self._env.run(self._env.now + 1)

    def arrive(self, length: float) -> None:
        self._agent.finish()
        if hasattr(self.learner, "learn") and hasattr(self.learner, "end_episode"):
            summary = {"replication": self.ants, "cost": length, "discounted_cost": length}
            self.learner.end_episode(summary | {"time": self._env.now - self._began, "finished": True})
        self.ants += 1


@contextlib.contextmanager
def catching_interrupts(stop: Callable[[], object]) -> Iterator[None]:
    """The first Ctrl-C calls `stop`, and a second has its usual effect. Only the main thread gets either."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        stop()

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
