"""The model: a colony that works until it settles, and takes up work again whenever a road closes or opens."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import simpy

import sim
from scenarios.routes.colonies.foragers import Foragers
from scenarios.routes.colonies.options import SCOUTS, options_for
from scenarios.routes.colonies.scouts import Process, Scouts
from scenarios.routes.colonies.signposts import new_signposts, take_down
from scenarios.routes.colonies.stepwise import Agents
from scenarios.routes.problem.closures import Change, Close
from scenarios.routes.problem.itinerary import Itinerary
from scenarios.routes.problem.network import Network, Node
from scenarios.routes.stage import Stage, stage_of

SECONDS = 120.0
PATIENCE_WHEN_LOST = 5  # times the usual, for scouts with no route at all


class Search:
    """Make one in a model's set-up function. Ants walk one unit of length in one unit of time.

    The colony rests once it has settled, or after `seconds` or `iterations`. All three count afresh after a change.
    Setting `halt[0]`, as from a signal handler, stops it.
    """

    def __init__(
        self,
        env: sim.Environment,
        network: Network,
        start: Node = None,
        goal: Node = None,
        *,
        stops: Sequence[Node] = (),
        in_order: bool = False,
        colony: Any = SCOUTS,
        seconds: float | None = None,
        iterations: int | None = None,
        halt: Sequence[bool] | np.ndarray = (False,),
        **settings: Any,
    ) -> None:
        if seconds is not None and not seconds > 0:
            raise sim.InputError(f"seconds must be above 0, not {seconds}")
        self.most_iterations = math.inf if iterations is None else sim.check_count("iterations", iterations)
        self.most_seconds = seconds or (SECONDS if iterations is None else math.inf)
        self.env, self.network, self.halt, self.colony = env, network, halt, options_for(colony, settings)
        self.itinerary = Itinerary(network, start, goal, stops, in_order)
        self.signs = new_signposts(network, self.itinerary)
        kind = Scouts if self.colony.learner is None else Agents if self.colony.sees else Foragers
        self.party: Scouts | Foragers | Agents = kind(env, network, self.itinerary, self.signs, self.colony)
        self.iterations, self.history = 0, [(0.0, self.signs.shortest.copy())]  # the time, and each leg's length
        self._closures: set[tuple[int, ...]] = set()
        self._rest, self._wake = env.event(), env.event()
        self._begin()
        env.process(self._work())

    def settled(self) -> simpy.Event:
        """The event of the colony coming to rest. `stopped` then says why."""
        return self._rest

    def best(self) -> Stage:
        """The best route that the ants know now."""
        return stage_of(self.network, self.itinerary, self.signs, self.env.now)

    def change(self, change: Change) -> None:
        """Close or open a road now."""
        edges = change.edges(self.network)
        if isinstance(change, Close):
            self._closures.add(edges)
        elif edges in self._closures:
            self._closures.remove(edges)
        else:
            raise sim.InputError(f"cannot {change} at time {self.env.now:g}: it is not closed then")
        self.signs.length[:] = self.network.length
        self.signs.length[[edge for closure in self._closures for edge in closure]] = math.inf
        take_down(self.signs)
        self.party.adapt()
        self.env.emit(change.verb, self.network.number(change.node))
        self._note()
        self._begin()
        if self._rest.triggered:
            self._rest = self.env.event()
            self._wake.succeed()

    def _begin(self) -> None:
        self.stopped, self._started = "", time.monotonic()
        self._first_iteration, self._last_news = self.iterations, self.iterations + 1

    def _work(self) -> Process:
        while True:
            while not self.stopped:
                planned = self.most_iterations if self.most_iterations < math.inf else self.colony.patience
                walks = self.party.ants((self.iterations - self._first_iteration) / max(planned - 1, 1))
                yield self.env.all_of([self.env.process(self._ant(walk)) for walk in walks])
                self.iterations += 1
                if self.party.end_iteration():
                    self._last_news = self.iterations
                self.stopped = self.stopped or self._reason_to_stop()
            self.env.emit("rest")
            self._wake = self.env.event()
            self._rest.succeed()
            yield self._wake

    def _ant(self, walk: Process) -> Process:
        for stretch in walk:
            yield stretch
            self._note()
            if self.halt[0] or time.monotonic() - self._started >= self.most_seconds:
                self.stopped = "interrupted" if self.halt[0] else "seconds"
            if self.stopped:
                return
        self._note()

    def _note(self) -> None:
        if not np.array_equal(self.signs.shortest, self.history[-1][1]):
            self.history.append((self.env.now, self.signs.shortest.copy()))
            self._last_news = self.iterations + 1

    def _reason_to_stop(self) -> str:
        lost = isinstance(self.party, Scouts) and self.signs.shortest.max() == math.inf
        if self.iterations - self._last_news >= self.colony.patience * (PATIENCE_WHEN_LOST if lost else 1):
            return "settled"
        return "iterations" if self.iterations - self._first_iteration >= self.most_iterations else ""
