"""Many copies of a model with one agent, which all take a step in one call.

Each episode lives in a greenlet, as for `GymEnv`. A compiled one hands its run over before the first event, and is
entered again only at its end; in between, the relay takes it from one decision to the next without Python.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet

from sim.adapters.adapter import View
from sim.adapters.stepping import EMPTY_EPISODES, Abandoned, Episode, Stepper
from sim.agents.binding import Bindings, Since
from sim.agents.waiting import wait_for_action
from sim.errors import InputError, ModelError, Unsupported
from sim.model.futures import read_only
from sim.running.episode import long_run_engine
from sim.running.isolation.episodes import Isolation
from sim.running.isolation.turns import Turns

COST, DISCOUNT, ELAPSED, TIME = range(4)
SMALLER = 8  # times, than the heap of a run that has the processor to itself


class Seat:
    """Sits at the agent of one copy. Its arrays are that copy's rows."""

    compilable = True

    def __init__(self, view: View, readings: np.ndarray, action: np.ndarray) -> None:
        self.view, self.readings, self.action = view, readings, read_only(action)

    def respond(self, state: Any, allowed: np.ndarray, since: Since) -> Any:
        self.view.see(state, allowed)
        self.note(since)
        wait_for_action()
        return self.view.given(self.action)

    def note(self, since: Since) -> None:
        readings = self.readings
        readings[COST], readings[DISCOUNT], readings[ELAPSED], readings[TIME] = since


class Copies:
    """Copy i plays the episodes that `pattern` would, with its seed plus i. Each array has a row for each copy."""

    def __init__(self, pattern: Stepper, view: View, count: int, turns: Turns) -> None:
        self.pattern, self.seeds = pattern, [pattern.seed + place for place in range(count)]
        self.engine = long_run_engine() if pattern.engine == "auto" else pattern.engine
        self.observations = np.zeros((count, *view.observation.shape), view.observation.dtype)
        self.masks, self.readings = np.ones((count, view.size), bool), np.zeros((count, 4))
        self.actions = np.zeros((count, len(view.space.parts)) if view.space.continuous else (count, 1), view.numbers)
        self.turns = turns
        self._small = float if view.space.continuous else np.min_scalar_type(view.size)
        self._history, self._steps, self._forgotten = bytearray(), 0, 0  # the actions, should a run have to start again
        rows = zip(self.observations, self.masks, self.readings, self.actions, strict=True)
        seats = [Seat(view.over(observation, mask), readings, action) for observation, mask, readings, action in rows]
        self._copies = [_Copy(self, place, seat) for place, seat in enumerate(seats)]
        self._fibres: list[Any] = [None] * count
        self._natives: set[int] = set()
        self._relay: Any = None
        self._thread = 0  # the one that may step them

    def reset(self, seeds: Sequence[int | None]) -> None:
        self.close()
        for copy, seed in zip(self._copies, seeds, strict=True):
            if seed is not None:
                self.seeds[copy.place], copy.replication = seed, 0
        self.begin(list(range(len(self._copies))))

    def begin(self, places: list[int]) -> None:
        """Take these copies to the first decision of their next episodes."""
        self._thread = 0
        if not self.turns.is_as_at_first():
            self.turns = Turns(self.pattern.model, list(self.pattern.others.values()))
        for _ in range(EMPTY_EPISODES):
            for place in places:
                self._copies[place].begin(self._steps)
            if not (places := self._advance(places)):
                self._forget_old_actions()
                self._thread = threading.get_ident()
                return
        raise ModelError(f"the model asked for no decision in {EMPTY_EPISODES} episodes")

    def step(self, resting: list[int]) -> list[int]:
        """Give each copy but those `resting` its row of `actions`, and return those whose episodes end."""
        thread, self._thread = self._thread, 0
        if thread != threading.get_ident():
            raise InputError("call reset() first, in this thread, and again after any error")
        self._steps += 1
        self._history += self.actions.astype(self._small).data
        ended = self._advance(
            [place for place in range(len(self._copies)) if place not in resting] if resting else None
        )
        self._thread = thread
        return ended

    def has_finished(self, place: int) -> bool:
        return bool(self._copies[place].env.finished)

    def close(self) -> None:
        self._thread, self._relay = 0, None
        for copy in self._copies:
            copy.close()

    def actions_of(self, place: int, first: int) -> np.ndarray:
        """Since that step."""
        kept = np.frombuffer(self._history, self._small).reshape(-1, *self.actions.shape)
        return kept[first - self._forgotten :, place].copy()

    def hold(self, place: int, fibre: Any, is_native: bool) -> None:
        self._fibres[place] = fibre
        (self._natives.add if is_native else self._natives.discard)(place)

    def _advance(self, places: list[int] | None) -> list[int]:
        natives = self._natives if places is None else self._natives.intersection(places)
        ended = [place for place in sorted(natives) if not self._copies[place].enter()] if natives else []
        while True:
            fibres = self._fibres if places is None else [self._fibres[place] for place in places]
            unusual = self._relayed(fibres) if self._relay or any(fibres) else ()
            if not unusual:
                return ended
            found, places = [(place if places is None else places[place], status) for place, status in unusual], []
            for place, status in found:
                self._copies[place].attend_to(status, ended, places)

    def _relayed(self, fibres: list[Any]) -> Any:
        if self._relay is None:
            from sim.compiled.bridge.fibre import relay

            self._relay = greenlet(relay)
            self._relay.switch(_hand_back)
        self._relay.parent = getcurrent()
        return self._relay.switch(fibres)

    def _forget_old_actions(self) -> None:
        oldest = min(copy.first_step for copy in self._copies)
        del self._history[: (oldest - self._forgotten) * self.actions.size * np.dtype(self._small).itemsize]
        self._forgotten = oldest


