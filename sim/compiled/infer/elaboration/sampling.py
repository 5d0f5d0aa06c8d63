"""Calls that are left to NumPy. The type of a result is learned from samples, and is checked again at each call."""

from __future__ import annotations

import collections
import itertools
import sys
from typing import Any

from sim.compiled.bridge.mirrors import Misfit, mirror_of
from sim.compiled.bridge.origins import Author
from sim.compiled.frontend.source import unwarned
from sim.compiled.infer.elaboration.builder import Obstacle, literal_in
from sim.compiled.infer.elaboration.calls import intrinsic, refuse_unnamed
from sim.compiled.infer.elaboration.reflection import Reflection
from sim.compiled.infer.program import joined
from sim.compiled.ir import steps
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Value
from sim.compiled.ir.types import Constant, Number, Shape, is_fixed
from sim.compiled.runtime import primitives as p

TRIALS = (2, 1), (2, 0), (3, 2), (1, 1), (0, 0)  # the length of each sequence, and the value of each integer
MOST_SAMPLES, MOST_DEPTH = 32, 4


class Sampling(Reflection):
    @intrinsic(p.sampled)
    def call_sampled(self, callee: Value, /, *arguments: Value, **keywords: Value) -> Value:
        from sim.compiled.bridge.numpy_mirrors import by_numpy, lent

        function = literal_in(callee)
        values, found = [*arguments, *refuse_unnamed(keywords, function).values()], []
        reason = f"compiled code cannot call {function.__name__} with these arguments"
        for trial in TRIALS:
            for given in _choices([self._samples(value.type, trial, 0) for value in values]):
                named = dict(zip(keywords, given[len(arguments) :], strict=True))
                try:
                    with unwarned(), sys.modules["numpy"].errstate(all="ignore"):
                        found.append(_type_of(lent(function(*given[: len(arguments)], **named), list(given))))
                except Misfit as misfit:
                    reason += f", for {misfit}" * (", for" not in reason)
                except Exception:  # such samples do not suit it
                    continue
        if not found and self.source.author == Author.RUNTIME:  # the types are only an upper bound
            self.trap(reason)
        if not found:
            raise Obstacle(reason)
        example = Value("constant", joined(found))
        result = self.call_python(by_numpy, example, [callee, *arguments], keywords)
        return self.runtime("numpy.arrays.received", result)

    def _samples(self, type_: t.Type, trial: tuple[int, int], depth: int) -> list[Any]:
        return [sample for atom in type_.atoms for sample in self._of_atom(atom, trial, depth) if depth < MOST_DEPTH]

    def _of_atom(self, atom: Any, trial: tuple[int, int], depth: int) -> list[Any]:
        numpy, (length, whole) = sys.modules["numpy"], trial
        if isinstance(atom, Constant):
            self.check_is_inert(atom)
            return [atom.value]
        if isinstance(atom, Number):
            return [atom.cls(1 / (length or 0.4) if issubclass(atom.cls, float) else whole)]
        if atom.cls is range:
            return [range(length)]
        if is_fixed(atom):
            return _choices([self._samples(item, trial, depth + 1) for item in atom.items])
        if atom.cls in (list, tuple, collections.deque) and depth < MOST_DEPTH:
            buffers = self.read(self.program.field(atom, "$items")).atoms
            items = joined(self.read(self.program.field(buffer, t.ITEM)) for buffer in buffers)
            return [atom.cls([item] * length) for item in self._samples(items, trial, depth + 1)] or [atom.cls()]
        if atom.cls is numpy.ndarray and atom.kind and atom.kind[0] not in (numpy.str_, numpy.object_):
            item = 1 / max(length, 1) if atom.kind[0] is numpy.float64 else whole
            array = numpy.full((length,) * atom.kind[1], item, atom.kind[0])
            array.flags.writeable = False  # it may be given a copy, so it must not change that
            return [array]
        if isinstance(atom, Shape) and mirror_of(atom.cls).is_kept and atom.cls.__module__.startswith("numpy"):
            return [atom.cls(numpy.random.PCG64(0))]
        return []


def _choices(samples: list[list[Any]]) -> list[Any]:
    return list(itertools.islice(itertools.product(*samples), MOST_SAMPLES))


def _type_of(result: Any) -> t.Type:
    if isinstance(result, tuple):
        return t.tuple_of(tuple(map(_type_of, result)), steps.Lent if type(result) is steps.Lent else tuple).alone
    if type(result).__module__ == "numpy":
        return t.numpy_number(type(result)).alone
    return t.BOOL if type(result) is bool else t.constant(result).wide.alone
