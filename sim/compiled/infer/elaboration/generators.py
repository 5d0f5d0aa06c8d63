"""Generators: each keeps its live variables in a frame while it waits."""

from __future__ import annotations

import types
from typing import Any, NoReturn

from sim.compiled.bridge.origins import Author, author_in, author_of, is_event
from sim.compiled.infer.elaboration.builder import Obstacle, literal_in
from sim.compiled.infer.elaboration.intrinsics import Intrinsics
from sim.compiled.ir import forms, steps
from sim.compiled.ir import types as t
from sim.compiled.ir.forms import Operation
from sim.compiled.ir.layouts import CLEANUPS, Mark
from sim.compiled.ir.typed import Value
from sim.compiled.ir.types import Tuple


class Generators(Intrinsics):
    def leave(self) -> None:
        if self.source.function and self.source.function.resumptions:
            self.put(self.specialization.parameters[0], "$state", self.constant(Mark.FINISHED))

    def throw(self, error: Value) -> NoReturn:
        is_leaving = not self.handler and self.source.function and self.source.function.resumptions
        if is_leaving and self.source.author == Author.RUNTIME and self.source.name != "_passing_on":
            self.trap("an error passes through a map, a zip or the like, which Python could go on with")
        if is_leaving and any(issubclass(atom.cls, StopIteration) for atom in error.type.atoms):
            self.each(
                error,
                lambda one: (
                    self.trap("StopIteration leaves a generator")
                    if issubclass(one.type.atoms[0].cls, StopIteration)
                    else self.throw(one)
                ),
                lambda atom: issubclass(atom.cls, StopIteration),
            )
        super().throw(error)

    def _do_yield(self, operation: Operation, value: Value) -> NoReturn:
        frame, resumption = self.specialization.parameters[0], self.source.function.resumptions[operation.detail]
        self.put(frame, "$yielded", value)
        unset = self.constant(Mark.UNSET)
        values = [self.variables.get(name, unset) for name in resumption.live]
        if resumption.cleanups and t.FALSE in self.read(self.program.field(frame.type.atom, "$is_process")).atoms:
            raise Obstacle("a generator that is no process waits in a `with`, or before a `finally`; return a list")
        is_rotating = self.source.author == Author.USER and any(_loops_over_deque(value.type) for value in values)
        if is_rotating and t.TRUE in self.read(self.program.field(frame.type.atom, "$is_process")).atoms:
            raise Obstacle("a process waits in a loop over a deque; go over list(...) of it")
        cleans_up = self._cleans_up(resumption)
        names = (f"{'@!'[cleans_up]}{operation.detail}", *resumption.live)
        self.put(frame, "$state", self.pack([self.constant(None), *values], t.Keywords(names)))
        if cleans_up:
            self.program.widen(self.program.cleans_up, t.TRUE.alone)
            self.runtime("memory.count_in", self.constant(CLEANUPS), self.constant(1))
        self.finish(self.constant(True))

    def _cleans_up(self, resumption: forms.Resumption) -> bool:
        """Whether closing the generator here would run any of the user's code."""
        for name in resumption.cleanups:
            if name not in self.variables:
                return True
            for atom in self.variables[name].type.atoms:
                members = [getattr(atom.cls, method, None) for method in ("__exit__", "cancel")]
                homes = [member.__globals__ for member in members if type(member) is types.FunctionType]
                if not (is_event(atom.cls) or author_of(atom.cls) == Author.SOJOURN) or Author.USER in map(
                    author_in, homes
                ):
                    return True
        return False

    def _do_yield_from(self, operation: Operation, inner: Value, thrown: Value | None = None) -> None:
        frame = self.specialization.parameters[0]
        if self.read(self.program.cleans_up):
            self.runtime("iteration.share_rank", inner, frame)
        self.branch(
            self.runtime("iteration.pass_on", inner, frame, thrown or self.constant(None)),
            lambda: self._do_yield(operation, self.attribute(inner, "$yielded")),
            lambda: self.jump(operation.successors[0], {operation.target or "": self.attribute(inner, "$returned")}),
        )

    def go_on_from(self, state: Value) -> Value:
        frame = self.specialization.parameters[0]
        self.handler = self.operation = None
        if literal_in(state) is Mark.RUNNING:
            self.trap("a generator is resumed while it runs")
        thrown = self.get(frame, "$thrown")
        if not isinstance(state.type.atom, Tuple):
            self.put(frame, "$returned", self.constant(None))
            return self._unless_thrown(thrown, lambda: self.finish(self.constant(False)))
        where, *names = state.type.atom.kind.names
        self.variables = dict(zip(names, self.parts(state)[1:], strict=True))
        self.put(frame, "$state", self.constant(Mark.RUNNING))
        if where[0] == "!":
            self.runtime("memory.count_in", self.constant(CLEANUPS), self.constant(-1))
        block, operation, _, _ = self.source.function.resumptions[int(where[1:])]
        if operation is None:
            if self.read(self.program.cleans_up):
                self.runtime("iteration.take_rank", frame)
            return self._unless_thrown(thrown, lambda: self.jump(block))
        self.handler, self.operation = block.handler, operation
        if operation.name == "yield_from":
            self.put(frame, "$thrown", self.constant(None))
            self._do_yield_from(operation, self.variables[operation.arguments[0]], thrown)

        def go_on() -> Value:
            if operation.target:
                self.variables[operation.target] = self.runtime(
                    "simulation.events.received", frame, self.variables[operation.arguments[0]]
                )
            self.jump(operation.successors[0])

        return self._unless_thrown(thrown, go_on)

    def _unless_thrown(self, thrown: Value, go_on: Any) -> Value:
        def arm(one: Value) -> Value:
            if one.type.atom is t.NONE:
                return go_on()
            self.put(self.specialization.parameters[0], "$thrown", self.constant(None))
            self.throw(one)

        return self.each(thrown, arm, lambda atom: atom is t.NONE)


def _loops_over_deque(type_: t.Type) -> bool:
    """Python could change it between two runs, and the loop would not notice."""
    tuples = [atom for atom in type_.atoms if isinstance(atom, Tuple)]
    return any(atom.cls is steps.Rotation or any(map(_loops_over_deque, atom.items)) for atom in tuples)