def _hand_back(unusual: Any) -> Any:
    return getcurrent().parent.switch(unusual)


class _Episode(Episode):
    """`backlog` has the actions that a compiled run had taken before it had to start again."""

    backlog: Iterator[np.ndarray]
    action: np.ndarray

    def wait(self) -> None:
        if self.abandoned:
            raise Abandoned
        if (taken := next(self.backlog, None)) is not None:
            self.action[:] = taken
        else:
            self.parent.switch(True)


class _Copy:
    def __init__(self, copies: Copies, place: int, seat: Seat) -> None:
        self.copies, self.place, self.seat, self.replication, self.first_step = copies, place, seat, 0, 0
        self._bindings = Bindings({**copies.pattern.others, seat.view.agent: seat})
        self._episode: Any = None
        self._run: Any = None
        self._surveyed: Any = None

    def begin(self, step: int) -> None:
        """Set the next episode up. A native one is left for `enter` to do."""
        self.close()
        copies, pattern = self.copies, self.copies.pattern
        self._memory, self.first_step = copies.turns.first, step
        if self._surveyed != (self._memory, copies.engine):
            self._isolation = Isolation(pattern.model, pattern.others.values(), None, copies.engine, seeds_always=False)
            self._surveyed = self._memory, copies.engine
        settings: Any = {"seed": copies.seeds[self.place], "discount_rate": pattern.discount_rate, "log": False}
        self.env = self._isolation.environment(replication=self.replication, bindings=self._bindings, **settings)
        vars(self.env)["_drive"] = self._hand_over
        self._episode = _Episode(self._play)
        self._episode.thread, self._episode.seeding = threading.get_ident(), self._isolation.seeding
        self._episode.backlog, self._episode.action = iter(()), copies.actions[self.place]
        self.replication, self._is_refused = self.replication + 1, False
        copies.hold(self.place, None, is_native=True)

    def enter(self, *arguments: Any) -> bool:
        """Return whether the episode goes on."""
        self._episode.parent = getcurrent()
        with self.copies.turns.turn_of(self):
            self._episode.enter(self._episode.switch, *arguments)
        if self._is_refused:
            self.replication -= 1
            self.begin(self.first_step)
            return self.enter()
        if self._episode.dead:
            self.copies.hold(self.place, None, is_native=False)
            self.seat.note(self.env.agents[self.seat.view.agent].since())
        return not self._episode.dead

    def attend_to(self, status: int, ended: list[int], again: list[int]) -> None:
        """To a compiled run that did not simply come to its next decision."""
        from sim.compiled.ir.layouts import PAUSED, TRAPPED, WAITING

        failure = self._run.fibre.failure if status == TRAPPED else None
        if status in (PAUSED, WAITING):
            try:
                self._run.flush()
                again += [self.place] * (status == PAUSED)
                return
            except Unsupported as refusal:
                failure = refusal
        self._episode.backlog = iter(self.copies.actions_of(self.place, self.first_step))  # copying out may fail too
        self.copies.hold(self.place, None, is_native=True)
        if not self.enter(failure):
            ended.append(self.place)

    def close(self) -> None:
        episode, self._episode, self._run = self._episode, None, None
        self.copies.hold(self.place, None, is_native=False)
        if episode:
            with self.copies.turns.turn_of(self):
                episode.abandon(self.env)

    def _play(self) -> None:
        copies = self.copies
        try:
            with self._isolation:
                self._isolation.play(self.env, 2 * copies.pattern.until)
        except Unsupported:
            if copies.pattern.engine != "auto" or self._surveyed[1] != "compiled" or self._run:
                raise
            copies.engine, self._is_refused = "native", True

    def _hand_over(self, run: Any) -> None:
        from sim.compiled.ir.layouts import START

        if run.machine.lasts:
            raise Unsupported("a policy or a function that it calls has to run in Python")
        run.heap.shrink(SMALLER)
        arrays = self._isolation.survey.arrays
        run.take_turns_with_others(arrays, self._memory.changed_arrays(), self.env._streams.values())
        for generator in self._isolation.seeding.of_kernels:
            run.fibre.share(*generator.region())
        run.enter(START)
        self._run = run
        self.copies.hold(self.place, run.fibre, is_native=False)
        if failure := self._episode.parent.switch(True):
            raise failure
        run.fibre.exchange()  # for the `finally` blocks of the processes that are left
